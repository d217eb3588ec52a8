"""Keeps compiled kernels on disk, in place of numba's own cache.

That one fails on a damaged file or a read-only folder, and misses edits to what a kernel takes from others.
"""

import hashlib
import inspect
import pickle
import sys
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from engine.core import locations
from engine.core.caches import read_cached, write_cached
from engine.core.precompiling import note_compiling

_TOOLS = (sys.version, numba.__version__, llvmlite.__version__, np.__version__)


class KernelCache(NullCache):
    """One file for each signature and processor. An edit replaces it, so that old ones do not pile up."""

    def __init__(self, function: Callable[..., Any], dispatcher: Any) -> None:
        self._function, self._dispatcher = function, dispatcher
        self.name = f"{function.__module__}:{function.__qualname__}"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        stored = read_cached(self._file(sig, target_context.codegen()))
        stamp = fingerprint(self._dispatcher)
        if stored is None or not stored.startswith(stamp):
            note_compiling(self.name)
            return None
        return CompileResult._rebuild(target_context, *pickle.loads(stored[len(stamp) :]))

    def save_overload(self, sig: Any, cres: Any) -> None:
        if not cres.library.has_dynamic_globals:  # addresses hold in one process only
            write_cached(self._file(sig, cres.codegen), fingerprint(self._dispatcher) + dumps(cres._reduce()))

    def _file(self, sig: Any, codegen: Any) -> str:
        function = self._function
        # Two checkouts do not replace each other's, and a packed game may be moved.
        home = function.__module__ if locations.PACKED else function.__code__.co_filename
        key = (home, function.__qualname__, sig, codegen.magic_tuple(), _TOOLS)
        return f"kernels/{function.__name__}-{hashlib.sha256(repr(key).encode()).hexdigest()[:24]}"


def fingerprint(kernel: Any) -> bytes:
    """Changes with the kernel's code, and with every helper and constant that is compiled into it."""
    return hashlib.sha256("\n".join(_describe(kernel, set())).encode()).digest()


def _describe(thing: Any, seen: set[int]) -> Iterator[str]:
    if isinstance(thing, tuple):
        for part in thing:
            yield from _describe(part, seen)
    elif isinstance(thing, np.ndarray):
        yield f"{thing.dtype} {thing.shape} {thing.tobytes().hex()}"
    elif isinstance(thing, frozenset):
        yield repr(sorted(map(repr, thing)))
    elif isinstance(thing, int | float | str | bytes | np.generic | np.dtype | None):
        yield repr(thing)
    elif isinstance(thing, CodeType):
        yield from _describe((thing.co_code, thing.co_names, thing.co_consts), seen)
    elif callable(thing) and id(thing) not in seen:
        seen.add(id(thing))
        yield repr(getattr(thing, "targetoptions", None))
        function = inspect.unwrap(thing)
        if isinstance(function, FunctionType) and not function.__module__.startswith(("numpy", "numba")):
            yield f"{function.__module__}.{function.__qualname__}"  # loading imports each helper's module
            cells = tuple(cell.cell_contents for cell in function.__closure__ or ())
            used = tuple(_globals_of(function.__code__, function.__globals__))
            yield from _describe((function.__code__, function.__defaults__, cells, used), seen)


def _globals_of(code: CodeType, namespace: dict[str, Any]) -> Iterator[Any]:
    """What the code's names may stand for. Reading the instructions to be sure would slow every start."""
    for name in code.co_names:
        value = namespace.get(name)
        if isinstance(value, ModuleType):
            yield from (vars(value)[attribute] for attribute in code.co_names if attribute in vars(value))
        elif name in namespace:
            yield value
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _globals_of(inner, namespace)
