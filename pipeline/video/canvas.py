"""The geometry that turns stored pixels into small, upright frames of one size."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from pipeline.arrays import Array, Pixels
from pipeline.kernels import kernel
from pipeline.video.frame import Frame, FrameParameters


class Size(NamedTuple):
    width: int
    height: int


@dataclass(frozen=True, slots=True)
class Orientation:
    """The steps, in this order, that set a stored picture upright. They cover all rotations and mirrorings."""

    transpose: bool = False
    flip_x: bool = False
    flip_y: bool = False

    def turn(self, size: Size) -> Size:
        """Stored size to upright size, and back."""
        return Size(size.height, size.width) if self.transpose else size

    def apply(self, pixels: Array) -> Array:
        if self.transpose:
            pixels = cv2.transpose(pixels)
        if self.flip_x or self.flip_y:
            pixels = cv2.flip(pixels, -1 if self.flip_x and self.flip_y else int(self.flip_x))
        return pixels


def halve(pixels: Array) -> Array:
    """Mean of each 2x2 block. An odd last row or column is dropped, which keeps OpenCV on its fast path."""
    if pixels.ndim == 2 and pixels.dtype == np.uint8 and pixels.flags.c_contiguous:
        return _halve_grey(pixels)
    rows, columns = pixels.shape[0] // 2, pixels.shape[1] // 2
    return cv2.resize(pixels[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA)


@kernel
def _halve_grey(grey: Pixels) -> Pixels:
    """The same result as OpenCV's, in about a third of the time."""
    half = np.empty((grey.shape[0] // 2, grey.shape[1] // 2), np.uint8)
    for row in range(len(half)):
        upper, lower, target = grey[2 * row], grey[2 * row + 1], half[row]
        for i in range(len(target)):
            above, below = np.uint16(upper[2 * i]) + upper[2 * i + 1], np.uint16(lower[2 * i]) + lower[2 * i + 1]
            target[i] = np.uint16(above + below + np.uint16(2)) >> 2
    return half


def shrink(pixels: Array, size: Size) -> Array:
    """Resize by area. Returns `pixels` itself if it has that size already."""
    height, width = pixels.shape[:2]
    # Halving is several times faster than scaling by any other factor.
    while width >= 2 * size.width and height >= 2 * size.height:
        pixels, width, height = halve(pixels), width // 2, height // 2
    if (width, height) == size:
        return pixels
    reducing = width >= size.width and height >= size.height
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if reducing else cv2.INTER_LINEAR)


class Canvas:
    """The size of all frames of one source, which its first picture sets."""

    def __init__(self, displayed: Size, parameters: FrameParameters) -> None:
        self.displayed = displayed
        self.reduction = 1
        while min(displayed) // self.reduction > max(parameters.max_short_side_px, 1):
            self.reduction *= 2
        self._size = Size(displayed.width // self.reduction, displayed.height // self.reduction)

    def fit(self, displayed: Size) -> Size:
        """The upright size at which a picture fills as much of the canvas as its shape allows."""
        if displayed == self.displayed:
            return self._size
        scale = min(self._size.width / displayed.width, self._size.height / displayed.height)
        return Size(max(round(displayed.width * scale), 1), max(round(displayed.height * scale), 1))

    def frame(self, time_s: float, grey: Pixels, colour: Pixels | None, orientation: Orientation) -> Frame:
        """Set pictures upright and centre them on black. They are already scaled to `fit`."""
        return Frame(
            time_s,
            self._place(grey, orientation),
            None if colour is None else self._place(colour, orientation),
            float(self.reduction),
        )

    def _place(self, pixels: Pixels, orientation: Orientation) -> Pixels:
        upright = orientation.apply(pixels)
        rows, columns = self._size.height - upright.shape[0], self._size.width - upright.shape[1]
        if rows or columns or not upright.flags.c_contiguous:
            top, left = rows // 2, columns // 2
            upright = cv2.copyMakeBorder(upright, top, rows - top, left, columns - left, cv2.BORDER_CONSTANT)
        return upright
