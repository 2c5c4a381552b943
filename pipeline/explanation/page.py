"""The layout of an explanation: a headline, the method's panels, and the scores beside them."""

from collections.abc import Sequence

from PIL import Image, ImageDraw

from pipeline.drawing.plots import RULE
from pipeline.drawing.text import MUTED, PAPER, draw_text, shorten, text_width
from pipeline.explanation.interface import Panel
from pipeline.explanation.score_bars import draw_score_bars
from pipeline.results import Recognition

PANELS_PX = 840
"""Panels fill rows of this width, in order. A wider picture is shrunk to it."""
_MARGIN_PX, _GAP_PX, _HEADER_PX = 28, 28, 108
_HEADLINE_PX, _TITLE_PX, _CAPTION_PX, _LINE_PX = 26, 16, 13, 18
_MIN_CARD_PX = 200
_SCORE_CAPTIONS = {
    "svm": "Margin of each class's SVM. Higher is better.",
    "hausdorff": "Hausdorff distance to each class. Lower is better.",
    "similarity": "Cosine between the video and each label's words. Higher is better.",
}


def draw_page(recognition: Recognition, panels: Sequence[Panel]) -> Image.Image:
    placed = _flow([_card(title, caption, Image.fromarray(picture)) for title, caption, picture in panels])
    if recognition.scores:
        left = max((x + card.width + 2 * _GAP_PX for card, x, _ in placed), default=0)
        placed.append((_card("Scores", _SCORE_CAPTIONS[recognition.score_type], draw_score_bars(recognition)), left, 0))
    width = max([640, *(x + card.width for card, x, _ in placed)])
    height = max((y + card.height for card, _, y in placed), default=0)

    page = Image.new("RGB", (width + 2 * _MARGIN_PX, _HEADER_PX + height + _MARGIN_PX), PAPER)
    draw_text(page, (_MARGIN_PX, 20), _headline(recognition, width), _HEADLINE_PX)
    draw_text(page, (_MARGIN_PX, 60), shorten(_byline(recognition), 14, width), 14, colour=MUTED)
    ImageDraw.Draw(page).line((_MARGIN_PX, 90, _MARGIN_PX + width, 90), RULE)
    for card, x, y in placed:
        page.paste(card, (_MARGIN_PX + x, _HEADER_PX + y))
    return page


def _headline(recognition: Recognition, width_px: int) -> str:
    if recognition.best_match is None:
        return "No motion" if recognition.status == "no_motion" else "Motion, but nobody in it"
    verdict = "Recognized: " if recognition.status == "recognized" else "Unknown action. Best match: "
    return verdict + shorten(recognition.best_match, _HEADLINE_PX, width_px - text_width(verdict, _HEADLINE_PX) - 20)


def _byline(recognition: Recognition) -> str:
    model, video = recognition.model, recognition.video
    confidence = [] if recognition.confidence is None else [f"Confidence {recognition.confidence:.0%}"]
    footage = f"{video.width} x {video.height}, {video.duration_s:.1f} s"
    repetitions = [f"Repetitions: {recognition.repetitions}"] if recognition.repetitions else []
    return "  ·  ".join([*confidence, *repetitions, f"{model.name}:{model.version} ({model.method})", footage])


def _card(title: str, caption: str, picture: Image.Image) -> Image.Image:
    picture.thumbnail((PANELS_PX, PANELS_PX), Image.Resampling.LANCZOS)
    width = min(max(picture.width, _MIN_CARD_PX, text_width(title, _TITLE_PX)), PANELS_PX)
    lines, top = _wrap(caption, width), _TITLE_PX + 12
    card = Image.new("RGB", (width, top + picture.height + 8 + _LINE_PX * len(lines)), PAPER)
    draw_text(card, (0, 0), title, _TITLE_PX)
    card.paste(picture, (0, top))
    for index, line in enumerate(lines):
        draw_text(card, (0, top + picture.height + 8 + _LINE_PX * index), line, _CAPTION_PX, colour=MUTED)
    return card


def _wrap(caption: str, width_px: int) -> list[str]:
    lines: list[str] = []
    for word in caption.split():
        if lines and text_width(f"{lines[-1]} {word}", _CAPTION_PX) <= width_px:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


def _flow(cards: Sequence[Image.Image]) -> list[tuple[Image.Image, int, int]]:
    """Each card with its left and top."""
    placed, x, y, bottom = [], 0, 0, 0
    for card in cards:
        if x + card.width > PANELS_PX:
            x, y = 0, bottom + _GAP_PX
        placed.append((card, x, y))
        x, bottom = x + card.width + _GAP_PX, max(bottom, y + card.height)
    return placed
