"""One verdict for a whole clip."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from pipeline.actors.view import View
from pipeline.arrays import Floats
from pipeline.features.interface import Step
from pipeline.features.pooling import RunningPool, merge
from pipeline.features.stream import Observation
from pipeline.recognition.prominence import collect_leads
from pipeline.recognition.recognizer import Model, Recognizer
from pipeline.results import Recognition, Verdict
from pipeline.video.frame import Frame, Source


class Observer(Protocol):
    def push(self, view: View, steps: list[Step]) -> None: ...


Watching = TypeVar("Watching", bound=Observer)


@dataclass(frozen=True)
class _Actor(Generic[Watching]):
    pool: RunningPool
    observers: Sequence[Watching]

    def collect(self, observation: Observation) -> None:
        self.pool.extend([step.values for step in observation.steps])
        for observer in self.observers:
            observer.push(observation.view, observation.steps)


class Grounds(NamedTuple, Generic[Watching]):
    """What a verdict rests on."""

    pooled: Floats | None
    """None if nobody moved."""
    observers: Sequence[Watching]
    """Those that watched the foremost actor."""


def recognize(source: Source, model: Model, *, threshold: float | None = None) -> Recognition:
    """What the most prominent actor does. `threshold` is the confidence from which the best match is the label."""
    return recognize_with_grounds(source, model, tuple, threshold=threshold)[0]


def recognize_with_grounds(
    source: Source, model: Model, observers: Callable[[], Sequence[Watching]], *, threshold: float | None
) -> tuple[Recognition, Grounds[Watching]]:
    """`observers` is called for each actor."""
    started_s, recognizer = perf_counter(), model.recognizer
    grounds = _watch(source.frames(recognizer.method.frames), recognizer, observers)
    verdict = recognizer.judge(grounds.pooled, threshold=threshold)
    elapsed_ms = round(1000 * (perf_counter() - started_s), 2)
    return Recognition(**dict(verdict), model=model.info, video=source.info, elapsed_ms=elapsed_ms), grounds


def warm_up(model: Model) -> None:
    """Run every compiled loop once, so that the first request does not wait for them to load."""
    try_out(model.recognizer)


def try_out(recognizer: Recognizer) -> Verdict:
    """The verdict on a made-up video. It fails if the learned arrays do not fit the settings."""
    return recognizer.judge(_watch(_sliding_bar(), recognizer, tuple).pooled)


def _watch(
    frames: Iterable[Frame], recognizer: Recognizer, observers: Callable[[], Sequence[Watching]]
) -> Grounds[Watching]:
    observations = recognizer.method.stream().observe(frames)
    leads = collect_leads(observations, lambda: _Actor(RunningPool(recognizer.encode), observers()), _Actor.collect)
    return Grounds(merge([lead.pool for lead in leads]), leads[0].observers) if leads else Grounds(None, ())


def _sliding_bar() -> Iterator[Frame]:
    texture = np.random.default_rng(0).integers(120, 200, (96, 128), np.uint8)
    for index in range(24):
        grey = texture.copy()
        grey[20:80, 10 + 4 * index : 24 + 4 * index] = 30
        yield Frame(0.08 * index, grey, np.dstack([grey] * 3), 1.0)
