"""A person in one frame, and how they move from one frame to the next."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import hypot
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np

from pipeline.actors.patches import cut_patch
from pipeline.actors.person.body import body_box, body_centre, body_length, check_pose, clothing
from pipeline.actors.person.joints import MAIN, TRUNK
from pipeline.actors.view import Box, FramePair, Pose
from pipeline.arrays import Array, Floats, Pixels
from pipeline.kernels import kernel
from pipeline.video.frame import Frame

_FLOW_PX = 64
_MAIN, _TRUNK = np.array(MAIN), np.array(TRUNK)


@dataclass
class Sample:
    pair: FramePair
    pose: Pose
    box: Box
    length: float
    is_resting: bool = False
    is_seen: bool = True

    @classmethod
    def of(cls, pair: FramePair, pose: Pose, is_resting: bool = False) -> "Sample":
        box = body_box(pose, pair.frame.grey.shape)
        return cls(pair, pose, box, min(max(body_length(pose), 0.8 * box.long_side), 2 * box.long_side), is_resting)

    @property
    def time_s(self) -> float:
        return self.pair.frame.time_s

    @property
    def colour(self) -> Pixels:
        assert self.pair.frame.colour is not None
        return self.pair.frame.colour

    @cached_property
    def place(self) -> tuple[float, float]:
        """The middle of the body, in coordinates that stay put while the camera moves."""
        (x, y), (left, top, right, bottom) = body_centre(self.pose), self.box
        return min(max(x, left), right) + self.pair.drift_x, min(max(y, top), bottom) + self.pair.drift_y

    @cached_property
    def clothing(self) -> Floats:
        return clothing(self.pose, self.colour)


class Flow(NamedTuple):
    """In pixels."""

    shift: Floats
    """Of the body as a whole: the median over its joints and trunk."""
    limbs: float
    """How much further the two quickest joints went."""


def body_flow(sample: Sample, frame: Frame, expected: Floats) -> Flow:
    """The optical flow from the sample's frame to this one, starting from the `expected` shift."""
    (x, y), side, (across, down) = sample.box.centre, 1.6 * max(sample.box.long_side, 8), expected.tolist()
    before = cut_patch(sample.pair.frame.grey, x, y, side, _FLOW_PX)
    after = cut_patch(frame.grey, x + across, y + down, side, _FLOW_PX)
    starts, step = _flow_points(sample.pose, x, y, side), side / _FLOW_PX
    ends: Array
    ends, status, _ = cv2.calcOpticalFlowPyrLK(before, after, starts, starts.copy(), winSize=(8, 8), maxLevel=2)
    shifts = (ends - starts)[status.ravel() == 1].tolist()
    if not shifts:
        return Flow(expected, 0.0)
    xs, ys = zip(*shifts, strict=True)
    middle_x, middle_y = median(xs), median(ys)
    furthest = sorted(hypot(dx - middle_x, dy - middle_y) for dx, dy in shifts)[-2:]
    return Flow(np.array([across + step * middle_x, down + step * middle_y]), step * sum(furthest) / 2)


@kernel
def _flow_points(pose: Pose, x: float, y: float, side: float) -> Floats:
    """The visible main joints and four points inside the trunk, in pixels of a patch around (x, y)."""
    check_pose(pose)
    points, count = np.empty((len(_MAIN) + len(_TRUNK), 2), np.float32), 0
    for axis, centre in enumerate((x, y)):
        places, count = pose.points[:, axis], 0
        middle = sum([places[joint] for joint in _TRUNK]) / len(_TRUNK)
        chosen = [places[joint] for joint in _MAIN if pose.visibility[joint] > 0.5]
        for place in chosen + [(places[joint] + middle) / 2 for joint in _TRUNK]:
            points[count, axis] = (place - centre) * (_FLOW_PX / side) + (_FLOW_PX - 1) / 2
            count += 1
    return points[:count]


class Course(NamedTuple):
    """Steady over several samples, in coordinates that stay put while the camera moves."""

    x: float
    y: float
    size: float
    speed_x: float
    speed_y: float


def steady_course(samples: Sequence[Sample], time_s: float) -> Course:
    """Travel is motion that a straight line explains. Swaying, bending and jumping on the spot are not."""
    rows = np.array([(sample.time_s - time_s, *sample.place) for sample in samples])
    size = sum(sample.length for sample in samples) / len(samples)
    (x, speed_x), (y, speed_y) = _fit_line(rows[:, 0], rows[:, 1], size), _fit_line(rows[:, 0], rows[:, 2], size)
    return Course(x, y, size, speed_x, speed_y)


@kernel
def _fit_line(times_s: Floats, places: Floats, size: float) -> tuple[float, float]:
    """The place at time zero, and as much of the speed as is travel."""
    mean_s, mean = times_s.mean(), places.mean()
    duration = spread = product = 0.0
    for time_s, place in zip(times_s, places):  # noqa: B905
        duration += (time_s - mean_s) ** 2
        spread += (place - mean) ** 2 + (0.015 * size) ** 2
        product += (time_s - mean_s) * (place - mean)
    speed = product / max(duration, 1e-9)
    speed *= min(max((speed**2 * duration / spread - 0.5) / 0.3, 0.0), 1.0)
    return mean - speed * mean_s, speed
