"""A worker process from the outside.

`multiprocessing`, and so `concurrent.futures` and Pebble, would either fork the caller or run its main script again
with the working folder on the import path. loky cannot stop one task, and fails them all when one worker dies.
"""

import asyncio
import os
import pickle
import socket
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing, suppress
from contextvars import Context
from pathlib import Path
from typing import Self, cast

from pipeline.processes.child import LENGTH, Task, Value, unwrap
from pipeline.processes.cores import ONE_THREAD

# Or glibc hands a task's buffers back to the kernel, and the next one pays a page fault for every 4 kB of them.
# One arena, because each decoding thread's own would keep freed pictures to itself.
_KEEP_HEAP = {"MALLOC_TRIM_THRESHOLD_": str(2**23), "MALLOC_MMAP_THRESHOLD_": str(2**21), "MALLOC_ARENA_MAX": "1"}
_BOOTSTRAP = "import sys; sys.path[:0] = sys.argv[2:]; from pipeline.processes.child import main; main(sys.argv[1])"
_INTERRUPT_GRACE_S = 2.0


class Worker:
    """A process that runs picklable tasks one at a time, and keeps its state between them.

    Its death fails the task in hand, and all later ones, with `BrokenExecutor`. Leaving `async with` kills it.
    """

    def __init__(self, temp_dir: Path | None = None, *, pass_fds: Sequence[int] = ()) -> None:
        self.alive = True
        self._socket, theirs = socket.socketpair()
        with theirs:
            command = [sys.executable, "-P", "-c", _BOOTSTRAP, str(temp_dir or ""), *_import_path()]
            environment = _KEEP_HEAP | os.environ | ONE_THREAD
            self._process = subprocess.Popen(command, stdin=theirs.fileno(), env=environment, pass_fds=pass_fds)
        self._turn = asyncio.Semaphore(0)
        self._reply: asyncio.Future[bytes] | None = None
        self.ended = asyncio.create_task(self._read_replies(), context=Context())
        """Gives the exit status."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.kill()
        await asyncio.shield(self.ended)

    async def run(self, task: Task[Value], *, limit_s: float | None = None) -> Value:
        """Run a task in its turn. Past `limit_s` it counts as hung, and the process is killed."""
        await self._turn.acquire()
        try:
            reply = self.submit(task)
        except BaseException:
            self._turn.release()
            raise
        reply.add_done_callback(lambda _: self._turn.release())
        if limit_s is not None:
            watchdog = asyncio.get_running_loop().call_later(limit_s, self.kill)
            reply.add_done_callback(lambda _: watchdog.cancel())
        return cast(Value, unwrap(await asyncio.shield(reply)))

    def submit(self, task: Task[object]) -> asyncio.Future[bytes]:
        """Start a task at once, on a worker that has finished an earlier one. The reply must not be cancelled."""
        if not self.alive:
            raise BrokenExecutor("The worker process has died.")
        payload = pickle.dumps(task, pickle.HIGHEST_PROTOCOL)
        self._writer.writelines([LENGTH.pack(len(payload)), payload])
        self._reply = asyncio.get_running_loop().create_future()
        return self._reply

    def interrupt(self) -> None:
        """Stop the task in hand. Asking comes before killing, because a new worker takes seconds to warm up."""
        if self._reply:
            self._writer.write(LENGTH.pack(0))
            deadline = asyncio.get_running_loop().call_later(_INTERRUPT_GRACE_S, self.kill)
            self._reply.add_done_callback(lambda _: deadline.cancel())

    def kill(self) -> None:
        self.alive = False
        self._process.kill()

    async def _read_replies(self) -> int:
        try:
            reader, self._writer = await asyncio.open_unix_connection(sock=self._socket, limit=2**20)
            self._turn.release()
            with closing(self._writer), suppress(asyncio.IncompleteReadError, ConnectionError):
                while True:
                    (size,) = LENGTH.unpack(await reader.readexactly(LENGTH.size))
                    self._settle(await reader.readexactly(size))
        finally:
            self.kill()
            self._settle(pickle.dumps((None, BrokenExecutor("The worker process died during this task."))))
        return await asyncio.to_thread(self._process.wait)

    def _settle(self, reply: bytes) -> None:
        if self._reply:
            self._reply.set_result(reply)
            self._reply = None


def _import_path() -> list[str]:
    """Ours without the working folder, where any file could pose as a module, unless we were imported from there."""
    untrusted = {os.path.realpath(os.curdir)} - {str(Path(__file__).resolve().parents[2])}
    return [str(entry) for entry in sys.path if os.path.realpath(entry) not in untrusted]
