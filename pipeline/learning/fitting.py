"""Examples in, recognizer out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.preprocessing import normalize

from pipeline.arrays import Array, Bools, Floats, Ints, NamedArrays
from pipeline.classifiers.interface import Calibration, TrainableClassifier
from pipeline.features.interface import Features
from pipeline.features.union import FeatureUnion
from pipeline.learning.calibration import calibrate
from pipeline.learning.examples import Example
from pipeline.learning.mirroring import mirrorable
from pipeline.learning.shares import choose_shares
from pipeline.methods import Method
from pipeline.recognition.recognizer import Recognizer, embed_runs

_SAMPLED_STEPS = 600
_CALIBRATION_FOLDS = 3
_SHORT_WINDOW_STEPS = 5


@dataclass(frozen=True)
class _Vectors:
    """One row for each example, and for each of its augmentations."""

    whole: Floats
    mirrored: Floats
    short_window: Floats
    """Of a moment from the middle, since a timeline or a live camera must judge on less than a whole clip."""
    steps: Ints
    examples: Ints
    classes: Ints

    def subset(self, chosen: Bools) -> "_Vectors":
        return _Vectors(*(column[chosen] for column in vars(self).values()))

    def with_mirrors(self, may_mirror: Bools) -> tuple[Floats, Ints]:
        """The vectors to learn from, and the row that each comes from."""
        twice = np.flatnonzero(may_mirror[self.classes])
        return np.vstack([self.whole, self.mirrored[twice]]), np.concatenate([np.arange(len(self.whole)), twice])


def fit(method: Method, examples: Sequence[Example], labels: Sequence[str], groups: Sequence[str]) -> Recognizer:
    """Fit everything that a model learns. `groups` keeps a subject's clips together when some are held out."""
    names, classes = np.unique(labels, return_inverse=True)
    features = method.all_features
    encoder = features.fit_encoder(_sample_steps(features, examples))
    rows = _embed_all(features, encoder, examples, classes)
    is_original = np.diff(rows.examples, prepend=-1) > 0
    originals = rows.subset(is_original)
    sided = (features.sided(encoder, vectors) for vectors in (originals.whole, originals.mirrored))
    may_mirror = mirrorable(names.tolist(), classes, *sided)
    rows = rows.subset(is_original | _stays_in_class(rows, originals))
    folds = _folds(classes, groups)
    if isinstance(features, FeatureUnion) and not method.shares:
        method = method.model_copy(update={"shares": _shares(features, encoder, rows, may_mirror, folds)})
    calibration = _calibrate(method, encoder, rows, may_mirror, folds)
    learned = {"calibration": np.array(calibration), "usual_steps": np.array([np.median(originals.steps)])}
    return Recognizer(method, names.tolist(), {**_fit_classifier(method, encoder, rows, may_mirror), **learned})


def _fit_classifier(method: Method, encoder: NamedArrays, rows: _Vectors, may_mirror: Bools) -> NamedArrays:
    """All the arrays that scoring needs."""
    assert isinstance(method.classifier, TrainableClassifier)
    (vectors, origins), features = rows.with_mirrors(may_mirror), method.all_features
    arrays = {**encoder, **features.fit_scaling(encoder, vectors, rows.classes[origins])}
    return {**arrays, **method.classifier.fit(features.scale(arrays, vectors), rows.classes[origins])}


def _shares(
    union: FeatureUnion, encoder: NamedArrays, rows: _Vectors, may_mirror: Bools, folds: list[Bools]
) -> tuple[float, ...]:
    if not (folds and rows.classes.any()):
        return union.shares
    vectors, origins = rows.with_mirrors(may_mirror)
    kinds = union.scale_each({**encoder, **union.fit_scaling(encoder, vectors, rows.classes[origins])}, vectors)
    return choose_shares(kinds, rows.classes[origins], [fold[rows.examples[origins]] for fold in folds])


def _sample_steps(features: Features, examples: Sequence[Example]) -> Array:
    """The same number of steps from each example, however long, and their mirror images."""
    random = np.random.default_rng(0)
    chosen = np.sort(random.permutation(len(examples))[:_SAMPLED_STEPS])
    samples = []
    for index in chosen.tolist():
        example = examples[index]
        runs = [run for copy in (example.runs, *example.augmented) for run in copy]
        samples.append(random.choice(np.concatenate(runs), _SAMPLED_STEPS // len(chosen)))
    steps = np.concatenate(samples)
    return np.concatenate([steps, features.mirror(steps)])


def _embed_all(features: Features, encoder: NamedArrays, examples: Sequence[Example], classes: Ints) -> _Vectors:
    rows, lengths, owners = [], [], []
    for index, example in enumerate(examples):
        for runs in (example.runs, *example.augmented):
            short_window = runs[0][max(len(runs[0]) - _SHORT_WINDOW_STEPS, 0) // 2 :][:_SHORT_WINDOW_STEPS]
            rows.append(
                [embed_runs(features, encoder, each) for each in (runs, map(features.mirror, runs), [short_window])]
            )
            lengths.append(len(runs[0]))
            owners.append(index)
    whole, mirrored, short_windows = (np.stack(column) for column in zip(*rows, strict=True))
    return _Vectors(whole, mirrored, short_windows, np.array(lengths), np.array(owners), classes[owners])


def _stays_in_class(rows: _Vectors, originals: _Vectors) -> Bools:
    """Whether the nearest real clip is of the row's own class. A jog made faster is a run, and must not be taught."""
    nearest = (rows.whole @ normalize(originals.whole).T).argmax(axis=1)
    stays: Bools = originals.classes[nearest] == rows.classes
    return stays


def _folds(classes: Ints, groups: Sequence[str]) -> list[Bools]:
    """Sets of examples to hold out: whole subjects, or clips if there is one subject. No class is left empty."""
    numbers = np.unique(groups, return_inverse=True)[1]
    if not numbers.any():
        numbers = np.argsort(np.argsort(classes, kind="stable"))
    folds = [numbers % _CALIBRATION_FOLDS == fold for fold in range(_CALIBRATION_FOLDS)]
    folds = [fold & np.isin(classes, classes[~fold]) for fold in folds]
    return [fold for fold in folds if fold.any()]


def _calibrate(
    method: Method, encoder: NamedArrays, rows: _Vectors, may_mirror: Bools, folds: list[Bools]
) -> Calibration:
    nothing: Floats = np.empty((0, len(may_mirror)))
    values, similarities, classes = [nothing], [nothing], [rows.classes[:0]]
    for fold in folds:
        held_out = rows.subset(fold[rows.examples])
        arrays = _fit_classifier(method, encoder, rows.subset(~fold[rows.examples]), may_mirror)
        for vectors in (held_out.whole, held_out.short_window):
            scores = method.classifier.score(arrays, method.all_features.scale(arrays, vectors))
            values.append(scores.values)
            similarities.append(scores.similarities)
            classes.append(held_out.classes)
    return calibrate(
        method.classifier.logits(np.concatenate(values)),
        np.concatenate(similarities),
        np.concatenate(classes),
        clips=sum(int(fold.sum()) for fold in folds),
        usual_similarity=method.usual_similarity,
    )
