"""What a pose says about the body: its bounds, its length, and whether another pose is the same.

Tracking asks these of every person in every frame, and on 33 joints NumPy's overhead is ten times the work.
"""

from math import hypot, sqrt

import numpy as np

from pipeline.actors.person.blazepose import Crop, Estimate
from pipeline.actors.person.joints import ANKLES, EARS, HIPS, KNEES, MAIN, MIRRORED, NAMES, SHOULDERS, TRUNK
from pipeline.actors.view import Box, Pose
from pipeline.arrays import Floats, Ints, Pixels
from pipeline.kernels import kernel

_COUNT = len(NAMES)
_SPINE = np.array([EARS, SHOULDERS, HIPS, KNEES, ANKLES])
_LENGTHS_M = 0.32, 0.48, 0.38, 0.42
"""What each level below the ears adds to the length of the body that the network assumes."""
_MAIN, _TRUNK, _MIRRORED = np.array(MAIN), np.array(TRUNK), np.array(MIRRORED)
_IS_TRUNK = np.isin(range(_COUNT), TRUNK)


@kernel
def check_pose(pose: Pose) -> None:
    """Compiled loops read the joints without bounds checks."""
    if pose.points.shape != (_COUNT, 2) or pose.world.shape != (_COUNT, 3) or len(pose.visibility) != _COUNT:
        raise ValueError("A pose must have all of BlazePose's joints.")


@kernel
def _spread(points: Floats, visibility: Floats) -> float:
    """The variance along x and y together, in which hidden joints count little."""
    total = x = y = squares = 0.0
    for joint in range(_COUNT):
        weight, across, down = visibility[joint] + 0.02, points[joint, 0], points[joint, 1]
        total, x, y = total + weight, x + weight * across, y + weight * down
        squares += weight * (across * across + down * down)
    return max(squares - (x * x + y * y) / total, 0.0)


@kernel
def pixels_per_metre(pose: Pose) -> float:
    check_pose(pose)
    return sqrt(_spread(pose.points, pose.visibility) / max(_spread(pose.world, pose.visibility), 1e-6))


@kernel
def _level(pose: Pose, level: int) -> tuple[float, float, float]:
    """The point between a left and a right joint of `_SPINE`, and the better of their visibilities."""
    left, right, points = _SPINE[level, 0], _SPINE[level, 1], pose.points
    x, y = (points[left, 0] + points[right, 0]) / 2, (points[left, 1] + points[right, 1]) / 2
    return x, y, max(pose.visibility[left], pose.visibility[right])


@kernel
def body_length(pose: Pose) -> float:
    """Pixels from the top of the head to the last visible joint, were the body stretched out across the picture."""
    scale, length_m = pixels_per_metre(pose), _LENGTHS_M[0]
    for level in range(2, len(_SPINE)):
        length_m += _LENGTHS_M[level - 1] * min(max(2 * _level(pose, level)[2] - 0.2, 0.0), 1.0)
    return scale * max(length_m, 0.55)


def body_box(pose: Pose, shape: tuple[int, ...]) -> Box:
    """The visible joints with flesh on them, within a frame of this shape."""
    (left, right), (top, bottom) = _extents(pose, shape[1], shape[0])
    return Box(left, top, right, bottom)


@kernel
def _extents(pose: Pose, columns: int, rows: int) -> tuple[tuple[float, float], tuple[float, float]]:
    scale = pixels_per_metre(pose)
    return _extent(pose, 0, scale, columns), _extent(pose, 1, scale, rows)


@kernel
def _extent(pose: Pose, axis: int, scale: float, limit: int) -> tuple[float, float]:
    head = _level(pose, 0)[axis]
    low, high = head - 0.16 * scale, head + 0.16 * scale
    for joint in range(_COUNT):
        if pose.visibility[joint] > 0.2 or _IS_TRUNK[joint]:
            place = pose.points[joint, axis]
            low, high = min(low, place - 0.07 * scale), max(high, place + 0.07 * scale)
    low = min(max(low, 0.0), limit - 1)
    return low, min(max(high, low + 1), limit)


