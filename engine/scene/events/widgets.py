"""Sliders and toggles: what a scene asks the window to show."""

from collections.abc import Callable
from typing import Any

from engine.content.checked import Strict
from engine.content.params import to_number
from engine.scene.events.callbacks import with_one_argument


class Control[Held: (float, bool)](Strict):
    """A value that the player can change in the window."""

    label: str

    def __init__(self, label: str, value: Held) -> None:
        self.label = label
        self._handlers: list[Callable[[Held], Any]] = []
        self._value: Held = self._convert(value)
        self._initial: Held = self._value

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.label!r}: {self._value}>"

    @property
    def value(self) -> Held:
        return self._value

    @value.setter
    def value(self, given: Held) -> None:
        value = self._convert(given)
        if value != self._value:
            self._value = value
            for handler in self._handlers:
                handler(value)

    def on_change[Handler: Callable[..., Any]](self, handler: Handler) -> Handler:
        """Decorates a function to call with each new value."""
        self._handlers.append(with_one_argument(handler))
        return handler

    def _convert(self, given: Any) -> Held:
        raise NotImplementedError


class Slider(Control[float]):
    low: float
    high: float
    step: float | None

    def __init__(self, label: str, low: float, high: float, value: float | None, step: float | None) -> None:
        self.low, self.high, self.step = to_number(low), to_number(high), step
        if self.low >= self.high:
            raise ValueError(f"slider {label!r}: low must be less than high, got {low} and {high}")
        if step is not None and to_number(step) <= 0:
            raise ValueError(f"slider {label!r}: step must be above 0, got {step}")
        if value is not None and not self.low <= to_number(value) <= self.high:
            raise ValueError(f"slider {label!r}: the value {value} is not between {low} and {high}")
        super().__init__(label, self.low if value is None else value)

    def __float__(self) -> float:
        return float(self._value)

    def _convert(self, given: Any) -> float:
        value = to_number(given)
        if self.step is not None:
            value = self.low + round((value - self.low) / self.step) * self.step
        value = min(max(value, self.low), self.high)
        # Whole steps give ints, which can count and index.
        return int(value) if isinstance(self.step, int) and value.is_integer() else value


class Toggle(Control[bool]):
    def __bool__(self) -> bool:
        return self._value

    def flip(self) -> None:
        self.value = not self._value

    def _convert(self, given: Any) -> bool:
        return bool(given)
