"""How well the person finder finds and follows people, beside stock MediaPipe Pose.

make .venv-mediapipe/bin/python
ACTREC_TEST_DATA=... python -m benchmarks.people
"""

import csv
import subprocess
from collections import defaultdict
from enum import StrEnum
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import Annotated, NamedTuple

import cv2
import motmetrics
import numpy as np
import typer

from benchmarks.scorecard import DataOption, Scorecard
from pipeline.actors.person.finder import PersonFinder
from pipeline.actors.person.joints import MAIN
from pipeline.actors.view import Box, Pose, View
from pipeline.arrays import Array
from pipeline.video.clip import Clip
from pipeline.video.frame import FrameParameters

_ONE_PERSON = {"weizmann/*/*.avi": 5, "kth/*/*.avi": 3, "workouts/*/*.mp4": 4, "le2i/*/*.mp4": 12}
"""Videos of one person, and which of them are taken: every fifth, and so on."""


class Check(StrEnum):
    CROWD = "crowd"
    FALLS = "falls"
    NOBODY = "nobody"
    PEER = "peer"


class Sighting(NamedTuple):
    """A view without its frames, in displayed pixels."""

    actor: int
    box: Box
    size: float
    pose: Pose

    @classmethod
    def of(cls, view: View) -> "Sighting":
        assert view.pose
        scale = view.pair.frame.displayed_per_px
        pose = view.pose._replace(points=scale * view.pose.points)
        return cls(view.actor, Box(*(scale * edge for edge in view.box)), scale * view.size, pose)


def follow(path: Path) -> tuple[dict[float, list[Sighting]], float]:
    """Who was seen at the time of each frame, and the CPU time that the finder took."""
    tracker, cpu_s = PersonFinder().tracker(), 0.0
    seen: dict[float, list[Sighting]] = {}

    def keep(views: list[View]) -> None:
        for view in views:
            seen[view.time_s].append(Sighting.of(view))

    for frame in Clip(path).frames(FrameParameters(colour=True)):
        seen[frame.time_s], started_s = [], process_time()
        views = tracker.push(frame)
        cpu_s += process_time() - started_s
        keep(views)
    keep(tracker.flush())
    return seen, cpu_s


def score_crowd(data: Path, card: Scorecard) -> None:
    truth = np.loadtxt(data / "scenes/vtest_480x360_gt.txt", delimiter=",")
    matches = motmetrics.MOTAccumulator(auto_id=True)
    for number, people in enumerate(follow(data / "scenes/vtest_480x360.mp4")[0].values(), 1):
        rows = truth[truth[:, 0] == number]
        boxes = [Box(left, top, left + width, top + height) for left, top, width, height in rows[:, 2:6]]
        overlaps = np.array([_iou(box, person.box) for box in boxes for person in people])
        distances = np.where(overlaps >= 0.5, 1 - overlaps, np.nan).reshape(len(boxes), len(people))
        matches.update(rows[:, 1].astype(int), [person.actor for person in people], distances)
    targets = {"recall": 0.8, "precision": 0.9, "idf1": 0.7}
    scores = motmetrics.metrics.create().compute(matches, metrics=list(targets), return_dataframe=False)
    for name, target in targets.items():
        card.row(f"vtest at IoU 0.5: {name}", f"{scores[name]:.3f}", f"at least {target}", scores[name] >= target)


def score_falls(data: Path, card: Scorecard) -> None:
    """The stricter row asks for the very actor who was there when the fall began, so furniture cannot stand in."""
    with (data / "le2i/labels.csv").open(newline="", encoding="utf-8") as file:
        falls = [row for row in csv.DictReader(file) if row["label"] == "fall"]
    tracked, kept = 0, []
    for fall in falls:
        seen = follow(data / "le2i" / fall["path"])[0]
        last = _actors(seen, max(seen) - 1, max(seen))
        tracked += bool(last)
        if fall["start_s"]:
            kept.append(bool(last & _actors(seen, float(fall["start_s"]) - 0.5, float(fall["start_s"]))))
    card.share("Le2i falls with a track in the last second", tracked, len(falls), 0.95)
    card.share("  and under the same number as before the fall, where it is timed", sum(kept), len(kept))


