"""`actrec watch` against cameras that are served on loopback."""

import base64
import json
import signal
import subprocess
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle

import pytest

from benchmarks.serving import ACTREC, clean_environment, free_port
from benchmarks.streaming import jpeg
from rendering import Actor, Scene, encode_video

FPS = 15
SECONDS = 3
PASSWORD = "hunter2"


@pytest.fixture(scope="module")
def camera():
    """Its address. `/drops` and `/freezes` do so after `SECONDS` of MPEG-TS, `/mjpeg` goes on, and `/file` is one."""
    scene = Scene([Actor([("jumping-jack", 0, SECONDS)], subject=4)], fps=FPS)
    video, images = encode_video(scene, fps=FPS, container="mpegts"), [jpeg(picture) for picture in scene]
    closing = threading.Event()

    class Camera(BaseHTTPRequestHandler):
        def do_GET(self):
            route = self.path.partition("?")[0]
            if self.headers["Authorization"] != f"Basic {base64.b64encode(f'admin:{PASSWORD}'.encode()).decode()}":
                self.begin(401, {"WWW-Authenticate": 'Basic realm="camera"', "Content-Length": "0"})
            elif route == "/file":
                self.begin(200, {"Content-Length": str(len(video))})
                self.wfile.write(video)
            elif route == "/mjpeg":
                self.begin(200, {"Content-Type": "multipart/x-mixed-replace; boundary=cut"})
                head = b"--cut\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n"
                self.play(head % len(image) + image + b"\r\n" for image in cycle(images))
            else:
                self.begin(200, {})
                size = len(video) // len(images) + 1
                self.play(video[start : start + size] for start in range(0, len(video), size))
                if route == "/freezes":
                    closing.wait()

        def begin(self, status, headers):
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()

        def play(self, pieces):
            started_s = time.monotonic()
            for index, piece in enumerate(pieces):
                if closing.wait(started_s + index / FPS - time.monotonic()):
                    return
                self.wfile.write(piece)

        def handle(self):
            with suppress(ConnectionError):
                super().handle()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        closing.set()
        server.shutdown()


@pytest.fixture
def watching(store_root):
    @contextmanager
    def start(*arguments):
        command = [*ACTREC, "watch", "--store", store_root, "--model", "figures", *arguments]
        environment = clean_environment() | {"TZ": "Asia/Tokyo", "no_proxy": "*"}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, env=environment, text=True, **pipes) as process:
            watchdog = threading.Timer(90, process.kill)
            watchdog.start()
            try:
                yield process
            finally:
                watchdog.cancel()
                process.kill()

    return start


def test_cameras_that_drop_freeze_or_refuse_are_watched_together_until_ctrl_c(watching, camera):
    nobody, began = f"127.0.0.1:{free_port()}", datetime.now(UTC)
    sources = {
        f"http://{camera}/drops": f"http://admin:{PASSWORD}@{camera}/drops",
        f"http://{camera}/freezes?***": f"http://admin:{PASSWORD}@{camera}/freezes?pwd={PASSWORD}",
        f"http://{camera}/mjpeg": f"http://admin:{PASSWORD}@{camera}/mjpeg",
        f"http://{camera}/locked": f"http://admin:{PASSWORD}x@{camera}/locked",
        f"rtsp://{nobody}/main": f"rtsp://admin:{PASSWORD}@{nobody}/main",
    }
    drops, freezes, mjpeg, locked, absent = sources
    wanted = Counter({(drops, "connected"): 2, (freezes, "connected"): 2, (mjpeg, "start"): 1})
    lines = []
    with watching(*sources.values(), "--json", "--timeout", "3") as process:
        while +wanted:
            lines.append(process.stdout.readline())
            event = json.loads(lines[-1])
            wanted[event["source"], event["type"]] -= 1
        process.send_signal(signal.SIGINT)
        lines += process.stdout.readlines()
        assert (process.wait(), process.stderr.read()) == (0, "")
    assert PASSWORD not in "".join(lines)
    events = [event for event in map(json.loads, lines) if event["type"] != "behind"]
    told = {name: [event for event in events if event["source"] == name] for name in sources}

    for name, cause in ((drops, "broke off"), (freezes, "froze")):
        first = told[name][:5]
        assert [event["type"] for event in first] == ["connected", "start", "end", "disconnected", "connected"]
        assert first[2]["label"] == "jumping-jack"
        assert cause in first[3]["detail"]
    assert [event["type"] for event in told[mjpeg]][:2] == ["connected", "start"]
    assert (told[mjpeg][-1]["type"], told[mjpeg][-1]["label"]) == ("end", "jumping-jack")
    assert "password" in told[locked][0]["detail"]
    assert "refused" in told[absent][0]["detail"]
    assert [event["retry_s"] for event in told[absent][:3]] == [0.5, 1, 2]
    assert all(began < datetime.fromisoformat(event["time"]) < datetime.now(UTC) for event in events)


def test_recordings_end_and_a_bad_one_does_not_stop_the_rest(watching, camera, clips, tmp_path):
    (bad := tmp_path / "bad\x1b[2J.mp4").write_text("no video")
    with watching(clips["walk"], bad, f"http://admin:{PASSWORD}@{camera}/file") as process:
        output, errors = process.communicate()
    assert (process.returncode, errors) == (1, "")
    assert "bad\\x1b[2J.mp4  failed" in output
    assert "\x1b" not in output
    for name, label in ((clips["walk"], "walk"), (f"http://{camera}/file", "jumping-jack")):
        assert f"Z  {name}  end    actor 1  {label} (" in output
        assert f"Z  {name}  finished" in output


def test_a_closed_pipe_ends_it_quietly(watching, camera):
    with watching(f"http://admin:{PASSWORD}@{camera}/mjpeg") as process:
        assert "connected" in process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 1)
