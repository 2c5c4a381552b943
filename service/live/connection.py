"""A stream's WebSocket, as parsed messages in and JSON out."""

import asyncio
import json
from typing import Any

from starlette.websockets import WebSocket, WebSocketDisconnect, WebSocketState

from actrec.errors import StreamIdleError
from service.live.messages import Command, SentFrame, parse
from service.settings import Settings

_ABNORMAL = 1006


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

    async def _put(self, message: dict[str, Any]) -> None:
        if WebSocketState.DISCONNECTED in (self._socket.client_state, self._socket.application_state):
            raise WebSocketDisconnect(_ABNORMAL)
        try:
            async with asyncio.timeout(self._idle_s):
                await self._socket.send(message)
        # The first is a client that does not read. Uvicorn raises the second if it has closed the socket itself.
        except (TimeoutError, RuntimeError):
            raise WebSocketDisconnect(_ABNORMAL) from None
