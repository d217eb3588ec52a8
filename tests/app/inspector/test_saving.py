"""Tuning is saved, reopened and recovered through the real window."""

import ast
from pathlib import Path

import numpy as np
import pygame
import pytest
from desktop import edit, save
from gltf_files import SQUARE, Gltf

import engine
from engine.app.tuning.drafts import drafts_of
from engine.assets.images import write_image
from engine.project.config import SceneEntry
from engine.project.plugins import Overrides, build_scene

SIZE, MIDDLE = (600, 560), (150, 280)
AWKWARD = "it's \"\"\"\n\\'); open('ran', 'w') #\u202e"
ROOM = """
    from engine import Box, Matte, PointLight

    def build(scene, size=1):
        scene.camera.position = (0, 0, 6)
        scene.add(Box(size), Matte("red"), name="box")
        scene.add_many(Box(), Matte("white"), positions=[(0, -2, 0), (0, 2, 0)])
        scene.add(PointLight(intensity=20), position=(1, 1, 3))
"""


def picture(scene):
    return engine.render(scene, (32, 24), 4, display=True).astype(int)


def assert_alike(file, scene):
    assert np.abs(picture(build_scene(SceneEntry.of_file(Path(file)))) - picture(scene)).max() <= 1


def write_model(name="house.glb"):
    gltf = Gltf()
    mesh = gltf.mesh(
        SQUARE,
        mode=5,
        material=gltf.add("materials", name=AWKWARD, pbrMetallicRoughness={"metallicFactor": 0}),
    )
    gltf.add("scenes", nodes=[gltf.add("nodes", mesh=mesh, name=AWKWARD)])
    return gltf.save(Path(name))


@pytest.fixture
def tune(play):
    save("config.toml", "[window]\noverlay = false\n[render]\ndenoise = false")
    save("room.py", ROOM)

    def start(scene, **options):
        player = play(scene, size=SIZE, **options)
        player.press("F3")
        return player

    return start


def paint(player, color):
    player.use("Camera")
    player.click(*MIDDLE)
    player.type("Colour", color)


def reopen(player, file):
    before = player.scene
    player.app.director.open(SceneEntry.of_file(Path(file)))
    player.until(lambda: player.scene is not before)
    player.frames()


def test_a_tuned_model_reopens_to_the_same_picture(tune):
    write_model()
    player = tune("house.glb")
    untuned = picture(player.scene)
    paint(player, "teal")
    player.type("Rotation/y", "20")
    player.use("Lights", "Kind/gradient", "Add here/spot")
    player.type("Intensity", "9")
    player.use("Picture", "Automatic exposure")
    player.type("Exposure", "-0.5")
    player.use("Camera", "Add this view")
    player.type("view 1", "door's")
    player.type("Position/x", "0.9")
    player.use("Add this view")
    place = tuple(player.scene.camera.position)
    player.press("ctrl+s")
    assert tuple(player.scene.camera.position) == place  # S did not walk back
    assert np.abs(picture(player.scene) - untuned).mean() > 10
    assert_alike("house.py", player.scene)
    text = Path("house.py").read_text()
    assert len(text.splitlines()) < 28 and "'house.glb'" in text and not Path("ran").exists()
    assert AWKWARD in [node.value for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Constant)]

    reopen(player, "house.py")
    assert list(player.scene.views) == ["door's", "view 2"]
    player.press("ctrl+s")
    assert sorted(Path("house.py").read_text().splitlines()[:-1]) == sorted(text.splitlines()[:-1])
    scene = player.scene
    player.use("go to 1", "Lights", "Delete this lamp", "Save")
    assert scene.camera.position.x != 0.9 and "SpotLight" not in Path("house.py").read_text()
    assert_alike("house.py", scene)
    player.press("ctrl+z")  # saving has not built the scene again
    assert player.scene is scene and scene.find("lamp 1").light.intensity == 9
    assert sorted(file.name for file in Path().glob("house*")) == ["house.glb", "house.py"]


def test_what_the_user_wrote_is_never_overwritten(tune):
    write_model("room.glb")
    written = Path("room.py").read_text()
    player = tune("room.glb")
    player.press("ctrl+s")
    edit("room-tuned.py", "def build(scene):", "def build(scene):  # mine")
    edited = Path("room-tuned.py").read_text()
    paint(player, "gold")
    player.press("ctrl+s")
    assert Path("room.py").read_text() == written and Path("room-tuned.py").read_text() == edited
    assert_alike("room-tuned-2.py", player.scene)


