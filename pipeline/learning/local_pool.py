"""Worker processes on this machine."""

import multiprocessing
import os
import signal
import tempfile
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache, partial
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import ParamSpec, TypeVar

from joblib import cpu_count
from threadpoolctl import threadpool_limits

from pipeline.errors import ActrecError
from pipeline.learning.workers import Workers

P = ParamSpec("P")
T = TypeVar("T")


@contextmanager
def local_workers(count: int | None = None) -> Iterator[Workers]:
    """One single-threaded process per usable core, a container's limit respected. They start when first needed.

    They are spawned, so a script that uses them needs the usual `if __name__ == "__main__":` guard.
    """
    count = count or cpu_count()
    # Workers are ended without warning, so their temporary files go where this process can remove them.
    with tempfile.TemporaryDirectory(prefix="actrec-workers-") as scratch:
        pool = _IsolatedPool(count, scratch)
        try:
            yield Workers(pool, count)
        finally:
            pool.stop()


class _IsolatedPool(ThreadPoolExecutor):
    """Each thread drives one process over a pipe of its own.

    `ProcessPoolExecutor` would fail every task when one worker crashes, and waits for ever on a worker that dies
    halfway through sending its result.
    """

    def __init__(self, count: int, scratch: str) -> None:
        super().__init__(count)
        self._scratch = scratch
        self._context = multiprocessing.get_context("spawn")
        self._lifeline, self._lifeline_hold = self._context.Pipe(duplex=False)
        self._processes: dict[int, tuple[BaseProcess, Connection]] = {}

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        return super().submit(self._run_in_process, partial(fn, *args, **kwargs))

    def stop(self) -> None:
        """End the workers at once, busy or not."""
        self.shutdown(wait=False, cancel_futures=True)
        self._lifeline_hold.close()
        self.shutdown()
        for thread in list(self._processes):
            self._bury(thread)
        self._lifeline.close()

    def _run_in_process(self, task: Callable[[], T]) -> T:
        thread = threading.get_ident()
        if thread not in self._processes:
            ours, theirs = self._context.Pipe()
            process = self._context.Process(target=_work, args=(theirs, self._lifeline, self._scratch))
            with theirs:
                process.start()
            self._processes[thread] = process, ours
        _, channel = self._processes[thread]
        result: T
        try:
            channel.send(task)
            result, error = channel.recv()
        except (EOFError, OSError):
            self._bury(thread)
            raise BrokenExecutor("The worker died during this task.") from None
        if error is not None:
            raise error
        return result

    def _bury(self, thread: int) -> None:
        process, channel = self._processes.pop(thread)
        channel.close()
        process.kill()
        process.join()


def _work(channel: Connection, lifeline: Connection, scratch: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the parent deals with it.
    threading.Thread(target=_exit_with, args=(lifeline,), daemon=True).start()
    tempfile.tempdir = scratch
    use_one_thread()
    with suppress(EOFError, ConnectionError):
        while True:
            task = channel.recv()
            outcome: tuple[object, Exception | None]
            try:
                outcome = task(), None
            except Exception as error:
                if not isinstance(error, ActrecError):
                    error.add_note(traceback.format_exc())  # Pickling drops the traceback.
                outcome = None, error
            channel.send(outcome)


@cache
def use_one_thread() -> None:
    """Keep this process's numeric libraries to one core, since its fellow workers have the others."""
    # The variables reach libraries that load later, and the call those that have loaded.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"):
        os.environ[variable] = "1"
    threadpool_limits(1)
    import cv2

    cv2.setNumThreads(1)


def _exit_with(lifeline: Connection) -> None:
    """The pipe closes when the parent stops the pool, and also when the parent is killed."""
    wait([lifeline])
    os._exit(0)
