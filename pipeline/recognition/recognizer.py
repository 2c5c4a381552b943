"""A trained method: pooled statistics in, verdict out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from pipeline.arrays import Array, Floats, NamedArrays
from pipeline.classifiers.confidence import Calibration
from pipeline.features.pooling import RunningPool, merge
from pipeline.learning.examples import Example
from pipeline.methods.interface import Method
from pipeline.results import ModelInfo, Verdict

DEFAULT_THRESHOLD = 0.5


def embed_runs(method: Method, arrays: NamedArrays, runs: Iterable[Array]) -> Floats:
    """The vector of an example's runs of steps."""
    pools = []
    for run in runs:
        pools.append(RunningPool(partial(method.encode, arrays)))
        pools[-1].extend(run)
    return method.embed(arrays, merge(pools))


class Recognizer:
    def __init__(self, method: Method, labels: Sequence[str], arrays: NamedArrays) -> None:
        self.method = method
        self.labels = tuple(labels)
        self.arrays = arrays
        self.usual_steps = int(arrays["usual_steps"][0])
        """The length of a typical training clip."""
        self._calibration = Calibration(*arrays["calibration"].tolist())

    def encode(self, steps: Array) -> Floats:
        return self.method.encode(self.arrays, steps)

    def judge(self, pooled: Floats | None, *, threshold: float | None = None) -> Verdict:
        """The verdict on pooled statistics; None stands for a clip in which nobody moved."""
        if pooled is None:
            kind = self.method.score_type
            return Verdict(status="no_motion", label=None, best_match=None, confidence=None, score_type=kind, scores={})
        return self._verdict(self.method.embed(self.arrays, pooled), threshold)

    def judge_example(self, example: Example) -> Verdict:
        return self._verdict(embed_runs(self.method, self.arrays, example.runs), None)

    def probabilities(self, pooled: Floats) -> Floats:
        """The chance of each class, in the order of `labels`. What is missing to one is the chance of none."""
        return self._assess(self.method.embed(self.arrays, pooled))[1]

    def _assess(self, vector: Floats) -> tuple[Floats, Floats]:
        (values,), (similarities,) = self.method.score(self.arrays, vector[None])
        return values, self._calibration.probabilities(self.method.logits(values), similarities)

    def _verdict(self, vector: Floats, threshold: float | None) -> Verdict:
        values, probabilities = self._assess(vector)
        order = np.argsort(-self.method.logits(values), kind="stable")
        confidence = round(float(probabilities[order[0]]), 4)
        recognized = confidence >= (DEFAULT_THRESHOLD if threshold is None else threshold)
        return Verdict(
            status="recognized" if recognized else "unknown",
            label=self.labels[order[0]] if recognized else None,
            best_match=self.labels[order[0]],
            confidence=confidence,
            score_type=self.method.score_type,
            scores={self.labels[index]: round(float(values[index]), 4) for index in order},
        )


@dataclass(frozen=True)
class Model:
    """A recognizer as loaded from a store."""

    info: ModelInfo
    recognizer: Recognizer
