"""The repertoire: each action as a pose for every phase from 0 to 1."""

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from scipy.interpolate import CubicSpline

from rendering.skeleton import Arm, Leg, Pose, Trunk, blend, ease

Motion = Callable[[float], Pose]


@dataclass(frozen=True, slots=True)
class Action:
    pose: Motion
    cycle_s: float | None
    """None for an action that happens once, and fills the time that it is given."""
    frontal: bool = False
    """Best seen from the front, rather than from the side."""
    stride: float = 0.0
    """Ground covered in one cycle, in body heights."""


def _keyed(*keys: tuple[float, Pose]) -> Motion:
    """Ease from each (phase, pose) to the next."""
    phases = [phase for phase, _ in keys]

    def pose(phase: float) -> Pose:
        index = min(max(bisect_right(phases, phase), 1), len(keys) - 1)
        (start, first), (end, second) = keys[index - 1], keys[index]
        return blend(first, second, ease((phase - start) / (end - start)))

    return pose


def _reversed(motion: Motion) -> Motion:
    return lambda phase: motion(1 - phase)


def _symmetric(trunk: Trunk, arm: Arm, leg: Leg) -> Pose:
    return Pose(trunk, arm, arm, leg, leg)


def _swing(phase: float) -> float:
    """From 0 up to 1 and back, once a cycle."""
    return (1 - math.cos(math.tau * phase)) / 2


def _gait(
    leg_angles: Sequence[tuple[float, float, float]], *, lean: float, arm: Arm, swing: float, lift: float
) -> Motion:
    """`leg_angles` holds hip, knee and toe at even steps of the cycle, from the heel's strike on."""
    count = len(leg_angles)
    curve = CubicSpline([i / count for i in range(count + 1)], [*leg_angles, leg_angles[0]], bc_type="periodic")

    def pose(phase: float) -> Pose:
        left, right = (Leg(hip, 0.5, knee, toe, 0) for hip, knee, toe in curve([phase, phase + 0.5]).tolist())
        reach = math.cos(math.tau * (phase + 0.04))
        left_arm, right_arm = (
            arm._replace(forward=arm.forward + swing * share, elbow=arm.elbow + 10 * share) for share in (-reach, reach)
        )
        return Pose(Trunk(lean, 7 * reach, lift * _swing(2 * phase - 0.3)), left_arm, right_arm, left, right)

    return pose


_WALK = _gait(
    [
        (23, 4, 18),
        (21, 17, 0),
        (12, 15, 0),
        (1, 8, 0),
        (-10, 5, -5),
        (-17, 11, -20),
        (-9, 38, -58),
        (11, 62, -48),
        (25, 52, -18),
        (27, 17, 10),
    ],
    lean=3,
    arm=Arm(-4, 6, 20),
    swing=19,
    lift=0,
)
_RUN = _gait(
    [
        (28, 20, 6),
        (20, 40, 0),
        (-2, 30, -12),
        (-22, 18, -50),
        (-20, 50, -90),
        (-4, 88, -110),
        (20, 102, -92),
        (42, 84, -45),
        (47, 50, -5),
        (37, 22, 12),
    ],
    lean=10,
    arm=Arm(-14, 9, 88),
    swing=34,
    lift=0.05,
)

_STANDING = Pose()
_SEATED = _symmetric(Trunk(4), Arm(2, 8, 58), Leg(86, 4, 88))
_SIT_DOWN = _keyed(
    (0.1, _STANDING),
    (0.62, _symmetric(Trunk(32), Arm(-12, 8, 48), Leg(68, 4, 84))),
    (0.9, _SEATED),
)
_GUARD = Pose(Trunk(5, -12), Arm(28, 6, 112), Arm(12, 6, 130), Leg(19, 3, 18), Leg(-8, 3, 12))
_KICK_READY = Pose(Trunk(2), Arm(22, 10, 108), Arm(6, 10, 118), Leg(5, 2, 8, planted=1), Leg(-4, 2, 8, planted=0))
_KNEE_UP = _KICK_READY._replace(trunk=Trunk(-5), right_leg=Leg(72, 2, 105, -45, 0))
_KICKED = _KNEE_UP._replace(trunk=Trunk(-15), right_arm=Arm(-32, 12, 45), right_leg=Leg(86, 2, 6, 45, 0))
_CROUCH = _symmetric(Trunk(17), Arm(-14, 8, 22), Leg(31, 2, 54))
_AIRBORNE = _symmetric(Trunk(1), Arm(10, 9, 28), Leg(3, 2, 8, -38))


