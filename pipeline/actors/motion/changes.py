"""Where the picture changed, once camera, light and noise are accounted for."""

from collections import deque
from dataclasses import dataclass, replace
from math import inf

import cv2
import numpy as np

from pipeline.actors.motion.blobs import Blob, find_blobs, join_fragments
from pipeline.actors.motion.camera import fit_camera, fit_lighting
from pipeline.actors.motion.parameters import MotionParameters
from pipeline.actors.motion.rain import count_streaks, without_glints, without_streaks
from pipeline.actors.view import Box, FramePair
from pipeline.arrays import Floats, Pixels
from pipeline.kernels import kernel
from pipeline.video.canvas import halve
from pipeline.video.frame import Frame
from pipeline.video.levels import stretch

_BLACK = 16
_STILL_SLIP_PX, _WARPED_SLIP_PX = 0.1, 0.3
"""How far an edge may slip unnoticed, with a still camera and after its motion was undone."""
_CROWD_CHECK = 4
"""In a crowd, the camera is checked on every so many frames."""
_FEWEST_STREAKS = 4
_RAIN_CHECK_S = 0.3
_RAIN_DOUBTED_S, _RAIN_LASTS_S = 0.7, 5.0
"""For how long streaks are removed after they were seen once, and after they were seen again."""

_Lighting = tuple[float, float, float]
"""Gain, bias and noise."""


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


@dataclass(frozen=True, slots=True)
class _Seen:
    given: Frame
    frame: Frame
    """The same, or with its rain removed."""
    overview: Pixels
    drift_x: float = 0.0
    drift_y: float = 0.0


