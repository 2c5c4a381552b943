"""Frames in, each actor's steps out: the path that training, recognition, timelines and streams all share."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from pipeline.actors.interface import ActorTracker
from pipeline.actors.view import View
from pipeline.features.interface import Describer, Features, Step
from pipeline.video.frame import Frame

_BATCH_PIXELS = 500_000
"""Small frames go through each stage in batches, which keeps that stage's code in the processor's caches."""
_ABSENT_S = 1.0
"""After this long without a view, an actor's describer is flushed and what they do next starts afresh."""


class Observation(NamedTuple):
    """A view of an actor, and the steps that it completed. These may describe somewhat earlier times."""

    view: View
    steps: list[Step]
    is_last: bool = False
    """The actor is no longer seen, or the video has ended. `view` is then the latest one again."""

    def without_pictures(self) -> "Observation":
        return self._replace(view=replace(self.view, pair=self.view.pair.without_pictures()))


class FeatureStream:
    def __init__(
        self, actors: ActorTracker, features: Features, reframe: Callable[[View], View | None] | None = None
    ) -> None:
        self.actors = actors
        self._features = features
        self._reframe = reframe
        self._present: dict[int, tuple[Describer, View]] = {}

    def push(self, *frames: Frame) -> list[Observation]:
        observations = self._describe([view for frame in frames for view in self.actors.push(frame)])
        return observations + self._end_runs(self.actors.settled_s - _ABSENT_S)

    def flush(self) -> list[Observation]:
        observations = self._describe(self.actors.flush())
        return observations + self._end_runs(float("inf"))

    def observe(self, frames: Iterable[Frame]) -> Iterator[Observation]:
        """Of a whole video."""
        batch = []
        for frame in frames:
            batch.append(frame)
            if len(batch) * frame.grey.size >= _BATCH_PIXELS:
                yield from self.push(*batch)
                batch = []
        yield from self.push(*batch)
        yield from self.flush()

    def _describe(self, views: list[View]) -> list[Observation]:
        observations = []
        for view in filter(None, map(self._reframe, views)) if self._reframe else views:
            observations += self._end_runs(view.time_s - _ABSENT_S)
            describer = self._present[view.actor][0] if view.actor in self._present else self._features.describer()
            self._present[view.actor] = describer, view
            observations.append(Observation(view, describer.push(view)))
        return observations

    def _end_runs(self, before_s: float) -> list[Observation]:
        absent = [view for _, view in self._present.values() if view.time_s < before_s]
        return [Observation(view, self._present.pop(view.actor)[0].flush(), is_last=True) for view in absent]
