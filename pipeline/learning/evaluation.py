"""Measuring a method under a protocol, or a stored model on clips that it has not seen."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pipeline.learning.datasets import Dataset, LabelledClip, SkippedClip
from pipeline.learning.dispatch import WorkersArgument
from pipeline.learning.progress import ProgressCallback, no_progress
from pipeline.learning.protocols import Plan, Protocol, default_protocol, plan_protocol
from pipeline.learning.report import Outcome, Report, by_name, tally
from pipeline.learning.run import TrainingRun, open_run
from pipeline.learning.samples import Sample, identify, nothing_usable, size_of, skip, truncation_notes
from pipeline.methods import Method
from pipeline.recognition.recognizer import Model
from pipeline.store import Provenance


@dataclass(frozen=True)
class Evaluation:
    report: Report
    outcomes: list[Outcome]
    """Every verdict, with its scores."""


def evaluate_method(
    dataset: Dataset,
    method: Method,
    protocol: Protocol | None = None,
    *,
    workers: WorkersArgument = None,
    cache: Path | None = None,
    progress: ProgressCallback = no_progress,
) -> Evaluation:
    """Train and test under `protocol`; by default the dataset's own folds, else its subjects, else its files."""
    with prepared_run(dataset, method, protocol, workers, cache, progress) as (run, protocol, plan, skipped):
        outcomes, _ = run.cross_validate(plan)
    report = Report(
        **dict(tally(outcomes, measurable=plan.measurable)),
        method=run.method.name,
        protocol=protocol,
        splits=len(plan.splits),
        grouped_by=plan.grouped_by,
        optimistic=plan.optimistic,
        skipped=skipped,
        notes=[*dataset.notes, *run.notes, *truncation_notes(plan.samples), *plan.notes],
    )
    return Evaluation(report, outcomes)


def evaluate_model(
    dataset: Dataset,
    model: Model,
    provenance: Provenance,
    *,
    workers: WorkersArgument = None,
    cache: Path | None = None,
    progress: ProgressCallback = no_progress,
) -> Evaluation:
    """Judge the clips whose files the model was not trained on. `provenance` comes from the store."""
    recognizer, (samples, unidentified) = model.recognizer, identify(dataset, progress)
    samples, seen = split_off_seen(samples, provenance)
    with open_run(recognizer.method, workers, cache, progress) as run:
        samples, unreadable = run.extract(samples)
        skipped = by_name(unidentified, unreadable, seen)
        if not samples and not seen:
            raise nothing_usable(skipped)
        outcomes = run.judge(recognizer, samples)
    known = [outcome for outcome in outcomes if outcome.clip.label in recognizer.labels]
    figures = tally(outcomes, measurable=len(recognizer.labels) > 1, labels=recognizer.labels)
    optimistic, caveats = familiarity([outcome.clip for outcome in known], provenance, "accuracy")

    notes = [*dataset.notes, *truncation_notes(samples)]
    if seen:
        notes.append(f"Clips left out because the model was trained on them: {len(seen)}.")
    if others := figures.other_actions:
        notes.append(
            f"The accuracy leaves out {', '.join(others.labels)}: the model knows {', '.join(recognizer.labels)}."
        )
    if not known:
        notes.append("There is no accuracy: no clip is both new to the model and of an action that it knows.")
    elif len(recognizer.labels) == 1:
        notes.append("There is no accuracy: the model has a single label, so its best match is always right.")
    else:
        notes += caveats
    report = Report(
        **dict(figures),
        method=model.info.method,
        protocol=None,
        model=model.info,
        optimistic=optimistic,
        skipped=skipped,
        notes=notes,
    )
    return Evaluation(report, outcomes)


@contextmanager
def prepared_run(
    dataset: Dataset,
    method: Method,
    protocol: Protocol | None,
    workers: WorkersArgument,
    cache: Path | None,
    progress: ProgressCallback,
) -> Iterator[tuple[TrainingRun, Protocol, Plan, list[SkippedClip]]]:
    """A run that has the features of the usable clips, how those are to be split, and the other clips."""
    samples, unidentified = identify(dataset, progress)
    if not samples:
        raise nothing_usable(unidentified)
    # Planned once before the slow part: to refuse an unsuitable dataset, and to suit the settings to one training side.
    splits = plan_protocol(protocol or default_protocol(samples), samples).splits
    size = min((size_of(split.train) for split in splits), default=size_of(samples))
    with open_run(method, workers, cache, progress) as run:
        samples, unreadable = run.prepare(samples, size)
        skipped = by_name(unidentified, unreadable)
        if not samples:
            raise nothing_usable(skipped)
        protocol = protocol or default_protocol(samples)
        yield run, protocol, plan_protocol(protocol, samples), skipped


def split_off_seen(samples: Sequence[Sample], provenance: Provenance) -> tuple[list[Sample], list[SkippedClip]]:
    """Those of files that are new to a model, and the others."""
    trained_on, cause = set(provenance.clip_hashes), "The model was trained on this file."
    seen = [skip(each.clip, "trained_on", cause) for each in samples if each.source in trained_on]
    return [each for each in samples if each.source not in trained_on], seen


def familiarity(clips: Sequence[LabelledClip], provenance: Provenance, figure: str) -> tuple[bool, list[str]]:
    """Whether a model was trained on these clips' subjects, and a note if it was or may have been."""
    if familiar := sorted({clip.subject or "" for clip in clips} & set(provenance.subjects)):
        return True, [f"The {figure} is optimistic: the model was trained on other clips of {', '.join(familiar)}."]
    if clips and not (provenance.subjects and all(clip.subject for clip in clips)):
        return False, ["Not every subject is named. If the model was trained on these people, expect less on others."]
    return False, []
