"""Many steps as one description, in constant memory."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from pipeline.arrays import Array, Floats

_BATCH = 48
"""Steps are encoded this many at a time: enough to hide NumPy's overhead, few enough to stay in cache."""


class RunningPool:
    """The mean of a run of steps' statistics, and their trend, which tells apart the same moves in another order."""

    def __init__(self, encode: Callable[[Array], Floats]) -> None:
        self._encode = encode
        self._waiting: list[Array] = []
        self._sums: Floats | float = 0.0
        self._count = 0

    def __len__(self) -> int:
        return self._count + len(self._waiting)

    def extend(self, steps: Iterable[Array]) -> None:
        for values in steps:
            self._waiting.append(values)
            if len(self._waiting) == _BATCH:
                self._absorb()

    def pooled(self) -> Floats:
        self._absorb()
        return _mean_and_trend(np.asarray(self._sums), self._count)

    def _absorb(self) -> None:
        if self._waiting:
            self._sums = self._sums + _sums(self._encode(np.stack(self._waiting)), self._count).astype(np.float64)
            self._count, self._waiting = len(self), []


def pool_statistics(statistics: Floats) -> Floats:
    """Mean and trend of (step, statistic) rows, shape (2, statistic)."""
    return _mean_and_trend(_sums(statistics, 0), len(statistics))


def merge(pools: Sequence[RunningPool]) -> Floats:
    """The average of several runs, each counting by its length."""
    total = sum(map(len, pools))
    merged: Floats = np.sum([pool.pooled() * (len(pool) / total) for pool in pools], axis=0, dtype=np.float32)
    return merged


def _sums(statistics: Floats, first: int) -> Floats:
    ranks = np.arange(first, first + len(statistics), dtype=np.float32)
    return np.stack([np.ones_like(ranks), ranks]) @ statistics


def _mean_and_trend(sums: Floats, count: int) -> Floats:
    """The trend weighs the steps evenly from -2 to 2, so two unlike halves give half their difference."""
    total, ranked = sums
    return np.stack([total / count, (ranked - total * (count - 1) / 2) * (4 / count**2)], dtype=np.float32)
