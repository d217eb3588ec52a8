"""The renderer that `engine.render` keeps from call to call, so that only the first one opens a device."""

import os
import threading
from typing import Any

from engine.core.errors import DeviceFault, RaywalkError
from engine.renderer.offline import OfflineRenderer
from engine.scene.scene import Scene
from engine.scene.view import view_of


class _Kept:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.renderer: OfflineRenderer | None = None
        self.choice: object = None
        self.is_busy = False


_kept = _Kept()


def render(
    scene: Scene,
    *,
    device: str | int | None = None,
    validate: bool = False,
    tracing: str = "auto",
    **options: Any,
) -> Any:
    """Options are `OfflineRenderer.render`'s. Calls from several threads take turns."""
    choice = (
        device,
        validate,
        tracing,
        os.environ.get("RAYWALK_TRACING"),
        os.environ.get("RAYWALK_VALIDATE"),
    )
    if not scene.started:
        scene.advance(0)  # its callbacks may render too
    with view_of(scene).lock, _kept.lock:  # in the order of a callback that renders
        _refuse_if_busy("render")
        if _kept.renderer is None or choice != _kept.choice:
            free_device()
            _kept.renderer, _kept.choice = OfflineRenderer(device, validate, tracing), choice
        renderer, _kept.is_busy = _kept.renderer, True
        try:
            result = renderer.render(scene, **options)
        except DeviceFault:
            _kept.renderer = None  # the next call takes a new device
            renderer.close()
            raise
        finally:
            _kept.is_busy = False
        renderer.context.device.check_validation()
        return result


def free_device() -> None:
    """Gives back the device and the memory that `engine.render` keeps. The next call takes them again."""
    with _kept.lock:
        _refuse_if_busy("free_device")
        renderer, _kept.renderer = _kept.renderer, None
        if renderer:
            renderer.close()


def _refuse_if_busy(function: str) -> None:
    """With the lock held, the render at work can only be this thread's own."""
    if _kept.is_busy:
        raise RaywalkError(f"engine.{function} cannot be called from the progress function of a render")


def _free_if_idle() -> None:
    """A forked child could not use the device, and NVIDIA's driver would give it no other."""
    if _kept.lock.acquire(blocking=False):
        try:
            if not _kept.is_busy:
                free_device()
        finally:
            _kept.lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_free_if_idle, after_in_child=_kept.__init__)  # type: ignore[misc]
