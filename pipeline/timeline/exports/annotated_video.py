"""A video with its timeline drawn on it, as an MP4 that browsers play."""

import math
from collections.abc import Callable
from pathlib import Path

import av
import cv2

from pipeline.arrays import Array, Pixels
from pipeline.results import Timeline
from pipeline.timeline.exports.overlay import Overlay
from pipeline.video.encoder import Encoder
from pipeline.video.frame import FrameParameters, Source

_FRAMES = FrameParameters(rate_hz=60, max_short_side_px=1200, colour=True)
_LEGIBLE_SHORT_SIDE_PX = 360
_MAX_ENLARGED_SIDE_PX = 1920


def write_annotated_video(
    timeline: Timeline, source: Source, path: Path, *, progress: Callable[[float], None] | None = None
) -> None:
    """Decode `source` again, a picture at a time. Each keeps its own time, so a gap in the video costs nothing.

    `progress` is told how many seconds of video have been written.
    """
    overlay = Overlay(timeline)
    with av.open(str(path.absolute()), "w", format="mp4", container_options={"movflags": "faststart"}) as output:
        encoder = Encoder(output)
        for frame in source.frames(_FRAMES):
            assert frame.colour is not None
            picture, zoom = _enlarged(frame.colour)
            overlay.draw(picture, frame.time_s, px_per_displayed=zoom / frame.displayed_per_px)
            encoder.write(picture, frame.time_s)
            if progress:
                progress(frame.time_s)
        encoder.finish(timeline.video.duration_s)


def _enlarged(picture: Pixels) -> tuple[Array, int]:
    """A copy that is large enough for text, and its magnification."""
    sides = picture.shape[:2]
    zoom = max(min(math.ceil(_LEGIBLE_SHORT_SIDE_PX / min(sides)), _MAX_ENLARGED_SIDE_PX // max(sides)), 1)
    return cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC), zoom
