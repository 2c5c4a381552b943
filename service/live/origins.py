"""Which pages may open a stream. Browsers do not apply CORS to WebSockets, so the server has to."""

from collections.abc import Collection

from actrec.errors import ForbiddenOriginError

_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


def check_origin(origin: str | None, *, host: str, allowed: Collection[str]) -> None:
    """Only browsers send an origin. Its scheme is not compared with ours, which a proxy's TLS hides."""
    if origin is None or "*" in allowed or origin.lower() in allowed:
        return
    scheme, _, address = origin.lower().partition("://")
    if not address or host.lower() not in (address, address + _DEFAULT_PORTS.get(scheme, "")):
        raise ForbiddenOriginError(
            f"Pages of {origin!r:.100} may not open streams on {host!r:.100}. List that origin in the server's "
            "ACTREC_CORS_ORIGINS. Behind a proxy, have it pass the Host header on."
        )
