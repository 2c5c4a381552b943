"""The `actrec` package, and that the client, the command and the routes answer as it does."""

import ast
import io
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import av
import numpy as np
import pytest

import actrec
from actrec import errors
from benchmarks.serving import clean_environment

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def model(store_root):
    return actrec.load("figures", store=store_root)


@pytest.fixture(scope="module")
def client(server):
    with actrec.Client(server.url) as connected:
        yield connected


@pytest.fixture(scope="module")
def rgb(clips):
    with av.open(clips["walk"]) as container:
        frames = np.stack([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)])
        return frames, float(container.streams.video[0].average_rate)


def untimed(answer):
    fields = answer if isinstance(answer, dict) else answer.model_dump(mode="json")
    return {name: value for name, value in fields.items() if name not in ("elapsed_ms", "file")}


def run_script(folder, text):
    (folder / "script.py").write_text(text)
    command = [sys.executable, "script.py"]
    result = subprocess.run(command, cwd=folder, env=clean_environment(), capture_output=True, text=True, timeout=200)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("call", ["recognize", "timeline"])
def test_the_library_the_client_the_command_and_http_agree(call, model, client, server, run_actrec, clips, store_root):
    path = clips["walk"]
    expected = untimed(getattr(model, call)(path))
    assert "walk" in (expected.get("label") or expected["segments"][0]["label"])
    assert untimed(getattr(client, call)(path, model="figures")) == expected
    assert untimed(server.client.post(f"/{call}?model=figures", content=path.read_bytes()).json()) == expected
    for where in (f"--store={store_root}", f"--server={server.url}"):
        assert untimed(json.loads(run_actrec(call, path, "--model=figures", "--json", where).stdout)) == expected


def test_a_file_may_be_given_in_any_form(model, client, clips, walk):
    expected = untimed(model.recognize(clips["walk"]))
    for recognizer in (model, client):
        with clips["walk"].open("rb") as file, subprocess.Popen(["cat", file.name], stdout=subprocess.PIPE) as pipe:
            for video in (str(clips["walk"]), walk, bytearray(walk), io.BytesIO(walk), file, file, pipe.stdout):
                assert untimed(recognizer.recognize(video)) == expected
            assert not file.closed


def test_frames_may_be_an_array_a_list_or_a_generator_that_reuses_its_buffer(model, client, rgb):
    frames, fps = rgb

    def reusing():
        buffer = np.empty_like(frames[0])
        for frame in frames:
            buffer[:] = frame
            yield buffer

    expected = untimed(model.recognize(frames, fps=fps))
    assert (expected["label"], expected["video"]["duration_s"]) == ("walk", pytest.approx(len(frames) / fps))
    from_bgr = np.ascontiguousarray(frames[..., ::-1])[..., ::-1]
    for recognizer in (model, client):
        for video in (from_bgr, list(frames), reusing()):
            assert untimed(recognizer.recognize(video, fps=fps)) == expected


def test_an_explanation_has_the_verdict_and_a_picture(model, client, walk):
    here, there = model.explain(walk), client.explain(walk)
    assert untimed(here.recognition) == untimed(there.recognition) == untimed(model.recognize(walk))
    assert here.png[:4] == there.png[:4] == b"\x89PNG"


def test_many_files_are_answered_in_order_whatever_is_wrong_with_one(model, client, clips):
    files = [clips["jumping-jack"], "absent.mp4", clips["walk"]]
    for answers in (model.recognize_many(files, workers=1), client.recognize_many(files)):
        first, failure, last = answers
        assert (first.label, failure.code, last.label) == ("jumping-jack", "unreadable_video", "walk")


def test_threads_may_share_a_model(model, clips):
    with ThreadPoolExecutor(3) as threads:
        answers = list(threads.map(model.recognize, [*clips.values()] * 2))
    assert [untimed(each) for each in answers] == [untimed(model.recognize(path)) for path in clips.values()] * 2


def test_a_file_can_be_watched(model, clips):
    events = [(event.type, event.label) for event in model.watch(clips["walk"]) if event.type != "behind"]
    assert {("start", "walk"), ("end", "walk")} <= set(events)
    assert events[-1] == ("finished", None)


GREY = np.zeros((48, 64, 3), np.uint8)


