"""One verdict for a whole clip."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from time import perf_counter
from typing import NamedTuple

import numpy as np

from pipeline.arrays import Floats
from pipeline.features.pooling import RunningPool, merge
from pipeline.features.stream import Observation, observe
from pipeline.methods.interface import Illustrator
from pipeline.recognition.prominence import collect_leads
from pipeline.recognition.recognizer import Model, Recognizer
from pipeline.results import Recognition
from pipeline.video.frame import Frame, Source


@dataclass(frozen=True)
class _Actor:
    pool: RunningPool
    illustrator: Illustrator | None

    def collect(self, observation: Observation) -> None:
        self.pool.extend([step.values for step in observation.steps])
        if self.illustrator:
            self.illustrator.push(observation.view, observation.steps)


class Grounds(NamedTuple):
    """What a verdict rests on. Both are None if nobody moved."""

    pooled: Floats | None
    illustrator: Illustrator | None
    """The one that watched the foremost actor, if any was asked for."""


def recognize(source: Source, model: Model, *, threshold: float | None = None) -> Recognition:
    """What the most prominent actor does. `threshold` is the confidence from which the best match is the label."""
    return recognize_with_grounds(source, model, threshold=threshold, illustrate=False)[0]


def recognize_with_grounds(
    source: Source, model: Model, *, threshold: float | None, illustrate: bool
) -> tuple[Recognition, Grounds]:
    started_s, recognizer = perf_counter(), model.recognizer
    grounds = _watch(source.frames(recognizer.method.frames), recognizer, illustrate=illustrate)
    verdict = recognizer.judge(grounds.pooled, threshold=threshold)
    elapsed_ms = round(1000 * (perf_counter() - started_s), 2)
    return Recognition(**dict(verdict), model=model.info, video=source.info, elapsed_ms=elapsed_ms), grounds


def warm_up(model: Model) -> None:
    """Run every compiled loop once, so that the first request does not wait for them to load."""
    model.recognizer.judge(_watch(_sliding_bar(), model.recognizer, illustrate=False).pooled)


def _watch(frames: Iterable[Frame], recognizer: Recognizer, *, illustrate: bool) -> Grounds:
    def meet() -> _Actor:
        return _Actor(RunningPool(recognizer.encode), recognizer.method.illustrator() if illustrate else None)

    leads = collect_leads(observe(frames, recognizer.method), meet, _Actor.collect)
    return Grounds(merge([lead.pool for lead in leads]), leads[0].illustrator) if leads else Grounds(None, None)


def _sliding_bar() -> Iterator[Frame]:
    texture = np.random.default_rng(0).integers(120, 200, (96, 128), np.uint8)
    for index in range(24):
        grey = texture.copy()
        grey[20:80, 10 + 4 * index : 24 + 4 * index] = 30
        yield Frame(0.08 * index, grey, np.dstack([grey] * 3), 1.0)
