"""The denoised picture, against the unbiased one of many samples."""

import numpy as np
import pytest
from rooms import SIZE, creep, error, frames, room, shown, stroll

from engine import Box, DirectionalLight, Fog, Material, Matte, Mesh, Metal, Plane, PointLight, Scene, Texture
from engine.renderer import still


def checks(cells):
    return Texture(
        np.repeat(
            (np.indices((cells, cells)).sum(0) % 2 * 0.7 + 0.1).repeat(8, 0).repeat(8, 1)[..., None], 3, 2
        ).astype(np.float32)
    )


def test_a_walk_is_cleaner_than_many_raw_samples_and_as_bright(live, renderer, tier):
    scene, _ = room(glass=True)
    *_, picture = frames(live, scene, 32)
    reference = renderer.render(scene, SIZE, 512)
    assert error(picture, reference) < error(
        renderer.render(scene, SIZE, 64 if tier == "full" else 16, seed=1), reference
    )
    assert picture.mean() == pytest.approx(reference.mean(), rel=0.03)


def test_the_picture_does_not_boil(live):
    scene, _ = room()
    *_, before, after = frames(live, scene, 32, creep)
    assert 255 * np.abs(shown(after) - shown(before)).mean() < 0.5


@pytest.mark.parametrize("beside", [0, 3000], ids=["the only lamp", "beside a far stronger one elsewhere"])
def test_a_lamp_that_is_switched_off_is_gone_in_eight_frames(live, beside):
    scene, lamp = room()
    scene.sky = 0.02
    scene.add(PointLight(intensity=beside), position=(0, 2, -2000))
    *_, lit = frames(live, scene, 24)
    lamp.visible = False
    *_, dark = frames(live, scene, 8)
    *_, settled = frames(live, scene, 16)
    assert abs(dark.mean() - settled.mean()) < 0.01 * lit.mean()
    assert np.percentile(np.abs(dark - settled), 99) < 0.05 * lit.mean()


def yard():
    scene = Scene()
    scene.sky = 0.3
    scene.add(DirectionalLight(intensity=3, direction=(0.5, -1, -0.6)))
    scene.add(Plane(40), Matte(0.5))
    scene.camera.position = (0, 2, 4)
    scene.camera.look_at((0, 0.6, 0))
    return scene


@pytest.mark.parametrize("way", ["node", "instances", "vertices"])
def test_what_moves_stays_sharp_and_leaves_no_trail(live, renderer, way):
    scene, material, box = yard(), Matte(texture=checks(4)), Box(1.2).geometry
    mesh = Mesh(box.vertices, box.faces, uvs=box.uvs)
    start = np.array([-1.2, 0.6, 0])
    thing = (
        scene.add_many(mesh, material, positions=[start])
        if way == "instances"
        else scene.add(mesh, material, position=start)
    )

    def slide(_):
        step = np.array([0.07, 0, 0])
        if way == "node":
            thing.position += step
        elif way == "instances":
            thing.positions += step
        else:
            mesh.vertices = mesh.vertices + step

    *_, picture = frames(live, scene, 24, slide)
    reference = renderer.render(scene, SIZE, 256)
    assert error(picture, reference) < 0.6 * error(renderer.render(scene, SIZE, 1, seed=1), reference)
    left_behind = np.s_[20:44, 22:42]
    assert np.abs(shown(picture) - shown(reference))[left_behind].max() < 0.06


def test_textures_stay_sharp_in_a_mirror(live, renderer):
    scene = yard()
    scene.camera.position, scene.camera.rotation = (0, 1.5, 1.5), (0, 0, 0)
    scene.add(Plane(5), Metal(0.9, roughness=0), position=(0, 1.5, 0), rotation=(90, 0, 0))
    scene.add(Plane(12), Matte(texture=checks(12)), position=(0, 1.5, 4), rotation=(-90, 0, 0))

    def sidestep(scene):
        scene.camera.position.x += 0.03

    *_, picture = frames(live, scene, 24, sidestep)
    reference = renderer.render(scene, SIZE, 256)
    assert error(picture, reference) < error(renderer.render(scene, SIZE, 16, seed=1), reference)
    assert picture[:32].std() == pytest.approx(reference[:32].std(), rel=0.1)


def test_fog_and_gloss_keep_their_light(live, renderer):
    scene = yard()
    scene.fog = Fog(density=0.08, top=3)
    scene.add(Box((2, 1, 1)), Material("red", roughness=0.2, clearcoat=1), position=(0, 0.5, 0))
    *_, picture = frames(live, scene, 24)
    reference = renderer.render(scene, SIZE, 512)
    assert error(picture, reference) < error(renderer.render(scene, SIZE, 64, seed=1), reference)
    assert picture.mean(axis=(0, 1)) == pytest.approx(reference.mean(axis=(0, 1)), rel=0.03)


@pytest.mark.parametrize("projection", ["perspective", "orthographic"])
def test_the_size_and_brightness_of_a_scene_make_no_difference(live, projection):
    pictures = []
    for size, light in ((1, 1), (1024, 2.0**16), (1 / 1024, 2.0**-16)):
        scene = Scene()
        scene.sky, scene.camera.projection = light, projection
        scene.add(Plane(8 * size), Matte(0.5))
        scene.add(Box(size), Matte(0.8), position=(0, size / 2, 0))
        scene.camera.position = (size, 2 * size, 3 * size)
        scene.camera.look_at((0, 0, 0))

        def sidestep(scene, size=size):
            scene.camera.position.x += 0.02 * size

        pictures.append(frames(live, scene, 8, sidestep)[-1] / light)
    assert max(error(picture, pictures[0]) for picture in pictures) < 0.003


def test_live_frames_can_be_made_again(live):
    runs = []
    for _ in range(2):
        scene, _ = room()
        scene.exposure = None
        for _ in range(5):
            stroll(scene)
            scene.advance(1 / 30)
            live.draw(scene)
        runs.append(live.finish().pixels.copy())
    assert np.array_equal(*runs)


@pytest.mark.parametrize("size", [(1, 1), (3, 70), (131, 5)])
def test_any_size_is_filled(live, size):
    scene = Scene()
    scene.sky, scene.camera.fov = 1, 1
    scene.add(Plane(1000), Matte(0.5), rotation=(90, 0, 0))
    live.resize(size)
    *_, picture = frames(live, scene, 3)
    assert picture.shape == (size[1], size[0], 3)
    assert picture == pytest.approx(0.5, rel=0.02)


def test_a_denoised_still_beats_four_times_the_samples(renderer):
    scene, _ = room()
    reference = renderer.render(scene, SIZE, 512)
    picture = renderer.render(scene, SIZE, 16, seed=1, denoise=True)
    assert error(picture, reference) < error(renderer.render(scene, SIZE, 64, seed=1), reference)
    assert picture.mean() == pytest.approx(reference.mean(), rel=0.03)


def test_the_tiles_of_a_large_still_leave_no_seam(renderer, monkeypatch):
    scene, _ = room()
    whole = renderer.render(scene, (200, 24), 4, denoise=True)
    monkeypatch.setattr(still, "DENOISED_TILE", (96, 64))
    assert np.abs(shown(renderer.render(scene, (200, 24), 4, denoise=True)) - shown(whole)).max() < 0.01
