"""`actrec train`."""

from pathlib import Path
from typing import Annotated

import typer

import actrec
from pipeline.store import DEFAULT_STORE, ModelStore
from service.cli.options import FpsOption, SchedulerOption, StoreOption
from service.cli.progress import show_progress
from service.cli.reports import print_candidates, print_events, print_manifest, print_next_steps, print_skipped
from service.cli.terminal import print_notes, say
from service.cli.training_options import (
    DATASET_HELP,
    CacheOption,
    ColumnsOption,
    PresetOption,
    WorkersOption,
    check_workers,
    chosen_columns,
)


def train(
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="The model to create, or to add a version to.")],
    dataset: Annotated[Path | None, typer.Argument(metavar="DATASET", help=DATASET_HELP)] = None,
    method: Annotated[
        str | None,
        typer.Option(
            "--method",
            metavar="METHOD",
            help="The recognition method, or auto to compare the installed ones.  [default: pose-motion]",
        ),
    ] = None,
    labels: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="Instead of a dataset: the actions in words. Needs the deep extra."),
    ] = None,
    examples_only: Annotated[
        bool, typer.Option("--examples-only", help="Without a dataset: forget what was learned from other clips.")
    ] = False,
    base: Annotated[
        str | None, typer.Option("--from", metavar="REF", help="Keep this model's actions too, such as everyday's.")
    ] = None,
    preset: PresetOption = None,
    columns: ColumnsOption = None,
    fps: FpsOption = None,
    store: StoreOption = DEFAULT_STORE,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    cache: CacheOption = None,
) -> None:
    """Teach a model your own actions, and measure its accuracy.

    Without a dataset, it learns from the model's stored examples and from the clips of its default version.
    """
    models = ModelStore(store)
    if (dataset is None) == (labels is None) and (dataset or not models.example_folder(name).ids()):
        raise typer.BadParameter("give either a DATASET or --labels.")
    if labels is not None and (method or preset):
        raise typer.BadParameter("a model from words has its own method. Drop --method and --preset, or --labels.")
    check_workers(workers, scheduler)
    with show_progress() as progress:
        model = actrec.train(
            dataset,
            name=name,
            store=store,
            method=method,
            preset=preset,
            labels=None if labels is None else labels.split(","),
            examples_only=examples_only,
            base=base,
            columns=chosen_columns(columns),
            fps=fps,
            workers=workers,
            scheduler=scheduler,
            cache=cache,
            progress=progress,
        )
    assert model.training
    manifest, evaluation = model.manifest, model.training.evaluation
    print_candidates(model.training.candidates)
    say(f"Trained {model.id}")
    print_manifest(manifest)
    print_skipped(evaluation.skipped)
    print_notes([note for note in evaluation.notes if note not in manifest.cross_validation.notes])
    if model.training.events:
        say()
        print_events(model.training.events, in_full=False)
    say()
    print_next_steps(models, model.id)
