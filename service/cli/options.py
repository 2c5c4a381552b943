"""Options that several commands share."""

import gc
import math
from pathlib import Path
from typing import Annotated

import typer

import actrec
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


def load_model(settings: Settings, ref: str | None) -> "actrec.Model":
    """Loading imports Numba, whose many objects all last, so the garbage collector is kept from searching them."""
    gc.disable()
    try:
        return actrec.load(
            ref or settings.default_model, settings.store, limits=settings.limits, threads=settings.decoding_threads
        )
    finally:
        gc.freeze()
        gc.enable()
