"""BORIS's exports of events, tabular and aggregated, as plain tables of stretches.

Its times run on through all the files of an observation, and include the observation's time offset.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from pipeline.errors import DatasetError
from pipeline.learning.datasets.cells import Row, parse_time
from pipeline.learning.datasets.columns import candidates
from pipeline.learning.datasets.table import Table

_START, _STOP, _OFFSET = "Start (s)", "Stop (s)", "Time offset (s)"
_KINDS = frozenset({"STATE", "POINT", "START", "STOP"})
_PLAYER = re.compile(r"player #\d+: ?", re.IGNORECASE)

_Event = tuple[str, dict[str, str]]
"""A row's place, and its cells by column."""


def from_boris(table: Table, chosen: Mapping[str, str]) -> Table:
    """Any other table is returned as it is."""
    events = [(row.place, defaultdict(str, zip(table.header, row.cells, strict=False))) for row in table.rows]
    kind = next((name for name in ("Behavior type", "Status") if name in table.header), "")
    paths, labels = (candidates(table.header, role, chosen) for role in ("path", "label"))
    is_tabular = _START not in table.header
    if not (paths and any(event[kind] in _KINDS for _, event in events)) or (is_tabular and "Time" not in table.header):
        return table
    path, header = paths[0].name, table.header
    states: list[_Event] = [(place, event) for place, event in events if event[kind] != "POINT"]
    points = len(events) - len(states)
    if is_tabular:
        states, header = list(_paired(states, kind, labels[0].name, table.name)), [*header, _START, _STOP]
    title = {row.cells[0]: row.cells[1] for row in table.title if len(row.cells) > 1}
    first_files: dict[str, str] = {}
    rows = []
    for place, event in states:
        try:
            first = first_files.setdefault(event["Observation id"], event[path])
            is_playlist = first != event[path] or sum(row.cells[0] == "Player #1" for row in table.title) > 1
            _to_file_time(event, path, title.get(_OFFSET, "0"), is_playlist=is_playlist)
        except ValueError as error:
            raise DatasetError(f"{table.name}, {place}: {error}") from error
        rows.append(Row(place, [event[name] for name in header]))
    notes = (f"Point events have no length, so {points} in {table.name} were left out.",) if points else ()
    return replace(table, header=header, rows=rows, groups_digits=False, notes=notes)


def _paired(events: list[_Event], kind: str, label: str, file_name: str) -> Iterator[_Event]:
    begun: dict[tuple[str, ...], _Event] = {}
    unpaired = []
    for place, event in events:
        modifiers = (cell for name, cell in event.items() if name.startswith("Modifier") and cell)
        key = (*(event.get(name, "") for name in ("Observation id", "Subject", label)), *modifiers)
        if event[kind] == "START" and key not in begun:
            begun[key] = place, event
        elif event[kind] == "STOP" and key in begun:
            start_place, start = begun.pop(key)
            yield start_place, start | {_START: start["Time"], _STOP: event["Time"]}
        else:
            unpaired.append(place)
    if unpaired := unpaired or [place for place, _ in begun.values()]:
        raise DatasetError(
            f"{file_name}, {unpaired[0]}: this event has no matching START or STOP. "
            "Fix unpaired events in BORIS, and export again."
        )


def _to_file_time(event: dict[str, str], path: str, offset: str, *, is_playlist: bool) -> None:
    files = _first_player(event["Source"] if _PLAYER.match(event["Source"]) else event[path])
    if _PLAYER.match(event[path]):
        event[path] = files[0] if len(files) == 1 else ""
    earlier_s = _seconds(event[_OFFSET] or offset)
    if len(files) > 1 or (is_playlist and not event["Source"]):
        lengths = _first_player(event["Media duration (s)"])
        if event[path] not in files or not all(lengths) or len(lengths) != len(files):
            raise ValueError(
                "the observation plays several files in a row, and this export does not say where each begins. "
                "Export it from a current BORIS, or make one observation per file."
            )
        earlier_s += sum(map(_seconds, lengths[: files.index(event[path])]))
    for name in (_START, _STOP):
        event[name] = f"{max(_seconds(event[name]) - earlier_s, 0):.3f}"


def _first_player(cell: str) -> list[str]:
    return [each.strip() for each in _PLAYER.sub("", cell.partition("|")[0]).split(";")]


def _seconds(cell: str) -> float:
    if (value := parse_time(cell.removeprefix("-"))) is None:
        raise ValueError(f"{cell!r} is not a time. Export the events again.")
    return -value if cell.startswith("-") else value
