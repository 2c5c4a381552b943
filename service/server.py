"""Running the application under uvicorn."""

import copy

import uvicorn
from uvicorn.config import LOGGING_CONFIG

from service.app import create_app
from service.settings import Settings


def run(settings: Settings) -> None:
    """Serve until SIGTERM or Ctrl-C, then let running requests finish."""
    log_config = copy.deepcopy(LOGGING_CONFIG)
    log_config["loggers"]["service"] = log_config["loggers"]["uvicorn"]
    uvicorn.run(
        create_app(settings),
        host=settings.host,
        port=settings.port,
        workers=1,  # Not WEB_CONCURRENCY, which some hosts set: the limits and the queue are one process's.
        lifespan="on",
        log_config=log_config,
        access_log=settings.access_log,
        server_header=False,
        timeout_graceful_shutdown=settings.drain_s,
    )
