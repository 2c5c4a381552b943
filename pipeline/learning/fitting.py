"""Examples in, recognizer out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.preprocessing import normalize

from pipeline.arrays import Array, Bools, Floats, Ints, NamedArrays
from pipeline.classifiers.confidence import Calibration
from pipeline.learning.calibration import calibrate
from pipeline.learning.examples import Example
from pipeline.learning.mirroring import mirrorable
from pipeline.methods.interface import Method
from pipeline.recognition.recognizer import Recognizer, embed_runs

_SAMPLED_STEPS = 600
_CALIBRATION_FOLDS = 3
_GLIMPSE_STEPS = 5


@dataclass(frozen=True)
class _Takes:
    """One row for each example, and for each of its augmentations."""

    whole: Floats
    mirrored: Floats
    glimpse: Floats
    """Of a moment from the middle, since a timeline or a live camera must judge on less than a whole clip."""
    steps: Ints
    examples: Ints
    classes: Ints

    def subset(self, chosen: Bools) -> "_Takes":
        return _Takes(*(column[chosen] for column in vars(self).values()))

    def fit_scorer(self, method: Method, may_mirror: Bools) -> NamedArrays:
        vectors, takes = self._with_mirrors(may_mirror)
        return method.fit_scorer(vectors, self.classes[takes])

    def tune(self, method: Method, may_mirror: Bools, folds: list[Bools]) -> Method:
        vectors, takes = self._with_mirrors(may_mirror)
        return method.tuned(vectors, self.classes[takes], [fold[self.examples[takes]] for fold in folds])

    def _with_mirrors(self, may_mirror: Bools) -> tuple[Floats, Ints]:
        """The vectors to learn from, and the take that each comes from."""
        twice = np.flatnonzero(may_mirror[self.classes])
        return np.vstack([self.whole, self.mirrored[twice]]), np.concatenate([np.arange(len(self.whole)), twice])


def fit(method: Method, examples: Sequence[Example], labels: Sequence[str], groups: Sequence[str]) -> Recognizer:
    """Fit everything that a model learns. `groups` keeps a subject's clips together when some are held out."""
    names, classes = np.unique(labels, return_inverse=True)
    method = method.suited_to(classes=len(names), examples=len(examples))
    encoder = method.fit_encoder(_sample_steps(method, examples))
    takes = _embed_all(method, encoder, examples, classes)
    is_original = np.diff(takes.examples, prepend=-1) > 0
    originals = takes.subset(is_original)
    may_mirror = mirrorable(names.tolist(), classes, originals.whole, originals.mirrored)
    takes = takes.subset(is_original | _stays_in_class(takes, originals))
    folds = _folds(classes, groups)
    method = takes.tune(method, may_mirror, folds)
    scorer = takes.fit_scorer(method, may_mirror)
    calibration = _calibrate(method, encoder, takes, may_mirror, folds)
    learned = {"calibration": np.array(calibration), "usual_steps": np.array([np.median(originals.steps)])}
    return Recognizer(method, names.tolist(), {**encoder, **scorer, **learned})


def _sample_steps(method: Method, examples: Sequence[Example]) -> Array:
    """The same number of steps from each example, however long, and their mirror images."""
    random = np.random.default_rng(0)
    chosen = np.sort(random.permutation(len(examples))[:_SAMPLED_STEPS])
    samples = []
    for index in chosen.tolist():
        example = examples[index]
        runs = [run for take in (example.runs, *example.augmentations) for run in take]
        samples.append(random.choice(np.concatenate(runs), _SAMPLED_STEPS // len(chosen)))
    steps = np.concatenate(samples)
    return np.concatenate([steps, method.mirror(steps)])


def _embed_all(method: Method, encoder: NamedArrays, examples: Sequence[Example], classes: Ints) -> _Takes:
    rows, lengths, owners = [], [], []
    for index, example in enumerate(examples):
        for runs in (example.runs, *example.augmentations):
            glimpse = runs[0][max(len(runs[0]) - _GLIMPSE_STEPS, 0) // 2 :][:_GLIMPSE_STEPS]
            rows.append([embed_runs(method, encoder, each) for each in (runs, map(method.mirror, runs), [glimpse])])
            lengths.append(len(runs[0]))
            owners.append(index)
    whole, mirrored, glimpses = (np.stack(column) for column in zip(*rows, strict=True))
    return _Takes(whole, mirrored, glimpses, np.array(lengths), np.array(owners), classes[owners])


def _stays_in_class(takes: _Takes, originals: _Takes) -> Bools:
    """Whether the nearest real clip is of the take's own class. A jog made faster is a run, and must not be taught."""
    nearest = (takes.whole @ normalize(originals.whole).T).argmax(axis=1)
    stays: Bools = originals.classes[nearest] == takes.classes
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
    method: Method, encoder: NamedArrays, takes: _Takes, may_mirror: Bools, folds: list[Bools]
) -> Calibration:
    nothing: Floats = np.empty((0, len(may_mirror)))
    values, similarities, classes = [nothing], [nothing], [takes.classes[:0]]
    for fold in folds:
        held_out = takes.subset(fold[takes.examples])
        arrays = {**encoder, **takes.subset(~fold[takes.examples]).fit_scorer(method, may_mirror)}
        for rows in (held_out.whole, held_out.glimpse):
            scores = method.score(arrays, rows)
            values.append(scores.values)
            similarities.append(scores.similarities)
            classes.append(held_out.classes)
    return calibrate(
        method.logits(np.concatenate(values)),
        np.concatenate(similarities),
        np.concatenate(classes),
        clips=sum(int(fold.sum()) for fold in folds),
        usual_similarity=method.usual_similarity,
    )
