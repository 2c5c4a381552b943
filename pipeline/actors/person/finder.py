"""Frames in, a view of each person out, a fraction of a second later."""

from collections import deque
from collections.abc import Sequence
from math import inf

import numpy as np

from pipeline.actors.interface import ActorFinder, ActorTracker
from pipeline.actors.motion.changes import ChangeDetector
from pipeline.actors.person.blazepose import Crop, estimate_pose
from pipeline.actors.person.body import is_same_body
from pipeline.actors.person.parameters import PersonParameters
from pipeline.actors.person.sample import steady_course
from pipeline.actors.person.track import Track
from pipeline.actors.person.tracking import Moment, PoseTracker
from pipeline.actors.view import Box, FramePair, Pose, View
from pipeline.video.frame import Frame


class PersonFinder(PersonParameters, ActorFinder):
    """It sees people whether they move or not, and nothing else. Each of its views has a pose."""

    kind = "person"
    needs_colour = gives_poses = True
    nobody = "No person is seen"

    def tracker(self) -> ActorTracker:
        return PersonTracker(self)

    def warm_up(self, frames: Sequence[Frame]) -> None:
        """Nobody need be in the frames, so whatever pose the network imagines there is followed."""
        super().warm_up(frames)
        first, second, third = frames[:3]
        assert second.colour is not None
        whole = Box(0, 0, second.grey.shape[1], second.grey.shape[0])
        estimate = estimate_pose(second.colour, Crop.around(whole, 1.0))
        track, pair = Track(FramePair(second, first), estimate, self), FramePair(third, second, np.eye(2, 3))
        track.carry(pair, [whole])
        track.correct(estimate, -inf)
        is_same_body(estimate.pose, estimate.pose, 0.0)
        steady_course(track.samples, third.time_s)


class PersonTracker(ActorTracker):
    """Holds at most `settle_s` and `look_back_s` of frames, so memory does not depend on the video's length."""

    def __init__(self, parameters: PersonParameters) -> None:
        self._parameters = parameters
        self._detector = ChangeDetector(parameters.motion)
        self._waiting: deque[Moment] = deque()
        self._tracker = PoseTracker(parameters)
        self._started_s = inf
        self._moving_frames = 0

    def push(self, frame: Frame) -> list[View]:
        self._started_s = min(self._started_s, frame.time_s)
        if changes := self._detector.push(frame):
            pair, blobs = changes
            moving = [blob.box.shifted(-pair.drift_x, -pair.drift_y) for blob in blobs]
            # A key frame of a compressed video, or a light switching, changes a single frame.
            self._moving_frames = self._moving_frames + 1 if moving else 0
            self.saw_motion |= self._moving_frames > 1
            self._waiting.append(Moment(pair, moving))
            self._tracker.update(self._waiting)
            self.is_crowded = self._tracker.is_crowded
        return self._release(frame.time_s)

    def flush(self) -> list[View]:
        return self._release(inf)

    def latest_boxes(self) -> dict[int, Box]:
        return {
            track.number: track.latest.box for track in self._tracker.tracks if track.number and track.latest.is_seen
        }

    def latest_poses(self) -> dict[int, Pose]:
        return {track.number: track.latest.pose for track in self._tracker.tracks if track.number}

    def _release(self, now_s: float) -> list[View]:
        parameters, views = self._parameters, []
        while self._waiting:
            pair = self._waiting[0].pair
            time_s = pair.frame.time_s
            unsure_s = min((track.born_s for track in self._tracker.tracks if not track.number), default=inf)
            wait_s = parameters.settle_s if unsure_s <= time_s else parameters.look_ahead_s
            if now_s + 1e-6 < max(time_s + wait_s, self._started_s + parameters.settle_s):
                break
            self._waiting.popleft()
            self.settled_s = time_s
            views += self._tracker.release(pair)
        return views
