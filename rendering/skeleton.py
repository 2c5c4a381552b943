"""From joint angles to joint positions. Lengths are shares of standing height, after Drillis and Contini, 1966."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pipeline.arrays import Floats

UPPER_ARM, FOREARM, HAND = 0.18, 0.146, 0.065
THIGH, SHIN = 0.245, 0.246
TRUNK = 0.288
SOLE_RADIUS = 0.016


class Arm(NamedTuple):
    """Degrees from hanging straight down. The forearm bends forward by `elbow`, and further sideways by `wave`."""

    forward: float = 0.0
    sideways: float = 7.0
    elbow: float = 10.0
    wave: float = 0.0


class Leg(NamedTuple):
    """Degrees. `toe` tilts the foot up from the horizontal. `planted` is this foot's share in holding the spot."""

    forward: float = 1.0
    sideways: float = 2.0
    knee: float = 3.0
    toe: float = 0.0
    planted: float = 0.5


class Trunk(NamedTuple):
    """`lean` is forward and `twist` brings the right shoulder forward, in degrees. `lift` is height in the air."""

    lean: float = 1.0
    twist: float = 0.0
    lift: float = 0.0


class Pose(NamedTuple):
    trunk: Trunk = Trunk()
    left_arm: Arm = Arm()
    right_arm: Arm = Arm()
    left_leg: Leg = Leg()
    right_leg: Leg = Leg()


def blend(first: Pose, second: Pose, share: float) -> Pose:
    """The pose that lies `share` of the way from the first to the second."""
    trunk, left_arm, right_arm, left_leg, right_leg = (
        [x + share * (y - x) for x, y in zip(a, b, strict=True)] for a, b in zip(first, second, strict=True)
    )
    return Pose(Trunk(*trunk), Arm(*left_arm), Arm(*right_arm), Leg(*left_leg), Leg(*right_leg))


def ease(share: float) -> float:
    """From 0 to 1 with the minimum-jerk profile of human reaching; constant outside that range."""
    share = min(max(share, 0.0), 1.0)
    return share**3 * (10 - 15 * share + 6 * share**2)


@dataclass(frozen=True, slots=True)
class Joints:
    """Points as (forward, up, to the figure's right), from the spot of ground that it stands on. Left side first."""

    spine: Floats
    """Pelvis, base of the neck, centre of the head, and the middle of the face; shape (4, 3)."""
    arms: Floats
    """Shoulder, elbow, wrist and fingers; shape (side, 4, 3)."""
    legs: Floats
    """Hip, knee, ankle, heel and toe; shape (side, 5, 3)."""


def locate_joints(pose: Pose) -> Joints:
    lean, twist, lift = pose.trunk
    neck = -TRUNK * _direction(-lean)
    head = neck - 0.115 * _direction(-0.8 * lean - 5)
    spine = np.array([np.zeros(3), neck, head, head + 0.014 * _direction(55 - 0.8 * lean)])
    across = np.array([math.sin(math.radians(twist)), 0, math.cos(math.radians(twist))])
    arms = np.array(
        [_arm(arm, 0.95 * neck + 0.1 * side * across, side) for side, arm in ((-1, pose.left_arm), (1, pose.right_arm))]
    )
    legs = np.array([_leg(pose.left_leg, -1), _leg(pose.right_leg, 1)])
    anchor = pose.left_leg.planted * legs[0, 2, 0] + pose.right_leg.planted * legs[1, 2, 0]
    shift = np.array([-anchor, lift + SOLE_RADIUS - legs[:, 3:, 1].min(), 0])
    return Joints(spine + shift, arms + shift, legs + shift)


def _direction(forward: float, sideways: float = 0.0) -> Floats:
    """Straight down, swung forward and then to the right."""
    a, b = math.radians(forward), math.radians(sideways)
    return np.array([math.sin(a), -math.cos(a) * math.cos(b), math.cos(a) * math.sin(b)])


def _arm(arm: Arm, shoulder: Floats, side: int) -> list[Floats]:
    elbow = shoulder + UPPER_ARM * _direction(arm.forward, side * arm.sideways)
    forearm = _direction(arm.forward + arm.elbow, side * (arm.sideways + arm.wave))
    return [shoulder, elbow, elbow + FOREARM * forearm, elbow + (FOREARM + HAND) * forearm]


def _leg(leg: Leg, side: int) -> list[Floats]:
    hip = np.array([0, 0, 0.046 * side])
    knee = hip + THIGH * _direction(leg.forward, side * leg.sideways)
    ankle = knee + SHIN * _direction(leg.forward - leg.knee, side * leg.sideways)
    sole, along = ankle + 0.023 * _direction(leg.toe), _direction(90 + leg.toe)
    return [hip, knee, ankle, sole - 0.018 * along, sole + 0.09 * along + (0, 0, 0.018 * side)]
