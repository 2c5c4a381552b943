"""A table with a header row, as people, spreadsheets and annotation tools save one."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pipeline.errors import DatasetError
from pipeline.learning.datasets.cells import MISSING, Row, WholeMinutes, parse_time, words
from pipeline.learning.datasets.columns import Column, assign_roles, candidates
from pipeline.learning.datasets.dataset import Entry, Listing, clean_text

_MAX_TITLE_ROWS = 200
_NOBODY = "no focal subject"
"""BORIS's word for it."""


@dataclass(frozen=True)
class Table:
    name: str
    header: list[str]
    rows: list[Row]
    title: Sequence[Row] = ()
    """The rows above the header."""
    groups_digits: bool = False
    """Where commas separate the cells, 1,250 may as well be a thousand and more."""
    notes: tuple[str, ...] = ()


def find_table(name: str, rows: list[Row], chosen: Mapping[str, str], *, groups_digits: bool = False) -> Table | None:
    """The header is the first row that names the videos and their labels, or else the labels and their times."""
    for needed in (("label", "path"), ("label", "start_s", "end_s")):
        for index, (_, header) in enumerate(rows[:_MAX_TITLE_ROWS]):
            if all(candidates(header, role, chosen) for role in needed):
                names = list(map(words, header))
                # Joined files repeat the header.
                body = [row for row in rows[index + 1 :] if list(map(words, row.cells)) != names]
                body = [row for row in body if len(row.cells) > 1 or not row.cells[0].startswith("#")]
                return Table(name, header, body, rows[:index], groups_digits)
    return None


def read_table(table: Table, chosen: Mapping[str, str]) -> Listing:
    entries, place = [], ""
    try:
        roles = assign_roles(table.header, chosen)
        others = [Column(*each) for each in enumerate(table.header) if each[1] and each not in roles.values()]
        _check_times(table, roles, others, chosen)
        for row in table.rows:
            place = f", {row.place}"
            entries.append(_read_row(table, row, roles))
    except ValueError as error:
        raise DatasetError(f"{table.name}{place}: {error}") from error
    notes = []
    if any(words(column.name) != words(role) for role, column in roles.items()):
        meanings = ", ".join(f"{role} = {column.name}{_unit_text(role, column)}" for role, column in roles.items())
        notes.append(f"The columns of {table.name} were read as: {meanings}.")
    if others:
        ignored = ", ".join(column.name for column in others)
        notes.append(f"Ignored in {table.name}: {ignored}. To use one, set columns, such as to subject=NAME.")
    return Listing(entries, (*notes, *table.notes))


def _unit_text(role: str, column: Column) -> str:
    units = {None: " (in frames)", 0.001: " (in milliseconds)", 60: " (in minutes)"}
    return units.get(column.unit_s, "") if role.endswith("_s") else ""


def _check_times(table: Table, roles: Mapping[str, Column], others: list[Column], chosen: Mapping[str, str]) -> None:
    """Refuse what would put a label on the wrong stretch of video, and so teach and measure the wrong thing."""

    def filled(column: Column) -> list[str]:
        return [cell for row in table.rows if (cell := column.cell(row.cells)) not in MISSING]

    times = [column for role, column in roles.items() if role.endswith("_s")]
    if len({column.unit_s is None for column in times}) > 1:
        raise ValueError(f"{times[0].name} and {times[1].name} mix frames and time. Set columns to two of one kind.")
    cells = [cell for column in times for cell in filled(column) if parse_time(cell) != 0]
    if cells and all(isinstance(cell, WholeMinutes) for cell in cells):
        raise ValueError(
            f"every time is whole minutes, such as {cells[0][:-4]}: a spreadsheet takes 1:15 for hours and minutes. "
            "Write seconds like 75, or format the cells as text."
        )
    has_end = "end_s" in roles or "duration_s" in roles
    lacking = [role for role, has in (("start_s", "start_s" in roles), ("end_s", has_end)) if not has]
    if len(lacking) == 2 and "path" in roles:  # Whole files, unless one is listed under several labels.
        pairs = {(roles["path"].cell(row.cells), roles["label"].cell(row.cells)) for row in table.rows}
        if len(pairs) == len(dict(pairs)):
            return
    numeric = [each.name for each in others if any(re.fullmatch(r"\d[\d:;.,]* ?\w{0,4}", c) for c in filled(each))]
    if numeric and (role := next((role for role in lacking if role not in chosen), None)):
        raise ValueError(
            f"no column is known to be the {role}, but one of these may be: {', '.join(numeric)}. "
            f"Rename it, or set columns to {role}=NAME. If none is, set columns to {role}= with no name."
        )


def _read_row(table: Table, row: Row, roles: Mapping[str, Column]) -> Entry:
    cells, header = row.cells, table.header
    if len(cells) > len(header):
        raise ValueError(f"{len(cells)} cells under {len(header)} columns. Quote any value that holds the delimiter.")
    raw = {role: column.cell(cells) for role, column in roles.items()}
    for role in (role for role in ("path", "label") if role in raw):
        if not raw[role]:
            raise ValueError(f"the {role} is empty in {', '.join(cells)[:80]!r}. Fill it in, or remove the row.")
        if re.search(r"[\n\0]", raw[role]):
            raise ValueError(f"the {role} {raw[role][:40]!r} is not one line of text. Look for an unclosed quote.")
    given = {role: clean_text(cell) for role, cell in raw.items() if cell not in MISSING}
    times = {role: _time(cell, roles[role], table) for role, cell in given.items() if role.endswith("_s")}
    start, end = times.get("start_s"), times.get("end_s")
    if "duration_s" in times:
        end = round((start or 0) + times["duration_s"], 6)
    if end is not None and end <= (start or 0):
        raise ValueError(f"end_s ({end:g}) must be later than start_s ({start or 0:g}).")
    # `Ann` and `ann` on opposite sides of a split would flatter the accuracy.
    subject = given.get("subject", "").casefold()
    return Entry(
        raw.get("path"),
        clean_text(raw["label"]),
        subject if subject and subject != _NOBODY else None,
        given.get("fold", "").removesuffix(".0") or None,
        start,
        end,
        in_frames=any(roles[role].unit_s is None for role in times),
        fps=parse_time(given.get("fps", "")) or None,
    )


def _time(cell: str, column: Column, table: Table) -> float:
    value = parse_time(cell)
    if value is None or (table.groups_digits and re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell)):
        raise ValueError(f"{column.name} is {cell!r}. Write seconds like 75.5, or a time like 1:15.5.")
    if ":" not in cell and not cell.endswith("s"):
        return round(value * (column.unit_s or 1), 6)
    if column.unit_s is None:
        raise ValueError(f"{column.name} is {cell!r}, which is not the number of a frame.")
    return value
