"""Users' text on its way to a terminal."""


def printable(text: str) -> str:
    """The text on one line, with control characters spelled out: a file name cannot move the cursor or forge a line."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)