class ChangeDetector:
    """Compares each frame with a slightly older one."""

    def __init__(self, parameters: MotionParameters) -> None:
        self._parameters = parameters
        self._recent: deque[_Seen] = deque()
        self._suspicion = 0
        """For how many more frames to look for camera motion even without a sign of it."""
        self._crowd_coverage = 0.0
        """Change over this much of the picture was lately a crowd's, and not the camera's."""
        self._rain_until_s = self._rain_check_s = -inf
        self._glinting: Pixels
        """In rain, the latest overview before its glints were removed."""

    def is_raining(self, time_s: float) -> bool:
        return time_s < self._rain_until_s

    def push(self, frame: Frame) -> tuple[FramePair, list[Blob]] | None:
        """The blobs, largest first, in coordinates that ignore camera shake. None until there is an older frame."""
        given, is_raining = frame, self.is_raining(frame.time_s)
        frame = without_streaks(given) if is_raining else given
        overview, scale = self._overview(frame.grey)
        if is_raining:
            overview, self._glinting = without_glints(overview, self._glinting), overview
        recent, due_s = self._recent, frame.time_s - self._parameters.interval_s
        while len(recent) > 1 and recent[1].frame.time_s <= due_s:
            recent.popleft()
        if not recent or recent[0].frame.time_s > due_s or min(overview.shape) < 4:
            recent.append(_Seen(given, frame, overview))
            return None
        older = recent[0]
        rows, camera, (gain, bias, noise) = self._compare(older.overview, overview)
        if frame.time_s >= self._rain_check_s and (is_raining or (camera is None and _are_scattered(rows, overview))):
            self._rain_check_s = frame.time_s + _RAIN_CHECK_S
            if cleared := self._clear_of_rain(older, given):
                self._rain_until_s = frame.time_s + (_RAIN_LASTS_S if is_raining else _RAIN_DOUBTED_S)
                if not is_raining:
                    self._glinting = cleared.overview
                    recent[0] = replace(cleared, overview=without_glints(cleared.overview, overview))
                    return self.push(given)
        drift_x, drift_y = older.drift_x, older.drift_y
        if camera is not None:
            camera[:, 2] = scale * (camera[:, 2] + 0.5 - 0.5 * camera[:, :2].sum(axis=1))
            centre = np.array(frame.grey.shape[::-1]) / 2
            shift_x, shift_y = (camera[:, :2] @ centre + camera[:, 2] - centre).tolist()
            drift_x, drift_y = drift_x + shift_x, drift_y + shift_y
        recent.append(_Seen(given, frame, overview, drift_x, drift_y))
        area = scale * scale
        blobs = [
            Blob(
                Box(scale * left + drift_x, scale * top + drift_y, scale * right + drift_x, scale * bottom + drift_y),
                area * mass,
                scale * x + drift_x,
                scale * y + drift_y,
                area * variance_x,
                area * variance_y,
                scale * (bottom - top),
            )
            for left, top, right, bottom, mass, x, y, variance_x, variance_y in rows.tolist()
            if mass >= 0.5 and bottom - top > 1
        ]
        blobs.sort(key=lambda blob: -blob.mass)
        pair = FramePair(frame, older.frame, camera, gain, bias, noise, drift_x, drift_y)
        return pair, join_fragments(blobs[: 4 * self._parameters.max_actors])

    def _clear_of_rain(self, older: _Seen, frame: Frame) -> _Seen | None:
        """The older frame without streaks, if streaks account for most of the places that changed."""
        wet = [self._overview(each.grey)[0] for each in (older.given, frame)]
        if (streaks := count_streaks(*wet)) < _FEWEST_STREAKS:
            return None
        cleared = without_streaks(older.given)
        dry = [self._overview(each.grey)[0] for each in (cleared, without_streaks(frame))]
        before, after = (
            np.count_nonzero(self._with_still_camera(previous, current, fit_lighting(previous, current))[0][:, 4] >= 1)
            for previous, current in (wet, dry)
        )
        return (
            replace(older, frame=cleared, overview=dry[0]) if 2 * min(streaks, int(before - after)) >= before else None
        )

    def _with_still_camera(self, previous: Pixels, current: Pixels, lighting: _Lighting) -> tuple[Floats, float]:
        gain, bias, noise = lighting
        strength = change_strength(previous, current, gain, bias, self._floor(noise), _STILL_SLIP_PX)
        return find_blobs(strength, _cell_px(current))

    def _overview(self, grey: Pixels) -> tuple[Pixels, int]:
        scale = 1
        while min(grey.shape) > (self._parameters.overview_short_side_px if scale > 1 else 48):
            grey, scale = halve(grey), 2 * scale
        return grey, scale

    def _floor(self, noise: float) -> float:
        return max(self._parameters.min_change, self._parameters.noise_sigmas * min(noise, 10.0))

    def _compare(self, previous: Pixels, current: Pixels) -> tuple[Floats, Floats | None, _Lighting]:
        lighting = gain, bias, noise = fit_lighting(previous, current)
        self._suspicion -= 1
        rows, coverage = None, 0.0
        if noise < 2 and self._suspicion < 0:
            rows, coverage = self._with_still_camera(previous, current, lighting)
            if coverage < 0.3 or (coverage < self._crowd_coverage and self._suspicion % _CROWD_CHECK):
                return rows, None, lighting
        relit = previous if abs(gain - 1) < 0.01 and abs(bias) < 2 else stretch(previous, gain, bias)
        camera = fit_camera(relit, current)
        if camera is None:
            self._crowd_coverage = coverage + 0.1
            return self._with_still_camera(previous, current, lighting)[0] if rows is None else rows, None, lighting
        self._suspicion, self._crowd_coverage = 6, 0.0
        # Where the older frame has nothing to show, the newer one stays in place and so counts as unchanged.
        aligned = stretch(current, 1 / max(gain, 0.05), -bias / max(gain, 0.05))
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        cv2.warpAffine(previous, camera, current.shape[::-1], aligned, flags, cv2.BORDER_TRANSPARENT)
        lighting = gain, bias, noise = fit_lighting(aligned, current)
        moved = change_strength(aligned, current, gain, bias, self._floor(noise), _WARPED_SLIP_PX)
        # Bars and captions stay put while the scene moves, so a pixel must also differ without the warp.
        unwarped = change_strength(previous, current, gain, bias, self._floor(noise) / 2, 0.0)
        moved *= (unwarped > 0).view(np.uint8)
        _clear_margins(moved, np.minimum(previous, current), int(np.abs(camera[:, 2]).max()) + 2)
        return find_blobs(moved, _cell_px(current))[0], camera, lighting


def _cell_px(overview: Pixels) -> int:
    return max(2, round(min(overview.shape) / 60))


def _are_scattered(rows: Floats, overview: Pixels) -> bool:
    if len(rows) < _FEWEST_STREAKS:
        return False
    places = rows[:, 5].tolist()
    return bool(max(places) - min(places) > overview.shape[1] / 2)


def _clear_margins(strength: Pixels, picture: Pixels, margin_px: int) -> None:
    """The scene slides under any black bars, so what is beside them has nothing to be compared with."""
    left, top, width, height = cv2.boundingRect((picture > _BLACK).view(np.uint8))
    for changes, start, length in ((strength, top, height), (strength.T, left, width)):
        if length < len(changes):
            changes[: start + margin_px] = changes[max(start + length - margin_px, 0) :] = 0
