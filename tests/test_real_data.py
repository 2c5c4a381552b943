"""The headline targets, on real video. They are skipped without it."""

import pytest
import typer

from benchmarks import robustness, timelines
from benchmarks.scorecard import Scorecard
from pipeline.learning.datasets import open_dataset
from pipeline.learning.evaluation import evaluate_method
from pipeline.methods import create_method


def test_weizmann_leaving_one_subject_out(real_data):
    with open_dataset(real_data / "weizmann") as weizmann:
        report = evaluate_method(weizmann, create_method("motion-fisher"), "leave-one-subject-out").report
    assert (report.total, report.optimistic) == (90, False)
    assert report.correct >= 89


def test_the_built_in_model_on_another_camera(real_data):
    card, model = Scorecard(), robustness.built_in_model()
    robustness.kth(card, model, real_data)
    robustness.no_labels(card, model, real_data)
    timelines.untrimmed_kth(card, real_data)
    with pytest.raises(typer.Exit) as finished:
        card.finish()
    assert finished.value.exit_code == 0
