"""The read-only models that ship with the package."""

import shutil
import tempfile
from pathlib import Path

from pipeline.errors import InvalidNameError
from pipeline.store.bundle import PROVENANCE, Bundle
from pipeline.store.durable import make_folder, storage_errors
from pipeline.store.manifest import TrainedModel
from pipeline.store.model_folder import ModelFolder
from pipeline.store.references import VersionId

DEFAULT_MODEL = "basic-actions"
BUILT_IN_NAMES = (DEFAULT_MODEL, "basic-actions-logpolar", "basic-actions-silhouette", "everyday")

# Beside the `pipeline` package, in a checkout and in site-packages alike.
BUILT_IN_ROOT = Path(__file__).parents[2] / "model_store"


def write_built_in(name: str, model: TrainedModel, root: Path = BUILT_IN_ROOT, *, version: int = 1) -> VersionId:
    """Make `model` the only version of a built-in, for a build script. The same model gives the same bytes.

    Other files in the model's folder, such as its card, stay.
    """
    if name not in BUILT_IN_NAMES:
        raise InvalidNameError(f"{name!r} is not a built-in model. They are: {', '.join(BUILT_IN_NAMES)}.")
    bundle = Bundle.pack(model, VersionId(name, version), created_at=None)
    folder = ModelFolder(root / name)
    with storage_errors(f"write {name}"):
        make_folder(root)
        for old in folder.versions():
            shutil.rmtree(folder.version_path(old))
        with tempfile.TemporaryDirectory(dir=root, prefix=".") as scratch:
            folder.add_version(bundle, scratch=Path(scratch))
        (folder.version_path(version) / PROVENANCE).chmod(0o644)  # It ships to every user of an installation.
    return bundle.id
