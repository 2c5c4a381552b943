import pytest

from pipeline.store import ModelStore, TrainedModel


@pytest.fixture(scope="session")
def trained(store_root):
    source = ModelStore(store_root)
    version = source.resolve("figures")
    manifest = source.manifest(version)
    return TrainedModel(
        source.load(version).recognizer, manifest.training, manifest.cross_validation, source.provenance(version)
    )


@pytest.fixture
def store(tmp_path, trained):
    """Holds falls:1, the default, and falls:2."""
    store = ModelStore(tmp_path / "store")
    store.publish("falls", trained)
    store.publish("falls", trained)
    return store
