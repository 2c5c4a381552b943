"""What the network saw, and how much each moment speaks for the best match."""

import numpy as np

from pipeline.arrays import Floats
from pipeline.drawing.photos import filmstrip
from pipeline.explanation.interface import MOMENTS, TILE_PX, EvenSample, Explainer, Panel
from pipeline.features.interface import Features, Step
from pipeline.features.pooling import pool_statistics
from pipeline.features.union import step_of
from pipeline.recognition.recognizer import Recognizer
from pipeline.video.canvas import Size, shrink


class NetworkExplainer(Explainer[Features]):
    """For features whose steps carry the network's input as their evidence."""

    def __init__(self, features: Features) -> None:
        super().__init__(features)
        self._steps: EvenSample[Step] = EvenSample(4 * MOMENTS)

    def push(self, view: object, steps: list[Step]) -> None:
        for step in steps:
            self._steps.offer(step)

    def panels(self, recognizer: Recognizer, vector: Floats, best_class: int) -> list[Panel]:
        steps = self._steps.spread(MOMENTS)
        alone = [recognizer.embed(pool_statistics(recognizer.encode(step.values[None]))) for step in steps]
        scores = recognizer.score(np.stack(alone)).values[:, best_class]
        strip = filmstrip(
            [shrink(np.asarray(step_of(self.features, step).evidence), Size(TILE_PX, TILE_PX)) for step in steps],
            [f"{step.time_s:.2f} s, score {score:.2f}" for step, score in zip(steps, scores, strict=True)],
        )
        caption = "The actor and their surroundings, squeezed square, with the best match's score at that moment alone."
        return [Panel("What the network saw", caption, strip)]
