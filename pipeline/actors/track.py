"""One actor's recent motion, and the place and size that follow from it."""

from bisect import bisect_left, bisect_right
from math import sqrt
from typing import NamedTuple

from pipeline.actors.changes import Blob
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
    box: Box
    sightings: int

    def box_at(self, time_s: float) -> Box:
        return self.box.shifted(self.speed_x * (time_s - self.time_s), 0) if self.speed_x else self.box


class Track:
    def __init__(self, time_s: float, blob: Blob) -> None:
        self.number: int | None = None
        self.born_s = self.started_s = time_s
        """When it first moved, and when it last began to after a pause."""
        self.origin_x = blob.x
        self.has_travelled = False
        self.arrived: Box | None = None
        self.times: list[float] = []
        self.blobs: list[Blob] = []
        self.recent = Extent(time_s, blob.x, blob.y, blob.box.height, 0.0, blob.box, 1)

    @property
    def seen_s(self) -> float:
        return self.recent.time_s

    @property
    def body(self) -> Box:
        return self.whole(self.recent)

    def whole(self, extent: Extent) -> Box:
        """The moving part, and for someone who walked here, the rest of them as last seen on the way."""
        if self.arrived is None or extent.speed_x or max(extent.box.gaps(self.arrived)) > 0.2 * self.arrived.height:
            return extent.box
        return extent.box.union(self.arrived)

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

    def forget_before(self, time_s: float) -> None:
        stale = min(bisect_left(self.times, time_s), len(self.times) - 1)
        del self.times[:stale], self.blobs[:stale]

    def extent(self, time_s: float, start_s: float, end_s: float) -> Extent:
        """Moments of all the motion from `start_s` to `end_s`, seen from a viewpoint that follows any travel."""
        window = slice(bisect_left(self.times, start_s), bisect_right(self.times, end_s))
        times, blobs = self.times[window], self.blobs[window]
        total = t = x = y = tt = tx = xx = yy = 0.0
        for seen_s, (_, mass, blob_x, blob_y, variance_x, variance_y) in zip(times, blobs, strict=True):
            weight, offset_s = sqrt(mass), seen_s - time_s
            total += weight
            t += weight * offset_s
            x += weight * blob_x
            y += weight * blob_y
            tt += weight * offset_s * offset_s
            tx += weight * offset_s * blob_x
            xx += weight * (blob_x * blob_x + variance_x)
            yy += weight * (blob_y * blob_y + variance_y)
        t, x, y = t / total, x / total, y / total
        tt, tx, xx, yy = tt / total - t * t, tx / total - t * x, xx / total - x * x, max(yy / total - y * y, 0.01)
        speed_x = tx / tt if tt > 1e-6 else 0.0
        # A swinging arm also shifts the centre. Only a drift that is large beside the scatter about it is travel.
        drift = speed_x * tx / max(xx - speed_x * tx, 0.01)
        speed_x *= min(max(2 * drift - 0.3, 0.0), 1.0)
        xx = max(xx - 2 * speed_x * tx + speed_x * speed_x * tt, 0.01)

        left, top, right, bottom = blobs[0].box.shifted(speed_x * (time_s - times[0]), 0)
        for seen_s, blob in zip(times, blobs, strict=True):
            box, shift = blob.box, speed_x * (time_s - seen_s)
            left = box[0] + shift if box[0] + shift < left else left
            right = box[2] + shift if box[2] + shift > right else right
            top = box[1] if box[1] < top else top
            bottom = box[3] if box[3] > bottom else bottom
        size = _SIZE_IN_SIGMAS * sqrt(max(yy, 0.45 * xx))
        return Extent(time_s, x - speed_x * t, y, size, speed_x, Box(left, top, right, bottom), len(times))
