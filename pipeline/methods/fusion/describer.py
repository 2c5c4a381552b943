"""One actor's views through both describers, and their steps paired in order."""

import numpy as np

from pipeline.actors.view import View
from pipeline.methods.interface import Describer, Step


class PairDescriber(Describer):
    """A step is a record with the fields `motion` and `embedding`. Motion steps wait for the network's next span."""

    def __init__(self, motion: Describer, embedding: Describer) -> None:
        self._motion = motion
        self._embedding = embedding
        self._waiting: list[Step] = []

    def push(self, view: View) -> list[Step]:
        self._waiting += self._motion.push(view)
        if not (span := self._embedding.push(view)):
            return []
        return self._pair(span, sum(step.time_s <= span[-1].time_s for step in self._waiting))

    def flush(self) -> list[Step]:
        self._waiting += self._motion.flush()
        span = self._embedding.flush() if self._waiting else []
        return self._pair(span, len(self._waiting)) if span else []

    def _pair(self, span: list[Step], count: int) -> list[Step]:
        ready, self._waiting = self._waiting[:count], self._waiting[count:]
        # Motion has a few steps fewer. Spreading them keeps the span's two ends, on which its trend mostly rests.
        places = np.linspace(0, len(span) - 1, count).round().astype(int)
        return [_join(motion, span[place]) for motion, place in zip(ready, places, strict=True)]


def _join(motion: Step, embedding: Step) -> Step:
    parts = {"motion": motion.values, "embedding": embedding.values}
    fields = [(name, values.dtype, values.shape) for name, values in parts.items()]
    return Step(motion.time_s, np.array(tuple(parts.values()), fields), embedding.evidence)
