"""Turns edits into lines of Python, and such lines back into edits. Every name is written with `repr`."""

import ast
import math
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from engine.app.loading.building import PLAYERS_CHOICES, POSE, BuiltScene
from engine.app.loading.edits import Target
from engine.content import lights, skies
from engine.content.checked import Value
from engine.content.textures import EncodedImage
from engine.core.errors import RaywalkError
from engine.core.signatures import signature_of
from engine.scene.cameras.camera import Camera
from engine.scene.cameras.first_light import VIEW_LAMP
from engine.scene.cameras.ground import ground_of
from engine.scene.cameras.views import VIEWPOINT
from engine.scene.graph.nodes import Node

# Survey coordinates need twelve digits for their millimetres, and a field takes nine.
POSITION_DIGITS, DIGITS = 12, 9
CLASSES: dict[str, type] = {
    kind.__name__: kind
    for kind in (
        *(Camera, lights.DirectionalLight, lights.PointLight, lights.SpotLight),
        *(skies.Fog, skies.GradientSky, skies.ImageSky, skies.Sky, skies.UniformSky),
    )
}
NEW_NODE = {"position": (0, 0, 0), "rotation": (0, 0, 0), "scale": (1, 1, 1), "color": None, "visible": True}


def literal(value: Any, name: str = "") -> str:
    """`name` is that of the attribute which it is for."""
    if isinstance(value, tuple | np.ndarray):
        return f"({', '.join(literal(float(part), name) for part in value)})"
    if isinstance(value, float):
        digits = POSITION_DIGITS if name.startswith("position") else DIGITS
        return f"{value:z.{digits}g}" if math.isfinite(value) else f'float("{value}")'
    return repr(value)


def _parts_of(node: Node) -> list[tuple[Any, str]]:
    return [(node, ""), *((getattr(node, name), f".{name}") for name in ("light", "material", "shape"))]


class Writer:
    """`spell` gives a file's path as the plugin should name it.

    A scene that `is_handmade`, as in a notebook, has no `build` whose end tells its nodes from passing ones.
    """

    def __init__(self, built: BuiltScene, spell: Callable[[Path], str], is_handmade: bool) -> None:
        self._is_handmade = is_handmade
        self._built, self._scene, self._edits, self._spell = built, built.scene, built.edits, spell
        self.left_out = 0  # edits of what a callback has added, which no line can find

    def lines(self) -> list[str]:
        scene, targets = self._scene, self._targets()
        lamps = [lamp for lamp in self._edits.lamps if lamp.light and not lamp.removed]
        # What is written whole needs no lines for its parts.
        whole = [*self._edits.lamps, *(lamp.light for lamp in lamps)]
        whole += [target.read() for target in targets if isinstance(target.read(), Value)]
        targets = [target for target in targets if not any(target.owner is part for part in whole)]
        paths, lines = self._paths({target.owner for target in targets}), []
        # Instances follow their material's colour, so their own colours come after it.
        for target in sorted(
            targets, key=lambda target: (target.owner is scene.camera, target.row is not None)
        ):
            if path := paths.get(target.owner):
                row = "" if target.row is None else f"[{target.row}]"
                lines.append(f"{path}.{target.name}{row} = {self._code(target.read(), target.name)}")
            elif any(target.owner is part for node in scene.nodes for part, _ in _parts_of(node)):
                self.left_out += 1
        return [*["scene.add_ground()"] * bool(ground_of(scene)), *map(self._adding, lamps), *lines]

    def _targets(self) -> list[Target]:
        built, scene = self._built, self._scene
        edited = [
            target
            for target, first in self._edits.originals().items()
            if not (isinstance(first, Value) and target.read() is first)  # the plugin's own sky is back
        ]
        given = [Target(scene, "sky")] * (scene.sky is built.sky is not built.own_sky)
        given += [Target(node, "light") for node in built.nodes if node.name == VIEW_LAMP and not node.light]
        if (ground := ground_of(scene)) and not ground.visible:
            given.append(Target(ground, "visible"))
        camera = [name for name in PLAYERS_CHOICES if getattr(scene.camera, name) != built.camera[name]]
        view = [Target(scene.camera, name) for name in (*POSE, *camera)]
        return list(dict.fromkeys([*given, *self._edits.inherited, *edited, *view]))

    def _paths(self, owners: set[Any]) -> dict[Any, str]:
        scene = self._scene
        nodes = scene.nodes if self._is_handmade else self._built.nodes
        paths: dict[Any, str] = {
            scene: "scene",
            scene.camera: "scene.camera",
            scene.sky: "scene.sky",
            scene.fog: "scene.fog",
        }
        for node in nodes:
            for owner, part in _parts_of(node):
                if owner in owners and owner not in paths:
                    is_named = node.name and sum(other.name == node.name for other in nodes) == 1
                    paths[owner] = f"scene.find({node.name if is_named else node.id!r}){part}"
        return paths

    def _adding(self, lamp: Node) -> str:
        placing = self._keywords(lamp, NEW_NODE)
        return f"scene.add({', '.join([self._code(lamp.light), *placing, f'name={lamp.name!r}'])})"

    def _code(self, value: Any, name: str = "") -> str:
        if isinstance(value, Mapping):
            items = "".join(f"    {key!r}: {self._code(view)},\n" for key, view in value.items())
            return f"{{\n{items}}}" if items else "{}"
        if isinstance(value, EncodedImage):
            return repr(self._spell(Path(value.name)))
        if not isinstance(value, Value):
            return literal(value, name)
        kind = next(kind for kind in type(value).__mro__ if kind in CLASSES.values())
        defaults = {name: parameter.default for name, parameter in signature_of(kind).parameters.items()}
        if kind is Camera:
            defaults = {name: defaults.get(name) for name in VIEWPOINT}
        return f"{kind.__name__}({', '.join(self._keywords(value, defaults))})"

    def _keywords(self, owner: Any, defaults: dict[str, Any]) -> Iterator[str]:
        for name, default in defaults.items():
            if (value := Target(owner, name).read()) != default:
                yield f"{name}={self._code(value, name)}"


