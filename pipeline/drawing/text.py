"""Text and colour for pictures. Labels may be in any script, so the font is chosen for each text."""

import math
from collections.abc import Iterator
from functools import cache, lru_cache

from PIL import Image, ImageDraw, ImageFont

Colour = tuple[int, int, int]

INK: Colour = (28, 32, 38)
MUTED: Colour = (100, 108, 118)
PAPER: Colour = (255, 255, 255)

# Pillow looks these up in the system's font folders: Linux, then macOS, then Windows.
_FONT_FILES = (
    *("DejaVuSans.ttf", "NotoSans-Regular.ttf", "NotoSansCJK-Regular.ttc", "NotoSansArabic-Regular.ttf"),
    *("NotoSansDevanagari-Regular.ttf", "NotoSansThai-Regular.ttf", "wqy-microhei.ttc", "FreeSerif.ttf"),
    "Arial Unicode.ttf",
    *("segoeui.ttf", "msyh.ttc", "malgun.ttf", "Nirmala.ttf", "LeelawUI.ttf"),
)
_NEVER_A_GLYPH = "\U0010ffff"


def blend(start: Colour, end: Colour, share: float) -> Colour:
    red, green, blue = (round(low + share * (high - low)) for low, high in zip(start, end, strict=True))
    return red, green, blue


def draw_text(
    picture: Image.Image, at: tuple[float, float], text: str, size_px: int, *, colour: Colour = INK, anchor: str = "la"
) -> None:
    """One line of text. `anchor` is Pillow's: `la` is top left, `mm` the centre."""
    shown, font = _typeset(text, size_px)
    ImageDraw.Draw(picture).text(at, shown, fill=colour, font=font, anchor=anchor)


def text_width(text: str, size_px: int) -> int:
    shown, font = _typeset(text, size_px)
    return math.ceil(font.getlength(shown))


def upright_text(text: str, size_px: int) -> Image.Image:
    """A mask of the text, reading upwards."""
    shown, font = _typeset(text, size_px)
    mask = Image.new("L", (text_width(text, size_px), 2 * size_px))
    ImageDraw.Draw(mask).text((0, size_px), shown, fill=255, font=font, anchor="lm")
    return mask.transpose(Image.Transpose.ROTATE_90)


def shorten(text: str, size_px: int, width_px: int) -> str:
    """Cut out the middle until it fits: long labels tend to differ at their ends."""
    shortened, kept = text, min(len(text) // 2, width_px // 4)
    while kept and text_width(shortened, size_px) > width_px:
        kept -= 1
        shortened = f"{text[:kept]}…{text[len(text) - kept :]}"
    return shortened


@lru_cache(maxsize=1024)
def _typeset(text: str, size_px: int) -> tuple[str, ImageFont.FreeTypeFont]:
    """The font that has most of the text. What it lacks is spelled as code points, since boxes all look alike."""
    candidates = []
    for font in _fonts(size_px):
        missing = {character for character in text if not _has_glyph(font, character)}
        if not missing:
            return text, font
        candidates.append((missing, font))
    missing, font = min(candidates, key=lambda candidate: len(candidate[0]))
    return "".join(ascii(character)[1:-1] if character in missing else character for character in text), font


def _fonts(size_px: int) -> Iterator[ImageFont.FreeTypeFont]:
    for file in (*_FONT_FILES, None):
        if font := _font(file, size_px):
            yield font


@cache
def _font(file: str | None, size_px: int) -> ImageFont.FreeTypeFont | None:
    """A system font if it is installed, or for `None` the Latin one inside Pillow."""
    try:
        font = ImageFont.truetype(file, size_px) if file else ImageFont.load_default(size_px)
    except OSError:
        return None
    return font if isinstance(font, ImageFont.FreeTypeFont) else None


@lru_cache(maxsize=4096)
def _has_glyph(font: ImageFont.FreeTypeFont, character: str) -> bool:
    """Pillow has no such query, but it draws every missing character as the same box."""
    if character == " " or not character.isprintable():
        return character == " "
    return bytes(font.getmask(character)) != bytes(font.getmask(_NEVER_A_GLYPH))
