"""The build hook that brings the two pose networks, which are Google's and never enter git."""

import hashlib
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_VARIABLE = "ACTREC_POSE_NETWORKS"
_FOLDER = "pipeline/actors/person/networks"
_SHA256 = {
    "pose_detection.tflite": "9ba9dd3d42efaaba86b4ff0122b06f29c4122e756b329d89dca1e297fd8f866c",
    "pose_landmark_full.tflite": "e9a5c5cb17f736fafd4c2ec1da3b3d331d6edbe8a0d32395855aeb2cdfd64b9f",
}
_WANTED = (*_SHA256, "LICENSE")
# Later wheels hold no networks. This one is only unpacked, so the same platform serves every machine.
_DOWNLOAD = (
    "pip download mediapipe==0.10.21 --no-deps --only-binary=:all: --platform=manylinux_2_28_x86_64 "
    "--python-version=3.11"
)
_NOTICE = """\
pose_detection.tflite and pose_landmark_full.tflite are Google's BlazePose networks, unchanged from mediapipe 0.10.21.
Copyright The MediaPipe Authors. Licensed under the Apache License, Version 2.0:
https://www.apache.org/licenses/LICENSE-2.0
"""


class PoseNetworksHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        in_clone = Path(self.root, _FOLDER)
        if named := os.environ.get(_VARIABLE):
            files = _checked(_read(Path(self.root, Path(named).expanduser())), f"{_VARIABLE}={named}")
        elif _faults(files := _read(in_clone)) or "LICENSE" not in files:
            files = _checked(_download(), "The downloaded mediapipe wheel")
        # A wheel's sources may be read-only, as in the image.
        self._staging = tempfile.TemporaryDirectory()
        folder = in_clone if version == "editable" else Path(self._staging.name)
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in {**files, "NOTICE": _NOTICE.encode()}.items():
            (folder / name).write_bytes(content)
            if version != "editable":
                build_data["force_include"][str(folder / name)] = f"{_FOLDER}/{name}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._staging.cleanup()


def _read(folder: Path) -> dict[str, bytes]:
    """The wanted files that lie in a folder, loose or in the mediapipe wheel."""
    files = {name: (folder / name).read_bytes() for name in _WANTED if (folder / name).is_file()}
    for path in folder.glob("mediapipe-0.10.21-*.whl"):
        with zipfile.ZipFile(path) as wheel:
            files |= {name: wheel.read(each) for each in wheel.namelist() if (name := Path(each).name) in _WANTED}
    return files


def _download() -> dict[str, bytes]:
    """With the user's pip settings. uv shares its own with a build only if they are in the environment."""
    uv_index = os.environ.get("UV_DEFAULT_INDEX") or os.environ.get("UV_INDEX_URL")
    environment = ({"PIP_INDEX_URL": uv_index} if uv_index else {}) | dict(os.environ)
    with tempfile.TemporaryDirectory() as folder:
        if subprocess.run([sys.executable, "-m", *_DOWNLOAD.split(), "--dest", folder], env=environment).returncode:
            raise SystemExit(
                f"pip could not fetch actrec's pose networks. Check its settings, or run `{_DOWNLOAD}` where it "
                f"works, and set {_VARIABLE} to the folder that holds the wheel."
            )
        return _read(Path(folder))


def _faults(files: dict[str, bytes]) -> list[str]:
    return [
        f"{name} has the wrong SHA-256" if name in files else f"{name} is missing"
        for name, digest in _SHA256.items()
        if hashlib.sha256(files.get(name, b"")).hexdigest() != digest
    ]


def _checked(files: dict[str, bytes], source: str) -> dict[str, bytes]:
    if faults := _faults(files):
        raise SystemExit(
            f"{source}: {', and '.join(faults)}. Set {_VARIABLE} to the absolute path of a folder that holds the "
            f"two networks, or the wheel from `{_DOWNLOAD}`."
        )
    return files
