"""Measuring a method or a stored model by its events, on whole videos that it has not seen."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from pipeline.errors import DatasetError
from pipeline.learning import tasks
from pipeline.learning.datasets import Dataset, SkippedClip
from pipeline.learning.dispatch import WorkersArgument
from pipeline.learning.evaluation import familiarity, prepared_run, split_off_seen
from pipeline.learning.events.report import EventReport
from pipeline.learning.events.scoring import THRESHOLDS, WatchedVideo, labels_to_score, match, operating_point, unscored
from pipeline.learning.examples import WHOLE
from pipeline.learning.progress import ProgressCallback, no_progress
from pipeline.learning.protocols import Plan, Protocol, can_find_events, plan_whole_videos
from pipeline.learning.report import by_name
from pipeline.learning.run import TrainingRun, open_run
from pipeline.learning.samples import Sample, identify, nothing_usable, skip
from pipeline.methods import Method
from pipeline.recognition.labels import is_backdrop
from pipeline.recognition.recognizer import DEFAULT_THRESHOLD, Model
from pipeline.results import BACKGROUND
from pipeline.store import Provenance

_TOO_FEW = "Events cannot be measured until an action is annotated in at least two videos, so that one can be held out."


def events_of_model(
    dataset: Dataset,
    model: Model,
    provenance: Provenance,
    *,
    threshold: float | None = None,
    workers: WorkersArgument = None,
    cache: Path | None = None,
    progress: ProgressCallback = no_progress,
) -> EventReport:
    """Watch the videos that the model was not trained on. `provenance` comes from the store."""
    recognizer, (every, unidentified) = model.recognizer, identify(dataset, progress)
    samples, seen = split_off_seen(every, provenance)
    models = {sample.source: [tasks.learned_by(recognizer)] for sample in samples}
    with open_run(recognizer.method, workers, cache, progress) as run:
        videos, unreadable = run.watch(samples, models, _thresholds(threshold))
    if not videos and not seen:
        raise nothing_usable(by_name(unidentified, unreadable))
    notes = list(dataset.notes)
    if left_out := {sample.source for sample in every} - set(models):
        notes.append(f"Videos left out because the model was trained on them: {len(left_out)}.")
    optimistic, caveats = familiarity([row.clip for video in videos for row in video.rows], provenance, "result")
    return _report(
        videos,
        recognizer.labels,
        labels_to_score(recognizer.labels, every),
        threshold,
        [*unidentified, *unreadable, *seen],
        notes + caveats,
        method=model.info.method,
        model=model.info,
        optimistic=optimistic,
    )


def events_of_method(
    dataset: Dataset,
    method: Method,
    protocol: Protocol | None = None,
    *,
    threshold: float | None = None,
    workers: WorkersArgument = None,
    cache: Path | None = None,
    progress: ProgressCallback = no_progress,
) -> EventReport:
    """Each video is watched by the models of the splits that hold it out."""
    with prepared_run(dataset, method, protocol, workers, cache, progress) as (run, used, plan, skipped):
        if not protocol and (whole := plan_whole_videos(plan)) is not plan:
            used, plan = "folds", whole
        if not can_find_events(plan):
            raise DatasetError(f"{_TOO_FEW} Add videos{', or choose another protocol' if protocol else ''}.")
        return _cross_validate(run, plan, used, plan.samples, threshold, skipped, [*dataset.notes, *run.notes])


def events_in_training(run: TrainingRun, clip_plan: Plan) -> EventReport | None:
    """For a dataset with stretches of actions. Its cut clips of actions would flatter, so they are not watched."""
    if not any(each.source in run.whole_videos and each.clip.label != BACKGROUND for each in clip_plan.samples):
        return None
    plan = plan_whole_videos(clip_plan, max_folds=3 if run.base else 5)
    if not can_find_events(plan):
        run.notes.append(_TOO_FEW)
        return None
    timed = [each for each in plan.samples if each.span_s != WHOLE]
    sources, labels = {each.source for each in timed}, {each.clip.label for each in timed}
    untrimmed = [
        each
        for each in plan.samples
        if each.source in sources
        or each.clip.label == BACKGROUND
        or (each.clip.label not in labels and is_backdrop(each.clip.label))
    ]
    return _cross_validate(run, plan, "folds", untrimmed, None, [], [])


def _cross_validate(
    run: TrainingRun,
    plan: Plan,
    protocol: Protocol,
    samples: Sequence[Sample],
    threshold: float | None,
    skipped: list[SkippedClip],
    notes: list[str],
) -> EventReport:
    sources = {sample.source for sample in samples}
    splits = [each for each in plan.splits if (run.base or each.learned_labels()) and each.held_out_videos() & sources]
    models = defaultdict(list)
    for split, learned in zip(splits, run.fit_each(splits, plan), strict=True):
        for source in split.held_out_videos():
            models[source].append(learned)
    videos, unreadable = run.watch(samples, models, _thresholds(threshold))
    if untested := (sources & {each.source for split in plan.splits for each in split.test}) - set(models):
        notes.append(f"Videos left out because no split could both learn an action and hold them out: {len(untested)}.")
    if plan.flaw:
        notes.append(f"The result is optimistic: {plan.flaw}")
    known = {each.clip.label for each in plan.samples} - {BACKGROUND}
    return _report(
        videos,
        known,
        labels_to_score(known, samples),
        threshold,
        skipped + unreadable,
        notes,
        method=run.method.name,
        protocol=protocol,
        splits=len(splits),
        grouped_by=plan.grouped_by,
        optimistic=bool(plan.flaw),
    )


def _thresholds(chosen: float | None) -> list[float]:
    return sorted({*THRESHOLDS, DEFAULT_THRESHOLD if chosen is None else chosen})


def _report(
    videos: Sequence[WatchedVideo],
    known: Collection[str],
    labels: Sequence[str],
    threshold: float | None,
    skipped: Sequence[SkippedClip],
    notes: Sequence[str],
    **measured: Any,
) -> EventReport:
    threshold = DEFAULT_THRESHOLD if threshold is None else threshold
    late = {row for rows, found in videos for row in rows if row.span_s[0] >= found.video.duration_s}
    cause = "It begins after the video's end. Check its start_s."
    videos = [video._replace(rows=rows) for video in videos if (rows := [r for r in video.rows if r not in late])]
    points = {each: operating_point(videos, labels, each) for each in _thresholds(threshold)}
    matchings = [match(video, label, threshold) for video in videos for label in labels]
    return EventReport(
        **dict(points[threshold]),
        **measured,
        videos=len(videos),
        duration_s=round(sum(video.detections.video.duration_s for video in videos), 2),
        thresholds=list(points.values()),
        missed_events=[event for each in matchings for event in each.missed],
        false_events=[event for each in matchings for event in each.false],
        skipped=by_name(skipped, (skip(row.clip, "unreadable", cause) for row in late)),
        notes=[*notes, *_reading_notes(videos, known, labels, threshold)],
    )


def _reading_notes(
    videos: Sequence[WatchedVideo], known: Collection[str], labels: Sequence[str], threshold: float
) -> list[str]:
    """How the dataset's rows were understood."""
    rows, notes = {row for video in videos for row in video.rows}, []
    if untimed := [row for row in rows if row.span_s == WHOLE and row.clip.label in labels]:
        notes.append(
            f"Events without times: {len(untimed)}. Each is found if its label is reported anywhere in its video, "
            "which shows neither a delay nor a false alarm of that label. Give them start_s and end_s."
        )
    if others := sorted({row.clip.label for row in rows} - {*labels, BACKGROUND}):
        why = "" if set(others) <= set(known) else f" The model knows {', '.join(sorted(known))}."
        notes.append(f"Rows of {', '.join(others)} count as video without an event.{why}")
    if counts := unscored(videos, labels, threshold):
        listed = ", ".join(f"{label} ({count})" for label, count in sorted(counts.items()))
        notes.append(f"Segments that are not judged, because the dataset does not say when they happen: {listed}.")
    cut_short = sorted({video.rows[0].clip.name for video in videos if video.detections.video.truncated})
    return notes + [f"{name} is cut short, so only its start was watched." for name in cut_short]
