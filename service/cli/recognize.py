"""`actrec recognize`."""

import json
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from service.cli.options import DEFAULT_STORE, JsonOption, ModelOption, StoreOption
from service.cli.terminal import printable

if TYPE_CHECKING:
    from pipeline.results import Recognition


def _check_threshold(value: float | None) -> float | None:
    # Typer's own range check lets NaN through.
    if value is not None and not 0 <= value <= 1:
        raise typer.BadParameter(f"{value} is not between 0 and 1.")
    return value


def recognize(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="FILE_OR_FOLDER...", readable=False, help="Videos, or folders to search for them."),
    ],
    model: ModelOption = None,
    threshold: Annotated[
        float | None,
        typer.Option(callback=_check_threshold, help="The confidence, from 0 to 1, that a label needs."),
    ] = None,
    store: StoreOption = DEFAULT_STORE,
    server: Annotated[
        str | None, typer.Option(metavar="URL", help="Send the files to this server, and use its store.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Name the action in each video.

    Prints one line per file, in order. A bad file does not stop the rest, but makes the exit status 1.
    """
    from pipeline.results import Recognition
    from service.file_recognition import find_videos, recognize_here, recognize_remotely
    from service.settings import read_settings

    files = find_videos(paths)
    if server:
        answers = recognize_remotely(files, server, ref=model, threshold=threshold)
    else:
        answers = recognize_here(files, read_settings(store=store), ref=model, threshold=threshold)

    failed = False
    with closing(answers):
        for file, answer in zip(files, answers, strict=True):
            recognized = isinstance(answer, Recognition)
            failed |= not recognized
            if as_json:
                fields = answer.model_dump() if recognized else {"error": answer.model_dump()}
                print(json.dumps({"file": str(file), **fields}), flush=True)
            elif isinstance(answer, Recognition):
                print(printable(f"{file}: {_describe(answer)}"), flush=True)
            else:
                print(printable(f"{file}: error: {answer.detail}"), file=sys.stderr)
    raise typer.Exit(int(failed))


def _describe(answer: "Recognition") -> str:
    match answer.status:
        case "recognized":
            verdict = f"{answer.label} ({answer.confidence:.0%})"
        case "unknown":
            verdict = f"unknown (nearest: {answer.best_match}, {answer.confidence:.0%})"
        case "no_motion":
            verdict = "no motion"
    return f"{verdict}; the file is cut short" if answer.video.truncated else verdict
