"""The pages about what is in the scene: the selected object, and the sky and lights."""

import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.app.display import style as ui
from engine.app.inspector.controls.form import AMOUNT, DEGREES, FRACTION, Fields, Form, degrees
from engine.app.inspector.controls.widgets import Button, Caption, Scale
from engine.app.inspector.pages import snippets
from engine.app.inspector.pages.page import Copier, Page
from engine.app.loading.director import Director
from engine.app.loading.open_scene import OpenScene
from engine.app.viewport.viewport import Viewport
from engine.content.colors import to_linear
from engine.content.lights import DirectionalLight, Light, PointLight, SpotLight
from engine.content.materials import Emissive, Material
from engine.content.skies import GradientSky, Sky, UniformSky
from engine.content.volumes import Volume
from engine.scene.cameras.lenses import hit_at
from engine.scene.view import view_of

if TYPE_CHECKING:
    from engine.scene.scene import Scene

COUNT_SECONDS = 1.0  # how long a search of the whole scene is trusted
METRES = Scale(0, 1e30, relative=0.1, unit=" m")
SKIES = {"daylight": Sky, "gradient": GradientSky, "uniform": UniformSky}

LAMPS: dict[str, type[Light]] = {"point": PointLight, "spot": SpotLight, "sun": DirectionalLight}

SKY: Fields = {
    "sun_elevation": ("Sun height", degrees(-90, 90)),
    "sun_azimuth": ("Sun bearing", DEGREES),
    "sun_size": ("Sun size", degrees(0, 30)),
    "haze": ("Haze", Scale(0, 20)),
    "ground": ("Ground", None),
    "top": ("Top", None),
    "bottom": ("Bottom", None),
    "color": ("Sky colour", None),
    "rotation": ("Rotation", DEGREES),
    "strength": ("Sky strength", AMOUNT),
}
FOG: Fields = {
    "density": ("Density", Scale(0, 1e30, relative=0.01, unit=" /m")),
    "color": ("Fog colour", None),
    "top": ("Fog top", Scale(step=0.1, unit=" m")),
    "anisotropy": ("Forward", Scale(-0.95, 0.95)),
}
LIGHT: Fields = {
    "color": ("Colour", None),
    "intensity": ("Intensity", AMOUNT),
    "radius": ("Radius", METRES),
    "direction": ("Direction", Scale(step=0.01)),
    "angle": ("Angle", degrees(0, 180)),
    "softness": ("Softness", FRACTION),
}
SUN: Fields = LIGHT | {"angle": ("Angle", degrees(0, 90))}
LAMP: Fields = {"color": ("Colour", None), "strength": ("Strength", AMOUNT)}
GLOW: Fields = {"emission": ("Emission", None), "strength": ("Strength", AMOUNT)}
VOLUME: Fields = {"anisotropy": FOG["anisotropy"], "strength": ("Glow", AMOUNT)}
SURFACE: Fields = {
    "color": ("Colour", None),
    "metallic": ("Metallic", FRACTION),
    "roughness": ("Roughness", FRACTION),
    "specular": ("Specular", FRACTION),
    "transmission": ("Transmission", FRACTION),
    "ior": ("IOR", Scale(1, 3)),
    **GLOW,
}
FINER: Fields = {
    "clearcoat": ("Clear coat", FRACTION),
    "clearcoat_roughness": ("   roughness", FRACTION),
    "sheen_color": ("Sheen", None),
    "sheen_roughness": ("   roughness", FRACTION),
    "anisotropy": ("Anisotropy", FRACTION),
    "anisotropy_rotation": ("   rotation", DEGREES),
    "subsurface": ("Subsurface", FRACTION),
    "diffuse_transmission": ("Translucency", FRACTION),
    "iridescence": ("Iridescence", FRACTION),
    "iridescence_thickness": ("   thickness", Scale(0, 1200, unit=" nm")),
    "dispersion": ("Dispersion", Scale(0, 5)),
    "absorption_color": ("Absorption", None),
    "absorption_distance": ("   distance", Scale(1e-6, 1e30, relative=0.1, unit=" m")),
    "normal_strength": ("Normal map", Scale(0, 2)),
    "alpha": ("Alpha", FRACTION),
    "thin": ("Thin glass", None),
    "unlit": ("Unlit", None),
}


