"""Finds a model that stands inside a sky box or dome of its own."""

import math
from dataclasses import dataclass

import numpy as np

from engine.scene.cameras.survey import Sample

# As shares of the way from the shell's middle to its wall.
WALL, CONTENTS, SPECK, STANDING_ROOM = 0.8, 0.5, 0.1, 0.75
LEAST_SIZE = 10  # a smaller dull box that faces outward is itself the model


@dataclass
class SkyBox:
    contents: Sample
    middle: np.ndarray
    reach: np.ndarray

    def distances(self, points: np.ndarray) -> np.ndarray:
        """From the middle, where the wall is at about 1."""
        shares = (points - self.middle) / self.reach
        return np.sqrt(np.einsum("...i,...i->...", shares, shares))

    @property
    def dwarfs_contents(self) -> bool:
        return bool((np.ptp(self.contents.box, axis=0) < 2 * SPECK * self.reach).all())


def sky_box_of(sample: Sample, glowing: np.ndarray) -> SkyBox | None:
    """`glowing` says, by material number, which ones give light."""
    low, high = sample.box
    if (high - low).min() < 0.2 * (high - low).max():
        return None
    ball, dome = (low + high) / 2, np.array([(low[0] + high[0]) / 2, low[1], (low[2] + high[2]) / 2])
    upright = ~sample.level
    for middle in (ball, dome):
        box = SkyBox(sample, middle, high - middle)
        glance = box.distances(sample.corners[:, 0])[upright]
        if not (glance < CONTENTS).any() or ((glance > CONTENTS) & (glance < WALL)).any():
            continue
        distances = box.distances(sample.corners)
        is_wall, is_inside = distances.min(axis=1) > WALL, distances.max(axis=1) < CONTENTS
        if not (is_inside & upright).any() or (upright & ~is_wall & ~is_inside).any():
            continue
        box.contents, shell = sample[is_inside], sample[is_wall]
        angles = solid_angles(shell, np.mean(box.contents.box, axis=0))
        is_backdrop = angles.sum() < 0 or glowing[shell.materials].all() or (high - low).max() >= LEAST_SIZE
        if is_backdrop and np.abs(angles).sum() > 1.8 * math.pi:
            return box
    return None


def solid_angles(sample: Sample, eye: np.ndarray) -> np.ndarray:
    """Negative where the eye sees a triangle's front. After Van Oosterom and Strackee 1983."""
    a, b, c = rays = (sample.corners - eye).transpose(1, 0, 2)
    length_a, length_b, length_c = np.linalg.norm(rays, axis=2)
    volume = 2 * (a * sample.normals).sum(axis=1) / sample.counts
    spread = (a * b).sum(axis=1) * length_c + (b * c).sum(axis=1) * length_a + (c * a).sum(axis=1) * length_b
    return 2 * np.arctan2(volume, length_a * length_b * length_c + spread) * sample.counts
