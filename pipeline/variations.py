"""A training clip as another person or another camera might have given it."""

from collections.abc import Iterator

import cv2

from pipeline.arrays import Array
from pipeline.parameters import Parameters
from pipeline.video.frame import Frame, FrameParameters, Source


class Variation(Parameters):
    tempo: float = 1.0
    """Above 1, the action is done faster."""
    width: float = 1.0
    """Below 1, the picture is narrowed, much as an action is when seen at an angle."""

    def frames(self, source: Source, parameters: FrameParameters) -> Iterator[Frame]:
        for frame in source.frames(parameters.model_copy(update={"rate_hz": parameters.rate_hz / self.tempo})):
            colour = None if frame.colour is None else self._narrow(frame.colour)
            yield Frame(frame.time_s / self.tempo, self._narrow(frame.grey), colour, frame.displayed_per_px)

    def _narrow(self, image: Array) -> Array:
        size = max(round(image.shape[1] * self.width), 1), image.shape[0]
        return image if self.width == 1 else cv2.resize(image, size, interpolation=cv2.INTER_AREA)
