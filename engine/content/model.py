"""What a model file holds. A `Model` is shared by every load of its file, so nothing changes one."""

from dataclasses import dataclass, field

import numpy as np

from engine.content.lights import Light
from engine.content.materials import Material
from engine.content.shapes import Mesh

MAX_NODES = 1_000_000
MAX_NODE_DEPTH = 900
MAX_INSTANCES = 5_000_000


@dataclass(frozen=True, eq=False)
class Part:
    """Triangles of one material.

    `joints` and `weights` have a row for each vertex. `morphs` maps an attribute of the mesh to its
    offsets, of shape (targets, vertices, 3).
    """

    mesh: Mesh
    material: Material
    joints: np.ndarray | None = None
    weights: np.ndarray | None = None
    morphs: dict[str, np.ndarray] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Placement:
    """Position, rotation in degrees and scale: three numbers each, or a row of them for each instance."""

    position: np.ndarray = field(default_factory=lambda: np.zeros(3))
    rotation: np.ndarray = field(default_factory=lambda: np.zeros(3))
    scale: np.ndarray = field(default_factory=lambda: np.ones(3))


@dataclass(frozen=True)
class Lens:
    """A camera: perspective with a vertical `fov` in degrees, or orthographic with a `height`."""

    near: float
    far: float
    fov: float | None = None
    height: float | None = None


@dataclass(frozen=True, eq=False)
class Skin:
    """`joints` are indices of nodes. `inverse_binds` holds a 4x4 matrix for each."""

    joints: np.ndarray
    inverse_binds: np.ndarray


@dataclass(eq=False)
class Piece:
    """One node of a model. `parent` is the index of an earlier one."""

    name: str = ""
    parent: int | None = None
    placement: Placement = field(default_factory=Placement)
    parts: tuple[Part, ...] = ()
    instances: Placement | None = None
    light: Light | None = None
    lens: Lens | None = None
    skin: Skin | None = None
    morph_weights: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Track:
    """Keyframes for the "translation", "rotation" (quaternions), "scale" or "weights" of one node.

    `values` has shape (keys, width), or for "CUBICSPLINE" (keys, 3, width): in-tangent, value, out-tangent.
    """

    node: int
    target: str
    interpolation: str
    times: np.ndarray
    values: np.ndarray


@dataclass(frozen=True, eq=False)
class Clip:
    name: str
    tracks: tuple[Track, ...]

    @property
    def duration(self) -> float:
        return max((float(track.times[-1]) for track in self.tracks), default=0.0)


@dataclass(frozen=True, eq=False)
class Model:
    """`skipped` describes whatever in the file was left out."""

    pieces: tuple[Piece, ...]
    clips: tuple[Clip, ...] = ()
    skipped: tuple[str, ...] = ()
