"""How much each of two kinds of feature should count, judged on held-out training clips."""

from collections.abc import Sequence

import numpy as np

from pipeline.arrays import Bools, Floats, Ints

_RIDGE = 0.1


def choose_share(
    first: Floats, second: Floats, classes: Ints, folds: Sequence[Bools], shares: Sequence[float]
) -> float:
    """The share of `first` in a sum of the two linear kernels under which held-out examples are told apart best.

    Kernel ridge regression stands in for the SVMs, since one solve fits all the classes. Its margins are softened
    rather than counted, because on a few clips most shares make the same number of mistakes.
    """
    kernels = [(vectors @ vectors.T).astype(np.float64) for vectors in (first, second)]
    is_own = classes[:, None] == np.arange(classes.max() + 1)

    def merit(share: float) -> float:
        kernel = share * kernels[0] + (1 - share) * kernels[1]
        return sum(float(np.tanh(5 * _margins(kernel, is_own, fold)).sum()) for fold in folds)

    return max(shares, key=merit)


def _margins(kernel: Floats, is_own: Bools, held_out: Bools) -> Floats:
    """By how much each held-out example's own class beats the best other one."""
    kept = ~held_out
    targets = is_own[kept] - is_own[kept].mean(axis=0)
    duals = np.linalg.solve(kernel[np.ix_(kept, kept)] + _RIDGE * np.eye(kept.sum()), targets)
    scores = kernel[np.ix_(held_out, kept)] @ duals
    margins: Floats = scores[is_own[held_out]] - np.where(is_own[held_out], -np.inf, scores).max(axis=1)
    return margins
