"""The locks by which processes on any machine share a store. The system frees those of a killed process."""

import fcntl
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock

from pipeline.store.durable import PRIVATE_FOLDER, make_folder, storage_errors


@dataclass(frozen=True)
class WriteLock:
    """One writer at a time. Each `prefix` is a separate lock, so that copying a long clip never delays a rollback."""

    root: Path
    prefix: str = ""

    @contextmanager
    def take(self) -> Iterator[None]:
        """Hold the lock. Needs no free space once it has been used."""
        with storage_errors("write to the model store"):
            make_folder(self.root)
            with FileLock(self.root / f".{self.prefix}lock"):
                shutil.rmtree(self._scratch, ignore_errors=True)  # What a killed writer left.
                yield

    @contextmanager
    def take_with_scratch(self) -> Iterator[Path]:
        """Hold the lock, and yield an empty folder on the store's file system."""
        with self.take():
            self._scratch.mkdir(PRIVATE_FOLDER)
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


@dataclass(frozen=True)
class TrainingLocks:
    """Which models are being trained. Both methods are called under the store's lock on examples."""

    folder: Path

    def hold(self, name: str) -> BinaryIO:
        """The model counts as being trained until this file is closed. Several trainings may hold one."""
        make_folder(self.folder)
        file = (self.folder / name.lower()).open("a+b")
        fcntl.flock(file, fcntl.LOCK_SH)
        return file

    def is_running(self, name: str) -> bool:
        try:
            with (self.folder / name.lower()).open("r+b") as file:  # NFS grants this lock only to a writer.
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False
