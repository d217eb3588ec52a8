from pathlib import Path

from exchange_files import FACES, POINTS, Z_UP
from mesh_files import text_stl
from numpy.testing import assert_allclose

from engine.project.config import SceneEntry
from engine.project.plugins import build_scene


def test_a_key_stands_a_model_up_and_a_save_keeps_that(play):
    Path("part.stl").write_text(text_stl(POINTS[FACES]))
    player = play("part.stl")
    before = player.scene
    player.press("u")
    player.until(lambda: player.scene is not before)
    assert_allclose(player.scene.find("part.stl").bounds, Z_UP, atol=1e-5)
    player.press("ctrl+s")
    player.until(Path("part.py").exists)
    saved = build_scene(SceneEntry.of_file(Path("part.py")))
    assert_allclose(saved.find("part.stl").bounds, Z_UP, atol=1e-5)
    assert_allclose(saved.camera.position, player.scene.camera.position)
