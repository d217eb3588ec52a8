"""Builds a page's rows from the attributes of the things that it edits."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from engine.app.display import style as ui
from engine.app.inspector.controls.colors import ColorRows
from engine.app.inspector.controls.panel import INNER_WIDTH
from engine.app.inspector.controls.widgets import (
    Button,
    Caption,
    Heading,
    Number,
    Row,
    Scale,
    Switch,
    Widget,
    wrapped,
)
from engine.app.loading.edits import Edits
from engine.content.params import to_numbers
from engine.renderer.raster.settings import RasterSettings
from engine.renderer.settings import Settings

Fields = dict[str, tuple[str, Scale | None]]  # attributes' labels and scales

FRACTION = Scale(0, 1)
AMOUNT = Scale(0, 1e30, relative=0.1)
DEGREES = Scale(step=0.5, unit="\N{DEGREE SIGN}")
AXES = {"x": (236, 104, 98), "y": (126, 204, 120), "z": (104, 160, 246)}


def degrees(low: float, high: float) -> Scale:
    return Scale(low, high, unit=DEGREES.unit)


class Form:
    def __init__(self, style: ui.Style, colors: ColorRows, edits: Edits) -> None:
        self.rows: list[Row] = []
        self.style, self._colors, self._edits = style, colors, edits

    def _assign(self, owner: Any, name: str, value: Any, index: int | None = None) -> None:
        if isinstance(owner, Settings | RasterSettings):  # the window's, and no part of the scene
            setattr(owner, name, value)
        else:
            self._edits.assign(owner, name, value, index)

    def row(self, label: str | None, *widgets: Widget, height: float = 22) -> None:
        self.rows.append(Row(label, list(widgets), height))

    def heading(self, text: str) -> None:
        self.row(None, Heading(text), height=28)

    def gap(self, height: float = 4) -> None:
        self.row(None, height=height)

    def note(self, text: str, color: ui.Color = ui.DIM) -> None:
        for line in wrapped(self.style, text, INNER_WIDTH):
            self.row(None, Caption(line, color), height=14)

    def fact(self, label: str, text: str) -> None:
        self.row(None, Caption(label), Caption(text, ui.TEXT, right=True), height=16)

    def buttons(self, actions: dict[str, Callable[[], Any]], gap: float = 4) -> None:
        if gap:
            self.gap(gap)
        wide = len(actions) > 2  # then each is as wide as its text needs
        row = (Button(text, act, name=text, share=4 + wide * len(text)) for text, act in actions.items())
        self.row(None, *row, height=26)

    def switch(self, label: str, value: bool, write: Callable[[bool], Any]) -> None:
        self.row(None, Caption(label, share=3), Switch(value, write, name=label))

    def flag(self, label: str, owner: Any, name: str) -> None:
        self.switch(label, getattr(owner, name), partial(self._assign, owner, name))

    def number(self, label: str, owner: Any, name: str, scale: Scale) -> None:
        self.row(label, Number(getattr(owner, name), partial(self._assign, owner, name), scale))

    def color(self, label: str, owner: Any, name: str) -> None:
        self.swatch(label, getattr(owner, name), partial(self._assign, owner, name))

    def swatch(self, label: str, color: Any, write: Callable[[Any], Any]) -> None:
        self.rows += self._colors.rows(label, color, write)

    def vector(
        self,
        label: str,
        owner: Any,
        name: str,
        scale: Scale,
        index: int | None = None,
        parts: Iterable[str] = (),
    ) -> None:
        """With an `index`, the attribute is an array with a vector in each row. `parts` replace x, y, z."""

        def read() -> list[float]:
            return np.asarray(getattr(owner, name))[() if index is None else index].tolist()

        def write_all(values: list[float]) -> None:
            self._assign(owner, name, to_numbers(values, 3), index)

        def write(axis: int, value: float) -> None:
            write_all([value if other == axis else old for other, old in enumerate(read())])

        marks = dict.fromkeys(parts) or AXES
        fields = (
            Number(value, partial(write, axis), scale, mark, write_all, name=letter)
            for axis, (value, (letter, mark)) in enumerate(zip(read(), marks.items(), strict=True))
        )
        self.row(label, *fields)

    def choice(
        self, label: str, options: Iterable[str], chosen: str, write: Callable[[str], Any], across: int = 3
    ) -> None:
        buttons: list[Widget] = [
            Button(option, partial(write, option), option == chosen, name=option) for option in options
        ]
        buttons += [Widget()] * (-len(buttons) % across if len(buttons) > across else 0)
        for start in range(0, len(buttons), across):
            self.rows.append(Row("" if start else label, buttons[start : start + across], name=label))

    def option(self, label: str, owner: Any, name: str, options: Iterable[str], across: int = 3) -> None:
        self.choice(label, options, getattr(owner, name), partial(self._assign, owner, name), across)

    def attributes(self, owner: Any, fields: Fields) -> None:
        """Those of `fields` that it has. Without a scale, an attribute is a switch or a colour."""
        for name, (label, scale) in fields.items():
            if name in owner._params:
                value = getattr(owner, name)
                if scale is None:
                    (self.flag if isinstance(value, bool) else self.color)(label, owner, name)
                else:
                    (self.vector if isinstance(value, tuple) else self.number)(label, owner, name, scale)
