"""The default method, on rendered people."""

from functools import cache

import cv2
import pytest

from pipeline.errors import DatasetError
from pipeline.learning.datasets import open_dataset
from pipeline.learning.examples import extract_example
from pipeline.learning.fitting import fit
from pipeline.learning.training import train
from pipeline.methods import create_method, methods_for
from pipeline.recognition.clip import recognize
from pipeline.recognition.recognizer import Model
from pipeline.results import ModelInfo
from pipeline.timeline.whole_video import build_timeline
from pipeline.video.clip import Clip
from rendering import Actor, Scene, encode_video, render_clip, write_video
from rendering.background import render_background

METHOD = create_method("pose-motion")
NEW = 7
"""A subject that no model here is trained on."""
FILMING = {"width": 240, "height": 180, "fps": 12.5}
POSTURES = {"standing": [("stand", 0, 1.6)], "sitting": [("sit-down", -3, -1), ("stand-up", 9, 10)]}
MOVEMENTS = ["wave-left-hand", "wave-right-hand", "sit-down", "stand-up", "walk"]


def pictures(label, subject):
    if label in POSTURES:
        return [Scene([Actor(POSTURES[label], subject=subject)], background=subject, **FILMING).frame(0)] * 16
    return list(render_clip(label, subject=subject, duration_s=1.6, **FILMING))


def clip(frames):
    return Clip(encode_video(frames, fps=FILMING["fps"]))


@cache
def example(label, subject):
    return extract_example(clip(pictures(label, subject)), METHOD)


def taught(actions):
    """`actions` has the rendered action of each label."""
    labels, subjects = zip(*((label, subject) for label in actions for subject in range(2)), strict=True)
    examples = [example(actions[label], subject) for label, subject in zip(labels, subjects, strict=True)]
    return Model(ModelInfo(name="m", version=1, method=METHOD.name), fit(METHOD, examples, labels, subjects))


def ball(step_x, step_y, *, seed=0):
    backdrop = render_background(240, 180, seed)
    centres = [(60 + step_x * index, 40 + step_y * index) for index in range(20)]
    return [cv2.circle(backdrop.copy(), centre, 22, (20, 20, 160), -1) for centre in centres]


@pytest.fixture(scope="module")
def model():
    return taught({label: label for label in [*POSTURES, *MOVEMENTS]})


@pytest.mark.parametrize("label", [*POSTURES, *MOVEMENTS])
def test_still_postures_sides_and_directions_are_told_apart(model, label):
    assert recognize(clip(pictures(label, NEW)), model).label == label


def test_a_taught_action_is_left_out_of_the_shipped_negatives(model):
    assert "walk" in model.recognizer.method.ordinary_activity.left_out
    unnamed = taught({"x": "walk"})
    assert "walk" in unnamed.recognizer.method.ordinary_activity.left_out
    assert [recognize(clip(pictures(each, NEW)), unnamed).label for each in ("walk", "standing")] == ["x", None]


def test_a_wave_is_known_behind_a_table(model):
    frames = pictures("wave-left-hand", NEW)
    for frame in frames:
        frame[118:] = (60, 90, 130)
    assert recognize(clip(frames), model).label == "wave-left-hand"


def test_motion_with_nobody_in_it_is_unknown_and_an_empty_room_is_no_motion(model):
    answer = recognize(clip(ball(6, 0)), model)
    assert (answer.status, answer.best_match, answer.scores, answer.actions) == ("unknown", None, {}, [])
    assert build_timeline(clip(ball(6, 0)), model).segments == []
    assert recognize(clip(ball(0, 0)), model).status == "no_motion"


def test_a_brief_action_outranks_the_rest_of_a_long_clip():
    model = taught({"normal": "standing", "wave": "wave-left-hand"})
    script = [("stand", 0, 5), ("wave-left-hand", 5, 6.6), ("stand", 6.6, 10)]
    answer = recognize(clip(Scene([Actor(script, subject=NEW)], **FILMING)), model)
    assert (answer.label, answer.best_match, next(iter(answer.scores))) == ("wave",) * 3
    assert [each.label for each in answer.actions] == ["normal", "wave", "normal"]
    assert [answer.actions[1].start_s, answer.actions[1].end_s] == pytest.approx([5, 6.6], abs=1.2)


def test_clips_without_people_fall_back_unless_the_method_was_named(tmp_path, quick):
    for label, steps in {"roll": (6, 0), "drop": (0, 5)}.items():
        write_video(tmp_path / label / "a.mp4", ball(*steps), fps=FILMING["fps"])
    with open_dataset(tmp_path) as dataset:
        training = train(dataset, methods_for(None)[0], **quick)
        with pytest.raises(DatasetError, match="None of the dataset's clips can be used"):
            train(dataset, METHOD, **quick)
    assert (training.model.recognizer.method.name, training.skipped) == ("motion-fisher", [])
    assert training.notes[0].endswith("in many of the clips, so the method is motion-fisher.")
