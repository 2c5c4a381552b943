"""One stream's frames between the socket and the worker. Those that are not sampled get no further."""

from time import perf_counter
from typing import NamedTuple

from actrec.errors import InvalidTimestampError
from pipeline.video.live.backlog import Backlog
from pipeline.video.sampler import Sampler
from service.live.messages import SentFrame
from service.live.streams import StreamMetrics

# A shorter step back is two frames that finished encoding out of order.
_MAX_STEP_BACK_S = 1.0


class Arrival(NamedTuple):
    frame: SentFrame
    arrived_s: float


class Inbox:
    def __init__(self, rate_hz: float, metrics: StreamMetrics) -> None:
        self.backlog = Backlog[Arrival]()
        self.dropped = 0
        self.newest_s: float | None = None
        self._origin_s = 0.0
        self._sampler = Sampler(rate_hz)
        self._metrics = metrics

    def add(self, frame: SentFrame) -> None:
        stamp_s = frame.stamp_s
        if self.newest_s is None:
            self._origin_s = stamp_s
        elif stamp_s < self.newest_s - _MAX_STEP_BACK_S:
            raise InvalidTimestampError(
                f"The frames' time went back from {self.newest_s:.3f} s to {stamp_s:.3f} s. Use a clock that only "
                "runs forward, or open a new stream."
            )
        elif stamp_s <= self.newest_s:
            self._drop(1)
            return
        self.newest_s = stamp_s
        if not self._sampler.take(stamp_s - self._origin_s):
            self._metrics.skipped.inc()
        elif dropped := self.backlog.add(stamp_s, Arrival(frame, perf_counter())):
            self._drop(dropped)

    def _drop(self, count: int) -> None:
        self.dropped += count
        self._metrics.dropped.inc(count)
