"""What a classifier supplies to the pipeline, and how its scores become probabilities."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from math import tanh
from typing import ClassVar, NamedTuple

import numpy as np

from pipeline.arrays import Floats, Ints, NamedArrays
from pipeline.parameters import Part
from pipeline.results import ScoreType

NO_CLASS = -1
"""The class of a training vector that shows none of the actions."""


class Scores(NamedTuple):
    """Both have shape (vector, class)."""

    values: Floats
    """What the user sees: SVM margins, distances or cosines."""
    similarities: Floats
    """How like each class's examples a vector is, from about 0 (unrelated) to 1. Confidence comes from these."""


class Classifier(Part, ABC):
    score_type: ClassVar[ScoreType]

    @abstractmethod
    def score(self, arrays: NamedArrays, vectors: Floats) -> Scores: ...

    def prepare(self, arrays: NamedArrays) -> NamedArrays:
        """The stored arrays, and whatever `score` would otherwise derive from them at every call."""
        return arrays

    def logits(self, values: Floats) -> Floats:
        """Scores turned so that higher is better."""
        return values

    def check_input(self, features: Sequence[Part]) -> None:
        """Raise a `ValueError` if it cannot read these features' vectors."""


class TrainableClassifier(Classifier):
    @abstractmethod
    def fit(self, vectors: Floats, classes: Ints) -> NamedArrays:
        """Learn what `score` needs. Classes are numbered from 0 with none missing; there may be just one.

        Vectors of `NO_CLASS` get no score of their own, and must make whatever is like them unlike every class.
        """


class Calibration(NamedTuple):
    midpoint: float
    """The similarity at which motion is as likely to be one of the model's actions as not."""
    slope: float
    """Log-odds of that per unit of similarity."""
    sharpness: float
    """Log-odds between two classes per unit of score."""

    def probabilities(self, logits: Floats, similarities: Floats) -> Floats:
        """Per class: the probability that the action is a known one, times that of this class being the one."""
        best = logits.argmax()
        known = 0.5 + 0.5 * tanh(self.slope * (float(similarities[best]) - self.midpoint) / 2)
        odds = np.exp(self.sharpness * (logits - logits[best]))
        probabilities: Floats = odds * (known / odds.sum())
        return probabilities


def ward_clusters(vectors: Floats, count: int) -> list[Floats]:
    """The vectors in at most `count` groups of like ones."""
    from scipy.cluster.hierarchy import fcluster, ward  # Slow to import, and only training needs it.

    numbers = fcluster(ward(vectors), count, "maxclust") if len(vectors) > 1 else np.ones(1)
    return [vectors[numbers == number] for number in np.unique(numbers)]
