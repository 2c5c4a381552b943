"""What the server and a worker say to each other over their private socket.

The server sends a pickled task, and the worker answers each with one pickled `Reply`. An empty message asks the
worker to abandon the task in hand; it means nothing if that task has just ended.
"""

import pickle
import struct
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

Value = TypeVar("Value")
Task = Callable[[], Value]

LENGTH = struct.Struct("!Q")
INTERRUPT = LENGTH.pack(0)


class Reply(NamedTuple):
    value: Any = None
    error: Exception | None = None

    def unwrap(self) -> Any:
        if self.error is not None:
            # A copy: the original would be in a cycle with the frames that hold the upload, and keep it in memory.
            raise type(self.error)(*self.error.args)
        return self.value


def encode(message: object) -> tuple[bytes, bytes]:
    payload = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(payload)), payload
