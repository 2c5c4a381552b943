"""The rate at which a video really shows something new.

Recorders and converters pad a slow camera to 25 fps by repeating its pictures. Left in, the repeats make steady motion
look like jerks between pauses.
"""

import math
from collections.abc import Iterable, Iterator

import cv2

from pipeline.arrays import Array
from pipeline.video.frame import Frame
from pipeline.video.sampler import Sampler

_FOR_SHOWING_HZ = 30
"""Frames at this rate are for people to watch, and all of them are kept."""
_SLOW_GAP_S = 0.26
_COMPARED_ROWS = 72
_CHANGED_LEVELS = 20
"""More than compression alters a repeated picture."""
_NOISE_PIXELS = 2
_ABRUPT = 8
"""A new picture changes this many times more pixels than a repeat. Nobody starts and stops that suddenly."""
_LONGEST_REPEAT_S, _LONGEST_WHEN_TALL_S = 0.62, 1.12
_TALL_SHARE = 0.12
"""A clock in a still scene also changes once a second, but only in a few rows."""
_RECURS_S = 1.2


class Cadence:
    """While it finds repeats, it has `sampler` take every picture, to learn when each new one first appears."""

    def __init__(self, sampler: Sampler) -> None:
        self._sampler = sampler
        self._gaps = self._slow_gaps = 0

    @property
    def is_slow(self) -> bool:
        """Most frames so far came at under about 4 a second."""
        return 2 * self._slow_gaps > self._gaps

    def distinct(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        """The sampled frames without repeats. Those of a scene that merely keeps still are kept."""
        rate_hz = self._sampler.rate_hz
        slow_s, last_s = max(_SLOW_GAP_S, 1.6 / rate_hz), None
        for frame in self._without_repeats(frames) if rate_hz < _FOR_SHOWING_HZ else frames:
            if last_s is not None:
                self._gaps += 1
                self._slow_gaps += frame.time_s - last_s > slow_s
            last_s = frame.time_s
            yield frame

    def _without_repeats(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        sampler, thinning = self._sampler, Sampler(self._sampler.rate_hz)
        until_s = -math.inf
        for frame in self._new_pictures(frames):
            until_s = frame.time_s + _RECURS_S if sampler.takes_all else until_s
            if thinning.take(frame.time_s) or frame.time_s > until_s:
                yield frame

    def _new_pictures(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        """Frames wait only after an abrupt stop. One such pause may be real, so it takes two to drop any."""
        shown: Frame | None = None
        repeats: list[Frame] = []
        doubted: list[Frame] = []
        step, worst, padded_s = 4 * _ABRUPT * _NOISE_PIXELS, 0, -math.inf
        for frame in frames:
            if shown is None:
                yield (shown := frame)
                continue
            changed, age_s = _changed(repeats[-1] if repeats else shown, frame), frame.time_s - shown.time_s
            count = cv2.countNonZero(changed)
            is_recent = age_s <= _LONGEST_WHEN_TALL_S
            if is_recent and step >= _ABRUPT * (count + _NOISE_PIXELS):
                repeats.append(frame)
                worst = max(worst, count)
                continue
            is_padded = is_recent and bool(repeats) and count >= _ABRUPT * (worst + _NOISE_PIXELS)
            is_tall = is_padded and cv2.boundingRect(changed)[3] > _TALL_SHARE * len(changed)
            is_padded &= is_tall or age_s <= _LONGEST_REPEAT_S
            if not is_padded:
                yield from (*doubted, *repeats, frame)
                doubted = []
            elif frame.time_s - padded_s < _RECURS_S:
                yield from (*doubted[-1:], frame)
                doubted = []
            else:
                doubted = [*repeats, frame]
            padded_s = frame.time_s if is_padded else padded_s
            self._sampler.takes_all = frame.time_s - padded_s < _RECURS_S
            shown, step, repeats, worst = frame, count, [], 0
        yield from (*doubted, *repeats) if doubted or not self._sampler.takes_all else ()


def _changed(one: Frame, other: Frame) -> Array:
    stride = max(len(one.grey) // _COMPARED_ROWS, 1)
    return cv2.threshold(cv2.absdiff(one.grey[::stride], other.grey[::stride]), _CHANGED_LEVELS, 1, cv2.THRESH_BINARY)[
        1
    ]
