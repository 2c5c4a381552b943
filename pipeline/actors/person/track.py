"""One person's poses over the last second or so."""

from dataclasses import dataclass
from math import exp, hypot

import cv2
import numpy as np

from pipeline.actors.patches import cut_patch
from pipeline.actors.person.blazepose import Estimate
from pipeline.actors.person.body import body_box, body_length, labelled_distance, turned
from pipeline.actors.person.joints import HIPS, MAIN, TRUNK
from pipeline.actors.person.parameters import PersonParameters
from pipeline.actors.view import Box, FramePair, Pose, View
from pipeline.arrays import Array, Floats
from pipeline.video.frame import Frame

_FLOW_PX = 64
_REST_S = 0.5
_TURN_PASSES = 3
"""The network must say this many times in a row that someone faces the other way."""


@dataclass(slots=True)
class Sample:
    """A person in one frame."""

    pair: FramePair
    pose: Pose
    box: Box
    length: float

    @classmethod
    def of(cls, pair: FramePair, pose: Pose) -> "Sample":
        return cls(pair, pose, body_box(pose, pair.frame.grey.shape), body_length(pose))

    @property
    def time_s(self) -> float:
        return self.pair.frame.time_s


class Track:
    def __init__(self, pair: FramePair, estimate: Estimate) -> None:
        self.samples = [Sample.of(pair, estimate.pose)]
        self.crop = estimate.crop
        self.number: int | None = None
        self.born_s = self.measured_s = self.tried_s = self.moved_s = pair.frame.time_s
        self.passes = 1
        self.misses = 0
        """Passes in a row that did not find them."""
        self.speed = 0.0
        """Of the trunk, in body lengths per second."""
        self._contradictions = 0

    @property
    def latest(self) -> Sample:
        return self.samples[-1]

    def carry(self, pair: FramePair, *, is_moving: bool) -> None:
        """Take the last pose into the next frame, as far as the picture under it moved."""
        last, time_s = self.latest, pair.frame.time_s
        sample = Sample(pair, last.pose, last.box, last.length)
        self.speed = 0.0
        if is_moving or pair.camera is not None:
            shift = _flow(last, pair.frame)
            self.crop = self.crop.shifted(*shift.tolist())
            self.speed = hypot(*shift) / last.length / abs(time_s - last.time_s)
            sample = Sample.of(pair, last.pose._replace(points=last.pose.points + shift))
        if is_moving:
            self.moved_s = time_s
        if self.misses:
            fading = exp(-abs(time_s - last.time_s))
            sample.pose = sample.pose._replace(confidence=max(min(last.pose.confidence, 0.5) * fading, 0.1))
        self.samples.append(sample)

    def correct(self, estimate: Estimate, settled_s: float) -> None:
        """Take the network's pose for the latest frame, and blend it into those that were carried since its last."""
        carried, pose = self.latest, estimate.pose
        before = carried.pose
        if labelled_distance(before, turned(pose), TRUNK) < 0.5 * labelled_distance(before, pose, TRUNK):
            self._contradictions += 1
            if self._contradictions < min(_TURN_PASSES, self.passes) and carried.time_s - self.measured_s < 0.5:
                pose = turned(pose)
            else:
                self._contradictions, before = 0, turned(before)
        else:
            self._contradictions = 0
        start_s = max(self.measured_s, settled_s)
        for index, sample in enumerate(self.samples[:-1]):
            if sample.time_s > start_s:
                share = (sample.time_s - start_s) / (carried.time_s - start_s)
                old = sample.pose if before is carried.pose else turned(sample.pose)
                blended = Pose(
                    old.points + share * (pose.points - before.points),
                    old.world + share * (pose.world - old.world),
                    old.visibility + share * (pose.visibility - old.visibility),
                    old.confidence + share * (pose.confidence - old.confidence),
                )
                self.samples[index] = Sample.of(sample.pair, blended)
        self.samples[-1] = Sample.of(carried.pair, pose)
        self.crop, self.measured_s, self.misses = estimate.crop, carried.time_s, 0
        self.passes += 1

    def forget(self, before_s: float) -> None:
        while len(self.samples) > 1 and self.samples[0].time_s < before_s:
            del self.samples[0]

    def view(self, pair: FramePair, parameters: PersonParameters) -> View | None:
        time_s = pair.frame.time_s
        now = next((sample for sample in self.samples if sample.pair is pair), None)
        if now is None or self.number is None:
            return None
        rows = np.array(
            [
                (
                    sample.time_s - time_s,
                    (sample.box.left + sample.box.right) / 2 + sample.pair.drift_x - pair.drift_x,
                    (sample.box.top + sample.box.bottom) / 2 + sample.pair.drift_y - pair.drift_y,
                    max(sample.length, 0.8 * max(sample.box.width, sample.box.height)),
                )
                for sample in self.samples
                if sample.time_s >= time_s - parameters.look_back_s
            ]
        )
        mean = rows.mean(axis=0)
        times, places, size = rows[:, 0] - mean[0], rows[:, 1:3] - mean[1:3], float(mean[3])
        speed = times @ places / max(times @ times, 1e-9)
        # Travel is motion that a straight line explains. Swaying, bending and jumping on the spot are not.
        explained = speed**2 * (times @ times) / ((places**2).sum(axis=0) + len(times) * (0.015 * size) ** 2)
        speed *= np.clip((explained - 0.5) / 0.3, 0, 1)
        x, y = (mean[1:3] - speed * mean[0]).tolist()
        speed_x, speed_y = speed.tolist()
        columns = pair.frame.grey.shape[1]
        is_cut_off = speed_x != 0 and not 0.1 * size < now.pose.points[HIPS, 0].mean() < columns - 0.1 * size
        is_resting = self.moved_s < time_s - _REST_S or self.moved_s == self.born_s
        return View(self.number, pair, x, y, size, speed_x, now.box, False, speed_y, is_cut_off, is_resting, now.pose)


def _flow(sample: Sample, frame: Frame) -> Floats:
    """How far the body moved from the sample's frame to this one: the median flow of its joints and trunk."""
    box, pose = sample.box, sample.pose
    centre = np.array([box.left + box.right, box.top + box.bottom]) / 2
    side = 1.6 * max(box.width, box.height, 8)
    before, after = (cut_patch(each.grey, centre[0], centre[1], side, _FLOW_PX) for each in (sample.pair.frame, frame))
    trunk = pose.points[TRUNK]
    points = np.vstack([pose.points[MAIN][pose.visibility[MAIN] > 0.5], (trunk + trunk.mean(axis=0)) / 2])
    starts = ((points - centre) * (_FLOW_PX / side) + (_FLOW_PX - 1) / 2).astype(np.float32)
    ends: Array
    ends, status, _ = cv2.calcOpticalFlowPyrLK(before, after, starts, starts.copy(), winSize=(8, 8), maxLevel=2)
    shifts = (ends - starts)[status.ravel() == 1]
    return np.median(shifts, axis=0).astype(np.float64) * (side / _FLOW_PX) if len(shifts) else np.zeros(2)
