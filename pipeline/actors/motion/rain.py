"""Rain and snow in a camera's own light: thin, bright, and somewhere else in every frame."""

from dataclasses import replace
from math import ceil

import cv2
import numpy as np

from pipeline.arrays import Array, Bools, Floats, Pixels
from pipeline.video.frame import Frame

_WIDEST_STREAK, _WIDEST_CLUSTER, _NEAR = 0.022, 0.06, 0.05
"""As shares of the picture's shorter side."""
_FAINTEST = 10
_SPREAD = 0.18
"""Of the picture's width and height. Evenly spread marks have a standard deviation of 0.29."""


def count_streaks(one: Pixels, other: Pixels) -> int:
    """Thin, bright marks in either picture with nothing as bright nearby in the other, as a moved edge would have.

    Zero unless both pictures have some, and they are spread over most of the scene.
    """
    places = []
    for picture, rest in ((one, other), (other, one)):
        surroundings = cv2.max(_opened(picture, _WIDEST_CLUSTER), cv2.dilate(rest, _square(rest, _NEAR)))
        places.append(_centres(cv2.subtract(picture, surroundings) > _FAINTEST))
        if len(places[-1]) < 2:
            return 0
    both = np.concatenate(places)
    return len(both) if (both.std(axis=0) > _SPREAD * np.array(one.shape[::-1])).all() else 0


def _centres(marks: Bools) -> Floats:
    """Of each mark of more than two pixels. Marks are few, and OpenCV's own statistics would visit every pixel."""
    at = np.flatnonzero(marks)
    labels = cv2.connectedComponents(marks.view(np.uint8))[1].ravel()[at]
    rows, columns = np.divmod(at, marks.shape[1])
    areas, sums = np.bincount(labels), np.column_stack([np.bincount(labels, each) for each in (columns, rows)])
    centres: Floats = sums[areas > 2] / areas[areas > 2, None]
    return centres


def without_streaks(frame: Frame) -> Frame:
    return replace(frame, grey=_opened(frame.grey, _WIDEST_STREAK))


def without_glints(picture: Pixels, other: Pixels) -> Array:
    """Streaks that cross leave bright spots, which are not in `other`, the picture just before or after."""
    return cv2.max(_opened(picture, _WIDEST_CLUSTER), cv2.min(picture, other))


def _opened(picture: Pixels, share: float) -> Array:
    """Without the bright details that are narrower than this."""
    kernel = _square(picture, share)
    # With the default border, a streak along the edge would count as wide.
    eroded = cv2.erode(picture, kernel, borderType=cv2.BORDER_CONSTANT, borderValue=(0,))
    return cv2.dilate(eroded, kernel)


def _square(picture: Pixels, share: float) -> Array:
    side_px = max(ceil(share * min(picture.shape)), 3) | 1
    return np.ones((side_px, side_px), np.uint8)
