import io

import pytest
from PIL import Image


@pytest.fixture(params=["file", "raw", "frames"])
def upload(request, walk, walk_frames):
    images, fps = walk_frames
    return {
        "file": {"files": {"file": walk}},
        "raw": {"content": walk},
        "frames": {"files": [("frames", image) for image in images], "data": {"fps": fps}},
    }[request.param]


def test_a_timeline_follows_the_actor(server, upload):
    timeline = server.client.post("/timeline", params={"threshold": 0}, **upload).json()
    assert timeline["model"]["name"] == "figures"
    assert {(segment["actor"], segment["label"]) for segment in timeline["segments"]} == {(1, "walk")}


def test_an_explanation_is_a_picture(server, upload):
    response = server.client.post("/explain", **upload)
    assert response.headers["content-type"] == "image/png"
    assert Image.open(io.BytesIO(response.content)).format == "PNG"


@pytest.mark.parametrize("route", ["/timeline", "/explain"])
def test_errors_are_those_of_recognition(server, problem, walk, route):
    assert problem(server.client.post(route, content=b"no video"), 422, "unreadable_video")
    assert problem(server.client.post(route, content=walk, params={"model": "fals"}), 404, "model_not_found")
    assert problem(server.client.post(route, content=walk, params={"threshold": 2}), 422, "invalid_parameter")
