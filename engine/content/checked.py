"""Objects that check what is assigned to them, and count their changes."""

import collections
import inspect
import itertools
import threading
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Self, dataclass_transform, overload

import numpy as np

from engine.core.errors import suggestion
from engine.core.locks import new_lock
from engine.core.signatures import annotated_names, signature_of

Guards = tuple["weakref.ref[threading.RLock]", ...]

_ticks = itertools.count(1)
_recent_changes: collections.deque[int] = collections.deque(maxlen=4096)  # ids of values, newest first
_changing = new_lock()


class Strict:
    """Refuses attributes that its class does not declare, and suggests the right name."""

    def __setattr__(self, name: str, value: Any) -> None:
        if name[0] != "_" and not hasattr(type(self), name) and name not in self._names():
            raise self._unknown(name)
        object.__setattr__(self, name, value)

    def __getattr__(self, name: str) -> Any:
        if name[0] == "_" or hasattr(type(self), name):
            return object.__getattribute__(self, name)
        raise self._unknown(name)

    @classmethod
    def _names(cls) -> frozenset[str]:
        if "_known_names" not in vars(cls):
            names = [*dir(cls), *annotated_names(cls)]
            cls._known_names = frozenset(name for name in names if name[0] != "_")  # type: ignore[attr-defined]
        return vars(cls)["_known_names"]

    def _unknown(self, name: str) -> AttributeError:
        hint = suggestion(name, self._names())
        # An explicit name=None keeps Python from appending a second suggestion.
        return AttributeError(f"{type(self).__name__} has no attribute {name!r}{hint}", name=None, obj=self)


def refuse_arguments(owner: str, unknown: dict[str, Any], known: Any) -> None:
    """Raises for the first of `unknown`, suggesting one of `known`: names, or a function's parameters."""
    for name in unknown:
        names = signature_of(known).parameters if callable(known) else known
        raise TypeError(f"{owner}() has no argument {name!r}{suggestion(name, names)}")


def same(old: Any, new: Any) -> bool:
    if isinstance(old, np.ndarray) and isinstance(new, np.ndarray):
        return old is new or (old.dtype == new.dtype and np.array_equal(old, new))
    return type(old) is type(new) and bool(old == new)


def _same_params(old: Any, new: Any) -> bool:
    return all(same(getattr(old, name), getattr(new, name)) for name in new._params)


class Param[Given, Stored]:
    """An attribute of a `Value`. `convert` turns what users give into what is stored, or raises."""

    REQUIRED: ClassVar[Any] = inspect.Parameter.empty

    def __init__(self, convert: Callable[[Any], Stored], default: Any = REQUIRED) -> None:
        self.convert = convert
        self.default = default if default is Param.REQUIRED else convert(default)

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    # With no __get__ at run time, reading goes straight to the value's own dict, several times as fast.
    if TYPE_CHECKING:

        @overload
        def __get__(self, value: None, owner: type) -> Self: ...
        @overload
        def __get__(self, value: object, owner: type) -> Stored: ...
        def __get__(self, value: Any, owner: type) -> Any: ...

    def __set__(self, value: Any, given: Given) -> None:
        try:
            stored = self.convert(given)
        except (TypeError, ValueError) as error:
            raise ValueError(f"{type(value).__name__}.{self.name}: {error}") from None
        old = value.__dict__.get(self.name, self.default)
        # A value made here from shorthand, such as a sky from a colour, has no identity that a user holds.
        is_shorthand = stored is not given and isinstance(stored, Value) and type(old) is type(stored)
        if not (_same_params(old, stored) if is_shorthand else same(old, stored)):
            self._store(value, stored)

    def _store(self, value: Any, stored: Stored) -> None:
        """Waits until no scene that holds the value is being read."""
        held: list[threading.RLock] = []
        try:
            take_guards(value, held)
            if _holds_values(stored):
                value.__dict__["_holders"] = tuple({*value._holders, self.name})
                for lock in held:
                    guard(stored, lock)
            store_change(value, self.name, stored)
        finally:
            for lock in held:
                lock.release()


def take_guards(value: Any, held: list[threading.RLock]) -> None:
    """Takes the locks of a value's scenes. The caller releases those in `held`, also after an interrupt."""
    for known in value._guards:
        if lock := known():
            lock.acquire()
            held.append(lock)


