import numpy as np
import pygame
import pytest
from desktop import edit, save

from engine import Matte
from engine.app.display import clipboard
from engine.app.display import style as ui
from engine.project.config import SceneEntry
from engine.project.plugins import build_scene

BOXES = """
    from engine import Box, Material, PointLight

    def build(scene):
        scene.sky, scene.tone_map = "blue", False
        scene.camera.position = (0, 0, 6)
        paint = Material("red", unlit=True)
        middle = scene.add(Box(), paint, name="it's the \\"middle\\"\\n")
        scene.add(Box(), paint, position=(0, 2, 0))
        scene.add_many(Box(), Material("white", unlit=True), positions=[(-1.2, -2, 0), (1.2, -2, 0)])
        scene.add(PointLight(intensity=2), position=(0, 0, 9))
        middle.on_click(middle.data.setdefault("clicks", []).append)
"""
SIZE = (600, 420)  # leaves 300 for the picture
MIDDLE, UPPER, LOW_LEFT, LOW_RIGHT, NOTHING = (150, 210), (150, 85), (72, 340), (228, 340), (20, 200)


def share(point):
    return point[0] / SIZE[0], point[1] / SIZE[1]


@pytest.fixture
def boxes(play):
    save("config.toml", "[window]\noverlay = false\n[render]\ndenoise = false")
    save("boxes.py", BOXES)
    player = play("boxes.py", size=SIZE)
    player.press("F3")
    player.app.notices._showing.clear()
    return player


def test_it_docks_beside_the_picture_and_leaves_no_trace(boxes):
    app = boxes.app
    boxes.until(lambda: app.viewport.picture.size == (300, 420))
    assert tuple(boxes.pixels()[250, 305]) == ui.BACKDROP
    boxes.press("Escape")
    boxes.sees((0, 0, 255), at=(0.99, 0.6))
    assert app.window.is_open and app.inspector not in app.layers and app.camera.click_tool is None


def test_typing_a_camera_position(boxes):
    camera = boxes.scene.camera
    boxes.type("Position/x", "-1.25", end="Tab")
    boxes.send("type", "2e0")  # 2 and E would otherwise switch scene and sink
    boxes.press("Return")
    assert tuple(camera.position) == (-1.25, 2, 6) and boxes.app.director.wanted.entry.name == "boxes.py"
    boxes.type("Position/z", "(0, 2, 3)")
    assert tuple(camera.position) == (0, 2, 3)
    boxes.sees((255, 0, 0), at=share((150, 260)))

    boxes.type("Position/x", "77", end="Escape")
    boxes.type("Position/y", "123", end="Left")
    boxes.press("BackSpace", "Home", "Delete", "Return")
    assert tuple(camera.position) == (0, 3, 3) and boxes.app.inspector in boxes.app.layers


@pytest.mark.parametrize(
    ("field", "text"), [("Position/x", "1,5"), ("Position/x", "nan"), ("Field of view", "200")]
)
def test_a_bad_number_is_refused_with_a_reason(boxes, field, text):
    boxes.type(field, text)
    assert text in boxes.app.inspector.panel.typing.problem
    assert boxes.scene.camera.position.x == 0 and boxes.scene.camera.fov == 60


def test_dragging_a_number(boxes):
    camera = boxes.scene.camera
    boxes.drag(boxes.widget("Position/x"), (-150, 0))  # on, out of the panel
    assert camera.position.x == pytest.approx(-camera.speed) and not boxes.app.inspector.panel.typing
    boxes.drag(boxes.widget("Field of view"), (-200, 0))
    assert camera.fov == 1


def test_selecting_and_recolouring_changes_all_that_share_the_material(boxes):
    middle = boxes.scene.nodes[0]
    boxes.click(*MIDDLE)
    assert boxes.app.viewport.selected == (middle, None) and not middle.data["clicks"]

    def outlined():
        red, green, blue = boxes.pixels()[:, :300].transpose(2, 0, 1)
        return np.argwhere((red > 150) & (green > 90) & (blue < 110) & (red > green + 30))

    boxes.until(lambda: len(outlined()))
    assert np.abs(outlined() - MIDDLE[::-1]).max() < 50
    boxes.type("Colour", "lime")
    for point in (MIDDLE, UPPER):
        boxes.sees((0, 255, 0), at=share(point))
    boxes.use("Colour/swatch", "Colour/hue")  # the middle of the hues is cyan
    assert middle.material.color == pytest.approx((0, 1, 1), abs=0.08)

    boxes.type("Position/x", "-2.2")
    boxes.sees((0, 0, 255), at=share(MIDDLE))
    boxes.click(*MIDDLE)
    assert boxes.app.viewport.selected is None


def test_a_long_page_scrolls_by_its_bar(boxes):
    boxes.click(*MIDDLE)
    panel = boxes.app.inspector.panel
    assert not panel.cells["Unlit"].clip
    boxes.drag((594, 100), (0, 300))
    assert panel.cells["Unlit"].clip == panel.cells["Unlit"].rect


def test_one_instance_is_edited_alone(boxes):
    boxes.click(*LOW_RIGHT)
    assert boxes.app.viewport.selected == (boxes.scene.nodes[2], 1)
    boxes.type("Own colour", "FF00FF")
    boxes.sees((255, 0, 255), at=share(LOW_RIGHT))
    boxes.sees((255, 255, 255), at=share(LOW_LEFT))


