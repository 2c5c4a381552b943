"""`actrec train`."""

from typing import Annotated

import typer

from service.cli.learning_options import CacheOption, DatasetArgument, MethodOption, PresetOption, WorkersOption
from service.cli.options import DEFAULT_STORE, SchedulerOption, StoreOption


def train(
    dataset: DatasetArgument,
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="The model to create, or to add a version to.")],
    method: MethodOption = None,
    preset: PresetOption = None,
    store: StoreOption = DEFAULT_STORE,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    cache: CacheOption = None,
) -> None:
    """Teach a model your own actions, and measure its accuracy."""
    from pipeline.learning import training
    from pipeline.learning.datasets import open_dataset
    from pipeline.methods import DEFAULT_METHOD, create_method
    from pipeline.store import ModelStore
    from service.cli.next_steps import print_next_steps
    from service.cli.progress_bars import show_progress
    from service.cli.reports import print_manifest, print_notes, print_skipped, say
    from service.cli.worker_choice import choose_workers

    models, chosen = ModelStore(store), create_method(method or DEFAULT_METHOD, preset)
    with open_dataset(dataset) as clips:
        models.check_publishable(name)
        with choose_workers(workers, scheduler) as pool, show_progress() as progress:
            result = training.train(clips, chosen, workers=pool, cache=cache, progress=progress)
    version = models.publish(name, result.model)

    say(f"Trained {version}")
    print_manifest(models.manifest(version))
    print_skipped(result.skipped)
    print_notes(result.notes)
    say()
    print_next_steps(models, version)
