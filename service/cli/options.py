"""Options that several commands share."""

import math
from pathlib import Path
from typing import Annotated

import typer

import actrec
from pipeline.learning.datasets.columns import ROLES, parse_columns
from pipeline.store import DEFAULT_STORE as DEFAULT_STORE
from service.settings import Settings


def _check_threshold(value: float | None) -> float | None:
    # Typer's own range check lets NaN through.
    if value is not None and not 0 <= value <= 1:
        raise typer.BadParameter(f"{value} is not between 0 and 1.")
    return value


def _check_fps(value: float | None) -> float | None:
    if value is not None and not 0 < value < math.inf:
        raise typer.BadParameter(f"{value} is not a positive number.")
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
VideosArgument = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE_OR_FOLDER...",
        readable=False,
        help="Videos, folders of numbered images, or folders to search for both.",
    ),
]
ModelOption = Annotated[
    str | None, typer.Option("--model", metavar="REF", help="A stored model: name, name:3 or name@alias.")
]
ThresholdOption = Annotated[
    float | None,
    typer.Option("--threshold", callback=_check_threshold, help="The confidence, from 0 to 1, that a label needs."),
]
FpsOption = Annotated[
    float | None,
    typer.Option(
        "--fps", callback=_check_fps, help="Frames per second: of folders of images, or of videos whose own is wrong."
    ),
]
ServerOption = Annotated[
    str | None, typer.Option("--server", metavar="URL", help="Send the video to this server, and use its store.")
]
SchedulerOption = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Spread the work over this Dask cluster.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, for other programs.")]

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


def load_model(settings: Settings, ref: str | None) -> "actrec.Model":
    """A lone file has the cores to itself, so it is decoded on all of them."""
    return actrec.load(ref or settings.default_model, settings.store, limits=settings.limits, threads=settings.workers)
