"""File operations that happen wholly or not at all, and that survive a power cut once they return."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from pipeline.errors import StorageError

# The modes of new files and folders, before the umask.
PRIVATE_FILE, PRIVATE_FOLDER = 0o600, 0o700
PUBLIC_FILE, PUBLIC_FOLDER = 0o666, 0o777
_OTHER_USERS = 0o077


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
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def make_folder(folder: Path, mode: int = PUBLIC_FOLDER) -> None:
    """`mode` is for the folder itself, not for missing parents."""
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(mode, exist_ok=True)
        sync_folder(folder.parent)


def make_private(path: Path) -> None:
    """Close a file or a whole folder to other users. What is missing, read-only or someone else's stays as it is."""
    with suppress(OSError):
        if (mode := path.stat().st_mode) & _OTHER_USERS:
            for entry in path.iterdir() if path.is_dir() else ():
                if not entry.is_symlink():
                    make_private(entry)
            path.chmod(mode & ~_OTHER_USERS)


def move(source: Path, target: Path) -> None:
    make_folder(target.parent)
    source.replace(target)
    sync_folder(target.parent)
    sync_folder(source.parent)


def put_file(target: Path, content: bytes, *, scratch: Path, mode: int = PRIVATE_FILE) -> None:
    """Create or replace `target`. `scratch` is an empty folder on the same file system."""
    write_file(scratch / "file", content, mode)
    move(scratch / "file", target)


def copy_file(source: Path, staged: Path) -> None:
    """Write a copy of any size, ready to `move` into place."""
    with source.open("rb") as original, _creating(staged) as file:
        shutil.copyfileobj(original, file, 2**20)


def write_file(path: Path, content: bytes, mode: int) -> None:
    with _creating(path, mode) as file:
        file.write(content)


@contextmanager
def _creating(path: Path, mode: int = PRIVATE_FILE) -> Iterator[BinaryIO]:
    with open(path, "xb", opener=partial(os.open, mode=mode)) as file:
        yield file
        file.flush()
        os.fsync(file.fileno())
