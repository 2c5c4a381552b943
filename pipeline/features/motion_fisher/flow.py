"""Dense pyramidal Lucas-Kanade flow between two small square patches.

On a 48-pixel patch this takes a tenth of the time of OpenCV's fastest DIS preset, which alone would use up the
budget of a request. Images are flat arrays so that every loop is one SIMD run; filters therefore wrap from the end
of a row to the start of the next, which only touches the patch's empty margin.
"""

import numpy as np

from pipeline.arrays import Floats
from pipeline.kernels import kernel

Vector = tuple[float, float]


@kernel
def _blur_along(source: Floats, stride: int, out: Floats) -> None:
    before, middle, after, target = source, source[stride:], source[2 * stride :], out[stride:]
    for i in range(len(source) - 2 * stride):
        target[i] = np.float32(0.25) * (before[i] + after[i]) + np.float32(0.5) * middle[i]
    last = len(source) - stride
    for i in range(stride):
        out[i], out[last + i] = source[i], source[last + i]


@kernel
def blur(image: Floats, side: int, passes: int) -> None:
    """Smooth a flat image, or several end to end, in place with a 3x3 binomial filter."""
    scratch = np.empty_like(image)
    for _ in range(passes):
        _blur_along(image, 1, scratch)
        _blur_along(scratch, side, image)


@kernel
def gradients(image: Floats, side: int) -> tuple[Floats, Floats]:
    """Central differences along x and y, zero on the border."""
    along_x, along_y = np.zeros_like(image), np.zeros_like(image)
    above, left, right, below = image, image[side - 1 :], image[side + 1 :], image[2 * side :]
    out_x, out_y = along_x[side:], along_y[side:]
    for i in range(side * (side - 2)):
        out_x[i] = np.float32(0.5) * (right[i] - left[i])
        out_y[i] = np.float32(0.5) * (below[i] - above[i])
    for row in range(side):
        along_x[row * side] = along_x[row * side + side - 1] = 0
    return along_x, along_y


@kernel
def _shrink(image: Floats, side: int) -> Floats:
    half = side // 2
    out = np.empty(half * half, np.float32)
    for row in range(half):
        upper, lower, target = image[2 * row * side :], image[(2 * row + 1) * side :], out[row * half :]
        for i in range(half):
            target[i] = np.float32(0.25) * (upper[2 * i] + upper[2 * i + 1] + lower[2 * i] + lower[2 * i + 1])
    return out


@kernel
def _grow(flow: Floats, half: int) -> Floats:
    side = 2 * half
    out = np.empty(side * side, np.float32)
    for row in range(side):
        source, target = flow[row // 2 * half :], out[row * side :]
        for i in range(half):
            target[2 * i] = target[2 * i + 1] = np.float32(2) * source[i]
    blur(out, side, 1)
    return out


@kernel
def _warp(image: Floats, side: int, u: Floats, v: Floats) -> Floats:
    """Where each pixel came from in `image`, given that it has moved by (u, v)."""
    out = np.empty_like(image)
    corners, across, down = np.empty(len(image), np.uint32), np.empty_like(image), np.empty_like(image)
    limit, width = np.float32(side - 1.001), np.float32(side)
    for i in range(len(image)):
        row = np.floor((np.float32(i) + np.float32(0.5)) / width)
        x = min(max(np.float32(i) - row * width - u[i], np.float32(0)), limit)
        y = min(max(row - v[i], np.float32(0)), limit)
        across[i], down[i] = x - np.floor(x), y - np.floor(y)
        corners[i] = np.int32(np.floor(y) * width + np.floor(x))
    last = np.uint32(len(image) - side - 2)
    right, below, diagonal = image[1:], image[side:], image[side + 1 :]
    for i in range(len(image)):
        corner = min(corners[i], last)  # A flow that is not a number gets past the limits above.
        upper = image[corner] + across[i] * (right[corner] - image[corner])
        lower = below[corner] + across[i] * (diagonal[corner] - below[corner])
        out[i] = upper + down[i] * (lower - upper)
    return out


@kernel
def _refine(
    previous: Floats, current: Floats, side: int, u: Floats, v: Floats, guess: Vector, damping: float, passes: int
) -> None:
    """One Gauss-Newton step. `damping` draws the flow to `guess` where there is too little texture to measure it."""
    count = side * side
    warped = _warp(previous, side, u, v)
    along_x, along_y = gradients(np.float32(0.5) * (warped + current), side)
    sums = np.empty(5 * count, np.float32)
    xx, xy, yy, xt, yt = sums, sums[count:], sums[2 * count :], sums[3 * count :], sums[4 * count :]
    for i in range(count):
        xx[i], xy[i], yy[i] = along_x[i] * along_x[i], along_x[i] * along_y[i], along_y[i] * along_y[i]
    for i in range(count):
        warped[i] += along_x[i] * u[i] + along_y[i] * v[i] - current[i]
    for i in range(count):
        xt[i], yt[i] = along_x[i] * warped[i], along_y[i] * warped[i]
    blur(sums, side, passes)
    ridge, pull_x, pull_y = np.float32(damping), np.float32(damping * guess[0]), np.float32(damping * guess[1])
    for i in range(count):
        a, b, c, along, down = xx[i] + ridge, xy[i], yy[i] + ridge, xt[i] + pull_x, yt[i] + pull_y
        inverse = np.float32(1) / (a * c - b * b)
        u[i], v[i] = (c * along - b * down) * inverse, (a * down - b * along) * inverse


@kernel
def optical_flow(previous: Floats, current: Floats, side: int, travel: Vector, damping: float) -> tuple[Floats, Floats]:
    """How far each pixel of `current` has moved since `previous`, along x and y.

    `travel` is the first guess: how far the whole body went. `side` is a multiple of 4.
    """
    half, quarter = side // 2, side // 4
    previous_half, current_half = _shrink(previous, side), _shrink(current, side)
    previous_quarter, current_quarter = _shrink(previous_half, half), _shrink(current_half, half)
    guess = travel[0] / 4, travel[1] / 4
    u, v = np.full_like(current_quarter, guess[0]), np.full_like(current_quarter, guess[1])
    for _ in range(2):
        _refine(previous_quarter, current_quarter, quarter, u, v, guess, damping, 1)
    u, v, guess = _grow(u, quarter), _grow(v, quarter), (travel[0] / 2, travel[1] / 2)
    for _ in range(2):
        _refine(previous_half, current_half, half, u, v, guess, damping, 2)
    u, v = _grow(u, half), _grow(v, half)
    _refine(previous, current, side, u, v, travel, damping, 2)
    return u, v
