"""Finds the callbacks that would not come along when their scene is pickled or deep-copied.

Both take a function by reference, so the copy's callback would go on changing the original's nodes.
"""

import dis
import functools
import gc
import io
import pickle
import sys
import traceback
from collections.abc import Callable, Collection, Iterator
from enum import Enum, auto
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

import numpy as np

ADVICE = (
    "Use a method of an object that holds what it needs, or functools.partial of a top-level function; "
    "or send `build` and make the scene there"
)


class Copier(Enum):
    DEEPCOPY = auto()  # shares every function
    PICKLE = auto()  # stores the name of a function
    CLOUDPICKLE = auto()  # also copies a function that cannot be imported, with all that it uses


def running_pickler() -> Copier:
    """A pickler does not say what it is to the objects that it takes apart."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(None))
    copies_code = any({"cloudpickle", "dill"} & set(module.split(".")) for module in modules)
    return Copier.CLOUDPICKLE if copies_code else Copier.PICKLE


def check_callback(callback: Callable[..., Any], copier: Copier, parts: Collection[int]) -> None:
    """`parts` has the id of everything that is copied as a part of the scene."""
    try:
        _Rehearsal(copier, parts, set()).dump(callback)
    except Exception as error:
        raise pickle.PicklingError(
            f"the scene cannot be copied with its callback {_name(callback)}: {error}. {ADVICE}"
        ) from None


class _Rehearsal(pickle.Pickler):
    """Takes a callback apart as the real copy will, down to the scene's own parts."""

    def __init__(self, copier: Copier, parts: Collection[int], seen: set[int]) -> None:
        super().__init__(io.BytesIO(), protocol=5, buffer_callback=lambda _: None)
        self._copier, self._parts, self._seen = copier, parts, seen

    def persistent_id(self, thing: Any) -> str | None:
        if id(thing) in self._parts or hasattr(type(thing), "_home"):
            return "a part of the scene, or a vector"
        if isinstance(thing, np.ndarray) and _is_part(thing, self._parts):
            raise pickle.PicklingError(
                "it holds a slice of the scene's arrays, and only whole ones stay live"
            )
        if isinstance(thing, FunctionType | type):
            if _is_users(thing) and id(thing) not in self._seen:
                self._seen.add(id(thing))
                self._check_code(thing)
            return "code"
        return "a module" if isinstance(thing, ModuleType) and self._copier is Copier.CLOUDPICKLE else None

    def _check_code(self, code: Any) -> None:
        home, is_nameless = sys.modules.get(code.__module__), "<" in code.__qualname__
        if self._copier is Copier.CLOUDPICKLE and (is_nameless or not home or home.__name__ == "__main__"):
            for _, value in _uses(code):
                _Rehearsal(self._copier, self._parts, self._seen).dump(value)  # one cannot be re-entered
            return
        if self._copier is Copier.PICKLE and is_nameless:
            raise pickle.PicklingError(
                f"pickle finds code by name, and {code.__qualname__} is not at top level"
            )
        if is_nameless and isinstance(code, FunctionType) and code.__closure__:
            raise pickle.PicklingError(f"it would share {code.__code__.co_freevars[0]!r} with the original")
        for name, value in _uses(code):
            if _leads_to_part(value, self._parts):
                raise pickle.PicklingError(f"through {name!r} it would go on using the original scene")


def _name(callback: Any) -> str:
    while isinstance(callback, functools.partial):
        callback = callback.func
    name = getattr(callback, "__qualname__", type(callback).__qualname__)
    code = getattr(callback, "__code__", None)
    return f"{name} ({code.co_filename}:{code.co_firstlineno})" if code else name


def _is_users(code: Any) -> bool:
    package = (code.__module__ or "").partition(".")[0]
    if package == "engine" or (package in sys.stdlib_module_names and package != "__main__"):
        return False
    return "-packages" not in (getattr(sys.modules.get(package), "__file__", None) or "")


def _uses(code: Any) -> Iterator[tuple[str, Any]]:
    """By name: a function's captured variables, defaults and globals, or the members of a class."""
    if isinstance(code, type):
        for base in filter(_is_users, code.__mro__):
            for name, member in vars(base).items():
                member = member.fget if isinstance(member, property) else getattr(member, "__func__", member)
                if name[0] != "_" or isinstance(member, FunctionType):
                    yield name, member
        return
    for name, cell in zip(code.__code__.co_freevars, code.__closure__ or (), strict=True):
        yield from ((name, value) for value in gc.get_referents(cell))  # none, until it is assigned
    yield "a default argument", (code.__defaults__, code.__kwdefaults__)
    yield from (
        (name, code.__globals__[name]) for name in _globals(code.__code__) if name in code.__globals__
    )


def _globals(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname.endswith("_GLOBAL"))
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _globals(inner)


def _is_part(thing: Any, parts: Collection[int]) -> bool:
    while isinstance(thing, np.ndarray | memoryview) and id(thing) not in parts:
        thing = thing.base if isinstance(thing, np.ndarray) else thing.obj
    return id(thing) in parts


def _leads_to_part(start: Any, parts: Collection[int]) -> bool:
    pending, seen = [start], {}
    while pending:
        thing = pending.pop()
        if id(thing) in seen or isinstance(thing, ModuleType | FrameType):
            continue
        seen[id(thing)] = thing
        if _is_part(thing, parts):
            return True
        if isinstance(thing, FunctionType | type):
            pending += [value for _, value in _uses(thing)] if _is_users(thing) else []
        else:
            pending += gc.get_referents(thing)
    return False
