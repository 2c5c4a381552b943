"""`/stream` on real servers."""

import json
import math
import re
import signal
from contextlib import ExitStack, suppress

import psutil
import pytest
from websockets.exceptions import ConnectionClosed

from benchmarks.serving import KEY, serving
from benchmarks.streaming import finish, frame_message, jpeg, open_stream, receive, send_paced
from rendering import Actor, Scene, encode_video

FPS = 15
ORIGIN_S = 1_800_000_000.0


@pytest.fixture(scope="module")
def scene():
    return Scene([Actor([("walk", 1, 4), ("jumping-jack", 4, 7)], subject=4, x=0.1)], width=480, fps=FPS)


@pytest.fixture(scope="module")
def frames(scene):
    return [(ORIGIN_S + index / FPS, jpeg(picture)) for index, picture in enumerate(scene)]


@pytest.fixture(scope="module")
def mid_walk(frames):
    """Enough for the walk to have been announced."""
    return frames[: 4 * FPS]


@pytest.fixture(scope="module")
def host(store_root):
    """Not the shared server, whose processes other tests count."""
    settings = {
        "default_model": "figures",
        "streams_per_worker": 2,
        "max_stream_message_bytes": "100kB",
        "max_stream_side_px": 500,
        "cors_origins": "https://app.example.com",
    }
    with serving(store=store_root, workers=2, settings=settings) as running:
        yield running


@pytest.fixture(scope="module")
def guarded(store_root):
    with serving(store=store_root, settings={"require_key": True, "stream_idle_s": 2}) as running:
        yield running


def events(messages):
    return [(each["type"], each["label"]) for each in messages if each["type"] in ("start", "end")]


def until_closed(socket):
    messages = []
    with suppress(ConnectionClosed):
        while True:
            messages.append(receive(socket))
    return messages


def failure(socket):
    *_, last = until_closed(socket)
    assert last["type"] == "error"
    return last["code"], socket.close_code, last["detail"]


def metric(server, name):
    found = re.search(rf"^actrec_{re.escape(name)} (\S+)", server.client.get("/metrics").text, re.MULTILINE)
    return float(found[1]) if found else 0


def test_a_paced_stream_gets_the_timelines_answer(host, scene, frames):
    segments = host.client.post("/timeline", content=encode_video(scene, fps=FPS)).json()["segments"]
    analysed = metric(host, 'stream_frames_total{outcome="analysed"}')
    with open_stream(host.url) as socket:
        socket.send("{}")
        ready = receive(socket)
        heard = send_paced(socket, frames, ahead_s=ready["max_ahead_s"]) + finish(socket)
    assert (ready["type"], ready["model"]["name"], socket.close_code) == ("ready", "figures", 1000)
    assert events(heard) == [("start", "walk"), ("end", "walk"), ("start", "jumping-jack"), ("end", "jumping-jack")]
    ends = [each for each in heard if each["type"] == "end"]
    for end, segment in zip(ends, [each for each in segments if each["label"]], strict=True):
        assert end["start_s"] - ORIGIN_S == pytest.approx(segment["start_s"], abs=0.5)
        assert end["end_s"] - ORIGIN_S == pytest.approx(segment["end_s"], abs=0.5)

    reports = [each for each in heard if each["type"] == "actors"]
    assert reports[0]["actors"] == []
    last, truth = reports[-1], scene.boxes(frames[-1][0] - ORIGIN_S)[0]
    assert (last["time_s"], last["width"], last["height"], last["dropped"]) == (frames[-1][0], 480, 240, 0)
    ((label, box),) = [(actor["label"], actor["box"]) for actor in last["actors"]]
    assert label == "jumping-jack"
    assert box["x"] + box["width"] / 2 == pytest.approx(truth.x + truth.width / 2, abs=25)
    assert metric(host, 'stream_frames_total{outcome="analysed"}') - analysed == pytest.approx(7 * 12.5, abs=5)


def test_a_frame_that_is_not_sampled_is_answered_but_not_decoded(host, frames):
    with open_stream(host.url) as socket:
        heard = send_paced(socket, [(0, frames[0][1]), (0.01, b"no picture"), (0.08, frames[1][1])], ahead_s=0)
    assert [each.get("time_s") for each in heard] == [None, 0, 0.01, 0.08]