def is_in_frame(box: Box, crop: Crop) -> bool:
    """Of someone who has left, a sliver stays, and the network sees poses in the border that is repeated there."""
    return min(box.width, box.height) > 0.04 * crop.side


def is_found(estimate: Estimate, shape: tuple[int, ...], min_confidence: float) -> bool:
    return estimate.pose.confidence >= min_confidence and is_in_frame(body_box(estimate.pose, shape), estimate.crop)


@kernel
def body_centre(pose: Pose) -> tuple[float, float]:
    """The middle of the head, trunk and legs. The arms swing, so they have no say."""
    check_pose(pose)
    total = across = down = 0.0
    for level in range(len(_SPINE)):
        x, y, visibility = _level(pose, level)
        weight = min(2 * visibility, 1.0) + 0.01
        total, across, down = total + weight, across + weight * x, down + weight * y
    return across / total, down / total


@kernel
def clothing(pose: Pose, colour: Pixels) -> Floats:
    """The mean colours of the trunk and of the thighs, shape (2, 3), each from a grid of twelve points."""
    check_pose(pose)
    rows, columns, channels = colour.shape
    colours, place = np.zeros((2, channels)), np.empty(2, np.int64)
    for part in range(2):
        upper, lower = _SPINE[part + 1], _SPINE[part + 2]
        for down in (0.2, 0.4, 0.6, 0.8):
            for across in (0.1, 0.5, 0.9):
                for axis in range(2):
                    at = pose.points[:, axis]
                    left = (1 - down) * at[upper[0]] + down * at[lower[0]]
                    right = (1 - down) * at[upper[1]] + down * at[lower[1]]
                    place[axis] = (1 - across) * left + across * right
                row, column = max(min(place[1], rows - 1), 0), max(min(place[0], columns - 1), 0)
                for channel in range(channels):
                    colours[part, channel] += colour[row, column, channel] / 12
    return colours


def is_same_body(one: Pose, other: Pose, length: float) -> bool:
    """Two readings of one person agree on the whole, whichever side each calls left, or on head and shoulders."""
    return _upper_distance(one, other) < 0.08 * length or min(_distances(one, other, _MAIN)) < 0.11 * length


def faces_other_way(one: Pose, other: Pose) -> bool:
    """Whether the trunks are much more alike once left and right have changed places."""
    as_labelled, swapped = _distances(one, other, _TRUNK)
    return swapped <= 0.5 * as_labelled


@kernel
def _upper_distance(one: Pose, other: Pose) -> float:
    check_pose(one)
    check_pose(other)
    total = 0.0
    for level in range(2):
        mine, theirs = _level(one, level), _level(other, level)
        total += hypot(mine[0] - theirs[0], mine[1] - theirs[1])
    return total / 2


@kernel
def _distances(one: Pose, other: Pose, joints: Ints) -> tuple[float, float]:
    """Mean pixels between the joints that both show: as they are labelled, and with left and right swapped."""
    check_pose(one)
    check_pose(other)
    sums, weights = np.zeros(2), np.zeros(2)
    for joint in joints:
        for way, twin in enumerate((joint, _MIRRORED[joint])):
            weight, mine, theirs = min(one.visibility[joint], other.visibility[twin]) + 0.02, one.points, other.points
            sums[way] += weight * hypot(mine[joint, 0] - theirs[twin, 0], mine[joint, 1] - theirs[twin, 1])
            weights[way] += weight
    return sums[0] / weights[0], sums[1] / weights[1]


@kernel
def limb_shift(one: Pose, other: Pose) -> float:
    """The most pixels by which a main joint that both show has moved."""
    check_pose(one)
    check_pose(other)
    most = 0.0
    for joint in _MAIN:
        shift = hypot(one.points[joint, 0] - other.points[joint, 0], one.points[joint, 1] - other.points[joint, 1])
        most = max(most, shift * float(min(one.visibility[joint], other.visibility[joint])))
    return most


def turned(pose: Pose) -> Pose:
    """The same outline read as facing the other way: left and right change places, and so do near and far."""
    points, world, visibility, confidence = pose
    return Pose(points[_MIRRORED], world[_MIRRORED] * (1, 1, -1), visibility[_MIRRORED], confidence)
