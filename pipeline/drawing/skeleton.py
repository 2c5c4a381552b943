"""A person's joints as a stick figure, on a photo or on a blank ground."""

from collections.abc import Mapping

import cv2
import numpy as np

from pipeline.actors.person.joints import BONES, NAMES
from pipeline.arrays import Pixels
from pipeline.drawing.text import INK, Colour
from pipeline.results import Keypoint

_VISIBLE = 0.5
_SUBPIXEL_BITS = 4
_LINES_PER_BODY = 70
_JOINTS = {NAMES[index] for bone in BONES for index in bone}


def draw_skeleton(picture: Pixels, keypoints: Mapping[str, Keypoint], colour: Colour, *, scale: float = 1) -> None:
    """Draw on a BGR picture, in place. `colour` is RGB, and `scale` is the picture's pixels per keypoint's pixel.

    Bones that end in a hidden joint are thin, because their place is a guess.
    """
    places = {name: (scale * joint.x, scale * joint.y) for name, joint in keypoints.items() if name in _JOINTS}
    if not places:
        return
    points = {name: np.rint(np.ldexp(place, _SUBPIXEL_BITS)).astype(int).tolist() for name, place in places.items()}
    seen = {name for name in places if keypoints[name].visibility >= _VISIBLE}
    body_px = min(float(np.ptp(list(places.values()), axis=0).max()), max(picture.shape[:2]) / 2)
    line_px = max(round(body_px / _LINES_PER_BODY), 2)
    bones = [(NAMES[start], NAMES[end]) for start, end in BONES if {NAMES[start], NAMES[end]} <= places.keys()]
    # The dark edge keeps the figure visible on a scene of its own colour.
    for ink, edge_px in ((INK[::-1], 1), (colour[::-1], 0)):
        for start, end in bones:
            thickness = line_px + 2 * edge_px if {start, end} <= seen else 1
            cv2.line(picture, points[start], points[end], ink, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)
        for name in seen:
            radius = (line_px + edge_px) << _SUBPIXEL_BITS
            cv2.circle(picture, points[name], radius, ink, cv2.FILLED, cv2.LINE_AA, _SUBPIXEL_BITS)
