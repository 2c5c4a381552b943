"""Negatives that the user did not record: ordinary activity, and the unannotated time of their videos."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pipeline.arrays import Bools, Floats
from pipeline.classifiers.interface import NO_CLASS
from pipeline.learning.calibrated_classifier import CALIBRATION_FOLDS, CalibratedClassifier
from pipeline.learning.examples import Example, Stretch
from pipeline.learning.ordinary import ordinary_windows
from pipeline.learning.rows import Rows, VectorFile
from pipeline.learning.windows import Embedder, clear_of
from pipeline.methods import Method
from pipeline.recognition.labels import is_posture_or_walking

_NEGATIVE_HOP_S, _MAX_NEGATIVES = 0.25, 6000
_TYPICAL = 0.9
"""Unannotated time that reaches this share of a typical example's similarity is taken for the action itself."""


class Unannotated(NamedTuple):
    """A whole video, and the stretches of it that have a label."""

    video: Example
    annotated: Sequence[Stretch]


def ordinary_negatives(
    method: Method, names: Sequence[str], taught: Rows, windows_s: Floats
) -> tuple[Method, Rows, Bools]:
    """The method with the activities that were left out, the rest as negatives, and which classes are a backdrop."""
    assert method.ordinary_activity is not None
    features, without = method.all_features, method.ordinary_activity.without_sources
    samples = {each: ordinary_windows(features, each, without) for each in sorted(set(windows_s.tolist()))}
    alike = [
        samples[each].resembling(names[own], taught[taught.classes == own].read())
        for own, each in enumerate(windows_s.tolist())
    ]
    left_out = tuple(sorted({activity for activities in alike for activity in activities}))
    method = method.model_copy(
        update={"ordinary_activity": method.ordinary_activity.model_copy(update={"left_out": left_out})}
    )
    negatives = []
    for windows in samples.values():
        folds = np.unique(windows.sources, return_inverse=True)[1] % CALIBRATION_FOLDS
        negatives.append(taught.file.add(windows.vectors, NO_CLASS, folds)[windows.clear_of(left_out)])
    return (
        method,
        Rows.joined(negatives),
        np.array([bool(each) and all(map(is_posture_or_walking, each)) for each in alike]),
    )


def unannotated_negatives(
    file: VectorFile, fitted: CalibratedClassifier, embedder: Embedder, videos: Sequence[Unannotated], windows_s: Floats
) -> tuple[list[Rows], Floats]:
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
                is_typical = fitted.score(vectors).similarities.max(axis=1) >= _TYPICAL * fitted.typical_similarity
                # Windows that overlap such a one hold a part of the same action.
                is_alike = (np.abs(ends_s[:, None] - ends_s[is_typical]) < length_s).any(axis=1)
                kept.append(file.add(vectors[~is_alike], NO_CLASS, number % CALIBRATION_FOLDS))
                seconds += np.array([(~is_alike).sum(), is_alike.sum()]) * hop_s / len(lengths_s)
    return list(filter(None, kept)), seconds
