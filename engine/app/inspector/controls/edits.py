"""Which attributes the player has set."""

import weakref
from typing import Any

from engine.content.checked import Value


class Edits:
    """A value alone does not tell: one that is back at its default may differ from what `build` sets."""

    def __init__(self) -> None:
        self._names: weakref.WeakKeyDictionary[Value, set[str]] = weakref.WeakKeyDictionary()

    def assign(self, owner: Any, name: str, value: Any) -> None:
        setattr(owner, name, value)
        if isinstance(owner, Value):
            self._names.setdefault(owner, set()).add(name)

    def of(self, owner: Value) -> set[str]:
        return self._names.get(owner, set())
