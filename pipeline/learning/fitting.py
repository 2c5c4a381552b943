"""Examples in, recognizer out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pipeline.arrays import Array, Bools, Floats, Ints, NamedArrays
from pipeline.confidence import Calibration
from pipeline.examples import Example
from pipeline.learning.calibration import calibrate
from pipeline.learning.mirroring import mirrorable
from pipeline.methods.interface import Method
from pipeline.recognizer import Recognizer, embed_runs

_SAMPLED_STEPS = 600
_CALIBRATION_FOLDS = 3
_GLIMPSE_STEPS = 5


@dataclass(frozen=True)
class _Vectors:
    """One row per example."""

    whole: Floats
    mirrored: Floats
    glimpse: Floats
    """Of a moment from the middle, since a timeline or a live camera must judge on less than a whole clip."""
    classes: Ints
    may_mirror: Bools

    def fit_scorer(self, method: Method, chosen: Bools) -> NamedArrays:
        twice = chosen & self.may_mirror
        vectors = np.vstack([self.whole[chosen], self.mirrored[twice]])
        return method.fit_scorer(vectors, np.concatenate([self.classes[chosen], self.classes[twice]]))


def fit(method: Method, examples: Sequence[Example], labels: Sequence[str], groups: Sequence[str]) -> Recognizer:
    """Fit everything that a model learns. `groups` keeps a subject's clips together when some are held out."""
    names, classes = np.unique(labels, return_inverse=True)
    encoder = method.fit_encoder(_sample_steps(method, examples))
    whole, mirrored, glimpse = np.stack([_embed(method, encoder, example) for example in examples], axis=1)
    vectors = _Vectors(whole, mirrored, glimpse, classes, mirrorable(names.tolist(), classes, whole, mirrored)[classes])
    scorer = vectors.fit_scorer(method, np.ones(len(classes), bool))
    calibration = _calibrate(method, encoder, vectors, _folds(classes, groups))
    return Recognizer(method, names.tolist(), {**encoder, **scorer, "calibration": np.array(calibration)})


def _sample_steps(method: Method, examples: Sequence[Example]) -> Array:
    """The same number of steps from each example, however long, and their mirror images."""
    random = np.random.default_rng(0)
    chosen = np.sort(random.permutation(len(examples))[:_SAMPLED_STEPS])
    each = _SAMPLED_STEPS // len(chosen)
    steps = np.concatenate([random.choice(np.concatenate(examples[index].runs), each) for index in chosen.tolist()])
    return np.concatenate([steps, method.mirror(steps)])


def _embed(method: Method, encoder: NamedArrays, example: Example) -> Floats:
    first = example.runs[0]
    glimpse = first[max(len(first) - _GLIMPSE_STEPS, 0) // 2 :][:_GLIMPSE_STEPS]
    variants = example.runs, map(method.mirror, example.runs), [glimpse]
    return np.stack([embed_runs(method, encoder, runs) for runs in variants])


def _folds(classes: Ints, groups: Sequence[str]) -> list[Bools]:
    """Sets of examples to hold out: whole subjects, or clips if there is one subject. No class is left empty."""
    numbers = np.unique(groups, return_inverse=True)[1]
    if not numbers.any():
        numbers = np.argsort(np.argsort(classes, kind="stable"))
    folds = [numbers % _CALIBRATION_FOLDS == fold for fold in range(_CALIBRATION_FOLDS)]
    folds = [fold & np.isin(classes, classes[~fold]) for fold in folds]
    return [fold for fold in folds if fold.any()]


def _calibrate(method: Method, encoder: NamedArrays, vectors: _Vectors, folds: list[Bools]) -> Calibration:
    count = int(vectors.classes.max()) + 1
    values, affinities, classes = [np.empty((0, count))], [np.empty((0, count))], [np.empty(0, int)]
    for held_out in folds:
        arrays = {**encoder, **vectors.fit_scorer(method, ~held_out)}
        for rows in (vectors.whole, vectors.glimpse):
            scores = method.score(arrays, rows[held_out])
            values.append(scores.values)
            affinities.append(scores.affinities)
            classes.append(vectors.classes[held_out])
    return calibrate(
        method.merits(np.concatenate(values)),
        np.concatenate(affinities),
        np.concatenate(classes),
        clips=sum(int(fold.sum()) for fold in folds),
        usual_affinity=method.usual_affinity,
    )
