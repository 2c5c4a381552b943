"""BlazePose (Bazarevsky et al. 2020): a detector that places crops, and a network that finds the joints in one."""

from math import atan2, cos, exp, hypot, sin
from typing import NamedTuple

import cv2
import numpy as np

from pipeline.actors.person.joints import MAIN, NAMES
from pipeline.actors.person.runtime import Network
from pipeline.actors.view import Box, Pose
from pipeline.arrays import Array, Floats, Pixels
from pipeline.kernels import kernel
from pipeline.video.canvas import halve

DETECTOR = Network(
    "pose_detection",
    "9ba9dd3d42efaaba86b4ff0122b06f29c4122e756b329d89dca1e297fd8f866c",
    outputs=(441, 429),
    int8_start=36,
    int8_ends=(367,),
    black=-1.0,
)
LANDMARKS = Network(
    "pose_landmark_full",
    "e9a5c5cb17f736fafd4c2ec1da3b3d331d6edbe8a0d32395855aeb2cdfd64b9f",
    outputs=(337, 342, 298, 339),
    int8_start=205,
    int8_ends=(219, 229, 254, 272, 300),
    black=0.0,
)
_DETECTOR_PX, _LANDMARKS_PX = 224, 256
_ANCHORS = np.concatenate(
    [
        np.repeat((np.mgrid[:cells, :cells][::-1].reshape(2, -1).T + 0.5) / cells, count, axis=0)
        for cells, count in ((28, 2), (14, 2), (7, 6))
    ]
)
_CROP_MARGIN = 1.25
_MIN_DETECTION = 0.35
_BRIGHT, _MAX_GAIN = 160, 3.0
_HEAT_PX = 64
_MAIN, _JOINTS, _POINTS = tuple(MAIN), len(NAMES), 39
"""After the joints, the network gives the two points of `Crop.aligned`, and four that are not used."""


class Crop(NamedTuple):
    """A square of the frame. The network expects the hips in its middle and the head towards its top."""

    x: float
    y: float
    side: float
    angle: float = 0.0
    """Radians by which its top is turned clockwise."""

    @classmethod
    def around(cls, box: Box, margin: float, angle: float = 0.0) -> "Crop":
        return cls(*box.centre, margin * box.long_side, angle)

    @classmethod
    def aligned(cls, hips: Floats, top: Floats) -> "Crop":
        """From the two points by which both networks describe a circle around the body."""
        (x, y), (across, down) = hips.tolist(), (top - hips).tolist()
        return cls(x, y, max(2 * _CROP_MARGIN * hypot(across, down), 4.0), atan2(across, -down))

    @property
    def rotation(self) -> Floats:
        return np.array([[cos(self.angle), -sin(self.angle)], [sin(self.angle), cos(self.angle)]])

    def shifted(self, x: float, y: float) -> "Crop":
        return Crop(self.x + x, self.y + y, self.side, self.angle)

    def to_frame(self, points: Floats) -> Floats:
        """Points that run from 0 to 1 across the crop, in pixels of the frame."""
        placed: Floats = (points - 0.5) @ (self.side * self.rotation.T) + (self.x, self.y)
        return placed


class Estimate(NamedTuple):
    pose: Pose
    crop: Crop
    """Where the network would look next."""
    clarity: float
    """The mean heat at the visible joints: about 0.6 on people, and under 0.45 on cars and furniture.

    The network's own score cannot tell these apart. It was trained on crops that a detector had already accepted.
    """

    @property
    def quality(self) -> float:
        """For choosing between two readings of one body."""
        return self.clarity + 0.2 * self.pose.confidence


class Detection(NamedTuple):
    score: float
    head: Floats
    crop: Crop


def estimate_pose(colour: Pixels, crop: Crop) -> Estimate:
    """The joints of whoever fills the crop. The confidence is the network's score that someone does."""
    landmarks, presence, heat, world = LANDMARKS.run(landmarks_input(colour, crop))
    points, world, visibility, clarity = _read_joints(landmarks, heat, world, Crop(*map(float, crop)), colour.shape[:2])
    pose = Pose(points[:_JOINTS], world, visibility, float(presence[0]))
    return Estimate(pose, Crop.aligned(points[_JOINTS], points[_JOINTS + 1]), clarity)


