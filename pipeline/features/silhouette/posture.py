"""A silhouette at the normalised size."""

import cv2
import numpy as np

from pipeline.arrays import Array, Pixels
from pipeline.features.silhouette.segmentation import Silhouette

_BLUR_CELLS = 0.4
_MARGIN = 4


class Posture:
    """A silhouette that can be drawn on a grid whose cells are about `cell_px` pixels of its frame.

    Places are in coordinates that ignore camera shake.
    """

    def __init__(self, silhouette: Silhouette, cell_px: float) -> None:
        view, mask, box = silhouette
        self.time_s = view.time_s
        self._mask_px = box.height / len(mask)
        self._left = box.left + view.pair.drift_x + (0.5 - _MARGIN) * self._mask_px
        self._top = box.top + view.pair.drift_y + (0.5 - _MARGIN) * self._mask_px
        padded = cv2.copyMakeBorder(mask * np.uint8(255), _MARGIN, _MARGIN, _MARGIN, _MARGIN, cv2.BORDER_CONSTANT)
        moments = cv2.moments(padded)
        self.x = self._left + self._mask_px * moments["m10"] / moments["m00"]
        self.y = self._top + self._mask_px * moments["m01"] / moments["m00"]
        """The centre of mass."""
        sigma = _BLUR_CELLS * cell_px / self._mask_px
        side = 2 * min(round(2 * sigma), _MARGIN) + 1
        self._smooth = cv2.GaussianBlur(padded, (side, side), sigma)

    def on_grid(self, x: float, y: float, cell_px: float, cells: int) -> Pixels:
        """How much of each cell the body covers, from 0 to 255, in a square grid centred on (x, y)."""
        step, half = cell_px / self._mask_px, (cells - 1) / 2
        left, top = (x - self._left) / self._mask_px - step * half, (y - self._top) / self._mask_px - step * half
        matrix = np.array([[step, 0, left], [0, step, top]])
        cover: Array = cv2.warpAffine(
            self._smooth, matrix, (cells, cells), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        )
        return cover
