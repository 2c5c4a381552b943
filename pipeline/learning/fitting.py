"""Examples in, recognizer out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from pipeline.arrays import Array, Bools, Floats, Ints, NamedArrays, squared_distances, unit_rows
from pipeline.classifiers.interface import NO_CLASS, Calibration, Scores, TrainableClassifier
from pipeline.classifiers.rbf import RbfSvm
from pipeline.features.interface import Features
from pipeline.features.union import FeatureUnion
from pipeline.learning.calibration import calibrate
from pipeline.learning.examples import Example, Stretch
from pipeline.learning.mirroring import mirrorable
from pipeline.learning.ordinary import BACKDROP, ordinary_windows
from pipeline.learning.shares import choose_shares
from pipeline.learning.windows import Embedder, clear_of, showing, window_length_s
from pipeline.methods import Method
from pipeline.recognition.recognizer import Recognizer, embed_runs
from pipeline.results import BACKGROUND

_SAMPLED_STEPS = 600
_CALIBRATION_FOLDS = 3
_SHORT_WINDOW_STEPS = 5
_MAX_WINDOWS_PER_EXAMPLE = 12
_NEGATIVE_HOP_S, _MAX_NEGATIVES = 0.25, 6000
_TYPICAL = 0.9
"""Unannotated time that reaches this share of a typical example's similarity is taken for the action itself."""
_OVERRULED = 0.15
"""A squared distance."""
_NEVER_HELD_OUT = -1


class Unannotated(NamedTuple):
    """A whole video, and the stretches of it that have a label."""

    video: Example
    annotated: Sequence[Stretch]


@dataclass(frozen=True)
class _Rows:
    """Vectors, each with its class and the fold that holds it out."""

    vectors: Floats
    classes: Ints
    folds: Ints

    @classmethod
    def of(cls, vectors: Floats, class_index: int, folds: Ints | int = _NEVER_HELD_OUT) -> Self:
        return cls(vectors, np.full(len(vectors), class_index), np.full(len(vectors), folds))

    @classmethod
    def joined(cls, parts: Sequence["_Rows"]) -> Self:
        return cls(*(np.concatenate(column) for column in zip(*(vars(part).values() for part in parts), strict=True)))

    def __getitem__(self, chosen: Bools | slice) -> "_Rows":
        return _Rows(self.vectors[chosen], self.classes[chosen], self.folds[chosen])


def fit(
    method: Method,
    examples: Sequence[Example],
    labels: Sequence[str],
    groups: Sequence[str],
    unannotated: Sequence[Unannotated] = (),
    base: Recognizer | None = None,
    calibration: Calibration | None = None,
) -> Recognizer:
    """Fit everything that a model learns. `groups` keeps a subject's clips together when some are held out.

    A model with a `base` keeps its actions, its calibration and its negatives. With a `calibration` from
    elsewhere, nothing is held out to fit one.
    """
    names = sorted({*labels, *(base.labels if base else ())} - {BACKGROUND})
    classes = np.array([NO_CLASS if label == BACKGROUND else names.index(label) for label in labels])
    features = method.all_features
    embedder = Embedder(features, features.fit_encoder(_sample_steps(features, examples)))
    folds = np.full(len(classes), _NEVER_HELD_OUT) if base or calibration else _folds(classes, groups)
    rows, probes, may_mirror, usual_steps = _whole_clips(method, embedder, examples, classes, folds, names)
    learned: dict[str, Array] = {"usual_steps": np.array([usual_steps]), **(_inherited(base, names) if base else {})}
    if base or method.ordinary_activity or unannotated or NO_CLASS in classes:
        windows_s = learned.setdefault("windows_s", np.zeros(len(names)))
        for each in np.flatnonzero(windows_s == 0):
            windows_s[each] = method.class_windows_s.get(names[each]) or window_length_s(
                embedder, _some(examples, classes == each)
            )
        probes, varied = _windows(method, embedder, examples, classes, folds, windows_s, may_mirror)
        rows = _Rows.joined([rows, probes, varied])
        if method.ordinary_activity and not base:
            method, negatives, learned["is_backdrop"] = _ordinary_activity(method, names, probes, windows_s)
            rows, probes = _Rows.joined([rows, negatives]), _Rows.joined([probes, negatives])
    if isinstance(features, FeatureUnion) and not method.shares:
        method = method.model_copy(update={"shares": _shares(features, embedder.encoder, rows)})
    clips = int(((folds != _NEVER_HELD_OUT) & (classes != NO_CLASS)).sum())
    kept = _Rows(*_support_of(base, names)) if base else None
    trial = _Trial(method, embedder.encoder, rows, probes, clips, kept)
    if unannotated:
        negatives, learned["unannotated_s"] = _unannotated_time(trial, embedder, unannotated, learned["windows_s"])
        if len(negatives.vectors):
            rows, probes = _Rows.joined([rows, negatives]), probes if base else _Rows.joined([probes, negatives])
            trial = _Trial(method, embedder.encoder, rows, probes, clips, kept)
    return Recognizer(
        method, names, {**trial.arrays, "calibration": np.array(calibration or trial.calibration), **learned}
    )