def test_frames_that_repeat_or_step_back_a_little_are_dropped(host, frames):
    with open_stream(host.url) as socket:
        for time_s in (-5, -5, -5.2, -4.9, 1e9):
            socket.send(frame_message(time_s, frames[0][1]))
        last = finish(socket)[-1]
    assert (last["time_s"], last["dropped"]) == (1e9, 2)


def test_a_slow_camera_that_repeats_its_pictures_gets_the_answer_of_its_true_rate(host):
    images = [jpeg(each) for each in Scene([Actor([("walk", 1, 5)], subject=4, x=0.1)], width=480, fps=5)]

    def ends(copies):
        frames = [(ORIGIN_S + index / (5 * copies), images[index // copies]) for index in range(copies * len(images))]
        with open_stream(host.url) as socket:
            heard = send_paced(socket, frames, ahead_s=0) + finish(socket)
        return [(each["label"], each["confidence"]) for each in heard if each["type"] == "end"]

    ((label, confidence),) = ends(1)
    assert ends(5) == [(label, pytest.approx(confidence, abs=0.05))]


def test_a_new_size_ends_the_actions_and_the_stream_goes_on(host, mid_walk):
    upright = Scene([Actor([("jumping-jack", 0, 3)], subject=4)], width=240, height=320, fps=FPS)
    turned = [(ORIGIN_S + 4 + index / FPS, jpeg(picture)) for index, picture in enumerate(upright)]
    with open_stream(host.url) as socket:
        heard = send_paced(socket, mid_walk + turned, ahead_s=0.5) + finish(socket)
    ends = [
        (each["actor"], each["label"], round(each["start_s"] - ORIGIN_S)) for each in heard if each["type"] == "end"
    ]
    assert ends == [(1, "walk", 1), (2, "jumping-jack", 4)]
    assert [(each["width"], each["height"]) for each in heard if each["type"] == "actors"][-1] == (240, 320)


def test_the_threshold_applies(host, mid_walk):
    with open_stream(host.url, "threshold=1") as socket:
        heard = send_paced(socket, mid_walk, ahead_s=0.5) + finish(socket)
    assert not events(heard)
    assert {actor["status"] for each in heard for actor in each.get("actors", ())} == {"unknown"}


@pytest.mark.parametrize(
    ("message", "code", "close_code", "cause"),
    [
        (b"short", "invalid_message", 1008, "float64"),
        (b"\xff\xd8\xff\xe0 a JPEG with no time", "invalid_message", 1008, "float64"),
        ("hello", "invalid_message", 1008, "finish"),
        ("{}", "invalid_message", 1008, "After the first"),
        (frame_message(math.nan, b"x"), "invalid_timestamp", 1008, "nan"),
        (frame_message(1000 * ORIGIN_S, b"x"), "invalid_timestamp", 1008, "seconds"),
        (frame_message(0, b"x"), "invalid_timestamp", 1008, "went back"),
        (frame_message(ORIGIN_S + 5, b"GIF89a"), "unreadable_frame", 1008, "not a JPEG"),
        (frame_message(ORIGIN_S + 5, b"\xff\xd8\xff\xe0\0"), "unreadable_frame", 1008, "damaged"),
        (frame_message(ORIGIN_S + 5, bytes(100_000)), "message_too_large", 1009, "100000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_message_is_explained(host, frames, message, code, close_code, cause):
    with open_stream(host.url) as socket:
        socket.send(frame_message(*frames[0]))
        socket.send(message)
        *codes, detail = failure(socket)
    assert codes == [code, close_code]
    assert cause in detail


def test_open_actions_end_before_an_error(host, mid_walk):
    wide = jpeg(Scene([], width=502, duration_s=1).frame(0))
    with open_stream(host.url) as socket:
        heard = send_paced(socket, mid_walk, ahead_s=0.5)
        socket.send(frame_message(ORIGIN_S + 4.1, wide))
        heard += until_closed(socket)
    assert events(heard) == [("start", "walk"), ("end", "walk")]
    assert heard[-1]["code"] == "limit_exceeded"


@pytest.mark.parametrize(
    ("query", "code"),
    [
        ("model=fals", "model_not_found"),
        ("threshold=2", "invalid_parameter"),
        ("threshold=nan", "invalid_parameter"),
        ("keypoints=maybe", "invalid_parameter"),
    ],
)
def test_a_bad_parameter_is_explained(host, query, code):
    with open_stream(host.url, query) as socket:
        socket.send("{}")
        assert failure(socket)[:2] == (code, 1008)


def test_only_our_own_pages_and_the_listed_ones_may_connect(host):
    for origin in (host.url, "https://app.example.com"):
        with open_stream(host.url, origin=origin) as socket:
            assert [each["type"] for each in finish(socket)] == ["ready"]
    for origin in ("https://other.example.com", "http://127.0.0.1:1", "null"):
        with open_stream(host.url, origin=origin) as socket:
            assert failure(socket)[:2] == ("forbidden_origin", 1008)


def test_a_full_server_refuses_streams_but_recognises_and_frees_the_place_of_one_that_leaves(host, walk, eventually):
    eventually(lambda: metric(host, "streams_active") == 0)
    with ExitStack() as stack:
        sockets = [stack.enter_context(open_stream(host.url)) for _ in range(5)]
        for socket in sockets[:4]:
            socket.send("{}")
            assert receive(socket)["type"] == "ready"
        sockets[4].send("{}")
        assert failure(sockets[4])[:2] == ("overloaded", 1013)
        assert host.client.post("/recognize", content=walk).json()["label"] == "walk"
        sockets[0].close()
        eventually(lambda: metric(host, "streams_active") == 3)
    assert metric(host, 'streams_ended_total{code="overloaded"}') == 1


def stream_workers(server):
    """They start after the two of the pool."""
    return sorted(psutil.Process(server.process.pid).children(), key=lambda each: (each.create_time(), each.pid))[2:]


def test_a_server_that_is_behind_drops_the_oldest_frames(host, frames, eventually):
    dropped = metric(host, 'stream_frames_total{outcome="dropped"}')
    with open_stream(host.url) as socket, ExitStack() as paused:
        send_paced(socket, frames[:1], ahead_s=0)
        for worker in stream_workers(host):
            worker.suspend()
            paused.callback(worker.resume)
        for frame in frames[1:]:
            socket.send(frame_message(*frame))
        eventually(lambda: metric(host, 'stream_frames_total{outcome="dropped"}') - dropped >= 75)
        paused.close()
        reports = [each for each in finish(socket) if each["type"] == "actors"]
    assert len(reports) <= 13
    assert reports[-1]["time_s"] == frames[-1][0]
    assert reports[-1]["dropped"] >= 75


def test_a_crash_fails_only_the_streams_of_that_process(host, frames, walk, eventually):
    eventually(lambda: metric(host, "streams_active") == 0)
    with open_stream(host.url) as one, open_stream(host.url) as other:
        for socket in (one, other):
            send_paced(socket, frames[:1], ahead_s=0)
        stream_workers(host)[0].kill()
        assert failure(one)[:2] == ("worker_crashed", 1013)
        heard = send_paced(other, frames[1 : 4 * FPS], ahead_s=0.5) + finish(other)
        assert events(heard) == [("start", "walk"), ("end", "walk")]
    assert host.client.post("/recognize", content=walk).json()["label"] == "walk"


def test_the_key_counts_only_in_the_first_message_and_is_never_logged(guarded, frames, eventually):
    for query, first in [("", "{}"), ("", '{"api_key": "no"}'), (f"api_key={KEY}", frame_message(*frames[0]))]:
        with open_stream(guarded.url, query) as socket:
            socket.send(first)
            code, _, detail = failure(socket)
        assert code == "unauthorized"
        assert "first message" in detail
    with open_stream(guarded.url) as socket:
        socket.send(json.dumps({"api_key": KEY}))
        assert receive(socket)["type"] == "ready"
        assert failure(socket)[:2] == ("stream_idle", 1008)
    eventually(lambda: "stream_idle" in guarded.log.read_text())
    assert KEY not in guarded.log.read_text()


def test_sigterm_ends_open_actions_and_says_why(host, mid_walk):
    """Last, since it ends the server."""
    with open_stream(host.url) as socket:
        heard = send_paced(socket, mid_walk, ahead_s=0)
        workers = stream_workers(host)
        host.process.send_signal(signal.SIGTERM)
        heard += until_closed(socket)
    assert events(heard) == [("start", "walk"), ("end", "walk")]
    assert (heard[-1]["code"], socket.close_code) == ("not_ready", 1013)
    host.process.wait(60)
    assert not [worker for worker in workers if worker.is_running()]
    assert '"error"' not in host.log.read_text()
