"""What the child process finds in a USD stage. None of it needs the library."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np


class Primvar(NamedTuple):
    values: np.ndarray
    rows: np.ndarray | None
    interpolation: str


@dataclass
class FoundMesh:
    """`materials` are keys of `Found.surfaces`: that of the whole, and then one for each of `subsets`."""

    points: np.ndarray
    corners: np.ndarray
    sizes: np.ndarray
    primvars: dict[str, Primvar] = field(default_factory=dict)
    name: str = ""
    materials: list[str | None] = field(default_factory=list)
    subsets: list[np.ndarray] = field(default_factory=list)
    holes: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    is_left_handed: bool = False
    is_subdivided: bool = False


@dataclass
class FoundNode:
    name: str
    parent: int | None
    matrix: np.ndarray
    mesh: int | None = None
    copies: np.ndarray | None = None  # a matrix for each instance of the mesh


@dataclass
class Lookup:
    """A UsdUVTexture's `output`. `file` is a key of `Found.pictures`, and `placing` its UsdTransform2d."""

    file: str
    output: str
    inputs: dict[str, Any]
    placing: dict[str, Any]


@dataclass
class Surface:
    """A UsdPreviewSurface. An input that reads a primvar is in `primvars`, by that one's name."""

    name: str
    values: dict[str, Any] = field(default_factory=dict)
    lookups: dict[str, Lookup] = field(default_factory=dict)
    primvars: dict[str, str] = field(default_factory=dict)
    uv_names: list[str] = field(default_factory=list)


@dataclass
class Found:
    """`files` are those that it was read from. A picture is None if it was not found."""

    up: str = "y"
    nodes: list[FoundNode] = field(default_factory=list)
    meshes: list[FoundMesh] = field(default_factory=list)
    surfaces: dict[str, Surface] = field(default_factory=dict)
    pictures: dict[str, bytes | None] = field(default_factory=dict)
    files: list[str] = field(default_factory=list)
    skipped: dict[str, None] = field(default_factory=dict)

    def skip(self, what: str) -> None:
        self.skipped[what] = None
