"""Progress of a training, an evaluation or one video, on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from time import monotonic

from rich import progress as bars
from rich.console import Console

from actrec.video import EncodedClip
from pipeline.errors import InputError
from pipeline.learning.progress import ProgressCallback, TrainingPhase
from pipeline.timeline.exports.wording import clock_time

_LOG_INTERVAL_S = 5.0
_TITLES: dict[TrainingPhase, str] = {
    "reading": "Reading files",
    "extracting": "Extracting features",
    "fitting": "Fitting models",
    "judging": "Judging batches",
    "watching": "Watching whole videos",
}


@contextmanager
def show_progress() -> Iterator[ProgressCallback]:
    """Bars on a terminal. In a log, a line for each quarter of a phase."""
    console = Console(stderr=True)
    if not console.is_interactive:
        yield _log_quarters
        return
    columns = (bars.TextColumn("{task.description}"), bars.BarColumn(), bars.MofNCompleteColumn())
    with bars.Progress(*columns, bars.TimeRemainingColumn(), console=console, transient=True) as display:
        rows: dict[TrainingPhase, bars.TaskID] = {}

        def update(phase: TrainingPhase, done: int, total: int) -> None:
            if phase not in rows:
                rows[phase] = display.add_task(_TITLES[phase], total=total)
            display.update(rows[phase], completed=done, total=total)

        yield update


def _log_quarters(phase: TrainingPhase, done: int, total: int) -> None:
    if done == total or (phase != "reading" and 4 * done // total > 4 * (done - 1) // total):
        print(f"{_TITLES[phase]}: {done}/{total}", file=sys.stderr, flush=True)


def claimed_duration_s(file: Path) -> float | None:
    """What the header says, which may be nothing or wrong."""
    with suppress(InputError):  # Decoding reports it.
        if file.is_file():
            return EncodedClip(file.name, file).stated_duration_s()
    return None


@contextmanager
def show_video_progress(title: str, expected_s: float | None) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes the seconds done. A bar on a terminal; in a log, a line every few seconds."""
    console = Console(stderr=True)
    columns = (bars.TextColumn("{task.description}"), bars.BarColumn(), bars.TimeElapsedColumn())
    display = bars.Progress(*columns, console=console, transient=True)
    row = display.add_task(title, total=expected_s)
    logged_at_s = -_LOG_INTERVAL_S

    def text(done_s: float) -> str:
        share = f" ({done_s / expected_s:.0%})" if expected_s else ""
        return f"{title}: {clock_time(done_s).partition('.')[0]}{share}" if done_s else f"{title}..."

    def update(done_s: float) -> None:
        nonlocal expected_s, row, logged_at_s
        if expected_s and done_s > expected_s:
            # The header was wrong. Rich cannot take a total back, so the row is replaced.
            display.remove_task(row)
            expected_s, row = None, display.add_task(title, total=None)
        if console.is_interactive:
            display.update(row, completed=done_s, description=text(done_s))
        elif monotonic() - logged_at_s >= _LOG_INTERVAL_S:
            logged_at_s = monotonic()
            print(text(done_s), file=sys.stderr, flush=True)

    if console.is_interactive:
        with display:
            yield update
    else:
        yield update
