"""Nodes of points and tubes, which offer their shape's arrays as their own."""

from collections.abc import Callable
from typing import Any

from engine.content.checked import refuse_arguments
from engine.content.colormaps import DEFAULT_CMAP
from engine.content.materials import Material
from engine.content.rounds import DEFAULT_RADIUS, Points, Rounds, Tubes
from engine.core.signatures import signature_of
from engine.scene.graph.nodes import Node

PLACING = ["position", "rotation", "scale", "parent", "color", "name", "visible", "solid"]
PLACING += ["friction", "bounce", "drag", "mass"]


def _of_shape(name: str) -> Any:
    return property(lambda node: getattr(node.shape, name), lambda node, new: setattr(node.shape, name, new))


class RoundsNode(Node):
    """What `add_points` and `add_tubes` give. `positions` are relative to the node, and written in place."""

    positions: Any = _of_shape("positions")
    radius: Any = _of_shape("radius")
    colors: Any = _of_shape("colors")
    values: Any = _of_shape("values")
    cmap: Any = _of_shape("cmap")
    clim: Any = _of_shape("clim")

    def __repr__(self) -> str:
        return f"<Node {self.name or type(self._content).__name__}>"


class RoundDrawing:
    """The part of `Scene` that adds points and tubes."""

    _add: Callable[..., Any]

    def add_points(
        self,
        positions: Any,
        radius: Any = DEFAULT_RADIUS,
        *,
        colors: Any = None,
        values: Any = None,
        cmap: Any = DEFAULT_CMAP,
        clim: Any = None,
        material: Material | None = None,
        **placing: Any,
    ) -> RoundsNode:
        """Adds a ball at each of the (n, 3) `positions`. It also takes what `add` does, but is not solid."""
        self._check_placing(self.add_points, placing)
        shape = Points(positions, radius, colors=colors, values=values, cmap=cmap, clim=clim)
        return self._add_rounds(shape, material, placing)

    def add_tubes(
        self,
        polylines: Any,
        radius: Any = DEFAULT_RADIUS,
        *,
        colors: Any = None,
        values: Any = None,
        cmap: Any = DEFAULT_CMAP,
        clim: Any = None,
        material: Material | None = None,
        **placing: Any,
    ) -> RoundsNode:
        """Adds a tube along a polyline (n, 3), or along each of several. The rest is as for `add_points`."""
        self._check_placing(self.add_tubes, placing)
        shape = Tubes(polylines, radius, colors=colors, values=values, cmap=cmap, clim=clim)
        return self._add_rounds(shape, material, placing)

    def _check_placing(self, adder: Callable[..., Any], placing: dict[str, Any]) -> None:
        known = [*signature_of(adder).parameters, *PLACING]
        refuse_arguments(adder.__name__, {name: None for name in placing if name not in PLACING}, known)

    def _add_rounds(self, shape: Rounds, material: Material | None, placing: dict[str, Any]) -> RoundsNode:
        given = {"solid": placing.get("mass") is not None} | placing
        return self._add(RoundsNode, shape, material, **{name: given.get(name) for name in PLACING})
