"""Orientation histograms of shape and flow (HOG, HOF and MBH; Wang et al. 2013) at an actor's moving places."""

import numpy as np

from pipeline.arrays import Array, Floats, Ints, Pixels
from pipeline.features.motion_fisher.flow import Vector, blur, gradients, optical_flow
from pipeline.kernels import kernel

CHANNELS = 4
"""Image gradient, flow, gradient of the flow's x, gradient of its y."""
BINS = 8
CELL_PX = 4
BLOCK_CELLS = 3
BLOCK_STEPS = 3
BLOCK_LENGTH = BLOCK_STEPS * BLOCK_CELLS * BLOCK_CELLS * BINS
EXTRAS = 4
"""Bytes after each block: its x and y in the patch, its speed, and its weight."""
MIN_PATCH_PX, MAX_PATCH_PX = 16, 136
"""The flow's pyramid needs the one. With the other there are 1024 places, which is as many as `_strongest` can rank."""

Motion = tuple[Floats, Floats, Floats, Floats, float]
Bounds = tuple[float, float, float, float]

FLIP_X = [4, 3, 2, 1, 0, 7, 6, 5]
_FLIP_Y = [0, 7, 6, 5, 4, 3, 2, 1]
# Mirroring negates the flow's x too, and the gradient channel holds doubled angles.
_MIRRORED_BINS = (_FLIP_Y, FLIP_X, _FLIP_Y, FLIP_X)
_SWAP_XY = [2, 1, 0, 7, 6, 5, 4, 3]
_TRANSPOSED_BINS = (FLIP_X, _SWAP_XY, _SWAP_XY, _SWAP_XY)


