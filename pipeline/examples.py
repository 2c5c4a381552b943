"""All that training needs of one clip."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from pipeline.arrays import Array
from pipeline.errors import NoMotionError
from pipeline.features import Observation, observe
from pipeline.methods.interface import Method
from pipeline.prominence import collect_leads
from pipeline.video.frame import Source

_MAX_STEPS = 512
"""A longer run is thinned evenly, so that an hour of video costs training no more memory than a minute."""


@dataclass(frozen=True)
class Example:
    runs: tuple[Array, ...]
    """The steps of each leading actor, shape (step, ...)."""

    def save(self, path: Path) -> None:
        with path.open("wb") as file:
            np.savez(file, *self.runs)

    @classmethod
    def load(cls, path: Path) -> "Example":
        with np.load(path) as arrays:
            return cls(tuple(arrays.values()))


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
    runs = collect_leads(observe(source.frames(method.frames), method), _Run, _Run.collect)
    if not runs:
        raise NoMotionError("Nobody moves in this clip, so there is nothing to learn from it")
    return Example(tuple(np.stack(run.kept) for run in runs))
