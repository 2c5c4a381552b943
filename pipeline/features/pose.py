"""`pose`: the directions of a person's bones, and how their joints move.

Directions are taken in three frames of reference: the trunk's, which no viewpoint changes; the room's, turned so that
the person faces front; and the picture's, where the network is most exact.
"""

from collections import deque
from statistics import median

import numpy as np

from pipeline.actors.person import joints
from pipeline.actors.person.body import pixels_per_metre
from pipeline.actors.view import View
from pipeline.arrays import Array, Floats, NamedArrays, unit_rows
from pipeline.features.interface import Augmentation, Describer, Features, Step
from pipeline.parameters import Seconds

HEAD, SHOULDERS, HIPS, LEGS = 0, slice(1, 3), slice(7, 9), slice(9, 13)
"""Rows of a step: the head, then the left and right shoulder, elbow, wrist, hip, knee and ankle."""
WORLD, WORLD_VELOCITY, PLACE, VELOCITY, VISIBILITY = slice(0, 3), slice(3, 6), slice(6, 8), slice(8, 10), 10
"""Its columns, in metres and seconds. `PLACE` is from the hips, and like `VELOCITY` it is measured in the picture."""
MIRRORED = [0, 2, 1, 4, 3, 6, 5, 8, 7, 10, 9, 12, 11]

_FROM_BLAZEPOSE = np.eye(len(joints.NAMES))[joints.MAIN]
_FROM_BLAZEPOSE[HEAD] = np.eye(len(joints.NAMES))[joints.EARS].mean(axis=0)
_LIMB_ENDS = [3, 4, 5, 6, 9, 10, 11, 12]
_JOINT = np.eye(len(MIRRORED), dtype=np.float32)
_NECK, _PELVIS = _JOINT[SHOULDERS].mean(axis=0), _JOINT[HIPS].mean(axis=0)
_BONES = np.vstack([_JOINT[_LIMB_ENDS] - _JOINT[[1, 2, 3, 4, 7, 8, 9, 10]], _NECK - _PELVIS, _JOINT[HEAD] - _NECK])
"""Times the joints, this gives the upper arms, forearms, thighs, shins, trunk and neck."""
_LIMBS, _TRUNK = slice(8), 8
_BONE_LENGTHS_M = np.array([0.27, 0.27, 0.24, 0.24, 0.4, 0.4, 0.38, 0.38, 0.48, 0.2], np.float32)[:, None]
_ACROSS = _JOINT[1] - _JOINT[2] + _JOINT[7] - _JOINT[8]
_UP = np.array([0, -1, 0], np.float32)
_PAIRS = np.triu_indices(len(MIRRORED))
_ENDS = np.cumsum([30, 24, 20, 20, 26, 52]).tolist()
"""Where each statistic ends, in the order of `encode`."""


