"""The picture in which keypoints are sought (section 4.1)."""

from typing import NamedTuple

import cv2
import numpy as np

from pipeline.actors.patches import cut_patch
from pipeline.actors.view import View
from pipeline.arrays import Array, Floats
from pipeline.features.fuzzy_logpolar.parameters import PictureParameters


class Square(NamedTuple):
    """Centre and side, in pixels of the frame."""

    x: float
    y: float
    side: float


def searched_square(view: View, parameters: PictureParameters) -> Square:
    if parameters.actor_sizes is not None:
        return Square(view.x, view.y, parameters.actor_sizes * view.size)
    rows, columns = view.pair.frame.grey.shape
    return Square(columns / 2, rows / 2, max(rows, columns))


def searched_picture(view: View, square: Square, parameters: PictureParameters) -> Floats:
    pair = view.pair
    now = cut_patch(pair.frame.grey, *square, parameters.side_px).astype(np.float32)
    if not parameters.change:
        return smooth(now)
    before = cut_patch(pair.previous.grey, *square, parameters.side_px, pair.camera).astype(np.float32)
    difference = smooth(cv2.addWeighted(now, 1, before, -pair.gain, -pair.bias))
    return clear_change(difference, pair.noise, parameters)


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
