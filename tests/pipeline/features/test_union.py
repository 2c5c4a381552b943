"""Everything around the network, with a thumbnail of each crop standing in for it."""

import cv2
import numpy as np
import pytest

from pipeline.arrays import unit_rows
from pipeline.features.xclip.features import VideoEmbedding
from pipeline.learning.examples import Example, extract_example
from pipeline.learning.fitting import fit
from pipeline.learning.shares import choose_shares
from pipeline.methods import create_method
from pipeline.video.clip import Clip

STAND_IN = {"video-embedding": {"token_length": 96}}


@pytest.fixture
def fusion():
    return create_method("fusion", settings=STAND_IN)


@pytest.fixture(autouse=True)
def spans(monkeypatch):
    lengths = []

    def describe(self, crops):
        lengths.append(len(crops))
        return np.stack([cv2.resize(crop, (8, 8), interpolation=cv2.INTER_AREA).ravel() for crop in crops], dtype="f2")

    monkeypatch.setattr(VideoEmbedding, "describe", describe)
    monkeypatch.setattr(VideoEmbedding, "check_installed", lambda self: None)
    return lengths


@pytest.fixture
def walk(dataset):
    return Clip(min((dataset / "walk").iterdir()))


def test_fused_steps_are_those_of_each_part(fusion, walk, tmp_path):
    (tmp_path / "example").write_bytes(extract_example(walk, fusion).to_bytes())
    (fused,), (motion,), (embedding,) = (
        Example.load(tmp_path / "example").runs,
        extract_example(walk, create_method("motion-fisher")).runs,
        extract_example(walk, create_method("video-embedding", settings=STAND_IN)).runs,
    )
    np.testing.assert_array_equal(fused["motion-fisher"], motion)
    places = [(embedding == row).all(axis=1).argmax() for row in fused["video-embedding"]]
    assert (places[0], places[-1]) == (0, len(embedding) - 1)
    assert set(np.diff(places)) <= {0, 1, 2}
    np.testing.assert_array_equal(fusion.all_features.mirror(fusion.all_features.mirror(fused)), fused)


def test_every_view_is_in_one_span_and_no_span_is_a_scrap(walk, spans):
    method = create_method("video-embedding", settings={"video-embedding": {"span_views": 6, "tail_views": 4}})
    (steps,) = extract_example(walk, method).runs
    assert len(spans) > 1
    assert set(spans[:-1]) == {6}
    assert 4 <= spans[-1] < 10
    assert sum(spans) == len(steps)


def test_training_turns_to_motion_when_appearance_says_nothing(fusion, dataset):
    paths = sorted(dataset.glob("*/*.mp4"))
    examples = [extract_example(Clip(path), fusion) for path in paths]
    for index, example in enumerate(examples):
        example.runs[0]["video-embedding"] = np.random.default_rng(index).normal(size=192)
    labels = [path.parent.name for path in paths]
    recognizer = fit(fusion, examples, labels, [str(index % 3) for index in range(len(paths))])
    assert recognizer.method.shares[0] > 0.5
    assert [recognizer.judge_runs(example.runs).best_match for example in examples] == labels


def test_the_share_goes_to_whichever_features_carry_the_class():
    random, classes = np.random.default_rng(0), np.arange(60) % 4
    telling = unit_rows(np.eye(4, 30)[classes] + 0.25 * random.normal(size=(60, 30)))
    noise = unit_rows(random.normal(size=(60, 30)))
    folds = [np.arange(60) % 3 == fold for fold in range(3)]
    assert choose_shares([telling, noise], classes, folds) == (0.9, 0.1)
    assert choose_shares([noise, telling], classes, folds) == (0.2, 0.8)


@pytest.mark.parametrize("name", ["video-embedding", "fusion"])
def test_one_clip_of_one_action_is_enough(walk, name):
    method = create_method(name, settings=STAND_IN)
    example = extract_example(walk, method)
    assert fit(method, [example], ["walk"], ["ann"]).judge_runs(example.runs).label == "walk"