@pytest.mark.parametrize(
    ("video", "options", "error"),
    [
        ("absent.mp4", {}, errors.UnreadableVideoError),
        (b"not a video", {}, errors.UnreadableVideoError),
        (b"", {}, errors.EmptyInputError),
        (b"video", {"fps": 0}, errors.InvalidFpsError),
        (b"video", {"threshold": float("nan")}, errors.InvalidParameterError),
        (io.StringIO("text"), {}, errors.InputError),
        (None, {}, errors.InputError),
        ([GREY] * 25, {}, errors.InvalidFpsError),
        ([GREY] * 25, {"fps": 0}, errors.InvalidFpsError),
        ([], {"fps": 25}, errors.EmptyInputError),
        ([GREY], {"fps": 25}, errors.StillImageError),
        ([GREY] * 3, {"fps": 25}, errors.ClipTooShortError),
        ([GREY] * 3, {"fps": 1e-6}, errors.LimitExceededError),
        ([GREY, GREY[1:]], {"fps": 1}, errors.MixedFrameSizesError),
        ([GREY / 255] * 25, {"fps": 25}, errors.UnreadableFrameError),
        (GREY, {"fps": 25}, errors.UnreadableFrameError),
    ],
)
def test_the_client_raises_what_the_library_raises(model, client, video, options, error):
    for recognizer in (model, client):
        with pytest.raises(actrec.ActrecError) as raised:
            recognizer.recognize(video, **options)
        assert type(raised.value) is error


def test_a_missing_model_is_the_same_error_everywhere(client, store_root, walk):
    with pytest.raises(errors.ModelNotFoundError) as here:
        actrec.load("figure", store=store_root)
    with pytest.raises(errors.ModelNotFoundError) as there:
        client.recognize(walk, model="figure")
    assert str(here.value) == str(there.value)


def test_a_script_without_a_main_guard_trains_and_evaluates(tmp_path, dataset, clips):
    output = run_script(
        tmp_path,
        f"""
import actrec
print("started")
model = actrec.train({str(dataset)!r}, name="mine", method="motion-fisher", workers=1)
print(model.id, model.training.evaluation.total, model.recognize({str(clips["walk"])!r}).label)
print(len(actrec.evaluate({str(dataset)!r}, model="mine").skipped))
""",
    )
    assert output.splitlines() == ["started", "mine:1 9 walk", "9"]
    assert (tmp_path / "model_store/mine/1").is_dir()


def test_the_library_changes_nothing_in_its_host(tmp_path):
    run_script(
        tmp_path,
        f"""
import logging, multiprocessing, os, signal, sys, threading, warnings
import av, cv2, numba, numpy, scipy.linalg, sklearn.svm, joblib, threadpoolctl

def state():
    return [
        dict(os.environ), os.listdir(), list(sys.path), list(sys.meta_path), list(warnings.filters),
        [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)],
        list(logging.root.handlers), logging.root.level, threading.active_count(),
        multiprocessing.get_start_method(allow_none=True), cv2.getNumThreads(), numpy.geterr(),
        [pool["num_threads"] for pool in threadpoolctl.threadpool_info()],
        [name for name, module in sys.modules.items() if module is None],
    ]

before = state()
from actrec import *
assert state() == before
load().recognize({str(ROOT / "service/static/sample.mp4")!r})
assert state() == before
assert numba.njit(lambda vector: vector @ vector)(numpy.ones(3)) == 3  # Needs SciPy's BLAS.
""",
    )


def test_a_client_loads_no_image_library(tmp_path, server, clips):
    script = f"""
import sys, numpy, actrec
with actrec.Client({server.url!r}) as client:
    client.recognize({str(clips["walk"])!r})
    client.recognize(numpy.zeros((12, 48, 64, 3), "uint8"), fps=10)
print(*sys.modules)
"""
    loaded = set(run_script(tmp_path, script).split())
    assert "httpx" in loaded
    assert not loaded & {"av", "cv2", "numba", "scipy", "sklearn", "fastapi", "service"}


def test_no_message_below_the_adapters_names_a_flag_or_a_command():
    named = []
    for path in [*ROOT.glob("pipeline/**/*.py"), *ROOT.glob("actrec/**/*.py")]:
        nodes = list(ast.walk(ast.parse(path.read_text())))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts = (node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings)
        ours = r"(?<!\S)--(?!nthreads)[a-z]+\b.*[ .]|actrec (serve|models|train|evaluate|watch)|(GET|POST|PUT|DELETE) /"
        named += [(path.name, text) for text in texts if isinstance(text, str) and re.search(ours, text)]
    assert named == []
