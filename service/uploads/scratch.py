"""The temporary disk that all of a server's uploads share."""

import fcntl
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO

from service.errors import OverloadedError

_PREFIX = "actrec-upload-"


class Scratch:
    """Hands out temporary files, within a budget.

    Each file is locked while it is open. The kernel drops a dead process's locks, which tells what a crash left
    behind from what another replica is using, even one in another container.
    """

    def __init__(self, folder: Path | None, *, budget_bytes: int) -> None:
        self._folder = (folder or Path(tempfile.gettempdir())).absolute()
        self._free_bytes = budget_bytes

    def sweep(self) -> None:
        for path in self._folder.glob(f"{_PREFIX}*"):
            # What is locked, gone or another user's is not ours to remove.
            with suppress(OSError):
                # An empty file may be about to get its lock.
                if path.stat().st_size:
                    with path.open("r+b") as file:
                        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                        path.unlink()

    def create(self) -> IO[bytes]:
        """A file that is deleted when it is closed."""
        file = tempfile.NamedTemporaryFile(prefix=_PREFIX, dir=self._folder)  # noqa: SIM115
        fcntl.flock(file, fcntl.LOCK_EX)
        return file

    def reserve(self, size_bytes: int) -> None:
        if size_bytes > self._free_bytes:
            raise OverloadedError("Other uploads fill the server's temporary disk. Try again shortly.")
        self._free_bytes -= size_bytes

    def release(self, size_bytes: int) -> None:
        self._free_bytes += size_bytes
