import shlex
import shutil
import signal
import subprocess

import pytest

from benchmarks.serving import ACTREC, clean_environment
from pipeline.store import ModelStore

QUICK = "--method=motion-fisher"


def test_a_zip_trains_and_labels_stay_plain_text(run_actrec, dataset, tmp_path):
    shutil.copytree(dataset / "walk", tmp_path / "set/[red]ходьба\x1b[2J")
    shutil.copytree(dataset / "jumping-jack", tmp_path / "set/jack")
    (tmp_path / "set/jack/broken.mp4").write_text("not a video")
    archive = shutil.make_archive(tmp_path / "set", "zip", tmp_path, "set")
    result = run_actrec("train", archive, QUICK, "--name", "mine", "--store", tmp_path / "store")
    assert result.returncode == 0, result.stderr
    for expected in (
        "Trained mine:1",
        "Classifier: ",
        "(optimistic)",
        r"[red]ходьба\x1b[2J",
        "jack/broken.mp4",
        "Try it",
    ):
        assert expected in result.stdout
    assert "Extracting features: 7/7" in result.stderr


def test_a_later_version_says_how_to_promote_it(run_actrec, dataset, store_root, tmp_path):
    store = ModelStore(shutil.copytree(store_root, tmp_path / "my store"))
    result = run_actrec("train", dataset, QUICK, "--name", "figures", "--store", store.root)
    assert store.resolve("figures").version == 1
    assert run_actrec(*shlex.split(result.stdout.splitlines()[-1].partition("actrec ")[2])).returncode == 0
    assert store.resolve("figures").version == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--name", "basic-actions"], "reserved"),
        (["--name", "../x"], "not a model name"),
        (["--name", "x", "--method", "magic"], "motion-fisher"),
        (["--name", "x", "--from", "basic-actions"], "only a pose-motion model"),
    ],
)
def test_a_mistake_is_reported_before_any_work(run_actrec, dataset, tmp_path, options, message):
    result = run_actrec("train", dataset, *options, "--store", tmp_path / "store")
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
    assert message in result.stderr
    assert not (tmp_path / "store").exists()


def test_sigterm_leaves_no_temporary_files(dataset, tmp_path, eventually):
    (scratch := tmp_path / "tmp").mkdir()
    command = [*ACTREC, "train", dataset, QUICK, "--name=mine", f"--store={tmp_path}/store"]
    with subprocess.Popen(command, env=clean_environment() | {"TMPDIR": str(scratch)}) as process:
        eventually(lambda: list(scratch.glob("actrec-features-*/*.npz")))
        process.terminate()
    assert (process.returncode, list(scratch.iterdir())) == (128 + signal.SIGTERM, [])
