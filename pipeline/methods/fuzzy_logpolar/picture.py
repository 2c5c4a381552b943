"""The picture in which keypoints are sought (section 4.1)."""

from typing import NamedTuple

import cv2
import numpy as np

from pipeline.actors.view import View, cut_patch
from pipeline.arrays import Array, Floats
from pipeline.methods.fuzzy_logpolar.parameters import PictureParameters


class Square(NamedTuple):
    """Centre and side, in pixels of the frame."""

    x: float
    y: float
    side: float


def searched_square(view: View, parameters: PictureParameters) -> Square:
    if parameters.actor_sizes is not None:
        return Square(view.x, view.y, parameters.actor_sizes * view.size)
    rows, columns = view.moment.frame.grey.shape
    return Square(columns / 2, rows / 2, max(rows, columns))


def searched_picture(view: View, square: Square, parameters: PictureParameters) -> Floats:
    moment = view.moment
    now = cut_patch(moment.frame.grey, *square, parameters.side_px).astype(np.float32)
    if not parameters.change:
        return smooth(now)
    before = cut_patch(moment.previous.grey, *square, parameters.side_px, moment.camera).astype(np.float32)
    difference = smooth(cv2.addWeighted(now, 1, before, -moment.gain, -moment.bias))
    return clear_change(difference, moment.noise, parameters)


def smooth(image: Array) -> Floats:
    """A 3x3 Gaussian of sigma 0.5. Section 4.1."""
    smoothed: Array = cv2.GaussianBlur(image, (3, 3), 0.5)
    return smoothed


def clear_change(difference: Floats, noise: float, parameters: PictureParameters) -> Floats:
    """The size of a difference, less its noise and levelling off, in the grey levels of a clean video.

    The sign is dropped because it only says whether the clothes are darker than the wall.
    """
    noises = np.maximum(np.abs(difference) / max(noise, parameters.min_noise) - parameters.ignored_noises, 0)
    change: Floats = parameters.min_noise * noises / np.sqrt(1 + (noises / parameters.saturating_noises) ** 2)
    return change
