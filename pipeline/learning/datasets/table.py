"""A dataset listed in a CSV, as people and spreadsheets save one."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

from pipeline.errors import DatasetError
from pipeline.learning.datasets.dataset import Dataset, LabelledClip, clean_text
from pipeline.learning.datasets.public_sets import subject_in_name

COLUMNS = ("path", "label", "subject", "fold", "start_s", "end_s")

# What R, pandas, databases and spreadsheets write in an empty cell. Read as a subject, it would invent a person.
_MISSING = frozenset({"", "-", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "\\N"})
_TIME = re.compile(r"(?:(?:(\d+):)?(\d+):)?((?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d\d?)?)(?: ?s)?")

Rows = Iterator[tuple[int, list[str]]]


def read_table(path: Path) -> Dataset:
    try:
        header, rows, delimiter = _find_header(path.read_text("utf-8-sig"), path.name)
        clips = []
        for line, cells in rows:
            try:
                if _column_names(cells) != header:  # Joined files repeat it.
                    clips.append(_read_row(header, cells, path.parent, decimal_comma=delimiter != ","))
            except ValueError as error:
                raise DatasetError(f"{path.name}, line {line}: {error}") from error
    except UnicodeDecodeError as error:
        raise DatasetError(f'{path.name} is not UTF-8 text. Save it as "CSV UTF-8".') from error
    except csv.Error as error:
        raise DatasetError(f"{path.name} is not a valid CSV: {error}.") from error
    ignored = ", ".join(name for name in header if name and name not in COLUMNS)
    note = f"Ignored in {path.name}: {ignored}. The columns that count are {', '.join(COLUMNS)}."
    return Dataset(tuple(clips), notes=(note,) if ignored else ())


def _find_header(text: str, file_name: str) -> tuple[list[str], Rows, str]:
    """The first row that names both required columns. It gives away the delimiter, and passes over any title."""
    for delimiter in ",;\t|":
        rows = _rows(text, delimiter)
        for _, cells in rows:
            header = _column_names(cells)
            if {"path", "label"} <= set(header):
                if repeated := [name for name in COLUMNS if header.count(name) > 1]:
                    raise DatasetError(f"{file_name} has two columns named {repeated[0]}. Remove one.")
                return header, rows, delimiter
    raise DatasetError(
        f"{file_name} has no header row with the columns path and label. Optional: {', '.join(COLUMNS[2:])}."
    )


def _rows(text: str, delimiter: str) -> Rows:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        cells = [cell.strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells and not (len(cells) == 1 and cells[0].startswith("#")):
            yield reader.line_num, cells


def _column_names(cells: list[str]) -> list[str]:
    return ["_".join(re.findall(r"[^\W_]+", cell.casefold())) for cell in cells]


def _read_row(header: list[str], cells: list[str], folder: Path, *, decimal_comma: bool) -> LabelledClip:
    if len(cells) > len(header):
        raise ValueError(f"{len(cells)} cells under {len(header)} columns. Quote any value that holds the delimiter.")
    row = dict(zip(header, cells, strict=False))
    for column in ("path", "label"):
        if not row.get(column):
            raise ValueError(f"the {column} is empty in {', '.join(cells)[:80]!r}. Fill it in, or remove the row.")
        if re.search(r"[\n\0]", row[column]):
            raise ValueError(f"the {column} {row[column][:40]!r} is not one line of text. Look for an unclosed quote.")
    given = {column: clean_text(cell) for column, cell in row.items() if cell not in _MISSING}
    start_s, end_s = (_seconds(given.get(column), column, decimal_comma) for column in ("start_s", "end_s"))
    if end_s is not None and end_s <= (start_s or 0):
        raise ValueError(f"end_s ({end_s:g}) must be later than start_s ({start_s or 0:g}).")
    name = row["path"].replace("\\", "/")
    path = folder / name
    # `Ann` and `ann` on opposite sides of a split would flatter the accuracy.
    subject = given.get("subject", "").casefold() or subject_in_name(path)
    fold = given.get("fold", "").removesuffix(".0") or None
    return LabelledClip(path, name, clean_text(row["label"]), subject, fold, start_s, end_s)


def _seconds(cell: str | None, column: str, decimal_comma: bool) -> float | None:
    if cell is None:
        return None
    # Where commas separate the cells, 1,250 may as well be a thousand and more.
    ambiguous = not decimal_comma and re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell)
    match = _TIME.fullmatch(cell.replace(",", "."))
    if ambiguous or not match:
        raise ValueError(f"{column} is {cell!r}. Write seconds like 75.5, or a time like 1:15.5.")
    hours, minutes, seconds = (float(part or 0) for part in match.groups())
    return 3600 * hours + 60 * minutes + seconds
