"""Which pictures to keep, judged by their times alone."""

import math

# In ticks. Settles a tie between two pictures the same way whatever the rounding of their times.
_TIE = 1e-6


class Sampler:
    """Takes the picture nearest each tick of a grid that starts at time zero, and no picture twice.

    A live stream cannot wait for the next picture, so that one is assumed to follow after the same gap as the last.
    """

    def __init__(self, rate_hz: float) -> None:
        self.rate_hz = rate_hz
        self.takes_all = False
        self._last_s: float | None = None
        self._next_tick = 0

    def take(self, time_s: float) -> bool:
        """Offer the next picture. One that is no later than its predecessor is never taken."""
        gap_s = 0.0 if self._last_s is None else time_s - self._last_s
        if gap_s <= 0 and self._last_s is not None:
            return False
        self._last_s = time_s
        nearest_up_to = time_s * self.rate_hz + min(gap_s * self.rate_hz, 1.0) / 2 + _TIE
        if nearest_up_to < self._next_tick:
            return self.takes_all
        self._next_tick = math.floor(nearest_up_to) + 1
        return True
