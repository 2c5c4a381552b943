"""Workers of a Dask cluster. They need actrec installed, but not the caller's disk."""

import logging
import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from threading import Event
from time import monotonic
from typing import Any, ParamSpec, TypeVar, cast

from pipeline.processes.child import run_pickled, unwrap
from pipeline.processes.cores import use_one_thread
from pipeline.processes.workers import ClusterError, Workers

P = ParamSpec("P")
T = TypeVar("T")

_CONNECT_TIMEOUT_S = 10
_POLL_S = 1.0
_MAX_THREADS = 1024


@contextmanager
def cluster_workers(address: str, *, patience_s: float = 60.0) -> Iterator[Workers]:
    """The workers of the scheduler at `address`. It may be without any for `patience_s` at a time."""
    try:
        import dask.config
        import distributed
        from distributed.comm.addressing import get_address_host_port
    except ImportError as error:
        raise ClusterError(
            "A Dask cluster needs the `cluster` extra. In actrec's folder, run: pip install '.[cluster]'"
        ) from error
    with ExitStack() as stack:
        # Files travel inside their tasks, which Dask warns of. Its remedy, scattering, loses them with a killed worker.
        stack.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}))
        # Dask logs pages of tracebacks about a lost connection, which `ClusterError` reports in a line.
        logger = logging.getLogger("distributed.client")
        stack.callback(setattr, logger, "disabled", logger.disabled)
        logger.disabled = True
        try:
            # A client that trips over its address is left half open, and holds up the exit.
            get_address_host_port(address)
            client = cast(Any, distributed.Client)(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
        except Exception as error:  # A bad address is any of several kinds, depending on the part that is wrong.
            raise ClusterError(
                f"No Dask scheduler answers at {address}: {error}. Start one with `dask scheduler`, and give its "
                "address, as in tcp://127.0.0.1:8786."
            ) from error
        executor = _ClusterExecutor(client, address, patience_s)
        stack.callback(executor.stop)
        executor.submit(int).result()  # Waits for a first worker, and proves that it can run our tasks.
        yield Workers(executor, max(sum(client.nthreads().values()), 1), Path.read_bytes)


class _ClusterExecutor(ThreadPoolExecutor):
    """Each thread waits for one task.

    Dask's own executor would wait for ever on an empty cluster, and blame a lost scheduler on the task at hand.
    """

    def __init__(self, client: Any, address: str, patience_s: float) -> None:
        super().__init__(_MAX_THREADS)  # They start on demand, and `Workers.run` bounds the demand.
        self._client, self._address, self._patience_s = client, address, patience_s
        self._stopping = Event()

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        return super().submit(self._run_on_cluster, partial(fn, *args, **kwargs))

    def stop(self) -> None:
        """Closing the client makes the scheduler drop the tasks that have not started."""
        self._stopping.set()
        self.shutdown(cancel_futures=True)
        self._client.close()

    def _run_on_cluster(self, call: Callable[[], T]) -> T:
        from distributed import KilledWorker

        # As bytes, or Dask would search the arguments for tasks, and take a label that equals a key for one.
        pickled = pickle.dumps(call)
        try:
            reply = self._wait(self._client.submit(_run_task, pickled, _release(), pure=False))
        except KilledWorker as error:
            raise BrokenExecutor(str(error)) from error
        except ClusterError:
            raise
        except Exception as error:
            reason = " ".join(str(error).split())
            raise ClusterError(
                f"The cluster at {self._address} failed ({type(error).__name__}: {reason}). "
                f"Check that the scheduler is running, and that it and every worker have actrec {_release()}."
            ) from error
        return cast(T, unwrap(reply))

    def _wait(self, task: Any) -> Any:
        # Not `result` with a timeout, which would also cut short a slow download of the result.
        finished, had_workers_at_s = Event(), monotonic()
        task.add_done_callback(lambda _: finished.set())
        while not self._stopping.is_set():
            if finished.wait(_POLL_S):
                return task.result()
            if self._client.nthreads():
                had_workers_at_s = monotonic()
            elif monotonic() - had_workers_at_s > self._patience_s:
                raise ClusterError(
                    f"The cluster has had no workers for {self._patience_s:g} s. "
                    f"Start some with: dask worker {self._address} --nthreads 1"
                )
        raise ClusterError("The run was stopped.")


@cache
def _release() -> str:
    return version("actrec")


def _run_task(pickled_call: bytes, release: str) -> bytes:
    """The call's own error is returned, so that whatever is raised is the cluster's fault and not a clip's."""
    if release != _release():
        raise ClusterError(f"A worker has actrec {_release()}, and this is {release}. Install the same on all.")
    use_one_thread()
    return run_pickled(pickled_call)
