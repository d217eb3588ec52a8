"""What framing and lighting a model need of its scene."""

from typing import Any, Protocol

from engine.scene.cameras.camera import Camera
from engine.scene.graph.node_table import NodeTable
from engine.scene.graph.nodes import Node


class Setting(Protocol):
    _table: NodeTable
    sky: Any
    exposure: Any

    @property
    def camera(self) -> Camera: ...
    @property
    def nodes(self) -> list[Node]: ...
    def add(self, *args: Any, **options: Any) -> Node: ...
    def load(self, *args: Any, **options: Any) -> Any: ...
    def raycast(self, *args: Any, **options: Any) -> Any: ...
