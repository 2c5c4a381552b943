"""These tests need the deep extra, and download the network unless this machine has it."""

import pytest

from pipeline.features.xclip.weights import DEFAULT_WEIGHTS, VARIABLE, fetch, locate


@pytest.fixture(scope="session", autouse=True)
def weights_folder():
    with pytest.MonkeyPatch.context() as patch:
        fetch(DEFAULT_WEIGHTS)
        folder = locate(DEFAULT_WEIGHTS)
        patch.delenv(VARIABLE, raising=False)
        yield folder
