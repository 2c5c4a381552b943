import os
from pathlib import Path

import pytest

from pipeline.learning.datasets import open_dataset
from pipeline.learning.training import train
from pipeline.methods import create_method
from pipeline.store import ModelStore
from rendering import write_dataset


@pytest.fixture(scope="session")
def real_data():
    """The folder of real video, which is not ours to commit."""
    if not os.environ.get("ACTREC_TEST_DATA"):
        pytest.skip("ACTREC_TEST_DATA is not set")
    return Path(os.environ["ACTREC_TEST_DATA"])


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    """A folder of three actions by subjects 0 to 2, with a labels.csv."""
    folder = tmp_path_factory.mktemp("dataset")
    write_dataset(folder, ["walk", "wave-two-hands", "jumping-jack"], subjects=range(3))
    return folder


@pytest.fixture(scope="session")
def store_root(tmp_path_factory, dataset):
    """A store with the model `figures`, trained on `dataset`. Tests must not change it."""
    root = tmp_path_factory.mktemp("store")
    with open_dataset(dataset) as clips:
        ModelStore(root).publish("figures", train(clips, create_method("motion-fisher")).model)
    return root


@pytest.fixture(scope="session")
def figures(store_root):
    store = ModelStore(store_root)
    return store.load(store.resolve("figures"))
