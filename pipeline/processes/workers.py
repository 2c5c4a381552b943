"""Batches of tasks in parallel, as training and evaluation run them, on this machine or on others."""

import asyncio
import fcntl
import tempfile
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Executor, Future, wait
from contextlib import AsyncExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from anyio.from_thread import BlockingPortal, start_blocking_portal

from pipeline.errors import ActrecError
from pipeline.processes.child import Task
from pipeline.processes.cores import usable_cores
from pipeline.processes.worker import Worker

P = ParamSpec("P")
T = TypeVar("T")

Shipped = Path | bytes
"""A file as a task receives it: by path on a shared disk, else its content."""

Call = tuple[Callable[..., T], tuple[Any, ...]]


class ClusterError(ActrecError):
    """Other machines' workers cannot be used. That is no clip's fault, so it ends the run."""

    code = "cluster_failed"


@dataclass(frozen=True)
class Workers:
    """An executor whose crashed worker fails only its own task, and how files reach it.

    For workers that do not see the caller's disk, `ship` is `Path.read_bytes`. Results always come back by value.
    """

    executor: Executor
    count: int
    ship: Callable[[Path], Shipped] = Path.absolute

    def run(self, calls: Iterable[Call[T]]) -> Generator[tuple[int, Future[T]]]:
        """Yield each call's position and finished future, in order of finishing.

        `calls` is drawn on only as workers come free, so few arguments and results are in memory at once.
        """
        waiting = enumerate(calls)
        running: dict[Future[T], int] = {}
        try:
            while True:
                for position, (function, arguments) in islice(waiting, 2 * self.count - len(running)):
                    running[self.executor.submit(function, *arguments)] = position
                if not running:
                    return
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    yield running.pop(future), future
        finally:
            for future in running:
                future.cancel()


@dataclass(frozen=True)
class Budget:
    """A number of workers that several processes share. Each may have one worker even when all are taken.

    A worker's place is a lock on one byte of a file, so the kernel frees it when its holder ends, however it ends.
    """

    descriptor: int
    size: int

    def take(self, held: set[int]) -> bool:
        """Add a free place to `held`, if there is one."""
        for place in set(range(self.size)) - held:
            with suppress(BlockingIOError, PermissionError):
                fcntl.lockf(self.descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, place)
                held.add(place)
                return True
        return False


shared_budget: ContextVar[Budget | None] = ContextVar("shared_budget", default=None)
"""Set in a server's job, whose `local_workers` then grow only as far as the other jobs leave room."""


@contextmanager
def local_workers(count: int | None = None) -> Iterator[Workers]:
    """One process per usable core, within a container's limit. They start when needed, and are killed at the end."""
    count = count or usable_cores()
    # A killed worker cannot remove its temporary files, so they go where this process can.
    with (
        tempfile.TemporaryDirectory(prefix="actrec-workers-") as temp_dir,
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(AsyncExitStack()) as started,
    ):
        executor = _LocalExecutor(portal, started, count, Path(temp_dir))
        with executor:
            yield Workers(executor, count)


class _LocalExecutor(Executor):
    """Drives its workers from the portal's thread, so the caller may have an event loop of its own, or none."""

    def __init__(self, portal: BlockingPortal, started: AsyncExitStack, count: int, temp_dir: Path) -> None:
        self._portal, self._started, self._temp_dir = portal, started, temp_dir
        self._budget, self._missing = shared_budget.get(), count - 1
        self._places: set[int] = set()
        if self._budget:
            self._budget.take(self._places)
        self._slots = asyncio.Semaphore(1)
        self._idle: list[Worker] = []
        self._closed = False

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        return self._portal.start_task_soon(self._run, partial(fn, *args, **kwargs))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._portal.call(setattr, self, "_closed", True)

    async def _run(self, task: Task[T]) -> T:
        if self._slots.locked() and self._missing and (not self._budget or self._budget.take(self._places)):
            self._missing -= 1
            self._slots.release()
        async with self._slots:
            if self._closed:
                raise CancelledError
            self._idle = [worker for worker in self._idle if worker.alive]
            worker = self._idle.pop() if self._idle else await self._started.enter_async_context(Worker(self._temp_dir))
            try:
                return await worker.run(task)
            finally:
                self._idle.append(worker)
