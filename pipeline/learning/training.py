"""From a dataset to a model that is ready to publish."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pipeline.learning.datasets import Dataset, SkippedClip
from pipeline.learning.progress import ProgressCallback, no_progress
from pipeline.learning.protocols import plan_cross_validation
from pipeline.learning.report import Candidate, Outcome, Report, by_name, tally
from pipeline.learning.run import nothing_usable, open_run
from pipeline.learning.samples import identify, size_of, skip, truncation_notes
from pipeline.methods import Method
from pipeline.processes.workers import Workers
from pipeline.store import CrossValidation, Provenance, TrainedModel, TrainingSummary


@dataclass(frozen=True)
class Training:
    model: TrainedModel
    outcomes: list[Outcome]
    """The cross-validation's verdict on each clip."""
    skipped: list[SkippedClip]
    notes: list[str]
    """About the dataset. They name files, so unlike the cross-validation's notes they are not stored."""
    candidates: Sequence[Candidate] = ()
    """The methods that were compared, if several were."""
    features: Sequence[Path] = ()
    """The cached files that it used."""

    @property
    def report(self) -> Report:
        validation = self.model.cross_validation
        return Report(
            **dict(tally(self.outcomes, measurable=validation.accuracy is not None)),
            method=self.model.recognizer.method.name,
            protocol="folds",
            splits=validation.folds,
            grouped_by=validation.grouped_by,
            optimistic=validation.optimistic,
            skipped=self.skipped,
            notes=[*validation.notes, *self.notes],
        )


def train(
    dataset: Dataset,
    method: Method,
    *,
    workers: Workers | None = None,
    cache: Path | None = None,
    progress: ProgressCallback = no_progress,
) -> Training:
    """Fit a model on every usable clip, and cross-validate it. The same clips always give the same model.

    `workers` defaults to every local core. `cache` is a folder that keeps features for later runs.
    """
    samples, unidentified = identify(dataset, progress)
    with open_run(method.resolve(size_of(samples)), workers, cache, progress) as run:
        samples, unreadable = run.extract(samples)
        learned = [sample for sample in samples if sample.features]
        still = (skip(s.clip, "no_motion", "Nothing moves in it.") for s in samples if not s.features)
        skipped = by_name(unidentified, unreadable, still)
        if not learned:
            raise nothing_usable(skipped)
        plan = plan_cross_validation(samples)
        if not plan.measurable:
            plan = replace(plan, splits=[])
        outcomes, recognizer = run.cross_validate(plan, fit_all=True)
    assert recognizer is not None
    figures = tally(outcomes, measurable=plan.measurable)
    subjects = sorted({sample.clip.subject for sample in learned if sample.clip.subject})
    model = TrainedModel(
        recognizer,
        TrainingSummary(
            clips=len(learned),
            clips_per_label=Counter(sample.clip.label for sample in learned),
            subjects=len(subjects),
            skipped_clips=len(skipped),
        ),
        CrossValidation(
            accuracy=figures.accuracy,
            correct=figures.correct,
            total=figures.total,
            folds=len(plan.splits),
            grouped_by=plan.grouped_by,
            optimistic=plan.optimistic,
            recall=figures.recall,
            notes=list(plan.notes),
            confusion=figures.confusion if plan.measurable else None,
        ),
        Provenance(clip_hashes=sorted({sample.source for sample in learned}), subjects=subjects),
    )
    lost = sorted({clip.label for clip in dataset.clips} - set(recognizer.labels))
    notes = [*dataset.notes, *truncation_notes(learned)]
    notes += [f"The model has no label {label}: none of its clips could be used." for label in lost]
    return Training(model, outcomes, skipped, notes, features=[s.features for s in learned if s.features])
