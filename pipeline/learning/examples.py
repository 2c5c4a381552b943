"""All that training needs of one clip."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.arrays import Array
from pipeline.errors import NoMotionError
from pipeline.features.augmentation import augmented_frames, reframed
from pipeline.features.stream import Observation
from pipeline.methods import Method
from pipeline.recognition.prominence import collect_leads
from pipeline.video.frame import Source

Runs = tuple[Array, ...]
"""The steps of each leading actor, shape (step, ...)."""

_MAX_STEPS = 256
"""A longer run is thinned evenly, so that an hour of video costs training no more memory than a minute."""


@dataclass(frozen=True)
class Example:
    runs: Runs
    augmented: tuple[Runs, ...] = ()

    def save(self, path: Path) -> None:
        with path.open("wb") as file:
            copies = enumerate((self.runs, *self.augmented))
            named: dict[str, Any] = {f"{copy}.{index}": run for copy, runs in copies for index, run in enumerate(runs)}
            np.savez(file, **named)

    @classmethod
    def load(cls, path: Path) -> "Example":
        with np.load(path) as arrays:
            copies = groupby(arrays, key=lambda name: name.partition(".")[0])
            runs, *augmented = (tuple(arrays[name] for name in names) for _, names in copies)
        return cls(runs, tuple(augmented))


@dataclass
class _Run:
    kept: list[Array] = field(default_factory=list)
    seen: int = 0
    stride: int = 1

    def collect(self, observation: Observation) -> None:
        for step in observation.steps:
            if self.seen % self.stride == 0:
                self.kept.append(step.values)
            self.seen += 1
            if len(self.kept) > _MAX_STEPS:
                self.kept, self.stride = self.kept[::2], 2 * self.stride


def extract_example(source: Source, method: Method) -> Example:
    runs = _lead_runs(method.stream().observe(source.frames(method.frames)))
    if not runs:
        raise NoMotionError("Nobody moves in this clip, so there is nothing to learn from it")
    steps = sum(map(len, runs))
    varied = (
        _lead_runs(method.stream(partial(reframed, change=each)).observe(augmented_frames(source, method.frames, each)))
        for each in method.augmentations
        if steps <= (each.max_steps or steps)
    )
    # An augmentation that keeps only a scrap of the clip would teach that scrap as the action.
    return Example(runs, tuple(copy for copy in varied if 3 * sum(map(len, copy)) >= steps))


def _lead_runs(observations: Iterable[Observation]) -> Runs:
    return tuple(np.stack(run.kept) for run in collect_leads(observations, _Run, _Run.collect))
