"""Measuring a method under a protocol, or a stored model on clips that it has not seen."""

from dataclasses import dataclass
from pathlib import Path

from pipeline.learning.datasets import Dataset
from pipeline.learning.progress import ProgressCallback, no_progress
from pipeline.learning.protocol_names import Protocol
from pipeline.learning.protocols import default_protocol, plan_protocol
from pipeline.learning.report import Outcome, Report, by_name, tally
from pipeline.learning.run import nothing_usable, open_run
from pipeline.learning.samples import identify, size_of, skip, truncation_notes
from pipeline.methods import Method
from pipeline.processes.workers import Workers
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
    workers: Workers | None = None,
    cache: Path | None = None,
    progress: ProgressCallback = no_progress,
) -> Evaluation:
    """Train and test under `protocol`; by default the dataset's own folds, else its subjects, else its files."""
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
        plan = plan_protocol(protocol, samples)
        outcomes, _ = run.cross_validate(plan)
    report = Report(
        **dict(tally(outcomes, measurable=plan.measurable)),
        method=run.method.name,
        protocol=protocol,
        splits=len(plan.splits),
        grouped_by=plan.grouped_by,
        optimistic=plan.optimistic,
        skipped=skipped,
        notes=[*dataset.notes, *run.notes, *truncation_notes(samples), *plan.notes],
    )
    return Evaluation(report, outcomes)


def evaluate_model(
    dataset: Dataset,
    model: Model,
    provenance: Provenance,
    *,
    workers: Workers | None = None,
    cache: Path | None = None,
    progress: ProgressCallback = no_progress,
) -> Evaluation:
    """Judge the clips whose files the model was not trained on. `provenance` comes from the store."""
    recognizer, trained_on = model.recognizer, set(provenance.clip_hashes)
    samples, unidentified = identify(dataset, progress)
    seen = [
        skip(s.clip, "trained_on", "The model was trained on this file.") for s in samples if s.source in trained_on
    ]
    with open_run(recognizer.method, workers, cache, progress) as run:
        samples, unreadable = run.extract([sample for sample in samples if sample.source not in trained_on])
        skipped = by_name(unidentified, unreadable, seen)
        if not samples and not seen:
            raise nothing_usable(skipped)
        outcomes = run.judge(recognizer, samples)
    known = [outcome for outcome in outcomes if outcome.clip.label in recognizer.labels]
    figures = tally(outcomes, measurable=len(recognizer.labels) > 1, labels=recognizer.labels)
    familiar = sorted({outcome.clip.subject or "" for outcome in known} & set(provenance.subjects))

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
    elif familiar:
        notes.append(f"The accuracy is optimistic: the model was trained on other clips of {', '.join(familiar)}.")
    elif not (provenance.subjects and all(outcome.clip.subject for outcome in known)):
        notes.append("Not every subject is named. If the model was trained on these people, expect less on others.")
    report = Report(
        **dict(figures),
        method=model.info.method,
        protocol=None,
        model=model.info,
        optimistic=bool(familiar),
        skipped=skipped,
        notes=notes,
    )
    return Evaluation(report, outcomes)
