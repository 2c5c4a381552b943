"""A training clip as another person or another camera might have given it."""

from collections.abc import Iterator
from dataclasses import replace

import cv2

from pipeline.actors.view import View
from pipeline.arrays import Array
from pipeline.features.interface import Augmentation
from pipeline.video.frame import Frame, FrameParameters, Source


def augmented_frames(source: Source, parameters: FrameParameters, change: Augmentation) -> Iterator[Frame]:
    def narrow(image: Array) -> Array:
        size = max(round(image.shape[1] * change.width), 1), image.shape[0]
        return image if change.width == 1 else cv2.resize(image, size, interpolation=cv2.INTER_AREA)

    for frame in source.frames(parameters.model_copy(update={"rate_hz": parameters.rate_hz / change.tempo})):
        colour = None if frame.colour is None else narrow(frame.colour)
        yield Frame(frame.time_s / change.tempo, narrow(frame.grey), colour, frame.displayed_per_px)


def reframed(view: View, change: Augmentation) -> View | None:
    """None for a view that is not of a gesture, and so has no wider version."""
    if change.surroundings == 1:
        return view
    if view.whole_frame or view.speed_x or view.box.height > 1.5 * view.box.width:
        return None
    size = view.size * change.surroundings
    # Gestures are mostly of the arms, which are above the body's middle.
    return replace(view, size=size, y=view.y + 0.18 * size)
