"""What a kind of job supplies, and the process in which it runs."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic

from pipeline.processes.child import Value, checkpoint
from pipeline.processes.workers import Budget, shared_budget
from pipeline.results import Timeline
from pipeline.store.durable import storage_errors
from service.jobs.folder import JobFolder
from service.jobs.records import JobProgress, Kind, TrainingResult

Reporter = Callable[[JobProgress], None]

# Against a busy recognition worker this gets a tenth of a core. The lowest priority would get nearly nothing.
_NICENESS = 10
_REPORT_INTERVAL_S = 0.1


@dataclass(frozen=True)
class Work(Generic[Value]):
    kind: Kind
    model: str
    compute: Callable[[Reporter], Value]
    """Picklable. It runs in a process of its own, which may be killed at any point."""
    conclude: Callable[[Value], TrainingResult | Timeline]
    """Runs on a thread of the server, once the job can no longer be cancelled."""


def compute_in_background(compute: Callable[[Reporter], Value], folder: JobFolder, budget: Budget) -> Value:
    """The only task of a job's process. The processes that it starts inherit its low priority."""
    os.nice(_NICENESS)
    shared_budget.set(budget)
    stage, due_s = "", 0.0

    def report(progress: JobProgress) -> None:
        nonlocal stage, due_s
        checkpoint()
        if progress.stage != stage or progress.done == progress.total or time.monotonic() >= due_s:
            folder.write_progress(progress)
            stage, due_s = progress.stage, time.monotonic() + _REPORT_INTERVAL_S

    with storage_errors("use the job's files"):
        return compute(report)
