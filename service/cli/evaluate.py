"""`actrec evaluate`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from pipeline.learning.protocol_names import Protocol
from service.cli.learning_options import CacheOption, DatasetArgument, MethodOption, PresetOption, WorkersOption
from service.cli.options import DEFAULT_STORE, JsonOption, ModelOption, SchedulerOption, StoreOption


def evaluate(
    dataset: DatasetArgument,
    method: MethodOption = None,
    preset: PresetOption = None,
    protocol: Annotated[
        Protocol | None,
        typer.Option(help="How to split the clips.  [default: the dataset's folds, else its subjects, else its files]"),
    ] = None,
    model: ModelOption = None,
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

    from pipeline.learning.confusion_picture import draw_confusion
    from pipeline.learning.datasets import open_dataset
    from pipeline.learning.evaluation import evaluate_method, evaluate_model
    from pipeline.methods import DEFAULT_METHOD, create_method
    from pipeline.store import ModelStore
    from pipeline.store.durable import storage_errors
    from service.cli.progress_bars import show_progress
    from service.cli.reports import accuracy_text, evaluation_title, print_evaluation
    from service.cli.worker_choice import choose_workers

    if model is None:
        tested = create_method(method or DEFAULT_METHOD, preset)
        run = partial(evaluate_method, method=tested, protocol=protocol)
    else:
        models = ModelStore(store)
        version = models.resolve(model)
        stored = models.load(version)
        tested = stored.recognizer.method
        run = partial(evaluate_model, model=stored, provenance=models.provenance(version))
    if distances and tested.classifier.score_type != "hausdorff":
        raise typer.BadParameter(
            f"{tested.name} gives no distances. Use silhouette-hausdorff, or drop the option.", param_hint="--distances"
        )
    with open_dataset(dataset) as clips, choose_workers(workers, scheduler) as pool, show_progress() as progress:
        report = run(clips, workers=pool, cache=cache, progress=progress).report

    if as_json:
        print(report.model_dump_json(ensure_ascii=True))
    else:
        print_evaluation(report, distances=distances)
    if matrix:
        with storage_errors(f"write {matrix}"):
            draw_confusion(report.confusion, f"{evaluation_title(report)}: {accuracy_text(report)}").save(matrix)
