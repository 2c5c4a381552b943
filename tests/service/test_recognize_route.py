import io
import wave

import pytest
from PIL import Image


def as_frames(images):
    # Names in falling order: the upload's order counts, not theirs.
    return [("frames", (f"{9999 - index}.jpg", image)) for index, image in enumerate(images)]


def picture(size, kind="PNG"):
    Image.new("RGB", size, "grey").save(file := io.BytesIO(), kind)
    return file.getvalue()


def silence():
    with wave.open(file := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16000))
    return file.getvalue()


@pytest.fixture(autouse=True)
def _leaves_no_temporary_file(uploads_dir):
    yield
    assert not list(uploads_dir.iterdir())


def test_names_each_action_with_a_score_for_every_class(server, clips):
    for label, path in clips.items():
        answer = server.client.post("/recognize", files={"file": path.read_bytes()}).json()
        assert (answer["best_match"], answer["score_type"]) == (label, "svm")
        assert answer["scores"].keys() == clips.keys()
        assert list(answer["scores"].values()) == sorted(answer["scores"].values(), reverse=True)
        assert answer["model"] == {"name": "figures", "version": 1, "method": "motion-fisher"}


@pytest.mark.parametrize("content_type", ["video/mp4", "application/x-www-form-urlencoded", ""])
def test_a_raw_body_of_any_type_scores_as_the_form_does(server, walk, content_type):
    raw = server.client.post("/recognize", content=walk, headers={"Content-Type": content_type})
    assert raw.json()["scores"] == server.client.post("/recognize", files={"file": walk}).json()["scores"]


def test_a_form_sent_in_odd_chunks_scores_the_same(server, walk):
    form = server.client.build_request("POST", "/recognize", files={"file": walk})
    body = form.read()
    chunks = (body[start : start + 37] for start in range(0, len(body), 37))
    chunked = server.client.post("/recognize", content=chunks, headers={"Content-Type": form.headers["Content-Type"]})
    assert chunked.json()["scores"] == server.client.send(form).json()["scores"]


def test_a_clip_too_large_for_memory_scores_the_same(server, walk):
    padding = 3 * 2**20
    padded = walk + (padding + 8).to_bytes(4) + b"free" + bytes(padding)
    large, small = (server.client.post("/recognize", files={"file": clip}).json() for clip in (padded, walk))
    assert large["scores"] == small["scores"]


