"""A person model's joints and repetitions, in each interface."""

from io import BytesIO

import av
import numpy as np
import pytest
from PIL import Image

import actrec
from benchmarks.streaming import finish, jpeg, open_stream, receive, send_paced
from pipeline.actors.person.joints import NAMES
from pipeline.drawing.plots import ORANGE
from pipeline.results import Timeline
from pipeline.timeline.exports.overlay import ACTOR_COLOURS
from rendering import Actor, Scene, Step, write_dataset, write_video

FPS = 12.5
SCENE = Scene([Actor([Step("jumping-jack", 0, 3.6, phases=(0, 3))], subject=5)], fps=FPS)


@pytest.fixture(scope="module")
def model(school_store, tmp_path_factory):
    write_dataset(folder := tmp_path_factory.mktemp("people"), ["jumping-jack"], subjects=range(2), duration_s=2.4)
    return actrec.train(folder, name="joints", store=school_store, method="pose-motion", workers=1)


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("jacks") / "jacks.mp4", SCENE, fps=FPS)


@pytest.fixture(scope="module")
def timeline(model, video):
    return model.timeline(video, keypoints=True)


def check_joints(time_s, joints):
    """`joints` holds each one's x and y."""
    (truth,) = SCENE.boxes(time_s)
    assert tuple(joints) == NAMES
    assert joints["left_wrist"][0] > joints["nose"][0] > joints["right_wrist"][0]
    assert joints["left_heel"][1] == pytest.approx(truth.y + truth.height, abs=15)


def test_each_box_of_a_timeline_has_its_joints(timeline):
    (segment,) = timeline.segments
    assert (segment.label, segment.repetitions) == ("jumping-jack", 3)
    for box in segment.boxes:
        check_joints(box.time_s, {name: (joint.x, joint.y) for name, joint in box.keypoints.items()})


def test_a_server_gives_joints_only_on_request(school, video, timeline):
    with actrec.Client(school.url) as client:
        assert client.timeline(video, model="joints", keypoints=True).segments == timeline.segments
        (segment,) = client.timeline(video, keypoints=True).segments
    assert segment.boxes[0].keypoints == {}, "a motion model knows no joints"
    assert "keypoints" not in school.client.post("/timeline?model=joints", content=video.read_bytes()).text


def test_live_actors_have_the_joints_of_the_newest_frame(school, model):
    frames = [(index / FPS, jpeg(picture)) for index, picture in enumerate(SCENE)]
    with open_stream(school.url, "model=joints&keypoints=true") as socket:
        socket.send("{}")
        heard = send_paced(socket, frames, ahead_s=receive(socket)["max_ahead_s"]) + finish(socket)
    last = [each for each in heard if each["type"] == "actors"][-1]
    (actor,) = last["actors"]
    assert (actor["box"]["time_s"], actor["repetitions"] > 1) == (last["time_s"], True)
    check_joints(last["time_s"], {name: (joint["x"], joint["y"]) for name, joint in actor["box"]["keypoints"].items()})


def test_the_command_draws_the_skeleton_and_prints_joints_only_on_request(
    run_actrec, school, video, timeline, tmp_path
):
    command = "timeline", video, f"--server={school.url}", "--model=joints", "--json"
    assert Timeline.model_validate_json(run_actrec(*command, "--keypoints").stdout).segments == timeline.segments
    assert "keypoints" not in run_actrec(*command, f"--video={tmp_path}/out.mp4").stdout
    box = timeline.segments[0].boxes[5]
    with av.open(tmp_path / "out.mp4") as container:
        picture = next(each for each in container.decode() if each.time > box.time_s - 0.01).to_ndarray(format="rgb24")
    zoom, knee = len(picture) / SCENE.height, box.keypoints["left_knee"]
    assert picture[round(zoom * knee.y), round(zoom * knee.x)].tolist() == pytest.approx(ACTOR_COLOURS[0], abs=45)


def test_the_explanation_shows_the_skeleton(model, video):
    picture = np.asarray(Image.open(BytesIO(model.explain(video).png)))
    assert (picture == ORANGE).all(axis=2).sum() > 1000
