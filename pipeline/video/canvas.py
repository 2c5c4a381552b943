"""The geometry that turns stored pixels into small, upright frames of one size."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2

from pipeline.arrays import Array, Pixels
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


def shrink(pixels: Array, size: Size) -> Array:
    """Resize by area. Returns `pixels` itself if it has that size already."""
    height, width = pixels.shape[:2]
    # OpenCV halves exactly several times faster than it scales by any other factor, so an odd edge is dropped.
    while width >= 2 * size.width and height >= 2 * size.height:
        width, height = width // 2, height // 2
        pixels = cv2.resize(pixels[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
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
