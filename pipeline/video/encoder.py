"""Writes pictures as H.264 that browsers play."""

from fractions import Fraction

import av
import cv2
from av.container import OutputContainer
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from pipeline.arrays import Array

_TICKS_PER_S = 30_000
"""Exact for the usual frame rates, and coarse enough that MP4's 31-bit durations hold a gap of 19 hours."""
_BT709 = 1


class Encoder:
    """Takes BGR pictures of one size, each with its own time, and pads them to the even sides that H.264 needs."""

    def __init__(self, output: OutputContainer, *, crf: int = 21) -> None:
        self._output = output
        self._reformatter = VideoReformatter()
        self._tick = -1
        # Without B-frames, pictures are stored in the order shown, so uneven times need no reordering offsets.
        options = {"crf": str(crf), "preset": "veryfast", "bf": "0", "g": "60"}
        stream = self._stream = output.add_stream("libx264", rate=30, options=options)
        stream.pix_fmt = "yuv420p"
        codec = stream.codec_context
        stream.time_base = codec.time_base = Fraction(1, _TICKS_PER_S)
        # Players guess the colours of an untagged video from its size.
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        codec.color_range = ColorRange.MPEG

    def write(self, picture: Array, time_s: float) -> None:
        even: Array = cv2.copyMakeBorder(picture, 0, len(picture) % 2, 0, picture.shape[1] % 2, cv2.BORDER_REPLICATE)
        if self._tick < 0:
            self._stream.height, self._stream.width = even.shape[:2]
        frame = self._reformatter.reformat(
            av.VideoFrame.from_ndarray(even, format="bgr24"),
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
        )
        frame.pts = self._tick = max(round(time_s * _TICKS_PER_S), self._tick + 1)
        frame.time_base = Fraction(1, _TICKS_PER_S)
        self._output.mux(self._stream.encode(frame))

    def finish(self, duration_s: float) -> None:
        packets = self._stream.encode(None)
        if packets:  # Every other picture lasts until the next one.
            # A gap inflates the video's duration, which ends one mean interval after the last picture.
            packets[-1].duration = min(max(round(duration_s * _TICKS_PER_S) - self._tick, 1), _TICKS_PER_S)
        self._output.mux(packets)
