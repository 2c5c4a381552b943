import json
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pytest

from benchmarks.serving import free_port
from pipeline.learning.cluster import cluster_workers
from pipeline.learning.datasets import open_dataset
from pipeline.learning.training import train
from pipeline.methods import create_method
from pipeline.processes.workers import ClusterError
from pipeline.store import ModelStore

distributed = pytest.importorskip("distributed", reason="the `cluster` extra is not installed")

# Without a dashboard, Dask still serves health checks at that address.
ON_LOOPBACK = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
QUICK = "--method=motion-fisher"


@contextmanager
def dask(*arguments, cwd):
    process = subprocess.Popen([sys.executable, "-m", "dask", *arguments, *ON_LOOPBACK], cwd=cwd)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The scheduler's address, and two workers. The tests run in order, and wear it down."""
    folder, port = tmp_path_factory.mktemp("cluster"), free_port()
    address = f"tcp://127.0.0.1:{port}"
    with ExitStack() as stack:
        stack.enter_context(dask("scheduler", f"--port={port}", cwd=folder))
        worker = ["worker", address, "--nthreads=1", "--no-nanny", f"--local-directory={folder}"]
        workers = [stack.enter_context(dask(*worker, cwd=folder)) for _ in range(2)]
        with distributed.Client(address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, workers


def assert_same(recognizer, other):
    assert recognizer.arrays.keys() == other.arrays.keys()
    for name, array in recognizer.arrays.items():
        np.testing.assert_array_equal(array, other.arrays[name])


def test_recognize_answers_as_it_does_here(cluster, run_actrec, dataset, store_root, tmp_path):
    (tmp_path / "broken.mp4").write_text("not a video")

    def answers(*options):
        files = [dataset / "walk", tmp_path, tmp_path / "missing.mp4"]
        result = run_actrec("recognize", *files, "--model=figures", f"--store={store_root}", "--json", *options)
        assert (result.returncode, result.stderr) == (1, "")
        return [json.loads(line) | {"elapsed_ms": 0} for line in result.stdout.splitlines()]

    spread = answers(f"--scheduler={cluster[0]}")
    assert [each.get("label") or each["error"]["code"] for each in spread] == ["walk"] * 3 + ["unreadable_video"] * 2
    assert spread == answers()


def test_timelines_are_the_same_as_here(cluster, run_actrec, dataset, store_root):
    command = "timeline", dataset / "walk", "--model=figures", f"--store={store_root}"
    spread = run_actrec(*command, f"--scheduler={cluster[0]}").stdout
    assert spread.count("walk (") == 3
    assert spread == run_actrec(*command).stdout


def test_train_makes_the_same_model(cluster, run_actrec, dataset, figures, tmp_path):
    result = run_actrec("train", dataset, QUICK, "--name=mine", f"--store={tmp_path}", f"--scheduler={cluster[0]}")
    assert result.returncode == 0, result.stderr
    store = ModelStore(tmp_path)
    assert_same(store.load(store.resolve("mine")).recognizer, figures.recognizer)


def test_evaluate_reports_the_same(cluster, run_actrec, dataset):
    spread = json.loads(run_actrec("evaluate", dataset, QUICK, "--json", f"--scheduler={cluster[0]}").stdout)
    assert spread["total"] == 9
    assert spread == json.loads(run_actrec("evaluate", dataset, QUICK, "--json").stdout)


def test_a_worker_killed_midway_changes_nothing(cluster, dataset, figures):
    address, (victim, _) = cluster

    def progress(stage, done, total):
        if (stage, done) == ("extracting", 1):
            victim.kill()

    with cluster_workers(address) as workers, open_dataset(dataset) as clips:
        assert (workers.count, workers.ship(Path(__file__))) == (2, Path(__file__).read_bytes())
        training = train(clips, create_method("motion-fisher"), workers=workers, progress=progress)
    assert (victim.poll(), training.skipped) == (-9, [])
    assert_same(training.model.recognizer, figures.recognizer)


def test_losing_every_worker_ends_the_run_instead_of_skipping_clips(cluster, dataset):
    address, processes = cluster
    with cluster_workers(address, patience_s=0) as workers, open_dataset(dataset) as clips:
        for process in processes:
            process.kill()
        with pytest.raises(ClusterError, match="no workers"):
            train(clips, create_method("motion-fisher"), workers=workers)


def test_a_missing_extra_is_named(run_actrec, dataset, tmp_path):
    (tmp_path / "distributed.py").write_text("raise ImportError")
    result = run_actrec("recognize", dataset, f"--scheduler=127.0.0.1:{free_port()}", PYTHONPATH=str(tmp_path))
    (line,) = result.stderr.splitlines()
    assert "pip install '.[cluster]'" in line
