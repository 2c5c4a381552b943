"""Training as a job, on the examples that a model has when the job is accepted."""

from contextlib import AsyncExitStack
from functools import partial

from fastapi.concurrency import contextmanager_in_threadpool

from actrec.planning import Learned, TrainingPlan, plan_training, publish
from pipeline.learning.progress import TrainingPhase
from pipeline.learning.words import check_words_installed
from pipeline.methods import methods_for
from pipeline.store import DEFAULT_ALIAS, ModelStore, VersionId
from service.api.runtime import Runtime
from service.api.teaching.inspection import clean_label
from service.jobs.records import Job, JobProgress, TrainingResult
from service.jobs.work import Reporter, Work

# Where each phase starts and ends on a progress bar.
_SHARES = {"reading": (0.0, 0.05), "extracting": (0.05, 0.6), "fitting": (0.6, 0.9), "watching": (0.9, 0.99)}


async def start_training(
    runtime: Runtime,
    name: str,
    *,
    method: str | None,
    preset: str | None,
    labels: list[str] | None,
    examples_only: bool,
    base: str | None,
) -> Job:
    """Whatever can be known to fail is refused now, rather than reported by the job."""
    words = labels and [clean_label(label) for label in labels]
    planning = plan_training(
        runtime.store, name, labels=words, method=method, preset=preset, examples_only=examples_only, base=base
    )
    async with AsyncExitStack() as held:
        plan = await held.enter_async_context(contextmanager_in_threadpool(planning))
        await runtime.run(check_words_installed if words else partial(_count_methods, method, preset), urgent=True)
        work = Work(
            "train", name, partial(_learn, plan, runtime.settings.worker_count), partial(_publish, runtime.store)
        )
        return await runtime.jobs.start(work, held)


def _count_methods(method: str | None, preset: str | None) -> int:
    """Only a number, because unpickling a method would load the image libraries into the server."""
    return len(methods_for(method, preset))


def _learn(plan: TrainingPlan, workers: int, report: Reporter) -> Learned:
    from actrec.training import learn  # In the job's process only.

    methods, begun, fraction = _count_methods(plan.method, plan.preset), 0, 0.0

    def progress(phase: TrainingPhase, done: int, total: int) -> None:
        nonlocal begun, fraction
        begun += phase == "reading" and done == 1  # Each method starts by reading the clips.
        start, end = _SHARES[phase]
        fraction = max(fraction, (begun - 1 + start + (end - start) * done / total) / methods)
        report(JobProgress(stage=phase, done=done, total=total, fraction=round(fraction, 4)))

    return learn(plan, workers=workers, progress=progress)


def _publish(store: ModelStore, learned: Learned) -> TrainingResult:
    report = publish(store, learned)
    new = VersionId(report.model.name, report.model.version)
    lacks = f" Unlike that, this version lacks {', '.join(lost)}." if (lost := store.lost_labels(new)) else ""
    next_step = (
        f"Try it: POST /recognize?model={new.name}"
        if report.is_default
        else f"Callers of {new.name} still get its earlier default.{lacks} "
        f"Try this version: POST /recognize?model={new}. "
        f'Promote it: PUT /models/{new.name}/aliases/{DEFAULT_ALIAS} with {{"version": {new.version}}}'
    )
    return TrainingResult(**dict(report), next_step=next_step)
