"""Python that repeats what was tuned, to paste at the end of a plugin's `build`."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from engine.app.loading.stage import Stage
from engine.content.checked import Value
from engine.scene.cameras.camera import Camera
from engine.scene.graph.nodes import Node
from engine.scene.scene import Scene

TRANSFORM = ("position", "rotation", "scale")


def literal(value: Any, digits: int = 6) -> str:
    if isinstance(value, tuple | np.ndarray):
        return f"({', '.join(literal(float(part), digits) for part in value)})"
    if isinstance(value, float):
        return f"{value:z.{digits}g}" if math.isfinite(value) else f'float("{value}")'
    return repr(value)


def of_camera(camera: Camera) -> list[str]:
    names = ("rotation", "fov", "projection", "ortho_height", "aperture", "focus_distance")
    return _assignments("scene.camera", camera, ["position"], 9) + _assignments("scene.camera", camera, names)


def of_picture(scene: Scene) -> list[str]:
    return _assignments("scene", scene, ("bounces", "exposure", "tone_map"))


def of_sky(scene: Scene, replaced: bool) -> list[str]:
    """A plugin may hold its sky in a variable, so that one is changed in place unless it was `replaced`."""
    kind, fog = type(scene.sky).__name__, scene.fog
    # Importing the plain name inside `build` would break its uses further up.
    lines = [f"from engine import {kind} as ChosenSky", "scene.sky = ChosenSky()"] if replaced else []
    lines += _attributes("scene.sky", scene.sky)
    if fog is None:
        return [*lines, "scene.fog = None"]
    return [*lines, f"scene.fog = scene.fog or {literal(fog.density)}", *_attributes("scene.fog", fog)]


def of_node(stage: Stage, node: Any, index: int | None) -> list[str]:
    lines = [_finding(stage, node)]
    if index is None:
        lines += _assignments("picked", node, TRANSFORM, 9)
        lines += _assignments("picked", node, ["color"] * (node.color is not None))
    else:
        source = node.light or node.material
        names = [*TRANSFORM, *["color"] * (tuple(node.colors[index]) != source.color)]
        lines += [f"picked.{n}s[{index}] = {literal(getattr(node, n + 's')[index], 9)}" for n in names]
    lines += _assignments("picked", node, ["visible"] * (not node.visible))
    if node.light is not None:
        lines += _attributes("picked.light", node.light)
    elif node.material is not None:
        lines += _attributes("picked.material", node.material)
    return lines


def _finding(stage: Stage, node: Node) -> str:
    built = stage.built_nodes
    if node not in built:
        return "# This node was added after build: paste these lines where it is made, and call it `picked`."
    if node.name and sum(other.name == node.name for other in built) == 1:
        return f"picked = next(node for node in scene.nodes if node.name == {node.name!r})"
    return f"picked = scene.nodes[{built.index(node)}]"


def _assignments(path: str, owner: Any, names: Iterable[str], digits: int = 6) -> list[str]:
    return [f"{path}.{name} = {literal(getattr(owner, name), digits)}" for name in names]


def _attributes(path: str, owner: Value) -> list[str]:
    """Every number, colour and switch that has been set. Textures stay as the plugin has them."""
    given = [name for name, default in owner._defaults.items() if getattr(owner, name) is not default]
    names = [name for name in given if _is_plain(getattr(owner, name))]
    return _assignments(path, owner, names)


def _is_plain(value: Any) -> bool:
    return isinstance(value, int | float) or (
        isinstance(value, tuple) and bool(value) and isinstance(value[0], float)
    )
