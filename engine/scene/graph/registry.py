"""Numbers for the shapes, lights and materials in use, and news of which ones changed."""

import copy
import threading
from typing import Any

import numpy as np

from engine.content.checked import Value, changes_after, guard
from engine.content.lending import WritableArrays
from engine.core.tables import Ranges, grown
from engine.scene.graph.blocks import writable
from engine.scene.graph.placement import NONE


class Registry[Item: Value]:
    """A number is reused once nothing refers to its item."""

    def __init__(self, lock: threading.RLock | None = None) -> None:
        """Assignments to the items will wait for `lock`."""
        self._lock = lock
        self.items: dict[int, Item] = {}
        self.version = 0
        self.stamps = np.zeros(1, np.int64)  # the version at which each number was given, freed or edited
        self.edited = np.zeros(1, bool)  # whether its item has changed while in use
        self._numbers: dict[int, int] = {}  # by the id of the item
        self._users: dict[int, int] = {}
        self._item_versions: dict[int, int] = {}
        self._lenders: dict[int, WritableArrays] = {}
        self._free = Ranges()
        self._checked = Value.latest_version

    def __len__(self) -> int:
        """One more than the highest number."""
        return self._free.end

    def acquire(self, item: Item | None) -> int:
        if item is None:
            return NONE
        if id(item) not in self._numbers:
            self._adopt(item)
            number = self._numbers[id(item)] = self._free.take(1).start
            self.items[number], self._users[number], self._item_versions[number] = item, 0, item.version
            self.stamps, self.edited = grown(self.stamps, number + 1), grown(self.edited, number + 1)
            self._stamp(number, edited=False)
        number = self._numbers[id(item)]
        self._users[number] += 1
        return number

    def release(self, item: Item | None) -> None:
        if item is None:
            return
        number = self._numbers[id(item)]
        self._users[number] -= 1
        if not self._users[number]:
            del self._numbers[id(item)], self.items[number], self._users[number], self._item_versions[number]
            self._lenders.pop(id(item), None)
            self._free.give_back(range(number, number + 1))
            self._stamp(number, edited=False)

    def find_edits(self) -> list[int]:
        """Stamps and returns the numbers of the items that were assigned to since the last call."""
        for lender in self._lenders.values():
            lender.notice_writes()
        if self._checked == Value.latest_version:
            return []
        self._checked, ids = changes_after(self._checked)
        candidates = self.items if ids is None else {self._numbers[i] for i in ids if i in self._numbers}
        edited = [n for n in candidates if self.items[n].version != self._item_versions[n]]
        for number in edited:
            self._item_versions[number] = self.items[number].version
            self._stamp(number, edited=True)
        return edited

    def changed_since(self, version: int) -> list[int]:
        return [] if version == self.version else np.flatnonzero(self.stamps > version).tolist()

    def saved(self) -> dict[str, Any]:
        """Without ids and versions of items, which hold in this process only."""
        kept = {
            name: copy.copy(getattr(self, name))
            for name in ("items", "version", "stamps", "edited", "_users")
        }
        return kept | {"_free": copy.deepcopy(self._free)}

    def restore(self, saved: dict[str, Any]) -> None:
        vars(self).update(writable(saved))
        for number, item in self.items.items():
            self._adopt(item)
            self._numbers[id(item)], self._item_versions[number] = number, item.version

    def _adopt(self, item: Item) -> None:
        if isinstance(item, WritableArrays):
            self._lenders[id(item)] = item
        if self._lock:
            guard(item, self._lock)

    def _stamp(self, number: int, edited: bool) -> None:
        self.version += 1
        self.stamps[number], self.edited[number] = self.version, edited
