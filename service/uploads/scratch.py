"""The memory and temporary disk that all of a server's uploads share."""

import asyncio
import fcntl
import logging
import os
import shutil
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import IO

from actrec.errors import OverloadedError
from pipeline.errors import StorageError
from pipeline.store.durable import storage_errors

logger = logging.getLogger(__name__)

_PREFIX = "actrec-upload-"
_LOCK = ".lock"
MEMORY_BYTES = 2**20
_SHARED_MEMORY_BYTES = 32 * 2**20
"""For all uploads together. Beyond it, even small ones go to disk."""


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


class Spool:
    """One upload: in memory while it is small, else in a temporary file that the worker reads in place."""

    def __init__(self, scratch: Scratch) -> None:
        self.size = 0
        self._scratch = scratch
        self._pending: list[bytes | memoryview] = []
        self._file: IO[bytes] | None = None
        self._bytes_in_memory = 0

    def append(self, data: bytes | memoryview) -> None:
        """Never blocks, so a parser's callback can call it. Follow it with `spill`."""
        self._scratch.reserve(len(data))
        self._scratch.memory_bytes += len(data)
        self._pending.append(data)
        self._bytes_in_memory += len(data)
        self.size += len(data)

    async def spill(self) -> None:
        """Move what has gathered to disk, if it is too much to hold."""
        if self._bytes_in_memory > MEMORY_BYTES or self._scratch.memory_bytes > _SHARED_MEMORY_BYTES:
            await self._write_pending()

    async def contents(self) -> Path | bytes:
        if self._file is None:
            whole = b"".join(self._pending)
            self._pending = [whole]
            return whole
        return await self.path()

    async def path(self) -> Path:
        """The contents as a file, however few they are."""
        await self._write_pending()
        assert self._file is not None
        return Path(self._file.name)

    async def aclose(self) -> None:
        self._scratch.release(self.size)
        self._take_pending()
        if self._file is not None:
            # Closing fails again on a full disk, and still deletes. Freeing gigabytes is too slow for the event loop.
            with suppress(OSError):
                await asyncio.shield(asyncio.to_thread(self._file.close))

    def _take_pending(self) -> list[bytes | memoryview]:
        self._scratch.memory_bytes -= self._bytes_in_memory
        pending, self._pending, self._bytes_in_memory = self._pending, [], 0
        return pending

    async def _write_pending(self) -> None:
        pending = self._take_pending()
        try:
            self._file = self._file or self._scratch.create()
            await asyncio.to_thread(_write, self._file, pending)
        except OSError as error:
            raise StorageError(
                f"The server cannot hold the upload: {error.strerror}. Free some space in its temporary folder."
            ) from error


def _write(file: IO[bytes], pieces: list[bytes | memoryview]) -> None:
    file.writelines(pieces)
    file.flush()


def ensure_temp_folder(*fallbacks: Path | None) -> None:
    """A read-only container has no temporary folder. Give one to this process and to those that it starts."""
    with suppress(FileNotFoundError):
        tempfile.gettempdir()
        return
    for folder in filter(None, fallbacks):
        with suppress(OSError):
            folder.mkdir(0o700, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            break
    else:
        logger.warning("No folder is writable, so uploads over 1 MiB will be refused. Set ACTREC_TEMP_DIR.")
    os.environ["TMPDIR"] = tempfile.tempdir = str(Path(folder).absolute())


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