class Reader:
    """Understands the statements that a `Writer` wrote."""

    def __init__(self, built: BuiltScene) -> None:
        self._scene, self._edits = built.scene, built.edits

    def inherit(self, statements: list[ast.stmt]) -> None:
        """They have built the scene. Notes what they set, so that the next save has that too."""
        for statement in statements:
            match statement:
                case ast.Assign(targets=[target]):
                    self._edits.inherited.append(self._target(target))
                case ast.Expr(ast.Call(keywords=[*_, name])):
                    self._edits.lamps.append(self._scene.find(self._value(name.value)))

    def replay(self, statements: list[ast.stmt]) -> int:
        """Makes their edits, as one step. Returns how many no longer fit the scene."""
        edits, failed = self._edits, 0
        edits.end_step()
        for lamp in edits.lamps:
            edits.assign(lamp, "light", None)
        for statement in statements:
            try:
                self._replay(statement)
            except LookupError, AttributeError, ValueError, RaywalkError:
                failed += 1
        edits.end_step()
        return failed

    def _replay(self, statement: ast.stmt) -> None:
        edits = self._edits
        match statement:
            case ast.Assign(targets=[target], value=value):
                owner, name, row = self._target(target)
                edits.assign(owner, name, self._value(value), row)
            case ast.Expr(ast.Call(args=[code], keywords=keywords)):
                given = NEW_NODE | {str(word.arg): self._value(word.value) for word in keywords}
                light, known = self._value(code), (lamp for lamp in edits.lamps if lamp.name == given["name"])
                lamp = next(known, None) or edits.add_lamp(self._scene, light, None, str(given["name"]))
                for name, setting in ({"light": light} | given).items():
                    edits.assign(lamp, name, setting)

    def _target(self, code: ast.expr) -> Target:
        if isinstance(code, ast.Subscript):
            return self._target(code.value)._replace(row=self._value(code.slice))
        assert isinstance(code, ast.Attribute)
        return Target(self._value(code.value), code.attr)

    def _value(self, code: ast.expr) -> Any:
        return eval(compile(ast.Expression(code), "<edits>", "eval"), {"scene": self._scene, **CLASSES})
