"""`pose-motion` taught from a few clips: accuracy beside stock MediaPipe Pose with an SVM, unknown actions, and events.

    ACTREC_TEST_DATA=... python -m benchmarks.few_shot [--only accuracy] [--peer .venv-mediapipe/bin/python]

No model is trained on the ordinary activity of the room, or the fold of films, that it is tested on.
"""

import subprocess
from collections.abc import Iterator, Sequence
from enum import StrEnum
from itertools import product
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.everyday import footage
from benchmarks.everyday.footage import Labelled, read_rows
from benchmarks.recordings import DEFAULT_CACHE, CacheOption, Recorder
from benchmarks.robustness import KTH_LABELS, kth_sequences
from benchmarks.scorecard import DataOption, Scorecard
from benchmarks.timelines import busy_script, overlap
from pipeline.actors.person.joints import MAIN, MIRRORED
from pipeline.arrays import Floats
from pipeline.features.pooling import pool_statistics
from pipeline.learning.fitting import fit
from pipeline.learning.negatives import Unannotated
from pipeline.methods import create_method
from pipeline.recognition.recognizer import Recognizer
from rendering import Actor, Scene, render_clip, write_video

Split = tuple[list[Labelled], list[Labelled]]
"""The clips to train on, and those to test on."""

RARE_ACTIONS = {"wave-left-hand": 71, "jump-in-place": 72, "kick": 73}
"""Each with the seed of its scene."""


class Part(StrEnum):
    ACCURACY = "accuracy"
    UNKNOWN = "unknown"
    FALLS = "falls"
    RARE = "rare"


def teach(recorder: Recorder, clips: Sequence[Labelled], *without: str, annotated: bool = False) -> Recognizer:
    """With `annotated`, the clips are stretches of longer videos."""
    method = create_method("pose-motion", settings={"ordinary_activity": {"without_sources": without}})
    seen = [(each, example) for each in clips if (example := recorder[each.video].example(each.stretch)).runs]
    rest = [Unannotated(recorder[each.video].example(), [each.stretch]) for each in clips] if annotated else []
    labels, groups = [each.label for each, _ in seen], [each.source for each, _ in seen]
    return fit(method, [example for _, example in seen], labels, groups, rest)


def by_subject(table: Path, *, one_shot: bool = True) -> list[Split]:
    clips = [Labelled(table.parent / row["path"], row["label"], row["subject"]) for row in read_rows(table)]
    splits = [
        ([each for each in clips if each.source == subject], [each for each in clips if each.source != subject])
        for subject in sorted({each.source for each in clips})
    ]
    return splits if one_shot else [(others, own) for own, others in splits]


def across_cameras(table: Path) -> list[Split]:
    """Each of the three trials is tested from one camera, by a model of the other trials from the other camera."""
    rows = [(row["camera"], row["path"].split("_")[-2], row["path"], row["label"]) for row in read_rows(table)]

    def clips(camera: str, trial: str, *, same: bool) -> list[Labelled]:
        chosen = (row for row in rows if (row[0] == camera) == same == (row[1] == trial))
        return [Labelled(table.parent / path, label, own_trial) for _, own_trial, path, label in chosen]

    pairs = sorted({row[:2] for row in rows})
    return [(clips(*pair, same=False), clips(*pair, same=True)) for pair in pairs]


def accuracy(card: Scorecard, data: Path, recorder: Recorder, peer: Path | None) -> None:
    protocols = [
        ("Workouts, three clips each", by_subject(data / "workouts/few-shot.csv"), 0.97, 0.85),
        ("JHMDB, three clips each", by_subject(data / "jhmdb/few-shot.csv"), 0.48, None),
        ("Weizmann, one-shot", by_subject(data / "weizmann/labels.csv"), 0.95, 0.946),
        ("Weizmann, leave-one-subject-out", by_subject(data / "weizmann/labels.csv", one_shot=False), 89 / 90, 0.99),
        ("UP-Fall, from one camera to the other", across_cameras(data / "upfall/labels.csv"), 0.85, None),
    ]
    for name, splits, best_target, recognized_target in protocols:
        recorder.record([each.video for split in splits for side in split for each in side])
        verdicts = []
        for train, test in splits:
            recognizer = teach(recorder, train, *(["jhmdb"] if "JHMDB" in name else []))
            # As `actrec evaluate` does, each clip is judged as a whole.
            runs = ((each.label, recorder[each.video].example().runs) for each in test)
            verdicts += [(label, recognizer.judge_runs(own) if own else None) for label, own in runs]
        for field, target in (("best_match", best_target), ("label", recognized_target)):
            right = sum(getattr(verdict, field, None) == label for label, verdict in verdicts)
            card.share(
                f"{name}: {'recognized rightly' if field == 'label' else 'best match'}", right, len(verdicts), target
            )
        if peer:
            card.share(
                "    MediaPipe and an SVM, best match", _peer_right(splits, peer, recorder.folder), len(verdicts)
            )


