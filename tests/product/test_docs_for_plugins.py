"""The tutorial's code runs and is a game, and the API reference leaves nothing out."""

import ast
import re
from pathlib import Path

import numpy as np
import pytest

import engine
from engine import Scene
from engine.app.rendering import OPTIONS
from engine.renderer.outputs import COLOR, OUTPUTS
from engine.scene.graph.vector import vector

DOCS = Path(__file__).parents[2] / "docs"
STEPS = re.findall(r"```python\n(.*?)```", (DOCS / "tutorial.md").read_text("utf-8"), re.DOTALL)


def tutorial(steps):
    """The scene after some steps, and the variables of its `build`."""
    namespace, scene = {}, Scene()
    exec("\n".join([*STEPS[:steps], "    return locals()"]), namespace)
    return scene, namespace["build"](scene)


@pytest.mark.parametrize("steps", range(1, len(STEPS) + 1))
def test_each_step_of_the_tutorial_runs(steps):
    scene, _ = tutorial(steps)
    scene.advance(0.1)
    assert scene.raycast((9, 5, 9), (0, -1, 0)).distance == pytest.approx(5)


def test_the_tutorials_game_can_be_lost_restarted_and_won():
    scene, game = tutorial(len(STEPS))
    ball, message = game["ball"], game["message"]

    def roll_toward(point, jump=False):
        way = (point - ball.position) * (1, 0, 1)
        scene.advance(1 / 30, move=vector(way / max(way.length, 0.2)), jump=jump)

    for _ in range(100):
        roll_toward(game["spots"][0])
    assert message.text.startswith("Ouch") and game["score"].text.startswith("11 coins")

    assert scene.press("r")
    for _ in range(1500):
        if not (left := np.flatnonzero(game["coins"].scales[:, 0])).size:
            break
        # Against the bar's turn, jumping just before it comes.
        gap = (np.degrees(np.arctan2(ball.position.x, ball.position.z)) - 90 - game["bar"].rotation.y) % 180
        roll_toward(game["spots"][left[-1]], jump=gap < 36)
    assert message.text.startswith("You win")


def test_the_tutorials_slider_and_click():
    scene, game = tutorial(len(STEPS))
    game["sun"].value = 70
    scene.click(scene.raycast((0, 0.6, 7), (0, 0, -1)))
    assert scene.sky.sun_elevation == 70
    assert game["coins"].colors[0].tolist() == [0.2, 0.8, 1]


def test_the_tutorials_tower_topples_with_a_sound_and_its_menu_leads_on():
    scene, game = tutorial(len(STEPS))
    game["ball"].position = (-5, 0.5, 8)
    for _ in range(120):
        scene.advance(1 / 30, move=vector((-1, 0, 0)))
    assert game["crates"].positions[:, 1].max() < 3 and scene._table.sounds.waiting
    scene.press("escape")
    assert scene.paused and all(button.visible for button in game["menu"])
    game["menu"][1].click()
    assert scene._level_wanted.state == {"level": 2}


def test_the_reference_names_everything_public():
    code = " ".join(re.findall(r"`([^`\n]+)`", (DOCS / "api.md").read_text("utf-8")))
    names = set(engine.__all__) - {"Scene"}
    for name in set(engine.__all__) - {"Renderer", "run", "render"}:
        if hasattr(kind := getattr(engine, name), "_names"):
            names |= kind._names()
    internal = {"version", "latest_version", "geometry", "balls", "notice_writes"}
    assert names - internal - set(re.findall(r"\w+", code)) == set()


def test_the_reference_has_each_option_of_render_with_its_default():
    section = (DOCS / "api.md").read_text("utf-8").split("### engine.render\n")[1].split("\n#")[0]
    rows = re.findall(r"^\| `(\w+)` \| `([^`]+)` \|", section, re.MULTILINE)
    assert {name: ast.literal_eval(default) for name, default in rows} == OPTIONS


@pytest.mark.parametrize("page", ["outputs", "formats", "commands"])
def test_the_pages_on_outputs_name_each_in_a_table(page):
    rows = re.findall(r"^\|.*", (DOCS / f"{page}.md").read_text("utf-8"), re.MULTILINE)
    assert {COLOR, *OUTPUTS} <= set(re.findall(r"`(\w+)`", "".join(rows)))
