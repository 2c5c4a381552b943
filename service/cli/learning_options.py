"""The arguments that `train` and `evaluate` share."""

from pathlib import Path
from typing import Annotated

import typer

DATASET_HELP = (
    "A folder with one subfolder of clips per label, a zip of one, or a CSV with the columns path and label "
    "(optional: subject, fold, start_s, end_s)."
)
DatasetArgument = Annotated[Path, typer.Argument(metavar="DATASET", help=DATASET_HELP)]
MethodOption = Annotated[
    str | None, typer.Option("--method", metavar="METHOD", help="The recognition method.  [default: motion-fisher]")
]
PresetOption = Annotated[
    str | None, typer.Option("--preset", metavar="PRESET", help="A named set of the method's parameters.")
]
WorkersOption = Annotated[
    int | None, typer.Option("--workers", min=1, metavar="N", help="Worker processes.  [default: one per usable core]")
]
CacheOption = Annotated[
    Path | None,
    typer.Option(
        "--cache", metavar="DIR", file_okay=False, help="Keep features here, so that later runs decode only new clips."
    ),
]
