"""Pieces of video, made ready for a panel. All results are RGB."""

from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image

from pipeline.arrays import Array, Pixels
from pipeline.drawing.text import MUTED, PAPER, draw_text

_GAP_PX = 6
_LABEL_PX = 20


def photo(grey: Pixels, width_px: int, height_px: int) -> Pixels:
    """A grey image, enlarged or shrunk to just fit the given size."""
    scale = min(width_px / grey.shape[1], height_px / grey.shape[0])
    size = max(round(scale * grey.shape[1]), 1), max(round(scale * grey.shape[0]), 1)
    resized = cv2.resize(grey, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    rgb: Array = cv2.cvtColor(resized, cv2.COLOR_GRAY2RGB)
    return rgb


def filmstrip(pictures: Sequence[Pixels], labels: Sequence[str]) -> Pixels:
    """Pictures of one size side by side, each above its label."""
    rows, columns = pictures[0].shape[:2]
    strip = Image.new("RGB", ((columns + _GAP_PX) * len(pictures) - _GAP_PX, rows + _LABEL_PX), PAPER)
    for index, (picture, label) in enumerate(zip(pictures, labels, strict=True)):
        left = index * (columns + _GAP_PX)
        strip.paste(Image.fromarray(picture), (left, 0))
        draw_text(strip, (left + columns / 2, rows + 4), label, 12, colour=MUTED, anchor="ma")
    return np.array(strip)
