"""Depth-camera skeletons as the steps that a video of them would have given."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.everyday.footage import read_rows
from pipeline.arrays import Array, Floats, squared_distances, unit_rows
from pipeline.features.pose import HIPS, PLACE, SHOULDERS, VELOCITY, VISIBILITY, WORLD, WORLD_VELOCITY
from pipeline.learning.examples import Track

LABELS = {
    "sit-down": ["sit_down", "stand_to_sit"],
    "stand-up": ["stand_up", "sit_to_stand"],
    "walk": ["walk_around", "carry"],
    "bend": ["bend", "pick_up_one_hand", "pick_up_two_hands"],
    "wave-one-hand": ["wave", "high_arm_wave"],
    "wave-two-hands": ["two_hand_wave"],
    "clap": ["clap", "hand_clap"],
    "punch": ["boxing", "forward_punch", "side_boxing"],
    "march": ["walk"],
    "jog": ["jog", "jogging"],
}
"""Other actions keep their own names. UTD's walking and all jogging are on the spot."""
_RENAMED = {old: new for new, olds in LABELS.items() for old in olds}
_REPEATED = {"punch", "clap", "wave-one-hand", "wave-two-hands"}
STEP_S = 0.08
_LIMBS = [
    (1, 3, 0.25),
    (2, 4, 0.25),
    (3, 5, 0.23),
    (4, 6, 0.23),
    (7, 9, 0.39),
    (8, 10, 0.39),
    (9, 11, 0.37),
    (10, 12, 0.37),
]
"""Each bone's joints, and its length in the pose network's body, in metres."""


class FlowLender:
    """Made-up joints have no picture, so they borrow the flow of the real step whose joints are most like them."""

    def __init__(self, real_steps: Array) -> None:
        self._real = real_steps[np.random.default_rng(0).permutation(len(real_steps))[:12_000]]
        self._keys = _flow_key(self._real["pose"])

    def steps(self, pose: Floats) -> Array:
        steps: Array = self._real[squared_distances(_flow_key(pose), self._keys).argmin(axis=1)]
        steps["pose"] = pose
        return steps


def speeds(places: Floats) -> Floats:
    """Over two steps, as the pose features measure them."""
    later = np.maximum(np.arange(len(places)), 2).clip(max=len(places) - 1)
    each: Floats = (places[later] - places[later - 2]) / (2 * STEP_S)
    return each


