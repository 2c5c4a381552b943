import shutil
import signal
from contextlib import ExitStack, suppress

import psutil
import pytest

from benchmarks.serving import serving


@pytest.fixture
def start(store_root, tmp_path):
    with ExitStack() as servers:

        def start_server(store=store_root, **settings):
            settings = {"default_model": "figures", "temp_dir": tmp_path} | settings
            return servers.enter_context(serving(store=store, settings=settings))

        yield start_server


def workers(server):
    return psutil.Process(server.process.pid).children()


def reading_uploads(server):
    return [worker for worker in workers(server) if any("actrec-upload" in f.path for f in worker.open_files())]


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_a_short_clip_passes_long_videos_whose_clients_then_leave(
    start, long_video, walk, open_upload, eventually, tmp_path
):
    server = start()
    with open_upload(server, long_video), open_upload(server, long_video):
        eventually(lambda: reading_uploads(server))
        assert server.client.post("/recognize", content=walk).json()["best_match"] == "walk"
        assert len(list(tmp_path.iterdir())) == 2
        eventually(lambda: "actrec_workers_alive 3" in server.client.get("/metrics").text)
        before = workers(server)
    # A deleted file is no longer listed as open, so idleness shows in the workers' state instead.
    eventually(lambda: not list(tmp_path.iterdir()))
    eventually(lambda: all(worker.cpu_percent(0.2) == 0 for worker in before))
    assert workers(server) == before
    assert "Traceback" not in server.log.read_text()


def test_overload_is_refused_and_a_crash_fails_only_its_request(
    start, long_video, walk, open_upload, read_response, eventually, problem
):
    server = start(queue_per_worker=0)
    with open_upload(server, long_video) as connection:
        (worker,) = eventually(lambda: reading_uploads(server))
        refused = server.client.post("/recognize", content=walk)
        assert "queue" in problem(refused, 503, "overloaded")
        assert refused.headers["retry-after"] == "1"
        assert server.client.get("/health/live").is_success

        worker.kill()
        assert problem(read_response(connection), 503, "worker_crashed")
    assert server.client.post("/recognize", content=walk).json()["best_match"] == "walk"


def test_sigterm_to_the_whole_group_lets_a_request_finish(start, walk, open_upload, read_response, eventually):
    server = start()
    (worker,) = workers(server)
    with open_upload(server, walk[:100], length=len(walk)) as connection:
        assert server.client.get("/health/live").is_success
        worker.terminate()
        server.process.terminate()
        eventually(lambda: "Waiting for connections" in server.log.read_text())
        connection.sendall(walk[100:])
        assert read_response(connection).json()["best_match"] == "walk"
    assert server.process.wait(30) == -signal.SIGTERM
    assert has_ended(worker)


def test_a_killed_server_takes_even_a_hung_worker_along_and_is_swept_up_after(
    start, long_video, open_upload, eventually, tmp_path
):
    server = start()
    with open_upload(server, long_video):
        (worker,) = eventually(lambda: reading_uploads(server))
        worker.suspend()
        server.process.kill()
        eventually(lambda: has_ended(worker))
    assert len(list(tmp_path.iterdir())) == 1
    start()
    assert list(tmp_path.iterdir()) == []


def test_a_damaged_default_model_leaves_the_others_serving(start, store_root, tmp_path, walk, problem):
    store = shutil.copytree(store_root, tmp_path / "store")
    damaged = shutil.copytree(store / "figures", store / "damaged")
    max((damaged / "1").iterdir(), key=lambda path: path.stat().st_size).write_bytes(b"rot")
    server = start(store, default_model="damaged")
    assert "damaged:1" in problem(server.client.post("/recognize", content=walk), 409, "damaged_model")
    assert server.client.post("/recognize?model=figures", content=walk).json()["best_match"] == "walk"
