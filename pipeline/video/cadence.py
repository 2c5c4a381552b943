"""The rate at which a video really shows something new.

Recorders and converters pad a slow camera to 25 fps by repeating its pictures. Left in, the repeats make steady motion
look like jerks between pauses.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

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
_NOISE_PIXELS, _NOISE_LEVELS = 2, 2
_ABRUPT = 8
"""A new picture changes this many times more pixels than a repeat. Nobody starts and stops that suddenly."""
_LONGEST_REPEAT_S, _LONGEST_WHEN_TALL_S = 0.62, 1.12
_TALL_SHARE = 0.12
"""A clock in a still scene also changes once a second, but only in a few rows."""
_RECURS_S = 1.2


class Cadence:
    """While it finds repeats, it has `sampler` take every picture, to learn when each new one first appears."""

    def __init__(self, sampler: Sampler) -> None:
        self._sampler, self._thinning = sampler, Sampler(sampler.rate_hz)
        self._gaps = self._slow_gaps = 0
        self._last_s: float | None = None
        self._shown: Frame | None = None
        self._repeats: list[Frame] = []
        self._doubted: list[Frame] = []
        self._step, self._worst = 4 * _ABRUPT * _NOISE_PIXELS, 0
        self._padded_s = self._thin_until_s = -math.inf

    @property
    def is_slow(self) -> bool:
        """Most frames so far came at under about 4 a second."""
        return 2 * self._slow_gaps > self._gaps

    def distinct(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        """The sampled frames without repeats. Those of a scene that merely keeps still are kept."""
        for frame in frames:
            yield from self.push(frame)
        yield from self.flush()

    def push(self, frame: Frame) -> list[Frame]:
        """Frames wait only after an abrupt stop. One such pause may be real, so it takes two to drop any."""
        shown, repeats, doubted = self._shown, self._repeats, self._doubted
        if shown is None or self._sampler.rate_hz >= _FOR_SHOWING_HZ:
            self._shown = frame
            return self._release([frame])
        changed, age_s = _changed(repeats[-1] if repeats else shown, frame), frame.time_s - shown.time_s
        count = cv2.countNonZero(changed)
        is_recent = age_s <= _LONGEST_WHEN_TALL_S
        if is_recent and self._step >= _ABRUPT * (count + _NOISE_PIXELS):
            repeats.append(frame if count or not repeats else _sharing_colours(frame, repeats))
            self._worst = max(self._worst, count)
            return []
        is_padded = is_recent and bool(repeats) and count >= _ABRUPT * (self._worst + _NOISE_PIXELS)
        is_tall = is_padded and cv2.boundingRect(changed)[3] > _TALL_SHARE * len(changed)
        is_padded &= is_tall or age_s <= _LONGEST_REPEAT_S
        if not is_padded:
            settled, self._doubted = self._release([*doubted, *repeats, frame]), []
        elif frame.time_s - self._padded_s < _RECURS_S:
            settled, self._doubted = self._release([*doubted[-1:], frame]), []
        else:
            settled, self._doubted = [], [*repeats, frame]
        self._padded_s = frame.time_s if is_padded else self._padded_s
        self._sampler.takes_all = frame.time_s - self._padded_s < _RECURS_S
        self._shown, self._step, self._repeats, self._worst = frame, count, [], 0
        return settled

    def flush(self) -> list[Frame]:
        """The frames that still wait, once the video has ended."""
        are_repeats = self._sampler.takes_all and not self._doubted
        return [] if are_repeats else self._release([*self._doubted, *self._repeats])

    def _release(self, frames: list[Frame]) -> list[Frame]:
        """Those that the sampler took beyond its rate are thinned out again. The gaps of the rest are counted."""
        kept, slow_s = [], max(_SLOW_GAP_S, 1.6 / self._sampler.rate_hz)
        for frame in frames:
            if self._sampler.takes_all:
                self._thin_until_s = frame.time_s + _RECURS_S
            if self._thinning.take(frame.time_s) or frame.time_s > self._thin_until_s:
                if self._last_s is not None:
                    self._gaps += 1
                    self._slow_gaps += frame.time_s - self._last_s > slow_s
                self._last_s = frame.time_s
                kept.append(frame)
        return kept


def _sharing_colours(frame: Frame, earlier: list[Frame]) -> Frame:
    """Up to two seconds of frames may wait, so those that differ only by noise keep one colour picture between them."""
    if frame.colour is None:
        return frame
    source = next(each for each in earlier if each.colour is earlier[-1].colour)
    is_same = cv2.norm(source.grey, frame.grey, cv2.NORM_L1) < _NOISE_LEVELS * frame.grey.size
    return replace(frame, colour=source.colour) if is_same else frame


def _changed(one: Frame, other: Frame) -> Array:
    stride = max(len(one.grey) // _COMPARED_ROWS, 1)
    difference = cv2.absdiff(one.grey[::stride], other.grey[::stride])
    return cv2.threshold(difference, _CHANGED_LEVELS, 1, cv2.THRESH_BINARY)[1]
