"""A server's open streams, and the workers that they are spread over.

These are not the pool's workers. A stream needs the same process for every frame, and could not wait behind a long
video; a request could not wait for a stream to end. So the operating system shares the cores between the two.
"""

import asyncio
import logging
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress
from contextvars import Context
from functools import partial
from itertools import count
from typing import NamedTuple, Self

from prometheus_client import CollectorRegistry, Counter, Histogram

from actrec.errors import NotReadyError, OverloadedError, WorkerCrashedError
from pipeline.processes.child import Value
from pipeline.processes.worker import Worker
from service.monitoring.metrics import Metrics
from service.settings import Settings

logger = logging.getLogger(__name__)

_KEEP_IDLE_S = 300.0
_DRAIN_S = 2.0
_HUNG_AFTER_S = 30.0
_BUCKETS_S = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
_STOPPING = "The server is stopping. Connect again."
_CRASHED = "The process that ran this stream has died. Connect again."


class StreamMetrics:
    def __init__(self, registry: CollectorRegistry) -> None:
        frames = Counter("actrec_stream_frames", "Frames that streams received.", ["outcome"], registry=registry)
        self.analysed, self.skipped, self.dropped = (frames.labels(each) for each in ("analysed", "skipped", "dropped"))
        self.lag_s = Histogram(
            "actrec_stream_lag_seconds", "From a frame's arrival to its verdict.", buckets=_BUCKETS_S, registry=registry
        )
        self.ended = Counter("actrec_streams_ended", "Streams that ended or were refused.", ["code"], registry=registry)


class StreamSlot(NamedTuple):
    """A stream's share of a worker, which is never restarted: the stream's state would be gone."""

    worker: Worker
    number: int
    evicted: asyncio.Future[None]
    """Done once the server wants the stream to end."""

    async def run(self, function: Callable[..., Value], *arguments: object) -> Value:
        """Call one of `tasks` for this stream, in turn with the worker's other streams."""
        try:
            return await self.worker.run(partial(function, self.number, *arguments), limit_s=_HUNG_AFTER_S)
        except BrokenExecutor:
            raise WorkerCrashedError(_CRASHED) from None

    def check_usable(self) -> None:
        if self.evicted.done():
            raise NotReadyError(_STOPPING)
        if not self.worker.alive:
            raise WorkerCrashedError(_CRASHED)


class Streams:
    """Workers start when streams need them, and end when they have had none for a while."""

    def __init__(self, settings: Settings, metrics: Metrics) -> None:
        self.metrics = StreamMetrics(metrics.registry)
        self._max_workers = settings.worker_count
        self._capacity = settings.worker_count * settings.streams_per_worker
        self._workers: list[Worker] = []
        self._idle_timers: dict[Worker, asyncio.TimerHandle] = {}
        self._slots: set[StreamSlot] = set()
        self._numbers = count()
        self._stopping = False
        metrics.watch("streams_active", "Streams that are open.", lambda: len(self._slots))
        metrics.watch("streams_capacity", "Streams that may be open at once.", lambda: self._capacity)
        metrics.watch("stream_workers_alive", "Processes that run streams.", lambda: len(self._workers))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self._stopping = True
        for worker in self._workers:
            worker.kill()
        await asyncio.gather(*(worker.ended for worker in self._workers))

    @contextmanager
    def admit(self) -> Iterator[StreamSlot]:
        if self._stopping:
            raise NotReadyError(_STOPPING)
        if len(self._slots) >= self._capacity:
            raise OverloadedError(f"The server has its limit of {self._capacity} streams open. Try again later.")
        worker, loop = self._least_busy(), asyncio.get_running_loop()
        if timer := self._idle_timers.pop(worker, None):
            timer.cancel()
        slot = StreamSlot(worker, next(self._numbers), loop.create_future())
        self._slots.add(slot)
        try:
            yield slot
        finally:
            self._slots.remove(slot)
            if worker.alive and not self._stream_count(worker):
                self._idle_timers[worker] = loop.call_later(_KEEP_IDLE_S, worker.kill)

    async def drain(self) -> None:
        """Give each stream a moment to end its open actions and to say why it closes."""
        self._stopping = True
        for slot in self._slots:
            slot.evicted.set_result(None)
        with suppress(TimeoutError):
            async with asyncio.timeout(_DRAIN_S):
                while self._slots:
                    await asyncio.sleep(0.01)

    def _stream_count(self, worker: Worker) -> int:
        return sum(slot.worker is worker for slot in self._slots)

    def _least_busy(self) -> Worker:
        alive = [worker for worker in self._workers if worker.alive]
        if len(alive) >= self._max_workers or not all(map(self._stream_count, alive)):
            return min(alive, key=self._stream_count)
        try:
            worker = Worker()
        except OSError as error:
            raise OverloadedError(f"No process can be started for this stream: {error.strerror}.") from error
        self._workers.append(worker)
        worker.ended.add_done_callback(lambda _: self._forget(worker), context=Context())
        return worker

    def _forget(self, worker: Worker) -> None:
        self._workers.remove(worker)
        if not self._idle_timers.pop(worker, None) and not self._stopping:
            logger.warning("A stream worker ended with status %d", worker.ended.result())
