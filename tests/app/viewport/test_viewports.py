"""The split view and the camera tools."""

import ctypes
import gc
import subprocess
from pathlib import Path

import numpy as np
import PIL.Image
import pygame
import pytest
from desktop import save

from engine.app.display import clipboard
from engine.app.loop import App
from engine.app.options import Options
from engine.project.config import load_config
from engine.scene.cameras.orbit import pivot_of

BOXES = """
    from engine import Box, Material, Plane

    def build(scene):
        scene.sky, scene.tone_map = "blue", False
        scene.camera.position = (0, 0, 6)
        near = scene.add(Box(), Material("red", unlit=True))
        scene.add(Box(), Material("lime", unlit=True), position=(0, 3, -4))
        scene.add(Plane(size=500), Material("black", unlit=True), position=(0, -1.5, 0))
        near.on_click(near.data.setdefault("clicks", []).append)
"""
LEFT, RIGHT, FAR_BOX = (120, 180), (360, 180), (240, 84)


@pytest.fixture
def start(play):
    def opened(name="boxes.py"):
        save("config.toml", "[window]\noverlay = false\n[render]\ndenoise = false")
        save(name, BOXES)
        return play(name, size=(480, 360))

    return opened


@pytest.fixture
def boxes(start):
    return start()


@pytest.fixture
def split(boxes):
    boxes.press("b", "b")
    boxes.until(lambda: boxes.app.panes.raster.picture)
    return boxes


def test_a_key_goes_round_traced_raster_and_split(boxes):
    panes, normal = boxes.app.panes, (128, 128, 255)
    boxes.press("b", "v", "v")
    boxes.sees(normal, at=(0.5, 0.5))
    assert boxes.app.host.renderer.settings.view == "path" and panes.traced.picture is None
    boxes.press("b")
    boxes.sees((255, 0, 0), at=(0.25, 0.5))
    boxes.sees(normal, at=(0.75, 0.5))
    boxes.press("F2")
    readings = boxes.until(lambda: len(boxes.app.overlay.readings) == 2 and boxes.app.overlay.readings)
    assert readings["traced"].graph and readings["raster"].graph != readings["traced"].graph
    boxes.press("b")
    boxes.sees((255, 0, 0), at=(0.5, 0.5))


def test_a_device_that_cannot_rasterize_says_so_and_still_traces(boxes, monkeypatch, caplog):
    monkeypatch.setattr(
        "engine.renderer.raster.planner.why_not_drawing", lambda _: "it has no graphics queue"
    )
    boxes.press("b")
    boxes.scene.sky = "yellow"
    boxes.sees((255, 255, 0), at=(0.9, 0.1))
    assert boxes.app.panes.layout == "traced" and "no graphics queue" in caplog.text


def test_input_goes_to_the_pane_under_the_mouse(split):
    panes, own = split.app.panes, split.scene.camera
    split.click(*RIGHT)
    np.testing.assert_allclose(split.scene.nodes[0].data["clicks"][0].point, (0, 0, 0.5), atol=0.03)
    split.hold("s", until=lambda: own.position.z > 6.1)  # linked

    split.press("l", "v")
    split.sees((255, 0, 0), at=(0.75, 0.47))
    stood = own.position.copy()
    split.hold("d", until=lambda: panes.camera(panes.raster).position.x > 2)
    split.until(lambda: split.pixels()[170, 360, 0] < 200)
    split.sees((255, 0, 0), at=(0.25, 0.47))
    assert (own.position == stood).all()
    split.point(*LEFT)
    split.hold("q", until=lambda: own.position.y > 0.1)
    assert panes.camera(panes.raster).position.y == 0
    split.press("F3")
    split.use("Camera of/raster")
    split.type("Position/y", "7")
    assert panes.camera(panes.raster).position.y == 7 > own.position.y
    split.press("l")
    assert panes.camera(panes.raster) is own


def test_each_pane_has_its_own_screenshot(split):
    split.app.host.raster_settings.shading = "normals"
    split.sees((128, 128, 255), at=(0.75, 0.5))
    for place, name, color in ((LEFT, "boxes", (255, 0, 0)), (RIGHT, "boxes-raster", (128, 128, 255))):
        split.point(*place)
        split.press("F12")
        file = Path(f"screenshots/{name}-0001.png")
        split.until(lambda file=file: file.exists() and file.stat().st_size)
        with PIL.Image.open(file) as picture:
            assert picture.size == (239, 360) and picture.getpixel(LEFT) == pytest.approx(color, abs=2)


def test_orbiting_with_the_mouse(boxes):
    camera = boxes.scene.camera
    boxes.press("o")
    np.testing.assert_allclose(pivot_of(camera), (0, 0, 0.5), atol=1e-5)  # on what is straight ahead
    boxes.drag((400, 100), (-300, 0))
    np.testing.assert_allclose(camera.position, (5.5, 0, 0.5), atol=1e-5)
    boxes.drag((400, 10), (0, 340))  # past straight down
    np.testing.assert_allclose(camera.position, (0, 5.5, 0.5), atol=1e-5)
    boxes.sees((255, 0, 0), at=(0.53, 0.5))

    boxes.send("click", 4)
    assert camera.position.y < 5 and pivot_of(camera) == pytest.approx((0, 0, 0.5), abs=1e-5)
    pivot = pivot_of(camera)
    for button in (2, 3):
        boxes.drag((300, 100), (20, 15), button)
    origin, direction = camera.ray((280, 210), (480, 360))  # the pivot has kept under the pointer
    np.testing.assert_allclose(np.cross(pivot - origin, direction), 0, atol=1e-5)
    boxes.press("o")
    assert camera.mode == "fly"


