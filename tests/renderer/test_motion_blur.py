"""A blurred pixel holds the share of the shutter's time for which something covered it."""

import numpy as np
import pytest
from studio import look, pixel_centres, scene_under

from engine import Box, Material, Matte, PointLight
from engine.renderer.live import LiveRenderer
from engine.renderer.offline import Interrupted
from engine.renderer.settings import Settings

SIZE, HEIGHT = (64, 16), 2
WHITE = Material("white", unlit=True)


def sliding(speed, mover="node", material=WHITE):
    """A bar a metre wide, which starts at x = -2 and is seen from far away."""
    scene = look(scene_under(), (0, 0, 5), height=HEIGHT)
    bar = scene.add(Box((1, 9, 0.1)), material, position=(-2, 0, 0))
    scene.camera.shutter = 1 / 60

    @scene.on_frame
    def slide(frame):
        if mover == "node":
            bar.position.x = -2 + speed * frame.time
        else:
            scene.camera.position.x = -speed * frame.time

    return scene, bar


def streak(start, length):
    """Of each column: the bar's box, smeared along its way and over a pixel."""
    x = pixel_centres((64 * SIZE[0], 64), HEIGHT / SIZE[1])[0][0] - start
    covered = (np.minimum(x + 0.5, length) - np.maximum(x - 0.5, 0)).clip(0) / length
    return covered.reshape(SIZE[0], -1).mean(axis=1)


@pytest.mark.parametrize("mover", ["node", "camera"])
def test_a_streak_is_as_long_and_as_faint_as_it_must_be(renderer, mover):
    scene, bar = sliding(180, mover)
    out = renderer.render(scene, SIZE, 64, outputs="color,alpha,id")
    assert np.abs(out["color"][..., 0].mean(axis=0) - streak(-2, 3)).max() < 0.01
    assert np.abs(out["alpha"] - out["color"][..., 0]).max() < 1e-5
    assert np.flatnonzero(out["id"][0] == bar.id).tolist() == list(range(12, 20))


def test_a_denoised_streak(renderer):
    scene, _ = sliding(180, material=Matte(0.5))
    scene.sky = 2
    picture = renderer.render(scene, SIZE, 32, denoise=True)
    assert np.abs(2 - picture[..., 0].mean(axis=0) - streak(-2, 3)).max() < 0.03


def test_a_blade_that_turns_twice_is_an_even_disc(renderer):
    scene = look(scene_under(), (0, 0, 5), height=2)
    blade, scene.camera.shutter = scene.add(Box((4, 0.2, 0.01)), WHITE), 0.1
    scene.on_frame(lambda frame: setattr(blade.rotation, "z", 7210 * frame.time))
    radius = np.hypot(*pixel_centres((32, 32), 2))
    picture, ring = renderer.render(scene, (32, 32), 251)[..., 0], (radius > 0.3) & (radius < 1)
    assert np.abs(picture - 2 / np.pi * np.arcsin(0.1 / radius.clip(0.1)))[ring].mean() < 0.01


def test_a_shutter_changes_nothing_that_stands_still(renderer):
    scene, _ = sliding(0, material=Matte(0.5))
    scene.add(PointLight(intensity=30), position=(0, 0, 3))
    scene.sky, scene.exposure = 0.2, None
    blurred = renderer.render(scene, SIZE, 16, display=True)
    scene.camera.shutter = 0
    assert np.abs(renderer.render(scene, SIZE, 16, display=True) - blurred.astype(int)).max() <= 1


def test_a_loop_of_pictures_keeps_its_pace(renderer):
    scene, _ = sliding(30)
    for frame in range(3):
        assert scene.time == pytest.approx(frame / 30)
        renderer.render(scene, SIZE, 2)
        scene.advance(1 / 30)


def test_no_time_passes_in_a_pause_or_in_a_callback(renderer):
    scene, pictures = sliding(180)[0], []
    scene.on_frame(lambda _: pictures.append(renderer.render(scene, SIZE, 4)))
    scene.advance(0)
    scene.paused = True
    assert (renderer.render(scene, SIZE, 4) == pictures[0]).all() and scene.time == 0


def test_ctrl_c_keeps_the_moments_so_far(renderer):
    def progress(share):
        if share > 0.51:
            raise KeyboardInterrupt

    with pytest.raises(Interrupted) as caught:
        renderer.render(sliding(180)[0], SIZE, 64, progress=progress)
    assert np.abs(caught.value.picture[..., 0].mean(axis=0) - streak(-2, 1.5)).max() < 0.02


def test_the_window_blurs_along_the_motion_and_is_sharp_at_rest():
    scene, _ = sliding(45, material=Matte("white"))
    scene.add(Box((40, 40, 0.1)), Material("black", unlit=True), position=(0, 0, -1))
    scene.sky, scene.tone_map, scene.camera.ortho_height = 1, False, 8

    def soft_columns():
        live.draw(scene)
        row = (live.finish().pixels[..., 0].mean(axis=0) / 255) ** 2.2
        return int(((row > 0.1 * row.max()) & (row < 0.9 * row.max())).sum())

    with LiveRenderer((96, 96), Settings(samples=1, target_fps=None), byte_order="RGBA") as live:
        live.repeatable, widths = True, []
        for shutter in (0, 1 / 60):
            scene.camera.shutter = shutter
            for _ in range(3):
                scene.advance(1 / 60)
                soft = soft_columns()
            widths.append(soft)
        resting = [soft_columns() for _ in range(3)][-1]
    # It moves 9 pixels a frame, so each edge becomes a ramp as wide.
    assert widths[0] <= 4 and 11 <= widths[1] <= 18 and resting <= 4
