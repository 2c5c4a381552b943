"""An actor's place, size and travel, from the moments of their motion over a stretch of time."""

from math import hypot
from typing import NamedTuple

import numpy as np

from pipeline.actors.motion.blobs import Blob
from pipeline.actors.view import Box
from pipeline.arrays import Floats
from pipeline.kernels import kernel

SIGHTING_LENGTH = 11
_SIZE_IN_SIGMAS = 3.6
"""An evenly filled bar is 3.46 standard deviations long; a body thins out at its ends."""


class Extent(NamedTuple):
    """A track over a stretch of time: where it is at `time_s`, how large, and how fast it travels."""

    time_s: float
    x: float
    y: float
    size: float
    speed_x: float
    speed_y: float
    box: Box
    sightings: int
    reach: float
    is_figure: bool
    """It fills its own height at every instant and is upright: a whole body, not a limb sweeping an arc."""

    def shift_at(self, time_s: float) -> tuple[float, float]:
        return self.speed_x * (time_s - self.time_s), self.speed_y * (time_s - self.time_s)

    @property
    def is_travelling(self) -> bool:
        return hypot(self.speed_x, self.speed_y) > 0.12 * self.reach


def sighting(time_s: float, blob: Blob) -> tuple[float, ...]:
    """A blob as one row of the history that `measure_extent` reads."""
    return time_s, *blob.box, *blob[1:]


def measure_extent(history: Floats, time_s: float, *, has_travelled: bool) -> Extent:
    """`history` holds sightings end to end. The viewpoint follows any travel, so that travel adds nothing to size."""
    x, y, size, speed_x, speed_y, box, reach, is_figure = _moments(history, time_s, has_travelled)
    return Extent(time_s, x, y, size, speed_x, speed_y, Box(*box), len(history) // SIGHTING_LENGTH, reach, is_figure)


@kernel
def _moments(
    history: Floats, time_s: float, has_travelled: bool
) -> tuple[float, float, float, float, float, tuple[float, float, float, float], float, bool]:
    rows = history.reshape(-1, SIGHTING_LENGTH)
    total = t = x = y = tt = tx = ty = xx = yy = own_xx = own_yy = reach = 0.0
    for seen_s, _, _, _, _, mass, blob_x, blob_y, variance_x, variance_y, piece in rows:
        weight, offset_s = np.sqrt(mass), seen_s - time_s
        weighted_t, weighted_x, weighted_y = weight * offset_s, weight * blob_x, weight * blob_y
        total, t, x, y = total + weight, t + weighted_t, x + weighted_x, y + weighted_y
        tt, tx, ty = tt + weighted_t * offset_s, tx + weighted_t * blob_x, ty + weighted_t * blob_y
        xx, yy = xx + weighted_x * blob_x, yy + weighted_y * blob_y
        own_xx, own_yy = own_xx + weight * variance_x, own_yy + weight * variance_y
        reach = max(reach, piece)
    t, x, y, own_xx, own_yy = t / total, x / total, y / total, own_xx / total, own_yy / total
    tt, tx, ty = tt / total - t * t, tx / total - t * x, ty / total - t * y
    xx, yy = xx / total - x * x + own_xx, yy / total - y * y + own_yy

    speed_x = speed_y = 0.0
    if tt > 1e-6:
        # A swinging arm also shifts the centre. Only a drift that is large beside the scatter about it is travel.
        drift_x, drift_y = tx * tx / tt, ty * ty / tt
        speed_x = tx / tt * _ramp(drift_x / max(xx - drift_x, 0.01), 0.15, 0.65)
        # Up and down, the body's own height hides the drift, so it must instead be steady, unlike a jump.
        if has_travelled and own_yy > 0.65 * yy and rows[-1, 0] - rows[0, 0] > 0.8:
            speed_y = ty / tt * _ramp(drift_y / max(yy - own_yy, 0.01), 0.3, 0.7)
    xx = max(xx - 2 * speed_x * tx + speed_x * speed_x * tt, 0.01)
    yy = max(yy - 2 * speed_y * ty + speed_y * speed_y * tt, 0.01)

    left, top, right, bottom = 1e12, 1e12, -1e12, -1e12
    for row in rows:
        across, down = speed_x * (time_s - row[0]), speed_y * (time_s - row[0])
        left, top = min(left, row[1] + across), min(top, row[2] + down)
        right, bottom = max(right, row[3] + across), max(bottom, row[4] + down)
    size = _SIZE_IN_SIGMAS * np.sqrt(max(yy, 0.45 * xx))
    is_figure = len(rows) > 2 and own_yy > 0.72 * yy and 2.5 * own_xx < own_yy < 40 * own_xx
    return x - speed_x * t, y - speed_y * t, size, speed_x, speed_y, (left, top, right, bottom), reach, is_figure


@kernel
def _ramp(value: float, low: float, high: float) -> float:
    return min(max((value - low) / (high - low), 0.0), 1.0)
