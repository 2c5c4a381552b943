"""Precision, recall and false alarms over thresholds, as a picture."""

import math
from collections.abc import Mapping, Sequence

from PIL import Image, ImageDraw

from pipeline.drawing.plots import BLUE, ORANGE, RULE
from pipeline.drawing.text import INK, MUTED, PAPER, Colour, draw_text, shorten, text_width
from pipeline.learning.events.report import EventReport

_RED: Colour = (176, 42, 55)
_SCALE = 2
"""Pillow's lines are jagged, so everything is drawn this many times larger and shrunk."""
_MARGIN, _HEAD, _PANEL_WIDTH, _PANEL_HEIGHT, _LABEL = (_SCALE * px for px in (24, 64, 460, 270, 28))
_LEFT, _TOP, _RIGHT, _BOTTOM = (_SCALE * px for px in (48, 28, 24, 48))
_TEXT = 13 * _SCALE

_Curves = Mapping[tuple[str, Colour], Sequence[float | None]]


def draw_thresholds(report: EventReport, title: str) -> Image.Image:
    """A row of two plots for each label."""
    width, row_height = 2 * (_MARGIN + _PANEL_WIDTH), _LABEL + _PANEL_HEIGHT
    picture = Image.new("RGB", (width, _MARGIN + _HEAD + row_height * len(report.labels)), PAPER)
    caption = (
        f"Videos: {report.videos}. Minutes: {report.duration_s / 60:.1f}. The upright line is the threshold in use."
    )
    draw_text(picture, (_MARGIN, _MARGIN), shorten(title, 18 * _SCALE, width - 2 * _MARGIN), 18 * _SCALE)
    draw_text(picture, (_MARGIN, _MARGIN + 28 * _SCALE), caption, _TEXT, colour=MUTED)
    for row, (label, chosen) in enumerate(report.labels.items()):
        top, figures = _MARGIN + _HEAD + row * row_height, [point.labels[label] for point in report.thresholds]
        heading = f"{shorten(label, 16 * _SCALE, _PANEL_WIDTH)}: {chosen.found} of {chosen.events} found"
        draw_text(picture, (_MARGIN, top), heading, 16 * _SCALE)
        shares = {
            ("Recall", BLUE): [each.recall for each in figures],
            ("Precision", ORANGE): [each.precision for each in figures],
        }
        rates = [each.false_alarms_per_hour for each in figures]
        highest = _round_up(max(rate or 0 for rate in rates))
        alarms = _plot(report, {("False alarms per hour", _RED): rates}, highest, "g")
        picture.paste(_plot(report, shares, 1, ".0%"), (_MARGIN, top + _LABEL))
        picture.paste(alarms, (_MARGIN + _PANEL_WIDTH, top + _LABEL))
    return picture.reduce(_SCALE)


def _plot(report: EventReport, curves: _Curves, highest: float, tick_format: str) -> Image.Image:
    panel = Image.new("RGB", (_PANEL_WIDTH, _PANEL_HEIGHT), PAPER)
    canvas, right, bottom = ImageDraw.Draw(panel), _PANEL_WIDTH - _RIGHT, _PANEL_HEIGHT - _BOTTOM

    def place(threshold: float, value: float) -> tuple[float, float]:
        return _LEFT + threshold * (right - _LEFT), bottom - value / highest * (bottom - _TOP)

    for share in (tick / 5 for tick in range(6)):
        x, y = place(share, share * highest)
        canvas.line([(_LEFT, y), (right, y)], RULE, _SCALE)
        draw_text(panel, (_LEFT - _TEXT / 2, y), f"{share * highest:{tick_format}}", _TEXT, colour=MUTED, anchor="rm")
        draw_text(panel, (x, bottom + _TEXT), f"{share:g}", _TEXT, colour=MUTED, anchor="mm")
    draw_text(panel, ((_LEFT + right) / 2, bottom + 2.2 * _TEXT), "Threshold", _TEXT, colour=MUTED, anchor="mm")
    canvas.line([place(report.threshold, 0), place(report.threshold, highest)], INK, _SCALE)
    legend_x = _LEFT
    for number, ((name, colour), values) in enumerate(curves.items()):
        pairs = zip(report.thresholds, values, strict=True)
        points = [place(point.threshold, value) for point, value in pairs if value is not None]
        # A later curve is thinner, so that both show where they are equal.
        canvas.line(points, colour, (3 - 2 * number) * _SCALE)
        for point in points:
            canvas.circle(point, (5 - 2 * number) * _SCALE, colour)
        legend = name if points else f"{name} (not measurable)"
        draw_text(panel, (legend_x, 0), legend, _TEXT, colour=colour)
        legend_x += text_width(legend, _TEXT) + _TEXT
    return panel


def _round_up(value: float) -> float:
    """To a number whose fifths are round too."""
    power = 10.0 ** math.floor(math.log10(max(value, 1)))
    return next(step * power for step in (1, 2.5, 5, 10) if step * power >= value)
