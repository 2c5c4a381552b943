"""Small plots for the methods' panels. All results are RGB."""

from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image, ImageDraw

from pipeline.arrays import Array, Floats, Pixels
from pipeline.drawing.text import MUTED, PAPER, Colour, draw_text

BLUE: Colour = (23, 92, 166)
ORANGE: Colour = (226, 104, 20)
RULE: Colour = (214, 219, 225)
_SERIES: tuple[Colour, ...] = (BLUE, ORANGE, (24, 138, 96), (142, 74, 170))
_TICK_PX = 12
_LEFT_PX, _TOP_PX, _RIGHT_PX, _BOTTOM_PX = 48, 10, 10, 24
_SMOOTHING = 3
"""Pillow's lines are jagged, so they are drawn this many times larger and shrunk."""


def curves(
    times_s: Floats, values: Floats, *, marked: Sequence[int] = (), width_px: int = 420, height_px: int = 220
) -> Pixels:
    """`values`, shape (time,) or (curve, time), against time. The first curve gets a dot at each index in `marked`."""
    values = np.atleast_2d(values)
    start_s, end_s, low, high = float(times_s[0]), float(times_s[-1]), float(values.min()), float(values.max())
    right, bottom = width_px - _RIGHT_PX, height_px - _BOTTOM_PX
    xs = _SMOOTHING * _spread(times_s, _LEFT_PX, right)
    ys = _SMOOTHING * _spread(values, bottom, _TOP_PX)

    large = Image.new("RGB", (_SMOOTHING * width_px, _SMOOTHING * height_px), PAPER)
    canvas = ImageDraw.Draw(large)
    canvas.rectangle([_SMOOTHING * edge for edge in (_LEFT_PX, _TOP_PX, right, bottom)], None, RULE, _SMOOTHING)
    for index, curve in enumerate(ys):
        canvas.line(np.column_stack([xs, curve]).ravel().tolist(), _SERIES[index % len(_SERIES)], 5, "curve")
    for index in marked:
        canvas.circle((xs[index], ys[0, index]), 4 * _SMOOTHING, ORANGE)

    picture = large.reduce(_SMOOTHING)
    draw_text(picture, (_LEFT_PX - 5, _TOP_PX), f"{high:.3g}", _TICK_PX, colour=MUTED, anchor="rm")
    draw_text(
        picture, (_LEFT_PX - 5, bottom), f"{0 if abs(low) < 1e-3 else low:.3g}", _TICK_PX, colour=MUTED, anchor="rm"
    )
    _label_times(picture, _LEFT_PX, right, bottom, start_s, end_s)
    return np.array(picture)


def heat_map(values: Floats, *, side_px: int = 220, span_s: tuple[float, float] | None = None) -> Pixels:
    """A matrix as a square, from dark at zero to bright at its largest value. `span_s` labels the columns as time."""
    levels = (255 * np.clip(values / max(float(values.max()), 1e-12), 0, 1)).astype(np.uint8)
    enlarged = cv2.resize(levels, (side_px, side_px), interpolation=cv2.INTER_NEAREST_EXACT)
    coloured: Array = cv2.cvtColor(cv2.applyColorMap(enlarged, cv2.COLORMAP_VIRIDIS), cv2.COLOR_BGR2RGB)
    if span_s is None:
        return coloured
    picture = Image.new("RGB", (side_px, side_px + _BOTTOM_PX), PAPER)
    picture.paste(Image.fromarray(coloured))
    _label_times(picture, 0, side_px, side_px, *span_s)
    return np.array(picture)


def _spread(values: Floats, first: float, last: float) -> Floats:
    """The smallest value becomes `first` and the largest `last`. Values that are all equal go halfway."""
    extent = float(values.max() - values.min())
    shares = (values - values.min()) / extent if extent else np.full(values.shape, 0.5)
    spread: Floats = first + shares * (last - first)
    return spread


def _label_times(picture: Image.Image, left: int, right: int, top: int, start_s: float, end_s: float) -> None:
    draw_text(picture, (left, top + 6), f"{start_s:.2f} s", _TICK_PX, colour=MUTED)
    draw_text(picture, (right, top + 6), f"{end_s:.2f} s", _TICK_PX, colour=MUTED, anchor="ra")
