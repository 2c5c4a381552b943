"""Limits on headers, silent connections and stalled uploads, on a server that may open few files."""

import socket
import sys
from contextlib import ExitStack, suppress

import httpx
import pytest

from benchmarks.serving import ACTREC, serving
from service.settings import read_settings

OPEN_FILES = 300
H2C = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": "AAMAAABkAAQCAAAAAAIAAAAA"}


@pytest.fixture(scope="module")
def cramped(store_root, tmp_path_factory):
    temp_dir = tmp_path_factory.mktemp("cramped")
    settings = {"default_model": "figures", "max_temp_bytes": "60MB", "temp_dir": temp_dir, "upload_stall_s": 300}
    command = ["sh", "-c", f'ulimit -n {OPEN_FILES} && exec "$@"', "sh", *ACTREC]
    with serving(store=store_root, settings=settings, command=command) as server:
        yield server, temp_dir
        assert "Traceback" not in server.log.read_text()


@pytest.fixture
def connect(cramped):
    with ExitStack() as stack:

        def open_and_send(data=b""):
            address = "127.0.0.1", httpx.URL(cramped[0].url).port
            connection = stack.enter_context(socket.create_connection(address, timeout=60))
            with suppress(ConnectionError):
                connection.sendall(data)
            return connection

        yield open_and_send


def wait_until_closed(connection):
    with suppress(ConnectionError):
        while connection.recv(2**16):
            pass


def upload_head(length):
    return b"POST /recognize HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % length


@pytest.mark.parametrize(
    "data",
    [
        b"GET /health/live HTTP/1.1\r\nA: " + b"a" * 70_000 + b"\r\n\r\n",
        b"GET /health/live HTTP/1.1\r\nA: " + b"a" * 70_000,
        b"GET /" + b"a" * 70_000,
        b"GET /health/live HTTP/1.1\r\n" + b"A: a\r\n" * 300,
        b"POST /recognize HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\nA: " + b"a" * 700_000,
    ],
    ids=["whole", "endless", "url", "many", "trailer"],
)
def test_large_headers_are_refused(connect, read_response, problem, data):
    problem(read_response(connect(data)), 431, "headers_too_large")


def test_large_cookies_pass_again_and_again(cramped):
    for _ in range(4):
        assert cramped[0].client.get("/health/live", headers={"Cookie": "a" * 30_000}).is_success


@pytest.mark.parametrize("data", [b"nonsense\r\n\r\n", b"CONNECT localhost:1 HTTP/1.1\r\n\r\n"])
def test_what_is_no_request_is_refused(connect, read_response, problem, data):
    problem(read_response(connect(data)), 400, "bad_request")


def test_an_offer_of_h2c_keeps_its_body(cramped, walk):
    for body in ({"content": walk}, {"files": {"file": walk}}, {"content": iter([walk[:99], walk[99:]])}):
        assert cramped[0].client.post("/recognize", headers=H2C, **body).json()["label"] == "walk"


def test_silent_connections_are_closed_but_a_slow_upload_is_not(connect, walk, read_response):
    slow, request = connect(upload_head(len(walk)) + walk[:9]), b"GET /health/live HTTP/1.1\r\nHost: localhost\r\n"
    reused = connect(request + b"\r\n")
    assert read_response(reused).is_success
    reused.sendall(request)
    for silent in [connect(), connect(request), reused]:
        wait_until_closed(silent)
    slow.sendall(walk[9:])
    assert read_response(slow).json()["label"] == "walk"


@pytest.mark.parametrize("data", [b"", upload_head(9) + b"a"], ids=["silent", "stalled"])
def test_more_connections_than_files_lock_nobody_out(connect, walk, read_response, data):
    for _ in range(OPEN_FILES + 50):
        connect(data)
    assert read_response(connect(upload_head(len(walk)) + walk)).json()["label"] == "walk"


def test_small_stalled_uploads_count_and_leave_memory(cramped, connect, eventually, problem):
    server, temp_dir = cramped
    uploads = [connect(upload_head(10**6 + 1) + bytes(10**6)) for _ in range(60)]
    eventually(lambda: "actrec_temp_bytes 6e+07" in server.client.get("/metrics").text)
    eventually(lambda: sum(path.stat().st_size for path in temp_dir.iterdir()) >= 60e6 - 32 * 2**20)
    problem(server.client.post("/recognize", content=b"a"), 503, "overloaded")
    for upload in uploads:
        upload.close()
    eventually(lambda: "actrec_temp_bytes 0.0" in server.client.get("/metrics").text)


def test_a_large_upload_with_no_temporary_folder(tmp_path, walk):
    script = "import tempfile, service.cli as cli; tempfile._candidate_tempdir_list = list; cli.main()"
    with serving(store=tmp_path, command=[sys.executable, "-c", script]) as server:
        assert server.client.post("/recognize", content=walk + bytes(2**21)).is_success
        assert server.client.get("/models").is_success
    assert (tmp_path / ".tmp").is_dir()


def test_the_port_that_kubernetes_sets_for_a_service_is_ignored(monkeypatch):
    monkeypatch.setenv("ACTREC_PORT", "tcp://10.96.0.7:80")
    assert (read_settings().port, read_settings(port=9000).port) == (8000, 9000)
