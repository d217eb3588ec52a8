from types import SimpleNamespace

import numpy as np
import pygame
import pytest

from engine.app.display.presenting import Presenter
from engine.core import kernels


@pytest.mark.parametrize("padding", [0, 7])
def test_threads_copy_every_row_and_nothing_else_and_leave_the_surface_unlocked(padding, monkeypatch):
    monkeypatch.setattr(kernels, "THREADS", 4)
    rng, presenter = np.random.default_rng(0), Presenter("BGRA")
    for height, width in [(1, 1), (700, 801), (1, 16_000), *rng.integers(1100, 1500, (8, 2)).tolist()]:
        pixels = rng.integers(0, 256, (height, width, 4), np.uint8)
        surface = pygame.Surface((width + padding, height + 1), 0, 32)
        presenter.show(SimpleNamespace(pixels=pixels), surface.subsurface((padding, 1, width, height)))
        assert not surface.get_locked()
        shown = pygame.surfarray.array3d(surface).swapaxes(0, 1)
        assert np.array_equal(shown[1:, padding:], pixels[..., 2::-1])
        assert not shown[:1].any() and not shown[:, :padding].any()
