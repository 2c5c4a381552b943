"""Labels and subjects as they are stored: any script, one spelling, and nothing that steers a terminal."""

import unicodedata

from actrec.errors import InvalidLabelError
from pipeline.learning.datasets.dataset import clean_text

MAX_LENGTH = 100


def clean_label(text: str) -> str:
    if label := _clean(text, "label"):
        return label
    raise InvalidLabelError("The clip needs a label that names its action, such as label=wave.")


def clean_subject(text: str | None) -> str | None:
    """Folded as in a CSV: `Ann` and `ann` on opposite sides of a split would flatter the accuracy."""
    return _clean(text or "", "subject").casefold() or None


def _clean(text: str, role: str) -> str:
    text = clean_text(text)
    if len(text) > MAX_LENGTH:
        raise InvalidLabelError(f"The {role} {text[:30]!r}... is too long. Use up to {MAX_LENGTH} characters.")
    if "\N{REPLACEMENT CHARACTER}" in text or any(unicodedata.category(each) in ("Cc", "Cs") for each in text):
        raise InvalidLabelError(f"The {role} {text!r} has control characters, or is not UTF-8. Send plain text.")
    return text