class ObjectPage(Page):
    title = "Object"

    def __init__(
        self,
        director: Director,
        viewport: Viewport,
        copier: Copier,
        act: Callable[[str], None],
        turn_to: Callable[[str], None],
    ) -> None:
        super().__init__(director)
        self._viewport, self._copier, self._act, self._turn_to = viewport, copier, act, turn_to
        self.node: Any = None
        self.index: int | None = None
        self._selected_in: tuple[OpenScene | None, list[Any]] = (None, [])  # with the nodes that were built
        self._users: tuple[Any, int] = (None, 0)

    def select(self, node: Any, index: int | None) -> None:
        self.node, self.index, self._selected_in = node, index, (self._director.current, self.built.nodes)
        self._viewport.selected = node and (node, index)

    def show(self, node: Any, index: int | None) -> None:
        self.select(node, index)
        self._turn_to(self.title)

    def hide_outline(self) -> None:
        self._viewport.selected = None

    def follow_scene(self) -> None:
        """After a reload, the selection goes to the node that was built in its place."""
        node, index, (opened, before), now = self.node, self.index, self._selected_in, self.built.nodes
        if node is not None and not view_of(self.scene).holds(node):
            alike = opened is self._director.current and len(before) == len(now) and node in before
            heir = now[before.index(node)] if alike else None
            node = heir if repr(heir) == repr(node) and (index is None or index < len(heir or ())) else None
        self.select(None if node is None or node.removed else node, index)

    def fill(self, form: Form) -> None:
        node, index = self.node, self.index
        if node is None:
            form.heading("Nothing is selected")
            form.note("Click an object in the picture to move it and change its material.")
            return
        form.heading(_title_of(node, index))
        scales = (Scale(step=(self.scene.camera.speed or 1) / 300), Scale(step=0.5), Scale(relative=0.01))
        for name, scale in zip(snippets.TRANSFORM, scales, strict=True):
            form.vector(name.capitalize(), node, name if index is None else f"{name}s", scale, index)
        if index is not None:
            color = to_linear(np.nan_to_num(node.colors[index]).clip(0, 1e29))  # the array is unchecked
            form.swatch(
                "Own colour", color, lambda new: self.edits.assign(node, "colors", to_linear(new), index)
            )
        else:
            if node.color is not None:
                form.color("Own colour", node, "color")
            form.flag("Visible", node, "visible")
        actions: dict[str, Callable[[], Any]] = {"Frame": partial(self._act, "frame")}
        if parent := (node if index is not None else node.parent):
            actions["Parent"] = partial(self.select, parent, None)
        form.buttons(
            actions | self._copier.button(lambda: snippets.of_node(self.built, node, index, self.edits))
        )
        if node.light is not None:
            form.heading(type(node.light).__name__)
            form.attributes(node.light, _fields_of(node.light))
            form.buttons({"Delete this lamp": partial(self._delete_lamp, node)})
        elif isinstance(volume := node.shape, Volume):  # it ignores its material
            form.heading("Volume")
            form.attributes(
                volume, ({"color": LAMP["color"]} if isinstance(volume.color, tuple) else {}) | VOLUME
            )
        elif (material := node.material) is not None:
            users = self._count_users(material)
            form.heading(
                f"{material.name or type(material).__name__}{f', on {users:,} objects' * (users > 1)}"
            )
            form.attributes(material, LAMP if isinstance(material, Emissive) else SURFACE)
            if material.texture is not None:
                form.note("The colour multiplies its texture.")
            if not isinstance(material, Emissive):
                form.heading("Finer points")
                form.attributes(material, FINER)

    def _delete_lamp(self, node: Any) -> None:
        self.edits.assign(node, "light", None)
        self.select(None, None)

    def _count_users(self, material: Material) -> int:
        table = view_of(self.scene).table
        if self._users[0] != (key := (material, table.layout_tick)):
            number = next(number for number, item in table.materials.items.items() if item is material)
            self._users = (key, int(np.count_nonzero(table.material == number)))
        return self._users[1]