class PoseFeatures(Features):
    kind = "pose"
    needs_pose = True

    augmentations: tuple[Augmentation, ...] = (
        Augmentation(turn_deg=45, pace=1.25),
        Augmentation(turn_deg=-45, pace=0.8),
        Augmentation(hides_legs=True),
    )
    lag_s: Seconds = 0.12
    """Velocities are measured since the latest frame that is at least this much older."""

    def describer(self) -> Describer:
        return _JointDescriber(self.lag_s)

    def mirror(self, steps: Array) -> Array:
        mirrored = steps[:, MIRRORED]
        mirrored[..., [WORLD.start, WORLD_VELOCITY.start, PLACE.start, VELOCITY.start]] *= -1
        return mirrored

    def augment(self, steps: Array, change: Augmentation) -> Array:
        turn, tilt = np.radians([change.turn_deg, change.tilt_deg])
        about_y = np.array([[np.cos(turn), 0, np.sin(turn)], [0, 1, 0], [-np.sin(turn), 0, np.cos(turn)]])
        about_x = np.array([[1, 0, 0], [0, np.cos(tilt), -np.sin(tilt)], [0, np.sin(tilt), np.cos(tilt)]])
        rotation, changed = (about_x @ about_y).T, steps.copy()
        for in_room, in_picture in ((WORLD, PLACE), (WORLD_VELOCITY, VELOCITY)):
            changed[..., in_room] = steps[..., in_room] @ rotation
            # The picture has no depth, so that is borrowed from the network's joints in metres.
            with_depth = np.concatenate([steps[..., in_picture], steps[..., in_room][..., 2:]], axis=-1)
            changed[..., in_picture] = with_depth @ rotation[:, :2]
        changed[..., WORLD_VELOCITY] *= change.pace
        changed[..., VELOCITY] *= change.pace
        if change.hides_legs:
            changed[:, LEGS, VISIBILITY] = 0
        return changed

    def speeds(self, steps: Array) -> Floats:
        """Of the three fastest joints."""
        each = np.linalg.norm(steps[..., VELOCITY], axis=2) * _seen(steps)[..., 0]
        fastest: Floats = np.sort(each, axis=1)[:, -3:].mean(axis=1)
        return fastest

    def encode(self, arrays: NamedArrays, steps: Array) -> Floats:
        count, seen = len(steps), _seen(steps)
        # The network guesses hidden joints, and often well, so their bones still count a little.
        trust = np.ones((count, len(_BONES), 1), np.float32)
        trust[:, _LIMBS] = 0.25 + 0.75 * seen[:, _LIMB_ENDS]
        bones, across = unit_rows(_BONES @ steps[..., WORLD]), _ACROSS @ steps[..., WORLD]
        in_room = bones @ _axes(across, np.broadcast_to(_UP, across.shape)) * trust
        on_trunk = (bones @ trunk_axes(steps) * trust)[:, _LIMBS]
        flat = _BONES @ steps[..., PLACE] / _BONE_LENGTHS_M
        # A bone that points at the camera has no direction in the picture, and stays short.
        flat *= trust / np.maximum(np.linalg.norm(flat, axis=2, keepdims=True), 0.7)
        velocity = np.arcsinh(2 * steps[..., VELOCITY]) * (seen / 2)
        each_way = np.maximum(np.concatenate([velocity, -velocity], axis=1), 0)
        rising = velocity[..., 1]
        parts = in_room, on_trunk, flat, flat**2, velocity, each_way**2, rising[:, _PAIRS[0]] * rising[:, _PAIRS[1]]
        return np.hstack([part.reshape(count, -1) for part in parts], dtype=np.float32)

    def embed(self, arrays: NamedArrays, pooled: Floats) -> Floats:
        """Two unrelated actions are about 1 apart."""
        in_room, on_trunk, flat, flat_squared, velocity, each_way_squared, products = (
            pooled[0, start:end] for start, end in zip([0, *_ENDS], [*_ENDS, None], strict=True)
        )
        rising = velocity[1::2]
        # Which joints rise and sink together tells a jump from a wave, and a skip from a run.
        covariances = products - rising[_PAIRS[0]] * rising[_PAIRS[1]]
        return np.concatenate(
            [
                0.17 * in_room,
                0.12 * on_trunk,
                0.42 * pooled[1, : _ENDS[0]],
                0.13 * flat,
                0.40 * np.sqrt(np.maximum(flat_squared - flat**2, 0)),
                0.24 * velocity,
                0.30 * np.sqrt(np.maximum(each_way_squared, 0)),
                0.16 * np.copysign(np.sqrt(np.abs(covariances)), covariances),
            ]
        )


def trunk_axes(steps: Array) -> Floats:
    """Columns that point to the person's left, up their trunk and forward, shape (step, 3, 3)."""
    return _axes(_ACROSS @ steps[..., WORLD], unit_rows(_BONES[_TRUNK] @ steps[..., WORLD]))


def _seen(steps: Array) -> Floats:
    seen: Floats = np.minimum(1.6 * steps[..., VISIBILITY, None], 1)
    return seen


def _axes(across: Floats, up: Floats) -> Floats:
    """Columns that point left, up and forward, shape (step, 3, 3)."""
    left = unit_rows(across - (across * up).sum(axis=1, keepdims=True) * up)
    forward = left[:, [1, 2, 0]] * up[:, [2, 0, 1]] - left[:, [2, 0, 1]] * up[:, [1, 2, 0]]
    return np.stack([left, up, forward], axis=2)


class _JointDescriber(Describer):
    """The first views have no past, so they wait, and share the first velocity that can be measured."""

    def __init__(self, lag_s: float) -> None:
        self._lag_s = lag_s
        self._past: deque[tuple[float, Floats, Floats]] = deque()
        self._scales: deque[float] = deque(maxlen=15)
        self._waiting: list[Step] = []

    def push(self, view: View) -> list[Step]:
        pose, past = view.pose, self._past
        assert pose is not None
        self._scales.append(pixels_per_metre(pose))
        scale, world = max(median(self._scales), 1e-3), _FROM_BLAZEPOSE @ pose.world
        points = _FROM_BLAZEPOSE @ pose.points + (view.pair.drift_x, view.pair.drift_y)
        values = np.zeros((len(points), VISIBILITY + 1), np.float32)
        values[:, WORLD], values[:, PLACE] = world, (points - _PELVIS @ points) / scale
        values[:, VISIBILITY] = pose.visibility[joints.MAIN]
        self._waiting.append(Step(view.time_s, values))
        past.append((view.time_s, world, points))
        while len(past) > 1 and past[1][0] <= view.time_s - self._lag_s:
            past.popleft()
        then_s, world_then, points_then = past[0]
        if (elapsed_s := view.time_s - then_s) < self._lag_s:
            return []
        steps, self._waiting = self._waiting, []
        for step in steps:
            step.values[:, WORLD_VELOCITY] = (world - world_then) / elapsed_s
            step.values[:, VELOCITY] = (points - points_then) / (scale * elapsed_s)
        return steps
