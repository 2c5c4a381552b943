"""Keeps other sites' pages from using the server through a visitor's browser."""

import socket
from collections.abc import Collection
from contextlib import suppress
from ipaddress import ip_address

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from actrec.errors import ForbiddenHostError, ForbiddenOriginError
from service.api import problems
from service.settings import Settings

_DEFAULT_PORTS = {"http": ":80", "https": ":443"}
_FORWARDING = ("forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip")


class CrossSiteGuard:
    """Refuses DNS rebinding, in which a site points its own name at this machine, and other sites' form posts."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings = app, settings
        self._is_on_loopback = _is_loopback(settings.host)
        self._names = {settings.host.lower(), socket.gethostname().lower(), *settings.allowed_hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        try:
            if scope["type"] != "lifespan":
                headers = Headers(scope=scope)
                self._check_host(scope, headers)
                if scope.get("method", "GET") not in ("GET", "HEAD", "OPTIONS"):
                    self._check_site(scope, headers)
        except (ForbiddenHostError, ForbiddenOriginError) as error:
            scope["state"]["logged"] = {"code": error.code}
            app = problems.respond_to(error) if scope["type"] == "http" else WebSocketClose()
        await app(scope, receive, send)

    def _check_host(self, scope: Scope, headers: Headers) -> None:
        name, _ = _split_host(headers)
        if name in self._names or "*" in self._names or not _is_public_name(name):
            return
        if self._settings.allowed_hosts or (self._is_on_loopback and not _is_proxied(scope, headers)):
            raise ForbiddenHostError(
                f"This server does not answer to the name {name!r:.100}. Use localhost, or list that name in the "
                "server's ACTREC_ALLOWED_HOSTS."
            )

    def _check_site(self, scope: Scope, headers: Headers) -> None:
        """Browsers send `Sec-Fetch-Site` to localhost and over HTTPS. It holds even if a proxy rewrites `Host`."""
        site = headers.get("sec-fetch-site")
        if site not in ("same-origin", "none") and (site or ("origin" in headers and not _is_proxied(scope, headers))):
            origin = headers.get("origin", "null")
            check_origin(origin, host=headers.get("host", ""), allowed=self._settings.cors_origins)


def check_origin(origin: str | None, *, host: str, allowed: Collection[str]) -> None:
    """Only browsers send an origin. Its scheme is not compared with ours, which a proxy's TLS hides."""
    if origin is None or "*" in allowed or origin.lower() in allowed:
        return
    scheme, _, address = origin.lower().partition("://")
    if not address or host.lower() not in (address, address + _DEFAULT_PORTS.get(scheme, "")):
        raise ForbiddenOriginError(
            f"Pages of {origin!r:.100} may not use {host!r:.100}. List that origin in the server's "
            "ACTREC_CORS_ORIGINS. Behind a proxy, have it pass the Host header on."
        )


def _is_proxied(scope: Scope, headers: Headers) -> bool:
    """A page may add forwarding headers, but its browser names our port, speaks HTTP/1.1 and asks for keep-alive."""
    (_, port), connection = _split_host(headers), headers.get("connection", "").lower()
    is_forwarded = any(name in headers for name in _FORWARDING)
    if scope.get("http_version") == "1.0":
        return True
    if (port or "80") == str(scope["server"][1]):
        return is_forwarded and "keep-alive" not in connection
    return is_forwarded or bool(port) or connection in ("close", "upgrade")


def _split_host(headers: Headers) -> tuple[str, str]:
    host = headers.get("host", "").lower()
    name, colon, port = host.rpartition(":")
    name, port = (name, port) if colon and "]" not in port else (host, "")
    return name.strip("[]").removesuffix("."), port


def _is_public_name(name: str) -> bool:
    """Whether a stranger's DNS could answer for it."""
    if "." not in name or name == "127.0.0.1" or name.endswith(".localhost"):
        return False
    with suppress(ValueError):
        return not ip_address(name)
    return True


def _is_loopback(host: str) -> bool:
    with suppress(OSError, ValueError):  # Listening on it then fails too, and says why.
        return all(ip_address(address[0]).is_loopback for *_, address in socket.getaddrinfo(host, None))
    return False