def _arms_out(degrees: float) -> Pose:
    return _symmetric(Trunk(), Arm(0, degrees, 6), Leg())


_RAISE_THEN_LOWER = _keyed((0.04, _arms_out(88)), (0.3, _arms_out(162)), (0.7, _arms_out(14)), (0.96, _arms_out(88)))


def _stand(phase: float) -> Pose:
    return Pose(Trunk(1 + 0.5 * math.sin(math.tau * phase)))


def _jump(phase: float) -> Pose:
    contact = 0.55
    if phase < contact:
        return blend(_AIRBORNE, _CROUCH, math.sin(math.pi * phase / contact))
    flight = (phase - contact) / (1 - contact)
    return _AIRBORNE._replace(trunk=Trunk(lift=4 * 0.085 * flight * (1 - flight)))


def _jumping_jack(phase: float) -> Pose:
    spread, air = _swing(phase), _swing(2 * phase)
    leg = Leg(16 - 14 * air, 1 + 16 * ease(spread), 32 - 27 * air, -22 * air)
    return _symmetric(Trunk(2, 0, 0.035 * air**2), Arm(0, 10 + 145 * spread, 8, 28 * spread), leg)


def _wave(*, left: bool, right: bool) -> Motion:
    def pose(phase: float) -> Pose:
        arm = Arm(6, 78 + 72 * _swing(phase), 8, 18 + 32 * _swing(phase - 0.08))
        return Pose(left_arm=arm if left else Arm(), right_arm=arm if right else Arm())

    return pose


def _there_and_back(pose: Pose) -> Motion:
    return _keyed((0.03, _STANDING), (0.48, pose), (0.52, pose), (0.97, _STANDING))


_PUNCH = _keyed(
    (0.0, _GUARD),
    (0.2, _GUARD._replace(trunk=Trunk(9, -35), left_arm=Arm(88, 0, 4))),
    (0.45, _GUARD),
    (0.5, _GUARD),
    (0.7, _GUARD._replace(trunk=Trunk(12, 35), right_arm=Arm(88, 0, 4))),
    (0.95, _GUARD),
)
_KICK = _keyed((0.08, _KICK_READY), (0.32, _KNEE_UP), (0.47, _KICKED), (0.64, _KNEE_UP), (0.92, _KICK_READY))

ACTIONS: dict[str, Action] = {
    "walk": Action(_WALK, 1.08, stride=0.8),
    "run": Action(_RUN, 0.72, stride=1.2),
    "jumping-jack": Action(_jumping_jack, 1.1, frontal=True),
    "jump-in-place": Action(_jump, 0.68, frontal=True),
    "wave-two-hands": Action(_wave(left=True, right=True), 1.15, frontal=True),
    "wave-left-hand": Action(_wave(left=True, right=False), 1.15, frontal=True),
    "wave-right-hand": Action(_wave(left=False, right=True), 1.15, frontal=True),
    "bend": Action(_there_and_back(_symmetric(Trunk(92), Arm(6, 5, 8), Leg(22, 2, 20))), 2.3),
    "sit-down": Action(_SIT_DOWN, None),
    "stand-up": Action(_reversed(_SIT_DOWN), None),
    "kick": Action(_KICK, 1.25),
    "punch": Action(_PUNCH, 1.1),
    "squat": Action(_there_and_back(_symmetric(Trunk(34), Arm(82, 4, 6), Leg(84, 6, 114))), 1.9),
    "stand": Action(_stand, 4.0, frontal=True),
    "raise-then-lower": Action(_RAISE_THEN_LOWER, None, frontal=True),
    "lower-then-raise": Action(_reversed(_RAISE_THEN_LOWER), None, frontal=True),
}
