"""From a dataset to a model that is ready to publish."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

from pipeline.errors import DatasetError
from pipeline.learning.datasets import Dataset, SkippedClip
from pipeline.learning.dispatch import WorkersArgument
from pipeline.learning.event_evaluation import events_in_training
from pipeline.learning.events.report import EventReport
from pipeline.learning.progress import ProgressCallback, no_progress
from pipeline.learning.protocols import plan_cross_validation
from pipeline.learning.report import Candidate, Outcome, Report, by_name, tally
from pipeline.learning.run import open_run
from pipeline.learning.samples import identify, nothing_usable, size_of, skip, truncation_notes
from pipeline.methods import Method
from pipeline.recognition.recognizer import Recognizer
from pipeline.results import BACKGROUND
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
    events: EventReport | None = None
    """From held-out videos, if stretches of them are annotated."""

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
    workers: WorkersArgument = None,
    cache: Path | None = None,
    progress: ProgressCallback = no_progress,
    base: Recognizer | None = None,
) -> Training:
    """Fit a model on every usable clip, and cross-validate it. The same clips always give the same model.

    `workers` defaults to every local core. `cache` is a folder that keeps features for later runs.
    With a `base`, which `method` must be that of, the model keeps its actions too.
    """
    samples, unidentified = identify(dataset, progress)
    with open_run(method, workers, cache, progress, base) as run:
        samples, unreadable = run.prepare(samples, size_of(samples))
        learned = [sample for sample in samples if sample.features]
        still = (skip(s.clip, "no_motion", f"{run.method.actors.nobody} in it.") for s in samples if not s.features)
        skipped = by_name(unidentified, unreadable, still)
        if not learned:
            raise nothing_usable(skipped)
        if not base and all(sample.clip.label == BACKGROUND for sample in learned):
            raise DatasetError(f"Every usable clip is labelled {BACKGROUND}. Add clips of at least one action.")
        # Each fit from a base model takes seconds.
        plan = plan_cross_validation(samples, max_folds=3 if base else 10)
        if not plan.measurable:
            plan = replace(plan, splits=[])
        outcomes, recognizer = run.cross_validate(plan, fit_all=True)
        events = events_in_training(run, plan)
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
    lost = sorted({clip.label for clip in dataset.clips} - {*recognizer.labels, BACKGROUND})
    notes = [*dataset.notes, *run.notes, *truncation_notes(learned), *_negatives_notes(recognizer)]
    notes += [f"The model has no label {label}: none of its clips could be used." for label in lost]
    return Training(
        model,
        outcomes,
        skipped,
        notes,
        features=[s.features for s in (*learned, *run.whole_videos.values()) if s.features],
        events=events,
    )


def _negatives_notes(recognizer: Recognizer) -> list[str]:
    notes, ordinary = [], recognizer.method.ordinary_activity
    if ordinary and ordinary.left_out:
        notes.append(
            f"Left out of the built-in negatives, as too like a taught action: {', '.join(ordinary.left_out)}."
        )
    if overruled := list(compress(recognizer.labels, recognizer.arrays.get("is_overruled", ()))):
        notes.append(
            f"The base model takes some {BACKGROUND} clips for {', '.join(overruled)}. The new model will say that "
            "less often, even where it is right. If a clip does show one of those actions, give it that label."
        )
    if (seconds := recognizer.arrays.get("unannotated_s")) is not None:
        notes.append(
            f"It learned from {seconds[0]:.0f} s of unannotated time as {BACKGROUND}, and left out {seconds[1]:.0f} s "
            "that looks like a taught action."
        )
    return notes
