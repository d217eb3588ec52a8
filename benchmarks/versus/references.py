"""The stored pictures of the scenes whose light is hard to find, and the error against them."""

import argparse
from pathlib import Path

import numpy as np

from engine.core.types import Size

SIZE, BOUNCES = (384, 216), 8
MEAN_TOLERANCE = 0.02
OWN_REL_MSE = {"ajar": 0.0006, "sunroom": 0.0002, "bulb": 0.00003, "caustic": 0.0008}


def shrunk(picture: np.ndarray, factor: int) -> np.ndarray:
    height, width, _ = picture.shape
    return picture.reshape(height // factor, factor, width // factor, factor, 3).mean((1, 3), dtype=float)


def check_size(parser: argparse.ArgumentParser, size: Size) -> None:
    factor = SIZE[0] // size[0]
    if (factor * size[0], factor * size[1]) != SIZE:
        parser.error("--size must be {}x{}, or that divided by a whole number".format(*SIZE))


class Reference:
    def __init__(self, name: str, shared: Path, size: Size) -> None:
        factor = SIZE[0] // size[0]
        self.picture = shrunk(np.load(shared / "yardstick/hard" / f"{name}.npy"), factor)
        self._own = OWN_REL_MSE[name] / factor**2

    def error(self, picture: np.ndarray) -> float:
        """relMSE, less the part that is the reference's own noise."""
        return rel_mse_against(picture, self.picture) - self._own


def rel_mse_against(picture: np.ndarray, truth: np.ndarray) -> float:
    return float(np.mean(np.square(picture - truth) / (np.square(truth) + 0.01)))


def noise_and_verdict(a: np.ndarray, b: np.ndarray, truth: np.ndarray, target: float) -> tuple[float, bool]:
    """The relMSE that is noise in each of two pictures, and whether more samples could reach `target`."""
    weights = 1 / (np.square(truth) + 0.01)
    noise = float(np.mean(np.square(a - b) * weights) / 2)
    shared_error = (a - truth) * (b - truth) * weights  # independent noise drops out of its mean
    missing = ((a + b) / 2 - truth) / truth.mean()

    def is_within(values: np.ndarray, limit: float) -> bool:
        pixels = values.mean(axis=-1)
        return bool(abs(pixels.mean()) <= limit + 3 * pixels.std() / np.sqrt(pixels.size))

    return noise, is_within(missing, MEAN_TOLERANCE) and is_within(shared_error, target)
