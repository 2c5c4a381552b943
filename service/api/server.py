"""Running the application under uvicorn."""

import socket
import sys
from contextlib import suppress
from pathlib import Path

import uvicorn

from service.api.app import create_app
from service.api.connections import LimitedHttpProtocol, connection_limit
from service.api.runtime import Runtime
from service.monitoring import logs
from service.settings import Settings
from service.uploads.scratch import ensure_temp_folder

_STARTUP_FAILURE = 3


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Uvicorn cuts WebSockets off before the application hears that it is stopping."""
        runtime: Runtime = self.lifespan.state["runtime"]
        await runtime.streams.drain()
        await super().shutdown(sockets)


def run(settings: Settings) -> None:
    """Serve until SIGTERM or Ctrl-C, then let running requests finish."""
    logs.configure(settings.log_format)
    connection_limit()
    ensure_temp_folder(settings.temp_dir, settings.store / ".tmp", Path("/dev/shm"))
    config = uvicorn.Config(
        create_app(settings),
        host=settings.host,
        port=settings.port,
        workers=1,  # Not WEB_CONCURRENCY, which some hosts set: the limits and the queue are one process's.
        http=LimitedHttpProtocol,
        lifespan="on",
        log_config=None,
        access_log=False,  # Ours is written after the answer, not before it.
        server_header=False,
        timeout_graceful_shutdown=settings.drain_s,
        # Above our own limit, so that a frame that is a little too large gets an explanation.
        ws_max_size=2 * settings.max_stream_message_bytes,
        ws_per_message_deflate=False,  # JPEG does not shrink, and the event loop would do the inflating.
    )
    server = _Server(config)
    with suppress(KeyboardInterrupt):
        server.run()
    if not server.started:
        sys.exit(_STARTUP_FAILURE)
