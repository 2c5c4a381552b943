from functools import cache

import numpy as np
import pytest

from pipeline.features.interface import DataSize
from pipeline.learning.calibration import calibrate
from pipeline.learning.examples import extract_example
from pipeline.learning.fitting import fit
from pipeline.learning.mirroring import mirrorable
from pipeline.methods import create_method
from pipeline.video.clip import Clip
from rendering import encode_video, render_clip

METHOD = create_method("motion-fisher")


@cache
def example(action, subject, facing=None):
    return extract_example(Clip(encode_video(render_clip(action, subject=subject, facing=facing))), METHOD)


def teach(classes, subjects):
    rows = [
        (example(action, s, facing), label, str(s)) for label, (action, facing) in classes.items() for s in subjects
    ]
    return fit(METHOD.resolve(DataSize(len(rows), len(classes))), *zip(*rows, strict=True))


@pytest.mark.parametrize("subjects", [[0], [0, 1, 2]])
@pytest.mark.parametrize(
    "pair",
    [
        (("wave-left-hand", None), ("wave-right-hand", None)),
        (("walk", "left"), ("walk", "right")),
        (("sit-down", None), ("stand-up", None)),
        (("raise-then-lower", None), ("lower-then-raise", None)),
    ],
    ids=lambda pair: pair[0][0],
)
def test_classes_that_differ_only_by_side_or_order_stay_apart(pair, subjects):
    classes = dict(zip("ab", pair, strict=True))
    recognizer = teach(classes, subjects)
    for label, (action, facing) in classes.items():
        assert [recognizer.judge_runs(example(action, s, facing).runs).best_match for s in (3, 4)] == [label] * 2


def test_an_action_taught_one_way_is_known_the_other_way():
    recognizer = teach({"walk": ("walk", "right"), "kick": ("kick", "left")}, [0])
    assert recognizer.judge_runs(example("walk", 3, "left").runs).label == "walk"
    assert recognizer.judge_runs(example("kick", 3, "right").runs).label == "kick"


@pytest.mark.parametrize("subjects", [[0], [0, 1, 2]])
def test_a_model_of_one_action_says_that_action_or_unknown(subjects):
    recognizer = teach({"walk": ("walk", "right")}, subjects)
    assert recognizer.judge_runs(example("walk", 3, "left").runs).label == "walk"
    for other in ("sit-down", "wave-left-hand", "raise-then-lower"):
        assert recognizer.judge_runs(example(other, 3).runs).status == "unknown"


@pytest.mark.parametrize(
    ("labels", "is_mirrored"),
    [
        (["turnLeft", "Right hand", "step_left", "LEFT-HOOK", "left the room by the right door"], False),
        (["upright", "leftover", "left the room", "Left_home", "person left", "has-left", "sits right away"], True),
    ],
)
def test_a_label_that_names_a_side_is_never_mirrored(labels, is_mirrored):
    vectors = np.eye(len(labels))
    assert mirrorable(labels, np.arange(len(labels)), vectors, vectors).tolist() == [is_mirrored] * len(labels)


def test_confidence_between_known_classes_matches_how_often_the_best_is_right():
    random = np.random.default_rng(0)
    classes = random.integers(3, size=4000)
    is_own = classes[:, None] == np.arange(3)
    logits = is_own + random.normal(0, 0.7, is_own.shape)
    calibration, _ = calibrate(logits, np.where(is_own, 0.7, 0.2), classes, clips=4000, usual_similarity=0.5)
    confidences = [calibration.probabilities(row, np.ones(3)).max() for row in logits]
    assert np.mean(confidences) == pytest.approx(np.mean(logits.argmax(axis=1) == classes), abs=0.02)
    assert calibration.probabilities(np.array([5.0, 0, 0]), np.full(3, 0.2)).max() < 0.1


def test_sides_stay_apart_when_only_some_of_a_large_set_is_compared(monkeypatch):
    monkeypatch.setattr("pipeline.learning.fitting._COMPARED_CLIPS", 5)
    sides = {"a": ("walk", "left"), "b": ("walk", "right")}
    recognizer = teach(sides, range(5))
    for label, (action, facing) in sides.items():
        verdict = recognizer.judge_runs(example(action, 5, facing).runs)
        assert (verdict.label, verdict.confidence > 0.9) == (label, True)
