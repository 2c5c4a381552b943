import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    """The folder of real video, which is not ours to commit."""
    if not os.environ.get("ACTREC_TEST_DATA"):
        pytest.skip("ACTREC_TEST_DATA is not set")
    return Path(os.environ["ACTREC_TEST_DATA"])
