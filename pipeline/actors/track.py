"""One actor's recent motion, and the place and size that follow from it."""

from bisect import bisect_left, bisect_right
from math import dist, hypot, sqrt
from typing import NamedTuple

from pipeline.actors.blobs import Blob
from pipeline.actors.view import Box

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


class Track:
    def __init__(self, time_s: float, blob: Blob) -> None:
        self.number: int | None = None
        self.born_s = self.started_s = time_s
        """When it first moved, and when it last began to after a pause."""
        self.has_travelled = False
        self.times = [time_s]
        self.blobs = [blob]
        self.recent = self.home = self.extent(time_s, time_s, time_s)
        """The latest second, and the latest second in which the whole body moved."""
        self._origin = blob.x, blob.y

    @property
    def seen_s(self) -> float:
        return self.recent.time_s

    def whole(self, extent: Extent) -> Box:
        """The moving part, and the rest of the body if that has been seen to move here."""
        if extent.is_figure and extent.is_travelling and (blob := self.blob_at(extent.time_s)):
            across, down = 0.15 * extent.size, 0.46 * extent.size
            return blob.box.union(Box(extent.x - across, extent.y - down, extent.x + across, extent.y + down))
        if extent.reach < 0.7 * self.home.reach and max(extent.box.gaps(self.home.box)) < 0:
            return extent.box.union(self.home.box)
        return extent.box

    def blob_at(self, time_s: float) -> Blob | None:
        index = bisect_left(self.times, time_s)
        return self.blobs[index] if index < len(self.times) and self.times[index] == time_s else None

    def add(self, time_s: float, blob: Blob) -> None:
        index = bisect_left(self.times, time_s)
        if index < len(self.times) and self.times[index] == time_s:
            self.blobs[index] = self.blobs[index].union(blob)
        else:
            self.times.insert(index, time_s)
            self.blobs.insert(index, blob)

    def absorb(self, other: "Track") -> None:
        for time_s, blob in zip(other.times, other.blobs, strict=True):
            self.add(time_s, blob)

    def refresh(self, *, look_back_s: float, keep_s: float) -> None:
        """Take account of the blobs added, and forget old ones."""
        time_s, home = self.times[-1], self.home
        stale = bisect_left(self.times, time_s - keep_s)
        del self.times[:stale], self.blobs[:stale]
        recent = self.recent = self.extent(time_s, time_s - look_back_s, time_s)
        travels = recent.is_travelling
        if travels and not self.has_travelled:
            far = min(max(recent.box.width, 0.7 * recent.reach), 2 * max(home.reach, recent.reach))
            self.has_travelled = dist((recent.x, recent.y), self._origin) > far
        walks = travels and recent.is_figure and abs(recent.speed_x) > 0.3 * recent.reach > 0.12 * home.reach
        if walks or not home.box.contains(recent.x, recent.y) or recent.reach >= (0.7 if travels else 1.0) * home.reach:
            self.home = recent
        elif recent.reach >= 0.8 * home.reach:
            self.home = recent._replace(reach=home.reach)

    def extent(self, time_s: float, start_s: float, end_s: float) -> Extent:
        """Moments of all the motion from `start_s` to `end_s`, seen from a viewpoint that follows any travel."""
        window = slice(bisect_left(self.times, start_s), bisect_right(self.times, end_s))
        times, blobs = self.times[window], self.blobs[window]
        total = t = x = y = tt = tx = ty = xx = yy = own_xx = own_yy = reach = 0.0
        for seen_s, (_, mass, blob_x, blob_y, variance_x, variance_y, piece) in zip(times, blobs, strict=True):
            weight, offset_s = sqrt(mass), seen_s - time_s
            weighted_t, weighted_x, weighted_y = weight * offset_s, weight * blob_x, weight * blob_y
            total, t, x, y = total + weight, t + weighted_t, x + weighted_x, y + weighted_y
            tt, tx, ty = tt + weighted_t * offset_s, tx + weighted_t * blob_x, ty + weighted_t * blob_y
            xx, yy = xx + weighted_x * blob_x, yy + weighted_y * blob_y
            own_xx, own_yy = own_xx + weight * variance_x, own_yy + weight * variance_y
            reach = piece if piece > reach else reach
        t, x, y, own_xx, own_yy = t / total, x / total, y / total, own_xx / total, own_yy / total
        tt, tx, ty = tt / total - t * t, tx / total - t * x, ty / total - t * y
        xx, yy = xx / total - x * x + own_xx, yy / total - y * y + own_yy

        speed_x = speed_y = 0.0
        if tt > 1e-6:
            # A swinging arm also shifts the centre. Only a drift that is large beside the scatter about it is travel.
            drift_x, drift_y = tx * tx / tt, ty * ty / tt
            speed_x = tx / tt * _ramp(drift_x / max(xx - drift_x, 0.01), 0.15, 0.65)
            # Up and down, the body's own height hides the drift, so it must instead be steady, unlike a jump.
            if self.has_travelled and own_yy > 0.65 * yy and times[-1] - times[0] > 0.8:
                speed_y = ty / tt * _ramp(drift_y / max(yy - own_yy, 0.01), 0.3, 0.7)
        xx = max(xx - 2 * speed_x * tx + speed_x * speed_x * tt, 0.01)
        yy = max(yy - 2 * speed_y * ty + speed_y * speed_y * tt, 0.01)

        left = top = float("inf")
        right = bottom = -left
        for seen_s, blob in zip(times, blobs, strict=True):
            box, across, down = blob.box, speed_x * (time_s - seen_s), speed_y * (time_s - seen_s)
            left = box[0] + across if box[0] + across < left else left
            top = box[1] + down if box[1] + down < top else top
            right = box[2] + across if box[2] + across > right else right
            bottom = box[3] + down if box[3] + down > bottom else bottom
        return Extent(
            time_s,
            x - speed_x * t,
            y - speed_y * t,
            _SIZE_IN_SIGMAS * sqrt(max(yy, 0.45 * xx)),
            speed_x,
            speed_y,
            Box(left, top, right, bottom),
            len(times),
            reach,
            len(times) > 2 and own_yy > 0.72 * yy and 2.5 * own_xx < own_yy < 40 * own_xx,
        )


def _ramp(value: float, low: float, high: float) -> float:
    return min(max((value - low) / (high - low), 0.0), 1.0)
