"""Writes small glTF files for tests."""

import base64
import io
import json
import struct

import numpy as np
import PIL.Image

from engine import Scene

TRIANGLE = np.float32([(0, 0, 0), (1, 0, 0), (0, 1, 0)])
SQUARE = np.float32([(0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 1, 0)])
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
COMPONENTS = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "uint32": 5125, "float32": 5126}


def image_bytes(pixels, kind="PNG", **options):
    file = io.BytesIO()
    picture = pixels if isinstance(pixels, PIL.Image.Image) else PIL.Image.fromarray(np.uint8(pixels))
    picture.save(file, kind, **options)
    return file.getvalue()


def data_uri(data):
    return "data:application/octet-stream;base64," + base64.b64encode(data).decode()


class Gltf(dict):
    def __init__(self):
        super().__init__(asset={"version": "2.0"})
        self.data = b""

    def add(self, kind, /, **fields):
        self.setdefault(kind, []).append(fields)
        return len(self[kind]) - 1

    def view(self, data, **fields):
        self.data += b"\0" * (-len(self.data) % 4)
        index = self.add("bufferViews", buffer=0, byteOffset=len(self.data), byteLength=len(data), **fields)
        self.data += data
        return index

    def accessor(self, values, **fields):
        values = np.asarray(values, getattr(values, "dtype", np.float32)).reshape(len(values), -1)
        layout = {"componentType": COMPONENTS[values.dtype.name], "type": TYPES[values.shape[1]]}
        return self.add(
            "accessors", bufferView=self.view(values.tobytes()), count=len(values), **layout | fields
        )

    def mesh(self, vertices=TRIANGLE, attributes=None, **fields):
        position = vertices if isinstance(vertices, int) else self.accessor(vertices)
        return self.add(
            "meshes", primitives=[{"attributes": {"POSITION": position, **(attributes or {})}, **fields}]
        )

    def texture(self, pixels, **fields):
        image = self.add("images", bufferView=self.view(image_bytes(pixels)), mimeType="image/png")
        return {"index": self.add("textures", source=image, **fields)}

    def animate(self, node, path, times, values, interpolation="LINEAR", name=""):
        sampler = {
            "input": self.accessor(times),
            "output": self.accessor(values),
            "interpolation": interpolation,
        }
        channel = {"sampler": 0, "target": {"node": node, "path": path}}
        return self.add("animations", name=name, samplers=[sampler], channels=[channel])

    def save(self, path):
        buffer = {"byteLength": len(self.data)}
        if path.suffix == ".gltf":
            path.write_text(json.dumps({"buffers": [buffer | {"uri": data_uri(self.data)}]} | self))
            return path
        text = json.dumps({"buffers": [buffer]} | self).encode()
        chunks = [
            (b"JSON", text + b" " * (-len(text) % 4)),
            (b"BIN\0", self.data + b"\0" * (-len(self.data) % 4)),
        ]
        body = b"".join(struct.pack("<I4s", len(data), kind) + data for kind, data in chunks)
        path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body)
        return path

    def load(self, folder, **options):
        scene = Scene()
        return scene, scene.load(self.save(folder / "model.glb"), **options)


def one_triangle(**material):
    gltf = Gltf()
    gltf.add("nodes", name="thing", mesh=gltf.mesh(material=gltf.add("materials", **material)))
    return gltf


def soup(shape, scale=1, at=0, inside_out=False):
    corners = shape.geometry.vertices[shape.geometry.faces] * scale + at
    return np.float32(corners[:, ::-1] if inside_out else corners).reshape(-1, 3)


def shaped_nodes(model):
    return [node for node in model.walk() if node.shape]


def world_vertices(node):
    matrix = node.world_matrix
    return node.shape.vertices @ matrix[:3, :3].T + matrix[:3, 3]


def everything():
    """A small file that uses most of the format."""
    gltf = Gltf()
    texture = gltf.texture(np.full((2, 2, 4), 200), sampler=gltf.add("samplers", wrapS=33071, magFilter=9728))
    moved = texture | {
        "extensions": {"KHR_texture_transform": {"rotation": 1, "scale": [2, 2], "texCoord": 1}}
    }
    layers = {
        "KHR_materials_transmission": {"transmissionFactor": 0.5},
        "KHR_materials_volume": {"thicknessFactor": 1, "attenuationDistance": 2},
        "KHR_materials_ior": {"ior": 1.3},
        "KHR_materials_sheen": {"sheenColorFactor": [1, 0, 0]},
        "KHR_materials_emissive_strength": {"emissiveStrength": 3},
    }
    glossy = {"KHR_materials_pbrSpecularGlossiness": {"specularGlossinessTexture": texture}}
    pbr = {"baseColorTexture": moved, "baseColorFactor": [1, 1, 1, 0.5]}
    gltf.add(
        "materials", pbrMetallicRoughness=pbr, extensions=layers, alphaMode="MASK", emissiveFactor=[1, 1, 0]
    )
    gltf.add("materials", extensions=glossy, normalTexture=texture)
    attributes = {
        "NORMAL": gltf.accessor(np.int8([(0, 0, 127)] * 4), normalized=True),
        "TANGENT": gltf.accessor([(1, 0, 0, 1)] * 4),
        "TEXCOORD_0": gltf.accessor(SQUARE[:, :2]),
        "JOINTS_0": gltf.accessor(np.uint8([(0, 1, 0, 0)] * 4)),
        "WEIGHTS_0": gltf.accessor([(0.5, 0.5, 0, 0)] * 4),
    }
    changes = {"count": 1, "indices": {"bufferView": gltf.view(b"\2"), "componentType": 5121}}
    changes["values"] = {"bufferView": gltf.view(np.float32([0, 0, 1]).tobytes())}
    target = {"POSITION": gltf.add("accessors", componentType=5126, type="VEC3", count=4, sparse=changes)}
    strip = gltf.mesh(SQUARE, attributes, mode=5, material=0, targets=[target])
    listed = gltf.mesh(indices=gltf.accessor(np.uint16([0, 1, 2])), material=1)
    gltf["extensions"] = {
        "KHR_lights_punctual": {"lights": [{"type": "spot", "spot": {"outerConeAngle": 1}}]}
    }
    gltf.add("cameras", type="perspective", perspective={"yfov": 1, "znear": 0.1, "zfar": 9})
    gltf.add("nodes", children=[1, 2], rotation=[0, 0, 0, 1], scale=[1, 2, 1])
    gltf.add("nodes", mesh=strip, skin=0, weights=[0.5])
    gltf.add("nodes", camera=0, translation=[0, 0, 3], extensions={"KHR_lights_punctual": {"light": 0}})
    instancing = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": gltf.accessor(SQUARE)}}}
    gltf.add("nodes", mesh=listed, matrix=np.eye(4).ravel().tolist(), extensions=instancing)
    gltf.add("skins", joints=[0, 2], inverseBindMatrices=gltf.accessor([np.eye(4)] * 2))
    gltf.animate(2, "rotation", [0, 1], [(0, 0, 0, 1), (0, 1, 0, 0)])
    gltf.animate(1, "weights", [0, 1], [0, 0, 1, 0, 1, 0], "CUBICSPLINE")
    gltf["scene"] = gltf.add("scenes", nodes=[0, 3])
    return gltf
