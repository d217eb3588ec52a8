"""The values of the uniforms that a user's GLSL declares. They change without a recompile."""

import functools
import re
import threading
from collections.abc import Iterator, Mapping, MutableMapping
from dataclasses import KW_ONLY
from typing import Any, NamedTuple

import numpy as np

from engine.content.checked import Param, Value, take_guards
from engine.content.colors import decode_bytes, to_linear
from engine.core.errors import RaywalkError, suggestion

MAX_UNIFORMS = 128  # one bit each in the first row
MAX_ROWS = 1024
SHAPES: dict[str, tuple[int, ...]] = {
    **dict.fromkeys(("float", "int", "bool"), ()),
    **{f"vec{size}": (size,) for size in (2, 3, 4)},
    **{f"mat{size}": (size, size) for size in (2, 3, 4)},
}

COMMENTS = re.compile(r"//[^\n]*|/\*.*?\*/", re.S)
DECLARATION = re.compile(r"\buniform\s+(?:(?:high|medium|low)p\s+)?(\w+)([^;]*);")
_NAME = re.compile(r"\s*(\w+)\s*(?:\[\s*([1-9]\d*)\s*\])?\s*(?:=(.+))?", re.S)


class Uniform(NamedTuple):
    name: str
    kind: str
    length: int  # of an array, or else 0
    default: str | None  # as GLSL
    row: int

    @property
    def columns(self) -> int:
        """Each column of a matrix has a row of the table."""
        return SHAPES[self.kind][0] if self.kind.startswith("mat") else 1

    @property
    def end(self) -> int:
        return self.row + self.columns * (self.length or 1)

    def checked(self, given: Any) -> np.ndarray:
        shape = ((self.length,) if self.length else ()) + SHAPES[self.kind]
        try:
            value = np.asarray(_decoded(given) if self.kind == "vec3" else given, np.float64)
        except (TypeError, ValueError) as error:
            raise ValueError(f"{self.name}: {error}") from None
        if value.shape != shape:
            wanted = f"an array of shape {shape}" if shape else "one number"
            raise ValueError(f"{self.name} is a {self.kind}, so expected {wanted}, got {given!r}")
        if not (abs(value) < (2**31 if self.kind == "int" else 3e38)).all():
            raise ValueError(f"{self.name}: expected finite numbers of 32 bits, got {given!r}")
        if self.kind == "int" and (value % 1).any():
            raise ValueError(f"{self.name} is an int, so expected a whole number, got {given!r}")
        return value.astype({"int": np.int32, "bool": bool}.get(self.kind, np.float64))


@functools.lru_cache(256)
def declared_in(source: str) -> dict[str, Uniform]:
    found: dict[str, Uniform] = {}
    row = 1
    for kind, names in DECLARATION.findall(COMMENTS.sub(" ", source)):
        if kind not in SHAPES:
            raise ValueError(f"a uniform's type must be one of {', '.join(SHAPES)}, got {kind!r}")
        for part in _split_at_commas(names):
            if not (match := _NAME.fullmatch(part)):
                raise ValueError(f"expected `uniform {kind} name;` or `name[8]`, got {part.strip()!r}")
            name, length, default = match.groups()
            found[name] = Uniform(name, kind, int(length or 0), default, row)
            row = found[name].end
    if len(found) > MAX_UNIFORMS or row > MAX_ROWS + 1:
        raise ValueError(f"at most {MAX_UNIFORMS} uniforms fit, with {MAX_ROWS} numbers or vectors in all")
    return found


def to_glsl(given: Any) -> str:
    declared_in(source := str(given))
    return source


