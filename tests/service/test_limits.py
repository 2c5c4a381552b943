import psutil
import pytest

from benchmarks.serving import serving

MIB = 2**20


@pytest.fixture(scope="module")
def temp_dir(tmp_path_factory):
    return tmp_path_factory.mktemp("limited")


@pytest.fixture(scope="module")
def limited(store_root, temp_dir):
    settings = {
        "default_model": "figures",
        "temp_dir": temp_dir,
        "max_upload_bytes": "4MiB",
        "max_temp_bytes": "5MiB",
        "max_frames": 10,
        "max_side_px": 1280,
        "upload_stall_s": 2,
        "request_timeout_s": 6,
    }
    with serving(store=store_root, settings=settings) as server:
        yield server


@pytest.fixture(autouse=True)
def _recovers(limited, walk, temp_dir, eventually):
    yield
    eventually(lambda: not list(temp_dir.iterdir()))
    assert limited.client.post("/recognize", content=walk).json()["best_match"] == "walk"


def test_a_declared_size_is_refused_before_any_upload(limited, open_upload, read_response, problem):
    with open_upload(limited, b"", length=5 * MIB) as connection:
        assert "4.0 MiB" in problem(read_response(connection), 413, "upload_too_large")


def test_a_chunked_body_is_measured_as_it_arrives(limited, problem):
    response = limited.client.post("/recognize", content=(bytes(MIB) for _ in range(8)))
    assert "4.0 MiB" in problem(response, 413, "upload_too_large")


def test_too_many_frames(limited, walk_frames, problem):
    response = limited.client.post("/recognize", files=[("frames", image) for image in walk_frames[0][:11]])
    assert "10 frames" in problem(response, 422, "limit_exceeded")


def test_the_decoder_gets_its_limits(limited, blank_video, problem):
    response = limited.client.post("/recognize", content=blank_video(25, width=1440))
    assert "1440" in problem(response, 422, "limit_exceeded").replace(",", "")


def test_a_stalled_upload(limited, open_upload, read_response, problem):
    with open_upload(limited, bytes(2 * MIB), length=3 * MIB) as connection:
        assert "2 s" in problem(read_response(connection), 422, "upload_stalled")


def test_a_request_that_takes_too_long_as_its_worker_hangs(limited, walk, problem):
    for worker in psutil.Process(limited.process.pid).children():
        worker.suspend()
    assert "6 s" in problem(limited.client.post("/recognize", content=walk), 422, "request_timeout")


def test_uploads_share_the_temporary_disk(limited, temp_dir, open_upload, eventually, problem):
    with open_upload(limited, bytes(4 * MIB - 1), length=4 * MIB):
        eventually(lambda: sum(path.stat().st_size for path in temp_dir.iterdir()) > 2 * MIB)
        response = limited.client.post("/recognize", content=bytes(4 * MIB))
    assert "temporary disk" in problem(response, 503, "overloaded")
    assert problem(limited.client.post("/recognize", content=bytes(4 * MIB)), 422, "unreadable_video")
