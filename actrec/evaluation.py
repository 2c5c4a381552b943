"""Measuring a method or a model."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal, TypedDict, Unpack, overload

from actrec.arguments import PathArgument, check_threshold
from actrec.batch import open_workers
from actrec.errors import ConflictingInputsError
from actrec.model import Model, load
from actrec.reports import EventReport, Report
from pipeline.errors import ModelNotFoundError
from pipeline.learning.datasets import open_dataset
from pipeline.learning.evaluation import Evaluation, evaluate_method, evaluate_model
from pipeline.learning.event_evaluation import events_of_method, events_of_model
from pipeline.learning.progress import ProgressCallback, no_progress
from pipeline.learning.protocols import Protocol
from pipeline.methods import create_method, methods_for
from pipeline.store import Provenance


class _Options(TypedDict, total=False):
    model: Model | str | None
    store: PathArgument | None
    method: str | None
    preset: str | None
    protocol: Protocol | None
    threshold: float | None
    columns: Mapping[str, str] | None
    fps: float | None
    workers: int | None
    scheduler: str | None
    cache: PathArgument | None
    progress: ProgressCallback


@overload
def evaluate(dataset: PathArgument, *, events: Literal[False] = False, **options: Unpack[_Options]) -> Report: ...
@overload
def evaluate(dataset: PathArgument, *, events: Literal[True], **options: Unpack[_Options]) -> EventReport: ...
@overload
def evaluate(dataset: PathArgument, *, events: bool, **options: Unpack[_Options]) -> Report | EventReport: ...
def evaluate(
    dataset: PathArgument,
    *,
    events: bool = False,
    model: Model | str | None = None,
    store: PathArgument | None = None,
    method: str | None = None,
    preset: str | None = None,
    protocol: Protocol | None = None,
    threshold: float | None = None,
    columns: Mapping[str, str] | None = None,
    fps: float | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    cache: PathArgument | None = None,
    progress: ProgressCallback = no_progress,
) -> Report | EventReport:
    """Measure a stored `model` on the clips that it has not seen, or else cross-validate `method` by `protocol`.

    With `events`, whole videos are watched, and their timelines at `threshold` are compared with the dataset's rows.
    """
    if check_threshold(threshold) is not None and not events:
        raise ConflictingInputsError("An accuracy does not depend on a threshold. Leave it out, or evaluate events.")
    run: Callable[..., Evaluation | EventReport]
    if model is None:
        tested = create_method(method, preset) if method else methods_for(None, preset)[0]
        run = partial(events_of_method, threshold=threshold) if events else evaluate_method
        run = partial(run, method=tested, protocol=protocol)
    elif method or preset or protocol:
        raise ConflictingInputsError("A stored model is tested as it is. Give it without a method, preset or protocol.")
    else:
        loaded = load(model, store) if isinstance(model, str) else model
        run = partial(events_of_model, threshold=threshold) if events else evaluate_model
        run = partial(run, model=loaded, provenance=_all_that_it_has_seen(loaded))
    pool = partial(open_workers, workers, scheduler)
    with open_dataset(Path(dataset).expanduser(), columns=columns, fps=fps) as clips:
        result = run(clips, workers=pool, cache=Path(cache) if cache else None, progress=progress)
    return result.report if isinstance(result, Evaluation) else result


def _all_that_it_has_seen(model: Model) -> Provenance:
    """With the clips of its base, and of that one's, as far as the store still has them."""
    store, lineage = model.store, [model.id]
    with suppress(ModelNotFoundError):
        while isinstance(base := store.manifest(lineage[-1]).parameters.get("base"), str):
            if (version := store.resolve(base)) in lineage:  # A deleted model's name can be used again.
                break
            lineage.append(version)
    seen = [store.provenance(version) for version in lineage]
    return Provenance(
        clip_hashes=[sha256 for each in seen for sha256 in each.clip_hashes],
        subjects=[subject for each in seen for subject in each.subjects],
    )
