"""What every kind of dataset is read into."""

import os
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pipeline.results import Result

SkipReason = Literal["unreadable", "no_motion", "duplicate", "unlabelled", "trained_on"]


@dataclass(frozen=True)
class LabelledClip:
    """A video file, or a stretch of one, that shows one action."""

    path: Path
    name: str
    """The file as the user knows it: relative to the dataset."""
    label: str
    subject: str | None = None
    fold: str | None = None
    start_s: float | None = None
    end_s: float | None = None

    @property
    def title(self) -> str:
        if self.start_s is None and self.end_s is None:
            return self.name
        end = "the end" if self.end_s is None else f"{self.end_s:g} s"
        return f"{self.name} ({self.start_s or 0:g} s to {end})"


class SkippedClip(Result):
    clip: str
    reason: SkipReason
    cause: str


@dataclass(frozen=True)
class Dataset:
    clips: tuple[LabelledClip, ...]
    skipped: tuple[SkippedClip, ...] = ()
    notes: tuple[str, ...] = ()


def clean_text(text: str) -> str:
    """One spelling for one name: macOS decomposes accents, and spreadsheets pad cells."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def relative_name(path: Path, root: Path) -> str:
    """A file name need not be valid text, but a report of it must be."""
    return os.fsencode(path.relative_to(root).as_posix()).decode(errors="replace")
