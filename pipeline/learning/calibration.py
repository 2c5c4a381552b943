"""Fits confidence to held-out training clips. It uses examples of unknown actions, but needs none."""

from math import log

import numpy as np

from pipeline.arrays import Bools, Floats, Ints
from pipeline.classifiers.interface import NO_CLASS, Calibration

_PRIOR_CLIPS = 2
"""The method's usual similarity counts as this many held-out clips."""
_UNRELATED_SHARE, _UNKNOWN_SHARE = 0.35, 0.48
"""Of a true match's similarity, what unrelated motion reaches, and what is assumed of unknown motion at the least."""
_KNOWN_ODDS = 2
"""Prior odds that motion is one of the taught actions. With a single action they are even."""
_FALSE_ALARMS = 0.015
"""The share of held-out negative windows that may pass. A segment needs several in a row, so false ones are rarer."""
_LOWEST_CUT, _HIGHEST_CUT, _CUT_SHARE = 0.22, 0.5, 0.25
"""Limits on the similarity that an action needs; the last is a share of a typical true match's."""
_SLOPE_WITH_NEGATIVES = 15.0


def calibrate(
    logits: Floats,
    similarities: Floats,
    classes: Ints,
    *,
    clips: int,
    usual_similarity: float,
) -> tuple[Calibration, float]:
    """The calibration, and the similarity of a typical true match, from samples of `clips` held-out clips.

    `logits` and `similarities` have shape (sample, class). A sample's similarity to its own class shows what a known
    action looks like. Its best similarity to the *other* classes shows what it would look like had its class never
    been taught. The two are taken as normal, of one spread.
    """
    negatives, is_taught = similarities[classes == NO_CLASS], classes != NO_CLASS
    logits, similarities, classes = logits[is_taught], similarities[is_taught], classes[is_taught]
    is_own = classes[:, None] == np.arange(similarities.shape[1])
    own, trust = similarities[is_own], clips / (clips + _PRIOR_CLIPS)
    known = max(trust * float(own.mean()) + (1 - trust) * usual_similarity, 0.01) if clips else usual_similarity
    sharpness = _fit_sharpness(logits, is_own) if clips else 20.0
    if len(negatives):
        # Negatives are plentiful and true matches are few, so it is the negatives that say where to draw the line.
        cut = max(float(np.quantile(negatives.max(axis=1), 1 - _FALSE_ALARMS)), _LOWEST_CUT, _CUT_SHARE * known)
        return Calibration(min(cut, _HIGHEST_CUT), _SLOPE_WITH_NEGATIVES, sharpness), known
    unknown, spread = _UNKNOWN_SHARE * known, max(float(own.std()) if clips else 0, 0.2 * known)
    if clips and similarities.shape[1] > 1:
        withheld = float(np.where(is_own, -np.inf, similarities).max(axis=1).mean())
        unknown = min(max(unknown, (_UNRELATED_SHARE * known + withheld) / 2), 0.9 * known)
    slope, odds = (known - unknown) / spread**2, min(similarities.shape[1], _KNOWN_ODDS)
    return Calibration((known + unknown) / 2 - log(odds) / slope, slope, sharpness), known


def _fit_sharpness(logits: Floats, is_own: Bools) -> float:
    """Temperature scaling (Guo et al. 2017). The bound holds when no held-out sample was misread."""
    # Slow to import, and only training needs them.
    from scipy.optimize import minimize_scalar
    from scipy.special import log_softmax

    def loss(sharpness: float) -> float:
        return -float(log_softmax(sharpness * logits.astype(np.float64), axis=1)[is_own].mean()) - 1e-6 * sharpness

    return float(minimize_scalar(loss, bounds=(0.1, 40), method="bounded").x)
