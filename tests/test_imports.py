"""Every library that a process imports costs it start-up time and memory."""

import subprocess
import sys
from importlib.resources import files

import pytest

SAMPLE = str(files("service") / "static/sample.mp4")
FOR_TRAINING = {"pipeline.learning", "sklearn", "joblib", "pympi", "python_calamine", "distributed", "scipy.linalg"}
FOR_OTHER_JOBS = {"torch", "httpx", "fastapi", "sqlite3"}


def imported_by(script, *arguments, cwd):
    listing = "import atexit, sys; atexit.register(lambda: print(*sys.modules));"
    command = [sys.executable, "-c", listing + script, *arguments]
    return set(subprocess.run(command, capture_output=True, text=True, check=True, cwd=cwd).stdout.split())


def test_the_recognize_command_loads_only_what_it_uses(tmp_path):
    script = "from service.cli import main; main()"
    loaded = imported_by(script, "recognize", SAMPLE, "--model=basic-actions", cwd=tmp_path)
    assert "numba" in loaded
    assert not loaded & {*FOR_TRAINING, *FOR_OTHER_JOBS, "ai_edge_litert"}


@pytest.mark.parametrize("model", ["basic-actions", "everyday"])
def test_a_servers_worker_loads_only_what_it_uses(tmp_path, model):
    script = (
        "from pipeline.processes import child; child.is_our_process = True;"
        "from pathlib import Path; import service.live.tasks; from service.workers.tasks import warm_up;"
        "assert warm_up(Path('none'), sys.argv[1]) is None"
    )
    loaded = imported_by(script, model, cwd=tmp_path)
    assert "av" in loaded
    assert not loaded & {*FOR_TRAINING, *FOR_OTHER_JOBS, "typer", "pydantic_settings"}
