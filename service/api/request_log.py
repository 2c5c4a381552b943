"""The outermost middleware: it names each request, then counts and logs it once it has been answered."""

import asyncio
import logging
import re
import secrets
from time import perf_counter

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from actrec.errors import NotReadyError
from service.api import problems
from service.monitoring import logs
from service.monitoring.metrics import Metrics

logger = logging.getLogger(__name__)

_HEADER = b"x-request-id"
_CALLERS_ID = re.compile(rb"[\w.:=-]{1,128}")
_PROBES = frozenset({"/health/live", "/health/ready", "/metrics"})
_MAX_LOGGED_PATH = 200


class RequestLog:
    def __init__(self, app: ASGIApp, metrics: Metrics, *, access_log: bool) -> None:
        self._app = app
        self._metrics = metrics
        self._access_log = access_log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started_s, request_id, status = perf_counter(), _request_id(scope), 0
        # Never reset: each request has its own task, in which uvicorn logs a traceback after this returns.
        logs.request_id.set(request_id)

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), (_HEADER, request_id.encode())]
            await send(message)

        try:
            await self._app(scope, receive, send_with_id)
        except asyncio.CancelledError:
            if status:
                raise
            # The time to drain is over. Uvicorn would answer with a bare 500, which tells nobody to retry.
            stopping = NotReadyError("The server stopped before it could finish this request. Send it again.")
            await problems.respond_to(stopping)(scope, receive, send_with_id)
        finally:
            self._record(scope, status, perf_counter() - started_s)

    def _record(self, scope: Scope, status: int, duration_s: float) -> None:
        route = getattr(scope.get("route"), "path", "other")
        self._metrics.count_request(scope["method"], route, status, duration_s)
        if self._access_log and route not in _PROBES:
            fields = {
                "method": scope["method"],
                "path": scope["path"][:_MAX_LOGGED_PATH],
                "status": status,
                "duration_ms": round(1000 * duration_s, 2),
                "client": scope["client"] and scope["client"][0],
                **scope["state"].get("logged", {}),
            }
            logger.info("request", extra={"fields": fields})


def _request_id(scope: Scope) -> str:
    for name, value in scope["headers"]:
        if name == _HEADER and _CALLERS_ID.fullmatch(value):
            return str(value.decode())
    return secrets.token_hex(8)
