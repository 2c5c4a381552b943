"""Accuracy and training time on Weizmann, and accuracy on rendered classes that differ only by side or by order.

ACTREC_TEST_DATA=... python -m benchmarks.accuracy
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from time import perf_counter

import typer

from benchmarks.scorecard import DataOption, Scorecard
from pipeline.learning.datasets import Dataset, LabelledClip, open_dataset
from pipeline.learning.evaluation import evaluate_method
from pipeline.methods import FALLBACK_METHOD, create_method
from rendering import Facing, render_clip, write_video

Variant = tuple[str, Facing | None]

SIDE_PAIRS: list[Variant] = [
    ("wave-left-hand", None),
    ("wave-right-hand", None),
    ("walk", "left"),
    ("walk", "right"),
    ("kick", "left"),
    ("kick", "right"),
]
ORDER_PAIRS: list[Variant] = [
    ("sit-down", None),
    ("stand-up", None),
    ("raise-then-lower", None),
    ("lower-then-raise", None),
]


def render_classes(folder: Path, variants: list[Variant], subjects: Iterable[int]) -> Dataset:
    """Labels are numbers, so that nothing but the video tells training that two classes are twins."""
    clips = []
    for subject in subjects:
        for label, (action, facing) in enumerate(variants):
            name = f"{label}/{subject}.mp4"
            path = write_video(folder / name, render_clip(action, subject=subject, facing=facing))
            clips.append(LabelledClip(path, name, str(label), str(subject)))
    return Dataset(tuple(clips))


def main(data: DataOption) -> None:
    card, method = Scorecard(), create_method(FALLBACK_METHOD)
    with open_dataset(data / "weizmann") as weizmann:
        report = evaluate_method(weizmann, method, "leave-one-subject-out").report
        card.share("Weizmann, leave-one-subject-out", report.correct, report.total, 88 / 90)
        report = evaluate_method(weizmann, method, "one-shot").report
        card.share("Weizmann, one-shot", report.correct, report.total, 0.85)
    for name, variants in (("left/right", SIDE_PAIRS), ("time-reversed", ORDER_PAIRS)):
        with tempfile.TemporaryDirectory() as folder:
            pairs = render_classes(Path(folder), variants, range(100, 108))
            report = evaluate_method(pairs, method, "leave-one-subject-out").report
            card.share(f"Rendered {name} pairs, leave-one-subject-out", report.correct, report.total, 0.95)
            report = evaluate_method(pairs, method, "one-shot").report
            card.share(f"Rendered {name} pairs, one-shot", report.correct, report.total)
    with tempfile.TemporaryDirectory() as store:
        started_s = perf_counter()
        command = [
            sys.executable,
            "-m",
            "service",
            "train",
            str(data / "weizmann"),
            "--method=motion-fisher",
            "--name",
            "timed",
            "--store",
            store,
        ]
        subprocess.run(command, check=True, capture_output=True)
        elapsed_s = perf_counter() - started_s
    card.row("`actrec train` on Weizmann, with cross-validation", f"{elapsed_s:.1f} s", "under 30 s", elapsed_s < 30)
    card.finish()


if __name__ == "__main__":
    typer.run(main)
