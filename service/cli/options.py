"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_STORE = Path("model_store")


def _check_threshold(value: float | None) -> float | None:
    # Typer's own range check lets NaN through.
    if value is not None and not 0 <= value <= 1:
        raise typer.BadParameter(f"{value} is not between 0 and 1.")
    return value


StoreOption = Annotated[
    Path,
    typer.Option(
        "--store",
        envvar="ACTREC_STORE",
        metavar="DIR",
        file_okay=False,
        help="Folder of your models. The built-in ones are available with any.",
    ),
]
ModelOption = Annotated[
    str | None, typer.Option("--model", metavar="REF", help="A stored model: name, name:3 or name@alias.")
]
ThresholdOption = Annotated[
    float | None,
    typer.Option("--threshold", callback=_check_threshold, help="The confidence, from 0 to 1, that a label needs."),
]
ServerOption = Annotated[
    str | None, typer.Option("--server", metavar="URL", help="Send the video to this server, and use its store.")
]
SchedulerOption = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Spread the work over this Dask cluster.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, for other programs.")]
