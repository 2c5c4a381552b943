"""Where the picture changed, once camera, light and noise are accounted for."""

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from pipeline.actors.camera import fit_camera, fit_lighting
from pipeline.actors.parameters import ActorParameters
from pipeline.actors.view import Box, Moment, halve
from pipeline.arrays import Array, Floats, Pixels
from pipeline.kernels import kernel
from pipeline.video.frame import Frame

_STILL_SLIP_PX, _WARPED_SLIP_PX = 0.1, 0.3
"""How far an edge may slip unnoticed, with a still camera and after its motion was undone."""


class Blob(NamedTuple):
    """Changed pixels: their bounds, their area, and their mean and variance along each axis."""

    box: Box
    mass: float
    x: float
    y: float
    variance_x: float
    variance_y: float

    def shifted(self, x: float, y: float) -> "Blob":
        return Blob(self.box.shifted(x, y), self.mass, self.x + x, self.y + y, self.variance_x, self.variance_y)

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
        )


@kernel
def change_strength(previous: Pixels, current: Pixels, gain: float, bias: float, floor: float, slip: float) -> Pixels:
    """Grey levels by which each pixel changed beyond `floor`, and beyond what an edge slipping `slip` pixels gives."""
    rows, columns = current.shape
    strength = np.zeros((rows, columns), np.uint8)
    gain32, bias32, floor32, slip32 = np.float32(gain), np.float32(bias), np.float32(floor), np.float32(slip / 2)
    count = (rows - 2) * columns
    now, before, out = current.ravel(), previous.ravel()[columns:], strength.ravel()[columns:]
    above, left, middle, right, below = now, now[columns - 1 :], now[columns:], now[columns + 1 :], now[2 * columns :]
    for i in range(count):
        expected = min(gain32 * np.float32(before[i]) + bias32, np.float32(255))
        value = np.float32(middle[i])
        edge = abs(np.float32(right[i]) - value) + abs(np.float32(left[i]) - value)
        edge += abs(np.float32(below[i]) - value) + abs(np.float32(above[i]) - value)
        excess = abs(value - expected) - floor32 - slip32 * edge
        out[i] = np.uint8(min(max(excess, np.float32(0)), np.float32(255)))
    strength[:, 0] = 0
    strength[:, -1] = 0
    return strength


@kernel
def find_blobs(strength: Pixels, cell_px: int) -> tuple[Floats, float]:
    """Groups of changed pixels whose cells touch, and the share of a 6x6 grid over the frame that holds any.

    A row of the result is left, top, right, bottom, mass, mean x, mean y, variance x, variance y. Faint changes
    (shadows, a swaying body) weigh less than clear ones, so noise that hides them barely moves the moments.
    """
    rows, columns = strength.shape
    labels = np.zeros((rows // cell_px + 3, columns // cell_px + 3), np.int32)
    tiles = np.zeros((6, 6), np.uint8)
    changed = np.empty((rows * columns, 2), np.int16)
    count = 0
    for row in range(1, rows - 1):
        line = strength[row]
        strongest = np.uint8(0)
        for column in range(columns):
            strongest |= line[column]
        if strongest == 0:
            continue
        for column in range(1, columns - 1):
            if line[column] and (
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
    return blobs, tiles.sum() / 36


@dataclass(frozen=True, slots=True)
class _Seen:
    frame: Frame
    overview: Pixels
    drift_x: float = 0.0
    drift_y: float = 0.0


class ChangeDetector:
    """Compares each frame with a slightly older one."""

    def __init__(self, parameters: ActorParameters) -> None:
        self._parameters = parameters
        self._recent: deque[_Seen] = deque()
        self._suspicion = 0
        """For how many more frames to look for camera motion even without a sign of it."""

    def push(self, frame: Frame) -> tuple[Moment, list[Blob]] | None:
        """The blobs, largest first, in coordinates that ignore camera shake. None until there is an older frame."""
        overview, scale = self._overview(frame.grey)
        recent, due_s = self._recent, frame.time_s - self._parameters.interval_s
        while len(recent) > 1 and recent[1].frame.time_s <= due_s:
            recent.popleft()
        if not recent or recent[0].frame.time_s > due_s or min(overview.shape) < 4:
            recent.append(_Seen(frame, overview))
            return None
        older = recent[0]
        rows, camera, (gain, bias, noise) = self._compare(older.overview, overview)
        drift_x, drift_y = older.drift_x, older.drift_y
        if camera is not None:
            camera[:, 2] = scale * (camera[:, 2] + 0.5 - 0.5 * camera[:, :2].sum(axis=1))
            centre = np.array(frame.grey.shape[::-1]) / 2
            shift_x, shift_y = (camera[:, :2] @ centre + camera[:, 2] - centre).tolist()
            drift_x, drift_y = drift_x + shift_x, drift_y + shift_y
        recent.append(_Seen(frame, overview, drift_x, drift_y))
        area = scale * scale
        blobs = [
            Blob(
                Box(scale * left + drift_x, scale * top + drift_y, scale * right + drift_x, scale * bottom + drift_y),
                area * mass,
                scale * x + drift_x,
                scale * y + drift_y,
                area * variance_x,
                area * variance_y,
            )
            for left, top, right, bottom, mass, x, y, variance_x, variance_y in rows.tolist()
            if mass >= 0.5 and bottom - top > 1
        ]
        blobs.sort(key=lambda blob: -blob.mass)
        moment = Moment(frame, older.frame, camera, gain, bias, noise, drift_x, drift_y)
        return moment, blobs[: 4 * self._parameters.max_actors]

    def _overview(self, grey: Pixels) -> tuple[Pixels, int]:
        scale = 1
        while min(grey.shape) > (self._parameters.overview_short_side_px if scale > 1 else 48):
            grey, scale = halve(grey), 2 * scale
        return grey, scale

    def _floor(self, noise: float) -> float:
        return max(self._parameters.min_change, self._parameters.noise_sigmas * min(noise, 10.0))

    def _compare(self, previous: Pixels, current: Pixels) -> tuple[Floats, Floats | None, tuple[float, float, float]]:
        cell_px = max(2, round(min(current.shape) / 60))
        lighting = gain, bias, noise = fit_lighting(previous, current)
        still = change_strength(previous, current, gain, bias, self._floor(noise), _STILL_SLIP_PX)
        rows, coverage = find_blobs(still, cell_px)
        self._suspicion -= 1
        if coverage < 0.3 and noise < 2 and self._suspicion < 0:
            return rows, None, lighting
        camera = fit_camera(cv2.addWeighted(previous, gain, previous, 0, bias).astype(np.uint8), current)
        if camera is None:
            return rows, None, lighting
        self._suspicion = 6
        # Where the older frame has nothing to show, the newer one stays in place and so counts as unchanged.
        aligned: Array = cv2.addWeighted(current, 1 / max(gain, 0.05), current, 0, -bias / max(gain, 0.05))
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        cv2.warpAffine(previous, camera, current.shape[::-1], aligned, flags, cv2.BORDER_TRANSPARENT)
        lighting = gain, bias, noise = fit_lighting(aligned, current)
        moved = change_strength(aligned, current, gain, bias, self._floor(noise), _WARPED_SLIP_PX)
        # Bars and captions stay put while the scene moves, so a pixel must also differ without the warp.
        moved[change_strength(previous, current, gain, bias, self._floor(noise) / 2, 0.0) == 0] = 0
        return find_blobs(moved, cell_px)[0], camera, lighting