@kernel
def _read_joints(
    landmarks: Floats, heat: Floats, world: Floats, crop: Crop, shape: tuple[int, ...]
) -> tuple[Floats, Floats, Floats, float]:
    """The network's outputs for a crop, as points in the frame, points in metres, visibilities and clarity."""
    if heat.shape != (_HEAT_PX, _HEAT_PX, _POINTS) or len(landmarks) != 5 * _POINTS or len(world) != 3 * _POINTS:
        raise ValueError("These are not the pose network's outputs.")
    (x, y, side, angle), (rows, columns) = crop, shape
    points, metres, visibility = np.empty((_JOINTS + 2, 2)), np.empty((_JOINTS, 3)), np.empty(_JOINTS)
    # Half a joint of low heat is added, so that one or two lucky joints cannot make a clear pose.
    clarity, weight, cosine, sine = 0.15, 0.5, cos(angle), sin(angle)
    for joint in range(len(points)):
        across, down, peak = _refine(heat[..., joint], landmarks[5 * joint], landmarks[5 * joint + 1])
        across, down = side * (across - 0.5), side * (down - 0.5)
        points[joint] = at_x, at_y = x + cosine * across - sine * down, y + sine * across + cosine * down
        if joint < _JOINTS:
            across, down, away = world[3 * joint], world[3 * joint + 1], world[3 * joint + 2]
            metres[joint] = cosine * across - sine * down, sine * across + cosine * down, np.float64(away)
            is_inside = 0 <= at_x <= columns and 0 <= at_y <= rows
            visibility[joint] = _sigmoid(landmarks[5 * joint + 3]) * (1.0 if is_inside else 0.1)
            if joint in _MAIN:
                clarity, weight = clarity + visibility[joint] * peak, weight + visibility[joint]
    return points, metres, visibility, clarity / weight


@kernel
def _refine(heat: Floats, x_px: float, y_px: float) -> tuple[float, float, float]:
    """A joint moved to the centre of the heat around it, as MediaPipe does, and the heat right beside it.

    The result runs from 0 to 1 across the crop.
    """
    x, y = x_px / _LANDMARKS_PX, y_px / _LANDMARKS_PX
    at_column, at_row = int(x * _HEAT_PX), int(y * _HEAT_PX)
    total = columns = rows = hottest = peak = 0.0
    for row in range(max(at_row - 3, 0), min(at_row + 4, _HEAT_PX)):
        for column in range(max(at_column - 3, 0), min(at_column + 4, _HEAT_PX)):
            value = _sigmoid(heat[row, column])
            total, columns, rows, hottest = (
                total + value,
                columns + value * column,
                rows + value * row,
                max(hottest, value),
            )
            if abs(row - at_row) <= 1 and abs(column - at_column) <= 1:
                peak = max(peak, value)
    return (columns / total / _HEAT_PX, rows / total / _HEAT_PX, peak) if hottest >= 0.5 else (x, y, peak)


def detect_people(colour: Pixels, region: Crop) -> list[Detection]:
    """Each person whose head is in the region, the surest first."""
    boxes, logits = DETECTOR.run(detector_input(colour, region))
    scores = 0.5 + 0.5 * np.tanh(logits[:, 0].astype(np.float64) / 2)
    kept = np.flatnonzero(scores > _MIN_DETECTION)
    scores, boxes = scores[kept], boxes[kept].reshape(-1, 6, 2) / _DETECTOR_PX
    head_sides, points = boxes[:, 1, 0], boxes[:, [0, 2, 3]] + _ANCHORS[kept, None]
    people = []
    while scores.any():
        best = scores.argmax()
        is_same = np.linalg.norm(points[:, 0] - points[best, 0], axis=1) <= 0.5 * abs(head_sides[best])
        head, hips, top = region.to_frame(np.average(points, axis=0, weights=scores * is_same))
        people.append(Detection(float(scores[best]), head, Crop.aligned(hips, top)))
        scores[is_same] = 0
    return people


def landmarks_input(colour: Pixels, crop: Crop) -> Pixels:
    return _cut(colour, crop, _LANDMARKS_PX, cv2.BORDER_REPLICATE)


def detector_input(colour: Pixels, region: Crop) -> Pixels:
    return _cut(colour, region, _DETECTOR_PX, cv2.BORDER_CONSTANT)


def _cut(colour: Pixels, crop: Crop, side_px: int, border: int) -> Pixels:
    """The crop as upright RGB, brightened if it is dark."""
    source: Array = colour
    step, centre = crop.side / side_px, np.array([crop.x, crop.y])
    while step >= 3 and min(source.shape[:2]) >= 2:
        source, step, centre = halve(source), step / 2, centre / 2
    linear = step * crop.rotation
    matrix = np.column_stack([linear, centre - 0.5 - linear.sum(axis=1) * (side_px - 1) / 2])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    upright = cv2.warpAffine(source, matrix, (side_px, side_px), flags=flags, borderMode=border)
    rgb: Array = cv2.cvtColor(upright, cv2.COLOR_BGR2RGB)
    brightest = int(rgb[::8, ::8].max())
    if brightest < _BRIGHT:
        rgb = cv2.convertScaleAbs(rgb, alpha=min(_BRIGHT / (brightest + 1), _MAX_GAIN))
    return rgb


@kernel
def _sigmoid(logit: float) -> float:
    return 1 / (1 + exp(-max(logit, -30.0)))
