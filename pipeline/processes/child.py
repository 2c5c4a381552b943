"""A worker process from the inside, and the messages on its standard input, which is a socket.

The parent sends a pickled task, and the child answers with its pickled value or error. An empty message asks the
child to abandon the task in hand. It means nothing if that task has just ended.
"""

import ctypes
import os
import pickle
import select
import signal
import socket
import struct
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from pipeline.errors import ActrecError

Value = TypeVar("Value")
Task = Callable[[], Value]

LENGTH = struct.Struct("!Q")
_PR_SET_PDEATHSIG = 1

is_our_process = False
"""True in a worker and in the `actrec` command. A program that only imports us must find nothing changed."""
_parent: socket.socket | None = None


class Interrupted(BaseException):
    """Nobody waits for the answer any more. No `except Exception` on the way out may swallow this."""


def checkpoint() -> None:
    """Where a long task in a worker lets itself be stopped. One that never gets here is killed instead."""
    if _parent and threading.current_thread() is threading.main_thread() and select.select([_parent], [], [], 0)[0]:
        raise Interrupted


def run_pickled(task: bytes | bytearray) -> bytes:
    """Run a pickled task, and make a reply for `unwrap`."""
    try:
        return pickle.dumps((pickle.loads(task)(), None), pickle.HIGHEST_PROTOCOL)
    except (ActrecError, Interrupted) as error:
        return pickle.dumps((None, error))
    except Exception as error:
        # Unpickling another library's exception would import that library into the parent, or fail.
        portable = error if type(error).__module__ == "builtins" else RuntimeError(f"{type(error).__name__}: {error}")
        portable.add_note(traceback.format_exc())
        return pickle.dumps((None, portable))


def unwrap(reply: bytes) -> Any:
    """Return what the task returned, or raise what it raised."""
    value, error = pickle.loads(reply)
    if error is None:
        return value
    try:
        raise error
    finally:
        del error  # A cycle through this frame would keep the callers' uploads in memory.


def main(temp_dir: str) -> None:
    global _parent, is_our_process
    # Terminals and service managers signal the whole group, and the parent may need its workers in order to finish.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if sys.platform == "linux":  # This ends even a process that is hung.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    else:
        threading.Thread(target=_exit_with_parent, args=(os.getppid(),), daemon=True).start()
    tempfile.tempdir = temp_dir or None
    _parent, is_our_process = socket.socket(fileno=os.dup(sys.stdin.fileno())), True
    with _parent, suppress(EOFError, ConnectionError):
        while True:
            (size,) = LENGTH.unpack(_read(_parent, LENGTH.size))
            if size:
                reply = run_pickled(_read(_parent, size))
                _parent.sendall(LENGTH.pack(len(reply)) + reply)
                del reply


def _exit_with_parent(parent_pid: int) -> None:
    while os.getppid() == parent_pid:
        time.sleep(1)
    os._exit(0)


def _read(channel: socket.socket, size: int) -> bytearray:
    """Unbuffered, so that `checkpoint` finds the next message still in the socket."""
    data = bytearray(size)
    missing = memoryview(data)
    while missing:
        if not (count := channel.recv_into(missing)):
            raise EOFError
        missing = missing[count:]
    return data
