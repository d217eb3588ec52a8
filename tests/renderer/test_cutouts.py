"""A ground that catches the shadow, transparent and plain backgrounds, and panoramas."""

import numpy as np
import PIL.Image
import pytest
from studio import look, look_down, scene_under

from engine import Box, Emissive, ImageSky, Matte, PointLight, Scene, Sphere, Volume
from engine.content.colors import LUMINANCE
from engine.renderer import developing, still
from engine.renderer.offline import Interrupted

SIZE = (64, 48)


def block_on_ground(color=0.7):
    """Turned, so that its outline crosses pixels, and grey, so that its shadow has no colour."""
    scene = look(scene_under(0.3), (1.5, 3, 4.5), (0.5, 0.3, 0))
    block = scene.add(Box(1), Matte(color), position=(0, 0.5, 0), rotation=(0, 20, 0))
    scene.add(PointLight(intensity=120), position=(-5, 6, 2))
    scene.add_ground()
    return scene, block


def over(pixels, backdrop):
    """As Pillow blends them, and so any program."""
    backdrop = np.broadcast_to(np.array(backdrop, np.uint8), (*pixels.shape[:2], 3))
    below = PIL.Image.fromarray(backdrop.copy()).convert("RGBA")
    return np.asarray(PIL.Image.alpha_composite(below, PIL.Image.fromarray(pixels)))[..., :3].astype(int)


@pytest.mark.parametrize("denoise", [False, True])
def test_a_transparent_shot_over_the_empty_set_is_the_opaque_one(renderer, denoise):
    scene, block = block_on_ground(0.2)
    opaque, cut = (renderer.render(scene, SIZE, 64, transparent=on, denoise=denoise) for on in (False, True))
    block.visible = False
    empty = renderer.render(scene, SIZE, 64, denoise=denoise)
    error = np.abs(cut[..., :3] + (1 - cut[..., 3:]) * empty - opaque) / empty.mean()
    shadow = (cut[..., 3] > 0.3) & ~cut[..., :3].any(axis=2)
    assert shadow.sum() > 30 and cut[..., 3].max() == 1
    assert np.quantile(error, 0.99) < 0.06 and error.mean() < 0.012
    assert not cut[:3].any() and not cut[:, :3].any()


def test_bytes_blend_to_the_opaque_picture_and_to_the_background(renderer):
    scene, block = block_on_ground(0.2)
    scene.tone_map = False
    shot = lambda **options: renderer.render(scene, SIZE, 64, display=True, **options)  # noqa: E731
    opaque, cut, plain = shot(), shot(transparent=True), shot(background="#3a7bd5")
    block.visible = False
    assert np.abs(over(cut, (0x3A, 0x7B, 0xD5)) - plain).max() <= 1
    error = np.abs(over(cut, shot()) - opaque)
    assert error.mean() < 1.5 and np.quantile(error, 0.97) < 6


def test_a_background_comes_out_exactly_at_any_exposure(renderer):
    scene, _ = block_on_ground()
    random = np.random.default_rng(0)
    for exposure, color in zip((None, -3, 4), random.integers(0, 256, (3, 3), np.uint8), strict=True):
        scene.exposure = exposure
        assert (renderer.render(scene, SIZE, 16, display=True, background=color)[:3] == color).all()
    assert (renderer.render(scene, SIZE, 16, background=(2, 0.5, 0))[:3] == (2, 0.5, 0)).all()


def test_the_subject_looks_as_it_does_in_the_opaque_picture(renderer, monkeypatch):
    monkeypatch.setattr(still, "TILE", (48, 48))
    monkeypatch.setattr(developing, "MOST_PIXELS_A_FRAME", 1000)
    monkeypatch.setattr(developing, "METERED_SIDE", 40)
    scene, _ = block_on_ground()
    scene.sky, scene.exposure = 6, None
    opaque = renderer.render(scene, SIZE, 16, display=True)
    cut = renderer.render(scene, SIZE, 16, display=True, transparent=True, outputs="color,alpha,id")
    whole = (cut["alpha"] == 1) & (cut["id"] >= 0)
    assert whole.sum() > 60 and np.abs(cut["color"][..., :3] - opaque.astype(int))[whole].mean() < 2
    assert np.abs(255 * cut["alpha"] - cut["color"][..., 3]).max() <= 0.5
    assert scene.find("ground").id not in cut["id"]


