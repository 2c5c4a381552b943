import os
import shutil
import subprocess
import sys

import pytest

SOURCES = {
    "constants": "STEP = 1\nUNUSED = 1\n",
    "inner": (
        "import constants\nfrom pipeline.kernels import kernel\n"
        "@kernel\ndef bump(value): return value + constants.STEP\n"
    ),
    "outer": (
        "from inner import bump\nfrom pipeline.kernels import kernel\n"
        "@kernel\ndef pick(values, index): return 10 * bump(values[index])\n"
    ),
}


@pytest.fixture
def run(tmp_path):
    """Calls the outer kernel in a new process. Gives its answer, and whether it came from the cache."""
    for name, source in SOURCES.items():
        (tmp_path / f"{name}.py").write_text(source)

    def call(index=0, **variables):
        script = (
            "from pipeline.processes import child; child.is_our_process = True; import numpy, outer\n"
            f"print(outer.pick(numpy.arange(9)[:2], {index}), bool(outer.pick.stats.cache_hits))"
        )
        environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")} | variables
        command = [sys.executable, "-B", "-c", script]
        ran = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        return ran.stdout.strip() or ran.stderr

    return call


def test_the_cache_follows_what_a_kernel_uses_and_nothing_else(run, tmp_path):
    assert run() == "10 False"
    (tmp_path / "constants.py").write_text("STEP = 1\nUNUSED = 2\n")
    assert run() == "10 True"
    (tmp_path / "constants.py").write_text("STEP = 2\n")
    assert run() == "20 False"
    (tmp_path / "inner.py").write_text(SOURCES["inner"].replace("value + ", "value - "))
    assert run() == "-20 False"
    assert len(list(tmp_path.glob("__pycache__/*"))) == 2
    assert "IndexError" in run(index=2, NUMBA_BOUNDSCHECK="1")
    assert run() == "-20 True"


def test_kernels_run_without_a_writable_or_sound_cache(run, tmp_path):
    # Not even root can make a folder under a file.
    nowhere = {"NUMBA_CACHE_DIR": f"{os.devnull}/numba", "XDG_CACHE_HOME": os.devnull, "HOME": os.devnull}
    assert run() == "10 False"
    assert run(**nowhere) == "10 True"
    for path in tmp_path.glob("__pycache__/*"):
        path.write_bytes(path.read_bytes()[:100])
    assert run(**nowhere) == "10 False"
    shutil.rmtree(tmp_path / "__pycache__")
    (tmp_path / "__pycache__").touch()
    assert run(**nowhere) == "10 False"


def test_a_host_programs_numba_keeps_its_blas():
    script = "import pipeline.kernels; from numba.np import arraymath; assert arraymath._HAVE_BLAS"
    subprocess.run([sys.executable, "-c", script], check=True)
