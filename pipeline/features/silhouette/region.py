"""A rectangle of the scene, cut from any frame as if camera and light had not changed."""

from dataclasses import dataclass
from math import ceil, floor
from typing import Self

import cv2

from pipeline.actors.motion.camera import fit_lighting
from pipeline.actors.view import Box, FramePair
from pipeline.arrays import Array, Pixels

Window = tuple[slice, slice]
"""Rows and columns of a region's cells."""


@dataclass(frozen=True, slots=True)
class Region:
    """Square cells of `cell_px` pixels, from (`left`, `top`) in the frame of `reference`."""

    reference: FramePair
    left: int
    top: int
    rows: int
    columns: int
    cell_px: int

    @classmethod
    def around(cls, box: Box, reference: FramePair, usual_rows: int) -> Self:
        """The part of `box` that the frame shows. A large one gets large cells, which bounds the work on it."""
        height, width = reference.frame.grey.shape
        left, right = _within(box.left, box.right, width)
        top, bottom = _within(box.top, box.bottom, height)
        cell_px = max(min(round((bottom - top) / usual_rows), right - left), 1)
        return cls(reference, left, top, (bottom - top) // cell_px, (right - left) // cell_px, cell_px)

    @property
    def whole(self) -> Window:
        return slice(0, self.rows), slice(0, self.columns)

    def window(self, box: Box, pair: FramePair) -> Window:
        """The cells under a box in the frame of `pair`; at least one."""
        x, y = self.corner(self.whole, pair)
        left, top, right, bottom = (edge / self.cell_px for edge in box.shifted(-x, -y))
        return slice(*_within(top, bottom, self.rows)), slice(*_within(left, right, self.columns))

    def corner(self, window: Window, pair: FramePair) -> tuple[int, int]:
        """Where a window begins in the frame of `pair`."""
        return (
            self.left + window[1].start * self.cell_px + round(self.reference.drift_x - pair.drift_x),
            self.top + window[0].start * self.cell_px + round(self.reference.drift_y - pair.drift_y),
        )

    def cut(self, window: Window, pair: FramePair) -> Pixels:
        """Luma and chroma of a window, shape (row, column, 3), in the light of the reference."""
        colour = pair.frame.colour
        assert colour is not None
        rows, columns = (span.stop - span.start for span in window)
        (x, y), width, height = self.corner(window, pair), columns * self.cell_px, rows * self.cell_px
        picture: Array = colour[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)]
        if picture.shape[:2] != (height, width):
            picture = cv2.getRectSubPix(colour, (width, height), (x + (width - 1) / 2, y + (height - 1) / 2))
        if self.cell_px > 1:
            picture = cv2.resize(picture, (columns, rows), interpolation=cv2.INTER_AREA)
        gain, bias, _ = fit_lighting(pair.frame.grey, self.reference.frame.grey)
        if abs(128 * gain + bias - 128) > 2:
            # Exposure alone: while the camera shakes, the fit cannot tell a gain from a bias.
            picture = cv2.convertScaleAbs(picture, alpha=gain + bias / 128)
        converted: Array = cv2.cvtColor(picture, cv2.COLOR_BGR2YCrCb)
        return converted


def _within(start: float, stop: float, length: int) -> tuple[int, int]:
    first = min(max(floor(start), 0), length - 1)
    return first, min(max(ceil(stop), first + 1), length)
