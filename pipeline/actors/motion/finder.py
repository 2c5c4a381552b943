"""Frames in, views of each moving actor out, a fraction of a second later."""

from collections import deque
from functools import reduce
from itertools import count
from math import hypot, inf

from pipeline.actors.interface import ActorFinder, ActorTracker
from pipeline.actors.motion.blobs import Blob
from pipeline.actors.motion.changes import ChangeDetector
from pipeline.actors.motion.parameters import MotionParameters
from pipeline.actors.motion.track import Track
from pipeline.actors.motion.tracking import BlobTracker
from pipeline.actors.view import Box, FramePair, View
from pipeline.video.frame import Frame

_MIN_SIGHTINGS = 3
"""A light switching, or a key frame of a compressed video, changes fewer frames than this."""
_SEEN_IN_RAIN = 0.75
"""Share of a second's frames in which a new actor must move. What is left of the streaks comes and goes."""
_LARGEST, _LARGEST_WHEN_PANNING = 1.15, 0.7
"""Motion larger than this share of the frame's height is a close-up, or not one actor: the whole frame is used."""
_FLATTEST = 6.0
"""Motion this many times wider than it is tall is a cable, a ticker or the edge of the picture."""
_SLOW_S, _TALLER_THAN_A_CLOCK = 0.22, 0.07


class MotionFinder(MotionParameters, ActorFinder):
    """It cannot see what keeps still, so none of its views is of a resting actor."""

    kind = "motion"

    def tracker(self) -> ActorTracker:
        return MotionTracker(self)


class MotionTracker(ActorTracker):
    """Holds at most `settle_s` of frames, so memory does not depend on the video's length."""

    def __init__(self, parameters: MotionParameters) -> None:
        self._parameters = parameters
        self._detector = ChangeDetector(parameters)
        self._tracker = BlobTracker(parameters)
        self._waiting: deque[FramePair] = deque()
        self._drifts: deque[tuple[float, float, float]] = deque()
        self._numbers = count(1)
        self._panned_s = -inf

    def push(self, frame: Frame) -> list[View]:
        # After a gap in the timestamps, what waits must go before the tracker forgets it.
        gap = self._waiting and frame.time_s - self._waiting[-1].frame.time_s > self._parameters.settle_s
        views = self.flush() if gap else []
        if changes := self._detector.push(frame):
            pair, blobs = changes
            bounds = _bounds(pair)
            if frame.time_s - pair.previous.time_s > _SLOW_S and blobs:
                # Between such frames a person goes too far to be followed, but it is plain that something moved.
                self.saw_motion |= max(blob.reach for blob in blobs) > _TALLER_THAN_A_CLOCK * bounds.height
            if self._is_panning(pair, bounds) and blobs:
                # Parallax leaves debris all over, which cannot be tracked. If there is none, this is the actor.
                blobs = [reduce(Blob.union, blobs)]
            self._tracker.update(frame.time_s, blobs, bounds)
            self._waiting.append(pair)
        return views + self._release(frame.time_s)

    def flush(self) -> list[View]:
        return self._release(inf)

    def latest_boxes(self) -> dict[int, Box]:
        if not self._waiting:
            return {}
        pair = self._waiting[-1]
        return {
            track.number: _in_frame(track.whole(track.recent), pair) for track in self._tracker.tracks if track.number
        }

    def _is_panning(self, pair: FramePair, bounds: Box) -> bool:
        time_s, drifts = pair.frame.time_s, self._drifts
        drifts.append((time_s, pair.drift_x, pair.drift_y))
        while drifts[0][0] < time_s - 1:
            drifts.popleft()
        travel = hypot(pair.drift_x - drifts[0][1], pair.drift_y - drifts[0][2])
        if travel > self._parameters.pan_speed * min(bounds.width, bounds.height):
            self._panned_s = time_s
        return self._panned_s == time_s

    def _release(self, now_s: float) -> list[View]:
        parameters, views = self._parameters, []
        while self._waiting and (time_s := self._waiting[0].frame.time_s) + parameters.look_ahead_s <= now_s + 1e-6:
            moving = [track for track in self._tracker.tracks if track.blob_at(time_s)]
            if any(now_s < track.started_s + parameters.settle_s <= time_s + parameters.settle_s for track in moving):
                break
            pair, self.settled_s = self._waiting.popleft(), time_s
            seen = [view for track in moving if (view := self._view(track, pair))]
            if len(seen) > 1:
                seen.sort(key=lambda view: -view.size)
                if seen[0].whole_frame:
                    seen[1:] = self._clear_of(seen[0], seen[1:])
                del seen[parameters.max_actors :]
            views += seen
        return views

    def _clear_of(self, largest: View, others: list[View]) -> list[View]:
        """Other motion is a part of a close-up, unless it is well apart: a person beside a hedge in the wind."""
        if self._panned_s >= largest.time_s - self._parameters.look_ahead_s:
            return []
        track = next(track for track in self._tracker.tracks if track.number == largest.actor)
        box = _in_frame(track.recent.box, largest.pair)
        return [view for view in others if not box.contains(view.x, view.y) and not view.whole_frame]

    def _view(self, track: Track, pair: FramePair) -> View | None:
        parameters, time_s = self._parameters, pair.frame.time_s
        end_s = max(time_s + parameters.look_ahead_s, min(track.started_s, time_s) + parameters.settle_s)
        extent = track.extent(time_s, time_s - parameters.look_back_s, end_s)
        rows, columns = pair.frame.grey.shape
        if extent.sightings < _MIN_SIGHTINGS or extent.size < parameters.min_size * min(rows, columns):
            return None
        if extent.box.width > _FLATTEST * extent.box.height:
            return None
        if track.number is None:
            if self._detector.is_raining(time_s) and extent.sightings < _SEEN_IN_RAIN * len(self._drifts):
                return None
            track.number = next(self._numbers)
        is_panning = self._panned_s >= time_s - parameters.look_ahead_s
        if extent.size > rows * (_LARGEST_WHEN_PANNING if is_panning else _LARGEST):
            return View(track.number, pair, columns / 2, rows / 2, rows, 0.0, Box(0, 0, columns, rows), True)
        box = _in_frame(track.whole(extent), pair)
        blob, margin = track.blob_at(time_s), 0.05 * extent.size
        assert blob is not None
        to_side = min(blob.box.left - pair.drift_x, columns + pair.drift_x - blob.box.right)
        is_cut_off = extent.is_travelling and to_side < margin
        x, y = extent.x - pair.drift_x, extent.y - pair.drift_y
        return View(track.number, pair, x, y, extent.size, extent.speed_x, box, False, extent.speed_y, is_cut_off)


def _in_frame(box: Box, pair: FramePair) -> Box:
    rows, columns = pair.frame.grey.shape
    left, top, right, bottom = box.shifted(-pair.drift_x, -pair.drift_y)
    left, top = min(max(left, 0), columns - 1), min(max(top, 0), rows - 1)
    return Box(left, top, min(max(right, left + 1), columns), min(max(bottom, top + 1), rows))


def _bounds(pair: FramePair) -> Box:
    rows, columns = pair.frame.grey.shape
    return Box(pair.drift_x, pair.drift_y, pair.drift_x + columns, pair.drift_y + rows)
