"""Fuzzy time slices (section 4.2.1), and the velocity from one to the next (section 4.3), as frames arrive."""

from dataclasses import dataclass
from math import ceil, floor

import numpy as np

from pipeline.arrays import Floats
from pipeline.features.fuzzy_logpolar.parameters import SliceParameters
from pipeline.features.interface import Step

HISTOGRAM, VELOCITY_X, VELOCITY_Y, HAS_VELOCITY, PRESENT = slice(-4), -4, -3, -2, -1
"""Columns of a step, whose rows are the slices of its window, oldest first. A slice without keypoints is all zero."""
VELOCITY = slice(VELOCITY_X, HAS_VELOCITY)

_REACH_WIDTHS = 2.25
"""Beyond this many widths from its centre, a slice's membership is under 0.4% and taken as zero."""
_MIN_MEMBERSHIP = 0.25
"""A slice that holds less of a frame than this lies in a gap, and would only repeat its neighbour."""


def fuzzy_memberships(times_s: Floats, centres_s: Floats, width_s: float, exponent: float) -> Floats:
    """Weight of each time in each slice, shape (slice, time). Eq. 4.

    Columns are normalised: the curves as printed do not sum to one, though the text says that they must.
    """
    curves = np.exp(-0.5 * np.abs((times_s - centres_s[:, None]) / width_s) ** exponent)
    memberships: Floats = curves / curves.sum(axis=0)
    return memberships


@dataclass(slots=True)
class _Slice:
    """Sums over frames, each weighted by its membership."""

    membership: float = 0.0
    histogram: Floats | float = 0.0
    track: Floats | float = 0.0
    """The centre of gravity's x and y, the time, and the unit of length."""


class Slicer:
    """A slice becomes a step once no later frame can belong to it, `_REACH_WIDTHS` widths after its centre."""

    def __init__(self, parameters: SliceParameters) -> None:
        self._parameters = parameters
        self._reach = _REACH_WIDTHS * parameters.width_s / parameters.spacing_s
        self._start_s: float | None = None
        self._open: dict[int, _Slice] = {}
        self._rows: dict[int, Floats] = {}
        self._last_track: Floats | None = None

    def add(self, time_s: float, histogram: Floats, x: float, y: float, unit: float) -> None:
        """Add a frame to the slices about it (eq. 6). (x, y) is its centre of gravity; speeds are in `unit`s."""
        parameters = self._parameters
        self._start_s = time_s if self._start_s is None else self._start_s
        position = (time_s - self._start_s) / parameters.spacing_s
        numbers = np.arange(max(floor(position - self._reach) + 1, 0), ceil(position + self._reach))
        centres_s = self._start_s + parameters.spacing_s * numbers
        memberships = fuzzy_memberships(np.array([time_s]), centres_s, parameters.width_s, parameters.exponent)
        track = np.array([x, y, time_s, unit])
        for number, membership in zip(numbers.tolist(), memberships.ravel().tolist(), strict=True):
            sums = self._open.setdefault(number, _Slice())
            sums.membership += membership
            sums.histogram += membership * histogram
            sums.track += membership * track

    def release(self, now_s: float) -> list[Step]:
        """The steps that are complete, given that every frame up to `now_s` has been added."""
        if self._start_s is None:
            return []
        spacing_s, steps = self._parameters.spacing_s, []
        for number in [number for number in self._open if number + self._reach <= (now_s - self._start_s) / spacing_s]:
            sums = self._open.pop(number)
            if sums.membership >= _MIN_MEMBERSHIP:
                steps.append(Step(self._start_s + spacing_s * number, self._window(number, sums)))
        return steps

    def _window(self, number: int, sums: _Slice) -> Floats:
        histogram, track = np.asarray(sums.histogram), np.asarray(sums.track) / sums.membership
        row = np.zeros(len(histogram) + 4, np.float32)
        row[HISTOGRAM], row[PRESENT] = histogram / histogram.sum(), 1
        if number - 1 in self._rows and self._last_track is not None:
            row[VELOCITY], row[HAS_VELOCITY] = velocity(self._last_track, track), 1
        first = number - self._parameters.window + 1
        self._rows = {index: kept for index, kept in self._rows.items() if index >= first} | {number: row}
        self._last_track = track
        window = np.zeros((self._parameters.window, len(row)), np.float32)
        for index, kept in self._rows.items():
            window[index - first] = kept
        return window


def velocity(before: Floats, after: Floats) -> Floats:
    """Of the centre of gravity, in units per second, between two rows of x, y, time and unit. Eq. 10."""
    # Two slices that share their only frame are no time apart, and no distance either.
    moved: Floats = (after[:2] - before[:2]) / (max(after[2] - before[2], 1e-3) * after[3])
    return moved