def score_nobody(data: Path, card: Scorecard) -> None:
    for path in [data / "scenes/cars_no_people.mp4", *sorted(data.glob("faults/*/empty*"))]:
        seen = follow(path)[0]
        found = len(_actors(seen, 0, max(seen)))
        card.row(f"People in {path.relative_to(data)}", str(found), "none", not found)


def score_against_peer(data: Path, card: Scorecard, peer_python: Path) -> None:
    errors: dict[str, list[float]] = defaultdict(list)
    costs = {}
    follow(next(data.glob("weizmann/*/*.avi")))  # Loads the networks and the kernels.
    for pattern, step in _ONE_PERSON.items():
        name, paths = pattern.partition("/")[0], sorted(data.glob(pattern))[::step]
        costs[name] = np.zeros(3)
        for path, peer in zip(paths, run_peer(peer_python, paths), strict=True):
            seen, cpu_s = follow(path)
            costs[name] += cpu_s, float(peer["cpu_s"]), max(seen)
            for time_s, people in seen.items():
                index = np.abs(peer["times_s"] - time_s).argmin()
                joints = [joint for joint in MAIN if peer["visibility"][index, joint] > 0.5]
                if len(people) == 1 and joints:
                    offsets = people[0].pose.points[joints] - peer["points"][index, joints]
                    errors[name] += (np.hypot(*offsets.T) / people[0].size).tolist()
    for name, (ours_s, theirs_s, video_s) in costs.items():
        card.row(f"{name}: joints from MediaPipe's, median", f"{np.median(errors[name]):.1%}")
        figure = f"{1000 * ours_s / video_s:.0f} to {1000 * theirs_s / video_s:.0f} ({ours_s / theirs_s:.2f})"
        card.row(f"{name}: CPU ms per second of video, to MediaPipe's", figure)
    error = float(np.median(np.concatenate(list(errors.values()))))
    ours_s, theirs_s, _ = np.sum(list(costs.values()), axis=0)
    card.row("Joints from MediaPipe's, median, in body heights", f"{error:.1%}", "at most 3%", error <= 0.03)
    card.row("CPU time, to MediaPipe's", f"{ours_s / theirs_s:.2f}", "at most 0.25", ours_s <= 0.25 * theirs_s)


def run_peer(python: Path, paths: list[Path]) -> list[dict[str, Array]]:
    with TemporaryDirectory() as folder:
        output, script = Path(folder, "poses.npz"), Path(__file__).with_name("mediapipe_peer.py")
        peer = subprocess.run([python, "-P", script, output, *paths], capture_output=True, text=True)
        if peer.returncode:
            raise RuntimeError(f"MediaPipe failed:\n{peer.stderr}")
        with np.load(output) as arrays:
            names = "times_s", "points", "visibility", "cpu_s"
            return [{name: arrays[f"{index}/{name}"] for name in names} for index in range(len(paths))]


def _actors(seen: dict[float, list[Sighting]], start_s: float, end_s: float) -> set[int]:
    return {person.actor for time_s, people in seen.items() if start_s <= time_s <= end_s for person in people}


def _iou(one: Box, other: Box) -> float:
    shared = one.overlap(other)
    return shared / (one.area + other.area - shared)


def main(
    data: DataOption,
    only: Annotated[list[Check] | None, typer.Option(help="Run these checks alone.")] = None,
    peer_python: Annotated[Path, typer.Option(help="An interpreter that has MediaPipe.")] = Path(
        ".venv-mediapipe/bin/python"
    ),
) -> None:
    checks, card = only or list(Check), Scorecard()
    if Check.PEER in checks and not peer_python.exists():
        raise typer.BadParameter(f"There is no {peer_python}. Run: make .venv-mediapipe/bin/python")
    cv2.setNumThreads(1)
    for check, score in ((Check.CROWD, score_crowd), (Check.FALLS, score_falls), (Check.NOBODY, score_nobody)):
        if check in checks:
            score(data, card)
    if Check.PEER in checks:
        score_against_peer(data, card, peer_python)
    card.finish()


if __name__ == "__main__":
    typer.run(main)
