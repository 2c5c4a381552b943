"""Where the network's weights come from, and the proof that they are those that a model was trained with.

A manifest may come from anywhere, so it decides only which checksum is needed. Which folder is read, and which
repository is downloaded, is decided by whoever sets `ACTREC_WEIGHTS`.
"""

import hashlib
import os
import re
from functools import cache
from pathlib import Path

from pydantic import Field

from pipeline.errors import WeightsError
from pipeline.parameters import Parameters

VARIABLE = "ACTREC_WEIGHTS"
FILES = ("config.json", "preprocessor_config.json", "tokenizer.json", "model.safetensors")

_REPOSITORY = r"\w[\w.-]*/\w[\w.-]*"


class Weights(Parameters):
    repository: str | None = Field(pattern=f"^{_REPOSITORY}$")
    """On the Hugging Face hub. None for a folder, whose path is no business of those who read the manifest."""
    revision: str | None = Field(pattern="^[0-9a-f]{40}$")
    sha256: str
    """Of `FILES`, one after another."""


DEFAULT_WEIGHTS = Weights(
    repository="microsoft/xclip-base-patch32",
    revision="a2e27a78a2b5d802e894b8a1ef14f3a8ce490963",
    sha256="dd7f1644c4fc51ed69d5a99253e0e5fb2db8b355734db9f435a4c79caee9ef23",
)


def pin() -> Weights:
    """The weights that a new model gets."""
    if not (named := _named()):
        return DEFAULT_WEIGHTS
    if folder := _named_folder():
        return Weights(repository=None, revision=None, sha256=_checksum(folder))
    repository, _, revision = named.partition("@")
    if not re.fullmatch(_REPOSITORY, repository):
        raise WeightsError(f"{VARIABLE} is {named!r}, which is neither a folder nor a repository like owner/name.")
    snapshot = _download(repository, revision or None)
    return Weights(repository=repository, revision=snapshot.name, sha256=_checksum(snapshot))


def fetch(weights: Weights) -> None:
    """Make sure that the weights are on this machine."""
    trusted = DEFAULT_WEIGHTS.repository, _named().partition("@")[0]
    if not _find(weights) and weights.repository and weights.repository in trusted:
        _download(weights.repository, weights.revision)
    locate(weights)


def locate(weights: Weights) -> Path:
    """The folder that holds exactly these weights. It never uses the network, so a request may call it."""
    if folder := _find(weights):
        return folder
    if not weights.repository:
        raise WeightsError(
            f"This model was trained with weights from a folder, with the SHA-256 {weights.sha256[:12]}. "
            f"Set {VARIABLE} to a folder with the same files."
        )
    if damaged := _cached(weights):
        raise WeightsError(
            f"The files in {weights.repository} on this machine are not those that this model was trained with. "
            f"Remove {damaged.parents[1].name} from the Hugging Face cache, then fetch the weights again."
        )
    allow = "" if weights.repository == DEFAULT_WEIGHTS.repository else f" with {VARIABLE}={weights.repository}"
    raise WeightsError(
        f"This model needs the weights of {weights.repository}, which are not on this machine. "
        f"Fetch them there{allow}, which promoting the version also does, or set {VARIABLE} to a folder with a copy."
    )


def _named() -> str:
    return os.environ.get(VARIABLE, "")


def _named_folder() -> Path | None:
    folder = Path(_named()).expanduser()
    return folder.absolute() if _named() and folder.is_dir() else None


def _find(weights: Weights) -> Path | None:
    folders = (find() for find in (_named_folder, lambda: _cached(weights)))
    return next((folder for folder in folders if folder and _checksum(folder) == weights.sha256), None)


def _cached(weights: Weights) -> Path | None:
    if not weights.repository:
        return None
    from huggingface_hub import try_to_load_from_cache

    paths = [try_to_load_from_cache(weights.repository, name, revision=weights.revision) for name in FILES]
    return Path(str(paths[0])).parent if all(isinstance(path, str) for path in paths) else None


def _download(repository: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(repository, revision=revision, allow_patterns=list(FILES)))
    except Exception as error:  # The hub lets the errors of its HTTP client through, and has changed that client.
        raise WeightsError(
            f"{repository} could not be downloaded from the Hugging Face hub ({type(error).__name__}). "
            f"Check the name and the connection, or set {VARIABLE} to a folder with {', '.join(FILES)}."
        ) from error


def _checksum(folder: Path) -> str:
    try:
        return _hash(tuple((folder / name, (folder / name).stat().st_mtime_ns) for name in FILES))
    except OSError as error:
        raise WeightsError(
            f"The weights' {Path(error.filename or 'folder').name} cannot be read ({error.strerror}). "
            f"{VARIABLE} must name X-CLIP weights with {', '.join(FILES)}."
        ) from error


@cache
def _hash(files: tuple[tuple[Path, int], ...]) -> str:
    """Each file comes with the time of its last change, so that it is read once unless it is replaced."""
    digest = hashlib.sha256()
    for path, _ in files:
        with path.open("rb") as file:
            while block := file.read(2**20):
                digest.update(block)
    return digest.hexdigest()
