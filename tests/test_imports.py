import subprocess
import sys


def test_recognition_loads_no_training_library():
    script = (
        "from pipeline.processes import child; child.is_our_process = True;"
        "import sys, pipeline.store as s; from pathlib import Path; from pipeline.recognition.clip import warm_up;"
        "store = s.ModelStore(Path('none')); warm_up(store.load(store.resolve(s.DEFAULT_MODEL))); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "numba" in loaded
    assert not {"sklearn", "scipy.linalg", "torch", "distributed"} & set(loaded)
