"""`actrec evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

import actrec
from pipeline.learning.confusion_picture import draw_confusion
from pipeline.learning.events.picture import draw_thresholds
from pipeline.learning.events.report import EventReport
from pipeline.learning.protocols import Protocol
from pipeline.methods import methods_for
from pipeline.store import DEFAULT_STORE
from pipeline.store.durable import storage_errors
from service.cli.options import FpsOption, JsonOption, ModelOption, SchedulerOption, StoreOption, ThresholdOption
from service.cli.progress import show_progress
from service.cli.reports import accuracy_text, evaluation_title, print_evaluation, print_events
from service.cli.terminal import say
from service.cli.training_options import (
    CacheOption,
    ColumnsOption,
    DatasetArgument,
    MethodOption,
    PresetOption,
    WorkersOption,
    check_workers,
    chosen_columns,
)


def evaluate(
    dataset: DatasetArgument,
    method: MethodOption = None,
    preset: PresetOption = None,
    protocol: Annotated[
        Protocol | None,
        typer.Option(help="How to split the clips.  [default: the dataset's folds, else its subjects, else its files]"),
    ] = None,
    model: ModelOption = None,
    columns: ColumnsOption = None,
    fps: FpsOption = None,
    store: StoreOption = DEFAULT_STORE,
    matrix: Annotated[
        Path | None, typer.Option(metavar="OUT.png", dir_okay=False, help="Save the confusion matrix as a picture.")
    ] = None,
    distances: Annotated[
        bool, typer.Option("--distances", help="Show the mean distance between classes, for silhouette-hausdorff.")
    ] = False,
    events: Annotated[
        bool, typer.Option("--events", help="Watch whole videos, and count found events, misses and false alarms.")
    ] = False,
    threshold: ThresholdOption = None,
    curves: Annotated[
        Path | None,
        typer.Option(metavar="OUT.png", dir_okay=False, help="With --events: save a picture over thresholds."),
    ] = None,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    cache: CacheOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure a method, or a stored model, on labelled clips."""
    if model is not None and (method or preset or protocol):
        raise typer.BadParameter(
            "a stored model is tested as it is. Drop --method, --preset and --protocol, or --model."
        )
    if events and (matrix or distances):
        raise typer.BadParameter("--matrix and --distances are about clips. The picture of --events is --curves.")
    if not events and (curves or threshold is not None):
        raise typer.BadParameter("--curves and --threshold are about events. Add --events, or drop them.")
    picture = matrix or curves
    if picture and (picture.suffix.lower() != ".png" or not picture.parent.is_dir()):
        option = "--matrix" if matrix else "--curves"
        raise typer.BadParameter("give a .png file in a folder that exists.", param_hint=option)
    check_workers(workers, scheduler)
    loaded = None if model is None else actrec.load(model, store)
    tested = loaded.recognizer.method if loaded else methods_for(method, preset)[0]
    if distances and tested.classifier.score_type != "hausdorff":
        raise typer.BadParameter(
            f"{tested.name} gives no distances. Use silhouette-hausdorff, or drop the option.", param_hint="--distances"
        )
    with show_progress() as progress:
        report = actrec.evaluate(
            dataset,
            events=events,
            threshold=threshold,
            model=loaded,
            method=method,
            preset=preset,
            protocol=protocol,
            columns=chosen_columns(columns),
            fps=fps,
            workers=workers,
            scheduler=scheduler,
            cache=cache,
            progress=progress,
        )

    if as_json:
        print(report.model_dump_json(ensure_ascii=True))
    elif isinstance(report, EventReport):
        say(evaluation_title(report))
        print_events(report)
    else:
        print_evaluation(report, distances=distances)
    if picture:
        with storage_errors(f"write {picture}"):
            if isinstance(report, EventReport):
                draw_thresholds(report, f"{evaluation_title(report)}: events by threshold").save(picture)
            else:
                draw_confusion(report.confusion, f"{evaluation_title(report)}: {accuracy_text(report)}").save(picture)