def _inherited(base: Recognizer, names: Sequence[str]) -> dict[str, Array]:
    places, arrays = (
        np.searchsorted(names, base.labels),
        {name: base.arrays[name] for name in ("calibration", "usual_steps")},
    )
    for name in {"windows_s", "is_backdrop"} & set(base.arrays):
        arrays[name] = np.zeros(len(names), base.arrays[name].dtype)
        arrays[name][places] = base.arrays[name]
    return arrays


def _support_of(base: Recognizer, names: Sequence[str]) -> tuple[Floats, Ints, Ints]:
    """Its support vectors stand for all the video that it learned from. They are already scaled."""
    assert isinstance(base.method.classifier, RbfSvm)
    vectors, classes = base.method.classifier.examples(base.arrays)
    renumbered = np.append(np.searchsorted(names, base.labels), NO_CLASS)
    return vectors, renumbered[classes], np.full(len(classes), _NEVER_HELD_OUT)


class _Trial:
    """A classifier fitted on all the rows, and how it does on `probes` when their folds are held out."""

    def __init__(
        self, method: Method, encoder: NamedArrays, rows: _Rows, probes: _Rows, clips: int, kept: _Rows | None
    ) -> None:
        self._method, self._encoder, self._kept = method, encoder, kept
        self.arrays, self.width = self._fit(rows), rows.vectors.shape[1]
        count = self.score(rows.vectors[:1]).values.shape[1]
        scores, classes = [Scores(np.empty((0, count)), np.empty((0, count)))], [probes.classes[:0]]
        for fold in sorted(set(probes.folds.tolist()) - {_NEVER_HELD_OUT}):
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

    def _fit(self, rows: _Rows) -> NamedArrays:
        classifier, features = self._method.classifier, self._method.all_features
        assert isinstance(classifier, TrainableClassifier)
        arrays = {**self._encoder, **features.fit_scaling(self._encoder, rows.vectors, rows.classes)}
        scaled = _Rows(features.scale(arrays, rows.vectors), rows.classes, rows.folds)
        if kept := self._kept:
            # A correction outranks whatever the base model learned about the same movement.
            is_near = squared_distances(kept.vectors, scaled.vectors) < _OVERRULED
            scaled = _Rows.joined([scaled, kept[~(is_near & (kept.classes[:, None] != scaled.classes)).any(axis=1)]])
        return {**arrays, **classifier.fit(scaled.vectors, scaled.classes)}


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


