"""From windows of slices to the SVM's input (sections 4.3 and 4.4).

Each part is a pair of functions: statistics per step, which the pipeline averages over any stretch of time, and the
feature that follows from their mean. Slices can be missing, so statistics carry their own counts.
"""

import numpy as np

from pipeline.arrays import Array, Floats, NamedArrays
from pipeline.features.fuzzy_logpolar.histograms import bin_shares
from pipeline.features.fuzzy_logpolar.parameters import Dissimilarity
from pipeline.features.fuzzy_logpolar.similarity import self_similarity, upper_triangle
from pipeline.features.fuzzy_logpolar.slices import HAS_VELOCITY, HISTOGRAM, PRESENT, VELOCITY, VELOCITY_X

TRAVEL_BINS = 9
_RHYTHM_BINS = 6


def similarity_statistics(windows: Floats, reading: Dissimilarity) -> Floats:
    """Each window's upper triangle, and which of its entries exist, shape (step, 2, entry)."""
    present = windows[..., PRESENT]
    exists = upper_triangle(present[:, :, None] * present[:, None, :])
    return np.stack([upper_triangle(self_similarity(windows[..., HISTOGRAM], reading)) * exists, exists], axis=1)


def mean_triangle(pooled: Floats) -> Floats:
    """An entry that no window had, in a clip shorter than a window, gets the mean of the others."""
    sums, counts = pooled
    triangle: Floats = np.where(counts > 0, _ratio(sums, counts), _ratio(sums.sum(), counts.sum())) / len(sums) ** 0.5
    return triangle


def rhythm(pooled: Floats, window: int) -> Floats:
    """For each time lag, fuzzy bins of its dissimilarity over the mean of all lags."""
    rows, columns = np.triu_indices(window, 1)
    sums, counts = (np.bincount(columns - rows - 1, values) for values in pooled)
    by_lag = _ratio(sums, counts)
    relative = _ratio(by_lag, _ratio(by_lag.sum(), (counts > 0).sum()))
    return unit_length(bin_shares(relative * (_RHYTHM_BINS - 1) / 2, _RHYTHM_BINS) * (counts > 0)[:, None])


def velocity_statistics(windows: Floats) -> Floats:
    """The newest slice's speed along each axis, and whether it has one, shape (step, 3).

    The sign is dropped: averaged, an oscillation would look like rest, and to a linear SVM left would cancel right.
    """
    return np.column_stack([np.abs(windows[:, -1, VELOCITY]), windows[:, -1, HAS_VELOCITY]])


def mean_speeds(pooled: Floats) -> Floats:
    return _ratio(pooled[:2], pooled[2])


def travel_statistics(windows: Floats) -> Floats:
    """Fuzzy bins of each window's mean horizontal velocity, shape (step, bin). They widen as the speed grows."""
    counts = windows[..., HAS_VELOCITY].sum(axis=1)
    speeds = _ratio(windows[..., VELOCITY_X].sum(axis=1), counts)
    shares: Floats = bin_shares(2 * np.arcsinh(2 * speeds) + TRAVEL_BINS // 2, TRAVEL_BINS) * counts[:, None]
    return shares


def fit_axes(windows: Floats, count: int) -> NamedArrays:
    """The principal axes of the slices' square-rooted histograms, half whitened so that minor ones still count."""
    roots = np.sqrt(windows[:, -1, HISTOGRAM], dtype=np.float64)
    centred = roots - roots.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    variances, axes = variances[::-1][:count], axes[:, ::-1][:, :count]
    gains = (variances / (variances[0] + 1e-9) + 1e-3) ** -0.25
    return {"centre": roots.mean(axis=0).astype(np.float32), "axes": (axes * gains).astype(np.float32)}


def project(histograms: Floats, arrays: NamedArrays) -> Floats:
    coordinates: Floats = (np.sqrt(histograms) - arrays["centre"]) @ arrays["axes"]
    return coordinates


def covariation_statistics(windows: Floats, arrays: NamedArrays, lags: int) -> Floats:
    """Products of the newest slice's coordinates and an earlier one's, shape (step, lag, axis + 1, axis + 1).

    A constant one follows the coordinates, so the last row and column hold the sums and the count.
    """
    recent = windows[:, : -lags - 1 : -1]
    present = recent[..., PRESENT, None]
    coordinates = np.concatenate([project(recent[..., HISTOGRAM], arrays) * present, present], axis=-1)
    products: Floats = coordinates[:, :1, :, None] * coordinates[:, :, None, :]
    return products


def lagged_covariances(pooled: Floats, centring: float) -> Floats:
    """Between each axis now and each axis some slices earlier, shape (lag, axis, axis).

    A squared distance between slices, as in eq. 9, keeps only the traces of these matrices.
    """
    means = _ratio(pooled, pooled[:, -1:, -1:])
    covariances: Floats = means[:, :-1, :-1] - centring * means[:, :-1, -1:] * means[:, -1:, :-1]
    return covariances


def unit_length(values: Floats) -> Floats:
    """Flattened. What is only rounding error stays near zero."""
    scaled: Floats = values.ravel() / (np.linalg.norm(values) + 1e-4)
    return scaled


def _ratio(sums: Array, counts: Array) -> Floats:
    """Zero where the count is."""
    ratio: Floats = sums / (counts + 1e-9)
    return ratio
