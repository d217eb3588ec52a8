"""Copy as Python: every field is edited, and the snippet is run at the end of the same `build`."""

import inspect
from pathlib import Path

import numpy as np
import pytest
from desktop import save

from engine import UniformSky
from engine.app.display import clipboard
from engine.app.inspector.controls.colors import ColorName
from engine.app.inspector.controls.widgets import Number, Switch
from engine.assets.images import write_image
from engine.content.checked import Value
from engine.project.config import SceneEntry
from engine.project.plugins import Overrides, build_scene

# Nothing here is at its default, so that a field which is put back to that must be copied too.
PLUGIN = """
    from engine import *

    def build(scene):
        scene.sky, scene.fog = Sky(10, 20, 3, 2, 5, "red"), Fog(0.001, "red", 3, 0.5)
        scene.camera.mode, scene.camera.speed, scene.camera.aperture = "orbit", 9, 0.1
        scene.exposure, scene.tone_map, scene.bounces = 1, False, 1
        paint = Material("red", thin=True, unlit=True, metallic=1, emission="blue", sheen_color="red")
        scene.add(Box(), paint, color="tan", visible=False)
        scene.add_many(Box(), Emissive("red", strength=3), positions=[(0, 0, 0), (1, 0, 0)], colors="blue")
        scene.add(SpotLight("red", 2, 0.1, (0, -1, 0), 50, 0.5), position=(0, 3, 0))
        scene.add(DirectionalLight("red", 2, (0, -1, 0), 3))
"""


@pytest.fixture
def start(play):
    def opened(**options):
        save("config.toml", "[render]\ndenoise = false")
        save("tuned.py", PLUGIN)
        player = play("tuned.py", size=(340, 120), **options)
        player.app.toggle_inspector()
        return player

    return opened


def widgets(player):
    """Those of the page as it is now. No frame is run, as each edit could need new shaders."""
    inspector = player.app.inspector
    inspector.turn_to(inspector.pages.shown.title)
    inspector.update(0)
    return {name: cell.widget for name, cell in inspector.panel.cells.items()}


def edit_everything(player, text):
    done = set()
    while left := [item for item in widgets(player).items() if item[0] not in done]:
        name, widget = left[0]
        done.add(name)
        if isinstance(widget, Switch) and name not in ("Fog", "Automatic exposure"):
            widget.press(0)
        elif isinstance(widget, ColorName):
            widget.enter("white" if text == "1" else f"{text} 0.25 0.125")
        elif isinstance(widget, Number):
            least = 1 if name == "IOR" else 0
            widget.enter(
                "3" if widget.scale.whole else "0" if name == "Forward" else str(least + float(text))
            )


def state(thing):
    if isinstance(thing, Value):
        names = [
            *inspect.signature(type(thing)).parameters,
            *["position", "rotation"] * hasattr(thing, "fov"),
        ]
        return type(thing), {name: state(getattr(thing, name)) for name in names if name != "image"}
    return np.round(thing, 8).tolist() if isinstance(thing, float | tuple | np.ndarray) else thing


def state_of(scene):
    single, many = (
        ("position", "rotation", "scale", "color", "visible"),
        ("positions", "rotations", "scales", "colors"),
    )
    nodes = [
        [state(getattr(node, name, None)) for name in (*single, *many, "material", "light")]
        for node in scene.nodes
    ]
    return state(scene), state(scene.camera), nodes


def paste(player):
    widgets(player)["Copy as Python"].press(0)
    with Path("tuned.py").open("a") as file:
        file.write(clipboard.paste())
    return build_scene(SceneEntry.of_file(Path("tuned.py")))


@pytest.mark.parametrize("text", ["1", "0.123456789"], ids=["many defaults", "many digits"])
def test_every_field_of_every_page_is_reproduced(start, text):
    player = start()
    inspector, scene = player.app.inspector, player.scene
    box, many, spot, sun = scene.nodes
    places = [
        ("Camera", "Mode/walk"),
        ("Camera", "Projection/orthographic"),
        ("Picture",),
        *[("Lights", "next")] * 4,
        *[("Lights", f"Kind/{kind}") for kind in ("gradient", "uniform")],
        *[(node, index) for node, index in ((box, None), (many, 1), (spot, None), (sun, None))],
    ]
    for where, *buttons in places:
        if isinstance(where, str):
            inspector.turn_to(where)
            for button in buttons:
                widgets(player)[button].press(0)
        else:
            inspector.object.show(where, *buttons)
        edit_everything(player, text)
        assert state_of(paste(player)) == state_of(scene), (where, buttons)
    assert (box.material.thin, box.material.unlit, box.visible) == (False, False, True)
    assert (scene.camera.mode, scene.camera.eye_height) == ("walk", float(text))


def test_survey_coordinates_keep_their_millimetres(start):
    player = start()
    player.scene.camera.position = (500_000.001, 2, 5_400_000.002)
    assert tuple(paste(player).camera.position) == (500_000.001, 2, 5_400_000.002)


def test_a_sky_from_the_command_line_or_a_drop_is_copied_as_such(start):
    player = start(overrides=Overrides(sky=UniformSky("blue")))
    player.app.inspector.turn_to("Lights")
    assert state(paste(player).sky) == state(UniformSky("blue"))

    write_image(file := Path("it's a sky.exr").absolute(), np.ones((4, 8, 3), np.float32))
    player.app.director.current.dropped_sky = file
    player.app.act("reload")
    player.until(lambda: hasattr(player.scene.sky, "image"))
    widgets(player)["Rotation"].enter("30")
    assert paste(player).sky.rotation == 30
