"""Locks that survive `os.fork`. A fork takes them all first, so the child finds nothing half done."""

import concurrent.futures.thread  # noqa: F401  Its fork hook must run after ours, so be registered before.
import functools
import os
import threading
import weakref
from collections.abc import Callable
from enum import IntEnum
from typing import Any, Protocol, cast


class Rank(IntEnum):
    """Whoever holds a lock may wait only for those of a later rank."""

    SCENE = 0
    JOBS = 1
    COMPILER = 2
    DATA = 3  # a cache or a counter, held for moments


class Lockable(Protocol):
    def acquire(self) -> Any: ...
    def release(self) -> Any: ...


_known: dict[Rank, set[weakref.ref[Lockable]]] = {rank: set() for rank in Rank}
_forking = threading.local()


def new_lock(rank: Rank = Rank.DATA) -> threading.RLock:
    lock = threading.RLock()
    hold_across_forks(lock, rank)
    return lock


def locked[Method: Callable[..., Any]](method: Method) -> Method:
    """Runs a method while holding its object's `_lock`."""

    @functools.wraps(method)
    def holding(self: Any, *args: Any, **options: Any) -> Any:
        with self._lock:
            return method(self, *args, **options)

    return cast(Method, holding)


def hold_across_forks(lock: Lockable, rank: Rank) -> None:
    _known[rank].add(weakref.ref(lock, _known[rank].discard))


def _take_all() -> None:
    _forking.held = []
    for rank in Rank:
        locks = (reference() for reference in _known[rank].copy())
        for lock in sorted(filter(None, locks), key=id):  # the order of all who take several
            lock.acquire()
            _forking.held.append(lock)


def _release_all() -> None:
    while _forking.held:
        _forking.held.pop().release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_take_all, after_in_parent=_release_all, after_in_child=_release_all)
