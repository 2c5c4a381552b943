"""Frames in, each actor's steps out: the path that training, recognition, timelines and streams all share."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pipeline.actors.view import View
from pipeline.features.augmentation import Augmentation
from pipeline.methods.interface import Describer, Method, Step
from pipeline.video.frame import Frame

_BATCH_PIXELS = 500_000
"""Small frames go through each stage in batches, which keeps that stage's code in the processor's caches."""
_REST_S = 1.0
"""After this long without motion, an actor's describer is flushed and what they do next starts afresh."""


class Observation(NamedTuple):
    """A view of an actor, and the steps that it completed. These may describe somewhat earlier times."""

    view: View
    steps: list[Step]
    is_last: bool = False
    """The actor has come to rest, or the video has ended. `view` is then the latest one again."""


class FeatureStream:
    def __init__(self, method: Method, augmentation: Augmentation | None = None) -> None:
        self._method = method
        self._augmentation = augmentation
        self.actors = method.actors.tracker()
        self._moving: dict[int, tuple[Describer, View]] = {}

    def push(self, *frames: Frame) -> list[Observation]:
        observations = self._describe([view for frame in frames for view in self.actors.push(frame)])
        return observations + self._rest(self.actors.settled_s - _REST_S)

    def flush(self) -> list[Observation]:
        observations = self._describe(self.actors.flush())
        return observations + self._rest(float("inf"))

    def _describe(self, views: list[View]) -> list[Observation]:
        observations = []
        for view in filter(None, map(self._augmentation.reframe, views)) if self._augmentation else views:
            observations += self._rest(view.time_s - _REST_S)
            describer = self._moving[view.actor][0] if view.actor in self._moving else self._method.describer()
            self._moving[view.actor] = describer, view
            observations.append(Observation(view, describer.push(view)))
        return observations

    def _rest(self, before_s: float) -> list[Observation]:
        resting = [view for _, view in self._moving.values() if view.time_s < before_s]
        return [Observation(view, self._moving.pop(view.actor)[0].flush(), is_last=True) for view in resting]


def observe(frames: Iterable[Frame], method: Method, augmentation: Augmentation | None = None) -> Iterator[Observation]:
    stream, batch = FeatureStream(method, augmentation), []
    for frame in frames:
        batch.append(frame)
        if len(batch) * frame.grey.size >= _BATCH_PIXELS:
            yield from stream.push(*batch)
            batch = []
    yield from stream.push(*batch)
    yield from stream.flush()
