"""Any label file as labelled clips. Its extension and its content say which tool wrote it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pipeline.errors import DatasetError, InputError
from pipeline.learning.datasets.boris import from_boris
from pipeline.learning.datasets.cells import (
    SPREADSHEET_SUFFIXES,
    NoLabelsError,
    Row,
    cell_text,
    delimited_rows,
    read_text,
    sheets,
)
from pipeline.learning.datasets.dataset import Dataset, Entry, LabelledClip, Listing, relative_name
from pipeline.learning.datasets.elan import read_eaf, read_elan_text
from pipeline.learning.datasets.label_studio import read_label_studio
from pipeline.learning.datasets.locating import Locator
from pipeline.learning.datasets.mmaction import read_mmaction
from pipeline.learning.datasets.public_sets import subject_in_name
from pipeline.learning.datasets.table import find_table, read_table
from pipeline.video.files import keeps_no_time

_SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".json", ".eaf", *SPREADSHEET_SUFFIXES})


def may_hold_labels(path: Path) -> bool:
    # Excel keeps a lock file beside an open workbook.
    return path.suffix.lower() in _SUFFIXES and not path.name.startswith("~$")


@dataclass(frozen=True)
class LabelReader:
    locator: Locator
    columns: Mapping[str, str]
    fps: float | None

    def read(self, path: Path) -> Dataset:
        listing = _listing(path, self.columns)
        names = dict.fromkeys(entry.path for entry in listing.entries)
        videos = {name: self.locator.find(name or path.stem, path.parent) for name in names}
        if None in videos and not videos[None].exists():
            raise DatasetError(
                f"{path.name} does not say which video it labels. Name it after the video, as in walk.mp4 and "
                f"walk{path.suffix}, or give it a column named path. If it has one, set columns to path=NAME."
            )
        own_fps = cache(_own_fps)
        clips, notes = [], list(listing.notes)
        for entry in listing.entries:
            video = videos[entry.path]
            counted_at = (self.fps or entry.fps or own_fps(video)) if entry.in_frames else None
            clips.append(self._clip(entry, video, path.parent, counted_at))
        if own_fps.cache_info().currsize:
            notes.append(
                f"The frames in {path.name} were counted at each video's own rate. If the tool counted at another, "
                "as Label Studio does at 24 unless its frameRate is set, set fps to that."
            )
        if moved := [video for name, video in videos.items() if name and video in self.locator.moved]:
            found = relative_name(moved[0], self.locator.root)
            notes.append(f"Videos that {path.name} puts elsewhere were found by name: {len(moved)}, such as {found}.")
        return Dataset(tuple(clips), notes=tuple(notes))

    def _clip(self, entry: Entry, video: Path, folder: Path, counted_at: float | None) -> LabelledClip:
        root = self.locator.root
        is_as_written = (folder == root and video not in self.locator.moved) or not video.is_relative_to(root)
        name = entry.path.replace("\\", "/") if entry.path and is_as_written else relative_name(video, root)
        start_s, end_s = (time / counted_at if time and counted_at else time for time in (entry.start, entry.end))
        # A table's rate is a rounded figure, and a file's timestamps know better. So does the tool that counted frames.
        fps = (self.fps or entry.fps) if keeps_no_time(video) else None if entry.in_frames else self.fps
        subject = entry.subject or subject_in_name(video)
        return LabelledClip(video, name, entry.label, subject, entry.fold, start_s, end_s, fps=fps)


def _own_fps(video: Path) -> float:
    from pipeline.video.container import stated_fps  # A server's front process must not load the decoder.

    try:
        fps = stated_fps(video) if video.is_file() else 1.0
    except InputError:
        return 1.0  # Any rate will do for a video that will be skipped as unreadable.
    if fps is None:
        raise DatasetError(f"The labels of {video.name} count frames, and it does not state its rate. Set fps.")
    return fps


def _listing(path: Path, chosen: Mapping[str, str]) -> Listing:
    suffix, name = path.suffix.lower(), path.name
    if suffix == ".eaf":
        return read_eaf(path, chosen)
    if suffix in SPREADSHEET_SUFFIXES:
        return _from_workbook(path, chosen)
    text = read_text(path)
    if suffix == ".json":
        return _from_json(name, text, chosen)
    readings = []
    for delimiter in ",;\t|":
        readings.append(rows := delimited_rows(text, delimiter, name))
        if listing := _from_table(name, rows, chosen, groups_digits=delimiter == ","):
            return listing
    rows = max(readings, key=lambda rows: sum(len(row.cells) for row in rows))
    if listing := read_elan_text(name, rows, chosen) or read_mmaction(path, text):
        return listing
    raise _no_header(name, rows)


def _from_table(
    name: str, rows: list[Row], chosen: Mapping[str, str], *, groups_digits: bool = False
) -> Listing | None:
    if rows and " -- offset: " in rows[0].cells[0]:  # ELAN's, whatever its tiers are called.
        return None
    table = find_table(name, rows, chosen, groups_digits=groups_digits)
    return read_table(from_boris(table, chosen), chosen) if table else None


def _from_workbook(path: Path, chosen: Mapping[str, str]) -> Listing:
    """Every sheet that holds labels counts: BORIS writes one for each observation."""
    found = list(sheets(path))
    named = [(f"{path.name} ({sheet})" if len(found) > 1 else path.name, rows) for sheet, rows in found if rows]
    read = {name: _from_table(name, rows, chosen) or read_elan_text(name, rows, chosen) for name, rows in named}
    if not (listings := [listing for listing in read.values() if listing]):
        raise _no_header(path.name, named[0][1] if named else [])
    unused = [f"{name} was not used: it has no header for videos and labels." for name in read if not read[name]]
    entries = [entry for listing in listings for entry in listing.entries]
    return Listing(entries, (*(note for listing in listings for note in listing.notes), *unused))


def _from_json(name: str, text: str, chosen: Mapping[str, str]) -> Listing:
    """Label Studio's tasks, or a table with an object for each row, as Create ML has it."""
    try:
        records = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise NoLabelsError(f"{name} is not valid JSON: {error}. Export it again.") from error
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise NoLabelsError(f"{name} is not a list of objects, as Label Studio and Create ML write. Use a CSV instead.")
    header = list(dict.fromkeys(key for record in records[:100] for key in record))
    rows = [Row(f"item {n}", [cell_text(record.get(key)) for key in header]) for n, record in enumerate(records, 1)]
    rows.insert(0, Row("", header))
    if listing := read_label_studio(name, records, chosen) or _from_table(name, rows, chosen):
        return listing
    raise _no_header(name, rows)


def _no_header(name: str, rows: list[Row]) -> NoLabelsError:
    widest = max((row.cells for row in rows[:20]), key=len, default=[])
    seen = f" It has: {', '.join(widest)[:200]}." if len(widest) > 1 else ""
    return NoLabelsError(
        f"{name} has no header row with the columns path and label, or words such as Video and Behavior.{seen} "
        "Rename two columns, or set columns to path=NAME,label=NAME."
    )
