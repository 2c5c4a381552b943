"""What the network saw, and how much each moment speaks for the best match."""

import numpy as np

from pipeline.arrays import Floats, NamedArrays
from pipeline.drawing.photos import filmstrip
from pipeline.explanation.sampling import EvenSample
from pipeline.features.pooling import pool_statistics
from pipeline.methods.interface import Illustrator, Method, Panel, Step
from pipeline.video.canvas import Size, shrink

_MOMENTS = 4
_TILE = Size(204, 204)


class NetworkIllustrator(Illustrator):
    """For any method whose steps carry the network's input as their evidence."""

    def __init__(self, method: Method) -> None:
        self._method = method
        self._steps: EvenSample[Step] = EvenSample(4 * _MOMENTS)

    def push(self, view: object, steps: list[Step]) -> None:
        for step in steps:
            self._steps.offer(step)

    def panels(self, arrays: NamedArrays, vector: Floats, best_class: int) -> list[Panel]:
        method, steps = self._method, self._steps.spread(_MOMENTS)
        alone = [method.embed(arrays, pool_statistics(method.encode(arrays, step.values[None]))) for step in steps]
        scores = method.score(arrays, np.stack(alone)).values[:, best_class]
        strip = filmstrip(
            [shrink(np.asarray(step.evidence), _TILE) for step in steps],
            [f"{step.time_s:.2f} s, score {score:.2f}" for step, score in zip(steps, scores, strict=True)],
        )
        caption = "The actor and their surroundings, squeezed square, with the best match's score at that moment alone."
        return [Panel("What the network saw", caption, strip)]
