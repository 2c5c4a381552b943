"""Delimited text and spreadsheets as rows of text, and the times that are written in them."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from datetime import time, timedelta
from pathlib import Path
from typing import NamedTuple

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from pipeline.errors import DatasetError, LimitExceededError

SPREADSHEET_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
MISSING = frozenset({"", "-", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "\\N"})
"""What R, pandas, databases and spreadsheets write in an empty cell. Read as a subject, it would invent a person."""

_TIME = re.compile(r"(?:(?:(\d+):)?(\d+):)?((?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d\d?)?)(?: ?s)?")
_MAX_SHEET_BYTES = 200 * 2**20
_MAX_CELLS = 20_000_000


class Row(NamedTuple):
    place: str
    """Where a user finds it, such as `line 3`."""
    cells: list[str]


class WholeMinutes(str):
    """A spreadsheet's time with no seconds. Typed as 1:15, it is stored as an hour and a quarter."""


class NoLabelsError(DatasetError):
    """The file is no kind of label file, as opposed to one with a fault."""


def read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise NoLabelsError(f'{path.name} is not UTF-8 text. Save it as "CSV UTF-8".') from error


def delimited_rows(text: str, delimiter: str, file_name: str) -> list[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        return _filled(Row(f"line {reader.line_num}", [cell.strip() for cell in cells]) for cells in reader)
    except csv.Error as error:
        raise DatasetError(f"{file_name} is not a valid CSV: {error}.") from error


def sheets(path: Path) -> Iterator[tuple[str, list[Row]]]:
    """The name and the rows of each visible sheet."""
    too_large = LimitExceededError(f"{path.name} is too large for a table of labels. Save the labels as a CSV.")
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if sum(entry.file_size for entry in archive.infolist()) > _MAX_SHEET_BYTES:
                    raise too_large
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            for about in workbook.sheets_metadata:
                if about.visible == SheetVisibleEnum.Visible:
                    sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
                    if (sheet.total_height + 1) * (sheet.total_width + 1) > _MAX_CELLS:
                        raise too_large
                    rows = enumerate(sheet.to_python(skip_empty_area=False), 1)
                    yield about.name, _filled(Row(f"row {n}", list(map(cell_text, cells))) for n, cells in rows)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise DatasetError(f"{path.name} is damaged, locked or not a spreadsheet. Save it again.") from error


def cell_text(value: object) -> str:
    if isinstance(value, time):
        value = timedelta(hours=value.hour, minutes=value.minute, seconds=value.second, microseconds=value.microsecond)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return (str if seconds else WholeMinutes)(f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}")
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "" if value is None else str(value).strip()


def parse_time(cell: str) -> float | None:
    """A number, or `[h:]m:s` as seconds. None if it is neither."""
    if not (match := _TIME.fullmatch(cell.replace(",", "."))):
        return None
    hours, minutes, seconds = (float(part or 0) for part in match.groups())
    return 3600 * hours + 60 * minutes + seconds


def words(name: str) -> list[str]:
    """`startTime`, `start_time` and `Start time` are one name."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", name).casefold())


def _filled(rows: Iterable[Row]) -> list[Row]:
    kept = []
    for row in rows:
        while row.cells and not row.cells[-1]:
            row.cells.pop()
        if row.cells:
            kept.append(row)
    return kept
