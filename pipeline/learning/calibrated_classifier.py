"""A classifier fitted on vectors, and calibrated on those that each fold holds out."""

import numpy as np

from pipeline.arrays import Floats, NamedArrays, squared_distances
from pipeline.classifiers.interface import NO_CLASS, Scores, TrainableClassifier
from pipeline.learning.calibration import calibrate
from pipeline.learning.rows import NEVER_HELD_OUT, Rows
from pipeline.methods import Method

CALIBRATION_FOLDS = 3
_OVERRULED, _OVERRULED_BY_NEGATIVE = 0.15, 0.3
"""Squared distances. A new action may lie close to an old one, but a false alarm must not return a little changed."""
_BATCH_ROWS = 1024


class CalibratedClassifier:
    """It is fitted on all the `rows`, and calibrated by how it does on `probes` when their folds are held out.

    `inherited` are the support vectors of a base model, which are already scaled.
    """

    def __init__(
        self, method: Method, encoder: NamedArrays, rows: Rows, probes: Rows, clips: int, inherited: Rows | None
    ) -> None:
        self._method, self._encoder, self._inherited = method, encoder, inherited
        self.arrays = self._fit(rows)
        count = self.score(rows[:1].read()).values.shape[1]
        scores, classes = [Scores(np.empty((0, count)), np.empty((0, count)))], [probes.classes[:0]]
        for fold in sorted(set(probes.folds.tolist()) - {NEVER_HELD_OUT}):
            held_out, arrays = probes[probes.folds == fold], self._fit(rows[rows.folds != fold])
            scores += [self.score(batch.read(), arrays) for batch in _batches(held_out)]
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
        vectors, classes = rows.read(), rows.classes
        arrays = {**self._encoder, **features.fit_scaling(self._encoder, vectors, classes)}
        vectors = features.scale(arrays, vectors)
        if self._inherited:
            # A correction outranks whatever the base model learned about the same movement.
            reach = np.where(classes == NO_CLASS, _OVERRULED_BY_NEGATIVE, _OVERRULED)
            kept = Rows.joined(
                [
                    old[~((squared_distances(old.read(), vectors) < reach) & (old.classes[:, None] != classes)).any(1)]
                    for old in _batches(self._inherited)
                ]
            )
            vectors, classes = np.concatenate([vectors, kept.read()]), np.concatenate([classes, kept.classes])
        return {**arrays, **classifier.fit(vectors, classes)}


def _batches(rows: Rows) -> list[Rows]:
    """Comparing every row at once with every other would take memory by the square of their number."""
    return [rows[first : first + _BATCH_ROWS] for first in range(0, len(rows), _BATCH_ROWS)]
