"""From a container's timestamps to the times of the pictures to keep."""

import math
from collections.abc import Iterable
from copy import copy

from pipeline.video.sampler import Sampler

# A shorter step back is a misplaced picture; a longer one is a clock that started again.
_RESET_S = 0.25
_ROUNDING_S = 1e-6


class Schedule:
    """Follows every picture of a video in display order: mends its clock, cuts out a stretch, and samples that.

    `interval_s` spaces pictures that have no timestamp until a real gap has been seen. A step forward of more than
    `max_gap_s` counts as a change of clock, not as time that passed.
    """

    def __init__(
        self,
        rate_hz: float,
        *,
        interval_s: float,
        start_s: float = 0.0,
        end_s: float = math.inf,
        max_gap_s: float = math.inf,
    ) -> None:
        self.sampler = Sampler(rate_hz)
        self._interval_s = interval_s
        self._start_s = start_s - _ROUNDING_S
        self._end_s = end_s - _ROUNDING_S
        self._max_gap_s = max_gap_s
        self._origin_s: float | None = None
        self._now_s: float | None = None
        self._first_s = 0.0
        self.picture_count = 0
        """Pictures in the stretch so far, sampled or not."""
        self.span_s = 0.0
        self.finished = False
        """The end of the stretch has passed."""

    @property
    def duration_s(self) -> float:
        """Span of the stretch's timestamps, plus one mean interval."""
        if self.picture_count < 2:
            return self.picture_count * self._interval_s
        return self.span_s * self.picture_count / (self.picture_count - 1)

    def admit(self, stamp_s: float | None) -> float | None:
        """Count the next picture. Returns its time within the stretch if it is sampled."""
        now_s = self._now_s = self._advance(stamp_s)
        if now_s < self._start_s:
            return None
        if now_s >= self._end_s:
            self.finished = True
            return None
        if not self.picture_count:
            self._first_s = now_s
        self.picture_count += 1
        self.span_s = now_s - self._first_s
        return self.span_s if self.sampler.take(self.span_s) else None

    def would_sample(self, stamp_s: float, *, after: Iterable[float]) -> bool:
        """Foretell `admit` for a picture that the stamps in `after` will precede. Changes nothing."""
        trial = copy(self)
        trial.sampler = copy(self.sampler)
        for earlier_s in after:
            trial.admit(earlier_s)
        return trial.admit(stamp_s) is not None

    def _advance(self, stamp_s: float | None) -> float:
        expected_s = 0.0 if self._now_s is None else self._now_s + self._interval_s
        if stamp_s is None:
            return expected_s
        if self._origin_s is not None and self._now_s is not None:
            step_s = stamp_s - self._origin_s - self._now_s
            if -_RESET_S <= step_s <= _ROUNDING_S:
                return self._now_s
            if 0 < step_s <= self._max_gap_s:
                self._interval_s = min(step_s, 2 * self._interval_s)  # A pause says little about the frame rate.
                return stamp_s - self._origin_s
        self._origin_s = stamp_s - expected_s
        return expected_s
