"""What a pose says about the body: its bounds, its length, and whether another pose is the same."""

import numpy as np

from pipeline.actors.person.blazepose import Crop, Estimate
from pipeline.actors.person.joints import ANKLES, EARS, HIPS, KNEES, MAIN, MIRRORED, SHOULDERS, TRUNK
from pipeline.actors.view import Box, Pose
from pipeline.arrays import Floats, Pixels

_SPINE = np.array([EARS, SHOULDERS, HIPS, KNEES, ANKLES])
_LENGTHS_M = np.array([0.32, 0.48, 0.38, 0.42])
"""What each level below the ears adds to the length of the body that the network assumes."""
_WITHIN = np.array(
    [np.kron((1 - down, down), (1 - across, across)) for down in (0.2, 0.4, 0.6, 0.8) for across in (0.1, 0.5, 0.9)]
)
"""Weights on four corners that give a grid of points between them."""


def pixels_per_metre(pose: Pose) -> float:
    weights = pose.visibility + 0.02
    both = np.hstack([pose.points, pose.world[:, :2]])
    spread = weights @ (both - weights @ both / weights.sum()) ** 2
    return float(np.sqrt(spread[:2].sum() / max(spread[2:].sum(), 1e-6)))


def body_length(pose: Pose) -> float:
    """Pixels from the top of the head to the last visible joint, were the body stretched out across the picture."""
    seen = np.clip(2 * pose.visibility[_SPINE[1:]].max(axis=1) - 0.2, 0, 1)
    seen[0] = 1
    return pixels_per_metre(pose) * max(float(seen @ _LENGTHS_M), 0.55)


def body_box(pose: Pose, shape: tuple[int, ...]) -> Box:
    """The visible joints with flesh on them, within a frame of this shape."""
    scale, is_seen = pixels_per_metre(pose), pose.visibility > 0.2
    is_seen[TRUNK] = True
    points, head = pose.points[is_seen], pose.points[EARS].mean(axis=0)
    low = np.minimum(points.min(axis=0) - 0.07 * scale, head - 0.16 * scale)
    high = np.maximum(points.max(axis=0) + 0.07 * scale, head + 0.16 * scale)
    low = np.clip(low, 0, (shape[1] - 1, shape[0] - 1))
    return Box(*low.tolist(), *np.clip(high, low + 1, shape[1::-1]).tolist())


def is_in_frame(box: Box, crop: Crop) -> bool:
    """Of someone who has left, a sliver stays, and the network sees poses in the border that is repeated there."""
    return min(box.width, box.height) > 0.04 * crop.side


def is_found(estimate: Estimate, shape: tuple[int, ...], min_confidence: float) -> bool:
    return estimate.pose.confidence >= min_confidence and is_in_frame(body_box(estimate.pose, shape), estimate.crop)


def body_centre(pose: Pose, box: Box) -> tuple[float, float]:
    """The middle of the head, trunk and legs that are in the box. The arms swing, so they have no say."""
    weights = np.minimum(2 * pose.visibility[_SPINE].max(axis=1), 1) + 0.01
    x, y = (weights @ pose.points[_SPINE].sum(axis=1) / (2 * weights.sum())).tolist()
    return min(max(x, box.left), box.right), min(max(y, box.top), box.bottom)


def clothing(pose: Pose, colour: Pixels) -> Floats:
    """The mean colours of the trunk and of the thighs, shape (2, 3)."""
    corners = pose.points[[TRUNK, [*HIPS, *KNEES]]]
    columns, rows = np.moveaxis((_WITHIN @ corners).astype(int), 2, 0)
    colours: Floats = colour[rows.clip(0, colour.shape[0] - 1), columns.clip(0, colour.shape[1] - 1)].mean(axis=1)
    return colours


def pose_distance(one: Pose, other: Pose) -> float:
    """Mean pixels between the joints that both show, whichever side each calls left."""
    return min(labelled_distance(one, other), labelled_distance(one, turned(other)))


def is_same_body(one: Pose, other: Pose, length: float) -> bool:
    """Two readings of one person agree on the whole, or at least on the head and shoulders."""
    upper = (one.points - other.points)[[EARS, SHOULDERS]].mean(axis=1)
    return bool(np.hypot(*upper.T).mean() < 0.08 * length) or pose_distance(one, other) < 0.11 * length


def labelled_distance(one: Pose, other: Pose, joints: list[int] = MAIN) -> float:
    weights = np.minimum(one.visibility, other.visibility)[joints] + 0.02
    return float(weights @ np.hypot(*(one.points - other.points)[joints].T) / weights.sum())


def turned(pose: Pose) -> Pose:
    """The same outline read as facing the other way: left and right change places, and so do near and far."""
    return Pose(pose.points[MIRRORED], pose.world[MIRRORED] * (1, 1, -1), pose.visibility[MIRRORED], pose.confidence)
