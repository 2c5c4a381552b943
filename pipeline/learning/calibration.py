"""Fits confidence to held-out training clips. It needs no examples of unknown actions."""

from math import log

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from pipeline.arrays import Bools, Floats, Ints
from pipeline.classifiers.interface import Calibration

_PRIOR_CLIPS = 2
"""The method's usual similarity counts as this many held-out clips."""
_UNRELATED_SHARE, _UNKNOWN_SHARE = 0.35, 0.48
"""Of a true match's similarity, what unrelated motion reaches, and what is assumed of unknown motion at the least."""
_KNOWN_ODDS = 2
"""Prior odds that motion is one of the taught actions. With a single action they are even."""


def calibrate(
    logits: Floats, similarities: Floats, classes: Ints, *, clips: int, usual_similarity: float
) -> Calibration:
    """`logits` and `similarities`, shape (sample, class), are of samples from `clips` held-out clips.

    A sample's similarity to its own class shows what a known action looks like. Its best similarity to the *other*
    classes shows what it would look like had its class never been taught. The two are taken as normal, of one spread.
    """
    odds = min(similarities.shape[1], _KNOWN_ODDS)
    if not clips:
        return _between(
            usual_similarity, _UNKNOWN_SHARE * usual_similarity, 0.2 * usual_similarity, odds, sharpness=20.0
        )
    is_own = classes[:, None] == np.arange(similarities.shape[1])
    own, trust = similarities[is_own], clips / (clips + _PRIOR_CLIPS)
    known = max(trust * float(own.mean()) + (1 - trust) * usual_similarity, 0.01)
    unknown = _UNKNOWN_SHARE * known
    if similarities.shape[1] > 1:
        withheld = float(np.where(is_own, -np.inf, similarities).max(axis=1).mean())
        unknown = min(max(unknown, (_UNRELATED_SHARE * known + withheld) / 2), 0.9 * known)
    return _between(known, unknown, max(float(own.std()), 0.2 * known), odds, sharpness=_fit_sharpness(logits, is_own))


def _between(known: float, unknown: float, spread: float, odds: float, *, sharpness: float) -> Calibration:
    slope = (known - unknown) / spread**2
    return Calibration((known + unknown) / 2 - log(odds) / slope, slope, sharpness)


def _fit_sharpness(logits: Floats, is_own: Bools) -> float:
    """Temperature scaling (Guo et al. 2017). The bound holds when no held-out sample was misread."""

    def loss(sharpness: float) -> float:
        return -float(log_softmax(sharpness * logits.astype(np.float64), axis=1)[is_own].mean()) - 1e-6 * sharpness

    return float(minimize_scalar(loss, bounds=(0.1, 40), method="bounded").x)
