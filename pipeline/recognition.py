"""One verdict for a whole clip."""

from collections.abc import Iterable, Iterator
from time import perf_counter

import numpy as np

from pipeline.features import Observation, observe
from pipeline.pooling import Pool, merge
from pipeline.prominence import collect_leads
from pipeline.recognizer import Model, Recognizer
from pipeline.results import Recognition, Verdict
from pipeline.video.frame import Frame, Source


def recognize(source: Source, model: Model, *, threshold: float | None = None) -> Recognition:
    """What the most prominent actor does. `threshold` is the confidence from which the best match is the label."""
    started_s = perf_counter()
    verdict = _judge(source.frames(model.recognizer.method.frames), model.recognizer, threshold)
    elapsed_ms = round(1000 * (perf_counter() - started_s), 2)
    return Recognition(**dict(verdict), model=model.info, video=source.info, elapsed_ms=elapsed_ms)


def warm_up(model: Model) -> None:
    """Run every compiled loop once, so that the first request does not wait for them to load."""
    _judge(_sliding_bar(), model.recognizer, None)


def _judge(frames: Iterable[Frame], recognizer: Recognizer, threshold: float | None) -> Verdict:
    pools = collect_leads(observe(frames, recognizer.method), lambda: Pool(recognizer.encode), _pool_steps)
    return recognizer.judge(merge(pools) if pools else None, threshold=threshold)


def _pool_steps(pool: Pool, observation: Observation) -> None:
    pool.extend([step.values for step in observation.steps])


def _sliding_bar() -> Iterator[Frame]:
    texture = np.random.default_rng(0).integers(120, 200, (96, 128), np.uint8)
    for index in range(24):
        grey = texture.copy()
        grey[20:80, 10 + 4 * index : 24 + 4 * index] = 30
        yield Frame(0.08 * index, grey, np.dstack([grey] * 3), 1.0)
