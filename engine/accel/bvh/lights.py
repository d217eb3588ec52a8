"""The light BVH: its nodes bound where emitters are, how bright, and which way they shine."""

import enum
import math

import numpy as np

from engine.accel.bvh.binary import build_binary
from engine.accel.bvh.layout import INSTANCE, clear_box, grow_box, half_area
from engine.core.kernels import inlined, kernel

NONE = 0xFFFFFFFF
PRIMITIVE_SHIFT = 16  # `kind` holds the primitive's above the flags; a point has none

# A triangle has corners a, b, c. An analytic primitive and a point are at a, with radius c[0].
# A point shines along b, and c[1] and c[2] scale and shift the cosine to that.
# A whole mesh lies within b of a, has the area of a ball of radius c[0], and c[1] faces from the row `face`.
EMITTER_FIELDS = {
    "a": "vec3", "kind": "uint",
    "b": "vec3", "row": "uint",
    "c": "vec3", "face": "uint",
    "light": "vec3", "node": "uint",
}  # fmt: skip
# Node 0 is the root, siblings are an even node and the next, and a negative link is ~emitter.
LIGHT_NODE_FIELDS = {
    "centre": "vec3", "radius": "float", "power": "float", "cone": "uint", "link": "int", "parent": "uint"
}  # fmt: skip


class EmitterFlag(enum.IntFlag):
    POINT = enum.auto()
    TWO_SIDED = enum.auto()
    MIRRORED = enum.auto()
    VARIES = enum.auto()  # by a texture or alpha
    WHOLE = enum.auto()  # a mesh, of which a face is chosen by its area


_POINT, _TWO_SIDED, _MIRRORED = int(EmitterFlag.POINT), int(EmitterFlag.TWO_SIDED), int(EmitterFlag.MIRRORED)
_WHOLE = int(EmitterFlag.WHOLE)


