"""The one place that says how per-pixel loops are compiled."""

import sys
from collections.abc import Callable
from importlib import import_module
from typing import ParamSpec, TypeVar, cast

import numba

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

# On first use Numba loads SciPy's BLAS, just to see whether it is there. No kernel needs it, and it would cost every
# process 30 MB and a tenth of a second, so it is hidden while Numba looks.
_BLAS = "scipy.linalg.cython_blas"
if _BLAS not in sys.modules:
    sys.modules[_BLAS] = None  # type: ignore[assignment]
    import_module("numba.np.arraymath")
    del sys.modules[_BLAS]


def kernel(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Compile on first use and cache on disk. Unchecked division and reordered sums let loops use SIMD."""
    compiled = numba.njit(cache=True, fastmath=True, error_model="numpy", nogil=True)(function)
    return cast("Callable[Arguments, Returned]", compiled)
