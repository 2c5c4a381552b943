from dataclasses import dataclass

import cv2
import numpy as np
import pytest

from pipeline.explanation import explain
from pipeline.features.interface import DataSize
from pipeline.learning.examples import extract_example
from pipeline.learning.fitting import fit
from pipeline.methods import Method, create_method
from pipeline.recognition.clip import recognize
from pipeline.recognition.recognizer import Model, Recognizer, embed_runs
from pipeline.results import ModelInfo, VideoInfo
from pipeline.store import ModelStore
from pipeline.video.frame import Frame
from pipeline.video.sampler import Sampler
from rendering import render_clip

METHOD = create_method("fuzzy-logpolar")
FEATURES = METHOD.all_features
PAPER = create_method("fuzzy-logpolar", "paper")
ACTIONS = ["walk", "run", "wave-two-hands", "jumping-jack", "sit-down", "stand-up"]


@dataclass
class Footage:
    greys: list
    fps: float = 12.5
    info = VideoInfo(width=180, height=144, duration_s=2)

    def frames(self, parameters):
        sampler = Sampler(parameters.rate_hz)
        for index, grey in enumerate(self.greys):
            if sampler.take(index / self.fps):
                yield Frame(index / self.fps, np.ascontiguousarray(grey), None, 1.0)


def film(action, subject=9, fps=12.5, **options):
    scene = render_clip(action, subject=subject, fps=fps, **options)
    return Footage([cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) for frame in scene], fps)


def teach(method, actions, subjects):
    clips = [(action, subject) for action in actions for subject in subjects]
    examples = [extract_example(film(*clip), method) for clip in clips]
    method = method.resolve(DataSize(len(clips), len(actions)))
    recognizer = fit(method, examples, [action for action, _ in clips], [str(subject) for _, subject in clips])
    return Model(ModelInfo(name="taught", version=1, method=method.name), recognizer)


@pytest.fixture(scope="module")
def model():
    return teach(METHOD, ACTIONS, range(3))


@pytest.mark.parametrize("action", ACTIONS)
def test_a_new_subject_is_recognized(model, action):
    assert recognize(film(action), model).label == action


@pytest.mark.parametrize(
    "options",
    [
        {"fps": 10},
        {"fps": 60},
        {"duration_s": 0.5},
        {"facing": "left"},
        {"width": 480, "height": 360},
        {"actor_height": 0.3},
    ],
    ids=str,
)
def test_the_answer_holds_on_other_footage(model, options):
    assert recognize(film("walk", **options), model).best_match == "walk"


def test_the_answer_holds_under_noise_and_flicker(model):
    random, clean = np.random.default_rng(0), film("jumping-jack").greys
    greys = [np.clip(random.normal(grey * random.uniform(0.85, 1.15), 8), 0, 255).astype(np.uint8) for grey in clean]
    assert recognize(Footage(greys), model).best_match == "jumping-jack"


def test_an_untaught_action_is_unknown(model):
    assert recognize(film("kick"), model).status == "unknown"


def test_one_clip_makes_a_model():
    model = teach(METHOD, ["wave-two-hands"], [0])
    assert [recognize(film(action), model).status for action in ("wave-two-hands", "walk")] == ["recognized", "unknown"]


def test_mirrored_steps_are_those_of_the_mirrored_video(model):
    footage, arrays = film("walk"), model.recognizer.arrays
    runs = extract_example(footage, METHOD).runs
    flipped = extract_example(Footage([grey[:, ::-1] for grey in footage.greys]), METHOD).runs
    expected = embed_runs(FEATURES, arrays, flipped)
    assert embed_runs(FEATURES, arrays, map(FEATURES.mirror, runs)) @ expected > 0.97
    assert embed_runs(FEATURES, arrays, runs) @ expected < 0.8


def test_motion_without_keypoints_is_no_motion(model):
    blind = create_method(METHOD.name, settings={METHOD.name: {"keypoints": {"min_strength": 1000}}})
    recognizer = Recognizer(blind, model.recognizer.labels, model.recognizer.arrays)
    assert recognize(film("walk"), Model(model.info, recognizer)).status == "no_motion"


@pytest.mark.parametrize("method", [METHOD, PAPER], ids=["default", "paper"])
def test_a_single_step_gives_a_finite_vector(method):
    steps = extract_example(film("walk", duration_s=0.5), method).runs[0][:1]
    assert np.isfinite(embed_runs(method.all_features, method.all_features.fit_encoder(steps), [steps])).all()


@pytest.mark.parametrize("method", [METHOD, PAPER], ids=["default", "paper"])
def test_parameters_survive_a_manifest(method):
    assert Method.model_validate(method.model_dump(mode="json")) == method


@pytest.mark.parametrize("method", [METHOD, PAPER], ids=["default", "paper"])
def test_both_parameter_sets_learn_and_explain(method):
    explanation = explain(film("run", subject=0), teach(method, ["run", "wave-two-hands"], [0]))
    assert explanation.recognition.best_match == "run"
    picture = cv2.imdecode(np.frombuffer(explanation.png, np.uint8), cv2.IMREAD_COLOR_RGB)
    assert (np.abs(picture - np.array([255, 190, 40])).max(axis=2) < 30).sum() > 50, "no keypoints are drawn"


def test_the_built_in_model_is_current(tmp_path):
    store = ModelStore(tmp_path)
    built_in = store.load(store.resolve("basic-actions-logpolar"))
    assert built_in.recognizer.method.model_dump() == METHOD.model_dump()
    assert recognize(film("walk"), built_in).best_match == "walk"
