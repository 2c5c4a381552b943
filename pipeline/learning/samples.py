"""Clips identified by their content, so that neither a copy nor a new name passes for another clip."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pipeline.errors import DatasetError
from pipeline.features.interface import DataSize
from pipeline.learning.datasets import Dataset, LabelledClip, SkippedClip
from pipeline.learning.datasets.dataset import SkipReason
from pipeline.learning.progress import ProgressCallback
from pipeline.results import BACKGROUND
from pipeline.video.files import numbered_images


@dataclass(frozen=True)
class Sample:
    clip: LabelledClip
    source: str
    """SHA-256 of the whole file."""
    features: Path | None = None
    """The example file, once extracted."""
    replay: Path | None = None
    """The file of its `Replay`: empty if the video is too long for one. Stretches and brief clips have none."""
    is_blank: bool = False
    """Extraction found no actor, so there is no such file."""
    truncated: bool = False
    """Extraction found the file cut short."""

    @property
    def span_s(self) -> tuple[float, float]:
        return float(self.clip.start_s or 0), math.inf if self.clip.end_s is None else float(self.clip.end_s)


def size_of(samples: Sequence[Sample]) -> DataSize:
    return DataSize(len(samples), len({sample.clip.label for sample in samples} - {BACKGROUND}))


def skip(clip: LabelledClip, reason: SkipReason, cause: str) -> SkippedClip:
    return SkippedClip(clip=clip.title, reason=reason, cause=cause)


def nothing_usable(skipped: Sequence[SkippedClip]) -> DatasetError:
    causes = " ".join(f"{each.clip}: {each.cause}" for each in skipped[:5])
    more = f" And {len(skipped) - 5} more." if len(skipped) > 5 else ""
    return DatasetError(f"None of the dataset's clips can be used. {causes}{more}")


def truncation_notes(samples: Iterable[Sample]) -> list[str]:
    titles = sorted(sample.clip.title for sample in samples if sample.truncated)
    return [f"{title} is cut short, so only its start was used. Check that it shows the action." for title in titles]


def untimed_notes(samples: Sequence[Sample]) -> list[str]:
    """Among stretches, a row without times is more likely an untrimmed video than a cut clip."""
    notes = []
    for label in sorted({sample.clip.label for sample in samples} - {BACKGROUND}):
        own = [sample for sample in samples if sample.clip.label == label]
        whole = sorted(sample.clip.name for sample in own if sample.span_s == (0, math.inf))
        if 0 < 2 * len(whole) < len(own):
            notes.append(
                f"Most rows of {label} have times. Those without, such as {whole[0]}, teach their whole video as "
                f"{label}: {len(whole)}. Unless they are cut clips, give them start_s and end_s, or remove them."
            )
    return notes


def identify(dataset: Dataset, progress: ProgressCallback) -> tuple[list[Sample], list[SkippedClip]]:
    """Each distinct clip once, in an order that depends on neither file names nor the order of the listing."""
    skipped = list(dataset.skipped)
    hashes: dict[Path, str] = {}
    copies: defaultdict[Hashable, list[Sample]] = defaultdict(list)
    for done, clip in enumerate(dataset.clips, 1):
        try:
            if clip.path not in hashes:
                hashes[clip.path] = _hash_file(clip.path)
        except OSError as error:
            skipped.append(skip(clip, "unreadable", f"{error.strerror or error}."))
        else:
            sample = Sample(clip, hashes[clip.path])
            copies[sample.source, sample.span_s, clip.person].append(sample)
        progress("reading", done, len(dataset.clips))
    samples = []
    for alike in copies.values():
        first, *others = sorted(
            alike, key=lambda s: (not s.clip.subject, s.clip.subject, s.clip.fold or "", s.clip.name)
        )
        if len(labels := sorted({sample.clip.label for sample in alike})) > 1:
            cause = f"The same video is labelled {' and '.join(labels)}. Keep it under one label."
            skipped += [skip(sample.clip, "duplicate", cause) for sample in alike]
        else:
            samples.append(first)
            skipped += [skip(other.clip, "duplicate", f"It is a copy of {first.clip.title}.") for other in others]
    return sorted(samples, key=lambda sample: (sample.clip.label, sample.source, sample.span_s)), skipped


def _hash_file(path: Path) -> str:
    if path.is_dir() and (frames := numbered_images(path)):
        return hashlib.sha256(" ".join(map(_hash_file, frames)).encode()).hexdigest()
    if not path.is_file():  # Opening a pipe or a device would never end.
        raise OSError("There is no such file")
    if not path.stat().st_size:  # Else all empty files would be reported as copies of each other.
        raise OSError("The file is empty")
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
