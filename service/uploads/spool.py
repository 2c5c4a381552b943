"""One upload's bytes: in memory while they are few, else in one temporary file that the worker reads in place."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import IO

from pipeline.errors import StorageError
from service.uploads.scratch import Scratch

MEMORY_BYTES = 2**20
_SHARED_MEMORY_BYTES = 32 * 2**20
"""For all uploads together. Beyond it, even small ones go to disk."""


class Spool:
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
