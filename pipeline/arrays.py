"""Names for the array types that the stages exchange."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Bools = NDArray[np.bool_]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Pixels = NDArray[np.uint8]
NamedArrays = Mapping[str, Array]


def unit_rows(vectors: Floats) -> Floats:
    """Scaled to length one along the last axis. Zero stays zero."""
    scaled: Floats = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)
    return scaled


def squared_distances(vectors: Floats, others: Floats) -> Floats:
    """Shape (vector, other)."""
    distances: Floats = (vectors**2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * vectors @ others.T
    return distances


def principal_axes(vectors: Floats, count: int) -> Floats:
    """The leading ones, shape (value, axis)."""
    centred = vectors - vectors.mean(axis=0)
    _, axes = np.linalg.eigh((centred.T @ centred).astype(np.float64))
    return np.ascontiguousarray(axes[:, : -count - 1 : -1], np.float32)
