"""Writes and loads small OBJ, PLY, STL and FBX files for tests."""

import struct

import numpy as np
from gltf_files import shaped_nodes, world_vertices

from engine import Scene
from engine.scene.summary import summarize

PLY_FORMS = ["ascii", "binary_little_endian", "binary_big_endian"]
_CODES = {"char": "b", "uchar": "B", "ushort": "H", "int": "i", "uint": "I", "float": "f", "double": "d"}


def load(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    scene = Scene()
    return scene.load(path), summarize(scene)


def by_corner(model, attribute):
    """An array of (triangles, 3, width) over all of a model's meshes."""
    return np.concatenate([getattr(n.shape, attribute)[n.shape.faces] for n in shaped_nodes(model)])


def world_corners(model):
    return np.concatenate([world_vertices(node)[node.shape.faces] for node in shaped_nodes(model)])


def normals(model):
    corners = world_corners(model)
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2


def ply_of(form, *remarks, **elements):
    """Each element is its properties, as "float x, list uchar int vertex_indices", and its rows."""
    header, body = ["ply", f"format {form} 1.0", *remarks], b""
    for name, (properties, rows) in elements.items():
        header += [f"element {name} {len(rows)}", *(f"property {text}" for text in properties.split(", "))]
        for row in rows:
            codes, numbers = "", []
            for (*types, _), value in zip(map(str.split, properties.split(", ")), row, strict=True):
                is_list = types[0] == "list"
                codes += _CODES[types[1]] + _CODES[types[2]] * len(value) if is_list else _CODES[types[0]]
                numbers += [len(value), *value] if is_list else [value]
            text = " ".join(map(str, numbers)).encode() + b"\n"
            body += text if form == "ascii" else struct.pack("<>"["big" in form] + codes, *numbers)
    return "\n".join([*header, "end_header\n"]).encode() + body


def text_stl(triangles, name="a"):
    loops = ("".join("vertex {} {} {}\n".format(*corner) for corner in corners) for corners in triangles)
    facets = "".join(f"facet normal 0 0 0\nouter loop\n{loop}endloop\nendfacet\n" for loop in loops)
    return f"solid {name}\n{facets}endsolid {name}\n"


def binary_stl(triangles, attributes, header=b""):
    facets = (
        struct.pack("<12x9fH", *np.ravel(corners), attribute)
        for corners, attribute in zip(triangles, attributes, strict=True)
    )
    return header.ljust(80) + struct.pack("<I", len(triangles)) + b"".join(facets)


def text_fbx(records):
    def spelled(value):
        if isinstance(value, np.ndarray):
            return f"*{len(value)} {{\na: {','.join(map(str, value))}\n}}"
        return '"{}::{}"'.format(*value) if isinstance(value, tuple) else repr(value).replace("'", '"')

    return "".join(
        f"{name}: {','.join(map(spelled, values))}" + (f" {{\n{text_fbx(children)}}}\n" if children else "\n")
        for name, values, children in records
    )
