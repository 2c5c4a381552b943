"""Lines and tables that are safe to print, whatever users' text they hold."""

from collections.abc import Sequence

import typer
from rich.cells import cell_len


def printable(text: str) -> str:
    """The text on one line, with control characters spelled out: a file name cannot move the cursor or forge a line."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def say(line: str = "") -> None:
    typer.echo(printable(line))


def print_table(rows: Sequence[Sequence[str]], *, right: range = range(0)) -> None:
    """Columns that line up in any script, and are never wrapped or cut. Those in `right` align right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        padded = (gaps[column] + cell if column in right else cell + gaps[column] for column, cell in enumerate(row))
        typer.echo("  ".join(padded).rstrip())


def print_notes(notes: Sequence[str]) -> None:
    if notes:
        say()
    for note in notes:
        say(f"Note: {note}")
