"""Models that are trained and used as a user would, with the real network."""

import io
import subprocess

import pytest
from PIL import Image

from benchmarks.serving import ACTREC, await_job, serving
from pipeline.features.xclip.weights import DEFAULT_WEIGHTS
from rendering import render_clip, write_video

ACTIONS = ["brushing hair", "climbing stairs", "playing golf", "doing pull-ups", "shooting a bow"]
FOLDERS = ["brush_hair", "climb_stairs", "golf", "pullup", "shoot_bow"]


@pytest.fixture(scope="module")
def store(tmp_path_factory, dataset):
    root = tmp_path_factory.mktemp("deep-store")
    for method in ("video-embedding", "fusion"):
        options = "--name", method, "--method", method, "--store", root, "--workers", "1"
        subprocess.run([*ACTREC, "train", dataset / "labels.csv", *options], check=True)
    return root


@pytest.fixture(scope="module")
def server(store):
    with serving(store=store) as running:
        job = await_job(running.admin, running.admin.post("/models/spoken/train", json={"labels": ACTIONS}))
        assert job["status"] == "succeeded", job
        yield running


@pytest.fixture(scope="module")
def stranger(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("clip") / "walk.mp4", render_clip("walk", subject=7)).read_bytes()


@pytest.mark.parametrize("model", ["video-embedding", "fusion"])
def test_a_new_person_is_recognised_and_followed(server, stranger, model):
    verdict = server.client.post(f"/recognize?model={model}", content=stranger).json()
    assert (verdict["label"], verdict["score_type"]) == ("walk", "svm")
    segments = server.client.post(f"/timeline?model={model}", content=stranger).json()["segments"]
    assert max(segments, key=lambda segment: segment["end_s"] - segment["start_s"])["label"] == "walk"


@pytest.mark.parametrize("model", ["video-embedding", "fusion", "spoken"])
def test_the_verdict_is_explained_and_the_weights_are_pinned(server, stranger, model):
    picture = server.client.post(f"/explain?model={model}", content=stranger).raise_for_status()
    assert Image.open(io.BytesIO(picture.content)).width > 1000
    parameters = server.client.get(f"/models/{model}/versions/1").json()["parameters"]
    assert parameters["features"][-1]["weights"] == DEFAULT_WEIGHTS.model_dump()


def test_words_recognise_real_footage_and_reject_other_actions(server, real_data):
    def verdicts(folder):
        clips = sorted((real_data / "jhmdb" / folder).iterdir())[::15]
        return [server.client.post("/recognize?model=spoken", content=clip.read_bytes()).json() for clip in clips]

    known = [(action, each) for action, folder in zip(ACTIONS, FOLDERS, strict=True) for each in verdicts(folder)]
    assert {verdict["score_type"] for _, verdict in known} == {"similarity"}
    assert sum(verdict["label"] == action for action, verdict in known) >= 0.75 * len(known)
    others = verdicts("pour") + verdicts("kick_ball")
    assert sum(verdict["status"] == "unknown" for verdict in others) >= len(others) / 2


def test_a_request_downloads_nothing(store, stranger, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    with serving(store=store) as bare:
        response = bare.client.post("/recognize?model=fusion", content=stranger)
    assert (response.status_code, response.json()["code"]) == (409, "weights_unavailable")
    assert "Fetch them there" in response.json()["detail"]
    assert not any(tmp_path.iterdir())
