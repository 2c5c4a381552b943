"""`actrec serve`."""

from pathlib import Path
from typing import Annotated

import typer

from pipeline.store import DEFAULT_STORE
from service.api import server
from service.cli.options import StoreOption
from service.settings import read_settings


def serve(
    host: Annotated[str | None, typer.Option(help="Address to listen on.  [default: 127.0.0.1]")] = None,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="Port to listen on.  [default: 8000]")] = None,
    store: StoreOption = DEFAULT_STORE,
    workers: Annotated[int | None, typer.Option(min=1, help="Worker processes.  [default: one per core]")] = None,
    cameras: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Watch the cameras in this YAML file, and raise its alerts.")
    ] = None,
) -> None:
    """Start the HTTP service.

    Every option is also an environment variable, such as ACTREC_PORT, and so are the limits.
    """
    server.run(read_settings(host=host, port=port, store=store, workers=workers, cameras=cameras))
