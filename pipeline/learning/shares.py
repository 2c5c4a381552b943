"""How much each of several kinds of features should count, judged on held-out training clips."""

from collections.abc import Sequence

import numpy as np

from pipeline.arrays import Bools, Floats, Ints

_RIDGE = 0.1
_FIRST_SHARES = (0.2, 0.35, 0.5, 0.65, 0.8, 0.9)


def choose_shares(kinds: Sequence[Floats], classes: Ints, folds: Sequence[Bools]) -> tuple[float, ...]:
    """The weights of each kind's linear kernel under which held-out examples are told apart best.

    The first kind's is searched, and the others split the rest evenly.
    Kernel ridge regression stands in for the SVMs, since one solve fits all the classes. Its margins are softened
    rather than counted, because on a few clips most shares make the same number of mistakes.
    """
    kernels = [(vectors @ vectors.T).astype(np.float64) for vectors in kinds]
    is_own = classes[:, None] == np.arange(classes.max() + 1)

    def held_out_margin(shares: tuple[float, ...]) -> float:
        kernel = np.tensordot(shares, kernels, 1)
        return sum(float(np.tanh(5 * _margins(kernel, is_own, fold)).sum()) for fold in folds)

    others = len(kinds) - 1
    return max(((first, *[round((1 - first) / others, 4)] * others) for first in _FIRST_SHARES), key=held_out_margin)


def _margins(kernel: Floats, is_own: Bools, held_out: Bools) -> Floats:
    """By how much each held-out example's own class beats the best other one."""
    kept = ~held_out
    targets = is_own[kept] - is_own[kept].mean(axis=0)
    duals = np.linalg.solve(kernel[np.ix_(kept, kept)] + _RIDGE * np.eye(kept.sum()), targets)
    scores = kernel[np.ix_(held_out, kept)] @ duals
    margins: Floats = scores[is_own[held_out]] - np.where(is_own[held_out], -np.inf, scores).max(axis=1)
    return margins
