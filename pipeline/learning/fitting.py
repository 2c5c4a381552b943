"""Examples in, recognizer out."""

from collections.abc import Sequence

import numpy as np

from pipeline.arrays import Array, Bools, Floats, Ints, NamedArrays, unit_rows
from pipeline.classifiers.interface import NO_CLASS, Calibration
from pipeline.classifiers.rbf import RbfSvm
from pipeline.features.interface import Features
from pipeline.features.union import FeatureUnion
from pipeline.learning.examples import Example
from pipeline.learning.mirroring import mirrorable
from pipeline.learning.negatives import Unannotated, ordinary_negatives, unannotated_negatives
from pipeline.learning.shares import choose_shares
from pipeline.learning.trial import CALIBRATION_FOLDS, NEVER_HELD_OUT, Rows, Trial
from pipeline.learning.windows import Embedder, showing, window_length_s
from pipeline.methods import Method
from pipeline.recognition.recognizer import Recognizer, embed_runs
from pipeline.results import BACKGROUND

_SAMPLED_STEPS = 600
_SHORT_WINDOW_STEPS = 5
_MAX_WINDOWS_PER_EXAMPLE = 12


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
    rows, probes, may_mirror, usual_steps = _whole_clips(method, embedder, examples, classes, folds, names)
    learned: dict[str, Array] = {"usual_steps": np.array([usual_steps]), **(_inherited(base, names) if base else {})}
    if base or method.ordinary_activity or unannotated or NO_CLASS in classes:
        windows_s = learned.setdefault("windows_s", np.zeros(len(names)))
        for each in np.flatnonzero(windows_s == 0):
            windows_s[each] = method.class_windows_s.get(names[each]) or window_length_s(
                embedder, _some(examples, classes == each)
            )
        probes, varied = _windows(method, embedder, examples, classes, folds, windows_s, may_mirror)
        rows = Rows.joined([rows, probes, varied])
        if method.ordinary_activity and not base:
            method, negatives, learned["is_backdrop"] = ordinary_negatives(method, names, probes, windows_s)
            rows, probes = Rows.joined([rows, negatives]), Rows.joined([probes, negatives])
    if isinstance(features, FeatureUnion) and not method.shares:
        method = method.model_copy(update={"shares": _shares(features, embedder.encoder, rows)})
    clips = int(((folds != NEVER_HELD_OUT) & (classes != NO_CLASS)).sum())
    kept = Rows(*_support_of(base, names)) if base else None
    trial = Trial(method, embedder.encoder, rows, probes, clips, kept)
    if unannotated:
        negatives, learned["unannotated_s"] = unannotated_negatives(trial, embedder, unannotated, learned["windows_s"])
        if len(negatives.vectors):
            rows, probes = Rows.joined([rows, negatives]), probes if base else Rows.joined([probes, negatives])
            trial = Trial(method, embedder.encoder, rows, probes, clips, kept)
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
    return vectors, renumbered[classes], np.full(len(classes), NEVER_HELD_OUT)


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
) -> tuple[Rows, Rows, Bools, float]:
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
        Rows(np.stack(each), classes[owners], folds[owners]) for each in zip(*vectors, strict=True)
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
    rows = Rows.joined([whole[kept], mirrored[kept & may_mirror[whole.classes]]])
    usual_steps = np.median(np.array(lengths)[is_original & (whole.classes != NO_CLASS)].tolist() or lengths)
    return rows, Rows.joined([whole[kept], short[kept]]), may_mirror, float(usual_steps)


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
                plain.append(Rows.of(embedder.vectors(track.steps, windows), own, folds[index]))
                copies = list(embedder.varied(track.steps, windows, changes * 2, may_mirror=not is_sided))
                copies += [] if is_sided else [embedder.vectors(embedder.features.mirror(track.steps), windows)]
                if own != NO_CLASS and windows_s[own] < windows_s.max() < np.ptp(track.times_s):
                    # A longer class is judged on longer windows, and must not claim those that hold this action.
                    copies.append(embedder.vectors(track.steps, showing(track, example.stretch, windows_s.max(), 2)))
                varied += [Rows.of(vectors, own, folds[index]) for vectors in copies]
    return Rows.joined(plain), Rows.joined([plain[0][:0], *varied])


def _shares(union: FeatureUnion, encoder: NamedArrays, rows: Rows) -> tuple[float, ...]:
    rows = rows[rows.classes != NO_CLASS]
    folds = [rows.folds == fold for fold in sorted(set(rows.folds.tolist()) - {NEVER_HELD_OUT})]
    if not (folds and rows.classes.any()):
        return union.shares
    kinds = union.scale_each({**encoder, **union.fit_scaling(encoder, rows.vectors, rows.classes)}, rows.vectors)
    return choose_shares(kinds, rows.classes, folds)


def _folds(classes: Ints, groups: Sequence[str]) -> Ints:
    """Each example's fold: by subject, or by clip if there is one subject. No fold holds all of a class."""
    numbers = np.unique(groups, return_inverse=True)[1]
    if not numbers.any():
        numbers = np.argsort(np.argsort(classes, kind="stable"))
    folds = numbers % CALIBRATION_FOLDS
    is_spread = np.array([len(set(folds[classes == each].tolist())) > 1 for each in classes])
    return np.where(is_spread, folds, NEVER_HELD_OUT)