def test_a_plugin_is_tuned_with_its_options_and_the_command_line_s_sky(tune):
    save("config.toml", '[[scenes]]\nname = "room"\nfile = "room.py"\noptions = { size = 2 }')
    write_image(Path("dusk.exr"), np.linspace(0, 2, 24, dtype=np.float32).reshape(2, 4, 3))
    player = tune("room", overrides=Overrides(sky=engine.ImageSky("dusk.exr"), exposure=-1, fov=70))
    player.click(150, 150)
    player.type("Own colour", "blue")
    player.use("Lights", "Delete this lamp", "Fog", "Save")
    Path("config.toml").unlink()
    assert player.scene.find(2).light is None and "'dusk.exr'" in Path("room-tuned.py").read_text()
    assert_alike("room-tuned.py", player.scene)


def test_a_drag_is_undone_at_once_and_can_be_redone(tune):
    player = tune("room.py")
    paint(player, "blue")
    material, (x, y) = player.scene.find("box").material, player.widget("Roughness")
    player.point(x, y)
    player.send("mousedown", 1)
    for step in (20, 40, 60):
        player.point(x - step, y)
    player.send("mouseup", 1)
    dragged = material.roughness
    player.press("ctrl+z")
    assert dragged < 1 and (material.roughness, material.color) == (1, (0, 0, 1))
    player.use("Undo")
    assert material.color == (1, 0, 0)
    player.press("ctrl+shift+z", "ctrl+y")
    assert (material.roughness, material.color) == (dragged, (0, 0, 1))


def test_unsaved_edits_outlast_reloading_and_quitting(tune, capsys):
    player, entry = tune("room.py"), SceneEntry.of_file(Path("room.py"))
    paint(player, "blue")
    player.use("Lights", "Add here/point")
    tuned, first = picture(player.scene), player.scene
    player.press("F5")
    player.until(lambda: player.scene is not first)
    assert player.scene.find("box").material.color == (1, 0, 0)
    player.press("ctrl+b")
    assert np.abs(picture(player.scene) - tuned).max() <= 1
    player.app.__exit__()
    (draft,) = drafts_of(entry)
    assert str(draft) in capsys.readouterr().err
    assert_alike(draft, first)

    player = tune("room.py")
    player.press("ctrl+b", "ctrl+s")
    assert_alike("room-tuned.py", first)
    assert not drafts_of(entry)


def test_edits_of_what_a_callback_made_are_reported_and_not_written(tune, caplog):
    player = tune("room.py")
    player.scene.add(engine.Box(), engine.Matte("white"), position=(0, 0, 2))
    paint(player, "blue")
    player.press("ctrl+s")
    assert "not saved" in caplog.text and "color" not in Path("room-tuned.py").read_text()


def test_ctrl_s_works_on_a_cyrillic_layout(tune):
    player, letter = tune("room.py"), ord("\N{CYRILLIC SMALL LETTER YERU}")
    pygame.event.post(
        pygame.Event(pygame.KEYDOWN, key=letter, scancode=pygame.KSCAN_S, mod=pygame.KMOD_LCTRL)
    )
    player.frames()
    assert Path("room-tuned.py").exists()


def test_a_save_that_fails_says_why_and_keeps_a_draft(tune, monkeypatch, caplog):
    player = tune("room.py")
    paint(player, "blue")

    def refuse(*_, **__):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(Path, "touch", refuse)
    player.press("ctrl+s")
    (draft,) = drafts_of(SceneEntry.of_file(Path("room.py")))
    assert "Permission denied" in caplog.text and str(draft) in caplog.text


def test_the_ground_and_a_volume_are_saved_as_they_were_tuned(tune):
    save("part.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4")
    player = tune("part.obj")
    player.click(20, 540)
    player.type("Colour", "teal")
    player.press("ctrl+s")
    assert "scene.find('ground').material.color" in Path("part.py").read_text()
    assert_alike("part.py", player.scene)

    save(
        "smoke.py",
        "from engine import Volume\ndef build(scene):\n    scene.add(Volume([[[1]]])).visible = False",
    )
    reopen(player, "smoke.py")
    player.app.inspector.pages.by_title["Object"].show(player.scene.nodes[0], None)
    player.type("Forward", "0.5")
    player.press("ctrl+s")
    assert build_scene(SceneEntry.of_file(Path("smoke-tuned.py"))).nodes[0].shape.anisotropy == 0.5
