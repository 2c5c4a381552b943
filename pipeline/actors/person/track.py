"""One person's poses over the last second or so."""

from dataclasses import replace
from functools import reduce
from math import dist, exp, hypot, inf, log

import numpy as np

from pipeline.actors.person.blazepose import Estimate
from pipeline.actors.person.body import body_box, faces_other_way, is_in_frame, limb_shift, turned
from pipeline.actors.person.joints import HIPS, TRUNK
from pipeline.actors.person.parameters import PersonParameters
from pipeline.actors.person.sample import Sample, body_flow, steady_course
from pipeline.actors.view import Box, FramePair, Pose, View
from pipeline.arrays import Floats
from pipeline.video.frame import Frame

_REST_S = 0.5
_PASSING_S = 1.5
_OTHER_CLOTHES = 100
"""The difference in colour levels that alone rules out that two poses are of one person."""
_TURN_PASSES = 3
"""The network must say this many times in a row that someone faces the other way."""


class Track:
    """It may be carried backwards in time as well as forwards."""

    def __init__(self, pair: FramePair, estimate: Estimate, parameters: PersonParameters) -> None:
        self._parameters = parameters
        self.samples = [Sample.of(pair, estimate.pose, is_resting=True)]
        self.first = self.estimate = estimate
        self.crop = estimate.crop
        """Where the network should look in the latest frame."""
        self.number: int | None = None
        self.evidence = estimate.clarity - parameters.min_clarity
        self.born_s = self.measured_s = self.tried_s = self.seen_s = self.moved_s = pair.frame.time_s
        self.has_moved = False
        self.motion: Box | None = None
        """What moved at their place in the latest frame."""
        self.apart: Sample | None = None
        """The last time that they were clear of everyone else."""
        self.is_lost = False
        """The last pass did not find them."""
        self.recoveries, self.recovered_s = 0, -inf
        """The attempts to find a better pose since the last clear one, and the time of the latest."""
        self._clothing = self.latest.clothing.copy()
        self.velocity: Floats = np.zeros(2)
        self._is_fast = False
        self._limb_speed, self._limb_flow = inf, 0.0
        """In body lengths: how fast the limbs moved between the last two passes, and how far they flowed since."""
        self._carried = self._passes = self._contradictions = 0

    @property
    def latest(self) -> Sample:
        return self.samples[-1]

    @property
    def is_due(self) -> bool:
        """Whether the latest frame needs a pass. The slower someone moves, the longer they can wait."""
        parameters, time_s = self._parameters, self.latest.time_s
        waited_s, still_s = abs(time_s - self.tried_s), abs(time_s - self.moved_s)
        is_clear = self.number and not self.is_lost and self.estimate.clarity > parameters.min_clarity
        is_sure = is_clear and self.apart and self.apart.time_s >= self.tried_s
        is_slow = is_sure and max(self._limb_speed * waited_s, self._limb_flow) < parameters.max_limb_shift
        interval_s = parameters.slow_interval_s if is_slow else parameters.moving_interval_s
        return self._is_fast or waited_s >= min(max(still_s / 2, interval_s), parameters.resting_interval_s)

    @property
    def is_walking_out(self) -> bool:
        """Their trunk is leaving at the side, upright. The network would read the leg that is left as a fallen body."""
        now, speed = self.latest, float(self.velocity[0])
        if abs(speed) < 0.15 * now.length:
            return False
        (left, right, left_hip, right_hip), columns = now.pose.points[TRUNK], now.pair.frame.grey.shape[1]
        (lean, rise), x = left_hip + right_hip - left - right, (left + right + left_hip + right_hip)[0] / 4
        return bool(abs(lean) < 0.5 * rise and (columns - x if speed > 0 else x) < 0.07 * now.length)

    def carry(self, pair: FramePair, moving: list[Box]) -> None:
        """Take the last pose into the next frame, as far as the picture under it moved."""
        last, time_s = self.latest, pair.frame.time_s
        step_s, pose, box = time_s - last.time_s, last.pose, last.box
        self.motion = motion_at(box, moving)
        if self.motion:
            self.moved_s, self.has_moved = time_s, True
        if self.is_lost:
            pose = pose._replace(confidence=max(min(pose.confidence, 0.5) * exp(-abs(step_s)), 0.1))
        camera = np.array([last.pair.drift_x - pair.drift_x, last.pair.drift_y - pair.drift_y])
        shift = camera + self.velocity * step_s
        if not last.is_seen or self._is_passing(last):
            self._is_fast = False
        elif self.motion or pair.camera is not None:
            shift, limbs = body_flow(last, pair.frame, shift)
            self._limb_flow += (limbs + abs(shift[1] - camera[1])) / last.length
            self.velocity += ((shift - camera) / step_s - self.velocity) * (1 - exp(-abs(step_s) / 0.4))
            self._is_fast = abs((shift[1] - camera[1]) / step_s) > self._parameters.fast_speed * last.length
        else:
            shift, self.velocity, self._is_fast = camera, 0.5 * self.velocity, False
        if shift.any():
            self.crop, pose = self.crop.shifted(*shift.tolist()), pose._replace(points=pose.points + shift)
            box = _moved(box, shift, pair.frame) if self.is_lost else body_box(pose, pair.frame.grey.shape)
        is_resting = not self.has_moved or abs(time_s - self.moved_s) > _REST_S
        self.samples.append(
            Sample(pair, pose, box, last.length, is_resting, last.is_seen and is_in_frame(box, self.crop))
        )
        self._carried += 1

    def correct(self, estimate: Estimate, settled_s: float) -> None:
        """Take the network's pose for the latest frame, and blend it into those that were carried since its last."""
        carried = self.latest
        pose, has_turned = self._facing(estimate.pose)
        before = turned(carried.pose) if has_turned else carried.pose
        if elapsed_s := abs(carried.time_s - self.measured_s):
            self._limb_speed, self._limb_flow = limb_shift(before, pose) / (carried.length * elapsed_s), 0.0
        start = len(self.samples) - min(self._carried, len(self.samples))
        between = [index for index in range(start, len(self.samples) - 1) if self.samples[index].time_s > settled_s]
        for count, index in enumerate(between, 1):
            sample, share = self.samples[index], count / (len(between) + 1)
            old = turned(sample.pose) if has_turned else sample.pose
            blended = Pose(
                old.points + share * (pose.points - before.points),
                old.world + share * (pose.world - old.world),
                old.visibility + share * (pose.visibility - old.visibility),
                old.confidence + share * (pose.confidence - old.confidence),
            )
            self.samples[index] = Sample.of(sample.pair, blended, sample.is_resting)
        self.samples[-1] = Sample.of(carried.pair, pose, carried.is_resting)
        self.estimate, self.crop = estimate, estimate.crop
        self.measured_s = self.seen_s = self.tried_s = carried.time_s
        self.is_lost = False
        margin = estimate.clarity - self._parameters.min_clarity + 0.1 * self._is_walking_across()
        self.evidence = 0.8 * self.evidence + max(margin, -0.04)
        if self.apart and carried.time_s - self.apart.time_s < _REST_S / 2:
            self._clothing += max(0.1, 1 / (self._passes + 2)) * (self.latest.clothing - self._clothing)
        self._carried, self._passes = 0, self._passes + 1

    def mismatch(self, found: Sample) -> float:
        """How unlike this person a pose in the latest frame is, by its place, size and clothes. 1 is far off."""
        last = self.latest
        unknown_s = found.time_s - self.measured_s
        reach = max(last.length, found.length) * min(0.6 + unknown_s, 1.5)
        colours = float(np.abs(found.clothing - self._clothing).mean()) / _OTHER_CLOTHES
        distance = dist(last.place, found.place)
        if self.apart and self._is_passing(last):
            distance = dist(self.apart.place + self.velocity * (found.time_s - self.apart.time_s), found.place)
        return distance / reach + 0.5 * abs(log(found.length / last.length)) + colours

    def move_to(self, box: Box) -> None:
        """The pose is lost, but the body is in this box."""
        latest = self.latest
        shift = np.subtract(box.centre, latest.pose.points[TRUNK].mean(axis=0))
        self.samples[-1] = replace(latest, pose=latest.pose._replace(points=latest.pose.points + shift), box=box)
        self.crop = self.crop.shifted(*shift.tolist())

    def hide(self) -> None:
        """Nothing shows them, nor has since they were last seen."""
        for sample in self.samples:
            sample.is_seen &= sample.time_s <= self.seen_s

    def hide_carried(self) -> None:
        del self.samples[len(self.samples) - self._carried :]

    def _is_walking_across(self) -> bool:
        """Vehicles travel along their length. What is tall and travels sideways is nearly always a person."""
        now, (across, down) = self.latest, np.abs(self.velocity).tolist()
        is_tall = self.motion is not None and all(box.height > 1.5 * box.width for box in (now.box, self.motion))
        return is_tall and across > max(0.3 * now.length, 2 * down)

    def _is_passing(self, now: Sample) -> bool:
        """They have just walked into someone else, so their old course says more than the picture does."""
        is_walking = hypot(*self.velocity) > 0.25 * now.length
        return self.apart is not None and is_walking and 0 < now.time_s - self.apart.time_s < _PASSING_S

    def _facing(self, pose: Pose) -> tuple[Pose, bool]:
        """The pose with a passing swap of left and right undone, and whether a lasting one was accepted."""
        carried = self.latest
        if not faces_other_way(carried.pose, pose):
            self._contradictions = 0
            return pose, False
        self._contradictions += 1
        is_recent = carried.is_resting or abs(carried.time_s - self.measured_s) < 0.4
        if is_recent and self._contradictions < min(_TURN_PASSES, self._passes + 1):
            return turned(pose), False
        self._contradictions = 0
        return pose, True

    def forget(self, settled_s: float) -> None:
        """Samples before this time are needed only for the course, and only for `look_back_s`."""
        while len(self.samples) > 1 and self.samples[0].time_s < settled_s - self._parameters.look_back_s:
            del self.samples[0]
        for sample in self.samples[:-1] if self.number else ():
            if sample.time_s < settled_s and sample.pair.frame.colour is not None:
                sample.pair = sample.pair.without_pictures()

    def view(self, pair: FramePair) -> View | None:
        time_s = pair.frame.time_s
        now = next((sample for sample in self.samples if sample.pair is pair), None)
        if now is None or not now.is_seen or self.number is None:
            return None
        end_s = max(time_s + self._parameters.look_ahead_s, self.samples[0].time_s + self._parameters.look_back_s)
        near = [sample for sample in self.samples if sample.is_seen and sample.time_s <= end_s + 1e-6]
        x, y, size, speed_x, speed_y = steady_course(near, time_s)
        x, y = x - pair.drift_x, y - pair.drift_y
        columns = pair.frame.grey.shape[1]
        is_cut_off = speed_x != 0 and not 0.1 * size < sum(now.pose.points[HIPS, 0]) / 2 < columns - 0.1 * size
        is_resting = all(sample.is_resting for sample in near if sample.time_s >= time_s)
        return View(self.number, pair, x, y, size, speed_x, now.box, False, speed_y, is_cut_off, is_resting, now.pose)


def motion_at(box: Box, moving: list[Box]) -> Box | None:
    blobs = [blob for blob in moving if blob.overlap(box) > 0.3 * min(blob.area, box.area)]
    return reduce(Box.union, blobs) if blobs else None


def _moved(box: Box, shift: Floats, frame: Frame) -> Box:
    low = np.clip(box[:2] + shift, 0, np.subtract(frame.grey.shape[::-1], 1))
    return Box(*low.tolist(), *np.clip(box[2:] + shift, low + 1, frame.grey.shape[::-1]).tolist())