def _peer_right(splits: Sequence[Split], python: Path, cache: Path) -> int:
    """Mean, spread and trend of the joints in metres, and their speed, with mirrored copies, in an RBF SVM."""
    videos = sorted({each.video for split in splits for side in split for each in side})
    if not (poses := cache / f"mediapipe-{videos[0].parents[1].name}.npz").exists():
        subprocess.run(
            [python, "-P", Path(__file__).with_name("mediapipe_peer.py"), poses, *videos],
            check=True,
            capture_output=True,
        )
    with np.load(poses) as stored:
        found = {video: stored[f"{index}/world"] for index, video in enumerate(videos)}
    found = {video: seen for video, world in found.items() if len(seen := world[~np.isnan(world[:, 0, 0])]) > 1}

    def describe(world: Floats) -> Floats:
        joints = world[:, MAIN].reshape(len(world), -1)
        return np.concatenate(
            [*pool_statistics(joints), joints.std(axis=0), np.abs(np.diff(joints, axis=0)).mean(axis=0)]
        )

    right = 0
    for train, test in splits:
        seen_train, seen_test = ([each for each in side if each.video in found] for side in (train, test))
        worlds = [
            copy for each in seen_train for copy in (found[each.video], found[each.video][:, MIRRORED] * (-1, 1, 1))
        ]
        machine = make_pipeline(StandardScaler(), SVC(C=10, class_weight="balanced"))
        machine.fit(list(map(describe, worlds)), np.repeat([each.label for each in seen_train], 2))
        right += sum(machine.predict([describe(found[each.video])])[0] == each.label for each in seen_test)
    return right


def unknown(card: Scorecard, data: Path, recorder: Recorder) -> None:
    others = {
        "JHMDB's other actions": [each for each in footage.jhmdb(data) if each.label != "pull-up"],
        "Le2i's videos": le2i_videos(data),
    }
    for name, clips in others.items():
        recorder.record([each.video for each in clips])
        labelled = []
        for (train, _), source in product(
            by_subject(data / "workouts/few-shot.csv"), sorted({c.source for c in clips})
        ):
            recognizer = teach(recorder, train, source)
            labelled += [
                bool(recorder[each.video].verdict(recognizer).label) for each in clips if each.source == source
            ]
        card.share(f"The workouts models on {name}: given a label", sum(labelled), len(labelled), at_most=0.05)

    weizmann = footage.weizmann(data)
    recognizer, sequences = (
        teach(recorder, weizmann),
        kth_sequences(data, *KTH_LABELS, "boxing", "handclapping", "jogging"),
    )
    recorder.record([each.path for each in sequences])
    answers = [
        (each.label, recorder[each.path].verdict(recognizer, (each.start_s or 0, each.end_s or 0)).label)
        for each in sequences
    ]
    right = [answer == KTH_LABELS[label] for label, answer in answers if label in KTH_LABELS]
    card.share("A Weizmann model on KTH walking, running and waving: right", sum(right), len(right), 0.99)
    for names, target in ((("boxing", "handclapping"), 0.896), (("boxing", "handclapping", "jogging"), 0.677)):
        refused = [answer is None for label, answer in answers if label in names]
        card.share(f"    on {', '.join(names)}: not recognized", sum(refused), len(refused), target)
    is_known, confidences = zip(*_withheld(recorder, weizmann), strict=True)
    area = roc_auc_score(is_known, confidences)
    card.row("A class and a third of the subjects withheld: AUROC", f"{area:.3f}", "at least 0.961", area >= 0.961)


