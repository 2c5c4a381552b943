"""What the web page needs from the server: previews, thumbnails, and the installed methods."""

import io

import av
import pytest
from PIL import Image

from pipeline.errors import LimitExceededError
from pipeline.methods import AUTO_METHOD, DEFAULT_METHOD, methods_for
from pipeline.video.clip import Clip
from pipeline.video.preview import preview
from rendering import encode_video, render_clip


@pytest.fixture(scope="module")
def avi():
    return encode_video(render_clip("walk", width=322, height=242, duration_s=3), codec="mpeg4", container="avi")


def played(response):
    with av.open(io.BytesIO(response.raise_for_status().content)) as container:
        assert container.streams.video[0].codec.name == "h264"
        assert next(container.decode(video=0)).time == 0
        return container.duration / av.time_base


def test_a_preview_lasts_as_long_as_its_video(server, avi, problem):
    assert played(server.client.post("/preview", content=avi)) == pytest.approx(3, abs=0.01)
    problem(server.client.post("/preview", content=b"Not a video."), 422, "unreadable_video")


def test_a_preview_is_bounded(avi):
    with pytest.raises(LimitExceededError, match="too long for a preview"):
        preview(Clip(avi), max_bytes=100)


def test_an_example_is_shown_as_its_stretch_and_only_with_the_key(school, avi, problem):
    example = school.admin.post("/models/previewed/examples?label=walk&start_s=1&end_s=2", content=avi).json()
    path = f"/models/previewed/examples/{example['id']}"
    assert played(school.admin.get(f"{path}/preview")) == pytest.approx(1, abs=0.05)
    assert Image.open(io.BytesIO(school.admin.get(f"{path}/thumbnail").content)).size == (322, 242)
    for part in ("preview", "thumbnail"):
        problem(school.client.get(f"{path}/{part}"), 401, "unauthorized")


def test_the_installed_methods_are_listed(server):
    listed = server.client.get("/methods").json()
    assert [each["name"] for each in listed] == [*(method.name for method in methods_for(AUTO_METHOD)), AUTO_METHOD]
    assert [each["name"] for each in listed if each["default"]] == [DEFAULT_METHOD]
