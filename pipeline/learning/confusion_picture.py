"""The confusion matrix as a picture."""

from PIL import Image, ImageDraw

from pipeline.drawing.text import INK, MUTED, PAPER, Colour, blend, draw_text, shorten, text_width, upright_text
from pipeline.results import Confusion

_RIGHT: Colour = (23, 92, 166)
_WRONG: Colour = (196, 62, 28)
_GRID: Colour = (222, 226, 230)
_MARGIN_PX = 24
_GAP_PX = 8
_LABEL_PX = 280
_CAPTION = "Rows: true label. Columns: best match. Shade: share of the row."


def draw_confusion(confusion: Confusion, title: str) -> Image.Image:
    """Labels are numbered as in the terminal, so two that had to be shortened can still be told apart."""
    cell_px, size = (44, 15) if len(confusion.labels) <= 25 else (26, 11)
    rows = [shorten(f"{number}. {label}", size, _LABEL_PX) for number, label in enumerate(confusion.labels, 1)]
    columns, counts = rows, confusion.counts
    if any(confusion.no_motion):
        columns = [*rows, "no motion"]
        counts = [[*row, still] for row, still in zip(counts, confusion.no_motion, strict=True)]
    label_px = max((text_width(name, size) for name in columns), default=0) + _GAP_PX
    left, top = _MARGIN_PX + label_px, _MARGIN_PX + 60
    bottom = top + cell_px * len(rows)
    width = max(left + cell_px * len(columns), _MARGIN_PX + max(text_width(title, 18), text_width(_CAPTION, 13)))

    picture = Image.new("RGB", (width + _MARGIN_PX, bottom + label_px + _MARGIN_PX), PAPER)
    draw_text(picture, (_MARGIN_PX, _MARGIN_PX), title, 18)
    draw_text(picture, (_MARGIN_PX, _MARGIN_PX + 28), _CAPTION, 13, colour=MUTED)
    for column, name in enumerate(columns):
        turned = upright_text(name, size)
        picture.paste(INK, (left + cell_px * column + (cell_px - turned.width) // 2, bottom + _GAP_PX), turned)
    canvas = ImageDraw.Draw(picture)
    for row, name in enumerate(rows):
        y = top + cell_px * row
        draw_text(picture, (left - _GAP_PX, y + cell_px / 2), name, size, anchor="rm")
        for column, count in enumerate(counts[row]):
            x = left + cell_px * column
            # The floor keeps a single mistake visible in a long row.
            shade = 0.12 + 0.88 * count / sum(counts[row]) if count else 0
            fill = blend(PAPER, _RIGHT if row == column else _WRONG, shade)
            canvas.rectangle((x, y, x + cell_px, y + cell_px), fill, _GRID)
            if count:
                centre = (x + cell_px / 2, y + cell_px / 2)
                draw_text(picture, centre, str(count), size, colour=PAPER if shade > 0.65 else INK, anchor="mm")
    return picture
