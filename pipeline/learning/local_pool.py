"""Worker processes on this machine."""

import multiprocessing
import os
import signal
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from multiprocessing.connection import Connection, wait
from typing import ParamSpec, TypeVar

from joblib import cpu_count
from threadpoolctl import threadpool_limits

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
    """Each thread drives a pool of one process, because a crash fails every task of the pool that it happens in."""

    def __init__(self, count: int, scratch: str) -> None:
        super().__init__(count)
        self._scratch = scratch
        self._context = multiprocessing.get_context("spawn")
        self._lifeline, self._lifeline_hold = self._context.Pipe(duplex=False)
        self._processes: dict[int, ProcessPoolExecutor] = {}

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        return super().submit(self._run_in_process, fn, *args, **kwargs)

    def stop(self) -> None:
        """End the workers at once, busy or not."""
        self.shutdown(wait=False, cancel_futures=True)
        self._lifeline_hold.close()
        self.shutdown()
        for process in self._processes.values():
            process.shutdown()
        self._lifeline.close()

    def _run_in_process(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        thread = threading.get_ident()
        if thread not in self._processes:
            self._processes[thread] = ProcessPoolExecutor(
                1, self._context, _start_worker, (self._lifeline, self._scratch)
            )
        try:
            return self._processes[thread].submit(fn, *args, **kwargs).result()
        except BrokenExecutor:
            self._processes.pop(thread).shutdown()
            raise


def _start_worker(lifeline: Connection, scratch: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the parent deals with it.
    threading.Thread(target=_exit_with, args=(lifeline,), daemon=True).start()
    tempfile.tempdir = scratch
    use_one_thread()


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
