import csv
import http.client
import io
import shutil
import socket
import subprocess
import time
import zipfile
from contextlib import contextmanager

import av
import httpx
import numpy as np
import pytest

from benchmarks.serving import ACTREC, clean_environment, serving
from rendering import write_dataset


@pytest.fixture(scope="session")
def uploads_dir(tmp_path_factory):
    return tmp_path_factory.mktemp("uploads")


@pytest.fixture(scope="session")
def server(store_root, uploads_dir):
    """Shared by the tests that leave it as they found it."""
    with serving(store=store_root, settings={"default_model": "figures", "temp_dir": uploads_dir}) as running:
        yield running


@pytest.fixture(scope="session")
def school_store(store_root, tmp_path_factory):
    return shutil.copytree(store_root, tmp_path_factory.mktemp("school") / "store")


@pytest.fixture(scope="session")
def school_temp(tmp_path_factory):
    return tmp_path_factory.mktemp("school-temp")


@pytest.fixture(scope="session")
def school(school_store, school_temp):
    """A server whose store tests may write to, each under model names of its own."""
    settings = {"default_model": "figures", "temp_dir": school_temp, "max_unpacked_bytes": "8MiB"}
    with serving(store=school_store, settings=settings) as running:
        yield running


@pytest.fixture(scope="session")
def zipped():
    def pack(entries):
        with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in entries.items():
                archive.writestr(name, data)
        return content.getvalue()

    return pack


@pytest.fixture(scope="session")
def dataset_zip(dataset, zipped):
    return zipped({str(path.relative_to(dataset)): path.read_bytes() for path in dataset.rglob("*.*")})


@pytest.fixture(scope="session")
def clips(dataset):
    """One clip for each label of the model `figures`."""
    with (dataset / "labels.csv").open() as table:
        return {row["label"]: dataset / row["path"] for row in csv.DictReader(table)}


@pytest.fixture(scope="session")
def walk(clips):
    return clips["walk"].read_bytes()


@pytest.fixture(scope="session")
def untaught_clip(tmp_path_factory):
    """An action that `figures` does not know, and so cannot be sure of."""
    folder = write_dataset(tmp_path_factory.mktemp("untaught"), ["bend"], subjects=[0]).parent
    return next((folder / "bend").iterdir())


@pytest.fixture(scope="session")
def walk_frames(clips):
    """The walk as JPEG files, and their rate."""
    with av.open(clips["walk"]) as container:
        images = []
        for frame in container.decode(video=0):
            frame.to_image().save(image := io.BytesIO(), "JPEG", quality=90)
            images.append(image.getvalue())
        return images, float(container.streams.video[0].average_rate)


@pytest.fixture(scope="session")
def blank_video():
    def encode(frame_count, *, width=64, height=48):
        with av.open(file := io.BytesIO(), "w", "mpegts") as container:
            stream = container.add_stream("libx264", 25, {"preset": "ultrafast"}, width=width, height=height)
            for _ in range(frame_count):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(np.zeros((height, width), np.uint8), "gray")))
            container.mux(stream.encode())
        return file.getvalue()

    return encode


@pytest.fixture(scope="session")
def long_video(blank_video):
    """An hour of 720p, which no test waits for. MPEG-TS can be joined end to end."""
    return blank_video(50, width=1280, height=720) * 1800


@pytest.fixture(scope="session")
def problem():
    def check(response, status, code):
        assert response.headers["content-type"] == "application/problem+json", response.text
        body = response.json()
        assert (response.status_code, body["status"], body["code"]) == (status, status, code), body
        assert body.keys() == {"type", "title", "status", "code", "detail"}
        return body["detail"]

    return check


@pytest.fixture(scope="session")
def eventually():
    def wait(condition):
        deadline = time.monotonic() + 60
        while not (value := condition()):
            assert time.monotonic() < deadline, "The condition never held."
            time.sleep(0.02)
        return value

    return wait


@pytest.fixture(scope="session")
def open_upload():
    """Start a raw upload on a bare socket, which a test can stall, finish or drop."""

    @contextmanager
    def start(server, body, *, length=None, route="POST /recognize", headers=""):
        url = httpx.URL(server.url)
        with socket.create_connection((url.host, url.port), timeout=60) as connection:
            head = f"{route} HTTP/1.1\r\nHost: test\r\n{headers}Content-Length: {length or len(body)}\r\n\r\n"
            connection.sendall(head.encode() + body)
            yield connection

    return start


@pytest.fixture(scope="session")
def read_response():
    def read(connection):
        with http.client.HTTPResponse(connection) as response:
            response.begin()
            return httpx.Response(response.status, headers=response.getheaders(), content=response.read())

    return read


@pytest.fixture(scope="session")
def run_actrec():
    def run(*arguments, **variables):
        environment = clean_environment() | variables
        return subprocess.run([*ACTREC, *arguments], capture_output=True, text=True, env=environment, timeout=120)

    return run
