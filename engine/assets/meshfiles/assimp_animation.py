"""The child process's part of reading assimp's skins and clips: plain arrays, in metres and seconds."""

from typing import Any, NamedTuple

import numpy as np

USUAL_TICKS_A_SECOND = 25


class Bone(NamedTuple):
    node: int
    inverse_bind: np.ndarray
    vertices: np.ndarray
    weights: np.ndarray


class Keys(NamedTuple):
    node: int
    target: str
    times: np.ndarray
    values: np.ndarray


class Take(NamedTuple):
    name: str
    keys: list[Keys]


def bones_of(mesh: Any, numbers: dict[str, int], unit: float) -> list[Bone]:
    """`numbers` gives each node's by its name."""
    bones = []
    for bone in mesh.bones or ():
        if bone.num_weights and bone.name in numbers:
            matrix = np.array(bone.offset_matrix, np.float64)
            matrix[:3, 3] *= unit
            held = np.array(bone.weight_vertex_ids, np.int64), np.array(bone.weights, np.float32)
            bones.append(Bone(numbers[bone.name], matrix, *held))
    return bones


def take_of(animation: Any, numbers: dict[str, int], unit: float, offsets: list[np.ndarray | None]) -> Take:
    """`offsets` are the far translations that were taken out of the nodes."""
    keys, rate = [], animation.ticks_per_second or USUAL_TICKS_A_SECOND
    for channel in animation.channels or ():
        for kind, target in (("position", "translation"), ("rotation", "rotation"), ("scaling", "scale")):
            count, node = getattr(channel, f"num_{kind}_keys"), numbers.get(channel.node_name)
            if not count or node is None:
                continue
            times = np.array(getattr(channel, f"{kind}_key_times"), np.float64) / rate
            values = np.array(getattr(channel, f"{kind}_key_values"), np.float64).reshape(count, -1)
            if target == "translation":
                # An axis without a curve has the node's own value, which was left as zero.
                far = offsets[node]
                values = (values if far is None else np.where(values.any(axis=0), values, far)) * unit
            keys.append(Keys(node, target, times, values))
    return Take(animation.name, keys)
