"""Frames in, a view of each person out, a fraction of a second later."""

from collections import deque
from itertools import count
from math import inf, pi

from pipeline.actors.interface import ActorFinder, ActorTracker
from pipeline.actors.motion.changes import ChangeDetector
from pipeline.actors.person.blazepose import Crop, Estimate, detect_people, estimate_pose
from pipeline.actors.person.body import body_length, pose_distance
from pipeline.actors.person.parameters import PersonParameters
from pipeline.actors.person.track import Track
from pipeline.actors.view import Box, FramePair, View
from pipeline.arrays import Pixels
from pipeline.video.frame import Frame


class PersonFinder(PersonParameters, ActorFinder):
    """It sees people whether they move or not, and nothing else. Each of its views has a pose."""

    kind = "person"
    needs_colour = True

    def tracker(self) -> ActorTracker:
        return PersonTracker(self)


class PersonTracker(ActorTracker):
    def __init__(self, parameters: PersonParameters) -> None:
        self._parameters = parameters
        self._changes = ChangeDetector(parameters.motion)
        self._tracks: list[Track] = []
        self._waiting: deque[FramePair] = deque()
        self._numbers = count(1)
        self._searched_s = -inf

    def push(self, frame: Frame) -> list[View]:
        if changes := self._changes.push(frame):
            pair, blobs = changes
            moving = [blob.box.shifted(-pair.drift_x, -pair.drift_y) for blob in blobs]
            self.saw_motion |= bool(moving)
            self._waiting.append(pair)
            self._update(pair, moving)
        return self._release(frame.time_s)

    def flush(self) -> list[View]:
        return self._release(inf)

    def latest_boxes(self) -> dict[int, Box]:
        return {track.number: track.latest.box for track in self._tracks if track.number}

    def _update(self, pair: FramePair, moving: list[Box]) -> None:
        parameters, time_s, colour = self._parameters, pair.frame.time_s, pair.frame.colour
        assert colour is not None
        for track in self._tracks:
            track.carry(pair, is_moving=any(box.overlap(track.latest.box) for box in moving))
            has_moved = track.moved_s > track.tried_s
            interval_s = parameters.moving_interval_s if has_moved else parameters.resting_interval_s
            if time_s - track.tried_s >= interval_s or track.speed > parameters.fast_speed:
                track.tried_s = time_s
                estimate = estimate_pose(colour, track.crop)
                if estimate.pose.confidence >= parameters.keep_confidence:
                    track.correct(estimate, self.settled_s)
                else:
                    track.misses += 1
        self._tracks = [track for track in self._tracks if not track.misses or time_s - track.measured_s < 1]
        known = [track.latest.box for track in self._tracks if not track.misses]
        unknown = [box for box in moving if all(box.overlap(other) < 0.3 * box.area for other in known)]
        if self._searched_s == -inf or (unknown and time_s - self._searched_s > (0.5 if known else 0.15)):
            self._searched_s = time_s
            whole = Crop.around(Box(0, 0, colour.shape[1], colour.shape[0]), 1.0)
            crops = [crop for _, crop in detect_people(colour, whole, 0.4)]
            for box in unknown[:3]:
                angles = (0.0, pi / 2, -pi / 2) if box.width > 1.3 * box.height else (0.0,)
                crops += [Crop.around(box, 1.4, angle) for angle in angles]
            for crop in crops:
                if found := self._confirm(colour, crop):
                    self._admit(pair, found)

    def _confirm(self, colour: Pixels, crop: Crop) -> Estimate | None:
        if crop.side < self._parameters.min_size_px:
            return None
        first = estimate_pose(colour, crop)
        if first.pose.confidence < self._parameters.keep_confidence:
            return None
        second = estimate_pose(colour, first.crop)
        return second if second.pose.confidence >= self._parameters.find_confidence else None

    def _admit(self, pair: FramePair, estimate: Estimate) -> None:
        for track in self._tracks:
            reach = (0.8 if track.misses else 0.25) * max(track.latest.length, body_length(estimate.pose))
            if pose_distance(track.latest.pose, estimate.pose) < reach:
                if track.misses:
                    track.correct(estimate, self.settled_s)
                return
        if len(self._tracks) >= self._parameters.max_people:
            self.is_crowded = True
            return
        self._tracks.append(track := Track(pair, estimate))
        track.number = next(self._numbers)

    def _release(self, now_s: float) -> list[View]:
        parameters, views = self._parameters, []
        while self._waiting and self._waiting[0].frame.time_s + parameters.look_ahead_s <= now_s + 1e-6:
            pair = self._waiting.popleft()
            self.settled_s = pair.frame.time_s
            views += [view for track in self._tracks if (view := track.view(pair, parameters))]
            for track in self._tracks:
                track.forget(self.settled_s - parameters.look_back_s)
        return views
