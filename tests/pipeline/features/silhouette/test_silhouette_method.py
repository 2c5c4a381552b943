from io import BytesIO

import cv2
import numpy as np
import pytest
from PIL import Image

from pipeline.errors import InputError
from pipeline.explanation import explain
from pipeline.learning.examples import extract_example
from pipeline.learning.fitting import fit
from pipeline.methods import create_method
from pipeline.recognition.clip import recognize
from pipeline.recognition.recognizer import Model
from pipeline.results import ModelInfo
from pipeline.store import ModelStore
from pipeline.video.clip import Clip
from rendering import encode_video, render_clip

NAME = "silhouette-hausdorff"
ACTIONS = ["walk", "run", "jumping-jack", "wave-two-hands", "sit-down", "stand-up"]


def clip(action, change=lambda picture: picture, *, subject=1, **options):
    scene = render_clip(action, subject=subject, **options)
    return Clip(encode_video(map(change, scene), fps=scene.fps))


def masks_clip(action, subject):
    scene = render_clip(action, subject=subject)
    masks = (scene.masks(index / 25)[0] for index in range(len(scene)))
    return Clip(encode_video(np.dstack([mask * np.uint8(255)] * 3) for mask in masks))


def teach(clips, preset=None):
    method = create_method(NAME, preset)
    examples = [extract_example(each, method) for each in clips.values()]
    recognizer = fit(method, examples, list(clips), ["one"] * len(clips))
    return Model(ModelInfo(name="taught", version=1, method=NAME), recognizer)


@pytest.fixture(scope="module")
def one_shot():
    return teach({action: clip(action, subject=0) for action in ACTIONS})


@pytest.mark.parametrize("action", ACTIONS)
def test_one_clip_per_class_recognizes_another_person(one_shot, action):
    answer = recognize(clip(action), one_shot)
    assert (answer.label, answer.score_type) == (action, "hausdorff")
    assert list(answer.scores.values()) == sorted(answer.scores.values())
    assert set(answer.scores) == set(ACTIONS)


@pytest.mark.parametrize("action", ["walk", "wave-two-hands"])
@pytest.mark.parametrize(
    "options",
    [{"fps": 10}, {"fps": 60}, {"width": 400, "height": 300, "actor_height": 0.25}, {"change": np.fliplr}],
    ids=["10 fps", "60 fps", "small actor", "mirrored"],
)
def test_the_answer_holds_on_another_camera(one_shot, action, options):
    assert recognize(clip(action, **options), one_shot).best_match == action


@pytest.mark.parametrize("action", ["walk", "wave-two-hands"])
def test_the_answer_holds_under_shake(one_shot, action):
    random = np.random.default_rng(0)

    def shake(picture):
        matrix = np.column_stack([np.eye(2), random.uniform(-2.9, 2.9, 2)])
        return cv2.warpAffine(picture, matrix, (180, 144), borderMode=cv2.BORDER_REFLECT)

    assert recognize(clip(action, shake), one_shot).best_match == action


def test_half_a_second_is_enough(one_shot):
    assert recognize(clip("run", duration_s=0.5), one_shot).best_match == "run"


def test_a_panning_camera_gets_finite_distances(one_shot):
    scene = render_clip("walk", width=400, duration_s=3)
    frames = (picture[:, 3 * index : 3 * index + 160] for index, picture in enumerate(scene))
    scores = recognize(Clip(encode_video(frames)), one_shot).scores
    assert np.isfinite([scores[action] for action in ACTIONS]).all()


@pytest.mark.parametrize("preset", [None, "paper"])
def test_binary_masks_train_and_are_recognized(preset):
    actions = ["walk", "jumping-jack", "wave-left-hand"]
    model = teach({action: masks_clip(action, 0) for action in actions}, preset)
    assert [recognize(masks_clip(action, 1), model).best_match for action in actions] == actions


def test_a_model_of_raw_video_reads_masks(one_shot):
    assert recognize(masks_clip("wave-two-hands", 1), one_shot).label == "wave-two-hands"


def test_a_single_class_is_that_or_unknown():
    model = teach({"walk": clip("walk", subject=0)})
    assert recognize(clip("walk"), model).label == "walk"
    assert recognize(clip("wave-two-hands"), model).status == "unknown"


def test_motion_too_faint_for_a_silhouette_is_no_motion(one_shot):
    frames = np.full((40, 144, 180, 3), 120, np.uint8)
    for index, picture in enumerate(frames):
        picture[40:110, 20 + 3 * index :][:, :20] = 135
    answer = recognize(Clip(encode_video(frames)), one_shot)
    assert (answer.status, answer.scores) == ("no_motion", {})


@pytest.mark.parametrize("preset", [None, "paper"])
def test_an_explanation_has_the_same_verdict_and_a_picture(preset):
    model = teach({"walk": clip("walk", subject=0)}, preset)
    explanation = explain(clip("walk"), model)
    assert explanation.recognition.scores == recognize(clip("walk"), model).scores
    with Image.open(BytesIO(explanation.png)) as picture:
        assert picture.height > 600


def test_the_built_in_model_has_the_default_parameters_and_knows_a_rendered_walk(tmp_path):
    store = ModelStore(tmp_path)
    model = store.load(store.resolve("basic-actions-silhouette"))
    assert model.recognizer.method.model_dump() == create_method(NAME).model_dump()
    assert recognize(clip("walk"), model).best_match == "walk"


@pytest.mark.parametrize("edges", [{"cells": 30}, {"orientations": 3}])
def test_a_grid_that_cannot_be_divided_or_mirrored_is_refused(edges):
    with pytest.raises(InputError, match="must"):
        create_method(NAME, settings={"silhouette-edges": {"edges": edges}})
