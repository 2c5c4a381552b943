"""Cameras on loopback with self-signed certificates."""

import ssl
import subprocess
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice
from types import SimpleNamespace

import pytest

from pipeline.errors import InputError
from pipeline.video.frame import FrameParameters
from pipeline.video.limits import DEFAULT_LIMITS
from pipeline.video.live.address import parse_addresses
from pipeline.video.live.connection import SourceLostError
from pipeline.video.live.playback import Playback
from rendering import encode_video, render_clip

PLAYLIST = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"


@pytest.fixture(scope="module")
def start_camera(tmp_path_factory):
    video = encode_video(render_clip("walk", duration_s=1), fps=25, container="mpegts")

    class Camera(BaseHTTPRequestHandler):
        def parse_request(self):
            self.server.requests.append(self.raw_requestline)
            return super().parse_request()

        def do_GET(self):
            route, _, segment = self.path.partition("?")
            if route.startswith("/digest") and not self.headers.get("Authorization", "").startswith("Digest"):
                return self.answer(401, b"", {"WWW-Authenticate": 'Digest realm="camera", nonce="1", qop="auth"'})
            if route == "/range.m3u8":
                return self.answer(200, PLAYLIST.format(f"#EXT-X-BYTERANGE:{len(video)}@999\nrange.ts").encode())
            if route == "/range.ts":
                return self.answer(206, video if self.headers["Range"] == f"bytes=999-{998 + len(video)}" else b"")
            return self.answer(200, video if route.endswith(".ts") else PLAYLIST.format(segment or "a.ts").encode())

        def answer(self, status, body, headers=()):
            self.send_response(status)
            for header in {"Content-Length": len(body), **dict(headers)}.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    def start(name="IP:127.0.0.1"):
        folder = tmp_path_factory.mktemp("camera")
        certify = f"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN={folder.name} -addext subjectAltName={name}"
        subprocess.run([*certify.split(), "-keyout", "key.pem", "-out", "cert.pem"], cwd=folder, check=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(folder / "cert.pem", folder / "key.pem")
        server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Camera))
        server.socket, server.requests = context.wrap_socket(server.socket, server_side=True), []
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        stack.callback(server.shutdown)
        host = f"admin:hunter2@127.0.0.1:{server.server_port}"
        return SimpleNamespace(host=host, certificate=folder / "cert.pem", requests=server.requests)

    with ExitStack() as stack:
        yield start


def plays(url):
    frames = Playback(FrameParameters(), DEFAULT_LIMITS, timeout_s=30).frames(*parse_addresses([url]))
    return len(list(islice(frames, 3))) == 3


@pytest.mark.parametrize("scheme", ["https", "rtsps"])
def test_an_unknown_certificate_is_sent_nothing(start_camera, scheme):
    camera = start_camera()
    with pytest.raises(SourceLostError, match="ca_file"):
        plays(f"{scheme}://{camera.host}/a.ts")
    assert camera.requests == []
    with pytest.raises(SourceLostError, match="not video"):
        plays(f"rtsps://{camera.host}/a.ts#ca_file={camera.certificate}")
    assert camera.requests[0].startswith(b"OPTIONS")


@pytest.mark.parametrize("path", ["a.ts", "a.m3u8", "digest/a.m3u8", "range.m3u8"])
def test_a_self_signed_camera_can_be_trusted(start_camera, path):
    camera = start_camera("DNS:ipcam")
    url = f"https://{camera.host}/{path}"
    with pytest.raises(SourceLostError, match="verifyhost"):
        plays(f"{url}#ca_file={camera.certificate}")
    assert plays(f"{url}#ca_file={camera.certificate}&verifyhost=ipcam")
    assert plays(f"{url}#tls_verify=0")


def test_the_systems_authorities_are_trusted(start_camera, monkeypatch):
    camera = start_camera()
    monkeypatch.setenv("SSL_CERT_FILE", str(camera.certificate))
    assert plays(f"https://{camera.host}/a.ts")


def test_the_segments_of_a_playlist_are_checked_too(start_camera):
    camera, impostor = start_camera(), start_camera()
    with pytest.raises(SourceLostError, match="CERTIFICATE_VERIFY_FAILED") as caught:
        plays(f"https://{camera.host}/a.m3u8?https://{impostor.host}/a.ts#ca_file={camera.certificate}")
    assert impostor.requests == []
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("options", ["ca_file=missing.pem", f"ca_file={__file__}", "tls_verify=no", "verifyhost=a&b=c"])
def test_bad_options_are_refused_at_once(options):
    with pytest.raises(InputError, match="ca_file"):
        parse_addresses([f"https://127.0.0.1/video#{options}"])
