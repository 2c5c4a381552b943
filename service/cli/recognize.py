"""`actrec recognize`."""

import json
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from service.cli.options import (
    DEFAULT_STORE,
    JsonOption,
    ModelOption,
    SchedulerOption,
    ServerOption,
    StoreOption,
    ThresholdOption,
)
from service.cli.terminal import printable

if TYPE_CHECKING:
    from pipeline.results import Recognition


def recognize(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="FILE_OR_FOLDER...", readable=False, help="Videos, or folders to search for them."),
    ],
    model: ModelOption = None,
    threshold: ThresholdOption = None,
    store: StoreOption = DEFAULT_STORE,
    server: ServerOption = None,
    scheduler: SchedulerOption = None,
    explain: Annotated[
        Path | None, typer.Option("--explain", metavar="OUT.png", help="Save a picture of what the method saw.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Name the action in each video.

    Prints one line per file, in order. A bad file does not stop the rest, but makes the exit status 1.
    """
    from actrec import batch as recognition
    from pipeline.results import Recognition
    from service.cli.output_files import check_outputs, replacing
    from service.cli.worker_choice import choose_workers
    from service.settings import read_settings

    if scheduler and (server or explain):
        raise typer.BadParameter("it cannot be combined with --server or --explain.", param_hint="--scheduler")
    files = recognition.find_videos(paths)
    if explain and len(files) > 1:
        raise typer.BadParameter(f"a picture explains one video, and {len(files)} were given.", param_hint="--explain")
    check_outputs({"--explain": explain}, source=files[0])

    def save(png: bytes) -> None:
        assert explain
        with replacing(explain) as draft:
            draft.write_bytes(png)

    keep_picture = save if explain else None
    if server:
        answers = recognition.recognize_remotely(files, server, ref=model, threshold=threshold, explain=keep_picture)
    else:
        settings = read_settings(store=store)
        loaded = recognition.load_model(settings, model)
        if len(files) == 1 and not scheduler:
            answers = recognition.recognize_alone(files[0], loaded, settings, threshold=threshold, explain=keep_picture)
        else:
            workers = choose_workers(None if scheduler else settings.workers, scheduler)
            answers = recognition.recognize_on(workers, files, loaded, settings.limits, threshold=threshold)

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
