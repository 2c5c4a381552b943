"""A sequence of images as a source of frames."""

import math
from collections.abc import Iterator, Sequence

from pipeline.errors import EmptyInputError, InvalidFpsError, MixedFrameSizesError, UnreadableFrameError
from pipeline.results import VideoInfo
from pipeline.video.canvas import Canvas
from pipeline.video.encoded import EncodedImage
from pipeline.video.frame import Frame, FrameParameters
from pipeline.video.images import InspectedImage, inspect_image
from pipeline.video.limits import DEFAULT_LIMITS, Limits
from pipeline.video.sampler import Sampler

_NAME = "The batch of frames"


class FrameBatch:
    """JPEG or PNG images of one displayed size, shown in the given order at `fps` a second."""

    def __init__(self, images: Sequence[EncodedImage], *, fps: float, limits: Limits = DEFAULT_LIMITS) -> None:
        self._images = images
        self._fps = fps
        self._limits = limits

    @property
    def info(self) -> VideoInfo:
        width, height = self._inspect(0).displayed
        return VideoInfo(width=width, height=height, duration_s=round(len(self._images) / self._fps, 6))

    def frames(self, parameters: FrameParameters) -> Iterator[Frame]:
        count = len(self._images)
        if not 0 < self._fps < math.inf:
            raise InvalidFpsError(f"fps is {self._fps:g}. Give the frames' rate as a positive number, such as 25.")
        if not count:
            raise EmptyInputError(f"{_NAME} is empty. Send JPEG or PNG images.")
        self._limits.check_frame_count(count)
        self._limits.check_not_too_long(f"{_NAME}, at {self._fps:g} fps,", count / self._fps)

        canvas = Canvas(self._inspect(0).displayed, parameters)
        sampler = Sampler(parameters.rate_hz)
        for index in range(count):
            image = self._inspect(index)
            if image.displayed != canvas.displayed:
                raise MixedFrameSizesError(
                    f"{image.name} is {image.displayed.width}x{image.displayed.height}, but the first frame is "
                    f"{canvas.displayed.width}x{canvas.displayed.height}. Send frames of one size."
                )
            if sampler.take(index / self._fps):
                yield image.decode(index / self._fps, canvas, colour=parameters.colour)
        self._limits.check_long_enough(_NAME, picture_count=count, duration_s=count / self._fps)

    def _inspect(self, index: int) -> InspectedImage:
        image = self._images[index]
        name = f"Frame {index + 1} ({image.name})"
        try:
            data = image.read()
        except OSError as error:
            raise UnreadableFrameError(f"{name} cannot be read: {error.strerror}.") from error
        return inspect_image(data, name=name, limits=self._limits)
