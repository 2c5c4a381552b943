"""Scale-adapted Harris corners with Laplacian scale selection (section 3), and their filtering (section 4.1)."""

from functools import cache

import cv2
import numpy as np

from pipeline.actors.view import Box
from pipeline.arrays import Array, Floats, Ints
from pipeline.features.fuzzy_logpolar.parameters import KeypointParameters
from pipeline.kernels import kernel

X, Y, SCALE, STRENGTH, UPRIGHT, SLANT = range(6)
"""Columns of a keypoint array.

X and Y are from the picture's top left corner. UPRIGHT runs from -1 for level edges to 1 for upright ones, and SLANT
from -1 for edges that fall to the right to 1 for those that rise.
"""
PLACE = slice(X, Y + 1)


def detect_keypoints(picture: Floats, parameters: KeypointParameters) -> Floats:
    """Shape (keypoint, column), in pixels of the picture, before filtering."""
    levels = [(gaussian(picture, scale), scale) for scale in parameters.scales_px]
    laplacians = np.array([laplacian_of_gaussian(level, scale) for level, scale in levels])
    found = []
    for index, (level, scale) in enumerate(levels):
        xx, xy, yy = second_moments(level, scale, scale / parameters.scale_ratio)
        response = cornerness(xx, xy, yy, parameters.alpha)
        corners = local_maxima(response, parameters.min_strength**4)
        corners = peaks_over_scale(corners, laplacians, index, parameters.peak_share)
        found.append(_describe(corners, scale, response, xx, xy, yy))
    return np.concatenate(found)


def gaussian(image: Array, sigma: float) -> Floats:
    """The scale-space level L(.; sigma)."""
    blurred: Array = cv2.sepFilter2D(image, -1, _taps(sigma), _taps(sigma))
    return blurred


def second_moments(level: Floats, differentiation: float, integration: float) -> list[Floats]:
    """The entries xx, xy and yy of the second moment matrix at each pixel. Eq. 1.

    `level` is the picture blurred to the differentiation scale.
    """
    along_x = cv2.Sobel(level, -1, 1, 0, ksize=1, scale=differentiation / 2)
    along_y = cv2.Sobel(level, -1, 0, 1, ksize=1, scale=differentiation / 2)
    pairs = (along_x, along_x), (along_x, along_y), (along_y, along_y)
    return [gaussian(first * second, integration) for first, second in pairs]


def laplacian_of_gaussian(level: Floats, scale: float) -> Floats:
    """The size of the scale-normalised Laplacian. Eq. 2."""
    size: Array = np.abs(cv2.Laplacian(level, -1, scale=scale * scale))
    return size


@kernel
def cornerness(xx: Floats, xy: Floats, yy: Floats, alpha: float) -> Floats:
    """Determinant less `alpha` times the squared trace. Eq. 3."""
    response: Floats = xx * yy - xy * xy - np.float32(alpha) * (xx + yy) * (xx + yy)
    return response


@kernel
def local_maxima(response: Floats, threshold: float) -> Ints:
    """Row and column of the inner pixels above `threshold` that no 3x3 neighbour exceeds. Section 3."""
    maxima, count = np.empty((response.size, 2), np.int32), 0
    for row in range(1, len(response) - 1):
        above, line, below = response[row - 1], response[row], response[row + 1]
        for i in range(1, len(line) - 1):
            if line[i] > threshold and line[i] >= max(
                above[i - 1], above[i], above[i + 1], line[i - 1], line[i + 1], below[i - 1], below[i], below[i + 1]
            ):
                maxima[count, 0], maxima[count, 1] = row, i
                count += 1
    return maxima[:count]


@kernel
def peaks_over_scale(corners: Ints, laplacians: Floats, index: int, share: float) -> Ints:
    """The corners whose Laplacian at scale `index` reaches `share` of that at the scales next to it. Section 3."""
    kept = np.empty(len(corners), np.bool_)
    for corner, (row, column) in enumerate(corners):
        over_scale = laplacians[:, row, column]
        kept[corner] = over_scale[index] >= share * over_scale[max(index - 1, 0) : index + 2].max()
    return corners[kept]


def drop_outside(keypoints: Floats, box: Box, margin: float) -> Floats:
    x, y = keypoints[:, X], keypoints[:, Y]
    inside = (x > box.left - margin) & (x < box.right + margin) & (y > box.top - margin) & (y < box.bottom + margin)
    kept: Floats = keypoints[inside]
    return kept


def drop_low_contrast(keypoints: Floats, share: float) -> Floats:
    """Section 4.1. Strength is proportional to contrast."""
    kept: Floats = keypoints[keypoints[:, STRENGTH] >= share * keypoints[:, STRENGTH].max(initial=0)]
    return kept


def drop_isolated(keypoints: Floats, distance: float) -> Floats:
    """Those with another keypoint within `distance` stay. Section 4.1."""
    x, y = keypoints[:, X], keypoints[:, Y]
    near = (x[:, None] - x) ** 2 + (y[:, None] - y) ** 2 <= distance * distance
    kept: Floats = keypoints[near.sum(axis=1) > 1]
    return kept


@kernel
def _describe(corners: Ints, scale: float, response: Floats, xx: Floats, xy: Floats, yy: Floats) -> Floats:
    keypoints = np.empty((len(corners), SLANT + 1))
    for corner, (row, column) in enumerate(corners):
        keypoint, trace = keypoints[corner], xx[row, column] + yy[row, column]
        keypoint[X], keypoint[Y], keypoint[SCALE] = column + 0.5, row + 0.5, scale
        keypoint[STRENGTH] = response[row, column] ** 0.25
        keypoint[UPRIGHT], keypoint[SLANT] = (xx[row, column] - yy[row, column]) / trace, 2 * xy[row, column] / trace
    return keypoints


@cache
def _taps(sigma: float) -> Array:
    return cv2.getGaussianKernel(2 * round(2.5 * sigma) + 1, sigma, cv2.CV_32F)
