"""`actrec evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

import actrec
from pipeline.learning.confusion_picture import draw_confusion
from pipeline.learning.protocol_names import Protocol
from pipeline.methods import methods_for
from pipeline.store import DEFAULT_STORE
from pipeline.store.durable import storage_errors
from service.cli.options import (
    CacheOption,
    ColumnsOption,
    DatasetArgument,
    FpsOption,
    JsonOption,
    MethodOption,
    ModelOption,
    PresetOption,
    SchedulerOption,
    StoreOption,
    WorkersOption,
    check_workers,
    chosen_columns,
)
from service.cli.progress import show_progress
from service.cli.reports import accuracy_text, evaluation_title, print_evaluation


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
    if matrix and (matrix.suffix.lower() != ".png" or not matrix.parent.is_dir()):
        raise typer.BadParameter("give a .png file in a folder that exists.", param_hint="--matrix")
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
    else:
        print_evaluation(report, distances=distances)
    if matrix:
        with storage_errors(f"write {matrix}"):
            draw_confusion(report.confusion, f"{evaluation_title(report)}: {accuracy_text(report)}").save(matrix)
