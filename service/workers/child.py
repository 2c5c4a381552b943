"""A worker process from the inside: it runs the tasks that arrive on its standard input, which is a socket."""

import ctypes
import os
import pickle
import select
import signal
import socket
import sys
import traceback

from pipeline.errors import ActrecError
from service.workers.protocol import LENGTH, Reply, encode

_PR_SET_PDEATHSIG = 1


class Interrupted(BaseException):
    """Nobody waits for the answer any more. No `except Exception` on the way out may swallow this."""


def checkpoint() -> None:
    """Where a long task lets itself be stopped. One that never gets here is killed instead, with its worker."""
    if select.select([sys.stdin], [], [], 0)[0]:
        raise Interrupted


def main() -> None:
    # Terminals and service managers signal the whole group, and the server needs its workers in order to drain.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    # A closed socket ends a healthy worker anywhere. On Linux, this ends a hung one too.
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)

    with socket.socket(fileno=os.dup(sys.stdin.fileno())) as channel:
        try:
            while True:
                (size,) = LENGTH.unpack(_read(channel, LENGTH.size))
                if size:
                    channel.sendall(b"".join(encode(_run(_read(channel, size)))))
        except (EOFError, ConnectionError):
            return


def _run(pickled_task: bytearray) -> Reply:
    try:
        return Reply(pickle.loads(pickled_task)())
    except Interrupted:
        return Reply()
    except ActrecError as error:
        return Reply(error=type(error)(str(error)))
    except Exception:
        # As text: unpickling another library's exception would import that library into the server, or fail.
        return Reply(error=RuntimeError(f"A task failed in its worker.\n{traceback.format_exc()}"))


def _read(channel: socket.socket, size: int) -> bytearray:
    """Unbuffered, so that `checkpoint` finds the next message still in the socket."""
    data = bytearray(size)
    missing = memoryview(data)
    while missing:
        count = channel.recv_into(missing)
        if not count:
            raise EOFError
        missing = missing[count:]
    return data
