"""Changed pixels as connected blobs, and blobs as bodies."""

from typing import NamedTuple

import numpy as np

from pipeline.actors.view import Box
from pipeline.arrays import Floats, Pixels
from pipeline.kernels import kernel


class Blob(NamedTuple):
    """Changed pixels: their bounds, their area, and their mean and variance along each axis."""

    box: Box
    mass: float
    x: float
    y: float
    variance_x: float
    variance_y: float
    reach: float
    """Height of the tallest connected piece. Unlike the box, it cannot grow by taking in neighbours."""

    @property
    def is_upright(self) -> bool:
        """Shaped like a standing person: tall, but more than the sliver that a swaying edge leaves."""
        return 3 * self.variance_x < self.variance_y < 50 * self.variance_x

    def shifted(self, x: float, y: float) -> "Blob":
        return Blob(self.box.shifted(x, y), self.mass, self.x + x, self.y + y, *self[4:])

    def union(self, other: "Blob") -> "Blob":
        mass = self.mass + other.mass
        mine, theirs = self.mass / mass, other.mass / mass
        return Blob(
            self.box.union(other.box),
            mass,
            mine * self.x + theirs * other.x,
            mine * self.y + theirs * other.y,
            mine * self.variance_x + theirs * other.variance_x + mine * theirs * (self.x - other.x) ** 2,
            mine * self.variance_y + theirs * other.variance_y + mine * theirs * (self.y - other.y) ** 2,
            max(self.reach, other.reach),
        )


@kernel
def find_blobs(strength: Pixels, cell_px: int) -> tuple[Floats, float]:
    """Groups of changed pixels whose cells touch, and the share of a 6x6 grid over the frame that holds any.

    That share is zero if they span only half of the frame's width, as one actor may and a moving camera does not.

    A row of the result is left, top, right, bottom, mass, mean x, mean y, variance x, variance y. Faint changes
    (shadows, a swaying body) weigh little or nothing, so noise that hides them barely moves the moments.
    """
    rows, columns = strength.shape
    labels = np.zeros((rows // cell_px + 3, columns // cell_px + 3), np.int32)
    tiles = np.zeros((6, 6), np.uint8)
    changed = np.empty((rows * columns, 2), np.int16)
    count = 0
    peaks = np.zeros(rows, np.uint8)
    for row in range(rows):
        line, peak = strength[row], np.uint8(0)
        for column in range(columns):
            peak = np.uint8(max(peak, line[column]))
        peaks[row] = peak
    faint = min(peaks.max(), 120) // 12
    for row in range(1, rows - 1):
        line = strength[row]
        if peaks[row] <= faint:
            continue
        for column in range(1, columns - 1):
            if line[column] > faint and (
                line[column - 1] or line[column + 1] or strength[row - 1, column] or strength[row + 1, column]
            ):
                changed[count, 0], changed[count, 1] = row, column
                labels[row // cell_px + 1, column // cell_px + 1] = -1
                count += 1

    found = 0
    stack = np.empty((labels.size, 2), np.int64)
    for index in range(count):
        row, column = changed[index, 0] // cell_px + 1, changed[index, 1] // cell_px + 1
        if labels[row, column] != -1:
            continue
        found += 1
        labels[row, column], stack[0, 0], stack[0, 1], depth = found, row, column, 1
        while depth:
            depth -= 1
            row, column = stack[depth, 0], stack[depth, 1]
            tiles[(row - 1) * cell_px * 6 // rows, (column - 1) * cell_px * 6 // columns] = 1
            for near_row in range(row - 1, row + 2):
                for near_column in range(column - 1, column + 2):
                    if labels[near_row, near_column] == -1:
                        labels[near_row, near_column], stack[depth, 0], stack[depth, 1] = found, near_row, near_column
                        depth += 1

    blobs = np.zeros((found, 9))
    blobs[:, :2] = rows + columns
    for index in range(count):
        row, column = changed[index, 0], changed[index, 1]
        blob = labels[row // cell_px + 1, column // cell_px + 1] - 1
        weight, x, y = min(strength[row, column] / 24, 1.0), column + 0.5, row + 0.5
        blobs[blob, 0], blobs[blob, 1] = min(blobs[blob, 0], column), min(blobs[blob, 1], row)
        blobs[blob, 2], blobs[blob, 3] = max(blobs[blob, 2], column + 1), max(blobs[blob, 3], row + 1)
        for slot, term in enumerate((1.0, x, y, x * x, y * y)):
            blobs[blob, 4 + slot] += weight * term
    for blob in range(found):
        for axis in range(2):
            blobs[blob, 5 + axis] /= blobs[blob, 4]
            blobs[blob, 7 + axis] = blobs[blob, 7 + axis] / blobs[blob, 4] - blobs[blob, 5 + axis] ** 2 + 1 / 12
    return blobs, tiles.sum() / 36 if (tiles.sum(axis=0) > 0).sum() > 3 else 0.0


def join_fragments(blobs: list[Blob]) -> list[Blob]:
    """Plain clothes leave holes in a moving body. Join what is stacked, or side by side within a body's width."""
    bodies: list[Blob] = []
    for blob in blobs:
        for index, body in enumerate(bodies):
            gap_x, gap_y = body.box.gaps(blob.box)
            reach = max(body.reach, blob.reach)
            if gap_y < 0.15 * reach and gap_x < 0.3 * reach:
                is_narrow = body.box.union(blob.box).width < max(0.5 * reach, body.box.width + 0.15 * reach)
                is_second_figure = blob.mass > 0.3 * body.mass and blob.is_upright and body.is_upright and gap_y > 0
                if is_narrow and not is_second_figure:
                    bodies[index] = body.union(blob)
                    break
        else:
            bodies.append(blob)
    return bodies
