"""Models, trainings and evaluations as plain text."""

import shlex
from collections.abc import Sequence

from pipeline.learning.datasets import SkippedClip
from pipeline.learning.events.report import EventFigures, EventReport
from pipeline.learning.report import Candidate, Distances, Report
from pipeline.results import Confusion
from pipeline.store import DEFAULT_ALIAS, DEFAULT_STORE, CrossValidation, Manifest, ModelStore, VersionId
from pipeline.timeline.exports.wording import clock_time
from service.cli.terminal import print_notes, print_table, say


def percent(share: float | None, *, optimistic: bool = False) -> str:
    return "-" if share is None else f"{share:.1%}{' (optimistic)' if optimistic else ''}"


def accuracy_text(figures: CrossValidation | Report) -> str:
    if figures.accuracy is None:
        return "not measurable"
    return f"{percent(figures.accuracy, optimistic=figures.optimistic)}, {figures.correct} of {figures.total}"


def evaluation_title(report: Report | EventReport) -> str:
    return f"{report.model.name}:{report.model.version}" if report.model else f"{report.method}, {report.protocol}"


def print_manifest(manifest: Manifest) -> None:
    data, checked = manifest.training, manifest.cross_validation
    folds = f", in {checked.folds} folds grouped by {checked.grouped_by}" if checked.folds else ""
    say(f"Method: {manifest.method}")
    for line in manifest.describe_parts():
        say(f"  {line}")
    if not data.clips:
        say(f"Labels: {', '.join(manifest.labels)}")
        print_notes(checked.notes)
        return
    say(f"Clips: {data.clips}, subjects: {data.subjects or 'not named'}")
    say(f"Cross-validated accuracy: {accuracy_text(checked)}{folds}")
    say()
    rows = [[label, str(count), percent(checked.recall.get(label))] for label, count in data.clips_per_label.items()]
    print_table([["Label", "Clips", "Recall"], *rows], right=range(1, 3))
    print_notes(checked.notes)


def print_next_steps(store: ModelStore, version: VersionId) -> None:
    in_store = "" if store.root == DEFAULT_STORE else f" --store {shlex.quote(str(store.root))}"
    if store.aliases(version.name).get(DEFAULT_ALIAS) == version.version:
        say(f"Try it: actrec recognize CLIP --model {version.name}{in_store}")
    else:
        say(f"Callers of {version.name} still get its earlier default.")
        if lost := store.lost_labels(version):
            say(f"Unlike that, this version lacks {', '.join(lost)}.")
        say(f"Try this version: actrec recognize CLIP --model {version}{in_store}")
        say(f"Promote it:       actrec models alias {version} {DEFAULT_ALIAS}{in_store}")


def print_candidates(candidates: Sequence[Candidate]) -> None:
    if candidates:
        rows = [
            [each.method, percent(each.accuracy), f"{each.cpu_ms_per_clip:.0f} ms", "kept" if each.chosen else ""]
            for each in candidates
        ]
        print_table([["Method", "Accuracy", "CPU per clip", ""], *rows], right=range(1, 3))
        say()


def print_evaluation(report: Report, *, distances: bool = False) -> None:
    say(evaluation_title(report))
    say(f"Accuracy by best match: {accuracy_text(report)}")
    if report.total:
        say(
            f"Verdicts: {report.recognized_correct} recognized with the right label, {report.recognized_wrong} with a "
            f"wrong one, {report.unknown} unknown, {report.no_motion} no_motion"
        )
    if others := report.other_actions:
        say(f"Actions that the model does not have: {others.rejected} of {others.total} clips rightly not recognized")
    if report.total:
        _print_confusion(report.confusion, report.recall)
    if distances and report.distances:
        print_distances(report.distances)
    if report.misread:
        say()
        rows = [
            [
                each.clip,
                each.label,
                each.best_match or "-",
                each.status + (f" (x{each.times})" if each.times > 1 else ""),
            ]
            for each in report.misread
        ]
        print_table([["Misread clip", "Label", "Best match", "Status"], *rows])
    print_skipped([each for each in report.skipped if each.reason != "trained_on"])  # A note counts those.
    print_notes(report.notes)


def print_events(report: EventReport, *, in_full: bool = True) -> None:
    """Not `in_full`, it leaves out the other thresholds and the list of mistakes."""
    folds = f", held out by {report.grouped_by}" if report.grouped_by else ""
    say(
        f"Events at threshold {report.threshold:g}{' (optimistic)' if report.optimistic else ''}. "
        f"Whole videos: {report.videos}, lasting {clock_time(report.duration_s).partition('.')[0]}{folds}"
    )
    if report.videos:
        together = [("All", report)] if len(report.labels) > 1 else []
        _print_figures("Label", [*report.labels.items(), *together])
    if report.videos and in_full:
        _print_figures("Threshold", [(f"{each.threshold:g}", each) for each in report.thresholds])
        mistakes = [("Missed", each) for each in report.missed_events]
        mistakes += [("False alarm", each) for each in report.false_events]
        rows = [
            [kind, each.label, clock_time(each.start_s), clock_time(each.end_s), percent(each.confidence), each.file]
            for kind, each in mistakes
        ]
        if rows:
            say()
            print_table([["Mistake", "Label", "Start", "End", "Confidence", "File"], *rows], right=range(4, 5))
    print_skipped([each for each in report.skipped if each.reason != "trained_on"])  # A note counts those.
    print_notes(report.notes)


def _print_figures(heading: str, named: Sequence[tuple[str, EventFigures]]) -> None:
    rows = [
        [heading, "Found", "Recall", "Precision", "Delay", "False alarms", "Per hour", "Event-free videos with one"]
    ]
    rows += [
        [
            name,
            f"{each.found} of {each.events}",
            percent(each.recall),
            percent(each.precision),
            "-" if each.delay_s is None else f"{each.delay_s:.1f} s",
            str(each.false_alarms),
            "-" if each.false_alarms_per_hour is None else f"{each.false_alarms_per_hour:.1f}",
            f"{each.event_free_videos_with_alarm} of {each.event_free_videos}",
        ]
        for name, each in named
    ]
    say()
    print_table(rows, right=range(1, len(rows[0])))


def print_distances(distances: Distances) -> None:
    rows = [["True label \\ mean distance to", *(str(number + 1) for number in range(len(distances.labels)))]]
    for number, (label, means) in enumerate(zip(distances.labels, distances.means, strict=True), 1):
        rows.append([f"{number:>2} {label}", *("-" if mean is None else f"{mean:.2f}" for mean in means)])
    say()
    print_table(rows, right=range(1, len(rows[0])))


def print_skipped(skipped: Sequence[SkippedClip]) -> None:
    if skipped:
        say()
        say(f"Skipped ({len(skipped)}):")
    for each in skipped:
        say(f"  {each.cause}" if each.cause.startswith(f"{each.clip} ") else f"  {each.clip}: {each.cause}")


def _print_confusion(confusion: Confusion, recall: dict[str, float]) -> None:
    numbers = [str(number) for number in range(1, len(confusion.labels) + 1)]
    rows = [["True label \\ best match", "Recall", *numbers, "no motion"]]
    for number, label, counts, still in zip(
        numbers, confusion.labels, confusion.counts, confusion.no_motion, strict=True
    ):
        rows.append([f"{number:>2} {label}", percent(recall.get(label)), *(str(n or ".") for n in (*counts, still))])
    say()
    print_table(rows if any(confusion.no_motion) else [row[:-1] for row in rows], right=range(1, len(rows[0])))
