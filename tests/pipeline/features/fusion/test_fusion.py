"""Everything around the network, with a thumbnail of each crop standing in for it."""

import cv2
import numpy as np
import pytest

from pipeline.features.xclip.method import VideoEmbedding, unit_length
from pipeline.learning.examples import Example, extract_example
from pipeline.learning.fitting import fit
from pipeline.methods.fusion.method import Fusion
from pipeline.methods.fusion.weighting import choose_share
from pipeline.video.clip import Clip

EMBEDDING = VideoEmbedding(token_length=96)
FUSION = Fusion(embedding=EMBEDDING)


@pytest.fixture(autouse=True)
def spans(monkeypatch):
    lengths = []

    def describe(self, crops):
        lengths.append(len(crops))
        return np.stack([cv2.resize(crop, (8, 8), interpolation=cv2.INTER_AREA).ravel() for crop in crops], dtype="f2")

    monkeypatch.setattr(VideoEmbedding, "describe", describe)
    return lengths


@pytest.fixture
def walk(dataset):
    return Clip(min((dataset / "walk").iterdir()))


def test_fused_steps_are_those_of_each_part(walk, tmp_path):
    extract_example(walk, FUSION).save(tmp_path / "example")
    (fused,), (motion,), (embedding,) = (
        Example.load(tmp_path / "example").runs,
        extract_example(walk, FUSION.motion).runs,
        extract_example(walk, EMBEDDING).runs,
    )
    np.testing.assert_array_equal(fused["motion"], motion)
    places = [(embedding == row).all(axis=1).argmax() for row in fused["embedding"]]
    assert (places[0], places[-1]) == (0, len(embedding) - 1)
    assert set(np.diff(places)) <= {0, 1, 2}
    np.testing.assert_array_equal(FUSION.mirror(FUSION.mirror(fused)), fused)


def test_every_view_is_in_one_span_and_no_span_is_a_scrap(walk, spans):
    (steps,) = extract_example(walk, EMBEDDING.model_copy(update={"span_views": 6, "tail_views": 4})).runs
    assert len(spans) > 1
    assert set(spans[:-1]) == {6}
    assert 4 <= spans[-1] < 10
    assert sum(spans) == len(steps)


def test_training_turns_to_motion_when_appearance_says_nothing(dataset):
    paths = sorted(dataset.glob("*/*.mp4"))
    examples = [extract_example(Clip(path), FUSION) for path in paths]
    for index, example in enumerate(examples):
        example.runs[0]["embedding"] = np.random.default_rng(index).normal(size=EMBEDDING.step_length)
    labels = [path.parent.name for path in paths]
    recognizer = fit(FUSION, examples, labels, [str(index % 3) for index in range(len(paths))])
    assert recognizer.method.motion_share > 0.5
    assert [recognizer.judge_example(example).best_match for example in examples] == labels


def test_the_share_goes_to_whichever_features_carry_the_class():
    random, classes = np.random.default_rng(0), np.arange(60) % 4
    telling = unit_length(np.eye(4, 30)[classes] + 0.25 * random.normal(size=(60, 30)))
    noise = unit_length(random.normal(size=(60, 30)))
    folds = [np.arange(60) % 3 == fold for fold in range(3)]
    assert choose_share(telling, noise, classes, folds, (0.1, 0.5, 0.9)) == 0.9
    assert choose_share(noise, telling, classes, folds, (0.1, 0.5, 0.9)) == 0.1


@pytest.mark.parametrize("method", [EMBEDDING, FUSION], ids=lambda method: method.name)
def test_one_clip_of_one_action_is_enough(walk, method):
    example = extract_example(walk, method)
    assert fit(method, [example], ["walk"], ["ann"]).judge_example(example).label == "walk"
