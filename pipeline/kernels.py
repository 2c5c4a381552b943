"""The one place that says how per-pixel loops are compiled."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


def kernel(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Compile on first use and cache on disk. Unchecked division and reordered sums let loops use SIMD."""
    compiled = numba.njit(cache=True, fastmath=True, error_model="numpy", nogil=True)(function)
    return cast("Callable[Arguments, Returned]", compiled)