class Uniforms(MutableMapping[str, Any]):
    """A live view of the values that were given."""

    def __init__(self, owner: HasUniforms) -> None:
        self._owner = owner

    @property
    def _values(self) -> dict[str, Any]:
        return vars(self._owner)["uniforms"]

    def __getitem__(self, name: str) -> Any:
        if name not in self._values:
            raise KeyError(f"no uniform {name!r} has been given a value{suggestion(str(name), self._values)}")
        return self._values[name]

    def __setitem__(self, name: str, given: Any) -> None:
        self._change(name, self._owner._checked_uniforms({name: given}))

    def __delitem__(self, name: str) -> None:
        self[name]
        self._change(name, {})

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return repr(self._values)

    def _change(self, name: str, new: dict[str, Any]) -> None:
        held: list[threading.RLock] = []
        try:
            take_guards(self._owner, held)  # or one thread could undo another's change
            values = self._values | new if new else {k: v for k, v in self._values.items() if k != name}
            Param.__set__(self._owner._params["uniforms"], self._owner, values)
        finally:
            for lock in held:
                lock.release()


class UniformsParam(Param[Mapping[str, Any], Any]):
    def __get__(self, owner: Any, kind: type) -> Any:  # type: ignore[override]
        return self if owner is None else Uniforms(owner)

    def __set__(self, owner: Any, given: Mapping[str, Any]) -> None:
        super().__set__(owner, owner._checked_uniforms(given))


class HasUniforms(Value):
    """Something with GLSL of its own, which may declare `uniform float name;`."""

    _: KW_ONLY
    uniforms: Param[Mapping[str, Any], Uniforms] = UniformsParam(dict, {})

    def __init__(self, *args: Any, uniforms: Mapping[str, Any] | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if uniforms is not None:  # last, as they are checked against the GLSL
            self.uniforms = uniforms

    def _glsl(self) -> str | None:
        raise NotImplementedError

    def _checked_uniforms(self, given: Any) -> dict[str, Any]:
        known, where = declared_in(self._glsl() or ""), f"{type(self).__name__}.uniforms"
        if not isinstance(given, Mapping):
            raise ValueError(f"{where}: expected a dict of names and values, got {given!r}")
        for name in given.keys() - known.keys():
            hint = suggestion(str(name), known) or f"; add a line such as `uniform float {name};`"
            raise ValueError(f"{where}: the GLSL declares no uniform {name!r}{hint}")
        try:
            return {name: _frozen(known[name].checked(value).tolist()) for name, value in given.items()}
        except ValueError as error:
            raise ValueError(f"{where}: {error}") from None


def packed_uniforms(owner: HasUniforms) -> np.ndarray:
    """uint32 (n, 4), where n depends on the GLSL alone. The first row has a bit for each that has a value."""
    source = owner._glsl()
    if not source or not (known := list(declared_in(source).values())):
        return np.empty((0, 4), np.uint32)
    rows, values = np.zeros((known[-1].end, 4), np.uint32), vars(owner)["uniforms"]
    for index, uniform in enumerate(known):
        if uniform.name not in values:
            continue
        try:
            value = uniform.checked(values[uniform.name])
        except ValueError as error:  # the GLSL has changed since
            raise RaywalkError(f"{type(owner).__name__}.uniforms: {error}") from None
        value = value.swapaxes(-1, -2) if uniform.columns > 1 else value
        words = value.astype(np.float32 if value.dtype.kind == "f" else np.int32, order="C").view(np.uint32)
        words = words.reshape(uniform.end - uniform.row, -1)
        rows[uniform.row : uniform.end, : words.shape[1]] = words
        rows[0, index // 32] |= 1 << index % 32
    return rows


def _decoded(given: Any) -> Any:
    """Names and pygame's colours as linear numbers."""
    if isinstance(given, str) or hasattr(given, "hsva"):
        return to_linear(given)
    return list(map(_decoded, given)) if isinstance(given, list | tuple) else decode_bytes(given)


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _split_at_commas(text: str) -> list[str]:
    """Only at those outside brackets."""
    parts, depth = [""], 0
    for letter in text:
        depth += (letter in "([{") - (letter in ")]}")
        if letter == "," and not depth:
            parts.append("")
        else:
            parts[-1] += letter
    return parts
