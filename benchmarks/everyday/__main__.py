"""Measures `everyday` on footage that it was not trained on. With `--write`, it also writes the model to model_store/.

    ACTREC_TEST_DATA=... python -m benchmarks.everyday [--write]

KTH, UP-Fall and vtest are never trained on. For the other rows, four more models each leave out one of Le2i's rooms,
and with it a fold of JHMDB, of Weizmann's people and of the workouts.
"""

import hashlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import typer

from benchmarks.everyday import footage, model
from benchmarks.everyday.footage import read_rows
from benchmarks.few_shot import le2i_videos
from benchmarks.recordings import DEFAULT_CACHE, CacheOption, Recorder
from benchmarks.robustness import kth_sequences
from benchmarks.scorecard import DataOption, Scorecard
from pipeline.actors.view import Box
from pipeline.recognition.recognizer import Recognizer
from pipeline.results import BACKGROUND
from pipeline.store import CrossValidation, Provenance, TrainedModel, TrainingSummary, write_built_in

Answers = list[tuple[str, str | None]]
"""The true label, and the model's."""

KTH = {"walking": "walk", "running": "run", "handwaving": "wave-two-hands", "boxing": "punch", "handclapping": "clap"}
UPFALL = {
    "walk": "walk",
    "stand": "standing",
    "sit": "sitting",
    "pick_up": "bend",
    "jump": "jump-in-place",
    "lie": "lying",
}
JHMDB = ("walk", "run", "wave", "sit", "stand", "clap", "pullup")
FOLDS = [
    ("le2i/coffee", "jhmdb/1", "workouts/0", "weizmann/daria", "weizmann/denis", "weizmann/eli"),
    ("le2i/home", "jhmdb/2", "workouts/1", "weizmann/ido", "weizmann/ira", "weizmann/lena"),
    ("le2i/office", "jhmdb/3", "workouts/2", "weizmann/lyova", "weizmann/moshe", "weizmann/shahar"),
    ("le2i/lecture",),
]


def score(card: Scorecard, name: str, answers: Answers, right: float, wrong: float | None = None) -> None:
    card.share(f"{name}: right", sum(true == given for true, given in answers), len(answers), right)
    card.share("    wrong", sum(given not in (true, None) for true, given in answers), len(answers), at_most=wrong)
    print("   ", Counter(f"{true} as {given}" for true, given in answers if true != given).most_common(6))


def score_falls(card: Scorecard, name: str, alarms: Sequence[tuple[bool, bool]], found: float, false: float) -> None:
    falls, others = ([alarm for is_fall, alarm in alarms if is_fall == kind] for kind in (True, False))
    card.share(f"{name}: falls found", sum(falls), len(falls), found)
    card.share("    other videos with a fall", sum(others), len(others), at_most=false)


def never_trained_on(card: Scorecard, data: Path, recorder: Recorder, recognizer: Recognizer) -> Answers:
    sequences, takes = kth_sequences(data, *KTH), read_rows(data / "upfall/labels.csv")
    vtest = data / "scenes/vtest_480x360.mp4"
    recorder.record([vtest, *(each.path for each in sequences), *(data / "upfall" / row["path"] for row in takes)])
    kth = [
        (KTH[s.label], recorder[s.path].verdict(recognizer, (s.start_s or 0, s.end_s or 0)).label) for s in sequences
    ]
    score(card, "KTH", kth, 0.9, 0.05)
    verdicts = [(row["label"], recorder[data / "upfall" / row["path"]].verdict(recognizer)) for row in takes]
    upfall = [(UPFALL[label], verdict.label) for label, verdict in verdicts if label in UPFALL]
    score(card, "UP-Fall, other than falls", upfall, 0.85)
    alarms = [(label == "fall", any(each.label == "fall" for each in verdict.actions)) for label, verdict in verdicts]
    score_falls(card, "UP-Fall", alarms, 27 / 30, 2 / 36)

    walks = [span for span in recorder[vtest].spans(recognizer) if span.label == "walk"]
    walkers: dict[int, list[Box]] = {}
    for view, _, _ in recorder[vtest].observations:
        if any(span.actor == view.actor and span.start_s <= view.time_s <= span.end_s for span in walks):
            walkers.setdefault(round(10 * view.time_s) + 1, []).append(view.box)
    truth = np.loadtxt(data / "scenes/vtest_480x360_gt.txt", delimiter=",")
    boxes = [(int(frame), Box(x, y, x + width, y + height)) for frame, _, x, y, width, height in truth[:, :6].tolist()]
    # An intersection over union of a half.
    hits = [
        any(3 * box.overlap(ours) >= box.area + ours.area for ours in walkers.get(frame, [])) for frame, box in boxes
    ]
    card.share("vtest: true boxes that are labelled walk", sum(hits), len(hits), 0.75)
    return kth + upfall


