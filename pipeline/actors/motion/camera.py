"""What the camera and the light did between two frames."""

from functools import lru_cache

import cv2
import numpy as np

from pipeline.arrays import Array, Floats, Pixels
from pipeline.kernels import kernel

_GRID_COLUMNS, _GRID_ROWS = 8, 6


@kernel
def fit_lighting(previous: Pixels, current: Pixels) -> tuple[float, float, float]:
    """Gain, bias and noise in `current = gain * previous + bias + noise`, fitted robustly on a grid of pixels.

    Flat pixels (letterbox bars, clipped sky) are left out: they show neither flicker nor noise.
    """
    rows, columns = current.shape
    stride = max(1, int(np.sqrt(rows * columns / 300)))
    capacity = (rows // stride + 1) * (columns // stride + 1)
    before, after = np.empty(capacity, np.float32), np.empty(capacity, np.float32)
    count = 0
    for row in range(stride // 2, rows - 1, stride):
        for column in range(stride // 2, columns - 1, stride):
            value = current[row, column]
            flat = value == current[row + 1, column] and value == current[row, column + 1]
            if not (flat and value == previous[row, column]):
                before[count], after[count] = previous[row, column], value
                count += 1
    if count < capacity // 8:
        return 1.0, 0.0, 0.0
    one, deviations = np.float32(1), np.empty(count, np.float32)
    for i in range(count):
        deviations[i] = after[i] - before[i]
    gain, bias, spread = 1.0, _median(deviations, -256.0, 1.0), 0.0
    for _ in range(3):
        for i in range(count):
            deviations[i] = abs(after[i] - np.float32(gain) * before[i] - np.float32(bias))
        spread = 1.48 * _median(deviations, 0.0, 0.125)
        scale = np.float32(1 / (2 * spread + 1))
        total = x = y = xx = xy = np.float32(0)
        for i in range(count):
            weight = one / (one + (deviations[i] * scale) ** 2) ** 2
            old, new = before[i] - np.float32(128), after[i] - np.float32(128)
            total, x, y = total + weight, x + weight * old, y + weight * new
            xx, xy = xx + weight * old * old, xy + weight * old * new
        mean_before, mean_after = 128 + np.float64(x / total), 128 + np.float64(y / total)
        # On an even background the slope is all noise, so it is drawn towards a pure change of exposure.
        prior = total * (4 + 16 * spread**2)
        exposure = (mean_after + 8) / (mean_before + 8)
        was, gain = gain, np.float64((xy - x * y / total + prior * exposure) / (xx - x * x / total + prior))
        bias = mean_after - gain * mean_before
        if abs(gain - was) < 0.01:
            break
    return gain, bias, spread


@kernel
def _median(values: Floats, lowest: float, resolution: float) -> float:
    """Median by counting into 512 bins, several times faster than sorting."""
    counts = np.zeros(512, np.int32)
    for value in values:
        counts[np.uint32(min((value - lowest) * (1 / resolution) + 0.5, 511))] += 1
    seen = 0
    for index in range(512):
        seen += counts[index]
        if 2 * seen >= len(values):
            break
    return lowest + index * resolution


def fit_camera(previous: Pixels, current: Pixels) -> Floats | None:
    """2x3 similarity from `current` to `previous`, or None if the background gives no sign that the camera moved.

    Each point of an even grid has one vote however strong its texture, and the winners must be spread over the
    frame, so a large actor before a plain wall is not mistaken for the scene.
    """
    rows, columns = current.shape
    points = _grid(rows, columns)
    found: Array
    found, status, _ = cv2.calcOpticalFlowPyrLK(
        current,
        previous,
        points,
        points.copy(),
        winSize=(8, 8),
        maxLevel=2 if min(rows, columns) < 150 else 3,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 6, 0.03),
        minEigThreshold=1e-4,
    )
    tracked = status.ravel() == 1
    points, found = points[tracked], found[tracked]
    if len(points) < 8:
        return None
    tolerance = max(0.4, min(rows, columns) / 300)
    matrix, agree = cv2.estimateAffinePartial2D(points, found, ransacReprojThreshold=tolerance, maxIters=200)
    if matrix is None:
        return None
    background = points[agree.ravel() == 1]
    if len(background) < max(7, 0.3 * len(points)) or np.ptp(background[:, 0]) < 0.35 * columns:
        return None
    travel = background @ matrix[:, :2].T + matrix[:, 2] - background
    return np.asarray(matrix, np.float64) if np.abs(travel).max() > 0.08 else None


@lru_cache(maxsize=8)
def _grid(rows: int, columns: int) -> Floats:
    cells = np.mgrid[0.5:_GRID_COLUMNS, 0.5:_GRID_ROWS].reshape(2, -1).T
    return np.ascontiguousarray(cells * (columns / _GRID_COLUMNS, rows / _GRID_ROWS), np.float32)
