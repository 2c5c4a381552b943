import os
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import venv
import zipfile
from pathlib import Path

import pytest

from benchmarks.serving import clean_environment, serving
from pipeline.store import BUILT_IN_NAMES, DEFAULT_MODEL

ROOT = Path(__file__).parents[1]
NETWORKS = "pipeline/actors/person/networks"
FILES = ["pose_detection.tflite", "pose_landmark_full.tflite"]
PRIVATE = ["falls/1/manifest.json", "basic-actions-mine/1/manifest.json", "falls/examples/a.mp4", ".api-key"]


def run(*command, cwd, **variables):
    """pip is kept offline."""
    environment = clean_environment() | {"PIP_NO_INDEX": "1", "PIP_CONFIG_FILE": os.devnull, "PIP_FIND_LINKS": ""}
    environment |= {name: str(value) for name, value in variables.items()}
    return subprocess.run(command, cwd=cwd, env=environment, check=True, capture_output=True, text=True).stdout


def build(source, folder, *options, **variables):
    run(sys.executable, "-m", "hatchling", "build", "-d", folder, *options, cwd=source, **variables)


def networks_among(paths):
    return {Path(path).name for path in paths if NETWORKS in path}


def models_among(paths):
    return {path.partition("model_store/")[2].split("/")[0] for path in paths if "model_store/" in path}


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A copy of the project in which a user has kept models, clips and a key."""
    copy = tmp_path_factory.mktemp("checkout")
    for name in ("actrec", "pipeline", "service", *(f"model_store/{name}" for name in BUILT_IN_NAMES)):
        if (ROOT / name).exists():
            shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__", "networks"))
    for name in ("pyproject.toml", "README.md", "hatch_build.py"):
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
def index(tmp_path_factory):
    """A folder with a stand-in for the mediapipe wheel."""
    folder = tmp_path_factory.mktemp("index")
    with zipfile.ZipFile(folder / "mediapipe-0.10.21-cp311-cp311-manylinux_2_28_x86_64.whl", "w") as wheel:
        for name in FILES:
            wheel.write(ROOT / NETWORKS / name, f"mediapipe/modules/{name}")
        about = {"METADATA": "Metadata-Version: 2.1\nName: mediapipe\nVersion: 0.10.21", "WHEEL": "Wheel-Version: 1.0"}
        for name, text in {**about, "LICENSE": "Apache"}.items():
            wheel.writestr(f"mediapipe-0.10.21.dist-info/{name}", text)
    return folder


@pytest.fixture(scope="module")
def dist(checkout, index, tmp_path_factory):
    """Built without .gitignore, as in the image, so that the allow-list has to work alone."""
    folder = tmp_path_factory.mktemp("dist")
    build(checkout, folder, PIP_FIND_LINKS=index)
    return folder


def test_the_wheel_and_the_source_archive_take_only_built_in_models(dist, shipped):
    with zipfile.ZipFile(next(dist.glob("*.whl"))) as wheel, tarfile.open(next(dist.glob("*.tar.gz"))) as sources:
        assert models_among(wheel.namelist()) == models_among(sources.getnames()) == shipped


def test_the_wheel_has_the_networks_from_pips_index_with_their_licence(dist):
    with zipfile.ZipFile(next(dist.glob("*.whl"))) as wheel:
        assert networks_among(wheel.namelist()) == {*FILES, "LICENSE", "NOTICE"}


@pytest.fixture
def unpacked(dist, tmp_path):
    with tarfile.open(next(dist.glob("*.tar.gz"))) as sources:
        assert not networks_among(sources.getnames())
        sources.extractall(tmp_path, filter="data")
    return next(tmp_path.glob("actrec-*"))


def test_the_source_archive_builds_offline_only_from_the_right_files(unpacked, tmp_path):
    def refusal(**variables):
        with pytest.raises(subprocess.CalledProcessError) as caught:
            build(unpacked, tmp_path, "-t", "wheel", **variables)
        return caught.value.stderr

    assert "set ACTREC_POSE_NETWORKS" in refusal()
    shutil.copy(ROOT / NETWORKS / FILES[0], tmp_path)
    assert f"{FILES[1]} is missing" in refusal(ACTREC_POSE_NETWORKS=tmp_path)
    (tmp_path / FILES[1]).write_bytes(b"another network")
    assert f"{FILES[1]} has the wrong SHA-256" in refusal(ACTREC_POSE_NETWORKS=tmp_path)
    shutil.copy(ROOT / NETWORKS / FILES[1], tmp_path)
    build(unpacked, tmp_path, "-t", "wheel", ACTREC_POSE_NETWORKS=tmp_path)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert networks_among(wheel.namelist()) == {*FILES, "NOTICE"}


def test_an_editable_install_keeps_the_networks_for_later_builds(unpacked, index, tmp_path):
    build(unpacked, tmp_path / "editable", "-t", "wheel:editable", ACTREC_POSE_NETWORKS=index)
    assert {path.name for path in (unpacked / NETWORKS).iterdir()} == {*FILES, "LICENSE", "NOTICE"}
    build(unpacked, tmp_path)
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as sources:
        assert not networks_among(sources.getnames())


def test_the_image_takes_all_that_the_build_needs(unpacked):
    rules = [rule[1:] for rule in (ROOT / ".dockerignore").read_text().splitlines() if rule.startswith("!")]
    taken = {path.relative_to(ROOT).parts[0] for rule in rules for path in ROOT.glob(rule)}
    assert taken >= {path.name for path in unpacked.iterdir()} - {"PKG-INFO"} | {"constraints-deep.txt"}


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
