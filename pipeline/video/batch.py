"""A sequence of images as a source of frames."""

import math
from collections.abc import Iterator, Sequence

from pipeline.errors import EmptyInputError, MixedFrameSizesError, UnreadableFrameError
from pipeline.results import VideoInfo
from pipeline.video.cadence import Cadence
from pipeline.video.canvas import Canvas
from pipeline.video.encoded import EncodedImage
from pipeline.video.frame import Frame, FrameParameters
from pipeline.video.images import InspectedImage, inspect_image
from pipeline.video.levels import SensorDepth
from pipeline.video.limits import DEFAULT_LIMITS, Limits, check_fps
from pipeline.video.sampler import Sampler

_ROUNDING = 1e-6


class FrameBatch:
    """Images of one displayed size, shown in the given order at `fps` a second, from `start_s` up to `end_s`."""

    def __init__(
        self,
        images: Sequence[EncodedImage],
        *,
        fps: float,
        name: str = "The batch of frames",
        start_s: float | None = None,
        end_s: float | None = None,
        limits: Limits = DEFAULT_LIMITS,
    ) -> None:
        self.name = name
        self._images = images
        self._fps = fps
        self._limits = limits
        start, end = (start_s or 0) * fps - _ROUNDING, math.inf if end_s is None else end_s * fps - _ROUNDING
        self._shown = [index for index in range(len(images)) if start <= index < end]
        self._is_slow = False

    @property
    def info(self) -> VideoInfo:
        width, height = self._inspect(0).displayed
        return VideoInfo(
            width=width, height=height, duration_s=round(len(self._shown) / self._fps, 6), low_frame_rate=self._is_slow
        )

    def frames(self, parameters: FrameParameters) -> Iterator[Frame]:
        cadence = Cadence(sampler := Sampler(parameters.rate_hz))
        yield from cadence.distinct(self._sampled(parameters, sampler))
        self._is_slow = cadence.is_slow

    def _sampled(self, parameters: FrameParameters, sampler: Sampler) -> Iterator[Frame]:
        count = len(self._shown)
        check_fps(self._fps)
        if not self._images:
            raise EmptyInputError(f"{self.name} is empty. Send JPEG or PNG images.")
        self._limits.check_frame_count(count)
        self._limits.check_not_too_long(f"{self.name}, at {self._fps:g} fps,", count / self._fps)

        canvas, depth = Canvas(self._inspect(0).displayed, parameters), SensorDepth()
        for place, index in enumerate(self._shown):
            image = self._inspect(index)
            if image.displayed != canvas.displayed:
                raise MixedFrameSizesError(
                    f"{image.name} is {image.displayed.width}x{image.displayed.height}, but the first frame is "
                    f"{canvas.displayed.width}x{canvas.displayed.height}. Send frames of one size."
                )
            if sampler.take(place / self._fps):
                yield image.decode(place / self._fps, canvas, depth, colour=parameters.colour)
        self._limits.check_long_enough(self.name, picture_count=count, duration_s=count / self._fps)

    def _inspect(self, index: int) -> InspectedImage:
        image = self._images[index]
        name = f"Frame {index + 1} ({image.name})"
        try:
            data = image.read()
        except OSError as error:
            raise UnreadableFrameError(f"{name} cannot be read: {error.strerror}.") from error
        return inspect_image(data, name=name, limits=self._limits)
