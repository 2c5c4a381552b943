"""An admitted stream: frames to its worker, and verdicts back."""

import asyncio
from contextlib import suppress
from time import perf_counter
from typing import Any, NamedTuple

from actrec.errors import InvalidMessageError, InvalidTimestampError, WorkerCrashedError
from pipeline.errors import ActrecError
from pipeline.timeline.events import Event
from pipeline.video.live.backlog import Backlog
from pipeline.video.sampler import Sampler
from service.live import tasks
from service.live.connection import Command, Connection, SentFrame
from service.live.streams import StreamMetrics, StreamSlot

# A shorter step back is two frames that finished encoding out of order.
_MAX_STEP_BACK_S = 1.0


class Arrival(NamedTuple):
    frame: SentFrame
    arrived_s: float


class Inbox:
    """Frames that wait for the worker. Those that are not sampled get no further."""

    def __init__(self, rate_hz: float, metrics: StreamMetrics) -> None:
        self.backlog = Backlog[Arrival]()
        self.dropped = 0
        self.newest_s: float | None = None
        self._origin_s = 0.0
        self.sampler = Sampler(rate_hz)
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
        if not self.sampler.take(stamp_s - self._origin_s):
            self._metrics.skipped.inc()
        elif dropped := self.backlog.add(stamp_s, Arrival(frame, perf_counter())):
            self._drop(dropped)

    def _drop(self, count: int) -> None:
        self.dropped += count
        self._metrics.dropped.inc(count)


class Relay:
    """Receiving never waits for the worker, or lag would build up unseen in the network's buffers."""

    def __init__(self, connection: Connection, slot: StreamSlot, rate_hz: float, metrics: StreamMetrics) -> None:
        self._connection, self._slot, self._metrics = connection, slot, metrics
        self._inbox = Inbox(rate_hz, metrics)
        self._arrived = asyncio.Event()
        self._in_hand: Arrival | None = None
        self._reported: tuple[float | None, int] = (None, 0)
        self._ending = False

    async def run(self, first: SentFrame | Command) -> None:
        """Until the client finishes. Whatever ends the stream, its open actions end first if they can."""
        receiving, answering = asyncio.create_task(self._receive(first)), asyncio.create_task(self._answer())
        try:
            endings: list[asyncio.Future[Any]] = [receiving, answering, self._slot.evicted, self._slot.worker.ended]
            await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
            receiving.cancel()
            # Not cancelled: the frame in hand may start an action, whose end would then come without a start.
            self._ending = True
            self._arrived.set()
            await answering
            self._slot.check_usable()
            receiving.result()
        except ActrecError:
            with suppress(WorkerCrashedError):
                await self._end_actions()
            raise
        else:
            await self._end_actions()
        finally:
            receiving.cancel()
            answering.cancel()
            await asyncio.gather(receiving, answering, return_exceptions=True)

    async def _receive(self, message: SentFrame | Command) -> None:
        if isinstance(message, Command) and message.type is None:
            message = await self._connection.receive()
        while isinstance(message, SentFrame):
            self._inbox.add(message)
            self._arrived.set()
            message = await self._connection.receive()
        if message.type is None:
            raise InvalidMessageError('After the first message, send only frames and {"type": "finish"}.')

    async def _answer(self) -> None:
        inbox, seen = self._inbox, tasks.FrameResult(0, 0, [], [])
        while self._arrived.is_set() or not self._ending:
            await self._arrived.wait()
            self._arrived.clear()
            while inbox.backlog:
                seen = await self._analyse()
                await self._report(seen)
            if self._reported != (inbox.newest_s, inbox.dropped):
                await self._report(seen)  # A frame that was not sampled is answered too: its sender may be waiting.

    async def _analyse(self) -> tasks.FrameResult:
        self._in_hand = self._inbox.backlog.take()
        seen = await self._slot.run(tasks.push_frame, *self._in_hand.frame)
        self._inbox.sampler.takes_all = seen.wants_every_frame
        self._metrics.analysed.inc()
        self._metrics.lag_s.observe(perf_counter() - self._in_hand.arrived_s)
        await self._announce(seen.events)
        return seen

    async def _report(self, seen: tasks.FrameResult) -> None:
        inbox = self._inbox
        assert self._in_hand is not None
        time_s = self._in_hand.frame.stamp_s if inbox.backlog else inbox.newest_s
        self._reported = time_s, inbox.dropped
        await self._connection.send(
            {
                "type": "actors",
                "time_s": time_s,
                "width": seen.width,
                "height": seen.height,
                "actors": seen.actors,
                "dropped": inbox.dropped,
            }
        )

    async def _end_actions(self) -> None:
        await self._announce(await self._slot.run(tasks.close_stream))

    async def _announce(self, events: list[Event]) -> None:
        for event in events:
            await self._connection.send({"type": event.type, **event.model_dump()})
