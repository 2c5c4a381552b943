"""What a client may send, and how the server words a failure."""

import struct
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ValidationError

from actrec.errors import InvalidMessageError, InvalidTimestampError, MessageTooLargeError, UnavailableError
from pipeline.errors import ActrecError

STAMP = struct.Struct("!d")
NORMAL, _POLICY_VIOLATION, _TOO_BIG, BUG, _TRY_AGAIN = 1000, 1008, 1009, 1011, 1013
"""WebSocket close codes."""

# Unix time in seconds is within this, and in milliseconds is not.
_MAX_STAMP_S = 1e11
_MAX_TEXT = 4096


class SentFrame(NamedTuple):
    stamp_s: float
    image: bytes


class Command(BaseModel):
    """Without a type, it is the greeting."""

    type: Literal["finish"] | None = None
    api_key: str | None = None


def parse(message: bytes | str, *, max_bytes: int) -> SentFrame | Command:
    if isinstance(message, str):
        return _parse_command(message)
    if len(message) > max_bytes:
        raise MessageTooLargeError(
            f"A frame has {len(message)} bytes; the limit is {max_bytes}. Scale it down, or compress it more."
        )
    if len(message) <= STAMP.size or message.startswith(b"\xff\xd8\xff"):
        raise InvalidMessageError("A frame is its time in seconds, as a big-endian float64, and then a JPEG image.")
    (stamp_s,) = STAMP.unpack_from(message)
    if not abs(stamp_s) < _MAX_STAMP_S:
        raise InvalidTimestampError(f"A frame's time is {stamp_s:g}. Send seconds, as a big-endian float64.")
    return SentFrame(stamp_s, message[STAMP.size :])


def _parse_command(text: str) -> Command:
    try:
        return Command.model_validate_json(text if len(text) <= _MAX_TEXT else "")
    except ValidationError:
        # Not quoted, since it may hold the key.
        raise InvalidMessageError(
            'A text message must be {"api_key": "..."}, {} or {"type": "finish"}. Send frames as binary messages.'
        ) from None


def error_message(code: str, detail: str) -> dict[str, Any]:
    return {"type": "error", "code": code, "detail": detail}


def close_code(error: ActrecError) -> int:
    if isinstance(error, UnavailableError):
        return _TRY_AGAIN
    return _TOO_BIG if isinstance(error, MessageTooLargeError) else _POLICY_VIOLATION
