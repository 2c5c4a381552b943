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