def store_change(value: Any, name: str, stored: Any) -> None:
    """Sets an attribute, and lets those who follow the value know."""
    with _changing:
        value.__dict__[name] = stored
        value.__dict__["version"] = Value.latest_version = next(_ticks)
        _recent_changes.appendleft(id(value))


def guard(value: Any, lock: threading.RLock) -> None:
    """From now on, assignments to a value, or to the values in it, wait for a scene's lock."""
    if isinstance(value, Value):
        with _changing:
            locks = filter(None, {lock, *(known() for known in value._guards)})
            value.__dict__["_guards"] = tuple(map(weakref.ref, sorted(locks, key=id)))
        for name in value._holders:
            guard(getattr(value, name), lock)
    elif _holds_values(value):
        for part in value:
            guard(part, lock)


def _holds_values(stored: Any) -> bool:
    return isinstance(stored[0] if type(stored) is tuple and stored else stored, Value)


def changes_after(version: int) -> tuple[int, list[int] | None]:
    """The latest version, and the ids of the values changed after `version`, or None if too many were."""
    with _changing:
        count = Value.latest_version - version
        if count > len(_recent_changes):
            return Value.latest_version, None
        return Value.latest_version, list(itertools.islice(_recent_changes, count))


@dataclass_transform(eq_default=False)
class Value(Strict):
    """A bag of `Param`s. `version` rises when one really changes, so nobody has to mark changes."""

    latest_version: ClassVar[int] = 0
    version: ClassVar[int] = 0
    _params: ClassVar[dict[str, Param[Any, Any]]] = {}
    _defaults: ClassVar[dict[str, Any]] = {}
    _positional: ClassVar[tuple[str, ...] | None] = None
    _guards: ClassVar[Guards] = ()  # the locks of the scenes that have held it
    _holders: ClassVar[tuple[str, ...]] = ()  # the names of the params that have held other values

    def __init_subclass__(cls) -> None:
        members = (member for base in reversed(cls.__mro__) for member in vars(base).items())
        cls._params = {name: param for name, param in members if isinstance(param, Param)}
        cls._defaults = {name: param.default for name, param in cls._params.items()}
        order = cls._positional or tuple(cls._params)
        kinds = inspect.Parameter
        cls.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
            [
                kinds(
                    name,
                    kinds.POSITIONAL_OR_KEYWORD if name in order else kinds.KEYWORD_ONLY,
                    default=cls._params[name].default,
                )
                for name in dict.fromkeys([*order, *cls._params])
            ]
        )

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        value = super().__new__(cls)
        value.__dict__.update(cls._defaults)
        return value

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        owner, params = type(self).__name__, self._params
        refuse_arguments(owner, {name: None for name in kwargs if name not in params}, params)
        order = self._positional or tuple(params)
        if len(args) > len(order):
            raise TypeError(
                f"{owner}() takes only {', '.join(order)} without a name; several numbers go in a tuple"
            )
        for name, given in zip(order, args, strict=False):
            if name in kwargs:
                raise TypeError(f"{owner}() got {name!r} twice")
            kwargs[name] = given
        for name in order:
            if params[name].default is Param.REQUIRED and name not in kwargs:
                raise TypeError(f"{owner}() needs {name!r}")
        for name, given in kwargs.items():
            setattr(self, name, given)

    def __copy__(self) -> Self:
        twin = type(self).__new__(type(self))
        vars(twin).update(vars(self), _guards=())
        return twin

    def __getstate__(self) -> dict[str, Any]:
        """Versions count in one process only, so they stay behind, with what was built for them."""
        return {
            name: held
            for name, held in vars(self).copy().items()
            if name not in ("version", "_built", "_guards")
            and (name not in self._defaults or held is not self._defaults[name] or isinstance(held, Value))
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(self._defaults | state)
        for name in self._params:
            if isinstance(array := state.get(name), np.ndarray):
                array.flags.writeable = False  # an edit in place would go unnoticed

    def __repr__(self) -> str:
        shown = (
            f"{name}={f'<array {given.shape}>' if isinstance(given, np.ndarray) else repr(given)}"
            for name, given in vars(self).items()
            if name in self._params and given is not self._defaults[name]
        )
        return f"{type(self).__name__}({', '.join(shown)})"
