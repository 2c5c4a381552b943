"""A video with its timeline drawn on it, as an MP4 that browsers play."""

import math
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path

import av
import cv2
from av.container import OutputContainer
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from pipeline.arrays import Array, Pixels
from pipeline.results import Timeline
from pipeline.timeline.exports.overlay import Overlay
from pipeline.video.frame import FrameParameters, Source

_FRAMES = FrameParameters(rate_hz=60, max_short_side_px=1200, colour=True)
_LEGIBLE_SHORT_SIDE_PX = 360
_MAX_ENLARGED_SIDE_PX = 1920
_TICKS_PER_S = 30_000
"""Exact for the usual frame rates, and coarse enough that MP4's 31-bit durations hold a gap of 19 hours."""
_BT709 = 1


def write_annotated_video(
    timeline: Timeline, source: Source, path: Path, *, progress: Callable[[float], None] | None = None
) -> None:
    """Decode `source` again, a picture at a time. Each keeps its own time, so a gap in the video costs nothing.

    `progress` is told how many seconds of video have been written.
    """
    overlay = Overlay(timeline)
    with av.open(str(path.absolute()), "w", format="mp4", container_options={"movflags": "faststart"}) as output:
        encoder = None
        for frame in source.frames(_FRAMES):
            assert frame.colour is not None
            picture, zoom = _enlarged(frame.colour)
            overlay.draw(picture, frame.time_s, px_per_displayed=zoom / frame.displayed_per_px)
            encoder = encoder or _Encoder(output, picture, timeline.video.duration_s)
            encoder.write(picture, frame.time_s)
            if progress:
                progress(frame.time_s)
        if encoder:
            encoder.finish()


def _enlarged(picture: Pixels) -> tuple[Array, int]:
    """A copy that is large enough for text and has the even sides that H.264 needs, and its magnification."""
    sides = picture.shape[:2]
    zoom = max(min(math.ceil(_LEGIBLE_SHORT_SIDE_PX / min(sides)), _MAX_ENLARGED_SIDE_PX // max(sides)), 1)
    large = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC) if zoom > 1 else picture
    return cv2.copyMakeBorder(large, 0, large.shape[0] % 2, 0, large.shape[1] % 2, cv2.BORDER_REPLICATE), zoom


class _Encoder:
    def __init__(self, output: OutputContainer, first: Pixels, duration_s: float) -> None:
        self._output, self._end = output, round(duration_s * _TICKS_PER_S)
        self._reformatter = VideoReformatter()
        self._tick = -1
        # Without B-frames, pictures are stored in the order shown, so uneven times need no reordering offsets.
        options = {"crf": "21", "preset": "veryfast", "bf": "0", "g": "60"}
        stream = self._stream = output.add_stream("libx264", rate=30, options=options)
        stream.height, stream.width = first.shape[:2]
        stream.pix_fmt = "yuv420p"
        codec = stream.codec_context
        stream.time_base = codec.time_base = Fraction(1, _TICKS_PER_S)
        # Players guess the colours of an untagged video from its size.
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        codec.color_range = ColorRange.MPEG

    def write(self, picture: Pixels, time_s: float) -> None:
        frame = self._reformatter.reformat(
            av.VideoFrame.from_ndarray(picture, format="bgr24"),
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
        )
        frame.pts = self._tick = max(round(time_s * _TICKS_PER_S), self._tick + 1)
        frame.time_base = Fraction(1, _TICKS_PER_S)
        self._output.mux(self._stream.encode(frame))

    def finish(self) -> None:
        packets = self._stream.encode(None)
        if packets:  # Every other picture lasts until the next one.
            # A gap inflates the video's duration, which ends one mean interval after the last picture.
            packets[-1].duration = min(max(self._end - self._tick, 1), _TICKS_PER_S)
        self._output.mux(packets)
