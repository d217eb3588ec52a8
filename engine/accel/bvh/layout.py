"""The packed BVH format that the shaders and the CPU queries both walk.

A node is 20 words, after Ylitie, Karras and Laine, "Efficient Incoherent Ray Traversal on GPUs
Through Compressed Wide BVHs" (2017). Its kind is BOXES, or in a TLAS leaf that of a primitive:

    word   BOXES                                   a primitive
    0-2    corner of the grid                      -
    3      grid steps in x and y, as bfloat16      -
    4      first child node                        root node of the BLAS, if it has one
    5      first triangle                          row in the node table
    6      contents (see below)                    contents: the kind alone
    7      grid step in z                          -
    8-19   8 slots' boxes in grid steps, a byte    3x4 matrix from the TLAS's space to
           each: low x, y, z, then high x, y, z    object space

The contents word has two bits a slot for its triangles (0-15), the kind (16-23), and one bit a slot
that holds a child node (24-31). Children and triangles are stored in the order of their bits.
Bit k of a slot's number is set when it lies toward the high end of axis k.

A triangle is 12 words: each corner is followed by one word. These are its face in the mesh, its row
in the node table (NO_ROW where the instance supplies it), and 1 if it was merged from a mirrored
instance, so that its front winds clockwise. A removed one is all NaN.

Points and tubes are the leaves of BLASes of their own, and lie in the table of triangles too. A row there
is two balls, each a centre and a radius, then their two colours, then two more words. For points those are
the rows of the shape's positions, and a node's "first triangle" counts half rows. A tube's segment is a whole
row, and they are the rows of the segments before and after it, or NO_NEIGHBOUR plus its first vertex.
"""

from typing import Any

import numpy as np

from engine.core.kernels import inlined

NODE_WORDS, TRIANGLE_WORDS = 20, 12
SLOTS, TRIANGLES_PER_SLOT = 8, 2

STEP_XY, FIRST_CHILD, FIRST_TRIANGLE, CONTENTS, STEP_Z, PLANES = 3, 4, 5, 6, 7, 8
MESH_ROOT, ROW, MATRIX = 4, 5, 8
KIND_SHIFT, KIND_MASK, CHILD_SHIFT = 16, 0xFF, 24
BOXES, INSTANCE, SPHERE, POINTS, TUBES, FIELD = range(6)

TRIANGLE_FACE, TRIANGLE_ROW, TRIANGLE_IS_REVERSED = 3, 7, 11
NO_ROW = 0xFFFFFFFF
BALL_COLORS, BALL_LINKS = 8, 10
NO_NEIGHBOUR = 1 << 31

FAR = np.float32(3e38)  # an empty box runs from FAR to -FAR
unsigned: Any = np.uint64  # in a kernel, such an index needs no test for counting from the end


@inlined
def bit_count(bits: int) -> int:
    bits = np.int64(bits)  # type: ignore[assignment]
    bits = bits - ((bits >> 1) & 0x55555555)
    bits = (bits & 0x33333333) + ((bits >> 2) & 0x33333333)
    return ((((bits + (bits >> 4)) & 0x0F0F0F0F) * 0x01010101) >> 24) & 0xFF


@inlined
def kind_of(nodes: np.ndarray, node: int) -> int:
    return (np.int64(nodes[node, CONTENTS]) >> KIND_SHIFT) & KIND_MASK  # type: ignore[return-value]


@inlined
def is_round(kind: int) -> bool:
    return POINTS <= kind <= TUBES


@inlined
def has_blas(kind: int) -> bool:
    return kind == INSTANCE or is_round(kind)


@inlined
def child_in(nodes: np.ndarray, node: int, slot: int) -> int:
    """The node in a slot, or -1."""
    children = int(np.int64(nodes[node, CONTENTS])) >> CHILD_SHIFT
    if not children >> slot & 1:
        return -1
    return int(np.int64(nodes[node, FIRST_CHILD])) + bit_count(children & ((1 << slot) - 1))


@inlined
def triangles_in(nodes: np.ndarray, node: int, slot: int) -> tuple[int, int]:
    """The start and stop of a slot's triangles."""
    contents = int(np.int64(nodes[node, CONTENTS]))
    start = int(np.int64(nodes[node, FIRST_TRIANGLE])) + bit_count(contents & ((1 << 2 * slot) - 1))
    return start, start + (contents >> 2 * slot & 1) + (contents >> 2 * slot + 1 & 1)


@inlined
def slot_extent(
    nodes: np.ndarray, floats: np.ndarray, node: int, slot: int, axis: int
) -> tuple[float, float]:
    """The low and high end of a slot's box. `floats` is `nodes` viewed as float32."""
    if axis == 2:
        step = np.float64(floats[node, STEP_Z])
    else:
        packed = np.int64(nodes[node, STEP_XY])
        step = np.float64(np.uint32(packed << 16 if axis == 0 else packed & 0xFFFF0000).view(np.float32))
    word, shift = PLANES + 2 * axis + slot // 4, 8 * (slot % 4)
    low, high = np.int64(nodes[node, word]) >> shift & 255, np.int64(nodes[node, word + 6]) >> shift & 255
    return floats[node, axis] + low * step, floats[node, axis] + high * step


@inlined
def half_area(boxes: np.ndarray, index: int) -> float:
    """Of a (low x, y, z, high x, y, z) row; 0 when it is empty."""
    if boxes[index, 3] < boxes[index, 0]:
        return 0.0
    x = float(np.float64(boxes[index, 3]) - boxes[index, 0])
    y = float(np.float64(boxes[index, 4]) - boxes[index, 1])
    z = float(np.float64(boxes[index, 5]) - boxes[index, 2])
    return x * y + y * z + z * x


@inlined
def clear_box(boxes: np.ndarray, index: int) -> None:
    for axis in range(3):
        boxes[index, axis], boxes[index, 3 + axis] = FAR, -FAR


@inlined
def grow_box(boxes: np.ndarray, index: int, others: np.ndarray, other: int) -> None:
    for axis in range(3):
        boxes[index, axis] = min(boxes[index, axis], others[other, axis])
        boxes[index, 3 + axis] = max(boxes[index, 3 + axis], others[other, 3 + axis])
