import os
from pathlib import Path

import pytest

from pipeline.learning.datasets import open_dataset
from pipeline.learning.training import train
from pipeline.methods import create_method
from pipeline.store import ModelStore
from rendering import Actor, Scene, write_dataset, write_video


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


@pytest.fixture(scope="session")
def untrimmed(tmp_path_factory):
    """Three videos with an annotated jumping jack between other things, and one without any."""
    folder, rows = tmp_path_factory.mktemp("untrimmed"), ["path,label,subject,start_s,end_s"]
    for number in range(4):
        action, row = ("jumping-jack", "jumping-jack,{},2,4.2") if number < 3 else ("squat", "_background,{},,")
        script = [("bend", 0, 2), (action, 2, 4.2), ("punch", 4.2, 6)]
        scene = Scene([Actor(script, subject=10 + number)], width=180, height=144, background=number)
        write_video(folder / f"{number}.mp4", scene)
        rows.append(f"{number}.mp4,{row.format(f'person{number}')}")
    (folder / "labels.csv").write_text("\n".join(rows))
    return folder
