"""A worker process that keeps the state of several streams, and serves them in turn."""

import asyncio
import logging
from collections.abc import Callable
from contextvars import Context
from typing import cast

from actrec.errors import WorkerCrashedError
from service.workers.protocol import Task, Value
from service.workers.worker import Worker

logger = logging.getLogger(__name__)

_CRASHED = "The process that ran this stream has died. Connect again."


class Host:
    """It is never restarted: its streams' state dies with it."""

    def __init__(self) -> None:
        self.stream_count = 0
        self._worker: Worker | None = None
        self._started = asyncio.Event()
        self._turn = asyncio.Lock()
        # In a context of its own, or its log lines would bear the id of the stream that it started under.
        self.life = asyncio.create_task(self._live(), context=Context())
        """Cancelling this kills the process."""
        self.life.add_done_callback(lambda _: self._started.set())

    @property
    def alive(self) -> bool:
        return not self.life.done() and not self.life.cancelling() and (self._worker is None or self._worker.alive)

    def check_alive(self) -> None:
        if not self.alive:
            raise WorkerCrashedError(_CRASHED)

    async def run(self, make_task: Callable[[], Task[Value]], *, limit_s: float) -> Value:
        """Wait for a turn, and only then make the task. One that outlasts `limit_s` has hung, and ends the process."""
        await self._started.wait()
        await self._turn.acquire()
        try:
            self.check_alive()
            assert self._worker is not None
            outcome = self._worker.submit(make_task())
        except BaseException:
            self._turn.release()
            raise
        watchdog = asyncio.get_running_loop().call_later(limit_s, self._worker.interrupt)

        # The turn lasts until the worker has answered, even if the caller has gone by then.
        def end_turn(_: object) -> None:
            watchdog.cancel()
            self._turn.release()

        outcome.add_done_callback(end_turn)
        try:
            return cast(Value, (await asyncio.shield(outcome)).unwrap())
        except WorkerCrashedError:
            raise WorkerCrashedError(_CRASHED) from None

    async def _live(self) -> None:
        try:
            self._worker = await Worker.start()
        except OSError as error:
            logger.error("Cannot start a stream worker: %s", error)
            return
        self._started.set()
        logger.warning("A stream worker ended with status %d", await self._worker.attend())
