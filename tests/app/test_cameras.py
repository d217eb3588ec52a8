"""Feeds, insets and split screens: in someone's own loop, in renders, and in the real window."""

import copy
import pickle

import numpy as np
import PIL.Image
import pygame
import pytest
from desktop import save

import engine
from engine import Box, Camera, Emissive, Matte, Plane, RaywalkError, Renderer, Scene, Sphere, cli
from engine.renderer.gpu_scene.scene import GpuScene
from engine.renderer.side_views import FEED_FRAMES
from engine.scene.view import view_of

RED, GREEN, BLUE, BLACK = (255, 0, 0), (0, 255, 0), (0, 0, 255), (0, 0, 0)
SIZE = (96, 72)

# The scene's camera faces a screen. The others face a wall behind it that is red above and green below.
STUDIO = """
from engine import Box, Camera, Emissive, Plane

def build(scene):
    scene.sky, scene.tone_map = "blue", False
    scene.camera.position, scene.camera.fov = (0, 0, 1), 90
    scene.add(Box(40), Emissive("red"), position=(0, 20, 30), name="red")
    scene.add(Box(40), Emissive("lime"), position=(0, -20, 30), name="green")
    watcher = Camera((0, 0, 5), (0, 180, 0))
    scene.add(Plane(1), Emissive(emission_texture=watcher.feed((32, 32))), rotation=(90, 0, 0), name="screen")
    scene.inset(Camera((0, 9, 5), (0, 180, 0)), "top-left", size=150)
"""


def studio():
    exec(STUDIO, namespace := {})
    namespace["build"](scene := Scene())
    return scene, {node.name: node for node in scene.nodes}


def assert_colors(pixels, colors):
    for (x, y), color in colors.items():
        np.testing.assert_allclose(pixels[y, x], color, atol=3, err_msg=f"at {x}, {y}")


STUDIO_COLORS = {(48, 26): RED, (48, 46): GREEN, (8, 8): RED, (16, 8): BLACK, (20, 8): BLUE, (90, 66): BLUE}


@pytest.fixture
def loop():
    with Renderer(validate=True, bounces=0) as renderer:
        surface = pygame.Surface(SIZE, depth=32)

        def draw(scene, frames=3):
            for _ in range(frames):
                renderer.draw(scene, surface, wait=True)
            return pygame.surfarray.array3d(surface).swapaxes(0, 1)

        yield renderer, draw


def test_a_feed_and_an_inset_follow_the_scene_from_one_copy_of_it_and_then_rest(loop):
    (renderer, draw), (scene, nodes) = loop, studio()
    assert_colors(draw(scene), STUDIO_COLORS)
    assert len(renderer.live.context.scenes) == 1
    renderer.settings.view = "normals"  # which converges in 64 samples
    draw(scene, FEED_FRAMES + 70)
    assert renderer.converged
    renderer.settings.view = "path"
    nodes["red"].material.color = "black"
    assert_colors(draw(scene), {(48, 26): BLACK, (48, 46): GREEN, (8, 8): BLACK})
    nodes["screen"].material.emission_texture.camera.rotation.z = 180
    assert_colors(draw(scene), {(48, 26): GREEN, (48, 46): BLACK})


def test_cameras_that_come_and_go_leave_nothing_on_the_device(loop):
    (renderer, draw), (scene, nodes) = loop, studio()
    counts = []
    for _ in range(3):
        inset = scene.inset(Camera())
        nodes["screen"].material.emission_texture = Camera().feed(16)
        draw(scene)
        inset.remove()
        nodes["screen"].material.emission_texture = None
        draw(scene, 4)
        counts.append(len(renderer.live.context.device.resources))
    assert counts[1] == counts[2]


