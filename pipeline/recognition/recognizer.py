"""A trained method: pooled statistics in, verdict out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from pipeline.arrays import Array, Floats, NamedArrays
from pipeline.classifiers.interface import Calibration, Scores
from pipeline.features.interface import Features
from pipeline.features.pooling import RunningPool, merge
from pipeline.methods import Method
from pipeline.results import ModelInfo, ScoreType, Status, Verdict

DEFAULT_THRESHOLD = 0.5


def embed_runs(features: Features, arrays: NamedArrays, runs: Iterable[Array]) -> Floats:
    """The vector of an example's runs of steps."""
    pools = []
    for run in runs:
        pools.append(RunningPool(partial(features.encode, arrays)))
        pools[-1].extend(run)
    return features.embed(arrays, merge(pools))


def without_actor(score_type: ScoreType, status: Status = "no_motion") -> Verdict:
    return Verdict(status=status, label=None, best_match=None, confidence=None, score_type=score_type, scores={})


class Assessment(NamedTuple):
    """Both are in the order of the labels."""

    scores: Floats
    probabilities: Floats
    """What is missing to one is the probability of none."""


class Recognizer:
    def __init__(self, method: Method, labels: Sequence[str], arrays: NamedArrays) -> None:
        self.method = method
        self.labels = tuple(labels)
        self.arrays = arrays
        self.usual_steps = int(arrays["usual_steps"][0])
        """The length of a typical training clip."""
        self.windows_s: Floats | None = arrays.get("windows_s")
        """The length of each class's window, if the model was trained on windows."""
        self._features, self._classifier = method.all_features, method.classifier
        self._prepared = method.classifier.prepare(arrays)
        self._calibration = Calibration(*arrays["calibration"].tolist())

    def encode(self, steps: Array) -> Floats:
        return self._features.encode(self.arrays, steps)

    def embed(self, pooled: Floats) -> Floats:
        return self._features.embed(self.arrays, pooled)

    def score(self, vectors: Floats) -> Scores:
        return self._classifier.score(self._prepared, self._features.scale(self.arrays, vectors))

    def assess(self, pooled: Sequence[Floats]) -> list[Assessment]:
        return self._assess(np.stack([self.embed(each) for each in pooled]))

    def judge(self, pooled: Floats, *, threshold: float | None = None) -> Verdict:
        return self._verdict(self.assess([pooled])[0], threshold)

    def judge_runs(self, runs: Iterable[Array]) -> Verdict:
        return self._verdict(self._assess(embed_runs(self._features, self.arrays, runs)[None])[0], None)

    def ranked(self, scores: Floats) -> dict[str, float]:
        """Each label with its score, best first."""
        order = np.argsort(-self._classifier.logits(scores), kind="stable")
        return {self.labels[index]: round(float(scores[index]), 4) for index in order}

    def _assess(self, vectors: Floats) -> list[Assessment]:
        return [
            Assessment(values, self._calibration.probabilities(self._classifier.logits(values), similarities))
            for values, similarities in zip(*self.score(vectors), strict=True)
        ]

    def _verdict(self, assessment: Assessment, threshold: float | None) -> Verdict:
        scores, confidence = self.ranked(assessment.scores), round(float(assessment.probabilities.max()), 4)
        recognized, best_match = (
            confidence >= (DEFAULT_THRESHOLD if threshold is None else threshold),
            next(iter(scores)),
        )
        return Verdict(
            status="recognized" if recognized else "unknown",
            label=best_match if recognized else None,
            best_match=best_match,
            confidence=confidence,
            score_type=self._classifier.score_type,
            scores=scores,
        )


@dataclass(frozen=True)
class Model:
    """A recognizer as loaded from a store."""

    info: ModelInfo
    recognizer: Recognizer
