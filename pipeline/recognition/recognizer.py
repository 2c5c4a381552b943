"""A trained method: pooled statistics in, verdict out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from pipeline.arrays import Array, Floats, NamedArrays
from pipeline.classifiers.interface import Calibration, Scores
from pipeline.features.interface import Features
from pipeline.features.pooling import RunningPool, merge
from pipeline.methods import Method
from pipeline.results import ModelInfo, ScoreType, Verdict

DEFAULT_THRESHOLD = 0.5


def embed_runs(features: Features, arrays: NamedArrays, runs: Iterable[Array]) -> Floats:
    """The vector of an example's runs of steps."""
    pools = []
    for run in runs:
        pools.append(RunningPool(partial(features.encode, arrays)))
        pools[-1].extend(run)
    return features.embed(arrays, merge(pools))


def no_motion(score_type: ScoreType) -> Verdict:
    return Verdict(status="no_motion", label=None, best_match=None, confidence=None, score_type=score_type, scores={})


class Recognizer:
    def __init__(self, method: Method, labels: Sequence[str], arrays: NamedArrays) -> None:
        self.method = method
        self._features, self._classifier = method.all_features, method.classifier
        self.labels = tuple(labels)
        self.arrays = arrays
        self.usual_steps = int(arrays["usual_steps"][0])
        """The length of a typical training clip."""
        self._calibration = Calibration(*arrays["calibration"].tolist())

    def encode(self, steps: Array) -> Floats:
        return self._features.encode(self.arrays, steps)

    def embed(self, pooled: Floats) -> Floats:
        return self._features.embed(self.arrays, pooled)

    def score(self, vectors: Floats) -> Scores:
        return self._classifier.score(self.arrays, self._features.scale(self.arrays, vectors))

    def judge(self, pooled: Floats | None, *, threshold: float | None = None) -> Verdict:
        """The verdict on pooled statistics; None stands for a clip in which nobody moved."""
        if pooled is None:
            return no_motion(self._classifier.score_type)
        return self._verdict(self.embed(pooled), threshold)

    def judge_runs(self, runs: Iterable[Array]) -> Verdict:
        return self._verdict(embed_runs(self._features, self.arrays, runs), None)

    def probabilities(self, pooled: Floats) -> Floats:
        """Of each class, in the order of `labels`. What is missing to one is the probability of none."""
        return self._assess(self.embed(pooled))[1]

    def _assess(self, vector: Floats) -> tuple[Floats, Floats]:
        (values,), (similarities,) = self.score(vector[None])
        return values, self._calibration.probabilities(self._classifier.logits(values), similarities)

    def _verdict(self, vector: Floats, threshold: float | None) -> Verdict:
        values, probabilities = self._assess(vector)
        order = np.argsort(-self._classifier.logits(values), kind="stable")
        confidence = round(float(probabilities[order[0]]), 4)
        recognized = confidence >= (DEFAULT_THRESHOLD if threshold is None else threshold)
        return Verdict(
            status="recognized" if recognized else "unknown",
            label=self.labels[order[0]] if recognized else None,
            best_match=self.labels[order[0]],
            confidence=confidence,
            score_type=self._classifier.score_type,
            scores={self.labels[index]: round(float(values[index]), 4) for index in order},
        )


@dataclass(frozen=True)
class Model:
    """A recognizer as loaded from a store."""

    info: ModelInfo
    recognizer: Recognizer
