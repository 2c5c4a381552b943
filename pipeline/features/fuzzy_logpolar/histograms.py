"""Log-polar histograms of one frame's keypoints (section 4.2.1)."""

from math import log, tau

import numpy as np

from pipeline.arrays import Floats, Ints
from pipeline.features.fuzzy_logpolar.parameters import GridParameters

_MIRRORED_DIRECTIONS = [0, 3, 2, 1]
"""The directions of edges are upright, rising, level and falling."""


def histogram_shape(grid: GridParameters) -> tuple[int, int, int]:
    """Rings, sectors and directions of edges."""
    return grid.rings, grid.sectors, len(_MIRRORED_DIRECTIONS) if grid.oriented else 1


def log_polar(offsets: Floats) -> tuple[Floats, Floats]:
    """Log radius and angle of (keypoint, 2) offsets from the grid's centre. Eq. 5.

    The printed arctangent cannot tell opposite sides apart, so this is `atan2`.
    """
    x, y = offsets.T
    return 0.5 * np.log(x * x + y * y + 1e-12), np.arctan2(y, x)


def bin_shares(positions: Floats, count: int, *, circular: bool = False, fuzzy: bool = True) -> Floats:
    """How much each position belongs to each of the bins centred on 0, 1, ..., shape (..., bin). Rows sum to one."""
    positions = positions if fuzzy else np.floor(positions + 0.5)
    if circular:
        distances = (positions[..., None] - np.arange(count) + count / 2) % count - count / 2
    else:
        distances = np.minimum(np.maximum(positions, 0), count - 1)[..., None] - np.arange(count)
    shares: Floats = np.maximum(1 - np.abs(distances), 0)
    return shares


def direction_shares(upright: Floats, slant: Floats) -> Floats:
    """How much the edges at each keypoint run in each of four directions, shape (keypoint, 4). Rows sum to one."""
    parts = np.maximum(np.array([upright, slant, -upright, -slant]), 0) + 1e-3
    shares: Floats = (parts / parts.sum(axis=0)).T
    return shares


def log_polar_histogram(offsets: Floats, counts: Floats, grid: GridParameters) -> Floats:
    """One frame's term of eq. 6, flattened as in eq. 7. `counts` has shape (keypoint, direction)."""
    log_radii, angles = log_polar(offsets * (grid.stretch, 1))
    ring_positions = (log_radii - log(grid.inner_radius)) / log_ring_spacing(grid)
    rings = bin_shares(ring_positions, grid.rings, fuzzy=grid.fuzzy_bins)
    sectors = bin_shares(angles * (grid.sectors / tau), grid.sectors, circular=True, fuzzy=grid.fuzzy_bins)
    histogram: Floats = rings.T @ (sectors[:, :, None] * counts[:, None, :]).reshape(len(offsets), -1)
    return histogram.ravel()


def log_ring_spacing(grid: GridParameters) -> float:
    return log(grid.outer_radius / grid.inner_radius) / (grid.rings - 1)


def mirrored_bins(grid: GridParameters) -> Ints:
    """Indexing a histogram with these gives that of the left-right mirrored keypoints."""
    shape = histogram_shape(grid)
    bins = np.arange(np.prod(shape)).reshape(shape)[:, (grid.sectors // 2 - np.arange(grid.sectors)) % grid.sectors]
    return bins[..., _MIRRORED_DIRECTIONS[: shape[2]]].ravel()