def _withheld(recorder: Recorder, clips: Sequence[Labelled]) -> Iterator[tuple[bool, float]]:
    subjects = sorted({each.source for each in clips})
    for third, label in product(range(3), sorted({each.label for each in clips})):
        test = [each for each in clips if each.source in subjects[third::3]]
        recognizer = teach(recorder, [each for each in clips if each not in test and each.label != label])
        yield from ((each.label != label, recorder[each.video].verdict(recognizer).confidence or 0) for each in test)


def le2i_videos(data: Path) -> list[Labelled]:
    rows = read_rows(data / "le2i/labels.csv")
    return [Labelled(data / "le2i" / row["path"], row["label"], footage.le2i_room(row["subject"])) for row in rows]


def falls(card: Scorecard, data: Path, recorder: Recorder) -> None:
    videos, alarms = le2i_videos(data), []
    recorder.record([each.video for each in videos])
    annotated = [row for row in read_rows(data / "le2i/labels.csv") if row["start_s"]]
    for room, draw in product(("coffee", "home"), range(3)):
        rows = [row for row in annotated if row["subject"] == room]
        drawn = (rows[index] for index in np.random.default_rng(draw).choice(len(rows), 5, replace=False))
        taught = [
            Labelled(data / "le2i" / r["path"], "fall", r["path"], (float(r["start_s"]), float(r["end_s"])))
            for r in drawn
        ]
        for source in sorted({each.source for each in videos} - {footage.le2i_room(room)}):
            recognizer, tested = (
                teach(recorder, taught, source, annotated=True),
                [v for v in videos if v.source == source],
            )
            alarms += [
                (v.label == "fall", any(span.label for span in recorder[v.video].spans(recognizer))) for v in tested
            ]
    found, false = ([alarm for is_fall, alarm in alarms if is_fall == kind] for kind in (True, False))
    card.share("Five Le2i falls from one room, in the others: falls found", sum(found), len(found), 0.85)
    card.share("    fall-free videos with an alarm", sum(false), len(false), at_most=0.15)


def rare_action(card: Scorecard, recorder: Recorder, action: str, seed: int) -> None:
    """The model knows this action alone, from five one-second clips of other figures."""
    folder, script = recorder.folder / f"rare-{action}-{seed}", busy_script(action, seed)
    clips = [Labelled(folder / f"{subject}.mp4", action, str(subject)) for subject in range(5)]
    if not (video := folder / "scene.mp4").exists():
        for subject, clip in enumerate(clips):
            write_video(clip.video, render_clip(action, subject=subject, duration_s=1))
        write_video(video, Scene([Actor(script, subject=seed, x=0.25)], width=240, height=144, background=seed))
    recorder.record([video, *(each.video for each in clips)])
    spans = [span for span in recorder[video].spans(teach(recorder, clips)) if span.label]
    overlaps = np.array(
        [[overlap(span, step.start_s, step.end_s) for span in spans] for step in script if step.action == action]
    )
    card.share(
        f"A one-second {action} in ten minutes: found", int((overlaps >= 0.3).any(axis=1).sum()), len(overlaps), 0.9
    )
    false = int((overlaps < 0.3).all(axis=0).sum())
    card.row("    false events", str(false), "at most 1", false <= 1)


def main(
    data: DataOption,
    only: list[Part] | None = None,
    peer: Annotated[Path | None, typer.Option(help="The Python of an environment with MediaPipe.")] = None,
    cache: CacheOption = DEFAULT_CACHE,
) -> None:
    card, recorder, parts = Scorecard(), Recorder(create_method("pose-motion"), cache), only or list(Part)
    if Part.ACCURACY in parts:
        accuracy(card, data, recorder, peer)
    if Part.UNKNOWN in parts:
        unknown(card, data, recorder)
    if Part.FALLS in parts:
        falls(card, data, recorder)
    for action, seed in RARE_ACTIONS.items() if Part.RARE in parts else ():
        rare_action(card, recorder, action, seed)
    card.finish()


if __name__ == "__main__":
    typer.run(main)
