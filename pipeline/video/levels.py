"""Grey levels, rescaled."""

import cv2
import numpy as np

from pipeline.arrays import Array, Pixels
from pipeline.kernels import kernel


@kernel
def stretch(luma: Array, gain: float, offset: float) -> Pixels:
    """Rescale into a new 8-bit picture, saturating. OpenCV's nearest equivalent takes several times as long."""
    grey = np.empty(luma.shape, np.uint8)
    source, target, scale, shift = luma.ravel(), grey.ravel(), np.float32(gain), np.float32(offset + 0.5)
    for i in range(len(source)):
        target[i] = np.int32(min(max(np.float32(source[i]) * scale + shift, np.float32(0)), np.float32(255)))
    return grey


class SensorDepth:
    """Machine-vision cameras save 10, 12 or 14 bits in 16-bit samples, and do not say so. Read as 16, they are black.

    The depth is the least that holds every picture so far, so that brightness does not flicker.
    """

    def __init__(self) -> None:
        self._bits = 8

    def to_8_bits(self, pixels: Array) -> Pixels:
        if pixels.dtype == np.uint8:
            return pixels
        used = int(pixels.max()).bit_length()
        self._bits = max(self._bits, used + used % 2)
        scaled: Array = cv2.convertScaleAbs(pixels, alpha=255 / (2**self._bits - 1))
        return scaled
