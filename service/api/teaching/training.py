"""Training as a job, on the examples that a model has when the job is accepted."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING

from starlette.concurrency import run_in_threadpool

from pipeline.errors import DatasetError
from pipeline.learning.datasets import Dataset, LabelledClip
from pipeline.learning.progress import Stage
from pipeline.learning.report import Candidate, Report, tally
from pipeline.learning.words import check_labels, check_words_installed, train_from_words
from pipeline.methods import methods_for
from pipeline.results import ModelInfo
from pipeline.store import DEFAULT_ALIAS, ModelStore, StoredExample, VersionId
from pipeline.store.bundle import Bundle
from pipeline.store.example_folder import ExampleFolder
from service.api.runtime import Runtime
from service.api.teaching.wording import clean_label
from service.jobs.records import Job, JobProgress, TrainingResult
from service.jobs.work import Reporter, Work

if TYPE_CHECKING:
    from pipeline.learning.training import Training

_Learned = tuple[Bundle, Report, list[Candidate]]

# Where each stage starts and ends on a progress bar.
_SHARES = {"reading": (0.0, 0.05), "extracting": (0.05, 0.6), "fitting": (0.6, 0.99)}


@dataclass(frozen=True)
class _Lesson:
    name: str
    method: str
    preset: str | None
    folder: ExampleFolder
    examples: Sequence[StoredExample]
    workers: int


async def start_training(runtime: Runtime, name: str, method: str, preset: str | None) -> Job:
    """Whatever can be known to fail is refused now, rather than reported by the job."""
    await run_in_threadpool(runtime.store.check_name_is_usable, name)
    examples = await run_in_threadpool(runtime.examples.of_model, name)
    _check_examples(name, examples)
    await runtime.run(partial(_check_method, method, preset), urgent=True)
    lesson = _Lesson(name, method, preset, runtime.examples.folder(name), examples, runtime.settings.workers)
    return await runtime.jobs.start(Work("train", name, partial(_learn, lesson), partial(_publish, runtime.store)))


async def start_from_words(runtime: Runtime, name: str, labels: Sequence[str]) -> Job:
    """The model's examples, if it has any, are not used."""
    await run_in_threadpool(runtime.store.check_name_is_usable, name)
    labels = check_labels([clean_label(label) for label in labels])
    await runtime.run(check_words_installed, urgent=True)
    return await runtime.jobs.start(Work("train", name, partial(_read, name, labels), partial(_publish, runtime.store)))


def _check_examples(name: str, examples: Sequence[StoredExample]) -> None:
    if not examples:
        raise DatasetError(f"{name} has no examples to learn from. Add some: POST /models/{name}/examples")
    spellings: dict[str, str] = {}
    for label in sorted({example.label for example in examples}):
        if (other := spellings.setdefault(label.casefold(), label)) != label:
            raise DatasetError(f"The labels {other!r} and {label!r} differ only by case. Relabel the examples of one.")


def _check_method(method: str, preset: str | None) -> None:
    """Returns nothing, because unpickling a method would load the image libraries into the server."""
    methods_for(method, preset)


def _read(name: str, labels: Sequence[str], report: Reporter) -> _Learned:
    from pipeline.learning.training import Training

    return _pack(name, Training(train_from_words(labels), [], [], []))


def _learn(lesson: _Lesson, report: Reporter) -> _Learned:
    from pipeline.learning.auto import train_best
    from pipeline.learning.feature_cache import FeatureCache
    from pipeline.learning.samples import Sample
    from pipeline.processes.workers import local_workers

    methods, begun = methods_for(lesson.method, lesson.preset), 0

    def progress(stage: Stage, done: int, total: int) -> None:
        nonlocal begun
        begun += stage == "reading" and done == 1  # Each method starts by reading the clips.
        start, end = _SHARES[stage]
        fraction = (begun - 1 + start + (end - start) * done / total) / len(methods)
        report(JobProgress(stage=stage, done=done, total=total, fraction=round(fraction, 4)))

    samples = [Sample(_as_clip(example, lesson.folder), example.sha256) for example in lesson.examples]
    cache = FeatureCache(lesson.folder.features / f"{lesson.method}.{lesson.preset or 'default'}")
    with local_workers(lesson.workers) as workers:
        dataset = Dataset(tuple(sample.clip for sample in samples))
        training = train_best(
            dataset, methods, workers=workers, cache=cache.folder, prune_cache=True, progress=progress
        )
    return _pack(lesson.name, training)


def _pack(name: str, training: "Training") -> _Learned:
    validation = training.model.cross_validation
    evaluation = Report(
        **dict(tally(training.outcomes, measurable=validation.accuracy is not None)),
        method=training.model.recognizer.method.name,
        protocol="folds",
        splits=validation.folds,
        grouped_by=validation.grouped_by,
        optimistic=validation.optimistic,
        skipped=training.skipped,
        notes=[*validation.notes, *training.notes],
    )
    now = datetime.now(UTC).replace(microsecond=0)
    return Bundle.pack(training.model, VersionId(name, 1), created_at=now), evaluation, list(training.candidates)


def _as_clip(example: StoredExample, folder: ExampleFolder) -> LabelledClip:
    # File names need not be unique, and the id is what a user needs to relabel or delete a reported clip.
    name = f"{example.filename} [{example.id}]"
    path = (folder.clips / example.sha256).absolute()
    return LabelledClip(path, name, example.label, example.subject, start_s=example.start_s, end_s=example.end_s)


def _publish(store: ModelStore, learned: _Learned) -> TrainingResult:
    bundle, evaluation, candidates = learned
    new = store.add(bundle.manifest.name, bundle)
    is_default = store.aliases(new.name).get(DEFAULT_ALIAS) == new.version
    next_step = (
        f"Try it: POST /recognize?model={new.name}"
        if is_default
        else f"Callers of {new.name} still get its earlier default. Try this version: POST /recognize?model={new}. "
        f'Promote it: PUT /models/{new.name}/aliases/{DEFAULT_ALIAS} with {{"version": {new.version}}}'
    )
    model = ModelInfo(name=new.name, version=new.version, method=bundle.manifest.method)
    return TrainingResult(
        model=model, is_default=is_default, next_step=next_step, evaluation=evaluation, candidates=candidates
    )
