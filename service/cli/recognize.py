"""`actrec recognize`."""

from collections.abc import Iterable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import actrec
from actrec.batch import Answer, answer_of, find_videos
from pipeline.results import Recognition
from pipeline.store import DEFAULT_STORE
from pipeline.timeline.exports.wording import repetitions_text
from service.cli.answers import print_failure, print_json_line
from service.cli.options import (
    FpsOption,
    JsonOption,
    ModelOption,
    SchedulerOption,
    ServerOption,
    StoreOption,
    ThresholdOption,
    VideosArgument,
    load_model,
)
from service.cli.output_files import check_outputs, replacing
from service.cli.terminal import printable
from service.settings import read_settings


def recognize(
    paths: VideosArgument,
    model: ModelOption = None,
    threshold: ThresholdOption = None,
    fps: FpsOption = None,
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
    if scheduler and (server or explain):
        raise typer.BadParameter("it cannot be combined with --server or --explain.", param_hint="--scheduler")
    files = find_videos(paths)
    if explain and len(files) > 1:
        raise typer.BadParameter(f"a picture explains one video, and {len(files)} were given.", param_hint="--explain")
    check_outputs({"--explain": explain}, source=files[0])

    with ExitStack() as stack:
        if server:
            client = stack.enter_context(actrec.Client(server))
            one, picture = partial(client.recognize, model=model), partial(client.explain, model=model)
            many = partial(client.recognize_many, model=model)
        else:
            loaded = load_model(settings := read_settings(store=store), model)
            one, picture = partial(loaded.recognize), partial(loaded.explain)
            many = partial(loaded.recognize_many, workers=None if scheduler else settings.workers, scheduler=scheduler)

        def recognize_here() -> Recognition:
            if not explain:
                return one(files[0], fps=fps, threshold=threshold)
            explained = picture(files[0], fps=fps, threshold=threshold)
            with replacing(explain) as draft:
                draft.write_bytes(explained.png)
            return explained.recognition

        if len(files) == 1 and not scheduler:  # Not worth starting a worker for.
            answers: Iterable[Answer] = [answer_of(recognize_here)]
        else:
            answers = stack.enter_context(closing(many(files, fps=fps, threshold=threshold)))
        verdicts = [_print(file, answer, as_json=as_json) for file, answer in zip(files, answers, strict=True)]
    raise typer.Exit(int(not all(verdicts)))


def _print(file: Path, answer: Answer, *, as_json: bool) -> bool:
    """Returns whether the file got a verdict."""
    if as_json:
        print_json_line(file, answer)
    elif isinstance(answer, Recognition):
        print(printable(f"{file}: {_describe(answer)}"), flush=True)
    else:
        print_failure(file, answer)
    return isinstance(answer, Recognition)


def _describe(answer: Recognition) -> str:
    match answer.status:
        case "recognized":
            verdict = f"{answer.label} ({answer.confidence:.0%})"
        case "unknown" if answer.best_match is None:
            verdict = "unknown (something moves, but nobody is seen)"
        case "unknown":
            verdict = f"unknown (nearest: {answer.best_match}, {answer.confidence:.0%})"
        case "no_motion":
            verdict = "no motion"
    verdict += repetitions_text(answer.repetitions)
    if answer.video.low_frame_rate:
        verdict += "; the frame rate is too low to judge movement"
    return f"{verdict}; the file is cut short" if answer.video.truncated else verdict
