"""Things that are made once for a tracer, when first wanted, and last until it closes."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

from engine.renderer.tracer import Tracer

Made = TypeVar("Made")

_made: dict[tuple[Tracer, object], Any] = {}
_making = threading.RLock()


def companion(tracer: Tracer, make: Callable[[Tracer], Made]) -> Made:
    def forget() -> None:
        del _made[tracer, make]

    with _making:
        if (tracer, make) not in _made:
            _made[tracer, make] = make(tracer)
            tracer.on_close.append(forget)
        return _made[tracer, make]
