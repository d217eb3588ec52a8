"""Axis-aligned boxes, each a (2, 3) array of its low and high corners."""

import numpy as np


def union(boxes: np.ndarray) -> np.ndarray:
    return np.array([boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)])
