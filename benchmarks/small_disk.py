"""A small disk for one server, which can be filled at will. Linux only."""

import errno
import os
import subprocess
import tempfile
from pathlib import Path

from benchmarks.serving import ACTREC, Server

_MOUNTED = ("unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=64m tmpfs "$0" && exec "$@"')


def on_small_disk(folder: Path) -> list[str | Path]:
    """The `command` of a server that alone sees the disk, at `folder`. The disk goes when the server ends."""
    return [*_MOUNTED, folder, *ACTREC]


def can_mount() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        try:
            return subprocess.run([*_MOUNTED, folder, "true"], capture_output=True).returncode == 0
        except FileNotFoundError:
            return False


def filler_of(server: Server, folder: Path) -> Path:
    """The file for `leave_free`. Deleting it makes room again."""
    return Path(f"/proc/{server.process.pid}/root{folder}/filler")


def leave_free(filler: Path, free_bytes: int) -> None:
    with filler.open("wb") as file:
        while True:
            disk = os.fstatvfs(file.fileno())
            try:
                return os.posix_fallocate(file.fileno(), 0, disk.f_bavail * disk.f_frsize - free_bytes)
            except OSError as error:
                if error.errno != errno.ENOSPC:  # The server has just taken some of that room.
                    raise
