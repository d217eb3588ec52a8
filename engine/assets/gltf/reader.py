"""Reads glTF 2.0: the chosen scene's nodes, with their meshes, lights, cameras and skins."""

import math
from typing import cast

import numpy as np

from engine.assets.gltf import compression
from engine.assets.gltf.clips import ClipReader
from engine.assets.gltf.document import Document
from engine.assets.gltf.entries import Entry
from engine.assets.gltf.materials import color, variants_in
from engine.assets.gltf.meshes import Meshes, target_count
from engine.assets.placing import Tree, placements_of
from engine.assets.source import Source, brief
from engine.content.lights import DirectionalLight, Light, PointLight, SpotLight
from engine.content.model import MAX_INSTANCES, MAX_NODES, Lens, Model, Piece, Placement, Skin
from engine.content.params import LARGEST
from engine.content.rotations import matrix_to_degrees, quaternion_to_matrix
from engine.core.errors import RaywalkError

_MATERIALS = "emissive_strength ior specular transmission volume dispersion clearcoat sheen anisotropy unlit"
EXTENSIONS = {
    *(f"KHR_materials_{name}" for name in _MATERIALS.split()),
    *(f"KHR_materials_{name}" for name in ("iridescence", "diffuse_transmission", "variants")),
    "KHR_materials_pbrSpecularGlossiness",
    *compression.EXTENSIONS,
    "KHR_lights_punctual",
    "KHR_texture_transform",
    "KHR_mesh_quantization",
    "EXT_mesh_gpu_instancing",
    "EXT_texture_webp",
    "KHR_texture_basisu",
    "KHR_node_visibility",
    "KHR_animation_pointer",
}


def read_gltf(source: Source, which_scene: int | str | None, data: bytes) -> Model:
    document = Document(source, data)
    _check_support(document)
    roots = _roots(document, which_scene)
    tree, places = Tree(), {}
    pending: list[tuple[Entry, int | None]] = [(node, None) for node in reversed(roots)]
    while pending:
        node, parent = pending.pop()
        place = places[node.index] = tree.add(node.name, parent, _placements(node))
        pending += [(child, place) for child in reversed(node.pick_all("children", document["nodes"]))]
    compression.unpack(document)
    contents = _Contents(document, places)
    for index, place in places.items():
        contents.fill(tree.pieces[place], document["nodes"][index])
    clips = map(ClipReader(document, tree.pieces, places).read, document["animations"])
    variants = tuple(variant.name for variant in variants_in(document))
    return Model(tuple(tree.pieces), tuple(clips), variants=variants)


def _check_support(document: Document) -> None:
    root = document.root
    if "asset" not in root:
        raise RaywalkError("not a glTF file: it has no 'asset'")
    version = str(root.child("asset").fields.get("version"))
    if version.partition(".")[0] != "2":
        raise RaywalkError(f"it is glTF version {brief(version)}, and only 2.0 is read")
    if lacking := [name for name in map(str, root.items("extensionsRequired")) if name not in EXTENSIONS]:
        raise RaywalkError(f"it requires {', '.join(map(brief, lacking))}, which raywalk does not support")
    for name in map(str, root.items("extensionsUsed")):
        if name not in EXTENSIONS:
            document.source.skip(f"extension {brief(name)}")


def _roots(document: Document, which_scene: int | str | None) -> list[Entry]:
    """The top nodes of the chosen scene, once all the nodes are known to form trees."""
    nodes, scenes = document["nodes"], document["scenes"]
    parents: dict[int, int] = {}
    for node in nodes:
        for child in node.pick_all("children", nodes):
            if child.index in parents:
                raise child.error("it is a child twice over, so the nodes form a cycle or share a child")
            parents[child.index] = node.index
    reached = [node for node in nodes if node.index not in parents]
    tops = list(reached)
    for node in reached:
        reached += node.pick_all("children", nodes)
    if len(reached) < len(nodes):
        lost = min(set(range(len(nodes))) - {node.index for node in reached})
        raise nodes[lost].error("the nodes above it form a cycle")

    if which_scene is not None:
        chosen = next((scene for scene in scenes if which_scene in (scene.index, scene.name)), None)
        if chosen is None:
            known = ", ".join(f"{scene.index} {brief(scene.name)}" for scene in scenes) or "none"
            raise RaywalkError(f"it has no scene {which_scene!r}; its scenes are: {known}")
    elif scenes:
        chosen = document.root.pick("scene", scenes) if "scene" in document.root else scenes[0]
    else:
        return tops
    listed = {node.index: node for node in chosen.pick_all("nodes", nodes)}
    # Some exporters list a scene's children beside their parents.
    below = [child for node in listed.values() for child in node.pick_all("children", nodes)]
    for node in below:
        if listed.pop(node.index, None) is None:
            below += node.pick_all("children", nodes)
    return list(listed.values())


def _placements(node: Entry) -> list[Placement]:
    if "matrix" in node and not any(key in node for key in ("translation", "rotation", "scale")):
        return placements_of(node.numbers("matrix", range(16)).reshape(4, 4).T)
    turn = _to_degrees(node.numbers("rotation", (0, 0, 0, 1))) if "rotation" in node else np.zeros(3)
    return [Placement(node.numbers("translation", (0, 0, 0)), turn, node.numbers("scale", (1, 1, 1)))]


def _to_degrees(quaternions: np.ndarray) -> np.ndarray:
    return matrix_to_degrees(quaternion_to_matrix(quaternions))


