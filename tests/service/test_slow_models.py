"""A version that is slow to read holds up nobody else."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import pytest

from benchmarks.serving import KEY, serving
from benchmarks.streaming import open_stream, receive, send_paced

ALIAS = "/models/slow/aliases/default"


@pytest.fixture(scope="module")
def store(store_root, tmp_path_factory):
    """`slow` has two versions."""
    store = shutil.copytree(store_root, tmp_path_factory.mktemp("slow") / "store")
    shutil.copytree(store / "figures", store / "slow")
    shutil.copytree(store / "slow/1", store / "slow/2")
    return store


@pytest.fixture(scope="module")
def server(store):
    with serving(store=store, settings={"default_model": "figures", "queue_per_worker": 3}) as running:
        yield running


@pytest.fixture
def stalled(store, eventually):
    """Within the block, reading `slow:2` hangs. It gives a function that waits until somebody does."""

    @contextmanager
    def stall():
        path = store / "slow/2/arrays.npz"
        content, pipe = path.read_bytes(), []
        path.unlink()
        os.mkfifo(path)

        def has_reader():
            with suppress(OSError):
                pipe.append(os.open(path, os.O_WRONLY | os.O_NONBLOCK))
            return pipe

        try:
            yield lambda: eventually(has_reader)
        finally:
            path.unlink()
            path.write_bytes(content)
            for descriptor in pipe:
                os.set_blocking(descriptor, True)
                with suppress(BrokenPipeError), os.fdopen(descriptor, "wb") as writer:
                    writer.write(content)

    return stall


def shows(server, line):
    return f"actrec_{line}\n" in server.client.get("/metrics").text


def test_of_two_promotions_the_later_stands(server, stalled):
    with ThreadPoolExecutor(1) as thread, stalled() as wait_for_reader:
        earlier = thread.submit(server.admin.put, ALIAS, json={"version": 2})
        wait_for_reader()
        assert server.admin.put(ALIAS, json={"version": 1}).is_success
    assert earlier.result().is_success
    assert server.admin.get(ALIAS).json()["version"] == 1


def test_an_abandoned_promotion_never_lands(server, stalled, open_upload, eventually):
    with stalled() as wait_for_reader:
        with open_upload(server, b'{"version": 2}', route=f"PUT {ALIAS}", headers=f"Authorization: Bearer {KEY}\r\n"):
            wait_for_reader()
        eventually(lambda: shows(server, "workers_busy 0.0"))
    assert server.admin.get(ALIAS).json()["version"] == 1


def test_abandoned_listings_leave_the_queue(server, stalled, open_upload, eventually, walk):
    with stalled() as wait_for_reader:
        with ExitStack() as clients:
            for _ in range(4):
                clients.enter_context(open_upload(server, b"", route="GET /models"))
            wait_for_reader()
            eventually(lambda: server.client.post("/recognize", content=b"no video").status_code == 503)
        eventually(lambda: shows(server, "workers_busy 0.0") and shows(server, "queue_waiting 0.0"))
        assert server.client.post("/recognize", content=walk).json()["label"] == "walk"


def test_a_stream_goes_on_while_its_neighbour_loads_a_model(server, stalled, walk_frames):
    frames = [(index / walk_frames[1], image) for index, image in enumerate(walk_frames[0])]
    with open_stream(server.url) as running, open_stream(server.url, "model=slow:2") as opening:
        send_paced(running, frames[:1], ahead_s=0)
        with stalled() as wait_for_reader:
            opening.send("{}")
            wait_for_reader()
            assert send_paced(running, frames[1:], ahead_s=0)[-1]["time_s"] == frames[-1][0]
        assert receive(opening)["model"]["version"] == 2