def build_links(boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each node's link and parent, and each emitter's node."""
    tree = build_binary(np.where(boxes[:, :1] <= boxes[:, 3:4], boxes, np.float32(0)))
    return _pair_siblings(tree.sizes, tree.order)


@kernel
def _pair_siblings(sizes: np.ndarray, order: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    links, parents = np.zeros(len(sizes) + 1, np.int32), np.zeros(len(sizes) + 1, np.uint32)
    places, leaves = np.zeros(len(sizes), np.int32), np.empty(len(order), np.uint32)
    used, leaf = 2, 0
    for node in range(len(sizes)):
        place = places[node]
        if sizes[node] == 1:
            links[place], leaves[order[leaf]] = ~order[leaf], place
            leaf += 1
        else:
            links[place], parents[used], parents[used + 1] = used, place, place
            places[node + 1], places[node + 2 * sizes[node + 1]] = used, used + 1
            used += 2
    return links, parents, leaves


@kernel
def bound_emitters(
    emitters: np.ndarray, chosen: np.ndarray, shares: np.ndarray, boxes: np.ndarray, cones: np.ndarray
) -> None:
    """Writes a box, and a (mean normal, spread, peak intensity) cone. `shares` scale the light."""
    for index in chosen:
        emitter = emitters[index]
        a, b, c, kind = emitter["a"], emitter["b"], emitter["c"], emitter["kind"]
        x, y, z, spread, size = 0.0, 0.0, 0.0, 1.0, 1.0
        if kind >> PRIMITIVE_SHIFT != INSTANCE:
            for axis in range(3):
                reach = b[axis] if kind & _WHOLE else c[0]
                boxes[index, axis], boxes[index, 3 + axis] = a[axis] - reach, a[axis] + reach
            if not kind & _POINT:
                size = math.pi * c[0] * c[0]
            elif c[1] > 0 and c[2] <= 0:  # a spot of at most a hemisphere
                x, y, z, spread = b[0], b[1], b[2], 0.0
        else:
            for axis in range(3):
                boxes[index, axis], boxes[index, 3 + axis] = (
                    min(a[axis], b[axis], c[axis]),
                    max(a[axis], b[axis], c[axis]),
                )
            ux, uy, uz = np.float64(b[0] - a[0]), np.float64(b[1] - a[1]), np.float64(b[2] - a[2])
            vx, vy, vz = c[0] - a[0], c[1] - a[1], c[2] - a[2]
            nx, ny, nz = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
            size = math.sqrt(nx * nx + ny * ny + nz * nz) / 2
            if not kind & _TWO_SIDED:
                scale = (-0.5 if kind & _MIRRORED else 0.5) / size
                x, y, z, spread = nx * scale, ny * scale, nz * scale, 0.0
        light = emitter["light"]
        power = size * shares[index] * (light[0] + light[1] + light[2]) / 3
        if not 0 < power < 1e30:
            x = y = z = power = 0.0
        if not abs(boxes[index, 0] + boxes[index, 1] + boxes[index, 2]) + half_area(boxes, index) < 1e36:
            clear_box(boxes, index)
            power = 0.0
        cones[index, 0], cones[index, 1], cones[index, 2], cones[index, 3], cones[index, 4] = (
            x,
            y,
            z,
            spread,
            power,
        )


@inlined
def _merge_cones(cones: np.ndarray, node: int, first: int) -> None:
    power = cones[first, 4] + cones[first + 1, 4]
    share = cones[first, 4] / power if power > 0 else 0.5
    for axis in range(3):
        cones[node, axis] = cones[first, axis] * share + cones[first + 1, axis] * (1 - share)
    spread = 0.0
    for child in range(first, first + 2):
        if cones[child, 4] > 0:
            x, y, z = (
                cones[child, 0] - cones[node, 0],
                cones[child, 1] - cones[node, 1],
                cones[child, 2] - cones[node, 2],
            )
            spread = max(spread, math.sqrt(x * x + y * y + z * z) + cones[child, 3])
    if spread >= 1:  # no better than shining every way
        cones[node, 0] = cones[node, 1] = cones[node, 2] = 0
    cones[node, 3], cones[node, 4] = min(spread, 1.0), power


@kernel
def refit_lights(
    nodes: np.ndarray,
    first_node: int,
    first_emitter: int,
    stale: np.ndarray,
    boxes: np.ndarray,
    cones: np.ndarray,
    emitter_boxes: np.ndarray,
    emitter_cones: np.ndarray,
) -> float:
    """Refits the `stale` nodes and marks and refits all above them. Returns the tree's SAH cost.

    The arrays are one tree's parts of tables, in which they start at `first_node` and `first_emitter`.
    """
    area = 0.0
    for node in range(len(nodes) - 1, -1, -1):
        if stale[node] and node != 1:
            record = nodes[node]
            link = record["link"] + (first_emitter if record["link"] < 0 else -first_node)
            stale[max(int(np.int64(record["parent"])) - first_node, 0)] = True
            clear_box(boxes, node)
            if link < 0:
                grow_box(boxes, node, emitter_boxes, ~link)
                for column in range(5):
                    cones[node, column] = emitter_cones[~link, column]
            else:
                _merge_cones(cones, node, link)
                for child in range(link, link + 2):
                    if cones[child, 4] > 0:
                        grow_box(boxes, node, boxes, child)
            spread = min(cones[node, 3] + 0.01, 1.0)  # with the rounding of the normal
            reach, cone = 0.0, math.ceil(spread * 63.5) << 24
            for axis in range(3 if cones[node, 4] > 0 else 0):
                record["centre"][axis] = (boxes[node, axis] + boxes[node, 3 + axis]) / 2
                reach += np.float64(boxes[node, 3 + axis] - boxes[node, axis]) ** 2
                cone |= (math.floor(cones[node, axis] * 127 + 0.5) & 255) << 8 * axis
            record["radius"], record["power"], record["cone"] = math.sqrt(reach) / 2, cones[node, 4], cone
        area += half_area(boxes, node)
    return area / (half_area(boxes, 0) + 1e-300)
