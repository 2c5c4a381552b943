"""FFmpeg's decoded pictures as frames."""

import re
import struct
from collections.abc import Iterator
from fractions import Fraction
from functools import cache

import av
import numpy as np
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter

from pipeline.arrays import Array, Pixels
from pipeline.video.canvas import Canvas, Orientation, Size, shrink
from pipeline.video.decoder import Decoder
from pipeline.video.frame import Frame, FrameParameters
from pipeline.video.levels import SensorDepth, stretch
from pipeline.video.limits import Limits

_PLANAR_YUV = re.compile(r"yuv[aj]?4\d\dp(?:(\d+)le)?")
_DEEP_LAYOUTS = ("gray16", "rgb48", "gbrp16")


class PictureConverter:
    """Converts the pictures of one video, to the size of its first."""

    def __init__(self, parameters: FrameParameters, *, name: str, limits: Limits) -> None:
        self._parameters = parameters
        self._name = name
        self._limits = limits
        self._to_grey = VideoReformatter()
        self._to_colour = VideoReformatter()
        self._stored = (0, 0)
        self._depth = SensorDepth()
        self.canvas: Canvas | None = None
        """Set by the first picture."""

    def frames(self, decoder: Decoder) -> Iterator[Frame]:
        for time_s, picture in decoder:
            if self.canvas is None or (picture.width, picture.height) != self._stored:
                self._orientation, self._stored = _orientation(picture), (picture.width, picture.height)
                displayed = self._displayed(picture, decoder.pixel_aspect)
                self.canvas = self.canvas or Canvas(displayed, self._parameters)
                self._scaled: Size = self._orientation.turn(self.canvas.fit(displayed))
            if picture.format.name.startswith(_DEEP_LAYOUTS):
                deep = picture.to_ndarray(format="rgb48le")
                picture = av.VideoFrame.from_ndarray(self._depth.to_8_bits(deep), format="rgb24")
            colour = self._colour(picture) if self._parameters.colour else None
            yield self.canvas.frame(time_s, self._grey(picture), colour, self._orientation)

    def _displayed(self, picture: av.VideoFrame, pixel_aspect: Fraction) -> Size:
        size = self._orientation.turn(Size(max(round(picture.width * pixel_aspect), 1), picture.height))
        self._limits.check_size(self._name, *size)
        return size

    def _grey(self, picture: av.VideoFrame) -> Pixels:
        """Luma from 0 to 255, as in a JPEG, so that a clip and a batch of its frames look alike."""
        layout = picture.format.name
        bits = _luma_bits(layout)
        plane = picture.planes[0]
        if bits is None or plane.line_size < 0:
            return self._reformat(self._to_grey, picture, "gray")
        luma = shrink(_samples(plane, bits), self._scaled)
        black, white = (0, 255) if picture.color_range == ColorRange.JPEG or "j" in layout else (16, 235)
        gain = 255 / (white - black)
        return stretch(np.array(luma, order="C", copy=None), gain / (1 << bits - 8), -black * gain)

    def _colour(self, picture: av.VideoFrame) -> Pixels:
        """OpenCV shrinks the usual layout's planes in a third of the time that swscale takes."""
        width, height = self._scaled
        is_usual = picture.format.name in ("yuv420p", "yuvj420p") and all(each.line_size > 0 for each in picture.planes)
        if is_usual and 2 * width <= picture.width and width % 2 == height % 2 == 0:
            small = av.VideoFrame(width, height, picture.format.name)
            small.colorspace, small.color_range = picture.colorspace, picture.color_range
            for plane, target in zip(picture.planes, small.planes, strict=True):
                _samples(target)[:] = shrink(_samples(plane), Size(target.width, target.height))
            picture = small
        return self._reformat(self._to_colour, picture, "bgr24")

    def _reformat(self, reformatter: VideoReformatter, picture: av.VideoFrame, layout: str) -> Pixels:
        converted = reformatter.reformat(
            picture,
            *self._scaled,
            layout,
            dst_color_range=ColorRange.JPEG,
            interpolation=Interpolation.AREA,
            threads=1,
        )
        return np.array(converted.to_ndarray(), dtype=np.uint8, order="C")


def _samples(plane: VideoPlane, bits: int = 8) -> Array:
    sample = np.dtype("u1" if bits == 8 else "<u2")
    return np.ndarray((plane.height, plane.width), sample, memoryview(plane), 0, (plane.line_size, sample.itemsize))


@cache
def _luma_bits(layout: str) -> int | None:
    """Depth of the first plane if that holds luma alone, so that it can be read without swscale."""
    match = _PLANAR_YUV.fullmatch(layout)
    return int(match[1] or 8) if match else None


def _orientation(picture: av.VideoFrame) -> Orientation:
    """The display matrix maps (x, y) to (ax + cy, bx + dy). `VideoFrame.rotation` would hide a mirroring."""
    matrix = picture.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return Orientation()
    a, b, _, c, d = struct.unpack_from("=5i", memoryview(matrix))
    if abs(b) > abs(a):
        return Orientation(transpose=True, flip_x=c < 0, flip_y=b < 0)
    return Orientation(flip_x=a < 0, flip_y=d < 0)
