"""Background subtraction: step 1 of the paper's procedure. Pictures are luma and chroma, shape (row, column, 3)."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import cv2
import numpy as np

from pipeline.arrays import Array, Pixels

SQUARE = np.ones((3, 3), np.uint8)
_CONTRAST_WEIGHTS = np.array([[1.0, 2.0, 2.0]], np.float32)
"""Chroma counts double: it spans less than luma, and a shadow leaves it alone."""


class Background(NamedTuple):
    """The range of colours that each pixel may have with nobody before it."""

    low: Pixels
    high: Pixels

    @classmethod
    def around(cls, picture: Pixels, neighbours: Pixels = SQUARE) -> Self:
        """A pixel may look like any of its neighbours, since shake and compression move edges a little."""
        low: Array = cv2.erode(picture, neighbours)
        high: Array = cv2.dilate(picture, neighbours)
        return cls(low, high)

    def contrast(self, picture: Pixels) -> Pixels:
        """Grey levels by which each pixel is out of range, shape (row, column)."""
        excess = cv2.add(cv2.subtract(self.low, picture), cv2.subtract(picture, self.high))
        contrast: Array = cv2.transform(excess, _CONTRAST_WEIGHTS)
        return contrast


def temporal_median(pictures: Sequence[Pixels]) -> Pixels:
    """The median of each pixel; of an even number, the upper one. Bubbling whole pictures beats sorting each pixel."""
    rest = list(pictures)
    for _ in range((len(rest) + 1) // 2):
        largest = rest.pop()
        for index, picture in enumerate(rest):
            rest[index], largest = np.minimum(picture, largest), np.maximum(picture, largest)
    return largest


def binarise(contrast: Pixels, threshold: float, peak_share: float) -> Pixels:
    """The body as 1 and the rest as 0, without cracks or specks. It exceeds `threshold` and a share of the peak."""
    smooth = cv2.GaussianBlur(contrast, (3, 3), 0)
    threshold = max(threshold, peak_share * float(smooth.max()))
    mask: Array = cv2.morphologyEx(cv2.threshold(smooth, threshold, 1, cv2.THRESH_BINARY)[1], cv2.MORPH_CLOSE, SQUARE)
    outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    if len(outlines) > 1:
        areas = [cv2.contourArea(outline) for outline in outlines]
        least = 0.03 * max(areas)
        specks = [outline for outline, area in zip(outlines, areas, strict=True) if area < least]
        cv2.drawContours(mask, specks, -1, (0,), cv2.FILLED)
    return mask
