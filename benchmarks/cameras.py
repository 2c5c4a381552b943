"""A Weizmann clip as other cameras would have filmed it. Each change gives a real, encoded video."""

import io
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import av
import cv2
import numpy as np

from pipeline.arrays import Array, Bools
from pipeline.video.clip import Clip
from pipeline.video.frame import FrameParameters
from rendering import encode_video
from rendering.background import render_background

FPS = 25

Change = Callable[[list[Array], Bools], bytes]
"""Takes BGR frames, and the authors' masks, which only tell where to crop."""


def read_pictures(path: Path) -> list[Array]:
    frames = Clip(path).frames(FrameParameters(rate_hz=1000, colour=True))
    return [frame.colour for frame in frames if frame.colour is not None]


def _encode(pictures: Iterable[Array], *, fps: float = FPS, crf: int = 18) -> bytes:
    bytewise = (each if each.dtype == np.uint8 else np.clip(each + 0.5, 0, 255).astype(np.uint8) for each in pictures)
    return encode_video(map(np.ascontiguousarray, bytewise), fps=fps, crf=crf)


def _scaled(picture: Array, factor: float) -> Array:
    size = [2 * round(side * factor / 2) for side in picture.shape[1::-1]]
    return cv2.resize(picture, size, interpolation=cv2.INTER_CUBIC if factor > 1 else cv2.INTER_AREA)


def _resized(rows: int) -> Change:
    return lambda pictures, _: _encode(_scaled(picture, rows / len(picture)) for picture in pictures)


def _retimed(fps: int) -> Change:
    """Frames are dropped or repeated, as a converter does."""
    return lambda pictures, _: _encode(
        (pictures[int(i)] for i in np.arange(0, len(pictures) - 0.5, FPS / fps)), fps=fps
    )


def _rotation_tag(pictures: list[Array], _: Bools) -> bytes:
    out = io.BytesIO()
    sideways = _encode(np.rot90(picture, -1) for picture in pictures)
    with av.open(io.BytesIO(sideways), "r") as source, av.open(out, "w", format="mp4") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        stream.set_display_rotation(90)
        for packet in source.demux():
            if packet.size:
                packet.stream = stream
                target.mux(packet)
    return out.getvalue()


def _small_in_1080p(pictures: list[Array], masks: Bools) -> bytes:
    factor = 108 / masks.any(axis=2).sum(axis=1).max()
    canvas = render_background(1920, 1080, 0)

    def placed() -> Iterator[Array]:
        for picture in pictures:
            small = _scaled(picture, factor)
            canvas[700 : 700 + small.shape[0], 1400 : 1400 + small.shape[1]] = small
            yield canvas

    return _encode(placed())


def _full_height(pictures: list[Array], masks: Bools) -> bytes:
    rows = np.flatnonzero(masks.any(axis=(0, 2)))
    return _encode(_scaled(picture[rows[0] : rows[-1] + 1], 240 / (rows[-1] + 1 - rows[0])) for picture in pictures)


def _noise(pictures: list[Array], _: Bools) -> bytes:
    random = np.random.default_rng(0)
    return _encode((picture + random.normal(0, 8, (*picture.shape[:2], 1)) for picture in pictures), crf=12)


def _flicker(pictures: list[Array], _: Bools) -> bytes:
    random = np.random.default_rng(0)
    return _encode(picture * random.uniform(0.85, 1.15) for picture in pictures)


def _shake(pictures: list[Array], _: Bools) -> bytes:
    random, (rows, columns) = np.random.default_rng(0), pictures[0].shape[:2]

    def shaken(picture: Array) -> Array:
        matrix = cv2.getRotationMatrix2D((columns / 2, rows / 2), random.uniform(-0.4, 0.4), 1)
        matrix[:, 2] += random.uniform(-0.02, 0.02, 2) * rows
        return cv2.warpAffine(picture, matrix, (columns, rows), borderMode=cv2.BORDER_REFLECT)

    return _encode(map(shaken, pictures))


CHANGES: dict[str, Change] = {
    "96 rows": _resized(96),
    "720 rows": _resized(720),
    "10 fps": _retimed(10),
    "15 fps": _retimed(15),
    "30 fps": _retimed(30),
    "60 fps": _retimed(60),
    "rotation tag": _rotation_tag,
    "letterbox": lambda pictures, _: _encode(np.pad(each, ((88, 88), (0, 0), (0, 0))) for each in pictures),
    "pillarbox": lambda pictures, _: _encode(np.pad(each, ((0, 0), (38, 38), (0, 0))) for each in pictures),
    "opposite direction": lambda pictures, _: _encode(picture[:, ::-1] for picture in pictures),
    "a tenth of the height, in a corner of 1080p": _small_in_1080p,
    "the whole height": _full_height,
    "noise, sigma 8": _noise,
    "flicker, 15%": _flicker,
    "compression, CRF 35": lambda pictures, _: _encode(pictures, crf=35),
    "shake, 2% of the height": _shake,
}
