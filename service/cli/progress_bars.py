"""Progress of training and evaluation, on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from pipeline.learning.progress import ProgressCallback, Stage

_TITLES: dict[Stage, str] = {
    "reading": "Reading files",
    "extracting": "Extracting features",
    "fitting": "Fitting models",
    "judging": "Judging batches",
}


@contextmanager
def show_progress() -> Iterator[ProgressCallback]:
    """Bars on a terminal. In a log, a line for each quarter of a stage."""
    console = Console(stderr=True)
    if not console.is_interactive:
        yield _log_quarters
        return
    columns = (bars.TextColumn("{task.description}"), bars.BarColumn(), bars.MofNCompleteColumn())
    with bars.Progress(*columns, bars.TimeRemainingColumn(), console=console, transient=True) as display:
        rows: dict[Stage, bars.TaskID] = {}

        def update(stage: Stage, done: int, total: int) -> None:
            if stage not in rows:
                rows[stage] = display.add_task(_TITLES[stage], total=total)
            display.update(rows[stage], completed=done, total=total)

        yield update


def _log_quarters(stage: Stage, done: int, total: int) -> None:
    if done == total or (stage != "reading" and 4 * done // total > 4 * (done - 1) // total):
        print(f"{_TITLES[stage]}: {done}/{total}", file=sys.stderr, flush=True)
