import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from actrec import Client
from actrec.errors import ServerError, UnauthorizedError, WorkerCrashedError

TIMELINE = b"""{"model": {"name": "a", "version": 1, "method": "b"}, "segments": [], "elapsed_ms": 7,
"video": {"width": 1, "height": 1, "duration_s": 1}}"""
CRASHED = (503, {"Retry-After": "0"}, b'{"code": "worker_crashed", "detail": "It died."}')


@pytest.fixture
def ask(tmp_path):
    """Send a file to a server that gives the scripted answers. `ask.seen` has the requests."""

    def run(*answers):
        script = iter(answers)

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                run.seen.append((self.headers["Authorization"], self.rfile.read(int(self.headers["Content-Length"]))))
                status, headers, body = next(script)
                self.send_response(status)
                for header in headers.items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(body)

        (tmp_path / "a.mp4").write_bytes(b"the video")
        with HTTPServer(("127.0.0.1", 0), Handler) as server, Client(f"127.0.0.1:{server.server_port}") as client:
            threading.Thread(target=server.serve_forever, args=(0.01,)).start()
            try:
                return client.timeline(tmp_path / "a.mp4")
            finally:
                server.shutdown()

    run.seen = []
    return run


def test_a_busy_server_gets_the_key_and_the_whole_file_again(ask, monkeypatch):
    monkeypatch.setenv("ACTREC_API_KEY", "secret\n")
    assert ask((503, {"Retry-After": "Sat, 01 Jan 2000 00:00:00 GMT"}, b"<html>"), (200, {}, TIMELINE)).elapsed_ms == 7
    assert [(key, b"the video" in body) for key, body in ask.seen] == [("Bearer secret", True)] * 2


def test_a_file_may_crash_only_two_workers(ask):
    with pytest.raises(WorkerCrashedError, match="It died"):
        ask(CRASHED, CRASHED, (200, {}, TIMELINE))
    assert len(ask.seen) == 2


@pytest.mark.parametrize(
    ("answer", "error", "message"),
    [
        ((503, {"Retry-After": "3600"}, b""), ServerError, "too busy"),
        ((401, {}, b""), UnauthorizedError, "needs an API key. Set ACTREC_API_KEY"),
        ((200, {}, b"<html>"), ServerError, "not as actrec does"),
        ((418, {}, b'{"code": "from_a_later_release", "detail": "No."}'), ServerError, "No."),
    ],
)
def test_a_hopeless_answer_is_explained(ask, monkeypatch, answer, error, message):
    monkeypatch.delenv("ACTREC_API_KEY", raising=False)
    with pytest.raises(error, match=message):
        ask(answer)
    assert [key for key, _ in ask.seen] == [None]
