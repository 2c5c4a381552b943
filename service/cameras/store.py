"""Past alerts and their pending deliveries, with their snapshots and clips, within the limits of the retention."""

import os
import re
import sqlite3
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

from actrec.errors import EventNotFoundError
from pipeline.errors import StorageError
from pipeline.store.durable import PRIVATE_FILE, PRIVATE_FOLDER, make_folder, storage_errors, write_file
from pipeline.store.model_folder import list_names
from service.cameras.config import Retention
from service.cameras.database import RESERVE_BYTES, Database
from service.cameras.records import AlertEvent

Suffix = Literal[".jpg", ".mp4"]

EVENT_ID = r"[0-9a-f]{20}"
_BYTES_PER_EVENT = 10_000
"""`max_size` allows one event for each of these, so that the database stays a small part of it."""


class Delivery(NamedTuple):
    """It has its own copy of the event, so that retention cannot take one that is still owed."""

    receiver: str
    id: str
    body: str
    expires_s: float


class Recording(NamedTuple):
    recorded_by_s: float
    """The Unix time until which the clip is worth waiting for."""
    annotation: str | None
    """When the action happens in the clip, and who does it, as fields of an example in JSON."""


@dataclass(frozen=True)
class EventStore:
    folder: Path

    def create(self) -> None:
        with storage_errors("keep the cameras' alerts"):
            make_folder(self.folder, PRIVATE_FOLDER)
            make_folder(self._media, PRIVATE_FOLDER)
        self._database.create()

    def add(self, event: AlertEvent, deliveries: Sequence[Delivery], recorded_by_s: float) -> None:
        row = event.id, event.time.timestamp(), event.camera, event.alert, event.label, event.model_dump_json()
        with self._database.transaction() as db:
            db.execute("INSERT OR IGNORE INTO events VALUES (?, ?, ?, ?, ?, ?, ?, NULL)", (*row, recorded_by_s))
            db.executemany("INSERT OR IGNORE INTO deliveries VALUES (?, ?, ?, ?)", deliveries)

    def get(self, event_id: str) -> AlertEvent:
        return AlertEvent.model_validate_json(self._row("body", event_id)[0])

    def recording(self, event_id: str) -> Recording:
        return Recording(*self._row("recorded_by_s, annotation", event_id))

    def change(self, event_id: str, **fields: object) -> None:
        with self._database.transaction() as db:
            db.execute("BEGIN IMMEDIATE")
            for (body,) in db.execute("SELECT body FROM events WHERE id = ?", (event_id,)).fetchall():
                event = AlertEvent.model_validate_json(body).model_copy(update=fields)
                db.execute("UPDATE events SET body = ? WHERE id = ?", (event.model_dump_json(), event_id))

    def find(
        self,
        *,
        limit: int,
        camera: str | None = None,
        alert: str | None = None,
        label: str | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        before: str | None = None,
        after: str | None = None,
    ) -> list[AlertEvent]:
        """Newest first, or with `after`, oldest first."""
        tests = {"camera =": camera, "alert =": alert, "label =": label, "id <": before, "id >": after}
        times = {"time_s >=": since and since.timestamp(), "time_s <": until and until.timestamp()}
        given = {test: value for test, value in (tests | times).items() if value is not None}
        where, order = "".join(f" AND {test} ?" for test in given), "DESC" if after is None else "ASC"
        rows = self._database.select(
            f"SELECT body FROM events WHERE 1{where} ORDER BY id {order} LIMIT ?", *given.values(), limit
        )
        return [AlertEvent.model_validate_json(body) for (body,) in rows]

    def newest_id(self) -> str:
        return next((each.id for each in self.find(limit=1)), "0" * 20)

    def last_times(self) -> dict[tuple[str, str], float]:
        """When each camera last raised each alert."""
        rows = self._database.select("SELECT camera, alert, max(time_s) FROM events GROUP BY camera, alert")
        return {(camera, alert): time_s for camera, alert, time_s in rows}

    def delete(self, event_id: str) -> None:
        self.get(event_id)
        with self._database.transaction() as db:
            for path in self._media.glob(f"{event_id}.*"):
                path.unlink(missing_ok=True)
            db.execute("DELETE FROM events WHERE id = ?", (event_id,))

    def deliveries(self) -> list[Delivery]:
        return [Delivery(*row) for row in self._database.select("SELECT * FROM deliveries ORDER BY id")]

    def forget(self, delivery: Delivery) -> None:
        with self._database.transaction() as db:
            db.execute("DELETE FROM deliveries WHERE receiver = ? AND id = ?", delivery[:2])

    def path(self, event_id: str, suffix: Suffix) -> Path:
        return self._media / f"{event_id}{suffix}"

    def put_file(self, event_id: str, suffix: Suffix, content: bytes, retention: Retention) -> None:
        """Older files make room for it first, so the limit holds at every moment."""
        if not self._make_room(len(content), retention):
            raise StorageError("It is larger than `retention.max_size` allows. Raise that.")
        staged = self._media / "staged"
        with storage_errors("write it"):
            try:
                staged.unlink(missing_ok=True)
                write_file(staged, content, PRIVATE_FILE)
                staged.replace(self.path(event_id, suffix))
            finally:
                staged.unlink(missing_ok=True)

    def put_clip(self, event_id: str, content: bytes, annotation: str | None, retention: Retention) -> None:
        self.put_file(event_id, ".mp4", content, retention)
        with self._database.transaction() as db:
            if not db.execute(
                "UPDATE events SET recorded_by_s = 0, annotation = ? WHERE id = ?", (annotation, event_id)
            ).rowcount:
                self.path(event_id, ".mp4").unlink()  # The event was deleted meanwhile.

    def sweep(self, retention: Retention) -> None:
        """Apply the retention, and settle what a killed server left: files without an event, and the reverse."""
        with self._database.transaction() as db:
            db.execute("DELETE FROM events WHERE time_s < ?", (time.time() - retention.days * 86400,))
            kept = retention.max_size // _BYTES_PER_EVENT
            db.execute("DELETE FROM events WHERE id <= (SELECT id FROM events ORDER BY id DESC LIMIT ?, 1)", (kept,))
        known = {event_id for (event_id,) in self._database.select("SELECT id FROM events")}
        for name in list_names(self._media):
            if name.partition(".")[0] not in known:
                (self._media / name).unlink(missing_ok=True)
        self._database.reserve()
        self._make_room(0, retention)
        for (event_id,) in self._database.select(
            "SELECT id FROM events WHERE recorded_by_s BETWEEN 1 AND ?", time.time()
        ):
            if not self.path(event_id, ".mp4").exists():
                self.change(event_id, clip=None)
            with self._database.transaction() as db:
                db.execute("UPDATE events SET recorded_by_s = 0 WHERE id = ?", (event_id,))

    def _make_room(self, size: int, retention: Retention) -> bool:
        """The oldest snapshots and clips go. Their events stay."""
        with storage_errors("apply the retention"):
            files = _sizes(self._media)
            # With some slack for the database to grow into.
            room = retention.max_size - sum(_sizes(self.folder).values()) - RESERVE_BYTES // 2 - size
            excess = sum(files.values()) - room
            for name in sorted(files) if room >= 0 else ():
                if excess <= 0:
                    break
                (self._media / name).unlink(missing_ok=True)
                excess -= files[name]
                event_id, _, suffix = name.partition(".")
                with suppress(StorageError):
                    self.change(event_id, **{"clip" if suffix == "mp4" else "snapshot": None})
        return room >= 0

    @property
    def _database(self) -> Database:
        return Database(self.folder / "events.sqlite3")

    @property
    def _media(self) -> Path:
        return self.folder / "media"

    def _row(self, columns: str, event_id: str) -> sqlite3.Row:
        is_id = re.fullmatch(EVENT_ID, event_id)
        for row in self._database.select(f"SELECT {columns} FROM events WHERE id = ?", event_id) if is_id else ():
            return row
        raise EventNotFoundError(f"There is no event {event_id[:80]!r}. It may have been deleted, or have expired.")


def _sizes(folder: Path) -> dict[str, int]:
    sizes = {}
    for entry in list(os.scandir(folder)):
        with suppress(FileNotFoundError):
            sizes[entry.name] = entry.stat().st_size
    return sizes
