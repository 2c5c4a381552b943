"""All that training needs of one clip."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from io import BytesIO
from itertools import groupby
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pipeline.arrays import Array, Floats
from pipeline.errors import NoMotionError
from pipeline.features.augmentation import augmented_frames, reframed
from pipeline.features.interface import Step
from pipeline.features.stream import Observation
from pipeline.methods import Method
from pipeline.recognition.prominence import collect_cast
from pipeline.results import PersonMark
from pipeline.video.frame import Source

Runs = tuple[Array, ...]
"""The steps of each leading actor, shape (step, ...)."""
Stretch = tuple[float, float]
"""Start and end, in seconds."""
WHOLE: Stretch = (0.0, inf)

_BLOCK_STEPS, _MIN_BLOCKS, _MAX_BYTES = 64, 4, 2**22
"""A longer track keeps only evenly spaced blocks of steps, so that training's memory does not grow with it."""


class Track(NamedTuple):
    """One actor's steps, with their times."""

    times_s: Floats
    steps: Array

    def during(self, stretch: Stretch) -> "Track":
        first, last = np.searchsorted(self.times_s, stretch)
        return Track(self.times_s[first:last], self.steps[first:last])


@dataclass(frozen=True)
class Example:
    tracks: tuple[Track, ...]
    """The leading actors, the foremost first. They may begin before the action and go on after it."""
    stretch: Stretch = WHOLE
    """When the action happens."""
    augmented: tuple[Runs, ...] = ()
    actors: tuple[int, ...] = ()
    """The number that the tracker gave to each track."""

    @property
    def runs(self) -> Runs:
        return tuple(steps for track in self.tracks if len(steps := track.during(self.stretch).steps))

    def to_bytes(self) -> bytes:
        copies = enumerate(([track.steps for track in self.tracks], *self.augmented))
        named: dict[str, Any] = {f"{copy}.{index}": run for copy, runs in copies for index, run in enumerate(runs)}
        named |= {f"times.{index}": track.times_s for index, track in enumerate(self.tracks)}
        np.savez(file := BytesIO(), **named, stretch=self.stretch, actors=self.actors)
        return file.getvalue()

    @classmethod
    def load(cls, file: Path | BytesIO) -> "Example":
        with np.load(file) as arrays:
            groups = groupby(arrays, key=lambda name: name.partition(".")[0])
            runs, *augmented, times, (stretch,), (actors,) = (
                tuple(arrays[name] for name in names) for _, names in groups
            )
        return cls(tuple(map(Track, times, runs)), tuple(stretch), tuple(augmented), tuple(actors.tolist()))


def extract_example(
    source: Source,
    method: Method,
    stretch: Stretch = WHOLE,
    *,
    augment: bool = True,
    person: PersonMark | None = None,
    observations: Iterable[Observation] | None = None,
) -> Example:
    """`source` may show more than the action. The tracker then meets it as it would in a timeline.

    A caller that also needs the `observations` of `source` passes them in, so that they are made once.
    """
    example = example_from(observations or method.stream().observe(source.frames(method.frames)), stretch, person)
    if not (steps := sum(map(len, example.runs))):
        raise NoMotionError(f"{method.actors.nobody}, so there is nothing to learn from this clip")
    augmented = []
    for change in method.augmentations if augment else ():
        if change.needs_video and steps <= (change.max_steps or steps):
            frames = augmented_frames(source, method.frames, change)
            retimed = stretch[0] / change.tempo, stretch[1] / change.tempo
            mark = person and replace(person, time_s=person.time_s / change.tempo)
            runs = example_from(method.stream(partial(reframed, change=change)).observe(frames), retimed, mark).runs
            # A copy that keeps only a scrap of the clip would teach that scrap as the action.
            if 3 * sum(map(len, runs)) >= steps:
                augmented.append(runs)
    return replace(example, augmented=tuple(augmented))


def example_from(
    observations: Iterable[Observation], stretch: Stretch = WHOLE, person: PersonMark | None = None
) -> Example:
    leads = collect_cast(observations, _Blocks, _Blocks.collect, stretch, person).leads
    return Example(tuple(blocks.track() for blocks in leads), stretch, actors=tuple(blocks.actor for blocks in leads))


@dataclass
class _Blocks:
    kept: list[list[Step]] = field(default_factory=list)
    seen: int = 0
    stride: int = 1
    actor: int = 0

    def collect(self, observation: Observation) -> None:
        self.actor = observation.view.actor
        for step in observation.steps:
            number, place = divmod(self.seen, _BLOCK_STEPS)
            self.seen += 1
            is_full = len(self.kept) >= max(_MIN_BLOCKS, _MAX_BYTES // (_BLOCK_STEPS * step.values.nbytes))
            if is_full and not place and number % self.stride == 0:
                self.kept, self.stride = self.kept[::2], 2 * self.stride
            if number % self.stride == 0:
                if not place:
                    self.kept.append([])
                self.kept[-1].append(step._replace(evidence=None))

    def track(self) -> Track:
        steps = [step for block in self.kept for step in block]
        return Track(np.array([step.time_s for step in steps]), np.stack([step.values for step in steps]))