def test_orbiting_with_keys(boxes):
    camera = boxes.scene.camera
    boxes.press("o")
    boxes.hold("d", until=lambda: camera.position.x > 1)
    boxes.hold("q", until=lambda: camera.position.y > 1)
    assert camera.focus_distance == pytest.approx(5.5)
    boxes.hold("w", until=lambda: camera.focus_distance < 5)
    np.testing.assert_allclose(pivot_of(camera), (0, 0, 0.5), atol=1e-5)


def test_framing_the_scene_and_the_selection(boxes):
    camera = boxes.scene.camera
    boxes.press("f")
    np.testing.assert_allclose(pivot_of(camera), (0, 1.5, -2), atol=1e-5)  # the ground does not count
    boxes.press("Home")
    boxes.app.viewport.selected = (boxes.scene.nodes[1], None)
    boxes.press("f")
    for y in (0.15, 0.5, 0.85):
        boxes.sees((0, 255, 0), at=(0.7, y))
    boxes.sees((0, 0, 255), at=(0.7, 0.02))


def test_lenses_and_click_to_focus(boxes):
    camera = boxes.scene.camera
    boxes.click(*FAR_BOX)
    boxes.press("p")
    assert (camera.projection, camera.focus_distance) == ("orthographic", 5)
    boxes.press("p")
    boxes.click(*FAR_BOX)
    assert camera.projection == "perspective" and camera.aperture > 0
    assert camera.focus_distance == pytest.approx(9.5)
    boxes.press("p")
    assert camera.aperture == 0


@pytest.mark.parametrize(("keys", "pitch"), [(["p"], -90), (["b", "v"], -10)])
def test_the_copied_command_renders_the_same_view(start, keys, pitch):
    player = start("it's $(touch oops) a; b.py")
    camera = player.scene.camera
    camera.position, camera.rotation = (-0.5, 5, -1) if pitch == -90 else (-2, 3, 8), (pitch, -25, 0)
    player.press(*keys, "k")
    pane = player.app.panes.active
    player.until(lambda: pane.picture and pane.picture.size == (480, 360) and pane.picture.samples >= 1)
    player.frames()
    subprocess.run(clipboard.paste() + " --spp 1", shell=True, check=True)
    (file,) = Path().glob("*.png")
    with PIL.Image.open(file) as picture:
        rendered = np.asarray(picture, int)
    differs = np.abs(rendered - pane.picture.pixels[..., 2::-1]).max(axis=2) > 8
    assert differs.mean() < 0.01 and (rendered[..., 1] > 200).mean() > 0.005 and not Path("oops").exists()


def test_a_gamepad_walks_looks_and_jumps(boxes):
    (library,) = {
        line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines() if "libSDL2-2" in line
    }
    sdl, camera = ctypes.CDLL(library), boxes.scene.camera
    sdl.SDL_JoystickOpen.restype = ctypes.c_void_p
    index = sdl.SDL_JoystickAttachVirtual(1, 6, 15, 0)  # 1 is a game controller
    pad = ctypes.c_void_p(sdl.SDL_JoystickOpen(index))

    def tilt(axis, amount):
        sdl.SDL_JoystickSetVirtualAxis(pad, axis, round(32767 * amount))
        boxes.frames()

    def hold(button, until):
        sdl.SDL_JoystickSetVirtualButton(pad, button, 1)
        boxes.until(until)
        sdl.SDL_JoystickSetVirtualButton(pad, button, 0)
        boxes.frames()

    boxes.until(lambda: boxes.app.gamepad._pads)  # the window looks for pads a while after its first picture
    tilt(pygame.CONTROLLER_AXIS_LEFTX, 0.1)  # a stick never rests at exactly 0
    assert tuple(camera.position) == (0, 0, 6)
    tilt(pygame.CONTROLLER_AXIS_RIGHTX, 1)
    tilt(pygame.CONTROLLER_AXIS_RIGHTX, 0)
    assert camera.rotation.y < 0 and camera.rotation.x == 0
    camera.rotation = (0, -90, 0)
    hold(pygame.CONTROLLER_BUTTON_Y, until=lambda: camera.mode == "walk")
    tilt(pygame.CONTROLLER_AXIS_LEFTX, 0)
    tilt(pygame.CONTROLLER_AXIS_LEFTY, -1)
    boxes.until(lambda: camera.position.x > 0.5)
    hold(pygame.CONTROLLER_BUTTON_A, until=lambda: camera.position.y > 0.5)
    assert camera.position.z == pytest.approx(6, abs=0.01)

    sdl.SDL_JoystickClose(pad)
    sdl.SDL_JoystickDetachVirtual(index)
    boxes.until(lambda: boxes.app.gamepad.move == (0, 0))


def test_a_window_that_closes_before_its_renderer_starts_leaves_the_collector_alone(desktop, monkeypatch):
    late = []
    monkeypatch.setattr("engine.app.device.host.Task", late.append)
    with App(load_config(), Options((320, 240))):
        pass
    late[0](None)
    assert gc.isenabled() and any(each is late for each in gc.get_objects())  # which omits frozen ones
