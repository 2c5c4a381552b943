"""Timelines as CSV."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path

from pipeline.results import Timeline

# Where a cell may start: some locales split at semicolons or tabs, whatever the quoting. East Asian spreadsheets
# evaluate the full-width signs too.
_FORMULA_START = re.compile(r'(^|[;\t\r\n])(?=[\s"]*[-=+@\uff1d\uff0b\uff0d\uff20])')


def write_csv(timelines: Iterable[tuple[str, Timeline]], path: Path) -> None:
    """One row per segment of each file. Excel needs the byte order mark to read the file as UTF-8."""
    with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        file.write("actor,start_s,end_s,status,label,confidence,repetitions,file\r\n")
        csv.writer(file).writerows(
            (
                each.actor,
                each.start_s,
                each.end_s,
                each.status,
                _as_text(each.label or ""),
                each.confidence,
                each.repetitions,
                _as_text(name),
            )
            for name, timeline in timelines
            for each in timeline.segments
        )


def _as_text(cell: str) -> str:
    return _FORMULA_START.sub(r"\1'", cell)
