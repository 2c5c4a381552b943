"""A classifier fitted on vectors, and calibrated on those that each fold holds out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pipeline.arrays import Bools, Floats, Ints, NamedArrays, squared_distances
from pipeline.classifiers.interface import NO_CLASS, Scores, TrainableClassifier
from pipeline.learning.calibration import calibrate
from pipeline.methods import Method

CALIBRATION_FOLDS = 3
_OVERRULED, _OVERRULED_BY_NEGATIVE = 0.15, 0.3
"""Squared distances. A new action may lie close to an old one, but a false alarm must not return a little changed."""
NEVER_HELD_OUT = -1


@dataclass(frozen=True)
class Rows:
    """Vectors, each with its class and the fold that holds it out."""

    vectors: Floats
    classes: Ints
    folds: Ints

    @classmethod
    def of(cls, vectors: Floats, class_index: int, folds: Ints | int = NEVER_HELD_OUT) -> Self:
        return cls(vectors, np.full(len(vectors), class_index), np.full(len(vectors), folds))

    @classmethod
    def joined(cls, parts: Sequence["Rows"]) -> Self:
        return cls(*(np.concatenate(column) for column in zip(*(vars(part).values() for part in parts), strict=True)))

    def __getitem__(self, chosen: Bools | slice) -> "Rows":
        return Rows(self.vectors[chosen], self.classes[chosen], self.folds[chosen])


class Trial:
    """A classifier fitted on all the rows, and how it does on `probes` when their folds are held out."""

    def __init__(
        self, method: Method, encoder: NamedArrays, rows: Rows, probes: Rows, clips: int, kept: Rows | None
    ) -> None:
        self._method, self._encoder, self._kept = method, encoder, kept
        self.arrays, self.width = self._fit(rows), rows.vectors.shape[1]
        count = self.score(rows.vectors[:1]).values.shape[1]
        scores, classes = [Scores(np.empty((0, count)), np.empty((0, count)))], [probes.classes[:0]]
        for fold in sorted(set(probes.folds.tolist()) - {NEVER_HELD_OUT}):
            held_out = probes[probes.folds == fold]
            scores.append(self.score(held_out.vectors, self._fit(rows[rows.folds != fold])))
            classes.append(held_out.classes)
        values, similarities = map(np.concatenate, zip(*scores, strict=True))
        self.calibration, self.typical_similarity = calibrate(
            method.classifier.logits(values),
            similarities,
            np.concatenate(classes),
            clips=clips,
            usual_similarity=method.usual_similarity,
        )

    def score(self, vectors: Floats, arrays: NamedArrays | None = None) -> Scores:
        arrays, classifier = arrays or self.arrays, self._method.classifier
        return classifier.score(classifier.prepare(arrays), self._method.all_features.scale(arrays, vectors))

    def _fit(self, rows: Rows) -> NamedArrays:
        classifier, features = self._method.classifier, self._method.all_features
        assert isinstance(classifier, TrainableClassifier)
        arrays = {**self._encoder, **features.fit_scaling(self._encoder, rows.vectors, rows.classes)}
        scaled = Rows(features.scale(arrays, rows.vectors), rows.classes, rows.folds)
        if kept := self._kept:
            # A correction outranks whatever the base model learned about the same movement.
            reach = np.where(scaled.classes == NO_CLASS, _OVERRULED_BY_NEGATIVE, _OVERRULED)
            is_near = squared_distances(kept.vectors, scaled.vectors) < reach
            scaled = Rows.joined([scaled, kept[~(is_near & (kept.classes[:, None] != scaled.classes)).any(axis=1)]])
        return {**arrays, **classifier.fit(scaled.vectors, scaled.classes)}
