"""Hard light, glass and sprites in the moving picture."""

import numpy as np
import pytest
from rooms import SIZE, creep, frames
from studio import FACING_Z, fresnel, look, look_down, scene_under

from engine import Box, DirectionalLight, Emissive, Glass, Material, Matte, Plane


def settled(live, scene, count=12):
    return np.mean(frames(live, scene, count, creep)[-4:], axis=0)


def test_a_closed_room_has_its_light(live, tier):
    scene = look(scene_under(), (0.1, 0.2, 0.3), fov=90)
    scene.add(Box(2), Matte(0.8, emission=1, double_sided=True))
    assert settled(live, scene, 24).mean() == pytest.approx(5, rel=0.05)


def test_the_sun_lights_a_floor_through_a_solid_pane(live, tier):
    scene = look_down(scene_under(), 1, above=0.5)
    scene.add(Plane(20), Matte(0.05))
    scene.add(Box((4, 0.01, 4)), Glass(), position=(0, 1, 0))
    scene.add(DirectionalLight(intensity=np.pi / 0.05, direction=(0, -1, 0), angle=0))
    reflected = fresnel(1, 1.5)
    assert settled(live, scene, 24).mean() == pytest.approx((1 - reflected) / (1 + reflected), rel=0.05)


def test_the_back_of_a_slab_reflects_too(live):
    scene = look_down(scene_under(), 1, above=0.5)
    scene.add(Box((4, 0.2, 4)), Glass())
    scene.add(Plane(20), Emissive("white", 1), position=(0, 1, 0), rotation=(180, 0, 0))
    reflected = fresnel(1, 1.5)
    assert settled(live, scene).mean() == pytest.approx(2 * reflected / (1 + reflected), rel=0.05)


@pytest.mark.parametrize("apart", [0.2, 0], ids=["in a row", "in one plane"])
def test_half_transparent_sprites_have_no_noise_from_the_first_frame(live, tier, apart):
    scene = look(scene_under(1), (0, 0, 4))
    for number in range(4):
        scene.add(
            Plane(20),
            Material(color=0.2, unlit=True, alpha=0.3),
            position=(0, 0, -apart * number),
            rotation=FACING_Z,
        )
    clear = 0.7**4
    assert frames(live, scene, 1)[0] == pytest.approx(
        np.full((*SIZE[::-1], 3), clear + 0.2 * (1 - clear)), rel=0.02
    )


def test_the_nearer_of_two_sprites_covers_the_other(live):
    scene = look(scene_under(), (0, 0, 4))
    for z, color in [(0, (0, 0, 1)), (1, (1, 0, 0))]:
        scene.add(
            Plane(20), Material(color=color, unlit=True, alpha=0.5), position=(0, 0, z), rotation=FACING_Z
        )
    assert settled(live, scene).mean(axis=(0, 1)) == pytest.approx([0.5, 0, 0.25], abs=0.02)
