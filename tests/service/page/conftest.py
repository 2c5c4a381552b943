import re
import select
import socket
import socketserver
import threading
from contextlib import suppress
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from benchmarks.browser import chromium
from benchmarks.serving import KEY
from rendering import render_clip, write_video

PATIENCE_MS = 120_000
INSECURE_HOST = "another-machine"
# Only the page knows whether it has let go of the camera, so every track that it is given is noted.
NOTE_TRACKS = """
window.tracks = [];
const ask = navigator.mediaDevices?.getUserMedia.bind(navigator.mediaDevices);
if (ask) navigator.mediaDevices.getUserMedia = async (wishes) => {
  const stream = await ask(wishes);
  tracks.push(...stream.getTracks());
  return stream;
};
"""


@pytest.fixture(scope="session")
def webcam(tmp_path_factory):
    """Someone who waves both hands. Chromium plays it in a loop."""
    clip = render_clip("wave-two-hands", subject=1, width=320, height=240, duration_s=7)
    return write_video(tmp_path_factory.mktemp("webcam") / "wave.y4m", clip, fps=clip.fps, codec="rawvideo")


# Not for the session: Playwright keeps an event loop running, under which other tests could not start theirs.
@pytest.fixture(scope="module")
def browser(webcam):
    expect.set_options(timeout=PATIENCE_MS)
    with chromium(
        "--use-fake-device-for-media-stream",
        "--use-fake-ui-for-media-stream",
        f"--use-file-for-fake-video-capture={webcam}",
        f"--host-resolver-rules=MAP {INSECURE_HOST} 127.0.0.1",
        "--no-proxy-server",
    ) as launched:
        yield launched


@pytest.fixture
def visit(browser):
    """Open a page that may log no error, ask nothing of another host, and put the key in no address.

    Chromium itself logs every refused request, so a test names the statuses that it will provoke, or
    says that it will cause an `outage`.
    """
    context = browser.new_context()
    context.set_default_timeout(PATIENCE_MS)
    context.add_init_script(NOTE_TRACKS)
    faults = []

    def open_page(url, *, refusals=(), insecure=False, outage=False):
        url = url.replace("127.0.0.1", INSECURE_HOST) if insecure else url
        own = re.compile(rf"data:|(blob:)?(http|ws)://{re.escape(urlsplit(url).netloc)}/")

        def check_address(sent):
            if not own.match(sent.url) or KEY in sent.url:
                faults.append(sent.url)

        def check_message(message):
            if outage and re.search("net::ERR_|WebSocket connection", message.text):
                return
            if message.type == "error" and not any(f"status of {status} " in message.text for status in refusals):
                faults.append(message.text)

        page = context.new_page()
        page.on("console", check_message)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", check_address)
        page.on("websocket", check_address)
        page.goto(url)
        return page

    yield open_page
    context.close()
    assert faults == []


@pytest.fixture(scope="session")
def enter_key():
    def enter(page, key=KEY):
        page.get_by_label("API key", exact=True).fill(key)
        page.get_by_role("button", name="Use this key").click()

    return enter


@pytest.fixture(scope="session")
def camera_released(eventually):
    return lambda page: eventually(lambda: set(page.evaluate("tracks.map((track) => track.readyState)")) == {"ended"})


@pytest.fixture(scope="session")
def drop():
    """Drop files and folders from the disk on an element, as the system would."""

    def drop_on(target, *paths):
        target.scroll_into_view_if_needed()
        box, session = target.bounding_box(), target.page.context.new_cdp_session(target.page)
        data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
        for kind in ("dragEnter", "dragOver", "drop"):
            session.send("Input.dispatchDragEvent", {"type": kind, "x": box["x"] + 9, "y": box["y"] + 9, "data": data})

    return drop_on


class Relay(socketserver.ThreadingTCPServer):
    """Stands before a server. `state` is `open`, `cut` as if it had stopped, or `frozen` as if it hung."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), None)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.target, self.state, self.rewrite = None, "open", lambda data: data

    def finish_request(self, request, _):
        with suppress(OSError), socket.create_connection(("127.0.0.1", urlsplit(self.target.url).port)) as upstream:
            while self.state != "cut":
                ready = select.select([request, upstream] if self.state == "open" else [], [], [], 0.05)[0]
                for source in ready if self.state == "open" else []:
                    if not (data := source.recv(2**16)):
                        return
                    if source is upstream:
                        request.sendall(data)
                    else:
                        upstream.sendall(self.rewrite(data))


@pytest.fixture
def relay():
    with Relay() as running:
        threading.Thread(target=running.serve_forever, args=[0.02]).start()
        yield running
        running.state = "cut"
        running.shutdown()