def count_places(patch_px: int) -> int:
    """How many different blocks a patch holds."""
    return (patch_px // CELL_PX - BLOCK_CELLS + 1) ** 2


@kernel
def orientation_cells(x: Floats, y: Floats, side: int, out: Floats) -> None:
    """Sum a vector field into `out`, shape (cell row, cell column, bin), with bin b pointing at b * 45 degrees.

    Each vector is written as the sum of its nearest axis and its nearest diagonal, which needs no arctangent.
    """
    zero, root2, band = np.float32(0), np.float32(np.sqrt(2)), CELL_PX * side
    parts = np.empty((BINS, band), np.float32)
    sums = np.empty(side, np.float32)
    for cell_row in range(side // CELL_PX):
        xs, ys = x[cell_row * band :], y[cell_row * band :]
        for axis in range(2):
            sign = np.float32(1 - 2 * axis)
            east, south_east, south, south_west = (
                parts[4 * axis],
                parts[4 * axis + 1],
                parts[4 * axis + 2],
                parts[4 * axis + 3],
            )
            for i in range(band):
                a, b = sign * xs[i], sign * ys[i]
                east[i], south[i] = max(a - abs(b), zero), max(b - abs(a), zero)
                south_east[i], south_west[i] = root2 * max(min(a, b), zero), root2 * max(min(-a, b), zero)
        for direction in range(BINS):
            first = parts[direction]
            second, third, fourth = first[side:], first[2 * side :], first[3 * side :]
            for i in range(side):
                sums[i] = first[i] + second[i] + third[i] + fourth[i]
            for cell in range(side // CELL_PX):
                out[cell_row, cell, direction] = (
                    sums[4 * cell] + sums[4 * cell + 1] + sums[4 * cell + 2] + sums[4 * cell + 3]
                )


@kernel
def _within(value: int, low: int, high: int) -> int:
    return min(max(value, low), high)


@kernel
def measure_motion(
    previous: Pixels, current: Pixels, lighting: Vector, box: Bounds, travel: Vector, floor: float, floor_share: float
) -> Motion:
    """The smoothed patch, its flow along x and y, how surely each pixel moved (0 to 1), and the floor for that.

    A pixel moved if it is within `box` and changed by more than the floor: `floor` grey levels, or `floor_share` of
    the largest change, so that neither the background, a neighbour nor the clothes' contrast leaves a trace.
    """
    side = len(current)
    if side < MIN_PATCH_PX or side % 4 or current.shape != (side, side) or previous.shape != (side, side):
        raise ValueError("The patches must be equal squares, whose side is a multiple of 4.")
    now = current.ravel().astype(np.float32)
    before = previous.ravel().astype(np.float32) * np.float32(lighting[0]) + np.float32(lighting[1])
    blur(now, side, 1)
    blur(before, side, 1)
    moving = np.zeros_like(now)
    left, right = _within(int(box[0]), 0, side), _within(int(box[2]) + 1, 0, side)
    for row in range(_within(int(box[1]), 1, side), _within(int(box[3]) + 1, 0, side - 1)):
        start = row * side + left
        old, new, change = before[start:], now[start:], moving[start:]
        for i in range(right - left):
            change[i] = (new[i] - old[i]) ** 2
    blur(moving, side, 2)
    # The bits of non-negative floats order as integers do, whose maximum vectorises.
    floor = max(floor, floor_share * np.sqrt(np.array([moving.view(np.int32).max()]).view(np.float32)[0]))
    threshold = np.float32(floor**4)
    for i in range(side * side):
        moving[i] = moving[i] * moving[i] / (moving[i] * moving[i] + threshold)
    u, v = optical_flow(before, now, side, travel, (floor / 2) ** 2)
    return now, u, v, moving, floor


@kernel
def describe_cells(motion: Motion, side: int, travel: Vector, kept: float, speed_per_px: float) -> Floats:
    """Square-rooted histograms of what `measure_motion` found, shape (channel, cell row, cell column, bin).

    Only `kept` of the body's sideways travel stays in the flow, lest it drown the limbs. `speed_per_px` turns a
    displacement into actor sizes per second.
    """
    image, u, v, moving, floor = motion
    total = carried = np.float32(1e-6)
    for i in range(side * side):
        total += moving[i]
        carried += moving[i] * u[i]
    # A traveller's own mean flow is taken out, not the expected one, because cameras drop and repeat frames.
    trust = min(abs(travel[0]) * speed_per_px / 0.3, 1.0)
    followed_x = np.float32(trust * carried / total + (1 - trust - kept) * travel[0])
    followed_y, scale, squared_floor = np.float32(travel[1]), np.float32(speed_per_px), np.float32(floor * floor)
    for i in range(side * side):
        u[i], v[i] = (u[i] - followed_x) * moving[i] * scale, (v[i] - followed_y) * moving[i] * scale
    along_x, along_y = gradients(image, side)
    for i in range(side * side):
        # Doubling the angle makes dark on light the same as light on dark, and the length saturates with contrast.
        x, y = along_x[i], along_y[i]
        weight = moving[i] / (x * x + y * y + np.float32(2) * squared_floor)
        along_x[i], along_y[i] = (x * x - y * y) * weight, np.float32(2) * x * y * weight
    cells = np.empty((CHANNELS, side // CELL_PX, side // CELL_PX, BINS), np.float32)
    orientation_cells(along_x, along_y, side, cells[0])
    orientation_cells(u, v, side, cells[1])
    for channel, component in ((2, u), (3, v)):
        along_x, along_y = gradients(component, side)
        orientation_cells(along_x, along_y, side, cells[channel])
    return np.sqrt(cells)


@kernel
def describe_blocks(history: tuple[Floats, Floats, Floats], points: int) -> Pixels:
    """Unit-length blocks of cells around the `points` places with most motion, shape (channel, point, byte)."""
    grid = history[0].shape[1]
    places = grid - BLOCK_CELLS + 1
    if places < 2 or not 0 < points <= places * places <= 1024:
        raise ValueError("The patch has fewer places than points, or too many to rank.")
    first, second, third = history[0].ravel(), history[1].ravel(), history[2].ravel()
    strength = np.empty(places * places, np.float32)
    for place in range(places * places):
        start = np.uint64(((grid + place // places + 1) * grid + place % places + 1) * BINS)
        energy = np.float32(0)
        for direction in range(BINS):
            at = start + np.uint64(direction)
            energy += first[at] ** 2 + second[at] ** 2 + third[at] ** 2
        strength[place] = energy
    chosen = _strongest(strength, points)
    out = np.empty((CHANNELS, points, BLOCK_LENGTH + EXTRAS), np.uint8)
    flat, run = out.ravel(), BLOCK_CELLS * BINS
    block = np.empty(BLOCK_LENGTH, np.float32)
    for point, place in enumerate(chosen):
        row, column = place // places, place % places
        weight = np.sqrt(strength[place] / (strength[chosen[0]] + 1e-6))
        speed = np.sqrt(strength[place] / (BLOCK_STEPS * CELL_PX * CELL_PX))
        extras = 255 * column / (places - 1), 255 * row / (places - 1), min(128.0 * speed, 255.0), 255.0 * weight
        for channel in range(CHANNELS):
            for down in range(BLOCK_CELLS):
                start = np.uint64(((channel * grid + row + down) * grid + column) * BINS)
                _copy_run(first, start, block, np.uint64(down * run))
                _copy_run(second, start, block, np.uint64((BLOCK_CELLS + down) * run))
                _copy_run(third, start, block, np.uint64((2 * BLOCK_CELLS + down) * run))
            norm = np.float32(1e-6)
            for i in range(BLOCK_LENGTH):
                norm += block[i] * block[i]
            scale, start = np.float32(512) / np.sqrt(norm), np.uint64((channel * points + point) * out.shape[2])
            for i in range(BLOCK_LENGTH):
                flat[start + np.uint64(i)] = np.int32(min(block[i] * scale + np.float32(0.5), np.float32(255)))
            for i in range(EXTRAS):
                flat[start + np.uint64(BLOCK_LENGTH + i)] = np.int32(extras[i] + 0.5)
    return out


@kernel
def _copy_run(source: Floats, start: np.uint64, target: Floats, end: np.uint64) -> None:
    """Unsigned offsets spare each access the test for a negative index, and so allow SIMD."""
    for i in range(BLOCK_CELLS * BINS):
        target[end + np.uint64(i)] = source[start + np.uint64(i)]


@kernel
def _strongest(strength: Floats, count: int) -> Ints:
    """The first `count` of a stable descending sort. Ranking by comparison vectorises, where sorting mispredicts."""
    chosen = np.empty(count, np.int64)
    # Non-negative floats order as their bits do. The lowest ten give way to the place, which breaks ties.
    keys = strength.view(np.int32) & np.int32(~1023) | np.arange(1023, 1023 - len(strength), -1).astype(np.int32)
    for place in range(len(keys)):
        rank, key = np.int32(0), keys[place]
        for other in range(len(keys)):
            rank = np.int32(rank + (keys[other] > key))
        if rank < count:
            chosen[rank] = place
    return chosen


def mirror_blocks(steps: Array) -> Array:
    """Blocks, shape (step, channel, point, byte), as the mirrored video would give them."""
    mirrored = steps.copy()
    flipped = np.arange(BLOCK_LENGTH).reshape(-1, BLOCK_CELLS, BINS)[:, ::-1]
    for channel, bins in enumerate(_MIRRORED_BINS):
        mirrored[:, channel, :, :BLOCK_LENGTH] = steps[:, channel].take(flipped[..., bins].ravel(), axis=-1)
    mirrored[..., BLOCK_LENGTH] = 255 - steps[..., BLOCK_LENGTH]
    return mirrored


def transpose_blocks(steps: Array) -> Array:
    """Blocks as the video would give them with its rows and columns swapped."""
    transposed = steps[:, [0, 1, 3, 2]]
    swapped = np.arange(BLOCK_LENGTH).reshape(-1, BLOCK_CELLS, BLOCK_CELLS, BINS).swapaxes(1, 2)
    for channel, bins in enumerate(_TRANSPOSED_BINS):
        order = [*swapped[..., bins].ravel(), BLOCK_LENGTH + 1, BLOCK_LENGTH, BLOCK_LENGTH + 2, BLOCK_LENGTH + 3]
        transposed[:, channel] = transposed[:, channel].take(order, axis=-1)
    return transposed
