"""A worker process from the outside."""

import asyncio
import os
import pickle
import socket
import sys
from contextlib import suppress
from typing import Self

from actrec.errors import WorkerCrashedError
from service.workers.protocol import INTERRUPT, LENGTH, Reply, Task, encode

# -P keeps a folder named `service` or `pipeline` in the working directory from shadowing ours.
_COMMAND = (sys.executable, "-P", "-c", "from service.workers.child import main; main()")
# The pool is the parallelism. The libraries read these as they load, before they start any thread.
_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "OPENCV_FOR_THREADS_NUM"],
    "1",
)
# Or glibc hands a request's buffers back to the kernel, and the next one pays a page fault for every 4 kB of them.
# One arena, because each decoding thread's own would keep freed pictures to itself.
_KEEP_HEAP = {
    "MALLOC_TRIM_THRESHOLD_": str(8 * 2**20),
    "MALLOC_MMAP_THRESHOLD_": str(2 * 2**20),
    "MALLOC_ARENA_MAX": "1",
}
_INTERRUPT_GRACE_S = 2.0


class Worker:
    """Runs one task at a time."""

    def __init__(
        self, process: asyncio.subprocess.Process, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self.alive = True
        self._process = process
        self._reader = reader
        self._writer = writer
        self._outcome: asyncio.Future[Reply] | None = None

    @classmethod
    async def start(cls) -> Self:
        ours, theirs = socket.socketpair()
        with theirs:
            reader, writer = await asyncio.open_unix_connection(sock=ours, limit=2**20)
            process = await asyncio.create_subprocess_exec(
                *_COMMAND, stdin=theirs.fileno(), env=_KEEP_HEAP | os.environ | _ONE_THREAD
            )
        return cls(process, reader, writer)

    @classmethod
    async def run_once(cls, task: Task[object]) -> Reply:
        """Run a task in a process of its own. Cancelling this kills it."""
        worker = await cls.start()
        attending = asyncio.create_task(worker.attend())
        try:
            return await asyncio.shield(worker.submit(task))
        finally:
            worker._kill()
            await attending

    def submit(self, task: Task[object]) -> asyncio.Future[Reply]:
        """The future is always settled, by the worker's answer or by its death. It must not be cancelled."""
        self._writer.writelines(encode(task))
        self._outcome = asyncio.get_running_loop().create_future()
        return self._outcome

    def interrupt(self) -> None:
        """Stop the task in hand. Asking comes first, because a new worker takes a second or two to warm up."""
        if self._outcome is not None:
            self._writer.write(INTERRUPT)
            execution = asyncio.get_running_loop().call_later(_INTERRUPT_GRACE_S, self._kill)
            self._outcome.add_done_callback(lambda _: execution.cancel())

    async def attend(self) -> int:
        """Deliver the worker's answers until it dies, and return its exit status. Cancelling this kills it."""
        try:
            with suppress(asyncio.IncompleteReadError, ConnectionError):
                while True:
                    (size,) = LENGTH.unpack(await self._reader.readexactly(LENGTH.size))
                    self._settle(pickle.loads(await self._reader.readexactly(size)))
        finally:
            self._kill()
            self._writer.close()
            crash = WorkerCrashedError("The worker died on this request. Try again; if it recurs, re-encode the video.")
            self._settle(Reply(error=crash))
            status = await self._process.wait()
        return status

    def _settle(self, outcome: Reply) -> None:
        if self._outcome is not None:
            self._outcome.set_result(outcome)
            self._outcome = None

    def _kill(self) -> None:
        self.alive = False
        with suppress(ProcessLookupError):
            self._process.kill()
