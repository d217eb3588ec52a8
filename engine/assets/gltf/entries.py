"""Typed access to a glTF file's JSON. A wrong value raises an error that says where it is."""

from collections.abc import Collection
from typing import Any

import numpy as np

from engine.assets.source import brief
from engine.content.params import LARGEST
from engine.core.errors import RaywalkError

REQUIRED: Any = object()


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and -LARGEST <= value <= LARGEST


def _is_whole(value: Any) -> bool:
    return _is_number(value) and value >= 0 and value == int(value)


class Entry:
    """A JSON object. `index` is its place in its list. A null counts as absent."""

    def __init__(self, fields: Any, where: str, index: int = 0) -> None:
        if not isinstance(fields, dict):
            raise RaywalkError(f"{where or 'the file'}: expected a JSON object, got {brief(fields)}")
        self.fields, self.where, self.index = fields, where, index

    def __contains__(self, key: str) -> bool:
        return self.fields.get(key) is not None

    @property
    def name(self) -> str:
        """Names change no picture, so an odd one is no error."""
        name = self.fields.get("name")
        return "" if name is None else str(name).encode(errors="replace").decode()

    @property
    def pointer(self) -> str:
        """Where it is, as a JSON pointer."""
        return "/" + self.where.replace("]", "").replace("[", "/").replace(".", "/")

    def error(self, problem: str) -> RaywalkError:
        return RaywalkError(f"{self.where}: {problem}")

    def whole(self, key: str, default: int = REQUIRED) -> int:
        return int(self._get(key, default, _is_whole, "a whole number from 0 up"))

    def number(
        self, key: str, default: float = REQUIRED, low: float = -LARGEST, high: float = LARGEST
    ) -> float:
        """Clamped, because exporters often write values just past the legal range."""
        return float(min(max(self._get(key, default, _is_number, "a finite number"), low), high))

    def numbers(self, key: str, default: Collection[float]) -> np.ndarray:
        """As many as `default` has."""

        def fits(value: Any) -> bool:
            return isinstance(value, list) and len(value) == len(default) and all(map(_is_number, value))

        return np.array(self._get(key, default, fits, f"{len(default)} finite numbers"), np.float64)

    def flag(self, key: str, default: bool = False) -> bool:
        return self._get(key, default, lambda value: isinstance(value, bool), "true or false")

    def text(self, key: str) -> str:
        return self._get(key, REQUIRED, lambda value: isinstance(value, str), "text")

    def choice(self, key: str, options: Collection[Any], default: Any = REQUIRED) -> Any:
        allowed = list(options)
        return self._get(key, default, allowed.__contains__, f"one of {', '.join(map(str, allowed))}")

    def items(self, key: str) -> list[Any]:
        return self._get(key, [], lambda value: isinstance(value, list), "a list")

    def child(self, key: str) -> Entry:
        """An empty entry if there is none."""
        return Entry(self.fields[key] if key in self else {}, self._path(key))

    def children(self, key: str) -> list[Entry]:
        path = self._path(key)
        return [Entry(fields, f"{path}[{index}]", index) for index, fields in enumerate(self.items(key))]

    def extension(self, name: str) -> Entry | None:
        extensions = self.child("extensions")
        return extensions.child(name) if name in extensions else None

    def pick(self, key: str, among: list[Entry]) -> Entry:
        """The entry whose index is stored under `key`."""
        return self._picked(key, self.whole(key), among)

    def pick_all(self, key: str, among: list[Entry]) -> list[Entry]:
        return [self._picked(key, index, among) for index in self.items(key)]

    def _picked(self, key: str, index: Any, among: list[Entry]) -> Entry:
        if not _is_whole(index) or index >= len(among):
            raise RaywalkError(f"{self._path(key)}: refers to number {brief(index)} of only {len(among)}")
        return among[int(index)]

    def _path(self, key: str) -> str:
        return f"{self.where}.{key}" if self.where else key

    def _get(self, key: str, default: Any, fits: Any, expected: str) -> Any:
        value = self.fields.get(key)
        if value is None and default is not REQUIRED:
            return default
        if value is None or not fits(value):
            found = "it is missing" if value is None else f"got {brief(value)}"
            raise RaywalkError(f"{self._path(key)}: expected {expected}, {found}")
        return value
