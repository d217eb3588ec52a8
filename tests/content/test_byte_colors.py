"""Bytes are sRGB wherever a colour is taken."""

import numpy as np
import pygame
import pytest
from numpy.testing import assert_allclose

from engine import Box, Emissive, Fog, Matte, Mesh, PointLight, Scene

LINEAR = (1, 0.5029, 0.000304)  # of 255, 188 and 1, by the sRGB standard's curve
ONE = [
    np.uint8([255, 188, 1]),
    np.uint8([255, 188, 1, 255]),
    pygame.Color(255, 188, 1),
    tuple(np.uint8([255, 188, 1])),
]


@pytest.mark.parametrize("color", ONE, ids=["rgb", "rgba", "pygame", "tuple"])
def test_one_colour(color):
    scene = Scene()
    scene.sky = color
    owners = [Matte(color), Emissive(color), PointLight(color), Fog(color=color), scene.sky]
    owners += [scene.add(Box(), color=color), scene.hud("a", color=color)]
    assert_allclose([owner.color for owner in owners], [LINEAR] * len(owners), rtol=2e-3)
    assert_allclose(scene.add_lines(np.eye(3), color).color, [LINEAR], rtol=2e-3)
    assert_allclose(scene.add_many(Box(), positions=np.eye(3), colors=color).colors, [LINEAR] * 3, rtol=2e-3)


@pytest.mark.parametrize("colors", [np.array([ONE[0]] * 3), np.array([ONE[1]] * 3), [ONE[2]] * 3])
def test_many_colours(colors):
    scene = Scene()
    given, assigned, written = (
        scene.add_many(Box(), Emissive(), positions=np.eye(3), colors=first) for first in (colors, 0, 0)
    )
    assigned.colors = colors
    written.colors[:2], written.colors[2] = colors[:2], colors[2]
    found = [given.colors, assigned.colors, written.colors, Mesh(np.eye(3), colors=colors).colors[:, :3]]
    found.append(scene.add_lines(np.zeros((3, 2, 3)), colors).color)
    assert_allclose(found, [[LINEAR] * 3] * 5, rtol=2e-3)


def test_alpha_is_linear():
    assert_allclose(Mesh(np.eye(3), colors=np.full((3, 4), 51, np.uint8)).colors[:, 3], 0.2)


def test_other_numbers_up_to_255_are_refused():
    with pytest.raises(ValueError, match=r"Mesh\.colors: .*uint8"):
        Mesh(np.eye(3), colors=[(255, 188, 1)] * 3)
