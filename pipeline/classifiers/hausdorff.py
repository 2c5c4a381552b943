"""The Hausdorff distance between sets of grid cells: section III-B of the paper.

A set has layers, shape (layer, row, column), and a point's nearest neighbour is sought in its own layer.
"""

import cv2
import numpy as np

from pipeline.arrays import Array, Bools, Floats, Ints


def distance_field(members: Bools, limit: float) -> Floats:
    """Euclidean distance from each cell to the set, `limit` at most: the inner minimum of eq. 6, for every point."""
    outside = (~members).view(np.uint8)
    field = np.stack([cv2.distanceTransform(layer, cv2.DIST_L2, cv2.DIST_MASK_PRECISE) for layer in outside])
    limited: Floats = np.minimum(field, limit)
    return limited


def directed_hausdorff(nearest: Array, starts: Ints) -> Floats:
    """h(A, B) of each set A: how far its farthest point is from B. Odoyo et al. 2013, eq. 6.

    The last axis of `nearest` has each point's distance to B. The sets lie end to end, from `starts`; none is empty.
    """
    farthest: Floats = np.maximum.reduceat(nearest, starts, axis=-1).astype(np.float32)
    return farthest


def hausdorff(forward: Floats, backward: Floats) -> Floats:
    """H(A, B) from h(A, B) and h(B, A). Eqs. 5 and 7."""
    distance: Floats = np.maximum(forward, backward)
    return distance


def directed_mean(nearest: Array, starts: Ints) -> Floats:
    """Eq. 6 with the mean for the maximum, so that one stray point does not decide."""
    mean: Floats = np.add.reduceat(nearest, starts, axis=-1, dtype=np.float32) / np.diff(
        starts, append=nearest.shape[-1]
    )
    return mean


def modified_hausdorff(forward: Floats, backward: Floats) -> Floats:
    """Eq. 5 with the mean for the maximum."""
    return (forward + backward) / 2
