"""Scripted arms on real people who stand or sit. The recordings show few ways to clap, punch and wave."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from benchmarks.everyday.skeletons import STEP_S, FlowLender, side_visibility, speeds
from pipeline.arrays import Floats, unit_rows
from pipeline.features.interface import Augmentation
from pipeline.features.pose import (
    PLACE,
    SHOULDERS,
    VELOCITY,
    VISIBILITY,
    WORLD,
    WORLD_VELOCITY,
    PoseFeatures,
    trunk_axes,
)
from pipeline.learning.examples import Example, Track

Random = np.random.Generator
Script = Callable[[Floats, Random], tuple[Floats, Floats]]
"""Each arm at the given times, shape (time, upper arm and forearm, direction). Directions are out, up and forward."""

_HOST_STEPS, _STEPS = 28, 44
"""A gesture outlasts the longest window, or the classes that are judged on that would never be told from it."""
_POSTURES = {"standing": "standing", "sitting": "sitting", "wave-one-hand": "standing", "wave-two-hands": "standing"}
_HANGING = np.array([[0.15, -1, 0], [0.05, -1, 0.25]])
_LENGTHS_M = np.array([[0.25], [0.23]])


def _swing(start: Floats, end: Floats, cycles: Floats) -> Floats:
    share = (1 - np.cos(2 * np.pi * cycles))[:, None, None] / 2
    arm: Floats = (1 - share) * unit_rows(start) + share * unit_rows(end)
    return arm


def _clap(times_s: Floats, random: Random) -> tuple[Floats, Floats]:
    between, width = random.uniform, min(random.uniform(0.2, 1.3), 1)
    closed = np.array([[between(0, 0.2), -between(0.4, 1), between(0.3, 0.9)], [-0.6, between(-0.4, 0.7), 0.8]])
    spread = np.array([[0.8, -between(0.2, 0.9), 0.15], [1, between(-0.6, 0.3), 0.2]])
    arm = _swing(closed, closed + width * (spread - closed), times_s * between(0.55, 0.9) / width**0.8)
    return arm, arm


def _punch(times_s: Floats, random: Random) -> tuple[Floats, Floats]:
    between, cycles = random.uniform, times_s * 2 ** random.uniform(-1.2, 1)
    guard = np.array([[0.1, -1, between(-0.5, 1)], [-0.25, between(0.1, 1.2), 0.7]])
    straight = np.array([[-0.1, between(-0.3, 0.2), 1], [-0.15, between(0, 0.5), 1]])
    out = guard + min(between(0.3, 1.2), 1) * (straight - guard)
    return _swing(guard, out, cycles), _swing(guard, out if random.random() < 0.7 else guard, cycles + 0.5)


def _wave_both(times_s: Floats, random: Random) -> tuple[Floats, Floats]:
    between = random.uniform
    if random.random() < 0.6:  # From the shoulder. Angles are from straight down.
        low, high, rate_hz = between(0, 90), between(100, 170), between(0.5, 1.2)
        start, end = np.array([low, low + between(0, 40)]), np.array([high, high + between(15, 65)])
    else:  # From the elbow.
        upper, rate_hz = between(25, 110), between(1.2, 2.6)
        start, end = np.array([upper, between(130, 160)]), np.array([upper + 10, between(180, 205)])
    angles = np.radians(start + (end - start) * (1 - np.cos(2 * np.pi * rate_hz * times_s))[:, None] / 2)
    arm = np.stack([np.sin(angles), -np.cos(angles), np.full_like(angles, between(0.1, 0.5))], axis=2)
    return arm, arm


def _wave_one(times_s: Floats, random: Random) -> tuple[Floats, Floats]:
    return _wave_both(times_s, random)[0], _swing(_HANGING, _HANGING, times_s)


def _potter(times_s: Floats, random: Random) -> tuple[Floats, Floats]:
    """Slow hands, as in talking, eating or work. Without these, any scripted arm would be a gesture."""
    arms = []
    for _ in range(2):
        held = _HANGING + random.random() * np.array([[0, 0.1, 0.5], [-0.4, random.uniform(0.6, 2), 0.7]])
        if random.random() < 0.2:  # At the face or the hair.
            held = np.array([[random.random(), random.uniform(-1, 0.3), 0.7], [-0.6, 1, 0]])
        moved = held + random.normal(size=(2, 3)) * [[0.1], [0.3]]
        arms.append(_swing(held, moved, times_s * random.uniform(0.15, 0.7) + random.random()))
    return arms[0], arms[1]


def _touch_head(times_s: Floats, random: Random) -> tuple[Floats, Floats]:
    """One hand goes to the face or the hair, stays a moment, and comes down. It is no wave."""
    between, middle_s = random.uniform, times_s.mean() + random.uniform(-0.8, 0.8)
    raised = np.array([[between(0.1, 0.9), between(-0.7, 0.3), 0.8], [-between(0.5, 1), 1, between(-0.5, 0.1)]])
    share = np.clip((between(0.5, 1.4) - np.abs(times_s - middle_s)) / between(0.4, 0.8), 0, 1)
    return _swing(_HANGING, raised, share / 2), _swing(_HANGING, _HANGING, times_s)


_SCRIPTS: list[tuple[str | None, Script, float]] = [
    ("clap", _clap, 1),
    ("punch", _punch, 3),
    ("wave-two-hands", _wave_both, 1),
    ("wave-one-hand", _wave_one, 1),
    (None, _potter, 1),
    (None, _touch_head, 0.5),
]
"""Each with its label, or None for the host's posture, and its share of the examples."""
_SIDEWAYS = 0.6


