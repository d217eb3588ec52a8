"""Python that repeats what was tuned, to paste at the end of a plugin's `build`."""

from collections.abc import Iterable
from typing import Any

from engine.app.loading.building import PLAYERS_CHOICES, POSE, BuiltScene
from engine.app.loading.edits import Edits
from engine.app.tuning.statements import literal
from engine.content.checked import Value
from engine.content.skies import ImageSky
from engine.content.volumes import Volume
from engine.core.signatures import signature_of
from engine.scene.cameras.camera import Camera
from engine.scene.graph.nodes import Node
from engine.scene.scene import Scene

TRANSFORM = ("position", "rotation", "scale")


def of_camera(camera: Camera) -> list[str]:
    clipping = [name for name in ("near", "far") if getattr(camera, name) != getattr(Camera(), name)]
    return _assignments("scene.camera", camera, [*POSE, *PLAYERS_CHOICES, "eye_height", *clipping])


def of_picture(scene: Scene) -> list[str]:
    return _assignments("scene", scene, ("bounces", "exposure", "tone_map"))


def of_sky(built: BuiltScene, edits: Edits) -> list[str]:
    """A plugin may hold its own sky in a variable, so that one is changed in place."""
    sky, fog = built.scene.sky, built.scene.fog
    if sky is built.own_sky:
        lines = []
    elif not isinstance(sky, ImageSky):
        # Importing the plain name inside `build` would break its uses further up.
        lines = [f"from engine import {type(sky).__name__} as ChosenSky", "scene.sky = ChosenSky()"]
    else:
        lines = [f"scene.sky = {str(built.sky_file)!r}"] * (sky is built.sky)
    lines += _attributes("scene.sky", sky, edits)
    if fog is None:
        return [*lines, "scene.fog = None"]
    return [*lines, f"scene.fog = scene.fog or {literal(fog.density)}", *_attributes("scene.fog", fog, edits)]


def of_source(built: BuiltScene, node: Any, edits: Edits) -> list[str]:
    """Finds the node, and sets its light or material."""
    lines = [_finding(built, node)]
    if node.light is not None:
        lines += _attributes("picked.light", node.light, edits)
    elif isinstance(node.shape, Volume):
        lines += _assignments("picked.shape", node.shape, sorted(edits.of(node.shape)))
    elif node.material is not None:
        lines += _attributes("picked.material", node.material, edits)
    return lines


def of_node(built: BuiltScene, node: Any, index: int | None, edits: Edits) -> list[str]:
    lines = of_source(built, node, edits)  # first, as instances follow their material's colour
    if index is None:
        return lines + _assignments("picked", node, [*TRANSFORM, *["color"] * bool(node.color), "visible"])
    return lines + [
        f"picked.{name}s[{index}] = {literal(getattr(node, f'{name}s')[index], name)}"
        for name in (*TRANSFORM, "color")
    ]


def _finding(built: BuiltScene, node: Node) -> str:
    if node not in built.nodes:
        return "# This node was added after build: paste these lines where it is made, and call it `picked`."
    if node.name and sum(other.name == node.name for other in built.nodes) == 1:
        return f"picked = next(node for node in scene.nodes if node.name == {node.name!r})"
    return f"picked = scene.nodes[{built.nodes.index(node)}]"


def _assignments(path: str, owner: Any, names: Iterable[str]) -> list[str]:
    return [f"{path}.{name} = {literal(getattr(owner, name), name)}" for name in names]


def _attributes(path: str, owner: Value, edits: Edits) -> list[str]:
    """Every number, colour and switch that was edited or is not the default. Textures stay the plugin's."""
    names = [
        name
        for name, parameter in signature_of(type(owner)).parameters.items()
        if _is_plain(value := getattr(owner, name))
        and (value != parameter.default or name in edits.of(owner))
    ]
    return _assignments(path, owner, names)


def _is_plain(value: Any) -> bool:
    return isinstance(value, int | float) or (
        isinstance(value, tuple) and bool(value) and isinstance(value[0], float)
    )
