"""An actor's box and joints at any time, from the few a second that a timeline holds."""

from collections.abc import Iterable

import numpy as np

from pipeline.results import Keypoint, TimedBox

_MAX_STEP_S = 0.5
"""Boxes further apart than this lie on either side of a pause, and say nothing about each other."""


class BoxPath:
    def __init__(self, boxes: Iterable[TimedBox]) -> None:
        by_time = {box.time_s: box for box in boxes}
        self._boxes = [by_time[time_s] for time_s in sorted(by_time)]
        times_s = self._times_s = np.array(sorted(by_time), float)
        self._indices = np.arange(len(times_s), dtype=float)
        corners = [(box.x, box.y, box.x + box.width, box.y + box.height) for box in self._boxes]
        sides = self._sides = np.array(corners, float).T.copy()
        # Halfway to the line between its neighbours: this cancels jitter, and leaves steady travel without lag.
        before_s, after_s = np.diff(times_s)[:-1], np.diff(times_s)[1:]
        on_line = (sides[:, :-2] * after_s + sides[:, 2:] * before_s) / (before_s + after_s)
        sides[:, 1:-1] += (on_line - sides[:, 1:-1]) / 2 * (np.maximum(before_s, after_s) <= _MAX_STEP_S)

    def at(self, time_s: float) -> tuple[float, float, float, float]:
        """Left, top, right and bottom, in displayed pixels."""
        left, top, right, bottom = (float(np.interp(time_s, self._times_s, side)) for side in self._sides)
        return left, top, right, bottom

    def keypoints_at(self, time_s: float) -> dict[str, Keypoint]:
        """Empty if the timeline has none."""
        index, share = divmod(float(np.interp(time_s, self._times_s, self._indices)), 1)
        before, after = (self._boxes[int(index) + step].keypoints or {} for step in (0, share > 0))
        return {
            name: Keypoint(
                first.x + share * (last.x - first.x),
                first.y + share * (last.y - first.y),
                min(first.visibility, last.visibility),
            )
            for name, first in before.items()
            if (last := after.get(name))
        }
