"""How many cores there are to use, and keeping numerical libraries to one of them."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController, threadpool_limits

ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "OPENCV_FOR_THREADS_NUM"],
    "1",
)
"""A worker keeps to one core, since the other workers have the rest. Libraries read these variables as they load."""

_limiting = threading.Lock()


def usable_cores() -> int:
    """joblib's count, unlike the standard library's, respects a container's CPU quota."""
    from joblib import cpu_count  # Slow to import, and only a process that starts workers needs it.

    return int(cpu_count())


@cache
def use_one_thread() -> None:
    """Do what `ONE_THREAD` does, in a process that is already running."""
    os.environ.update(ONE_THREAD)
    threadpool_limits(1)
    if cv2 := sys.modules.get("cv2"):
        cv2.setNumThreads(1)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Our matrices are too small to share out, and OpenBLAS's idle threads would spin for longer than the work takes.

    The limit is the whole process's, and only the thread that set it can lift it. So while one thread holds a limit,
    the others leave it alone: they would take it for the usual number, and restore that for good.
    """
    with ExitStack() as held:
        if any(each.num_threads > 1 for each in _openblas().lib_controllers) and _limiting.acquire(blocking=False):
            held.callback(_limiting.release)
            held.enter_context(_openblas().limit(limits=1))
        yield


@cache
def _openblas() -> Any:
    """The search takes a third as long as a short clip. Builds on OpenMP are left out: PyTorch shares their limit."""
    return ThreadpoolController().select(threading_layer="pthreads")