class _Contents:
    """Gives nodes what they hold, and keeps count against the limits."""

    def __init__(self, document: Document, places: dict[int, int]) -> None:
        self._document, self._places = document, places
        self._meshes = Meshes(document)
        self._lights = document.root.child("extensions").child("KHR_lights_punctual").children("lights")
        self._skins: dict[int, Skin] = {}
        self._parts = self._instances = 0

    def fill(self, piece: Piece, node: Entry) -> None:
        document = self._document
        piece.visible = node.child("extensions").child("KHR_node_visibility").flag("visible", True)
        if "camera" in node:
            camera = node.pick("camera", document["cameras"])
            piece.lens = cast(Lens, document.subjects.setdefault(camera.pointer, _lens(camera)))
        if lamp := node.extension("KHR_lights_punctual"):
            light = lamp.pick("light", self._lights)
            piece.light = cast(Light, document.subjects.setdefault(light.pointer, _light(light)))
        if "mesh" not in node:
            return
        mesh = node.pick("mesh", document["meshes"])
        piece.name = piece.name or mesh.name
        piece.parts, piece.rounds = self._meshes.parts(mesh)
        self._parts += (primitives := len(piece.parts) + len(piece.rounds))
        if self._parts > MAX_NODES:
            raise RaywalkError(f"its nodes hold more primitives than the limit of {MAX_NODES:,}")
        if any(part.morphs for part in piece.parts):
            piece.morph_weights = node.numbers("weights", mesh.numbers("weights", [0] * target_count(mesh)))
        if "skin" in node and any(part.joints is not None for part in piece.parts):
            piece.skin = self._skin(node.pick("skin", document["skins"]))
        for part in piece.parts:
            if piece.skin or part.morphs:  # each such node gets vertices of its own
                document.spend(40 * len(part.mesh.vertices), node)
            if piece.skin and part.joints is not None:
                count = len(piece.skin.joints)
                if not 0 <= part.joints.min() <= part.joints.max() < count:
                    raise node.error(f"its mesh uses joint {part.joints.max()} of a skin with only {count}")
        if instancing := node.extension("EXT_mesh_gpu_instancing"):
            piece.instances = self._instancing(instancing.child("attributes"), primitives)

    def _skin(self, skin: Entry) -> Skin:
        if skin.index not in self._skins:
            joints = skin.pick_all("joints", self._document["nodes"])
            if outside := [joint.where for joint in joints if joint.index not in self._places]:
                raise skin.error(f"its joint {outside[0]} is not in the scene")
            binds = np.tile(np.eye(4), (len(joints), 1, 1))
            if "inverseBindMatrices" in skin:
                stored = self._document.finite_array(skin, "inverseBindMatrices", 16)
                if len(stored) < len(joints):
                    raise skin.error(f"it has {len(stored)} inverseBindMatrices for {len(joints)} joints")
                binds = stored[: len(joints)].reshape(-1, 4, 4).transpose(0, 2, 1)
            self._skins[skin.index] = Skin(np.array([self._places[joint.index] for joint in joints]), binds)
        return self._skins[skin.index]

    def _instancing(self, attributes: Entry, parts: int) -> Placement:
        defaults = {"TRANSLATION": (0.0, 0, 0), "ROTATION": (0.0, 0, 0, 1), "SCALE": (1.0, 1, 1)}
        document = self._document
        counts = {attributes.pick(key, document["accessors"]).whole("count") for key in attributes.fields}
        if len(counts) != 1:
            raise attributes.error("there must be at least one, and all of the same count")
        count = counts.pop()
        self._instances += count * max(parts, 1)
        if self._instances > MAX_INSTANCES:
            raise attributes.error(f"the file has more instances than the limit of {MAX_INSTANCES:,}")
        position, turn, scale = (
            document.finite_array(attributes, key, len(default)) if key in attributes else np.array([default])
            for key, default in defaults.items()
        )
        return Placement(
            *(np.broadcast_to(rows, (count, 3)) for rows in (position, _to_degrees(turn), scale))
        )


def _lens(camera: Entry) -> Lens:
    kind = camera.choice("type", ("perspective", "orthographic"))
    lens = camera.child(kind)
    near, given_far = lens.number("znear", 0, 0), lens.fields.get("zfar")
    unbounded = given_far is None or (isinstance(given_far, int | float) and given_far > LARGEST)
    far = math.inf if unbounded else lens.number("zfar")
    if far <= near:
        raise lens.error(f"zfar ({far:g}) must be beyond znear ({near:g})")
    if kind == "orthographic":
        return Lens(near, far, ortho_height=2 * abs(lens.number("ymag", low=-1e20, high=1e20)))
    return Lens(near, far, fov=math.degrees(lens.number("yfov", low=1e-4, high=math.radians(178.9))))


def _light(entry: Entry) -> Light:
    kind = entry.choice("type", ("directional", "point", "spot"))
    tint, intensity = color(entry, "color", 1, 1, 1, high=1e15), entry.number("intensity", 1, 0, 1e15)
    if kind != "spot":
        return (DirectionalLight if kind == "directional" else PointLight)(tint, intensity)
    outer = entry.child("spot").number("outerConeAngle", math.pi / 4, 1e-6, math.pi / 2)
    inner = entry.child("spot").number("innerConeAngle", 0, 0, outer)
    return SpotLight(tint, intensity, angle=math.degrees(outer), softness=1 - inner / outer)
