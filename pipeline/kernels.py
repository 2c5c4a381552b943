"""The one place that says how per-pixel loops are compiled, and how their machine code is cached."""

# Numba's caching interface is untyped.
# mypy: disable-error-code="no-untyped-call, attr-defined"

import hashlib
import inspect
import pickle
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, ParamSpec, TypeVar, cast

import numba
from numba.core import caching, compiler, config, serialize

from pipeline.processes import child

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

# Unchecked division and reordered sums let loops use SIMD.
_OPTIONS: dict[str, Any] = {"fastmath": True, "error_model": "numpy", "nogil": True}

# On first use Numba loads SciPy's BLAS, just to see whether it is there. No kernel needs it, and it would cost every
# process 30 MB and a tenth of a second, so it is hidden while Numba looks. A host program's own code may need it.
_BLAS = "scipy.linalg.cython_blas"
if child.is_our_process and _BLAS not in sys.modules:
    sys.modules[_BLAS] = None  # type: ignore[assignment]
    import_module("numba.np.arraymath")
    del sys.modules[_BLAS]


def kernel(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Compile on first use, and cache on disk where that is possible."""
    compiled: Any = numba.njit(**_OPTIONS)(function)
    compiled._cache = _KernelCache(function)
    return cast("Callable[Arguments, Returned]", compiled)


class _KernelCache(caching.NullCache):
    """One file for each compilation, read from any of Numba's cache folders and written to the first that allows it.

    Numba's own cache ignores changes to other files and to NUMBA_BOUNDSCHECK, and fails with no writable folder.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        for path in self._paths(signature, context.codegen()):
            with suppress(OSError, EOFError, pickle.UnpicklingError):
                return compiler.CompileResult._rebuild(context, *pickle.loads(path.read_bytes()))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # Addresses, which mean nothing in another process.
            return
        for path in self._paths(signature, result.codegen):
            name, source, _ = path.name.rsplit("-", 2)
            partial_file = path.with_suffix(f".{uuid.uuid4().hex}")
            with suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                partial_file.write_bytes(serialize.dumps(result._reduce()))
                partial_file.replace(path)
                for outdated in set(path.parent.glob(f"{name}-*")) - set(path.parent.glob(f"{name}-{source}-*")):
                    outdated.unlink()
                return

    def _paths(self, signature: Any, codegen: Any) -> list[Path]:
        function, file = self._function, inspect.getfile(self._function)
        name = f"{function.__module__}.{function.__name__}.{sys.implementation.cache_tag}"
        source = _digest(_OPTIONS, *_ingredients(function, set()))
        target = _digest(signature, codegen.magic_tuple(), numba.__version__, bool(config.BOUNDSCHECK))
        locators = [caching.UserProvidedCacheLocator, caching.InTreeCacheLocator, caching.UserWideCacheLocator]
        folders = [locator(function, file).get_cache_path() for locator in locators[not config.CACHE_DIR :]]
        return [Path(folder, f"{name}-{source}-{target}.nbc") for folder in folders]


def _ingredients(function: Any, seen: set[object]) -> Iterator[object]:
    """The code of a kernel and of all that it calls, and the constants that they use, as they are in memory.

    The files would not do: they may have changed since this process imported them.
    """
    seen.add(function)
    names: list[str] = []
    codes = [function.__code__]
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
        names += code.co_names
        yield code.co_code, code.co_names, [each for each in code.co_consts if not isinstance(each, CodeType)]
    values = [function.__defaults__, *(cell.cell_contents for cell in function.__closure__ or ())]
    values += [function.__globals__.get(name) for name in names]
    for value in values:
        if isinstance(value, ModuleType):
            if value.__name__ != "numpy" and (function, value) not in seen:  # NumPy's names appear as they load.
                seen.add((function, value))
                values += [vars(value).get(name) for name in names]
        elif not callable(value):
            yield pickle.dumps(value)
        elif numba.extending.is_jitted(value) and value.py_func not in seen:
            yield from _ingredients(value.py_func, seen)
        else:
            yield getattr(value, "__name__", None), getattr(value, "_fields", None)


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
