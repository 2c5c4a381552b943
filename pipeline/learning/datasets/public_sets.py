"""The conventions of Weizmann and KTH, so that both work as downloaded."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from pipeline.errors import DatasetError
from pipeline.learning.datasets.dataset import LabelledClip

KTH_SEQUENCES = "00sequences.txt"
KTH_FPS = 25
KTH_TEST_SUBJECTS = frozenset(f"person{number:02}" for number in (2, 3, 5, 6, 7, 8, 9, 10, 22))

# Exact on purpose. A looser pattern would turn `clip_01` or `outdoor_walk` into people, and the accuracy into flattery.
_FILE_NAMES = (
    re.compile(
        r"(?P<subject>daria|denis|eli|ido|ira|lena|lyova|moshe|shahar)"
        r"_(?P<action>bend|jack|jump|pjump|run|side|skip|walk|wave[12])[12]?"
    ),
    re.compile(r"(?P<subject>person\d\d)_(?P<action>[a-z]+)_d\d(_uncomp)?"),
)


def subject_in_name(path: Path) -> str | None:
    return _part_of_name(path, "subject")


def action_in_name(path: Path) -> str | None:
    return _part_of_name(path, "action")


def cut_kth_sequences(clips: Iterable[LabelledClip], listing: Path) -> Iterator[LabelledClip]:
    """Replace each listed video by its sequences. The listing counts frames from 1, and includes both ends."""
    ranges = {
        video: [(int(first), int(last)) for first, last in re.findall(r"(\d+)\s*-\s*(\d+)", frames)]
        for video, frames in re.findall(r"(person\w+)[ \t]+frames(.*)", listing.read_text("latin-1"))
    }
    if not ranges:
        raise DatasetError(f"{listing.name} has no line like `person01_boxing_d1 frames 1-95`. Download it again.")
    for clip in clips:
        sequences = ranges.get(clip.path.stem.removesuffix("_uncomp"))
        if sequences and clip.start_s is None and clip.end_s is None:
            yield from (replace(clip, start_s=(first - 1) / KTH_FPS, end_s=last / KTH_FPS) for first, last in sequences)
        else:
            yield clip


def _part_of_name(path: Path, part: str) -> str | None:
    return next((match[part] for pattern in _FILE_NAMES if (match := pattern.fullmatch(path.stem))), None)
