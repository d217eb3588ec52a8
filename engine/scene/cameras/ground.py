"""A floor for an object that has none. It catches the shadow, and its grey sets the object off."""

import numpy as np

from engine.accel.boxes import union
from engine.assets.images import decode
from engine.content.colors import LUMINANCE, Color, srgb_to_linear
from engine.content.materials import Material, Matte
from engine.content.shapes import Mesh, Shape, TriangleShape
from engine.core.errors import RaywalkError
from engine.scene.cameras.setting import Setting
from engine.scene.cameras.survey import FARTHEST, POSES, sample_triangles, shown_contents
from engine.scene.graph.node_table import NodeTable
from engine.scene.graph.nodes import Node
from engine.scene.models import ModelNode

GROUND = "ground"
# In sizes of what stands on it. Rays start the closer to a triangle the smaller it is, so it has rings.
RINGS, GAP = (1, 4, 16, 64, 256), 1e-4
LIGHT_GROUND, DARK_GROUND, LIGHT_SUBJECT = 0.55, 0.16, 0.35
SAMPLED_TRIANGLES, MOST_MATERIALS, SAMPLED_TEXELS = 5000, 16, 32


class GroundMaterial(Matte):
    """Marks the ground, which is not the file's own, and which a cutout turns into a shadow."""


def ground_of(scene: Setting) -> Node | None:
    if not any(isinstance(each, GroundMaterial) for each in scene._table.materials.items.values()):
        return None
    return next((node for node in scene.nodes if isinstance(node.material, GroundMaterial)), None)


def add_ground(scene: Setting, color: Color | None = None) -> Node:
    """A scene that has one keeps it."""
    if ground := ground_of(scene):
        if color is not None:
            ground.material.color = color
        return ground
    boxes = [box for node in scene.nodes if node.parent is None for box in _boxes_of(node)]
    low, high = union(np.array(boxes)) if boxes else np.zeros((2, 3))
    size, (x, _, z) = float((high - low).max()) or 1, (low + high) / 2
    if color is None:
        color = DARK_GROUND if _lightness(scene._table) > LIGHT_SUBJECT else LIGHT_GROUND
    material = GroundMaterial(color, cull_back=True)  # the underside can still be looked at from below
    return scene.add(_rings(), material, position=(x, low[1] - GAP * size, z), scale=size, name=GROUND)


def _boxes_of(node: Node) -> list[np.ndarray]:
    """Also where the animation that it plays takes it."""
    boxes = [node.bounds] if node.visible else []
    if boxes and isinstance(node, ModelNode) and node.duration:
        shown = node.time
        for time in np.linspace(0, node.duration, POSES, endpoint=False):
            node.seek(time)
            boxes.append(node.bounds)
        node.seek(shown)
    return [box for box in boxes if box is not None and np.abs(box).max() < FARTHEST]


def _rings() -> Mesh:
    square = np.array([(-1, 0, -1), (-1, 0, 1), (1, 0, 1), (1, 0, -1)])
    faces = [(0, 1, 2), (0, 2, 3)]
    for inner in range(0, 4 * len(RINGS) - 4, 4):
        for side in range(4):
            first, second = inner + side, inner + (side + 1) % 4
            faces += [(first, first + 4, second + 4), (first, second + 4, second)]
    return Mesh(np.concatenate([radius * square for radius in RINGS]), faces)


def _lightness(table: NodeTable) -> float:
    """The mean albedo of the larger surfaces, roughly."""
    sample = sample_triangles(table, SAMPLED_TRIANGLES)
    areas = np.bincount(sample.materials.astype(int), sample.areas, len(table.materials) + 1).astype(float)
    tints = np.ones(len(areas))
    for shape, rows in shown_contents(table):
        if isinstance(shape, Shape):
            tints[table.material[rows]] = _vertex_tint(shape)
            areas[table.material[rows]] += 1e-30  # so that shapes with no triangles count, if alone
    largest = [number for number in np.argsort(-areas)[:MOST_MATERIALS].tolist() if areas[number] > 0]
    albedos = [tints[number] * _albedo(table.materials.items[number]) for number in largest]
    return float(np.average(albedos, weights=areas[largest])) if largest else 0


def _vertex_tint(shape: Shape) -> float:
    colors = shape.geometry.colors if isinstance(shape, TriangleShape) else None
    return 1 if colors is None or not len(colors) else float(LUMINANCE @ colors[:256, :3].mean(axis=0))


def _albedo(material: Material) -> float:
    color = np.array(material.color) * (1 - material.transmission)  # glass shows best on a light ground
    if material.texture:
        try:
            pixels = decode(material.texture.image)
        except RaywalkError:  # the renderer reports it
            return float(LUMINANCE @ color)
        few = pixels[:: len(pixels) // SAMPLED_TEXELS + 1, :: pixels.shape[1] // SAMPLED_TEXELS + 1]
        few = few[..., : 3 if few.shape[2] >= 3 else 1]
        color *= (srgb_to_linear(few / 255) if few.dtype == np.uint8 else few).mean(axis=(0, 1))
    return float(LUMINANCE @ color)
