"""Examples in, recognizer out."""

from collections.abc import Sequence
from math import ceil

import numpy as np

from pipeline.arrays import Array, Bools, Floats, Ints, NamedArrays, unit_rows
from pipeline.classifiers.interface import NO_CLASS, Calibration
from pipeline.classifiers.rbf import RbfSvm
from pipeline.features.interface import Features
from pipeline.features.union import FeatureUnion
from pipeline.learning.calibrated_classifier import CALIBRATION_FOLDS, CalibratedClassifier
from pipeline.learning.examples import Example
from pipeline.learning.mirroring import mirrorable
from pipeline.learning.negatives import Unannotated, ordinary_negatives, unannotated_negatives
from pipeline.learning.rows import NEVER_HELD_OUT, Rows, VectorFile, vector_file
from pipeline.learning.shares import choose_shares
from pipeline.learning.windows import Embedder, showing, window_length_s
from pipeline.methods import Method
from pipeline.recognition.recognizer import Recognizer, embed_runs
from pipeline.results import BACKGROUND

_SAMPLED_STEPS = 600
_SHORT_WINDOW_STEPS = 5
_MAX_WINDOWS_PER_EXAMPLE = 12
_COMPARED_CLIPS = 1000
"""Which classes may be mirrored is judged on about this many at most, since each is compared with every other."""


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
    folds = np.full(len(classes), NEVER_HELD_OUT) if base or calibration else _folds(classes, groups)
    with vector_file() as file:
        rows, probes, may_mirror, usual_steps = _whole_clips(file, method, embedder, examples, classes, folds, names)
        learned = {"usual_steps": np.array([usual_steps]), **(_inherited(base, names) if base else {})}
        if base:
            seen = {base.judge_runs(examples[i].runs).label for i, label in enumerate(labels) if label == BACKGROUND}
            learned["is_overruled"] = np.array([name in seen for name in names])
        if base or method.ordinary_activity or unannotated or NO_CLASS in classes:
            windows_s = learned.setdefault("windows_s", np.zeros(len(names)))
            for each in np.flatnonzero(windows_s == 0):
                windows_s[each] = method.class_windows_s.get(names[each]) or window_length_s(
                    embedder, _some(examples, classes == each)
                )
            probes, varied = _windows(file, method, embedder, examples, classes, folds, windows_s, may_mirror)
            rows = Rows.joined([rows, probes, varied])
            if method.ordinary_activity and not base:
                method, negatives, learned["is_backdrop"] = ordinary_negatives(method, names, probes, windows_s)
                rows, probes = Rows.joined([rows, negatives]), Rows.joined([probes, negatives])
        if isinstance(features, FeatureUnion) and not method.shares:
            method = method.model_copy(update={"shares": _shares(features, embedder.encoder, rows)})
        clips = int(((folds != NEVER_HELD_OUT) & (classes != NO_CLASS)).sum())
        support = file.add(*_support_of(base, names)) if base else None
        fitted = CalibratedClassifier(method, embedder.encoder, rows, probes, clips, support)
        if unannotated:
            found, learned["unannotated_s"] = unannotated_negatives(file, fitted, embedder, unannotated, windows_s)
            if found:
                rows, probes = Rows.joined([rows, *found]), probes if base else Rows.joined([probes, *found])
                fitted = CalibratedClassifier(method, embedder.encoder, rows, probes, clips, support)
    return Recognizer(
        method, names, {**fitted.arrays, "calibration": np.array(calibration or fitted.calibration), **learned}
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


def _support_of(base: Recognizer, names: Sequence[str]) -> tuple[Floats, Ints]:
    """Its support vectors stand for all the video that it learned from. They are already scaled."""
    assert isinstance(base.method.classifier, RbfSvm)
    vectors, classes = base.method.classifier.examples(base.arrays)
    renumbered = np.append(np.searchsorted(names, base.labels), NO_CLASS)
    return vectors, renumbered[classes]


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
    file: VectorFile,
    method: Method,
    embedder: Embedder,
    examples: Sequence[Example],
    classes: Ints,
    folds: Ints,
    names: Sequence[str],
) -> tuple[Rows, Rows, Bools, float]:
    """Rows to learn from, rows to calibrate on, which classes may be mirrored, and the steps in a typical clip."""
    features, encoder = embedder.features, embedder.encoder
    triples, lengths, owners = [], [], []
    for index, example in enumerate(examples):
        for runs in (example.runs, *example.augmented):
            # A timeline or a live camera must judge on less than a whole clip.
            middle = runs[0][max(len(runs[0]) - _SHORT_WINDOW_STEPS, 0) // 2 :][:_SHORT_WINDOW_STEPS]
            vectors = [embed_runs(features, encoder, each) for each in (runs, map(features.mirror, runs), [middle])]
            triples.append(file.add(np.stack(vectors), classes[index], folds[index]))
            lengths.append(len(runs[0]))
            owners.append(index)
    whole, mirrored, short = (Rows.joined(triples)[kind::3] for kind in range(3))
    is_original = np.diff(owners, prepend=-1) > 0
    originals = whole[is_original]
    may_mirror = _may_mirror(method, encoder, originals, mirrored[is_original], names)
    kept = is_original.copy()
    if copies := whole[~is_original]:
        # An augmented copy must be nearest to a real clip of its own class. A jog made faster is a run.
        nearest = (copies.read() @ unit_rows(originals.read()).T).argmax(axis=1)
        kept[~is_original] = originals.classes[nearest] == copies.classes
    rows = Rows.joined([whole[kept], mirrored[kept & may_mirror[whole.classes]]])
    usual_steps = np.median(np.array(lengths)[is_original & (whole.classes != NO_CLASS)].tolist() or lengths)
    return rows, Rows.joined([whole[kept], short[kept]]), may_mirror, float(usual_steps)


def _may_mirror(method: Method, encoder: NamedArrays, clips: Rows, mirrored: Rows, names: Sequence[str]) -> Bools:
    """For each class, and last for `NO_CLASS`. With a base model, not every class has clips."""
    present, numbers = np.unique(clips.classes, return_inverse=True)
    stride, is_compared = ceil(len(clips) / _COMPARED_CLIPS), np.zeros(len(clips), bool)
    for own in (np.flatnonzero(clips.classes == each) for each in present):
        is_compared[own[:: stride if len(own) > 2 * stride else 1]] = True
    sided = (method.all_features.sided(encoder, each[is_compared].read()) for each in (clips, mirrored))
    may_mirror = np.ones(len(names) + 1, bool)
    may_mirror[present] = mirrorable(
        [[*names, ""][each] for each in present], numbers[is_compared], *sided, twin_distance=method.twin_distance
    )
    return may_mirror


def _some(examples: Sequence[Example], chosen: Bools) -> list[Example]:
    indices = np.flatnonzero(chosen)
    return [examples[index] for index in indices[:: max(len(indices) // 12, 1)].tolist()]


def _windows(
    file: VectorFile,
    method: Method,
    embedder: Embedder,
    examples: Sequence[Example],
    classes: Ints,
    folds: Ints,
    windows_s: Floats,
    may_mirror: Bools,
) -> tuple[Rows, Rows]:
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
                plain.append(file.add(embedder.vectors(track.steps, windows), own, folds[index]))
                copies = list(embedder.varied(track.steps, windows, changes * 2, may_mirror=not is_sided))
                copies += [] if is_sided else [embedder.vectors(embedder.features.mirror(track.steps), windows)]
                if own != NO_CLASS and windows_s[own] < windows_s.max() < np.ptp(track.times_s):
                    # A longer class is judged on longer windows, and must not claim those that hold this action.
                    copies.append(embedder.vectors(track.steps, showing(track, example.stretch, windows_s.max(), 2)))
                varied += [file.add(vectors, own, folds[index]) for vectors in copies]
    return Rows.joined(plain), Rows.joined([plain[0][:0], *varied])


def _shares(union: FeatureUnion, encoder: NamedArrays, rows: Rows) -> tuple[float, ...]:
    rows = rows[rows.classes != NO_CLASS]
    folds = [rows.folds == fold for fold in sorted(set(rows.folds.tolist()) - {NEVER_HELD_OUT})]
    if not (folds and rows.classes.any()):
        return union.shares
    vectors = rows.read()
    kinds = union.scale_each({**encoder, **union.fit_scaling(encoder, vectors, rows.classes)}, vectors)
    return choose_shares(kinds, rows.classes, folds)


def _folds(classes: Ints, groups: Sequence[str]) -> Ints:
    """Each example's fold: by subject, or by clip if there is one subject. No fold holds all of a class."""
    numbers = np.unique(groups, return_inverse=True)[1]
    if not numbers.any():
        numbers = np.argsort(np.argsort(classes, kind="stable"))
    folds = numbers % CALIBRATION_FOLDS
    is_spread = np.array([len(set(folds[classes == each].tolist())) > 1 for each in classes])
    return np.where(is_spread, folds, NEVER_HELD_OUT)
