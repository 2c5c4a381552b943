"""The SQLite file of the alerts. Replicas share it, and it keeps some room for when the disk is full."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pipeline.errors import StorageError
from pipeline.store.durable import PRIVATE_FILE, storage_errors

RESERVE_BYTES = 2**17
_SCHEMA = """
CREATE TABLE IF NOT EXISTS events (
    id TEXT PRIMARY KEY, time_s REAL, camera TEXT, alert TEXT, label TEXT, body TEXT, recorded_by_s REAL,
    annotation TEXT
);
CREATE TABLE IF NOT EXISTS deliveries (receiver TEXT, id TEXT, body TEXT, expires_s REAL, PRIMARY KEY (receiver, id));
CREATE TABLE IF NOT EXISTS reserve (bytes BLOB);
"""


@dataclass(frozen=True)
class Database:
    path: Path

    def create(self) -> None:
        with storage_errors("keep the cameras' alerts"):
            self.path.touch(PRIVATE_FILE)
        with self.transaction() as db:
            db.executescript(_SCHEMA)
        self.reserve()

    def reserve(self) -> None:
        """The free pages and the journal that this leaves behind take the next alerts, even once the disk is full."""
        with suppress(StorageError):
            ((free_bytes,),) = self.select(
                "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size"
            )
            if free_bytes < RESERVE_BYTES * 3 // 4:
                for statement in (f"INSERT INTO reserve VALUES (randomblob({RESERVE_BYTES}))", "DELETE FROM reserve"):
                    with self.transaction() as db:
                        db.execute(statement)

    def select(self, query: str, *values: object) -> list[sqlite3.Row]:
        """Reading creates nothing, so a server without cameras may have a read-only store."""
        if not self.path.exists():
            return []
        with self.transaction() as db:
            is_made = db.execute("SELECT 1 FROM sqlite_master WHERE name = 'reserve'").fetchall()
            return db.execute(query, values).fetchall() if is_made else []

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=10)) as db, db:
                # Not a write-ahead log, which replicas on several machines cannot share.
                db.executescript("PRAGMA journal_mode = PERSIST; PRAGMA secure_delete = ON")
                yield db
        except (sqlite3.DatabaseError, OSError) as error:
            raise StorageError(
                f"Cannot use {self.path.name}: {error}. Check the store's permissions and free disk space."
            ) from error
