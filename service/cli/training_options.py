"""Options that `train` and `evaluate` share."""

from pathlib import Path
from typing import Annotated

import typer

from pipeline.learning.datasets.columns import ROLES, parse_columns

DATASET_HELP = (
    "A folder with one subfolder of clips per label; a label file, such as a CSV with the columns path and label, "
    "a spreadsheet, or an export of BORIS, ELAN or Label Studio; or a zip of either."
)
ColumnsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--columns",
        metavar="ROLE=NAME,...",
        help=f"Which columns of the label file to use. The roles: {', '.join(ROLES)}.",
    ),
]
DatasetArgument = Annotated[Path, typer.Argument(metavar="DATASET", help=DATASET_HELP)]
MethodOption = Annotated[
    str | None, typer.Option("--method", metavar="METHOD", help="The recognition method.  [default: pose-motion]")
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


def check_workers(workers: int | None, scheduler: str | None) -> None:
    if workers and scheduler:
        raise typer.BadParameter("a cluster has its own workers. Drop --workers or --scheduler.")


def chosen_columns(options: list[str] | None) -> dict[str, str]:
    return parse_columns(",".join(options or ()))
