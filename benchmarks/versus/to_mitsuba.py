"""Describes a scene of scene_list.py to Mitsuba. A variant must be set first."""

from pathlib import Path
from typing import Any

import mitsuba as mi
import numpy as np

from engine import Camera, ImageSky, Instances, Material, Node, Scene, Sphere, UniformSky, Volume
from engine.assets.images import decode
from engine.content.colors import srgb_to_linear
from engine.content.geometry import Geometry
from engine.content.rotations import degrees_to_matrix

Plugin = dict[str, Any]


def describe_scene(scene: Scene, folder: Path) -> Plugin:
    """Meshes are written to `folder`, which must last until the description is loaded."""
    plugins: Plugin = {"type": "scene"}
    bsdfs: dict[Material, Any] = {}
    for number, node in enumerate(scene.nodes):
        name = f"node{number}"
        if light := node.light:
            plugins[name] = {
                "type": "directional",
                "direction": (node.world_matrix[:3, :3] @ light.direction).tolist(),
                "irradiance": _rgb(np.multiply(light.color, light.intensity)),
            }
        elif isinstance(node.shape, Volume):
            plugins[name] = describe_volume(node.shape, node.world_matrix)
        elif node.shape:
            if node.material not in bsdfs:
                bsdfs[node.material] = mi.load_dict(_bsdf(node.material))
            shape = _shape(node, folder / f"{name}.ply") | {"bsdf": bsdfs[node.material]}
            plugins |= _placed(name, shape, node)
    if isinstance(scene.sky, ImageSky):
        plugins["sky"] = _environment(scene.sky)
    elif isinstance(scene.sky, UniformSky) and any(scene.sky.color):
        plugins["sky"] = {
            "type": "constant",
            "radiance": _rgb(np.multiply(scene.sky.color, scene.sky.strength)),
        }
    return plugins


def describe_camera(camera: Camera, size: tuple[int, int], sampler: str, samples: int) -> Plugin:
    points = (camera.position, camera.position + camera.forward, camera.axes[:, 1])
    return {
        "type": "perspective",
        "fov": camera.fov,
        "fov_axis": "y",
        "near_clip": camera.near or 1e-3,
        "to_world": mi.ScalarTransform4f().look_at(*(np.asarray(point).tolist() for point in points)),
        "sampler": {"type": sampler, "sample_count": samples},
        "film": {"type": "hdrfilm", "width": size[0], "height": size[1], "rfilter": {"type": "box"}},
    }


def _rgb(color: Any) -> Plugin:
    return {"type": "rgb", "value": [float(channel) for channel in color]}


def _bsdf(material: Material) -> Plugin:
    if material.transmission:
        return {"type": "dielectric", "int_ior": float(material.ior), "ext_ior": 1.0}
    color = _rgb(material.color)
    if material.texture:
        pixels = srgb_to_linear(decode(material.texture.image)[..., :3] / 255) * material.color
        color = {"type": "bitmap", "bitmap": mi.Bitmap(pixels.astype(np.float32)), "raw": True}
    front: Plugin
    if not material.metallic:
        front = {"type": "diffuse", "reflectance": color}
    elif material.roughness:  # the one plugin with Schlick's reflectance, as glTF has it
        front = {"type": "principled", "base_color": color, "metallic": 1.0, "roughness": material.roughness}
    else:
        front = {"type": "conductor"}
    return {"type": "twosided", "front": front}


def describe_volume(volume: Volume, world: np.ndarray) -> Plugin:
    """Its colour may be an array, but it has no colour map and does not glow."""
    cube = mi.ScalarTransform4f(world.tolist()).scale([side / 2 for side in volume.size])

    def grid(voxels: np.ndarray) -> Plugin:
        data = np.ascontiguousarray(voxels.reshape(*voxels.shape[:3], -1).transpose(2, 1, 0, 3))
        return {"type": "gridvolume", "grid": mi.VolumeGrid(data), "to_world": cube.translate(-1).scale(2)}

    medium = {
        "type": "heterogeneous",
        "sigma_t": grid(volume.density),
        "albedo": grid(volume.color) if isinstance(volume.color, np.ndarray) else _rgb(volume.color),
        "phase": {"type": "hg", "g": volume.anisotropy},
    }
    return {"type": "cube", "to_world": cube, "bsdf": {"type": "null"}, "interior": medium}


def _patch(node: Instances) -> Geometry:
    """The first `data["patch"]` instances as one flat-shaded mesh. The others must repeat it, shifted."""
    one, rows = node.shape.geometry, range(node.data["patch"])
    vertices = [
        (one.vertices * node.scales[row]) @ degrees_to_matrix(node.rotations[row]).T + node.positions[row]
        for row in rows
    ]
    return Geometry(np.vstack(vertices), np.vstack([one.faces + row * len(one.vertices) for row in rows]))


def _shape(node: Node, path: Path) -> Plugin:
    if isinstance(node.shape, Sphere):
        return {"type": "sphere", "radius": float(node.shape.radius)}
    geometry = _patch(node) if isinstance(node, Instances) else node.shape.geometry
    uvs = geometry.uvs if node.material.texture else None
    given = {"x y z": geometry.vertices, "nx ny nz": geometry.normals, "u v": uvs}
    columns = {names: values for names, values in given.items() if values is not None}
    faces = np.empty(len(geometry.faces), [("count", "u1"), ("corners", "<i4", 3)])
    faces["count"], faces["corners"] = 3, geometry.faces
    header = [
        "ply\nformat binary_little_endian 1.0",
        f"element vertex {len(geometry.vertices)}",
        *(f"property float {name}" for name in " ".join(columns).split()),
        f"element face {len(faces)}",
        "property list uchar int vertex_indices\nend_header\n",
    ]
    vertices = np.hstack(list(columns.values())).astype("<f4")
    path.write_bytes("\n".join(header).encode() + vertices.tobytes() + faces.tobytes())
    return {"type": "ply", "filename": str(path), "face_normals": geometry.normals is None}


def _placed(name: str, shape: Plugin, node: Node) -> Plugin:
    world = node.world_matrix
    if not isinstance(node, Instances):
        if any(node.material.radiance):
            shape["emitter"] = {"type": "area", "radiance": _rgb(node.material.radiance)}
        return {name: shape | {"to_world": mi.ScalarTransform4f(world.tolist())}}
    plugins: Plugin = {name: {"type": "shapegroup", "shape": shape}}
    for index, shift in enumerate(node.positions[:: node.data["patch"]] - node.positions[0]):
        plugins[f"{name}_{index}"] = {
            "type": "instance",
            "group": {"type": "ref", "id": name},
            "to_world": mi.ScalarTransform4f(world.tolist()).translate(shift.tolist()),
        }
    return plugins


def _environment(sky: ImageSky) -> Plugin:
    """Mitsuba puts its first and last rows on the poles. Rows at our edges and centres give the same sky."""
    centres = np.pad(decode(sky.image)[..., :3], ((1, 1), (0, 0), (0, 0)), "edge")
    rows = np.empty((2 * len(centres) - 3, *centres.shape[1:]), np.float32)
    rows[::2], rows[1::2] = (centres[:-1] + centres[1:]) / 2, centres[1:-1]
    return {
        "type": "envmap",
        "bitmap": mi.Bitmap(rows),
        "scale": float(sky.strength),
        "to_world": mi.ScalarTransform4f().rotate([0, 1, 0], sky.rotation + 180),
    }
