"""Finds the parts of a person that never moved, which a median over time takes for background."""

from itertools import product

import cv2
import numpy as np

from pipeline.arrays import Array, Bools, Pixels
from pipeline.features.silhouette.background import SQUARE, Background

_ROW_SAMPLES = 15
_BROADEST = 0.6
"""Width over height of a body, leaving aside the limbs that move."""
_SMOOTH = (3, 3, 3)
"""Neighbouring pixels that differ by no more than this have no edge between them."""
_UPRIGHT = np.ones((5, 1), np.uint8)


def remove_still_body(median: Pixels, moved: Pixels, threshold: float) -> Pixels:
    """The median picture with the person painted over by what lies beside them.

    A body is narrow and upright, so it is unlike most of its row. It also touches the pixels that `moved`, and ends
    within the picture, while scenery runs on to the sides or the top.
    """
    beside: Array = cv2.resize(_row_colours(median), median.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    odd: Array = cv2.threshold(Background.around(beside, _UPRIGHT).contrast(median), threshold, 1, cv2.THRESH_BINARY)[1]
    odd = cv2.morphologyEx(odd & _inside_rim(odd) & _enclosed(median), cv2.MORPH_OPEN, _UPRIGHT)
    count, parts = cv2.connectedComponents(cv2.dilate(odd, _UPRIGHT))
    contacts = np.bincount(parts[cv2.bitwise_and(cv2.dilate(moved, SQUARE), odd) > 0], minlength=count)
    body = (contacts > 0.25 * contacts.max()).view(np.uint8).take(parts) & odd
    width, height = cv2.boundingRect(body)[2:]
    if width > max(_BROADEST * height, 1.3 * cv2.boundingRect(moved)[2]):
        # The person has run together with clutter. Their moving parts alone are the better silhouette.
        return median
    cleared: Array = cv2.copyTo(beside, cv2.dilate(body, SQUARE, iterations=2), median.copy())
    return cleared


def _row_colours(picture: Pixels) -> Pixels:
    """The median colour of each row, shape (row, 1, 3)."""
    samples = cv2.resize(picture, (_ROW_SAMPLES, len(picture)), interpolation=cv2.INTER_NEAREST_EXACT)
    return np.sort(samples.astype(np.int32), axis=1)[:, _ROW_SAMPLES // 2, None].astype(np.uint8)


def _enclosed(picture: Pixels) -> Pixels:
    """1 where every path from the upper sides crosses an edge. A pool of light on a wall has no outline; a body has."""
    reached = np.zeros((picture.shape[0] + 2, picture.shape[1] + 2), np.uint8)
    rows, columns = picture.shape[:2]
    for seed in product((0, columns - 1), (0, rows // 4, rows // 2)):
        cv2.floodFill(picture, reached, seed, (0,), _SMOOTH, _SMOOTH, 4 | cv2.FLOODFILL_MASK_ONLY)
    return 1 - reached[1:-1, 1:-1]


def _inside_rim(odd: Pixels) -> Bools:
    """False on what reaches the left, right or top in a straight run: a door frame, a shelf, a table."""
    return _after_a_gap(odd) & _after_a_gap(odd[:, ::-1])[:, ::-1] & _after_a_gap(odd.T).T


def _after_a_gap(mask: Pixels) -> Bools:
    """True in each row from its first zero on."""
    gaps = mask == 0
    gaps[:, -1] = True
    after: Bools = np.arange(mask.shape[1], dtype=np.int16) >= gaps.argmax(axis=1).astype(np.int16)[:, None]
    return after
