"""BlazePose (Bazarevsky et al. 2020): a detector that places crops, and a network that finds the joints in one."""

from math import atan2, cos, hypot, sin
from typing import NamedTuple

import cv2
import numpy as np

from pipeline.actors.patches import halve
from pipeline.actors.person.joints import MAIN
from pipeline.actors.person.runtime import Network
from pipeline.actors.view import Box, Pose
from pipeline.arrays import Array, Floats, Pixels

_DETECTOR = Network(
    "pose_detection.tflite",
    "9ba9dd3d42efaaba86b4ff0122b06f29c4122e756b329d89dca1e297fd8f866c",
    outputs=(0, 1),
    black=-1.0,
)
_LANDMARKS = Network(
    "pose_landmark_full.tflite",
    "e9a5c5cb17f736fafd4c2ec1da3b3d331d6edbe8a0d32395855aeb2cdfd64b9f",
    outputs=(0, 1, 3, 4),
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
_HEAT_PX, _HEAT_REACH = 64, np.arange(-3, 4)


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
    landmarks, presence, heat, world = _LANDMARKS.run(_cut(colour, crop, _LANDMARKS_PX, cv2.BORDER_REPLICATE))
    landmarks, world = landmarks.reshape(-1, 5), world.reshape(-1, 3)[:33].astype(np.float64)
    places, peaks = _refine(landmarks[:35, :2] / _LANDMARKS_PX, heat)
    points = crop.to_frame(places)
    world[:, :2] = world[:, :2] @ crop.rotation.T
    is_inside = ((points[:33] >= 0) & (points[:33] <= colour.shape[1::-1])).all(axis=1)
    visibility = _sigmoid(landmarks[:33, 3]) * np.where(is_inside, 1.0, 0.1)
    # Half a joint of low heat is added, so that one or two lucky joints cannot make a clear pose.
    clarity = float((visibility[MAIN] @ peaks[MAIN] + 0.15) / (visibility[MAIN].sum() + 0.5))
    pose = Pose(points[:33], world, visibility, float(presence[0]))
    return Estimate(pose, Crop.aligned(points[33], points[34]), clarity)


def _refine(places: Floats, heat: Floats) -> tuple[Floats, Floats]:
    """Each place moved to the centre of the heat around it, as MediaPipe does, and the heat right beside it."""
    cells = (places * _HEAT_PX).astype(int)[:, :, None] + _HEAT_REACH
    within = cells.clip(0, _HEAT_PX - 1)
    is_real = cells == within
    near = _sigmoid(heat[within[:, 1, :, None], within[:, 0, None, :], np.arange(len(places))[:, None, None]])
    near *= is_real[:, 1, :, None] & is_real[:, 0, None, :]
    profiles = np.stack([near.sum(axis=1), near.sum(axis=2)], axis=1) + 1e-9
    centres = (profiles * cells).sum(axis=2) / profiles.sum(axis=2) / _HEAT_PX
    is_hot = near.max(axis=(1, 2)) >= 0.5
    return np.where(is_hot[:, None], centres, places), near[:, 2:5, 2:5].max(axis=(1, 2))


def detect_people(colour: Pixels, region: Crop) -> list[Detection]:
    """Each person whose head is in the region, the surest first."""
    boxes, logits = _DETECTOR.run(_cut(colour, region, _DETECTOR_PX, cv2.BORDER_CONSTANT))
    scores = _sigmoid(logits[:, 0])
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


def _sigmoid(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(logits.astype(np.float64) / 2)