def test_a_split_screen_gives_each_camera_its_part(loop):
    (_, draw), scene = loop, Scene()
    scene.sky, scene.tone_map = "blue", False
    others = [Camera((100 * side, 0, 0)) for side in (1, -1)]
    for camera, color in zip(others, ("red", "lime"), strict=True):
        scene.add(Box(10), Emissive(color), position=camera.position - (0, 0, 6))
    corners = [(5, 5), (90, 5), (5, 66), (90, 66)]
    for cameras, stacked, colors in [
        (others[:1], False, (BLUE, RED, BLUE, RED)),
        (others[:1], True, (BLUE, BLUE, RED, RED)),
        (others, False, (BLUE, RED, GREEN, BLACK)),
        ([], False, (BLUE,) * 4),
    ]:
        scene.split(*cameras, stacked=stacked)
        for pixels in (draw(scene), engine.render(scene, SIZE, 1, bounces=0, display=True)):
            assert_colors(pixels, dict(zip(corners, colors, strict=True)))


def test_each_view_sees_the_motion_of_a_moving_node(monkeypatch):
    scene, found, find = Scene(), [], GpuScene.find_motion
    ball = scene.add(Sphere(), Matte())
    scene.split(Camera(), Camera())
    monkeypatch.setattr(GpuScene, "find_motion", lambda *args: found.append(find(*args)) or found[-1])
    with Renderer(validate=True, bounces=1) as renderer:
        for _ in range(4):
            ball.position.x += 0.1
            found.clear()
            renderer.draw(scene, pygame.Surface((32, 32), depth=32), wait=True)
    assert [has_moved for has_moved, _ in found] == [True] * 3


@pytest.mark.parametrize("live", [[], ["--live"]])
def test_the_render_command_shows_feeds_and_insets(tmp_path, live):
    (tmp_path / "studio.py").write_text(STUDIO)
    words = ["--size", "96x72", "--spp", "1", "--bounces", "0", "-o", str(tmp_path / "out.png")]
    assert cli.main(["render", str(tmp_path / "studio.py"), *words, *live]) == 0
    assert_colors(np.asarray(PIL.Image.open(tmp_path / "out.png")), STUDIO_COLORS)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda scene: pickle.loads(pickle.dumps(scene))])
def test_a_copy_has_cameras_of_its_own(duplicate):
    scene, _ = studio()
    twin = duplicate(scene)
    for camera in view_of(scene).screens.cameras():
        camera.rotation.y = 0
    assert_colors(engine.render(twin, SIZE, 1, bounces=0, display=True), STUDIO_COLORS)
    assert_colors(255 * engine.render(twin, SIZE, 1, bounces=0), {(48, 26): RED, (8, 8): BLUE})


def test_in_the_window_a_click_goes_through_the_camera_under_it_and_cameras_follow(play):
    save("config.toml", "[window]\noverlay = false")
    save("studio.py", STUDIO)
    player = play("studio.py", size=(192, 144), game=True, bounces=0)
    scene, clicked, sizes = player.scene, [], []
    scene.on_click(lambda hit: clicked.append(hit and hit.node.name))
    scene.on_frame(lambda frame: sizes.append(frame.size))
    player.sees(GREEN, at=(0.5, 0.65))
    scene.split(second := Camera())
    second.follow(scene.add(position=(0, -9, 0), rotation=(0, 180, 0)))
    player.sees(GREEN, at=(0.9, 0.9))
    for pixel in ((16, 16), (47, 72), (150, 72), (47, 140)):
        player.click(*pixel)
    assert clicked == ["red", "screen", "green", None] and sizes[-1] == (95, 144)
    player.app.viewport.show("split")
    player.until(lambda: player.app.panes.raster.picture and sizes[-1] == (47, 144))
    assert not player.app.problems.shown


def test_mistakes_name_their_cause():
    scene = Scene()
    for mistake, message in [
        (lambda: scene.inset(scene), "expected a Camera"),
        (lambda: scene.inset(Camera(), "top-rigth"), "did you mean 'top-right'"),
        (lambda: scene.split(*[Camera()] * 4), "at most 3"),
        (lambda: Camera().feed((0, 8)), "from 1 to 4096"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            mistake()
    for _ in range(17):
        scene.add(Plane(), Matte(texture=Camera().feed()))
    with pytest.raises(RaywalkError, match="at most 16"):
        engine.render(scene, (8, 8), 1)
