"""What a model file holds. A `Model` is shared by every load of its file, so nothing changes one."""

from dataclasses import dataclass, field

import numpy as np

from engine.content.lights import Light
from engine.content.materials import Material
from engine.content.rounds import Rounds
from engine.content.shapes import Mesh
from engine.content.textures import Texture

MAX_NODES = 1_000_000
MAX_NODE_DEPTH = 900
MAX_INSTANCES = 5_000_000
INNER_ANGLE = "inner_angle"  # an animation's way to give a spot's softness


@dataclass(frozen=True, eq=False)
class Part:
    """Triangles of one material.

    `joints` and `weights` have a row for each vertex. `morphs` maps an attribute of the mesh to its
    offsets, of shape (targets, vertices, 3). `variants` has its other materials, by the model's variant.
    """

    mesh: Mesh
    material: Material
    joints: np.ndarray | None = None
    weights: np.ndarray | None = None
    morphs: dict[str, np.ndarray] = field(default_factory=dict)
    variants: dict[int, Material] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class RoundPart:
    """Points or tubes of one material. They move with their node, but do not bend."""

    shape: Rounds
    material: Material


@dataclass(frozen=True, eq=False)
class Placement:
    """Position, rotation in degrees and scale: three numbers each, or a row of them for each instance."""

    position: np.ndarray = field(default_factory=lambda: np.zeros(3))
    rotation: np.ndarray = field(default_factory=lambda: np.zeros(3))
    scale: np.ndarray = field(default_factory=lambda: np.ones(3))


@dataclass(frozen=True, eq=False)
class Lens:
    """A camera: perspective with a vertical `fov` in degrees, or orthographic with an `ortho_height`."""

    near: float
    far: float
    fov: float | None = None
    ortho_height: float | None = None


Subject = Material | Texture | Light | Lens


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
    visible: bool = True
    rounds: tuple[RoundPart, ...] = ()


@dataclass(frozen=True, eq=False)
class Curve:
    """Keyframes, with `values` of shape (keys, width).

    For "CUBICSPLINE" the shape is (keys, 3, width): in-tangent, value, out-tangent.
    """

    interpolation: str
    times: np.ndarray
    values: np.ndarray


@dataclass(frozen=True, eq=False)
class Track(Curve):
    """Moves a node's "translation", "rotation" (quaternions), "scale", "visible" or "weights".

    `morph` picks one of the weights.
    """

    node: int
    target: str
    morph: int | None = None


@dataclass(frozen=True, eq=False)
class Setting(Curve):
    """Moves the attribute `target` in each load's copies of `subject`, from `low` to `high` at most."""

    subject: Subject
    target: str
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Clip:
    name: str
    tracks: tuple[Track, ...]
    settings: tuple[Setting, ...] = ()

    @property
    def duration(self) -> float:
        return max((float(curve.times[-1]) for curve in (*self.tracks, *self.settings)), default=0.0)


@dataclass(frozen=True, eq=False)
class Model:
    """`skipped` describes whatever in the file was left out."""

    pieces: tuple[Piece, ...]
    clips: tuple[Clip, ...] = ()
    skipped: tuple[str, ...] = ()
    variants: tuple[str, ...] = ()
