"""Giving a run's tasks to its workers, and reporting their progress and their failures."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Future
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from itertools import islice
from typing import TypeVar

from pipeline.errors import ActrecError, ConflictError, InputError, StorageError
from pipeline.learning.progress import ProgressCallback, TrainingPhase
from pipeline.processes.workers import Call, ClusterError, Workers, local_workers

T = TypeVar("T")

WorkersArgument = Workers | Callable[[], AbstractContextManager[Workers]] | None
"""Workers, or a function that starts some, which lets a run replace them. None stands for every local core."""

_CRASHED = "The worker process crashed or ran out of memory"
_NO_CLIPS_FAULT = StorageError, ClusterError, ConflictError, CancelledError


def opened(workers: WorkersArgument) -> AbstractContextManager[Workers]:
    return nullcontext(workers) if isinstance(workers, Workers) else (workers or local_workers)()


class Dispatcher:
    """The workers that it starts end with `stack`."""

    def __init__(self, workers: WorkersArgument, progress: ProgressCallback, stack: ExitStack) -> None:
        self._given, self._progress, self._started = workers, progress, stack.enter_context(ExitStack())
        self.workers = self._started.enter_context(opened(workers))

    def per_clip(
        self, phase: TrainingPhase, calls: Iterable[Call[T]], total: int
    ) -> Iterator[tuple[int, T | Exception]]:
        """Each call's position, and its result or its error. One clip must not cost the run, whatever it trips."""
        for position, future in self._run(phase, [calls], total):
            try:
                result: T | Exception = future.result()
            except _NO_CLIPS_FAULT:
                raise
            except Exception as error:
                result = error
            yield position, result

    def results(self, phase: TrainingPhase, calls: Iterable[Call[T]], total: int, *, large: bool = False) -> list[T]:
        """In order. A `large` task gets the memory of two workers, so half as many run at once.

        They run in new processes, since the old ones would idle on all that they had loaded.
        """
        batches: Iterable[Iterable[Call[T]]] = [calls]
        if large and total:
            self._started.close()
            self.workers, waiting = self._started.enter_context(opened(self._given)), iter(calls)
            at_once = max(self.workers.count // 2, 1)
            batches = (islice(waiting, at_once) for _ in range(0, total, at_once))
        try:
            results = {position: future.result() for position, future in self._run(phase, batches, total)}
        except BrokenExecutor as error:
            raise ActrecError(f"{_CRASHED} while {phase}. Try again with fewer workers.") from error
        return [results[position] for position in range(total)]

    def _run(
        self, phase: TrainingPhase, batches: Iterable[Iterable[Call[T]]], total: int
    ) -> Iterator[tuple[int, Future[T]]]:
        if total:
            self._progress(phase, 0, total)
        done = 0
        for calls in batches:
            first = done
            with closing(self.workers.run(calls)) as finished:
                for position, future in finished:
                    yield first + position, future
                    self._progress(phase, done := done + 1, total)


def cause_of(error: Exception) -> str:
    """Why a clip was skipped, for the user."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, BrokenExecutor):
        return f"{_CRASHED} on this clip. Re-encode it."
    return f"Reading it failed with {type(error).__name__}: {error}"
