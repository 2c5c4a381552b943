"""`pose-motion` through the library, the command line, HTTP and a stream."""

import json

import pytest

import actrec
from benchmarks.serving import await_job
from benchmarks.streaming import finish, jpeg, open_stream, receive, send_paced
from rendering import render_clip


@pytest.fixture(scope="module")
def base(school_store, run_actrec, clips, tmp_path_factory):
    """One clip of each action, so that there is nothing to cross-validate."""
    rows = ["path,label", *(f"{clips[label]},{label}" for label in ("walk", "wave-two-hands"))]
    (table := tmp_path_factory.mktemp("base") / "set.csv").write_text("\n".join(rows))
    assert "Method: pose-motion" in run_actrec("train", table, "--name=posed", f"--store={school_store}").stdout
    return actrec.load("posed", school_store)


@pytest.fixture(scope="module")
def new_walk(dataset):
    return dataset / "walk/subject0_walk.mp4"


def trained(school, name, **body):
    job = await_job(school.admin, school.admin.post(f"/models/{name}/train", json=body))
    assert job["status"] == "succeeded", job
    return job["result"]


def test_every_interface_gives_the_same_answer(base, school, school_store, new_walk, run_actrec):
    here = base.recognize(new_walk)
    assert (here.model.method, here.label) == ("pose-motion", "walk")
    printed = run_actrec("recognize", new_walk, "--model=posed", f"--store={school_store}", "--json").stdout
    served = school.client.post("/recognize?model=posed", content=new_walk.read_bytes()).json()
    for answer in (json.loads(printed), served):
        assert (answer["label"], answer["scores"]) == ("walk", pytest.approx(here.scores, abs=1e-3))
    with actrec.Client(school.url) as client:
        assert [each.label for each in client.timeline(new_walk, model="posed").segments] == ["walk"]
        assert client.explain(new_walk, model="posed").recognition.label == "walk"
    frames = [(index / 25, jpeg(picture)) for index, picture in enumerate(render_clip("walk"))]
    with open_stream(school.url, "model=posed") as socket:
        socket.send("{}")
        heard = send_paced(socket, frames, ahead_s=receive(socket)["max_ahead_s"]) + finish(socket)
    assert [each["label"] for each in heard if each["type"] == "start"] == ["walk"]


def test_a_base_is_kept_and_remembered(base, school, school_store, clips, dataset, new_walk, problem, tmp_path):
    school.admin.post("/models/extended/examples?label=jack", content=clips["jumping-jack"].read_bytes())
    assert "only a pose-motion" in problem(
        school.admin.post("/models/extended/train", json={"from": "figures"}), 422, "invalid_input"
    )
    trained(school, "extended", **{"from": "posed"})
    trained(school, "extended")
    model = actrec.load("extended:2", school_store)
    assert (model.labels, model.recognizer.method.base) == (("jack", "walk", "wave-two-hands"), "posed:1")
    new_jack = dataset / "jumping-jack/subject0_jumping-jack.mp4"
    assert [model.recognize(each).label for each in (new_walk, new_jack)] == ["walk", "jack"]

    (tmp_path / "set.csv").write_text(f"path,label\n{clips['walk']},walk")
    assert [each.reason for each in actrec.evaluate(tmp_path / "set.csv", model=model).skipped] == ["trained_on"]


def test_the_briefest_segment_is_learned_and_the_job_reports_events(school, school_store, untrimmed):
    for number in range(2):
        query = {"label": "jack", "subject": number, "start_s": 3, "end_s": 3.24}
        video = (untrimmed / f"{number}.mp4").read_bytes()
        assert school.admin.post("/models/briefest/examples", params=query, content=video).status_code == 201
    result = trained(school, "briefest")
    assert (result["model"]["method"], result["evaluation"]["skipped"]) == ("pose-motion", [])
    assert (result["evaluation"]["accuracy"], result["events"]["events"], result["events"]["videos"]) == (None, 2, 2)
    jacks = [each for each in actrec.load("briefest", school_store).timeline(video).segments if each.label]
    assert any(each.start_s < 3.12 < each.end_s for each in jacks)
