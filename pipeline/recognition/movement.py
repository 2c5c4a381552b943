"""An actor's latest movement, as shifts of their joints or of the parts of their picture, and the cycles in it."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from pipeline.actors.person.joints import HIPS, MAIN, MIRRORED
from pipeline.actors.view import Pose, View
from pipeline.arrays import Floats
from pipeline.features.motion_fisher.descriptors import BLOCK_STEPS
from pipeline.features.motion_fisher.features import MotionFisher
from pipeline.features.motion_fisher.patch import PatchFlow
from pipeline.features.stream import Observation
from pipeline.kernels import kernel
from pipeline.methods import Method
from pipeline.recognition.cycles import find_cycles

_ROWS = 768
"""About a minute."""
_GRID = 3
_MIN_JOINT_SWING, _MIN_FLOW_SWING = 0.15, 0.04
"""In body lengths. Smaller swings are breathing, fidgeting and noise."""
_JOINT_REVERSAL, _FLOW_REVERSAL = 0.4, 0.3
"""Joints jump when the network errs, while flow falls short when the movement is fast."""
_MIN_SHARE, _MORE_FOR_FEW = 0.25, 0.25
"""The main direction's share of the movement. Few cycles must be more alike, or they may be chance."""
_RETURN = 0.25
"""They are no chance if the whole body ends within this share of a swing from where it began."""
_TRAVEL_SPEED = 0.3
"""From so many body lengths a second, sideways flow is travel. What remains of a gait is the bob of each step."""
_MAX_FLOW_SHIFT = 0.15
_PATCH = PatchFlow()
_PAIRS = np.array([[joint, MIRRORED[joint]] for joint in MAIN if joint <= MIRRORED[joint]])


class Cycle(NamedTuple):
    complete_s: float
    turn_s: float
    """When its last swing ended, a little later."""


class Movement:
    def __init__(self, method: Method) -> None:
        self._has_flow = isinstance(method.all_features, MotionFisher)
        self._has_poses = method.actors.gives_poses
        self._shifts = np.empty((_ROWS, 4 * len(_PAIRS) if self._has_poses else 2 * _GRID**2), np.float32)
        self._joints: Floats | None = None
        self.times_s: list[float] = []

    @property
    def is_full(self) -> bool:
        return len(self.times_s) > _ROWS - BLOCK_STEPS

    @property
    def latest_s(self) -> float:
        return self.times_s[-1] if self.times_s else float("-inf")

    def push(self, observation: Observation) -> None:
        view, steps, is_last = observation
        if is_last:
            return
        time_s, times_s = view.time_s, self.times_s
        if self._has_poses:
            assert view.pose is not None
            self._shifts[len(times_s)] = self._joint_shifts(view, view.pose)
            times_s.append(time_s)
        elif steps or not self._has_flow:
            interval_s, is_travelling = (
                time_s - view.pair.previous.time_s,
                abs(view.speed_x) > _TRAVEL_SPEED * view.size,
            )
            # `motion-fisher` has measured the flow already.
            for cells in cast("Sequence[Floats]", steps[0].evidence) if self._has_flow else [_PATCH.cells(view)]:
                _sum_flow(cells, interval_s, is_travelling, self._shifts, len(times_s))
                times_s.append(time_s)

    def cycles(self, start_s: float, end_s: float) -> list[Cycle]:
        first, last = bisect_right(self.times_s, start_s), bisect_right(self.times_s, end_s)
        if last <= first:
            return []
        shifts, min_swing = self._shifts[first:last], _MIN_JOINT_SWING if self._has_poses else _MIN_FLOW_SWING
        rows, swing, share = find_cycles(shifts, min_swing / 2, _JOINT_REVERSAL if self._has_poses else _FLOW_REVERSAL)
        if not len(rows) or swing < min_swing or share < _MIN_SHARE:
            return []
        is_alike = share >= _MIN_SHARE + _MORE_FOR_FEW / len(rows) ** 0.5
        if not is_alike and np.linalg.norm(shifts.sum(axis=0)) > _RETURN * swing:
            return []
        return [Cycle(self.times_s[first + complete], self.times_s[first + turn]) for complete, turn in rows.tolist()]

    def forget(self, before_s: float) -> None:
        first = bisect_left(self.times_s, before_s)
        self._shifts[: len(self.times_s) - first] = self._shifts[first : len(self.times_s)]
        del self.times_s[:first]

    def _joint_shifts(self, view: View, pose: Pose) -> Floats:
        """Each pair of joints gives its lesser and greater x and y, since the network often swaps left and right."""
        points = pose.points[_PAIRS] + (-pose.points[HIPS, 0].mean(), view.pair.drift_y)
        before, self._joints = self._joints, np.sort(points, axis=1)
        weights = pose.visibility[_PAIRS].max(axis=1)[:, None, None] / view.size
        return np.ravel((self._joints - (self._joints if before is None else before)) * weights)


@kernel
def _sum_flow(cells: Floats, interval_s: float, is_travelling: bool, shifts: Floats, at: int) -> None:
    """Fill a row with the net flow along x and y in each square of the grid, from the output of `describe_cells`."""
    side, diagonal = cells.shape[1], np.float32(np.sqrt(0.5))
    scale = np.float32(interval_s / side**2)
    out = shifts[at]
    out[:] = 0
    for row in range(side):
        for column in range(side):
            roots, square = cells[1, row, column], 2 * (row * _GRID // side * _GRID + column * _GRID // side)
            falling, rising = roots[1] ** 2 - roots[5] ** 2, roots[7] ** 2 - roots[3] ** 2
            out[square] += scale * (roots[0] ** 2 - roots[4] ** 2 + diagonal * (falling + rising))
            out[square + 1] += scale * (roots[2] ** 2 - roots[6] ** 2 + diagonal * (falling - rising))
    if is_travelling:
        out[::2] = 0
    # One wrong measurement must not pass for a swing.
    out *= min(_MAX_FLOW_SHIFT / np.sqrt((out * out).sum() + 1e-12), 1.0)
