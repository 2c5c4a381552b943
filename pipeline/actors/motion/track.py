"""One actor's recent motion, and what is remembered of their body."""

from array import array
from bisect import bisect_left, bisect_right
from math import dist

import numpy as np

from pipeline.actors.motion.blobs import Blob
from pipeline.actors.motion.extent import SIGHTING_LENGTH, Extent, measure_extent, sighting
from pipeline.actors.view import Box


class Track:
    def __init__(self, time_s: float, blob: Blob) -> None:
        self.number: int | None = None
        self.born_s = self.started_s = time_s
        """When it first moved, and when it last began to after a pause."""
        self.has_travelled = False
        self.times = [time_s]
        self.blobs = [blob]
        self._history = array("d", sighting(time_s, blob))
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
        end = index + (index < len(self.times) and self.times[index] == time_s)
        if end > index:
            blob = self.blobs[index].union(blob)
        self.times[index:end], self.blobs[index:end] = [time_s], [blob]
        self._history[index * SIGHTING_LENGTH : end * SIGHTING_LENGTH] = array("d", sighting(time_s, blob))

    def absorb(self, other: "Track") -> None:
        for time_s, blob in zip(other.times, other.blobs, strict=True):
            self.add(time_s, blob)

    def refresh(self, *, look_back_s: float, keep_s: float) -> None:
        """Take account of the blobs added, and forget old ones."""
        time_s, home = self.times[-1], self.home
        stale = bisect_left(self.times, time_s - keep_s)
        del self.times[:stale], self.blobs[:stale], self._history[: stale * SIGHTING_LENGTH]
        recent = self.recent = self.extent(time_s, time_s - look_back_s, time_s)
        travels = recent.is_travelling
        if travels and not self.has_travelled:
            # A swinging arm covers a good deal of ground too, so anything but a whole figure must go further.
            is_figure = recent.is_figure and recent.sightings > 5
            far = max(recent.box.width, 0.7 * recent.reach) if is_figure else 2 * max(home.reach, recent.reach)
            self.has_travelled = dist((recent.x, recent.y), self._origin) > far
        walks = travels and recent.is_figure and abs(recent.speed_x) > 0.3 * recent.reach > 0.12 * home.reach
        if walks or not home.box.contains(recent.x, recent.y) or recent.reach >= (0.7 if travels else 1.0) * home.reach:
            self.home = recent
        elif recent.reach >= 0.8 * home.reach:
            self.home = recent._replace(reach=home.reach)

    def extent(self, time_s: float, start_s: float, end_s: float) -> Extent:
        """All the motion from `start_s` to `end_s`, as of `time_s`."""
        first, last = bisect_left(self.times, start_s), bisect_right(self.times, end_s)
        history = np.frombuffer(self._history[first * SIGHTING_LENGTH : last * SIGHTING_LENGTH])
        return measure_extent(history, float(time_s), has_travelled=self.has_travelled)
