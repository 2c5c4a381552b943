"""A stream's WebSocket: what a client may send, and how the server answers."""

import asyncio
import json
import struct
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ValidationError
from starlette.websockets import WebSocket, WebSocketDisconnect, WebSocketState

from actrec.errors import (
    InvalidMessageError,
    InvalidTimestampError,
    MessageTooLargeError,
    StreamIdleError,
    UnavailableError,
)
from pipeline.errors import ActrecError
from service.settings import Settings

STAMP = struct.Struct("!d")
NORMAL, _ABNORMAL, _POLICY_VIOLATION, _TOO_BIG, BUG, _TRY_AGAIN = 1000, 1006, 1008, 1009, 1011, 1013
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


def close_code(error: ActrecError) -> int:
    if isinstance(error, UnavailableError):
        return _TRY_AGAIN
    return _TOO_BIG if isinstance(error, MessageTooLargeError) else _POLICY_VIOLATION


class Connection:
    """Every method raises `WebSocketDisconnect` once the client has gone."""

    def __init__(self, socket: WebSocket, settings: Settings) -> None:
        self._socket = socket
        self._idle_s = settings.stream_idle_s
        self._max_bytes = settings.max_stream_message_bytes

    async def receive(self) -> SentFrame | Command:
        try:
            async with asyncio.timeout(self._idle_s):
                message = await self._socket.receive()
        except TimeoutError:
            raise StreamIdleError(f"No frame came for {self._idle_s:g} s. Connect again to send more.") from None
        if message["type"] == "websocket.disconnect":
            raise WebSocketDisconnect(message["code"])
        data = message.get("bytes")
        return parse(message["text"] if data is None else data, max_bytes=self._max_bytes)

    async def send(self, message: dict[str, Any]) -> None:
        await self._put({"type": "websocket.send", "text": json.dumps(message, separators=(",", ":"))})

    async def close(self, code: int, reason: str = "") -> None:
        await self._put({"type": "websocket.close", "code": code, "reason": reason})

    async def fail(self, code: str, detail: str, close_code: int) -> None:
        await self.send({"type": "error", "code": code, "detail": detail})
        await self.close(close_code, code)

    async def _put(self, message: dict[str, Any]) -> None:
        if WebSocketState.DISCONNECTED in (self._socket.client_state, self._socket.application_state):
            raise WebSocketDisconnect(_ABNORMAL)
        try:
            async with asyncio.timeout(self._idle_s):
                await self._socket.send(message)
        # The first is a client that does not read. Uvicorn raises the second if it has closed the socket itself.
        except (TimeoutError, RuntimeError):
            raise WebSocketDisconnect(_ABNORMAL) from None
