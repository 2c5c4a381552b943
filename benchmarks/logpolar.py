"""Every figure in docs/methods/fuzzy-logpolar.md: both parameter sets on Weizmann, and what each departure is worth.

ACTREC_TEST_DATA=... python -m benchmarks.logpolar
"""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import typer

from benchmarks.scorecard import DataOption, Scorecard
from pipeline.learning.datasets import open_dataset
from pipeline.learning.evaluation import evaluate_method
from pipeline.methods import create_method
from pipeline.methods.recipes import RECIPES

_TARGET = 86 / 90
_NAME = "fuzzy-logpolar"
_PRESET = RECIPES[_NAME].presets["paper"]
PAPER = {"frames": _PRESET["frames"], "linear-svm": _PRESET["linear-svm"], **_PRESET[_NAME]}


def _undone(stage: str, *fields: str) -> dict[str, Any]:
    """The default parameters, but for these fields of a stage, which are the paper's."""
    return {stage: {field: PAPER[stage][field] for field in fields}}


def _restored(*stages: str) -> dict[str, Any]:
    return {stage: PAPER[stage] for stage in stages}


VARIANTS: Mapping[str, Mapping[str, Any]] = {
    "Default": {},
    "Paper": PAPER,
    "Paper, eq. 8 as max": {**PAPER, "dissimilarity": "max"},
    "Paper, eq. 8 as sum": {**PAPER, "dissimilarity": "sum"},
    "The paper's keypoints": _restored("picture", "keypoints"),
    "The frame, not its change": _undone("picture", "change"),
    "Strict scale selection": _undone("keypoints", "peak_share"),
    "Grid on the keypoints": _undone("grid", "on_actor", "inner_radius", "outer_radius"),
    "Round grid": _undone("grid", "stretch"),
    "Hard bins": _undone("grid", "fuzzy_bins"),
    "No edge directions": _undone("grid", "oriented"),
    "Equal keypoints": _undone("grid", "weighted"),
    "The paper's frame rate and slices": _restored("frames", "slices"),
    "Eq. 8 as arg max": _restored("dissimilarity"),
    "The paper's SVM input": _restored("weights", "linear-svm"),
    **{f"No {part}": {"weights": {part: 0}} for part in ("pose", "covariation", "rhythm", "travel", "order")},
}


def main(data: DataOption) -> None:
    card = Scorecard()
    with open_dataset(data / "weizmann") as weizmann:
        for name, parameters in VARIANTS.items():
            own = {stage: values for stage, values in parameters.items() if stage not in _PRESET}
            others = {part: values for part, values in parameters.items() if part in _PRESET}
            method = create_method(_NAME, settings={**others, _NAME: own})
            with tempfile.TemporaryDirectory() as cache:
                report = evaluate_method(weizmann, method, "leave-one-subject-out", cache=Path(cache)).report
                target = None if parameters else _TARGET
                card.share(f"{name}: leave-one-subject-out", report.correct, report.total, target)
                report = evaluate_method(weizmann, method, "one-shot", cache=Path(cache)).report
                card.share(f"{name}: one-shot", report.correct, report.total)
    card.finish()


if __name__ == "__main__":
    typer.run(main)