def left_out(card: Scorecard, data: Path, recorder: Recorder) -> Answers:
    answers: list[tuple[footage.Labelled, str | None]] = []
    alarms = []
    for without in FOLDS:
        recognizer = model.train(model.gather(data, recorder, without))
        clips = [each for each in model.labelled_video(data) if each.source in without]
        answers += [(each, recorder[each.video].verdict(recognizer, each.stretch).label) for each in clips]
        videos = [each for each in le2i_videos(data) if each.source in without]
        recorder.record([each.video for each in videos])
        alarms += [
            (v.label == "fall", any(s.label == "fall" for s in recorder[v.video].spans(recognizer))) for v in videos
        ]
    score(card, "Weizmann", [(each.label, given) for each, given in answers if "weizmann" in each.source], 85 / 90)
    score_falls(card, "Le2i", alarms, 0.95, 0.08)
    films = [(each, given) for each, given in answers if "jhmdb" in each.source]
    score(card, "JHMDB", [(each.label, given) for each, given in films if each.video.parent.name in JHMDB], 0.55, 0.15)
    handwork = [given for each, given in films if each.label in ("brush_hair", "pour", "shoot_gun")]
    exercises = sum(given in ("squat", "push-up", "pull-up", "jumping-jack") for given in handwork)
    card.share("JHMDB's hair brushing, pouring and aiming: called an exercise", exercises, len(handwork), at_most=0)
    return [(each.label, given) for each, given in answers if each.label in model.LABELS]


def write(recognizer: Recognizer, taught: Sequence[model.Taught], answers: Answers, data: Path) -> None:
    counts, totals = Counter(each.label for each in taught), Counter(true for true, _ in answers)
    correct = sum(true == given for true, given in answers)
    videos = sorted({each.video for each in model.labelled_video(data)})
    people = sorted({each.source.partition("/")[2] for each in taught if "weizmann" in each.source})
    trained = TrainedModel(
        recognizer,
        TrainingSummary(
            clips=len(taught),
            clips_per_label={label: counts[label] for label in (*recognizer.labels, BACKGROUND)},
            subjects=0,
            skipped_clips=0,
        ),
        CrossValidation(
            accuracy=correct / len(answers),
            correct=correct,
            total=len(answers),
            folds=len(FOLDS),
            grouped_by="room, source video or subject",
            optimistic=True,
            recall={label: answers.count((label, label)) / totals[label] for label in sorted(totals)},
            notes=["Real video only, and `unknown` counts as wrong. Le2i's people recur from room to room."],
        ),
        Provenance(
            clip_hashes=sorted({hashlib.sha256(each.read_bytes()).hexdigest() for each in videos}), subjects=people
        ),
    )
    write_built_in("everyday", trained)


def main(
    data: DataOption, write_model: bool = typer.Option(False, "--write"), cache: CacheOption = DEFAULT_CACHE
) -> None:
    card, recorder = Scorecard(), Recorder(model.METHOD, cache)
    recognizer = model.train(taught := model.gather(data, recorder))
    answers = never_trained_on(card, data, recorder, recognizer) + left_out(card, data, recorder)
    for label in model.LABELS:
        card.share(f"Recall of {label}", answers.count((label, label)), sum(true == label for true, _ in answers))
    if write_model:
        write(recognizer, taught, answers, data)
    card.finish()


if __name__ == "__main__":
    typer.run(main)
