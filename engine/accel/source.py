"""What the acceleration structures read of a scene. The scene's node table provides it."""

import threading
from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np


class Contents(Protocol):
    """Numbered shapes and lights. `edited` says of each number whether its item has changed while in use."""

    version: int
    stamps: np.ndarray
    edited: np.ndarray

    @property
    def items(self) -> Mapping[int, Any]: ...
    def changed_since(self, version: int) -> list[int]: ...


class Placements(Protocol):
    """A row for each instance: its content's number, its 3x4 world matrix, and the ticks of its changes."""

    lock: threading.RLock
    tick: int
    layout_tick: int
    content: np.ndarray
    world: np.ndarray
    changed_at: np.ndarray
    reshaped_at: np.ndarray
    moved_at: np.ndarray

    @property
    def contents(self) -> Contents: ...
    def update(self) -> None: ...
    def changed_since(self, tick: int) -> np.ndarray: ...
    def are_shown(self, rows: np.ndarray) -> np.ndarray: ...
