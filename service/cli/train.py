"""`actrec train`."""

from pathlib import Path
from typing import Annotated

import typer

from service.cli.learning_options import DATASET_HELP, CacheOption, PresetOption, WorkersOption
from service.cli.options import DEFAULT_STORE, SchedulerOption, StoreOption


def train(
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="The model to create, or to add a version to.")],
    dataset: Annotated[Path | None, typer.Argument(metavar="DATASET", help=DATASET_HELP)] = None,
    method: Annotated[
        str | None,
        typer.Option(
            "--method",
            metavar="METHOD",
            help="The recognition method, or auto to compare the installed ones.  [default: motion-fisher]",
        ),
    ] = None,
    labels: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="Instead of a dataset: the actions in words. Needs the deep extra."),
    ] = None,
    preset: PresetOption = None,
    store: StoreOption = DEFAULT_STORE,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    cache: CacheOption = None,
) -> None:
    """Teach a model your own actions, and measure its accuracy."""
    if (dataset is None) == (labels is None):
        raise typer.BadParameter("give either a DATASET or --labels.")
    if labels is not None and (method or preset):
        raise typer.BadParameter("a model from words has its own method. Drop --method and --preset, or --labels.")

    from pipeline.learning.auto import train_best
    from pipeline.learning.datasets import open_dataset
    from pipeline.learning.training import Training
    from pipeline.learning.words import train_from_words
    from pipeline.methods import DEFAULT_METHOD, methods_for
    from pipeline.store import ModelStore
    from service.cli.next_steps import print_next_steps
    from service.cli.progress_bars import show_progress
    from service.cli.reports import print_candidates, print_manifest, print_notes, print_skipped, say
    from service.cli.worker_choice import choose_workers

    models = ModelStore(store)
    if dataset is None:
        models.check_publishable(name)
        result = Training(train_from_words((labels or "").split(",")), [], [], [])
    else:
        methods = methods_for(method or DEFAULT_METHOD, preset)
        with open_dataset(dataset) as clips:
            models.check_publishable(name)
            with choose_workers(workers, scheduler) as pool, show_progress() as progress:
                result = train_best(clips, methods, workers=pool, cache=cache, progress=progress)
    version = models.publish(name, result.model)

    print_candidates(result.candidates)
    say(f"Trained {version}")
    print_manifest(models.manifest(version))
    print_skipped(result.skipped)
    print_notes(result.notes)
    say()
    print_next_steps(models, version)
