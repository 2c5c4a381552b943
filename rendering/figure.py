"""Flesh and clothes on a skeleton, as convex patches of colour."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from pipeline.arrays import Floats, Pixels
from rendering.script import Stance
from rendering.skeleton import SOLE_RADIUS, locate_joints
from rendering.subject import Colour, Subject

_SUBPIXEL_BITS = 4
_HALF_CIRCLE = np.exp(1j * np.linspace(-np.pi / 2, np.pi / 2, 9))
_SHOE = (38.0, 36.0, 40.0)


class Patch(NamedTuple):
    outline: np.ndarray[tuple[int], np.dtype[np.complex128]]
    """Corners as column + row * 1j, so that turning is multiplying."""
    colour: Colour


def dress(stance: Stance, subject: Subject, *, feet: complex, height_px: float) -> list[Patch]:
    """The figure's patches in pixels, from back to front."""
    joints = locate_joints(stance.pose)
    sine, cosine = math.sin(math.radians(stance.yaw_degrees)), math.cos(math.radians(stance.yaw_degrees))

    def project(points: Floats) -> list[complex]:
        return [complex(forward * sine - right * cosine, -up) for forward, up, right in points.tolist()]

    near = int(sine > 0)  # Facing the right of the picture turns the right side to the camera.
    far, far_light = 1 - near, 1 - 0.25 * abs(sine)
    patches = [
        *_arm(project(joints.arms[far]), subject, far_light),
        *_leg(project(joints.legs[far]), subject, far_light),
        *_leg(project(joints.legs[near]), subject, 1.0),
        *_trunk_and_head(project(joints.spine), subject, sine, cosine),
        *_arm(project(joints.arms[near]), subject, 1 + 0.2 * abs(sine)),
    ]
    return [Patch(feet + height_px * outline, colour) for outline, colour in patches]


def paint(image: Pixels, patches: list[Patch], *, as_mask: bool = False) -> None:
    for outline, colour in patches:
        corners = np.rint(outline.view(np.float64).reshape(-1, 2) * (1 << _SUBPIXEL_BITS)).astype(np.int32)
        line = cv2.LINE_8 if as_mask else cv2.LINE_AA
        cv2.fillConvexPoly(image, corners, (1.0,) if as_mask else colour, line, _SUBPIXEL_BITS)


def _lit(colour: Colour, light: float) -> Colour:
    blue, green, red = (min(channel * light + 25 * (light - 1), 255.0) for channel in colour)
    return blue, green, red


def _capsule(start: complex, end: complex, start_radius: float, end_radius: float, colour: Colour) -> Patch:
    along = (end - start) / abs(end - start) if end != start else 1
    caps = (end + end_radius * along * _HALF_CIRCLE, start - start_radius * along * _HALF_CIRCLE)
    return Patch(np.concatenate(caps), colour)


def _band(
    start: complex, end: complex, radii: tuple[float, float], shares: tuple[float, float], colour: Colour
) -> Patch:
    """The part of a tapering limb between two shares of its length."""
    across = 1j * (end - start) / max(abs(end - start), 1e-9)
    (a, a_width), (b, b_width) = (
        (start + share * (end - start), across * (radii[0] + share * (radii[1] - radii[0]))) for share in shares
    )
    return Patch(np.array([a - a_width, a + a_width, b + b_width, b - b_width]), colour)


def _clothed(start: complex, end: complex, radii: tuple[float, float], colour: Colour) -> Iterator[Patch]:
    """A limb with a highlight along it and a fold across it, which give motion estimation something to hold."""
    yield _capsule(start, end, *radii, colour)
    yield _band(start, end, (radii[0] / 3, radii[1] / 3), (0.1, 0.9), _lit(colour, 1.16))
    yield _band(start, end, (0.85 * radii[0], 0.85 * radii[1]), (0.55, 0.63), _lit(colour, 0.8))


def _arm(points: list[complex], subject: Subject, light: float) -> Iterator[Patch]:
    shoulder, elbow, wrist, fingers = points
    girth, shirt, skin = subject.girth, _lit(subject.shirt, light), _lit(subject.skin, min(light, 1))
    yield _capsule((3 * wrist + fingers) / 4, fingers, 0.017, 0.015, skin)
    yield _capsule(elbow, wrist, 0.023 * girth, 0.015 * girth, shirt if subject.long_sleeves else skin)
    yield from _clothed(shoulder, elbow, (0.03 * girth, 0.024 * girth), shirt)


def _leg(points: list[complex], subject: Subject, light: float) -> Iterator[Patch]:
    hip, knee, ankle, heel, toe = points
    girth, trousers = subject.girth, _lit(subject.trousers, light)
    yield _capsule(heel, toe, SOLE_RADIUS, SOLE_RADIUS, _SHOE)
    yield _capsule(ankle, toe, 0.019, 0.012, _SHOE)
    yield from _clothed(knee, ankle + 0.06 * (knee - ankle), (0.033 * girth, 0.021 * girth), trousers)
    yield from _clothed(hip, knee, (0.048 * girth, 0.033 * girth), trousers)


def _trunk_and_head(points: list[complex], subject: Subject, sine: float, cosine: float) -> Iterator[Patch]:
    pelvis, neck, head, face = points
    # The trunk is an ellipse in cross-section: wide from the front, and slim from the side.
    hips = math.hypot(0.088 * cosine, 0.058 * sine) * subject.girth
    chest = math.hypot(0.098 * cosine, 0.062 * sine) * subject.girth
    along = (neck - pelvis) / abs(neck - pelvis)
    yield _capsule(neck, head, 0.027, 0.025, _lit(subject.skin, 0.85))
    yield _capsule(head - 0.008j, head, 0.053, 0.052, subject.hair)
    yield _capsule(face, face + 0.5 * (face - head) + 0.012j, 0.043, 0.036, subject.skin)
    yield Patch(pelvis - along * (0.055 * _HALF_CIRCLE.real + 1j * hips * _HALF_CIRCLE.imag), subject.trousers)
    top = neck - 0.035 * along
    shoulders = top + along * (0.05 * _HALF_CIRCLE.real + 1j * chest * _HALF_CIRCLE.imag)
    yield Patch(np.append(shoulders, [pelvis + 1j * hips * along, pelvis - 1j * hips * along]), subject.shirt)
    for index in range(subject.stripes):
        shares = ((index + 0.4) / subject.stripes, (index + 0.75) / subject.stripes)
        yield _band(pelvis, top, (0.94 * hips, 0.94 * chest), shares, _lit(subject.shirt, 1.4))
