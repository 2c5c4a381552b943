"""deploy/nginx in front of real replicas. Only the addresses differ from what compose runs."""

import json
import os
import shutil
import ssl
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from websockets.sync.client import connect
from websockets.sync.server import serve

from benchmarks.serving import free_port, serving
from benchmarks.streaming import finish, open_stream, receive, send_paced
from pipeline.store import ModelStore

CONFIGURATION = Path(__file__).parents[2] / "deploy/nginx"


@pytest.fixture(scope="module")
def proxying(tmp_path_factory, eventually):
    nginx = shutil.which(
        "nginx", path=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path(), "/usr/sbin"])
    )
    if not nginx:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "nginx is not installed, and `make nginx` could not get it"
        )

    @contextmanager
    def start(replica_ports):
        folder, port, tls_port = tmp_path_factory.mktemp("nginx"), free_port(), free_port()
        (folder / "tls").mkdir()
        shutil.copy(CONFIGURATION / "nginx.conf", folder)
        for source, target in {"listen.conf": "listen.conf", "tls/https.conf.example": "tls/https.conf"}.items():
            text = (CONFIGURATION / source).read_text().replace("listen 8080", f"listen 127.0.0.1:{port}")
            (folder / target).write_text(text.replace("listen 8443", f"listen 127.0.0.1:{tls_port}"))
        (folder / "replicas.conf").write_text("".join(f"server 127.0.0.1:{each};\n" for each in replica_ports))
        certify = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
        subprocess.run(
            [*certify.split(), "-keyout", "privkey.pem", "-out", "fullchain.pem"], cwd=folder / "tls", check=True
        )
        with (folder / "access.log").open("ab") as log:
            command = [nginx, "-p", folder, "-e", "stderr", "-c", folder / "nginx.conf", "-g", "daemon off;"]
            process = subprocess.Popen(command, stdout=log)
        try:
            eventually(lambda: (folder / "nginx.pid").exists() or process.poll() is not None)
            assert process.poll() is None
            url = f"http://127.0.0.1:{port}"
            with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
                trust = ssl.create_default_context(cafile=folder / "tls/fullchain.pem")
                yield SimpleNamespace(url=url, client=client, tls_port=tls_port, trust=trust, folder=folder)
        finally:
            process.terminate()
            process.wait()

    return start


@pytest.fixture(scope="module")
def store(store_root, tmp_path_factory):
    return shutil.copytree(store_root, tmp_path_factory.mktemp("shared") / "store")


@pytest.fixture(scope="module")
def replicas(proxying, store):
    with ExitStack() as stack:
        yield [stack.enter_context(serving(store=store, settings={"upload_stall_s": 3})) for _ in range(2)]


@pytest.fixture(scope="module")
def proxy(proxying, replicas):
    with proxying([httpx.URL(replica.url).port for replica in replicas]) as running:
        yield running


def test_both_replicas_serve_a_promotion_at_once(proxy, store, walk, eventually, tmp_path):
    def versions():
        answers = [proxy.client.post("/recognize?model=figures", files={"file": walk}).json() for _ in range(4)]
        return {(answer["label"], answer["model"]["version"]) for answer in answers}

    assert versions() == {("walk", 1)}
    models = ModelStore(store)
    models.export_version(models.resolve("figures"), tmp_path / "copy.zip")
    models.set_alias(models.import_version(tmp_path / "copy.zip"))
    assert versions() == {("walk", 2)}
    log = proxy.folder / "access.log"
    lines = eventually(lambda: log.read_text().splitlines()[4:] if log.read_text().count("\n") >= 8 else None)
    assert len({json.loads(line)["replica"] for line in lines}) == 2


def test_an_upload_reaches_a_replica_before_it_is_complete(proxy, open_upload, read_response, problem):
    """A buffering proxy would wait for the rest, and one with a lower limit would refuse it."""
    with open_upload(proxy, bytes(2**21), length=2**31) as connection:
        problem(read_response(connection), 422, "upload_stalled")


def test_an_oversized_upload_gets_the_replicas_explanation(proxy, open_upload, read_response, problem):
    with open_upload(proxy, b"x", length=2**31 + 1) as connection:
        problem(read_response(connection), 413, "upload_too_large")


def test_an_offer_of_h2c_under_a_public_name(proxy, walk):
    headers = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "Host": "actrec.example.com"}
    assert proxy.client.post("/recognize?model=figures", content=walk, headers=headers).json()["label"] == "walk"


def test_a_chunked_upload_over_tls(proxy, walk):
    with httpx.Client(verify=proxy.trust, timeout=120, trust_env=False) as client:
        url = f"https://127.0.0.1:{proxy.tls_port}/recognize?model=figures"
        assert client.post(url, content=iter([walk[:999], walk[999:]])).json()["label"] == "walk"


def test_a_websocket_passes_through_tls_with_its_host(proxying):
    def echo(socket):
        headers = socket.request.headers
        socket.send(f"{socket.recv()} {headers['X-Forwarded-Proto']}://{headers['Host']}")

    with serve(echo, "127.0.0.1", 0) as upstream:
        threading.Thread(target=upstream.serve_forever, daemon=True).start()
        with proxying([upstream.socket.getsockname()[1]]) as proxy:
            address = f"127.0.0.1:{proxy.tls_port}"
            with connect(f"wss://{address}/stream", ssl=proxy.trust, proxy=None) as socket:
                socket.send("hello")
                assert socket.recv(60) == f"hello https://{address}"


def test_a_page_streams_through_the_proxy_unless_it_is_another_sites(proxy, walk_frames):
    (images, fps), url = walk_frames, f"https://127.0.0.1:{proxy.tls_port}"
    with open_stream(url, origin=url, ssl=proxy.trust) as socket:
        frames = [(index / fps, image) for index, image in enumerate(images)]
        heard = send_paced(socket, frames, ahead_s=0.5) + finish(socket)
    assert [each["label"] for each in heard if each["type"] == "end"] == ["walk"]
    with open_stream(url, origin="https://other.example.com", ssl=proxy.trust) as socket:
        assert receive(socket)["code"] == "forbidden_origin"


def test_service_outlives_one_replica_and_then_asks_for_patience(proxy, replicas, walk, problem):
    """Last, since it ends the replicas."""
    replicas[0].process.kill()
    replicas[0].process.wait()
    assert [proxy.client.post("/recognize", files={"file": walk}).status_code for _ in range(4)] == [200] * 4
    replicas[1].process.kill()
    replicas[1].process.wait()
    response = proxy.client.post("/recognize", files={"file": walk})
    problem(response, 503, "unavailable")
    assert response.headers["Retry-After"] == "2"
