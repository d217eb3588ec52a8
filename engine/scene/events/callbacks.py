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


def without_arguments(action: Callable[..., Any]) -> Callable[[], Any]:
    """Refuses now what could not be called later."""
    if not callable(action):
        raise TypeError(f"expected a function, got {action!r}; give its name, without calling it")
    try:
        signature_of(action).bind()
    except TypeError as error:
        raise TypeError(f"expected a function that needs no arguments: {error}") from None
    except ValueError:  # a built-in that has no signature
        pass
    return action


def as_given(handler: Callable[..., Any]) -> Callable[..., Any]:
    return handler.handler if isinstance(handler, _WithoutArgument) else handler
