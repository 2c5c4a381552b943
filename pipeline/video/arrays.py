"""Pictures that are already in memory, as a source of frames."""

from collections.abc import Iterable, Iterator

import cv2

from pipeline.arrays import Array, Pixels
from pipeline.results import VideoInfo
from pipeline.video.cadence import Cadence
from pipeline.video.canvas import Canvas, Orientation, Size, shrink
from pipeline.video.frame import Frame, FrameParameters
from pipeline.video.limits import DEFAULT_LIMITS, Limits
from pipeline.video.sampler import Sampler

_NAME = "The sequence of frames"


class FrameArrays:
    """RGB pictures of one shape (row, column, 3), shown at `fps` a second. They may come from a generator."""

    def __init__(self, pictures: Iterable[Pixels], *, fps: float, limits: Limits = DEFAULT_LIMITS) -> None:
        self._pictures, self._fps, self._limits = pictures, fps, limits
        self._size, self._count = Size(0, 0), 0
        self._is_slow = False

    @property
    def info(self) -> VideoInfo:
        return VideoInfo(
            width=self._size.width,
            height=self._size.height,
            duration_s=round(self._count / self._fps, 6),
            low_frame_rate=self._is_slow,
        )

    def frames(self, parameters: FrameParameters) -> Iterator[Frame]:
        cadence = Cadence(sampler := Sampler(parameters.rate_hz))
        yield from cadence.distinct(self._sampled(parameters, sampler))
        self._is_slow = cadence.is_slow

    def _sampled(self, parameters: FrameParameters, sampler: Sampler) -> Iterator[Frame]:
        for index, rgb in enumerate(self._pictures):
            self._size, self._count = Size(rgb.shape[1], rgb.shape[0]), index + 1
            self._limits.check_size(_NAME, *self._size)
            self._limits.check_not_too_long(_NAME, self._count / self._fps)
            if sampler.take(index / self._fps):
                canvas = Canvas(self._size, parameters)
                # Converting also copies, so the caller may reuse its buffer for the next picture.
                bgr: Array = cv2.cvtColor(shrink(rgb, canvas.fit(self._size)), cv2.COLOR_RGB2BGR)
                grey: Array = cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)
                yield canvas.frame(index / self._fps, grey, bgr if parameters.colour else None, Orientation())
        self._limits.check_long_enough(_NAME, picture_count=self._count, duration_s=self._count / self._fps)