class LightsPage(Page):
    title = "Lights"

    def __init__(self, director: Director, copier: Copier, select: Callable[[Any, int | None], None]) -> None:
        super().__init__(director)
        self._copier, self._select = copier, select
        self._found: tuple[tuple[Scene, int] | None, float, list[Any]] = (None, 0.0, [])
        self._shown = 0

    def fill(self, form: Form) -> None:
        scene = self.scene
        form.heading("Sky")
        form.choice("Kind", self._skies(), _kind_of(scene.sky), self._set_sky, across=len(SKIES))
        form.attributes(scene.sky, SKY)
        form.switch("Fog", scene.fog is not None, self._set_fog)
        if scene.fog is not None:
            form.attributes(scene.fog, FOG)
        self._fill_lights(form)
        form.buttons(self._copier.button(self._snippet))

    def _fill_lights(self, form: Form) -> None:
        form.heading("Lights")
        form.row("Add here", *(Button(kind, partial(self._add_lamp, kind), name=kind) for kind in LAMPS))
        if not (lights := self._lights()):
            form.note("This scene has no light but its sky.")
            return
        light = lights[number := self._shown % len(lights)]
        kind = type(light).__name__ if isinstance(light, Light) else light.name or "Glowing surface"
        steps = [
            Button(sign, partial(setattr, self, "_shown", number + step), name=name, share=0.14)
            for sign, step, name in (("<", -1, "previous"), (">", 1, "next"))
        ]
        form.row(None, Caption(f"{number + 1} of {len(lights)}: {kind}", ui.TEXT), *steps * (len(lights) > 1))
        form.attributes(light, _fields_of(light))
        form.buttons({"Select, to move or copy it": partial(self._select_owner, light)})
        if isinstance(light, Light):
            form.buttons({"Delete this lamp": partial(self._delete_lamp, light)}, gap=0)

    def _add_lamp(self, kind: str) -> None:
        """At the camera, aimed as it is, and bright enough to show on what it looks at."""
        camera = self.scene.camera
        hit = hit_at(self.scene, camera, (1, 1), (2, 2))
        distance = hit.distance if hit else camera.focus_distance
        light = LAMPS[kind](intensity=float(f"{3 if kind == 'sun' else min(3 * distance**2, 1e30):.2g}"))
        if isinstance(light, SpotLight | DirectionalLight):
            light.direction = camera.forward.round(3)
        self.edits.add_lamp(self.scene, light, camera.position)
        self._shown = self._lights().index(light)

    def _delete_lamp(self, light: Light) -> None:
        for node in self.scene.nodes:
            if node.light is light:
                self.edits.assign(node, "light", None)

    def _skies(self) -> list[str]:
        return list(dict.fromkeys([*SKIES, *map(_kind_of, (self.built.sky, self.scene.sky))]))

    def _set_sky(self, kind: str) -> None:
        own = self.built.sky
        if kind != _kind_of(self.scene.sky):
            self.edits.assign(self.scene, "sky", own if kind == _kind_of(own) else SKIES[kind]())

    def _set_fog(self, on: bool) -> None:
        self.edits.assign(self.scene, "fog", (self.built.fog or 0.02) if on else None)

    def _lights(self) -> list[Any]:
        found_in, until, known = self._found
        if found_in != (now := (self.scene, self.edits.version)) or time.perf_counter() > until:
            table = view_of(self.scene).table
            kept = set(map(id, known))  # one that is dimmed to nothing must stay, to be turned up again
            found: list[Any] = [item for item in table.contents.items.values() if isinstance(item, Light)]
            found += [
                item for item in table.materials.items.values() if any(item.radiance) or id(item) in kept
            ]
            self._found = (now, time.perf_counter() + COUNT_SECONDS, found)
        return self._found[2]

    def _owner_of(self, light: Any) -> Any:
        return next(
            (node for node in self.scene.nodes if light is node.light or light is node.material), None
        )

    def _select_owner(self, light: Any) -> None:
        if node := self._owner_of(light):
            self._select(node, None)

    def _snippet(self) -> list[str]:
        edits = self.edits
        lines = snippets.of_sky(self.built, edits)
        for light in filter(edits.of, self._lights()):
            if (node := self._owner_of(light)) in self.built.nodes:
                lines += snippets.of_source(self.built, node, edits)
        return lines


def _title_of(node: Any, index: int | None) -> str:
    content = node.shape or node.light
    label = node.name or (type(content).__name__ if content else "Group")
    return label if index is None else f"{label} [{index}] of {len(node):,}"


def _kind_of(sky: Any) -> str:
    return next((name for name, kind in SKIES.items() if type(sky) is kind), "image")


def _fields_of(light: Any) -> Fields:
    if isinstance(light, Light):
        return SUN if isinstance(light, DirectionalLight) else LIGHT
    return LAMP if isinstance(light, Emissive) else GLOW
