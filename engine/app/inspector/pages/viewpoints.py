"""The rows of the Camera page that list the scene's named viewpoints."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import pygame

from engine.app.display import style as ui
from engine.app.inspector.controls.form import Form
from engine.app.inspector.controls.widgets import Button, Field
from engine.app.loading.building import BuiltScene
from engine.scene.cameras.camera import Camera
from engine.scene.cameras.views import look_from


@dataclass
class Name(Field):
    value: str
    write: Callable[[str], None] = field(compare=False)

    def paint(self, surface: pygame.Surface, rect: pygame.Rect, style: ui.Style, hovered: bool) -> None:
        Button(self.value, self.text).paint(surface, rect, style, hovered)

    def text(self) -> str:
        return self.value

    def enter(self, text: str) -> None:
        self.write(text.strip())


class Viewpoints:
    def __init__(self, built: BuiltScene, camera: Camera) -> None:
        self._camera, self._views = camera, built.scene.views
        self._store = partial(built.edits.assign, built.scene, "views")

    def fill(self, form: Form) -> None:
        form.heading("Viewpoints")
        for number, name in enumerate(self._views, 1):
            form.row(
                None,
                Name(name, partial(self._rename, name), name=f"view {number}", share=3),
                Button("Go", partial(self._go, name), name=f"go to {number}"),
                Button("Delete", partial(self._delete, name), name=f"delete {number}", share=1.3),
            )
        form.buttons({"Add this view": self._add}, gap=0)

    def _add(self) -> None:
        names = (f"view {number}" for number in itertools.count(len(self._views) + 1))
        self._store({**self._views, next(name for name in names if name not in self._views): self._camera})

    def _go(self, name: str) -> None:
        look_from(self._camera, self._views[name])
        if self._camera.mode == "follow":  # which would take it away again
            self._camera.mode = "fly"

    def _delete(self, name: str) -> None:
        self._store({other: view for other, view in self._views.items() if other != name})

    def _rename(self, old: str, new: str) -> None:
        if not new or (new != old and new in self._views):
            raise ValueError("a viewpoint needs a name of its own")
        self._store({new if name == old else name: view for name, view in self._views.items()})