def skeletons(data: Path, lender: FlowLender, per_label: int) -> Iterator[tuple[str, str, Track]]:
    """Label, source and track, each from a random heading. A label with few recordings repeats them."""
    random = np.random.default_rng(0)
    by_label: dict[str, list[dict[str, str]]] = {}
    for row in read_rows(data / "skeletons/labels.csv"):
        by_label.setdefault(_RENAMED.get(row["label"], row["label"]), []).append(row)
    with np.load(data / "skeletons/joints.npz") as joints:
        for label, rows in by_label.items():
            count = per_label if label in LABELS or label == "squat" else max(per_label // 8, 4)
            for index in np.resize(random.permutation(len(rows)), count):
                recorded = joints[rows[index]["key"]].astype(np.float32)
                recorded = _kept_up(recorded) if label in _REPEATED and random.random() < 0.7 else recorded
                # From the side, a clap looks like any other use of the hands.
                pose = _steps(recorded, float(rows[index]["fps"]), 45 if label == "clap" else 110, random)
                steps = lender.steps(pose)
                yield label, f"skeletons/{rows[index]['subject']}", Track(STEP_S * np.arange(len(pose)), steps)


def _kept_up(joints: Floats) -> Floats:
    """A recording begins and ends with the arms down. This goes to and fro through the part between."""
    height = -(joints[:, 5:7, 1].min(axis=1) - joints[:, HIPS, 1].mean(axis=1))
    raised = np.flatnonzero(height > (height.min() + 2 * np.median(height[height > height.mean()])) / 3)
    middle = joints[raised[0] : raised[-1] + 1] if len(raised) > 6 else joints
    return np.concatenate([middle, middle[::-1], middle])


def _flow_key(pose: Floats) -> Floats:
    limbs = pose[..., VELOCITY] - (0.7, 0) * pose[:, HIPS, VELOCITY].mean(axis=1, keepdims=True)
    return np.hstack(
        [2 * np.arcsinh(3 * limbs).reshape(len(pose), -1), pose[..., PLACE].reshape(len(pose), -1)], dtype="f4"
    )


def _steps(joints: Floats, fps: float, max_turn_deg: float, random: np.random.Generator) -> Floats:
    from scipy.ndimage import gaussian_filter1d, map_coordinates

    places = np.arange(0, len(joints) - 1, STEP_S * fps * random.uniform(0.85, 1.25))
    smooth = gaussian_filter1d(joints, 0.04 * fps, axis=0, mode="nearest").reshape(len(joints), -1)
    joints = np.stack([map_coordinates(column, [places], order=1) for column in smooth.T], axis=1).reshape(-1, 13, 3)
    turn, tilt = np.radians([random.uniform(-max_turn_deg, max_turn_deg), random.uniform(-5, 20)])
    about_y = np.array([[np.cos(turn), 0, np.sin(turn)], [0, 1, 0], [-np.sin(turn), 0, np.cos(turn)]])
    about_x = np.array([[1, 0, 0], [0, np.cos(tilt), -np.sin(tilt)], [0, np.sin(tilt), np.cos(tilt)]])
    joints = joints @ (about_x @ about_y).T
    body = _retargeted(joints)
    # The network's joints wander, most of all in depth.
    noise = gaussian_filter1d(random.normal(size=body.shape), 2, axis=0, mode="wrap") + 0.4 * random.normal(
        size=(13, 3)
    )
    world = body + noise * (0.02, 0.02, 0.07)
    picture = (body + 0.015 * noise + joints[:, HIPS].mean(axis=1, keepdims=True))[..., :2]
    steps = np.ones((len(body), 13, VISIBILITY + 1), np.float32)
    steps[..., WORLD], steps[..., PLACE] = world, picture - picture[:, HIPS].mean(axis=1, keepdims=True)
    steps[..., WORLD_VELOCITY], steps[..., VELOCITY] = speeds(world), speeds(picture)
    steps[:, 1:, VISIBILITY] = side_visibility(body, random)
    return steps


def side_visibility(world: Floats, random: np.random.Generator) -> Floats:
    """Of the joints below the head. Seen from the side, the far arm and leg are mostly hidden."""
    far = unit_rows(world[:, 1] - world[:, 2])[:, 2:] * np.tile([1, -1], 6)
    hidden: Floats = np.clip(far - 0.6, 0, 1) * np.repeat([0, 2.2, 2, 0, 1.2, 0.8], 2) * random.uniform(0.3, 1)
    return 1 - hidden


def _retargeted(joints: Floats) -> Floats:
    """The same directions with the pose network's bones, about the hips."""
    neck, pelvis = joints[:, SHOULDERS].mean(axis=1), joints[:, HIPS].mean(axis=1)
    body, sides = np.zeros_like(joints), np.array([[1], [-1]])
    own_neck = 0.48 * unit_rows(neck - pelvis)
    body[:, 0] = own_neck + 0.18 * unit_rows(joints[:, 0] - neck)
    body[:, SHOULDERS] = own_neck[:, None] + 0.16 * sides * unit_rows(joints[:, 1] - joints[:, 2])[:, None]
    body[:, HIPS] = 0.11 * sides * unit_rows(joints[:, 7] - joints[:, 8])[:, None]
    for start, end, length_m in _LIMBS:
        body[:, end] = body[:, start] + length_m * unit_rows(joints[:, end] - joints[:, start])
    return body
