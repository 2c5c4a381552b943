"""The workers that answer requests, and the order in which requests get them.

Nobody knows how long a video is until it is decoded, so every task starts as a short one, and counts as long once it
has run for `short_s`. `size` short tasks may run at once, and `size` + 1 long ones. The pool grows so that the long
ones always leave a worker free.

The oldest `size` long tasks run to their end. The last place goes to whichever of the others has run least, so that a
task of a few seconds never waits for a whole video. One that loses it starts over later, so tasks must be safe to
run twice.
"""

import asyncio
import logging
import math
import time
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from contextvars import Context
from dataclasses import dataclass, field
from typing import Self, cast

from actrec.errors import NotReadyError, OverloadedError, WorkerCrashedError
from pipeline.processes.child import Interrupted, Task, Value, unwrap
from pipeline.processes.worker import Worker

logger = logging.getLogger(__name__)

# A waiting task ranks as if it had come later by its size at this rate. Small ones overtake, but not for ever.
_RANK_BYTES_PER_S = 2**20
# A task gives way only to one that has run this many times less, which bounds the work that is thrown away.
_GIVE_WAY_RATIO = 4
_RETRY_START_S = 1.0
_FAILING = "The workers cannot recognise anything. The server's log says why."


@dataclass(eq=False)
class _Request:
    rank: float
    urgent: bool
    ran_s: float = 0.0
    """Over all its attempts. It stays 0 while the task counts as short."""
    worker: asyncio.Future[Worker] = field(init=False)


class WorkerPool:
    def __init__(self, size: int, *, warm_up: Task[object], max_waiting: int, short_s: float = 1.0) -> None:
        self.capacity = size + max_waiting
        self.waiting: list[_Request] = []
        self.running: list[_Request] = []
        self.warm: set[Worker] = set()
        self._size, self._warm_up, self._short_s = size, warm_up, short_s
        self._admitted = 0
        self._idle: list[Worker] = []
        self._started = self._failing = False
        self._supervisors: list[asyncio.Task[None]] = []

    async def __aenter__(self) -> Self:
        self._dispatch()
        return self

    async def __aexit__(self, *_: object) -> None:
        for supervisor in self._supervisors:
            supervisor.cancel()
        await asyncio.wait(self._supervisors)

    @property
    def idle(self) -> int:
        """Workers that no admitted task needs."""
        return max(self._size - self._admitted, 0)

    def check_ready(self) -> None:
        """Every worker has warmed up since the start, and at least one is alive."""
        self._check_not_failing()
        if not (self._started and self.warm):
            raise NotReadyError("The workers are starting. Try again shortly.")

    def check_room(self) -> None:
        if self._admitted >= self.capacity:
            raise OverloadedError("The server's queue is full. Try again shortly.")

    async def run(self, task: Task[Value], *, size_bytes: int = 0, urgent: bool = False) -> Value:
        """Cancelling this stops the task. An urgent one goes first, full or not, and never gives way."""
        self._check_not_failing()
        if not urgent:
            self.check_room()
        request = _Request(-math.inf if urgent else time.monotonic() + size_bytes / _RANK_BYTES_PER_S, urgent)
        self._admitted += 1
        try:
            while True:
                with suppress(Interrupted):
                    return cast(Value, await self._attempt(request, task))
                request.rank = time.monotonic() + request.ran_s
        finally:
            self._admitted -= 1

    async def _attempt(self, request: _Request, task: Task[object]) -> object:
        request.worker, reply = asyncio.get_running_loop().create_future(), None
        self.waiting.append(request)
        try:
            self._dispatch()
            worker = await request.worker
            if request not in self.running:  # It lost its place before it could start.
                raise Interrupted
            reply = worker.submit(task)
            reply.add_done_callback(lambda _: self._release(worker))
            while not (await asyncio.wait([reply], timeout=self._short_s))[0]:
                request.ran_s += self._short_s
                self._dispatch()
            return unwrap(reply.result())
        except BrokenExecutor:
            if request not in self.running:  # It was killed for not giving way in time.
                raise Interrupted from None
            raise WorkerCrashedError(
                "The worker died on this request. Try again; if it recurs, re-encode the video."
            ) from None
        finally:
            was_given_a_worker = request not in self.waiting
            for requests in (self.waiting, self.running):
                with suppress(ValueError):
                    requests.remove(request)
            if reply and not reply.done():
                worker.interrupt()
            elif not reply and was_given_a_worker:
                self._idle.append(request.worker.result())
            self._dispatch()

    def _release(self, worker: Worker) -> None:
        self._idle.append(worker)
        self._dispatch()

    def _dispatch(self) -> None:
        """Settle who has the last place for long tasks, start the workers that are missing, and hand out idle ones."""
        long = [request for request in self.running if request.ran_s]
        if unprotected := [request for request in long[self._size :] if not request.urgent]:
            least_s = min(request.ran_s for request in unprotected + self.waiting if request.ran_s)
            overdue = [request for request in unprotected if request.ran_s > _GIVE_WAY_RATIO * least_s]
            if overdue or len(long) > self._size + 1:
                loser = (overdue or unprotected)[-1]
                self.running.remove(loser)
                loser.worker.result().interrupt()
        while len(self._supervisors) < self._size + bool(long) + (len(long) > self._size):
            # In a context of its own, or its log lines would bear the id of the request that it started under.
            self._supervisors.append(asyncio.create_task(self._supervise(), context=Context()))
        self._idle = [worker for worker in self._idle if worker.alive]
        for request in sorted(self.waiting, key=lambda request: request.rank) if self._idle else ():
            is_long = bool(request.ran_s)
            alike = sum(bool(other.ran_s) == is_long for other in self.running)
            if self._idle and alike < self._size + is_long and not request.worker.done():
                self.waiting.remove(request)
                self.running.append(request)
                # The worker that finished last has the model in the processor's cache.
                request.worker.set_result(self._idle.pop())

    def _check_not_failing(self) -> None:
        if self._failing and not self.warm:
            raise NotReadyError(_FAILING)

    async def _supervise(self) -> None:
        """Keep one worker running."""
        while True:
            try:
                async with Worker() as worker:
                    if warning := await worker.run(self._warm_up):
                        logger.warning("%s", warning)
                    self.warm.add(worker)
                    self._started, self._failing = self._started or len(self.warm) >= self._size, False
                    self._release(worker)
                    status = await asyncio.shield(worker.ended)
                    logger.warning("A worker ended with status %d; starting another", status)
                    self.warm.remove(worker)
            except Exception:
                logger.exception("A worker could not start")
                self._failing = True
                for request in self.waiting if not self.warm else ():
                    if not request.worker.done():
                        request.worker.set_exception(NotReadyError(_FAILING))
                await asyncio.sleep(_RETRY_START_S)
