"""How writers, in any process or on any machine, take turns."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from pipeline.store.durable import make_folder, storage_errors


@dataclass(frozen=True)
class WriteLock:
    """One queue of writers. Each `prefix` is its own queue, so that copying a long clip never delays a rollback."""

    root: Path
    prefix: str = ""

    @contextmanager
    def take(self) -> Iterator[None]:
        """Hold the lock, which the system frees if its holder is killed. Needs no free space once it has been used."""
        with storage_errors("write to the model store"):
            make_folder(self.root)
            with FileLock(self.root / f".{self.prefix}lock"):
                shutil.rmtree(self._scratch, ignore_errors=True)  # What a killed writer left.
                yield

    @contextmanager
    def take_with_scratch(self) -> Iterator[Path]:
        """Hold the lock, and yield an empty folder on the store's file system."""
        with self.take():
            self._scratch.mkdir()
            try:
                yield self._scratch
            finally:
                shutil.rmtree(self._scratch, ignore_errors=True)

    def sweep(self) -> None:
        if self._scratch.exists():
            with self.take():
                pass

    @property
    def _scratch(self) -> Path:
        return self.root / f".{self.prefix}scratch"