def gestures(
    examples: Iterable[tuple[Example, str, str]], lender: FlowLender, per_label: int
) -> Iterator[tuple[str, str, Track]]:
    """Label, source and track. Of the `examples`, each with its label and source, those who keep a posture lend it."""
    hosts = [
        (_POSTURES[label], source, example.runs[0])
        for example, label, source in examples
        if label in _POSTURES
        and not source.startswith("jhmdb")
        and example.runs
        and len(example.runs[0]) >= _HOST_STEPS
    ]
    random, times_s = np.random.default_rng(0), STEP_S * np.arange(_STEPS)
    # From the side, a clap looks like any other use of the hands, and a punch is at its clearest.
    facing = np.flatnonzero([np.abs(trunk_axes(steps["pose"])[:, 0, 0]).mean() > 0.5 for *_, steps in hosts])
    for label, script, share in _SCRIPTS:
        count = round(share * per_label)
        for index in random.choice(facing if label == "clap" else np.arange(len(hosts)), count).tolist():
            posture, source, steps = hosts[index]
            first = random.integers(len(steps) - _HOST_STEPS + 1)
            arms = np.stack(script(times_s + random.uniform(0, 2), random), axis=1)[:, random.permutation(2)]
            pose = _prolonged(steps["pose"][first : first + _HOST_STEPS])
            if label == "punch" and random.random() < _SIDEWAYS:
                pose = _turned_sideways(pose, random)
            pose = _with_arms(pose, arms, random)
            yield label or posture, source, Track(times_s, lender.steps(pose))


def _prolonged(pose: Floats) -> Floats:
    """Played forwards, then backwards."""
    back = pose[-2::-1].copy()
    back[..., VELOCITY] *= -1
    back[..., WORLD_VELOCITY] *= -1
    return np.concatenate([pose, back])[:_STEPS]


def _turned_sideways(pose: Floats, random: Random) -> Floats:
    """Few of the hosts stand sideways."""
    across, _, away = trunk_axes(pose)[:, :, 0].mean(axis=0)
    turn_deg = np.degrees(np.arctan2(away, across)) + random.choice([-90, 90]) + random.uniform(-20, 20)
    return PoseFeatures().augment(pose, Augmentation(turn_deg=(turn_deg + 180) % 360 - 180))


def _with_arms(pose: Floats, arms: Floats, random: Random) -> Floats:
    """`arms` has the shape (time, left and right, upper arm and forearm, direction)."""
    arms = arms * np.array([[1, 1, 1], [-1, 1, 1]])[:, None]
    arms += 0.12 * random.normal(size=arms.shape[1:]) + 0.04 * random.normal(size=arms.shape)
    arms *= _LENGTHS_M / np.linalg.norm(arms, axis=3, keepdims=True)
    offsets = np.einsum("tij,tsbj->tbsi", trunk_axes(pose), arms.cumsum(axis=2)).reshape(len(pose), 4, 3)
    shoulders, moved = np.tile(pose[:, SHOULDERS], (1, 2, 1)), pose[:, 3:7]
    for place, velocity, offset in ((WORLD, WORLD_VELOCITY, offsets), (PLACE, VELOCITY, 1.1 * offsets[..., :2])):
        moved[..., place] = shoulders[..., place] + offset
        moved[..., velocity] = shoulders[..., velocity] + speeds(offset)
    # The joints of someone far away, or in a poor picture, shake together and each by itself.
    shaking = random.normal(size=(len(pose), 1, 2)) + random.normal(size=pose[..., PLACE].shape)
    pose[..., VELOCITY] += speeds(0.025 * random.random() ** 2 * shaking)
    moved[..., VISIBILITY] = side_visibility(pose[..., WORLD], random)[:, 2:6] * min(random.uniform(0.4, 2), 1)
    return pose
