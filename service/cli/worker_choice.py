"""Where a command's work runs: in processes on this machine, or on a cluster."""

from contextlib import AbstractContextManager

import typer

from pipeline.processes.cluster import cluster_workers
from pipeline.processes.workers import Workers, local_workers


def choose_workers(count: int | None, scheduler: str | None) -> AbstractContextManager[Workers]:
    if count and scheduler:
        raise typer.BadParameter("a cluster has its own workers. Drop --workers or --scheduler.")
    return cluster_workers(scheduler) if scheduler else local_workers(count)
