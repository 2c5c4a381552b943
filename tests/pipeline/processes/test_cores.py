import threading

import pytest
from threadpoolctl import ThreadpoolController

import actrec
from pipeline.processes.cores import one_blas_thread
from rendering import render_clip


@pytest.fixture
def numpy_threads():
    """Reads the limit of NumPy's OpenBLAS, which is 3 to begin with."""
    libraries = ThreadpoolController().select(threading_layer="pthreads").lib_controllers
    library = next((each for each in libraries if "numpy" in each.filepath), None)
    if library is None:
        pytest.skip("This NumPy has no OpenBLAS of its own")
    with ThreadpoolController().select(filepath=library.filepath).limit(limits=3):
        library.clear_controlling_thread()  # As in a program that sets no limit itself.
        yield library.get_num_threads


def test_the_library_uses_one_blas_thread_and_then_restores_the_callers_number(numpy_threads):
    scene, during = render_clip("walk", duration_s=1), set()
    actrec.load("basic-actions").timeline(scene, fps=scene.fps, progress=lambda _: during.add(numpy_threads()))
    assert (during, numpy_threads()) == ({1}, 3)


def test_threads_that_overlap_leave_no_limit_behind(numpy_threads):
    entered, may_leave = threading.Event(), threading.Event()

    def stay():
        with one_blas_thread():
            entered.set()
            may_leave.wait()

    with one_blas_thread():
        (other := threading.Thread(target=stay)).start()
        entered.wait()
    may_leave.set()
    other.join()
    assert numpy_threads() == 3