def test_copied_python_repeats_the_edits_when_pasted(boxes, tmp_path):
    copies = []
    for steps in (
        [("Field of view", "50"), ("Rotation/z", "1")],
        ["Picture", ("Bounces", "7"), ("Exposure", "-1.5")],
        ["Lights", "Kind/daylight", ("Haze", "3"), "Fog", ("Density", "0.001")],
        ["Select, to move or copy it", ("Intensity", "5")],
        [MIDDLE, ("Rotation/y", "30"), ("Roughness", "0.25"), ("Colour", "0.1 0.2 0.3")],
        [LOW_RIGHT, ("Scale/y", "2"), ("Own colour", "black")],
    ):
        for step in steps:
            if isinstance(step, str):
                boxes.use(step)
            else:
                (boxes.type if isinstance(step[0], str) else boxes.click)(*step)
        boxes.use("Copy as Python")
        copies.append(clipboard.paste())

    (tmp_path / "pasted.py").write_text((tmp_path / "boxes.py").read_text() + "".join(copies))
    scene = build_scene(SceneEntry.of_file(tmp_path / "pasted.py"))
    middle, upper, many, lamp = scene.nodes
    assert (scene.camera.fov, scene.camera.rotation.z, scene.bounces, scene.exposure) == (50, 1, 7, -1.5)
    assert (scene.sky.haze, scene.fog.density, lamp.light.intensity) == (3, 0.001, 5)
    assert (middle.rotation.y, upper.material.roughness, upper.material.color) == (30, 0.25, (0.1, 0.2, 0.3))
    assert many.scales[:, 1].tolist() == [1, 2] and many.colors[1].tolist() == [0, 0, 0]


def test_bounces_go_from_automatic_to_a_count_and_back_whoever_else_gave_one(boxes):
    renderer = boxes.app.host.renderer
    boxes.use("Picture")
    assert renderer.settings.bounces is None
    in_use = renderer.live.path_length
    boxes.use("Automatic bounces")
    assert boxes.scene.bounces == in_use
    boxes.type("Bounces", "7")
    boxes.until(lambda: renderer.settings.bounces == 7)
    renderer.bounces, renderer.default_bounces = 2, 3
    boxes.use("Automatic bounces")
    boxes.until(lambda: renderer.settings.bounces is None)
    assert boxes.scene.bounces is None


def test_the_selection_outlives_a_reload_but_not_its_node(boxes):
    boxes.click(*UPPER)
    old = boxes.scene
    edit("boxes.py", '"red"', '"yellow"')
    boxes.until(lambda: boxes.scene is not old and boxes.app.viewport.selected)
    assert boxes.app.viewport.selected == (boxes.scene.nodes[1], None)
    boxes.use("Position/x")
    boxes.scene.nodes[1].remove()
    boxes.until(lambda: not boxes.app.inspector.panel.typing)
    assert boxes.app.viewport.selected is None


def test_teaching_views_and_frozen_paths(boxes):
    scene, settings, teach = boxes.scene, boxes.app.host.renderer.settings, boxes.app.inspector.teach
    scene.nodes[0].material = Matte("white")
    boxes.use("Teach", "Show/indirect")
    boxes.sees((0, 0, 0), at=share(NOTHING))  # the sky is seen directly
    boxes.use("Show/one bounce")
    boxes.type("Bounce", "0")
    boxes.sees((0, 0, 255), at=share(NOTHING))
    boxes.sees((0, 0, 0), at=share(MIDDLE))
    boxes.use("Show/ray cost")
    assert (settings.view, settings.light, settings.only_bounce) == ("cost", "all", None)

    boxes.use("Show/all light")
    boxes.click(*MIDDLE)
    assert len(teach.paths) == 8
    for path in teach.paths:
        np.testing.assert_allclose(path.points[:2], [(0, 0, 6), (0, 0, 0.5)], atol=0.03)
    scene.camera.position, scene.camera.rotation = (6, 0, 4), (0, 90, 0)
    boxes.until(lambda: boxes.pixels()[205:215, 150].min(axis=1).max() > 150)  # the white ray from the eye
    boxes.use("Clear the paths")
    boxes.until(lambda: boxes.pixels()[205:215, 150, :2].max() < 5)


def test_the_scene_menu_and_the_stats(boxes):
    panel = boxes.app.inspector.panel
    boxes.use("Stats")
    texts = [getattr(cell.widget, "text", "") for cell in panel.cells.values()]
    assert "Copy" in texts and f"{boxes.app.host.renderer.live.memory_in_use / 2**20:,.1f} MiB" in texts
    boxes.use("Scenes")
    assert "Cornell box" in " ".join(panel.cells["scene/cornell"].widget.lines)
    boxes.use("scene/spheres")
    boxes.until(lambda: boxes.app.director.current.entry.name == "spheres")


@pytest.mark.parametrize("size", [(1, 1), (200, 90), (790, 570)])
def test_every_page_fits_any_window_and_repaints_in_part_as_it_would_in_full(boxes, size):
    app, inspector = boxes.app, boxes.app.inspector
    boxes.click(*MIDDLE)
    app.viewport.show("split")
    app.window.resize(size)
    boxes.until(lambda: app.window.size == size)
    for title in inspector.pages.by_title:
        inspector.turn_to(title)
        boxes.frames(1)
        boxes.scene.camera.position.x += 0.125
        inspector.turn_to(title)
        boxes.frames(1)
        cells = [cell.clip for cell in inspector.panel.cells.values() if cell.clip]
        assert all(rect.collidelistall(cells) == [index] for index, rect in enumerate(cells)), title
        patched = boxes.pixels()
        inspector.panel.forget_paint()
        inspector.draw(pygame.display.get_surface())
        np.testing.assert_array_equal(boxes.pixels(), patched, title)
