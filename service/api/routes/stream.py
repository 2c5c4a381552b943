"""The route that takes live frames, from a connection's first message to its close."""

import asyncio
import logging
from contextlib import AsyncExitStack, suppress
from time import perf_counter
from typing import Any

from fastapi import APIRouter
from pydantic import TypeAdapter
from starlette.websockets import WebSocket, WebSocketDisconnect

from actrec.errors import BUG_CODE, BUG_DETAIL, InvalidParameterError, UnauthorizedError, WorkerCrashedError
from pipeline.errors import ActrecError
from pipeline.video.live.backlog import MAX_BACKLOG_S
from service.api.origins import check_origin
from service.api.routes.parameters import Running
from service.api.runtime import Runtime
from service.live import tasks
from service.live.connection import BUG, NORMAL, Command, Connection, SentFrame, close_code
from service.live.relay import Relay

logger = logging.getLogger(__name__)

router = APIRouter()

_LOADING_POLL_S = 0.02


@router.websocket("/stream")
async def stream(
    socket: WebSocket,
    runtime: Running,
    model: str | None = None,
    threshold: str | None = None,
    keypoints: str | None = None,
) -> None:
    """The options are text, because FastAPI would refuse a wrong value at the handshake, with no reason given."""
    await StreamSession(socket, runtime).run(model, threshold, keypoints)


class StreamSession:
    def __init__(self, socket: WebSocket, runtime: Runtime) -> None:
        self._socket, self._runtime = socket, runtime
        self._connection = Connection(socket, runtime.settings)
        self._logged: dict[str, Any] = {"client": socket.client and socket.client.host}

    async def run(self, ref: str | None, threshold: str | None, keypoints: str | None) -> None:
        """Even a refusal accepts the socket: a browser tells a page nothing about a failed handshake."""
        started_s, code = perf_counter(), "disconnected"
        await self._socket.accept()
        # The stream's slot is kept until the client has been told, so that a stopping server waits for that.
        async with AsyncExitStack() as held:
            with suppress(WebSocketDisconnect):
                try:
                    await self._stream(held, ref, threshold, keypoints)
                    code = "finished"
                    await self._connection.close(NORMAL)
                except ActrecError as error:
                    code = error.code
                    await self._connection.fail(code, str(error), close_code(error))
                except WebSocketDisconnect:
                    raise
                except Exception:
                    logger.exception("A stream failed")
                    code = BUG_CODE
                    await self._connection.fail(code, BUG_DETAIL, BUG)
        self._runtime.streams.metrics.ended.labels(code).inc()
        if self._runtime.settings.access_log:
            fields = {**self._logged, "code": code, "duration_ms": round(1000 * (perf_counter() - started_s), 2)}
            logger.info("stream", extra={"fields": fields})

    async def _stream(
        self, held: AsyncExitStack, ref: str | None, threshold: str | None, keypoints: str | None
    ) -> None:
        runtime, settings, headers = self._runtime, self._runtime.settings, self._socket.headers
        check_origin(headers.get("origin"), host=headers.get("host", ""), allowed=settings.cors_origins)
        first = await self._connection.receive()
        self._check_key(first)
        arguments = (
            runtime.resolve(ref),
            _parse_threshold(threshold),
            _parse_keypoints(keypoints),
            settings.stream_limits,
        )
        slot = held.enter_context(runtime.streams.admit())
        try:
            async with runtime.time_limit():
                while not (opened := await slot.run(tasks.open_stream, *arguments)):
                    slot.check_usable()
                    await asyncio.sleep(_LOADING_POLL_S)
            self._logged["model"] = f"{opened.model.name}:{opened.model.version}"
            await self._connection.send(
                {
                    "type": "ready",
                    "model": opened.model.model_dump(),
                    "rate_hz": opened.rate_hz,
                    "max_ahead_s": MAX_BACKLOG_S,
                }
            )
            await Relay(self._connection, slot, opened.rate_hz, runtime.streams.metrics).run(first)
        finally:
            with suppress(WorkerCrashedError):  # Frees the worker's state of a stream that did not end in order.
                await slot.run(tasks.close_stream)

    def _check_key(self, first: SentFrame | Command) -> None:
        if not self._runtime.settings.require_key:
            return
        offered = first.api_key if isinstance(first, Command) else None
        try:
            self._runtime.key.check(offered)
        except UnauthorizedError:
            raise UnauthorizedError(
                f"{'The API key is wrong' if offered else 'This server needs the API key'}. Send it as the first "
                'message, {"api_key": "KEY"}, and never in the URL.'
            ) from None


def _parse_threshold(text: str | None) -> float | None:
    if not text:
        return None
    with suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise InvalidParameterError(f"`threshold` is {text!r:.80}. Give a number from 0 to 1.")


def _parse_keypoints(text: str | None) -> bool:
    with suppress(ValueError):
        return TypeAdapter(bool).validate_python(text or False)
    raise InvalidParameterError(f"`keypoints` is {text!r:.80}. Give true or false.")
