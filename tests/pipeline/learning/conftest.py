import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from pipeline.processes.workers import Workers
from rendering import write_video


@pytest.fixture(scope="session")
def quick(tmp_path_factory):
    """Options that spare a test the start of new processes, and a second decoding of any clip."""
    with ThreadPoolExecutor(1) as executor:
        yield {"workers": Workers(executor, 1), "cache": tmp_path_factory.mktemp("features")}


@pytest.fixture
def folder(dataset, tmp_path):
    """A copy of the rendered dataset, which a test may change."""
    return shutil.copytree(dataset, tmp_path / "clips")


@pytest.fixture
def add_still(folder):
    def add(name):
        write_video(folder / name, [np.full((96, 128, 3), 50 + len(name), np.uint8)] * 30)

    return add