def _whole_clips(
    method: Method, embedder: Embedder, examples: Sequence[Example], classes: Ints, folds: Ints, names: Sequence[str]
) -> tuple[_Rows, _Rows, Bools, float]:
    """Rows to learn from, rows to calibrate on, which classes may be mirrored, and the steps in a typical clip."""
    features, encoder = embedder.features, embedder.encoder
    vectors, lengths, owners = [], [], []
    for index, example in enumerate(examples):
        for runs in (example.runs, *example.augmented):
            # A timeline or a live camera must judge on less than a whole clip.
            middle = runs[0][max(len(runs[0]) - _SHORT_WINDOW_STEPS, 0) // 2 :][:_SHORT_WINDOW_STEPS]
            vectors.append(
                [embed_runs(features, encoder, each) for each in (runs, map(features.mirror, runs), [middle])]
            )
            lengths.append(len(runs[0]))
            owners.append(index)
    whole, mirrored, short = (
        _Rows(np.stack(each), classes[owners], folds[owners]) for each in zip(*vectors, strict=True)
    )
    is_original = np.diff(owners, prepend=-1) > 0
    originals = whole[is_original]
    sided = (features.sided(encoder, each.vectors[is_original]) for each in (whole, mirrored))
    # With a base model, not every class has clips. The last entry is that of `NO_CLASS`.
    present, numbers = np.unique(originals.classes, return_inverse=True)
    may_mirror = np.ones(len(names) + 1, bool)
    may_mirror[present] = mirrorable(
        [[*names, ""][each] for each in present], numbers, *sided, twin_distance=method.twin_distance
    )
    # An augmented copy must be nearest to a real clip of its own class. A jog made faster is a run.
    nearest = (whole.vectors @ unit_rows(originals.vectors).T).argmax(axis=1)
    kept = is_original | (originals.classes[nearest] == whole.classes)
    rows = _Rows.joined([whole[kept], mirrored[kept & may_mirror[whole.classes]]])
    usual_steps = np.median(np.array(lengths)[is_original & (whole.classes != NO_CLASS)].tolist() or lengths)
    return rows, _Rows.joined([whole[kept], short[kept]]), may_mirror, float(usual_steps)


def _some(examples: Sequence[Example], chosen: Bools) -> list[Example]:
    indices = np.flatnonzero(chosen)
    return [examples[index] for index in indices[:: max(len(indices) // 12, 1)].tolist()]


def _windows(
    method: Method,
    embedder: Embedder,
    examples: Sequence[Example],
    classes: Ints,
    folds: Ints,
    windows_s: Floats,
    may_mirror: Bools,
) -> tuple[_Rows, _Rows]:
    """The examples' windows as they are, and mirrored or augmented."""
    changes = [each for each in method.augmentations if not each.needs_video]
    plain, varied = [], []
    negatives = max(4 * method.windows_per_class // max(int((classes == NO_CLASS).sum()), 1), 2)
    for index, (example, own) in enumerate(zip(examples, classes.tolist(), strict=True)):
        count = int(np.clip(method.windows_per_class // (classes == own).sum(), 2, _MAX_WINDOWS_PER_EXAMPLE))
        is_sided = not may_mirror[own]
        for track in example.tracks:
            if own == NO_CLASS:
                windows = [
                    w for each in set(windows_s.tolist()) for w in showing(track, example.stretch, each, negatives)
                ]
            else:
                windows = showing(track, example.stretch, windows_s[own], count, embedder.features.speeds(track.steps))
            if windows:
                plain.append(_Rows.of(embedder.vectors(track.steps, windows), own, folds[index]))
                copies = list(embedder.varied(track.steps, windows, changes * 2, may_mirror=not is_sided))
                copies += [] if is_sided else [embedder.vectors(embedder.features.mirror(track.steps), windows)]
                if own != NO_CLASS and windows_s[own] < windows_s.max() < np.ptp(track.times_s):
                    # A longer class is judged on longer windows, and must not claim those that hold this action.
                    copies.append(embedder.vectors(track.steps, showing(track, example.stretch, windows_s.max(), 2)))
                varied += [_Rows.of(vectors, own, folds[index]) for vectors in copies]
    return _Rows.joined(plain), _Rows.joined([plain[0][:0], *varied])


def _ordinary_activity(
    method: Method, names: Sequence[str], taught: _Rows, windows_s: Floats
) -> tuple[Method, _Rows, Bools]:
    """The method with the activities that were left out, the rest as negatives, and which classes are a backdrop."""
    assert method.ordinary_activity is not None
    features, without = method.all_features, method.ordinary_activity.without_sources
    samples = {each: ordinary_windows(features, each, without) for each in sorted(set(windows_s.tolist()))}
    alike = [
        samples[each].resembling(names[own], taught.vectors[taught.classes == own])
        for own, each in enumerate(windows_s.tolist())
    ]
    left_out = tuple(sorted({activity for activities in alike for activity in activities}))
    method = method.model_copy(
        update={"ordinary_activity": method.ordinary_activity.model_copy(update={"left_out": left_out})}
    )
    negatives = _Rows.joined(
        [
            _Rows.of(each.vectors, NO_CLASS, np.unique(each.sources, return_inverse=True)[1] % _CALIBRATION_FOLDS)[
                each.clear_of(left_out)
            ]
            for each in samples.values()
        ]
    )
    return method, negatives, np.array([bool(each) and set(each) <= BACKDROP for each in alike])


def _unannotated_time(
    trial: _Trial, embedder: Embedder, videos: Sequence[Unannotated], windows_s: Floats
) -> tuple[_Rows, Floats]:
    """Its windows as negatives, and the seconds that were used and that were left out for resembling an action."""
    lengths_s, kept, seconds = sorted(set(windows_s.tolist())), [], np.zeros(2)
    total_s = sum(float(np.ptp(track.times_s)) for video, _ in videos for track in video.tracks)
    hop_s = max(_NEGATIVE_HOP_S, total_s * len(lengths_s) / _MAX_NEGATIVES)
    for number, (video, annotated) in enumerate(videos):
        for track in video.tracks:
            for length_s in lengths_s:
                if not (windows := clear_of(track, annotated, length_s, hop_s)):
                    continue
                vectors = embedder.vectors(track.steps, windows)
                ends_s = track.times_s[[window.stop - 1 for window in windows]]
                is_typical = trial.score(vectors).similarities.max(axis=1) >= _TYPICAL * trial.typical_similarity
                # Windows that overlap such a one hold a part of the same action.
                is_alike = (np.abs(ends_s[:, None] - ends_s[is_typical]) < length_s).any(axis=1)
                kept.append(_Rows.of(vectors[~is_alike], NO_CLASS, number % _CALIBRATION_FOLDS))
                seconds += np.array([(~is_alike).sum(), is_alike.sum()]) * hop_s / len(lengths_s)
    return _Rows.joined([_Rows.of(np.empty((0, trial.width), np.float32), NO_CLASS), *kept]), seconds


def _shares(union: FeatureUnion, encoder: NamedArrays, rows: _Rows) -> tuple[float, ...]:
    rows = rows[rows.classes != NO_CLASS]
    folds = [rows.folds == fold for fold in sorted(set(rows.folds.tolist()) - {_NEVER_HELD_OUT})]
    if not (folds and rows.classes.any()):
        return union.shares
    kinds = union.scale_each({**encoder, **union.fit_scaling(encoder, rows.vectors, rows.classes)}, rows.vectors)
    return choose_shares(kinds, rows.classes, folds)


def _folds(classes: Ints, groups: Sequence[str]) -> Ints:
    """Each example's fold: by subject, or by clip if there is one subject. No fold holds all of a class."""
    numbers = np.unique(groups, return_inverse=True)[1]
    if not numbers.any():
        numbers = np.argsort(np.argsort(classes, kind="stable"))
    folds = numbers % _CALIBRATION_FOLDS
    is_spread = np.array([len(set(folds[classes == each].tolist())) > 1 for each in classes])
    return np.where(is_spread, folds, _NEVER_HELD_OUT)
