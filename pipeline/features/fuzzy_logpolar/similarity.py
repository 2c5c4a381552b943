"""Temporal self-similarity (section 4.2.2)."""

import numpy as np

from pipeline.arrays import Floats
from pipeline.features.fuzzy_logpolar.parameters import Dissimilarity


def dissimilarity(first: Floats, second: Floats, reading: Dissimilarity) -> Floats:
    """Between normalised histograms along the last axis, from 0 to 1. Eq. 8.

    As printed it is `arg-max`, the index of the bin that differs most. `max` is that bin's difference, and `sum`
    is the chi-square distance, in which every bin counts.
    """
    terms = (first - second) ** 2 / (first + second + np.float32(1e-12))
    if reading == "arg-max":
        places: Floats = terms.argmax(axis=-1) / (terms.shape[-1] - 1)
        return places
    sizes: Floats = terms.max(axis=-1) if reading == "max" else terms.sum(axis=-1) / 2
    return sizes


def self_similarity(histograms: Floats, reading: Dissimilarity) -> Floats:
    """The matrix of (..., slice, bin) histograms, shape (..., slice, slice). Eq. 9."""
    return dissimilarity(histograms[..., :, None, :], histograms[..., None, :, :], reading)


def upper_triangle(matrices: Floats) -> Floats:
    """The entries above the diagonal, in scan order. Section 4.4."""
    rows, columns = np.triu_indices(matrices.shape[-1], 1)
    return matrices[..., rows, columns]
