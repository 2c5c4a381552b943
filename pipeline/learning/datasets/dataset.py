"""What every kind of dataset is read into."""

import os
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from pipeline.errors import DatasetError
from pipeline.results import PersonMark, Result

SkipReason = Literal["unreadable", "no_motion", "duplicate", "unlabelled", "trained_on"]


@dataclass(frozen=True)
class LabelledClip:
    """A video file or a folder of frames, or a stretch of one, that shows one action."""

    path: Path
    name: str
    """The file as the user knows it: relative to the dataset."""
    label: str
    subject: str | None = None
    fold: str | None = None
    start_s: float | None = None
    end_s: float | None = None
    archive: Path | None = None
    """The zip that it was unpacked from. `path` is then temporary."""
    fps: float | None = None
    """Of a folder of frames, or in place of a file's own timing."""
    person: PersonMark | None = None
    """Who acts, if not the most prominent person. The label then says nothing about the rest of the video."""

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
    clips: tuple[LabelledClip, ...] = ()
    skipped: tuple[SkippedClip, ...] = ()
    notes: tuple[str, ...] = ()


class Entry(NamedTuple):
    """What a label file says of one clip."""

    path: str | None
    """As it is written. None stands for the video that has the label file's name."""
    label: str
    subject: str | None = None
    fold: str | None = None
    start: float | None = None
    end: float | None = None
    in_frames: bool = False
    """Otherwise, `start` and `end` are seconds."""
    fps: float | None = None


@dataclass(frozen=True)
class Listing:
    """A label file's entries, and notes on how it was understood."""

    entries: list[Entry]
    notes: tuple[str, ...] = ()


def clean_text(text: str) -> str:
    """One spelling for one name: macOS decomposes accents, and spreadsheets pad cells."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def check_spelling(labels: Iterable[tuple[str, str]]) -> None:
    """Refuse two labels that are probably one, typed in two ways. Each comes with the name of its clip, or ""."""
    first: dict[str, tuple[str, str]] = {}
    for label, clip in labels:
        folded = unicodedata.normalize("NFKC", label).casefold().replace("_", " ").rstrip(". ")
        if (other := first.setdefault(folded, (label, clip)))[0] != label:
            both = " and ".join(f"{text!r} ({name})" if name else repr(text) for text, name in (other, (label, clip)))
            raise DatasetError(
                f"The labels {both} are spelled almost alike: case, underscores and a final dot do not count. "
                "Use one spelling if they are one action, or rename one."
            )


def relative_name(path: Path, root: Path) -> str:
    """A file name need not be valid text, but a report of it must be."""
    return os.fsencode(path.relative_to(root).as_posix()).decode(errors="replace")
