"""A pool of worker processes, driven by the event loop.

No library does this job. `concurrent.futures` and loky cannot stop one running task, and fail every task when one
worker dies. Pebble can do both, but looks for cancelled tasks and dead workers by polling, and passes each task
through two threads. None of them keeps long tasks from starving short ones.

Nobody knows how long a video is until it is decoded, so every task starts as a short one. One that outlasts
`short_s` moves to the long lane, and a reserve worker keeps the short lane open. If the long lane is full, the task
is interrupted, and starts again when its turn there comes. Tasks must therefore be safe to run twice.
"""

import asyncio
import logging
import math
import time
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from contextvars import Context
from typing import Self, cast

from actrec.errors import OverloadedError
from service.workers.protocol import Reply, Task, Value
from service.workers.slots import Slots
from service.workers.worker import Worker

logger = logging.getLogger(__name__)

# A waiting task ranks as if it had come later by its size at this rate. Small ones overtake, but not for ever.
_RANK_BYTES_PER_S = 2**20
_RETRY_START_S = 1.0


class WorkerPool:
    def __init__(self, size: int, *, warm_up: Task[object], max_waiting: int, short_s: float = 1.0) -> None:
        self._size = size
        self._warm_up = warm_up
        self.capacity = size + max_waiting
        self._short_s = short_s
        self._admitted = 0
        self.busy = 0
        self._short_lane = Slots(size)
        self._long_lane = Slots(size)
        # Last in, first out: the worker that just finished has the model in the processor's cache.
        self._idle: asyncio.LifoQueue[Worker] = asyncio.LifoQueue()
        self._warm: set[Worker] = set()
        self._started = False
        self._supervisors: list[asyncio.Task[None]] = []

    async def __aenter__(self) -> Self:
        self._grow_to(self._size)
        return self

    async def __aexit__(self, *_: object) -> None:
        for supervisor in self._supervisors:
            supervisor.cancel()
        await asyncio.wait(self._supervisors)

    @property
    def ready(self) -> bool:
        """Every worker has warmed up since the start, and at least one is alive."""
        return self._started and bool(self._warm)

    @property
    def alive(self) -> int:
        return len(self._warm)

    @property
    def waiting(self) -> int:
        return self._admitted - self.busy

    @property
    def idle(self) -> int:
        """Workers that no admitted task needs."""
        return max(self._size - self._admitted, 0)

    def check_room(self) -> None:
        if self._admitted >= self.capacity:
            raise OverloadedError("The server's queue is full. Try again shortly.")

    async def run(self, task: Task[Value], *, size_bytes: int = 0, urgent: bool = False) -> Value:
        """Run a picklable task in a worker. Cancelling this stops the work. An urgent one goes first, full or not."""
        if not urgent:
            self.check_room()
        rank = -math.inf if urgent else time.monotonic() + size_bytes / _RANK_BYTES_PER_S
        self._admitted += 1
        try:
            outcome = await self._schedule(task, rank)
        finally:
            self._admitted -= 1
        return cast(Value, outcome.unwrap())

    async def _schedule(self, task: Task[object], rank: float) -> Reply:
        with ExitStack() as slot:
            await self._short_lane.take(rank)
            slot.callback(self._short_lane.release)
            async with self._running(task) as outcome:
                await asyncio.wait([outcome], timeout=self._short_s)
                if outcome.done():
                    return outcome.result()
                self._grow_to(self._size + 1)
                slot.close()
                if self._long_lane.take_if_free():
                    slot.callback(self._long_lane.release)
                    return await asyncio.shield(outcome)

            await self._long_lane.take(rank)
            slot.callback(self._long_lane.release)
            async with self._running(task) as outcome:
                return await asyncio.shield(outcome)

    @asynccontextmanager
    async def _running(self, task: Task[object]) -> AsyncIterator[asyncio.Future[Reply]]:
        """Start the task on the next idle worker. Leaving before it ends interrupts it."""
        while not (worker := await self._idle.get()).alive:
            pass
        try:
            outcome = worker.submit(task)
        except Exception:
            self._idle.put_nowait(worker)
            raise
        outcome.add_done_callback(lambda _: self._idle.put_nowait(worker))
        self.busy += 1
        try:
            yield outcome
        finally:
            self.busy -= 1
            if not outcome.done():
                worker.interrupt()

    def _grow_to(self, count: int) -> None:
        while len(self._supervisors) < count:
            # In a context of its own, or its log lines would bear the id of the request that it started under.
            self._supervisors.append(asyncio.create_task(self._supervise(), context=Context()))

    async def _supervise(self) -> None:
        """Keep one worker running."""
        while True:
            try:
                worker = await Worker.start()
            except OSError as error:
                logger.error("Cannot start a worker: %s", error)
                await asyncio.sleep(_RETRY_START_S)
                continue
            self._enlist_once_warm(worker)
            logger.warning("A worker ended with status %d; starting another", await worker.attend())
            if worker in self._warm:
                self._warm.remove(worker)
            else:
                await asyncio.sleep(_RETRY_START_S)

    def _enlist_once_warm(self, worker: Worker) -> None:
        def enlist(warm_up: asyncio.Future[Reply]) -> None:
            if not worker.alive:
                return
            if error := warm_up.result().error:
                # One missing or damaged model must not keep the others from serving.
                logger.warning("A worker could not warm up: %s", error)
            self._warm.add(worker)
            self._started |= len(self._warm) >= self._size
            self._idle.put_nowait(worker)

        worker.submit(self._warm_up).add_done_callback(enlist)
