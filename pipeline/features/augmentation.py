"""A training clip as another person or another camera might have given it."""

from collections.abc import Iterator
from dataclasses import replace

import cv2

from pipeline.actors.view import View
from pipeline.arrays import Array
from pipeline.parameters import Parameters
from pipeline.video.frame import Frame, FrameParameters, Source


class Augmentation(Parameters):
    tempo: float = 1.0
    """Above 1, the action is done faster."""
    width: float = 1.0
    """Below 1, the picture is narrowed, much as an action is when seen at an angle."""
    surroundings: float = 1.0
    """Above 1, a gesture is framed this much wider, as it is for a moment after the whole body has moved."""
    max_steps: int | None = None
    """Only for actions this brief. A longer one outlasts the framing of what came before it."""

    def suits(self, steps: int) -> bool:
        return self.max_steps is None or steps <= self.max_steps

    def reframe(self, view: View) -> View | None:
        """None for a view that this augmentation has no version of."""
        if self.surroundings == 1:
            return view
        if view.whole_frame or view.speed_x or view.box.height > 1.5 * view.box.width:
            return None
        size = view.size * self.surroundings
        # Gestures are mostly of the arms, which are above the body's middle.
        return replace(view, size=size, y=view.y + 0.18 * size)

    def frames(self, source: Source, parameters: FrameParameters) -> Iterator[Frame]:
        for frame in source.frames(parameters.model_copy(update={"rate_hz": parameters.rate_hz / self.tempo})):
            colour = None if frame.colour is None else self._narrow(frame.colour)
            yield Frame(frame.time_s / self.tempo, self._narrow(frame.grey), colour, frame.displayed_per_px)

    def _narrow(self, image: Array) -> Array:
        size = max(round(image.shape[1] * self.width), 1), image.shape[0]
        return image if self.width == 1 else cv2.resize(image, size, interpolation=cv2.INTER_AREA)
