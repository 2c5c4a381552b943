"""When a source's pictures were taken, on our own clock."""

import math

# Ten times what a poor quartz drifts.
_MAX_DRIFT = 1e-3


class SourceClock:
    """No picture arrives before it was taken, so the promptest one tells best when the source's time zero was.

    The estimate may also creep later, or a source whose clock runs slow would seem to lag more each day.
    """

    def __init__(self) -> None:
        self.origin_s = math.inf
        self._last_s = 0.0

    def lag_s(self, time_s: float, *, arrived_s: float) -> float:
        """Note a picture's arrival, and return how late it is."""
        self.origin_s = min(arrived_s - time_s, self.origin_s + _MAX_DRIFT * (time_s - self._last_s))
        self._last_s = time_s
        return arrived_s - time_s - self.origin_s
