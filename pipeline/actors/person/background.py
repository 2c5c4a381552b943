"""The scene without its people, which tells whether someone whose pose is lost is still there."""

from math import hypot, inf
from typing import NamedTuple

import cv2
import numpy as np

from pipeline.actors.view import Box, FramePair
from pipeline.arrays import Array, Floats
from pipeline.video.canvas import halve

_SHORT_SIDE_PX = 135
_INTERVAL_S, _LEARNING_RATE = 0.5, 0.1
_MIN_CHANGE = 18


class Foreground(NamedTuple):
    box: Box
    area: float


class Background:
    """A small running mean of the places where nobody was. What has never been seen bare is NaN."""

    def __init__(self) -> None:
        self._mean: Floats = np.empty((0, 0, 3), np.float32)
        self._drift = inf, inf
        self._scale = 1
        self._learned_s = -inf

    def learn(self, pair: FramePair, occupied: list[Box]) -> None:
        if pair.frame.time_s < self._learned_s + _INTERVAL_S:
            return
        self._learned_s, picture = pair.frame.time_s, self._shrink(pair)
        if self._has_camera_moved(pair):
            self._mean, self._drift = np.full_like(picture, np.nan), (pair.drift_x, pair.drift_y)
        learned: Array = cv2.addWeighted(self._mean, 1 - _LEARNING_RATE, picture, _LEARNING_RATE, 0)
        np.copyto(learned, picture, where=np.isnan(learned))
        for box in occupied:
            window = self._window(box.widened(0.1 * box.long_side))
            learned[window] = self._mean[window]
        self._mean = learned

    def forget(self, box: Box) -> None:
        self._mean[self._window(box)] = np.nan

    def foreground(self, pair: FramePair, box: Box) -> Foreground | None:
        """What differs from the background and reaches into the box. None if the background there is not known."""
        if self._has_camera_moved(pair) or np.isnan(self._mean[self._window(box)]).mean() > 0.5:
            return None
        picture = self._shrink(pair)
        ratios = (picture[::3, ::3] + 8) / (self._mean[::3, ::3] + 8)
        gain = np.nanmedian(np.append(ratios, np.float32(1)))
        blue, green, red = np.moveaxis(np.abs(picture - gain * self._mean) > _MIN_CHANGE, 2, 0)
        differs = cv2.morphologyEx((blue | green | red).view(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
        _, labels, stats, _ = cv2.connectedComponentsWithStats(differs)
        inside = np.bincount(labels[self._window(box)].ravel(), minlength=2)[1:]
        if not inside.any():
            return Foreground(box, 0.0)
        parts = stats[1 + np.flatnonzero(inside >= 0.2 * inside.max())] * self._scale
        corners = *parts[:, :2].min(axis=0).tolist(), *(parts[:, :2] + parts[:, 2:4]).max(axis=0).tolist()
        return Foreground(Box(*corners), float(inside.sum() * self._scale**2))

    def _has_camera_moved(self, pair: FramePair) -> bool:
        return hypot(pair.drift_x - self._drift[0], pair.drift_y - self._drift[1]) > self._scale

    def _shrink(self, pair: FramePair) -> Floats:
        picture, self._scale = pair.frame.colour, 1
        assert picture is not None
        while min(picture.shape[:2]) > _SHORT_SIDE_PX:
            picture, self._scale = halve(picture), 2 * self._scale
        return picture.astype(np.float32)

    def _window(self, box: Box) -> tuple[slice, slice]:
        rows, columns = self._mean.shape[:2]
        left, top, right, bottom = (max(int(edge / self._scale), 0) for edge in box)
        return slice(min(top, rows - 1), bottom + 1), slice(min(left, columns - 1), right + 1)
