import shutil
import subprocess
import sys
import sysconfig
import tarfile
import venv
import zipfile
from pathlib import Path

import pytest

from benchmarks.serving import serving
from pipeline.store import BUILT_IN_NAMES, DEFAULT_MODEL

ROOT = Path(__file__).parents[1]
PRIVATE = ["falls/1/manifest.json", "basic-actions-mine/1/manifest.json", "falls/examples/a.mp4", ".api-key"]


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, check=True, capture_output=True, text=True).stdout


def models_among(paths):
    return {path.partition("model_store/")[2].split("/")[0] for path in paths if "model_store/" in path}


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A copy of the project in which a user has kept models, clips and a key."""
    copy = tmp_path_factory.mktemp("checkout")
    for name in ("pipeline", "service", *(f"model_store/{name}" for name in BUILT_IN_NAMES)):
        if (ROOT / name).exists():
            shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, copy)
    for name in PRIVATE:
        (path := copy / "model_store" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("private")
    return copy


@pytest.fixture(scope="module")
def shipped(checkout):
    names = {name for name in BUILT_IN_NAMES if (checkout / "model_store" / name).exists()}
    assert DEFAULT_MODEL in names
    return names


@pytest.fixture(scope="module")
def dist(checkout, tmp_path_factory):
    """Built without .gitignore, as in the image, so that the allow-list has to work alone."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "hatchling", "build", "-d", folder, cwd=checkout)
    return folder


def test_the_wheel_and_the_source_archive_take_only_built_in_models(dist, shipped):
    with zipfile.ZipFile(next(dist.glob("*.whl"))) as wheel, tarfile.open(next(dist.glob("*.tar.gz"))) as sources:
        assert models_among(wheel.namelist()) == models_among(sources.getnames()) == shipped


def test_git_takes_only_built_in_models(checkout, shipped, tmp_path):
    shutil.copytree(checkout / "model_store", tmp_path / "model_store")
    shutil.copy(ROOT / ".gitignore", tmp_path)
    run("git", "init", cwd=tmp_path)
    assert models_among(run("git", "ls-files", "--others", "--exclude-standard", cwd=tmp_path).splitlines()) == shipped


def test_the_image_takes_only_built_in_models():
    rules = [line for line in (ROOT / ".dockerignore").read_text().splitlines() if not line.startswith("#")]
    assert rules[0] == "*"
    assert {rule for rule in rules if "model_store" in rule} == {f"!model_store/{name}" for name in BUILT_IN_NAMES}


def test_the_installed_wheel_serves_outside_the_checkout(dist, tmp_path):
    venv.create(tmp_path)
    python = tmp_path / "bin" / "python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", *dist.glob("*.whl"), cwd=tmp_path)
    # Borrows the dependencies instead of downloading them. The checkout stays out: .pth files there are not read.
    site_packages = next(tmp_path.glob("lib/*/site-packages"))
    (site_packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    with serving(command=[tmp_path / "bin" / "actrec"]) as server:
        sample = (site_packages / "service/static/sample.mp4").read_bytes()
        answer = server.client.post("/recognize", files={"file": sample}).json()
    assert (answer["model"]["name"], answer["status"]) == (DEFAULT_MODEL, "recognized")
