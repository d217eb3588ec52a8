"""A user's function, as the scene calls it."""

from collections.abc import Callable
from typing import Any

from engine.core.signatures import signature_of


class _WithoutArgument:
    def __init__(self, handler: Callable[[], Any]) -> None:
        self.handler = handler

    def __call__(self, _: Any) -> Any:
        return self.handler()


def with_one_argument(handler: Callable[..., Any]) -> Callable[[Any], Any]:
    """Lets a callback leave out an argument that it has no use for."""
    if not callable(handler):
        raise TypeError(f"expected a function, got {handler!r}")
    try:
        signature_of(handler).bind(None)
    except TypeError:
        return _WithoutArgument(handler)
    except ValueError:  # a built-in that has no signature
        pass
    return handler


def as_given(handler: Callable[[Any], Any]) -> Callable[..., Any]:
    return handler.handler if isinstance(handler, _WithoutArgument) else handler