def test_the_shadow_is_the_share_of_the_sky_that_a_roof_hides(renderer):
    scene = look_down(scene_under(1), 1e-3, above=0.5)
    scene.add(Box((2, 1e-3, 2)), Matte("black"), position=(0, 1, 0))
    scene.add_ground().position.y = 0
    hidden = 4 / np.pi * np.arctan(0.5**0.5) * 0.5**0.5  # the form factor of a square, from below its middle
    alpha = renderer.render(scene, (16, 16), 256, transparent=True, outputs="alpha")["alpha"]
    assert alpha.mean() == pytest.approx(1 - (1 - hidden) / 0.96, abs=0.005)


def test_ctrl_c_keeps_the_subject(renderer):
    def progress(share):
        if share > 0.5:
            raise KeyboardInterrupt

    scene, _ = block_on_ground()
    with pytest.raises(Interrupted) as caught:
        renderer.render(scene, SIZE, 4, display=True, transparent=True, progress=progress)
    assert caught.value.picture.shape == (48, 64, 4) and caught.value.picture[..., 3].max() == 255


@pytest.mark.parametrize("albedo", [0.02, 0.2, 0.34, 0.36, 0.6, 0.95])
def test_an_object_stands_on_the_ground_and_out_from_it(albedo):
    scene = Scene()
    texture = np.full((4, 4, 3), albedo, np.float32)
    block = scene.add(Box(3), Matte(texture=texture), position=(9, 7, -4), rotation=(30, 40, 0))
    ground = scene.add_ground()
    assert ground is scene.add_ground() and 0 < block.bounds[0, 1] - ground.bounds[1, 1] < 1e-3
    assert abs(np.log2(LUMINANCE @ ground.material.color / albedo)) > 0.65


@pytest.mark.parametrize("content", [None, PointLight(), Sphere(), Volume(np.ones((2, 2, 2)))], ids=repr)
def test_a_scene_with_no_triangles_takes_a_ground(content):
    scene = Scene()
    bounds = scene.add(content).bounds
    assert scene.add_ground().position.y == pytest.approx(0 if bounds is None else bounds[0, 1], abs=1e-3)


def test_a_panorama_of_a_sky_is_that_sky(renderer):
    y, x = np.mgrid[0:1:32j, 0:1:64j]
    picture = np.dstack([y, 1 + np.sin(2 * np.pi * x), 1 + np.cos(2 * np.pi * x)]).astype(np.float32)
    scene = scene_under(ImageSky(picture))
    scene.camera.rotation, scene.camera.aperture = (40, 0, 25), 0.5
    assert np.abs(renderer.render(scene, (64, 32), 16, panorama=True) - picture).max() < 0.03


def test_a_panorama_is_centred_on_the_heading_and_its_depth_is_distance(renderer):
    scene = scene_under()
    scene.camera.position, scene.camera.rotation = (0, 0, 0), (0, 90, 0)  # toward -X
    left = scene.add(Box(1), Emissive("white"), position=(0, 0, 3))
    ahead = scene.add(Box(1), Emissive("white"), position=(-5, 0, 0))
    out = renderer.render(scene, (402, 201), 1, panorama=True, outputs="id,depth")
    assert (out["id"][100, 100], out["id"][100, 201]) == (left.id, ahead.id)
    assert out["depth"][100, [100, 201]] == pytest.approx([2.5, 4.5], rel=1e-4)


def test_a_denoised_panorama_is_as_good_behind_as_ahead(renderer):
    scene, _ = block_on_ground()
    scene.camera.position, scene.camera.rotation = (0, 0.5, 1.5), (0, 0, 0)
    errors = []
    for yaw in (0, 150):
        scene.camera.rotation.y = yaw
        truth = renderer.render(scene, (96, 48), 256, panorama=True)
        errors.append(np.abs(renderer.render(scene, (96, 48), 8, panorama=True, denoise=True) - truth).mean())
    assert errors[1] < 1.2 * errors[0] < 0.03 * truth.mean()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"transparent": True, "background": "red"}, "not both"),
        ({"background": "whit"}, "background: .*'white'"),
        ({"panorama": True, "raster": True}, "raster"),
        ({"transparent": True, "view": "depth"}, "depth view"),
    ],
)
def test_mistakes(renderer, options, message):
    with pytest.raises(ValueError, match=message):
        renderer.render(Scene(), SIZE, 1, **options)
