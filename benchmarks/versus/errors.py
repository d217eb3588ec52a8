"""How noisy pictures are, and how far apart."""

from collections.abc import Sequence

import numpy as np

PATHS_AN_OUTLIER = 1_000_000
TOLERANCE = 0.01


def rel_mse(pair: Sequence[np.ndarray], reference: np.ndarray, samples: int) -> float:
    """Of either picture. `reference` only weighs the pixels, and must share no samples with the pair.

    The worst pixel for each million paths is left out. A fixed share of the pixels would hide more of the
    fireflies of the side that takes fewer samples.
    """
    errors = (np.square(pair[0] - pair[1]) / (np.square(reference) + 0.01)).reshape(-1, 3) @ np.full(3, 1 / 6)
    kept = len(errors) - 2 * samples * len(errors) // PATHS_AN_OUTLIER
    return float(np.partition(errors, kept - 1)[:kept].mean())


def _blocks(picture: np.ndarray) -> np.ndarray:
    rows = np.array_split(picture, 9)
    return np.array(
        [[block.mean((0, 1), dtype=float) for block in np.array_split(row, 16, 1)] for row in rows]
    )


def _apart(ours: np.ndarray, theirs: np.ndarray, scale: np.ndarray) -> tuple[float, float]:
    mean = np.abs((ours - theirs).mean((0, 1)) / scale.mean((0, 1))).max()
    return float(mean), float(np.sqrt(np.mean(((ours - theirs) / (scale + 0.1 * scale.mean())) ** 2)))


def agreement(ours: Sequence[np.ndarray], theirs: Sequence[np.ndarray]) -> dict[str, float]:
    """Compares the means of two pairs as the yardstick's check.py does: overall, and in 16 x 9 blocks."""
    a, b, c, d = map(_blocks, (*ours, *theirs))
    scale = (c + d) / 2
    mean, blocks = _apart((a + b) / 2, scale, scale)
    # With one picture of each side in each half, only the noise is left, and as much of it.
    mean_noise, block_noise = _apart((a + c) / 2, (b + d) / 2, scale)
    agrees = (
        mean <= TOLERANCE + max(2 * mean_noise, block_noise / 4) and blocks <= TOLERANCE + 2 * block_noise
    )
    return {"mean": mean, "blocks": blocks, "block_noise": block_noise, "agrees": agrees}
