"""The one seam through which training and evaluation run work in parallel, on this machine or on others."""

from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from pipeline.errors import ActrecError

T = TypeVar("T")

Shipped = Path | bytes
"""A file as a task receives it: by path on a shared disk, else its content."""

Call = tuple[Callable[..., T], tuple[Any, ...]]


class ClusterError(ActrecError):
    """Other machines' workers cannot be used. That is no clip's fault, so it ends the run."""

    code = "cluster_failed"


def by_path(path: Path) -> Shipped:
    return path.absolute()


@dataclass(frozen=True)
class Workers:
    """An executor whose crashed worker fails only its own task, and how files reach it.

    For workers that do not see the caller's disk, `ship` is `Path.read_bytes`. Results always come back by value.
    """

    executor: Executor
    count: int
    ship: Callable[[Path], Shipped] = by_path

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
