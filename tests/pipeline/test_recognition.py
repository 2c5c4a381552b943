"""The built-in models on rendered figures, whom they have never seen."""

from pathlib import Path

import numpy as np
import pytest

from benchmarks.built_in import METHODS
from benchmarks.cameras import CHANGES
from benchmarks.robustness import built_in_model
from pipeline.recognition.clip import recognize
from pipeline.store.built_in import BUILT_IN_NAMES, BUILT_IN_ROOT
from pipeline.video.clip import Clip
from rendering import Actor, Scene, Step, encode_video, render_clip
from rendering.background import render_background


@pytest.fixture(scope="module")
def model():
    return built_in_model()


def verdict(model, pictures, **options):
    return recognize(Clip(encode_video(pictures)), model, **options)


@pytest.mark.parametrize("action", ["walk", "run", "jumping-jack", "wave-two-hands", "bend"])
def test_a_taught_action_is_recognized(model, action):
    result = verdict(model, render_clip(action, subject=3, duration_s=2.4))
    assert (result.status, result.label) == ("recognized", action)
    assert list(result.scores.values()) == sorted(result.scores.values(), reverse=True)
    assert set(result.scores) == set(model.recognizer.labels)


@pytest.mark.parametrize("change", CHANGES)
def test_another_camera_gives_the_same_answer(model, change):
    scene = render_clip("jumping-jack", subject=1, duration_s=1.2)
    masks = np.array([scene.masks(index / scene.fps)[0] for index in range(len(scene))])
    assert recognize(Clip(CHANGES[change](list(scene), masks)), model).best_match == "jumping-jack"


def test_an_untaught_action_is_unknown_unless_the_threshold_allows_it(model):
    kick = render_clip("kick", subject=2)
    result = verdict(model, kick)
    assert (result.status, result.label) == ("unknown", None)
    assert verdict(model, kick, threshold=0).label == result.best_match is not None


@pytest.mark.parametrize("method", METHODS.values())
def test_a_noisy_empty_room_is_no_motion(method):
    random, room = np.random.default_rng(0), render_background(180, 144, 0)
    pictures = (np.clip(room + random.normal(0, 8, room.shape), 0, 255).astype(np.uint8) for _ in range(40))
    result = verdict(built_in_model(method), pictures)
    assert (result.status, result.best_match, result.confidence, result.scores) == ("no_motion", None, None, {})


@pytest.mark.parametrize("fps", [10, 25, 60])
def test_the_shortest_clip_allowed_shows_motion(model, fps):
    clip = Clip(encode_video(render_clip("run", fps=fps, duration_s=0.4), fps=fps))
    assert recognize(clip, model).status != "no_motion"


def test_empty_stretches_are_ignored(model):
    scene = Scene([Actor([Step("run", 8, 11)], x=-0.15)], duration_s=20)
    assert verdict(model, scene).label == "run"


@pytest.mark.parametrize(("near", "far"), [("jumping-jack", "jump-in-place"), ("jump-in-place", "jumping-jack")])
def test_the_most_prominent_person_is_judged(model, near, far):
    actors = [Actor([(far, 0, 3)], x=0.15, height=0.3, feet=0.6), Actor([(near, 0, 3)], subject=1, x=0.65, height=0.6)]
    assert verdict(model, Scene(actors, width=400)).label == near


@pytest.mark.parametrize("name", BUILT_IN_NAMES)
def test_built_in_models_are_small_and_have_a_card(name):
    folder = Path(BUILT_IN_ROOT, name)
    assert sum(path.stat().st_size for path in folder.rglob("*")) < 5_000_000
    assert "Weizmann" in (folder / "README.md").read_text(encoding="utf-8")
