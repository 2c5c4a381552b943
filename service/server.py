"""Running the application under uvicorn."""

import uvicorn

from service import logs
from service.app import create_app
from service.settings import Settings


def run(settings: Settings) -> None:
    """Serve until SIGTERM or Ctrl-C, then let running requests finish."""
    logs.configure(settings.log_format)
    uvicorn.run(
        create_app(settings),
        host=settings.host,
        port=settings.port,
        workers=1,  # Not WEB_CONCURRENCY, which some hosts set: the limits and the queue are one process's.
        lifespan="on",
        log_config=None,
        access_log=False,  # Ours is written after the answer, not before it.
        server_header=False,
        timeout_graceful_shutdown=settings.drain_s,
    )
