"""The temporary disk that all of a server's uploads share."""

import asyncio
import fcntl
import os
import shutil
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import IO

from actrec.errors import OverloadedError
from pipeline.store.durable import storage_errors

_PREFIX = "actrec-upload-"
_LOCK = ".lock"


class Scratch:
    """Hands out temporary files and folders, within a budget.

    Each file is locked while it is open. The kernel drops a dead process's locks, which tells what a crash left
    behind from what another replica is using. A folder has a lock file beside it, because NFS does not share a lock
    on a folder between hosts.
    """

    def __init__(self, folder: Path | None, *, budget_bytes: int) -> None:
        self._folder = (folder or Path(tempfile.gettempdir())).absolute()
        self._budget_bytes = budget_bytes
        self.used_bytes = 0
        self.memory_bytes = 0
        """The part of `used_bytes` that is held in memory."""

    def sweep(self) -> None:
        for path in self._folder.glob(f"{_PREFIX}*"):
            # What is locked, gone or another user's is not ours to remove.
            with suppress(OSError):
                lock = Path(f"{path}{_LOCK}") if path.is_dir() else path
                with os.fdopen(os.open(lock, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600), "rb") as file:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    lock.unlink()
                    if path != lock:
                        shutil.rmtree(path)

    def create(self, suffix: str = "") -> IO[bytes]:
        """A file that is deleted when it is closed. If a sweep takes it before it is locked, another is made."""
        while True:
            file = tempfile.NamedTemporaryFile(prefix=_PREFIX, suffix=suffix, dir=self._folder)  # noqa: SIM115
            fcntl.flock(file, fcntl.LOCK_EX)
            if Path(file.name).exists():
                return file
            with suppress(FileNotFoundError):
                file.close()

    @asynccontextmanager
    async def folder(self, size_bytes: int = 0) -> AsyncIterator[Path]:
        """A private folder, for another process to put this much in."""
        async with AsyncExitStack() as stack:
            self.reserve(size_bytes)
            stack.callback(self.release, size_bytes)
            with storage_errors("make a temporary folder"):
                path = Path(stack.enter_context(self.create(_LOCK)).name.removesuffix(_LOCK))
                path.mkdir(0o700)
            stack.push_async_callback(asyncio.to_thread, shutil.rmtree, path, ignore_errors=True)
            yield path

    def reserve(self, size_bytes: int) -> None:
        if self.used_bytes + size_bytes > self._budget_bytes:
            raise OverloadedError("Other uploads fill the server's temporary disk. Try again shortly.")
        self.used_bytes += size_bytes

    def release(self, size_bytes: int) -> None:
        self.used_bytes -= size_bytes


@contextmanager
def temporary_files_in(folder: Path) -> Iterator[None]:
    """Send the pipeline's temporary files to a folder that is removed even if this process is killed.

    It affects the whole process and those that it starts, so it is for workers only.
    """
    before = tempfile.gettempdir()
    os.environ["TMPDIR"] = tempfile.tempdir = str(folder)
    try:
        yield
    finally:
        os.environ["TMPDIR"] = tempfile.tempdir = before