@pytest.mark.parametrize("at_least", [1, 1500])
def test_a_batch_of_frames_is_read_in_upload_order(server, walk_frames, at_least):
    images, fps = walk_frames
    images = images * -(-at_least // len(images))
    answer = server.client.post("/recognize", files=as_frames(images), data={"fps": fps}).json()
    assert answer["best_match"] == "walk"
    assert answer["video"]["duration_s"] == pytest.approx(len(images) / fps, abs=0.01)


def test_controls_left_blank_in_a_browser_are_ignored(server, walk):
    response = server.client.post("/recognize", files={"file": walk}, data={"frames": "", "fps": ""})
    assert response.json()["best_match"] == "walk"


def test_the_threshold_decides_between_recognized_and_unknown(server, untaught_clip):
    clip = untaught_clip.read_bytes()
    lenient, strict = (server.client.post(f"/recognize?threshold={t}", content=clip).json() for t in (0, 1))
    assert (lenient["status"], lenient["label"]) == ("recognized", strict["best_match"])
    assert (strict["status"], strict["label"]) == ("unknown", None)


def test_a_still_scene_has_no_motion(server, blank_video):
    answer = server.client.post("/recognize", content=blank_video(50)).json()
    assert (answer["status"], answer["best_match"], answer["scores"]) == ("no_motion", None, {})


@pytest.mark.parametrize("ref", ["figures", "figures:1", "figures@default"])
def test_a_model_is_chosen_by_reference(server, walk, ref):
    assert server.client.post("/recognize", params={"model": ref}, content=walk).json()["model"]["name"] == "figures"


SMALL = picture((64, 48))
BAD_REQUESTS = {
    "empty file": ({"files": {"file": ("a.mp4", b"")}}, "empty_input", "a.mp4"),
    "text": ({"files": {"file": ("прогулка.mp4", b"words " * 99)}}, "unreadable_video", "прогулка.mp4"),
    "large junk": ({"content": b"words " * 400_000}, "unreadable_video", "upload"),
    "audio": ({"files": {"file": ("a.wav", silence())}}, "no_video_track", "a.wav"),
    "still": ({"files": {"file": ("a.jpg", picture((64, 48), "JPEG"))}}, "still_image", "a.jpg"),
    "mixed sizes": (
        {"files": as_frames([SMALL] * 9 + [picture((48, 64))] * 9), "data": {"fps": 10}},
        "mixed_frame_sizes",
        "9990.jpg",
    ),
    "junk frame": ({"files": as_frames([SMALL] * 9 + [b"junk"]), "data": {"fps": 10}}, "unreadable_frame", "9990.jpg"),
    "both": ({"files": [("file", ("a.mp4", b"x" * 2**21)), *as_frames([SMALL])]}, "conflicting_inputs", "both"),
    "two files": ({"files": [("file", ("a.mp4", b"x"))] * 2}, "conflicting_inputs", "more than one"),
    "neither": ({"files": {"fps": (None, "25")}}, "missing_input", "neither"),
    "no body": ({}, "missing_input", "empty"),
    "wrong field": ({"files": {"video": b"x"}}, "unknown_field", "'video'"),
    "model as a field": ({"files": {"file": b"x"}, "data": {"model": "figures"}}, "unknown_field", "?model="),
    "no fps": ({"files": as_frames([SMALL] * 20)}, "invalid_fps", "fps"),
    **{
        f"fps {fps}": ({"files": as_frames([SMALL] * 20), "data": {"fps": fps}}, "invalid_fps", "fps")
        for fps in ("fast", "0", "-1", "nan", "inf")
    },
    **{
        f"threshold {value}": ({"content": b"x", "params": {"threshold": value}}, "invalid_parameter", "threshold")
        for value in ("high", "1.5", "nan")
    },
    "path as model": ({"content": b"x", "params": {"model": "../figures"}}, "invalid_name", "../figures"),
}


@pytest.mark.parametrize(("arguments", "code", "cause"), BAD_REQUESTS.values(), ids=BAD_REQUESTS)
def test_bad_input_is_refused_with_its_cause(server, problem, uploads_dir, arguments, code, cause):
    detail = problem(server.client.post("/recognize", **arguments), 422, code)
    assert cause in detail
    assert str(uploads_dir) not in detail


def test_a_very_short_clip_is_refused(server, problem, blank_video):
    assert "0.4" in problem(server.client.post("/recognize", content=blank_video(5)), 422, "clip_too_short")


def test_an_unknown_model_is_refused_with_the_choices(server, problem, walk):
    assert "figures" in problem(server.client.post("/recognize?model=fals", content=walk), 404, "model_not_found")


@pytest.mark.parametrize(
    ("options", "body", "cause"),
    [
        ("", b"x", "no multipart boundary"),
        ("; boundary=" + "b" * 999, b"x", "not valid"),
        ("; boundary=b", b"--b\r\nno header\r\n\r\n", "not valid"),
        ("; boundary=b", b'--b\r\nContent-Disposition: form-data; name="file"\r\n\r\ncut sho', "closing boundary"),
    ],
    ids=["no boundary", "long boundary", "bad header", "cut short"],
)
def test_a_broken_form_is_refused(server, problem, options, body, cause):
    response = server.client.post("/recognize", content=body, headers={"Content-Type": f"multipart/form-data{options}"})
    assert cause in problem(response, 400, "malformed_upload")
