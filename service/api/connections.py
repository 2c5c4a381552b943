"""Uvicorn's HTTP protocol, with the limits that it lacks on request headers and on connections."""

import asyncio
import resource
from contextlib import suppress
from functools import cache
from typing import Any, ClassVar

import httptools
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from service.api import problems

_MAX_HEADER_BYTES = 2**16
_MAX_HEADERS = 200
_HEADER_TIMEOUT_S = 10
_MAX_CONNECTIONS = 4096


@cache
def connection_limit() -> int:
    """Raises the limit on open files. Each connection may need a second one for its upload, and the rest are spare."""
    wanted, (soft, hard) = 3 * _MAX_CONNECTIONS, resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(wanted, hard)), hard))
    return min(resource.getrlimit(resource.RLIMIT_NOFILE)[0], wanted) // 3


class LimitedHttpProtocol(HttpToolsProtocol):
    """Uvicorn's h11 protocol limits headers and copes with h2c, but it is slower, and keeps silent connections too."""

    _waiting: ClassVar[dict["LimitedHttpProtocol", None]] = {}
    """Connections that wait for their client to send or to read, the longest silent first."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.headers = []
        self._header_bytes = 0
        self._header_timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        if len(self.connections) > connection_limit() and self._waiting:
            # Refusing the newcomer instead would let silent clients lock out the health checks.
            oldest = next(iter(self._waiting))
            oldest._stop_waiting()
            oldest.transport.abort()
        self._await_request()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_waiting()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        self._header_bytes += len(data)  # The callbacks reset it, so what adds up is headers or trailers.
        while data:
            data = self._parse(data)
        if self._has_too_many_headers():
            limit = f"{_MAX_HEADERS} headers, or {_MAX_HEADER_BYTES // 1024} KiB with its URL"
            self._refuse(431, "headers_too_large", f"The request has over {limit}. Send video in the body.")

    def _parse(self, data: bytes) -> bytes:
        """Returns what must be parsed again."""
        try:
            self.parser.feed_data(data)
        except httptools.HttpParserUpgrade as upgrade:
            if self._get_upgrade() == b"websocket":
                self._stop_waiting()
                self.handle_websocket_upgrade()
            elif self.scope["method"] == "CONNECT":
                self._refuse(400, "bad_request", "This server is no proxy.")
            else:
                return self._decline_upgrade() + data[upgrade.args[0] :]
        except httptools.HttpParserError:
            if not self._has_too_many_headers():
                self._refuse(400, "bad_request", "The request is not valid HTTP/1.1.")
        return b""

    def on_headers_complete(self) -> None:
        self._header_bytes = len(self.url) + sum(len(name) + len(value) for name, value in self.headers)
        if self._has_too_many_headers():
            raise OverflowError  # Stops the parser.
        self._header_bytes = 0
        self._stop_waiting()
        self._waiting[self] = None
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._header_bytes = 0
        self._stop_waiting()
        self._waiting[self] = None
        if self.cycle.response_complete:
            self._await_request()  # The rest of a refused upload. Its sender may read the answer only afterwards.
        super().on_body(body)

    def on_message_complete(self) -> None:
        if self._header_timer is None:
            self._stop_waiting()
        super().on_message_complete()

    def on_response_complete(self) -> None:
        if not self.pipeline:
            self._await_request()
        super().on_response_complete()

    def pause_writing(self) -> None:
        self._waiting[self] = None
        super().pause_writing()

    def _should_upgrade(self) -> bool:
        """Keeps uvicorn from starting any request that offers an upgrade. `_parse` deals with those."""
        return True

    def _decline_upgrade(self) -> bytes:
        """The request's head without its offer, to be parsed again: the parser skips the body of an upgrade."""
        start = b"%b %b HTTP/%b" % (self.parser.get_method(), self.url, self.scope["http_version"].encode())
        self.parser = httptools.HttpRequestParser(self)
        return b"\r\n".join([start, *(b"%b: %b" % each for each in self.headers if each[0] != b"upgrade"), b"\r\n"])

    def _has_too_many_headers(self) -> bool:
        return self._header_bytes > _MAX_HEADER_BYTES or len(self.headers) > _MAX_HEADERS

    def _await_request(self) -> None:
        self._stop_waiting()
        if self in self.connections:
            self._waiting[self] = None
            self._header_timer = self.loop.call_later(_HEADER_TIMEOUT_S, self.transport.close)

    def _stop_waiting(self) -> None:
        self._waiting.pop(self, None)
        if self._header_timer is not None:
            self._header_timer.cancel()
            self._header_timer = None

    def _refuse(self, status: int, code: str, detail: str) -> None:
        response = problems.response(status, code, detail, {"Connection": "close"})
        headers = (b"%b: %b\r\n" % header for header in response.raw_headers)
        self.transport.write(b"".join([STATUS_LINE[status], *headers, b"\r\n", response.body]))
        self.transport.close()
