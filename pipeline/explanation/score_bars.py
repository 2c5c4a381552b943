"""The class scores of a verdict as a bar chart."""

from itertools import islice

from PIL import Image, ImageDraw

from pipeline.drawing.plots import BLUE, ORANGE
from pipeline.drawing.text import INK, MUTED, PAPER, Colour, draw_text, shorten, text_width
from pipeline.results import Verdict

WIDTH_PX = 380
_MAX_CLASSES = 20
_ROW_PX, _TEXT_PX, _LABEL_PX, _VALUE_PX, _GAP_PX = 24, 13, 170, 52, 8
_OTHER: Colour = (176, 186, 198)


def draw_score_bars(verdict: Verdict) -> Image.Image:
    """Bars start at zero. The best match's is blue if it was recognized, and orange if not."""
    shown = [
        (shorten(label, _TEXT_PX, _LABEL_PX), score) for label, score in islice(verdict.scores.items(), _MAX_CLASSES)
    ]
    hidden = len(verdict.scores) - len(shown)
    picture = Image.new("RGB", (WIDTH_PX, _ROW_PX * (len(shown) + bool(hidden))), PAPER)
    canvas = ImageDraw.Draw(picture)
    left = max(text_width(label, _TEXT_PX) for label, _ in shown) + _GAP_PX
    low, high = min(0, *(score for _, score in shown)), max(0, *(score for _, score in shown))
    px_per_unit = (WIDTH_PX - _VALUE_PX - left) / ((high - low) or 1)
    zero = left - low * px_per_unit
    for row, (label, score) in enumerate(shown):
        y, end = (row + 0.5) * _ROW_PX, zero + score * px_per_unit
        fill, ink = (_OTHER, MUTED) if row else (BLUE if verdict.status == "recognized" else ORANGE, INK)
        canvas.rectangle((min(zero, end), y - 8, max(zero, end), y + 8), fill)
        draw_text(picture, (left - _GAP_PX, y), label, _TEXT_PX, anchor="rm")
        draw_text(picture, (WIDTH_PX, y), f"{score:.2f}", _TEXT_PX, colour=ink, anchor="rm")
    canvas.line((zero, 0, zero, _ROW_PX * len(shown)), MUTED)
    if hidden:
        draw_text(picture, (0, picture.height), f"and {hidden} more", _TEXT_PX, colour=MUTED, anchor="ld")
    return picture
