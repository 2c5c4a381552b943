import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def imports_of(package):
    """Every top-level module that a package imports anywhere, inside functions too, with one file that does."""
    found = {}
    for path in (ROOT / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [node.module or ""] if isinstance(node, ast.ImportFrom) else [each.name for each in node.names]
                found |= {name.partition(".")[0]: path.name for name in names}
    return found


@pytest.mark.parametrize(
    ("package", "needed", "forbidden"),
    [
        ("pipeline", "cv2", {"service", "fastapi", "starlette", "uvicorn", "typer", "benchmarks", "rendering"}),
        ("service", "pipeline", {"cv2", "numba", "PIL", "sklearn", "benchmarks", "rendering"}),
    ],
)
def test_each_package_keeps_to_its_layer(package, needed, forbidden):
    found = imports_of(package)
    assert needed in found
    assert {name: file for name, file in found.items() if name in forbidden} == {}


def test_recognition_loads_no_training_library():
    script = (
        "from pipeline.processes import child; child.is_our_process = True;"
        "import sys, pipeline.store as s; from pathlib import Path; from pipeline.recognition.clip import warm_up;"
        "store = s.ModelStore(Path('none')); warm_up(store.load(store.resolve(s.DEFAULT_MODEL))); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "numba" in loaded
    assert not {"sklearn", "scipy.linalg", "torch", "distributed"} & set(loaded)
