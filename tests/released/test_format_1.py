"""What users stored with a release opens whole, and gives the answers that it gave then. See README.md."""

import json
import shutil
from pathlib import Path

import pytest

from benchmarks.serving import await_job, serving

FOLDER = Path(__file__).with_name("format-1")
ANSWERS = json.loads((FOLDER / "answers.json").read_bytes())
RESPONSES = json.loads((FOLDER / "responses.json").read_bytes())
ONE_STEADY_ACTOR = {"walk.mp4", "wave-left-hand.mp4", "bend.mp4"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    # Fresh modification times, or the jobs would have expired.
    store = shutil.copytree(FOLDER / "store", tmp_path_factory.mktemp("released") / "store", copy_function=shutil.copy)
    for job in (store / ".jobs").iterdir():
        job.touch()
    with serving(store=store) as running:
        yield running


def ask(server, route, ref, clip):
    response = server.client.post(route, params={"model": ref}, content=(FOLDER / "clips" / clip).read_bytes())
    return response.raise_for_status().json()


def with_fields_of(old, new):
    """`new` without the fields that later releases added."""
    if isinstance(old, dict):
        return {name: with_fields_of(old[name], new[name]) for name in old}
    if isinstance(old, list):
        return [with_fields_of(*pair) for pair in zip(old, new, strict=True)]
    return new


@pytest.mark.parametrize("ref", ANSWERS)
def test_a_model_keeps_its_verdicts(server, ref):
    for clip, then in ANSWERS[ref].items():
        now = ask(server, "/recognize", ref, clip)
        if clip == "sequence.mp4" and then["label"] is None and now["label"]:
            # A clip this long is now judged by its timeline, where its average said nothing.
            assert now["label"] in [segment["label"] for segment in then["segments"]]
            continue
        assert (now["status"], now["label"]) == (then["status"], then["label"]), clip
        if clip in ONE_STEADY_ACTOR:
            # Processors differ in the order of their sums, and so in the last digits.
            assert now["scores"] == pytest.approx(then["scores"], abs=0.01), clip
            assert now["confidence"] == pytest.approx(then["confidence"], abs=0.01), clip


@pytest.mark.parametrize("ref", ANSWERS)
def test_a_model_keeps_its_timelines(server, ref):
    for clip, answer in ANSWERS[ref].items():
        then, now = (
            [each for each in segments if each["label"] and each["end_s"] > each["start_s"]]
            for segments in (answer["segments"], ask(server, "/timeline", ref, clip)["segments"])
        )
        assert [(each["actor"], each["label"]) for each in now] == [(each["actor"], each["label"]) for each in then]
        for edge in ("start_s", "end_s"):
            assert [each[edge] for each in now] == pytest.approx([each[edge] for each in then], abs=0.5), clip


@pytest.mark.parametrize("path", RESPONSES)
def test_models_examples_and_jobs_read_as_they_did(server, path):
    assert with_fields_of(RESPONSES[path], server.admin.get(path).raise_for_status().json()) == RESPONSES[path]


def test_an_export_imports_and_exports_again(server):
    archive, then = (FOLDER / "export.zip").read_bytes(), ANSWERS["fuzzy-logpolar"]["walk.mp4"]
    for name in ("imported", "imported-again"):
        server.admin.post(f"/models/{name}/import", content=archive).raise_for_status()
        assert ask(server, "/recognize", name, "walk.mp4")["scores"] == pytest.approx(then["scores"], abs=0.01)
        archive = server.admin.get(f"/models/{name}/versions/1/export").raise_for_status().content


def test_stored_examples_train_a_new_version(server):
    job = await_job(server.admin, server.admin.post("/models/taught/train", json={"method": "motion-fisher"}))
    assert job["result"]["evaluation"]["total"] == len(RESPONSES["/models/taught/examples"])
    assert ask(server, "/recognize", "taught:2", "walk.mp4")["label"] == "walk"
