"""A few balls around many: rows of (x, y, z, radius)."""

import numpy as np


def ball_around(balls: np.ndarray) -> np.ndarray:
    low, high = (balls[:, :3] - balls[:, 3:]).min(axis=0), (balls[:, :3] + balls[:, 3:]).max(axis=0)
    centre = (low + high) / 2
    return np.append(centre, (np.linalg.norm(balls[:, :3] - centre, axis=1) + balls[:, 3]).max())


def clustered(balls: np.ndarray, most: int) -> np.ndarray:
    """Splits the largest cluster in the middle of its longest side until there are `most`."""
    if len(balls) <= most:
        return balls
    open_ones = [(ball_around(balls), balls)]
    closed: list[np.ndarray] = []
    while open_ones and len(open_ones) + len(closed) < most:
        open_ones.sort(key=lambda cluster: cluster[0][3])
        around, members = open_ones.pop()
        along = members[:, np.ptp(members[:, :3], axis=0).argmax()]
        is_low = along < (along.min() + along.max()) / 2
        if is_low.any():
            open_ones += [(ball_around(half), half) for half in (members[is_low], members[~is_low])]
        else:
            closed.append(around)
    return np.array([*(around for around, _ in open_ones), *closed])
