"""File operations that happen wholly or not at all, and that survive a power cut once they return."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

from pipeline.errors import StorageError


@contextmanager
def storage_errors(action: str) -> Iterator[None]:
    """Report a refused write as "Cannot <action>"."""
    try:
        yield
    except OSError as error:
        raise StorageError(
            f"Cannot {action}: {error.strerror or error}. Check the path, its permissions and the free disk space."
        ) from error


def sync_folder(folder: Path) -> None:
    if os.name == "nt":  # Windows cannot open a folder, and NTFS journals renames anyway.
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def make_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        sync_folder(folder.parent)


def move(source: Path, target: Path) -> None:
    make_folder(target.parent)
    source.replace(target)
    sync_folder(target.parent)
    sync_folder(source.parent)


def put_file(target: Path, content: bytes, *, scratch: Path, mode: int = 0o666) -> None:
    """Create or replace `target`. `scratch` is an empty folder on the same file system."""
    _write(scratch / "file", content, mode)
    move(scratch / "file", target)


def stage_folder(files: Mapping[str, bytes], *, scratch: Path) -> Path:
    """Write a folder under `scratch`, ready to `move` into place."""
    staged = scratch / "folder"
    staged.mkdir()
    for name, content in files.items():
        _write(staged / name, content)
    sync_folder(staged)
    return staged


def copy_file(source: Path, staged: Path) -> None:
    """Write a copy of any size, ready to `move` into place."""
    with source.open("rb") as original, _creating(staged) as file:
        shutil.copyfileobj(original, file, 2**20)


def _write(path: Path, content: bytes, mode: int = 0o666) -> None:
    with _creating(path, mode) as file:
        file.write(content)


@contextmanager
def _creating(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    with open(path, "xb", opener=partial(os.open, mode=mode)) as file:
        yield file
        file.flush()
        os.fsync(file.fileno())
