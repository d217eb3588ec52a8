import itertools
import subprocess
import sys

import numpy as np
import PIL.Image
import pytest

import engine
from engine import Box, Scene, Sphere
from engine.app.inspector.controls.widgets import Scale
from engine.cli import main
from engine.core.errors import RaywalkError
from engine.core.names import join_for_shell
from engine.project.config import load_config
from engine.project.plugins import build_scene
from engine.scene.cameras import orbit


@pytest.mark.parametrize("seed", range(20))
def test_a_framed_box_fills_the_picture_and_orbiting_keeps_it_central(seed):
    random, scene = np.random.default_rng(seed), Scene()
    size, camera, aspect = 10.0 ** random.integers(-4, 5), scene.camera, random.uniform(0.4, 2.5)
    camera.rotation, camera.fov = random.uniform(-90, 90, 3), random.uniform(10, 100)
    camera.projection = ("perspective", "orthographic")[seed % 2]
    node = scene.add(Box(size=size), position=random.normal(size=3) * size, scale=random.uniform(-2, 2, 3))
    scene.add(Sphere(radius=size))
    orbit.frame(camera, orbit.box_around(scene, node), aspect)

    corners = node.position + np.array(list(itertools.product((-0.5, 0.5), repeat=3))) * size * node.scale
    x, y, z = ((corners - camera.position) @ camera.axes).T
    half_height = camera.view_height / 2 if seed % 2 else -z * np.tan(np.radians(camera.fov) / 2)
    assert z.max() < 0 and 0.6 < (np.maximum(np.abs(x) / aspect, np.abs(y)) / half_height).max() < 1

    for _ in range(10):
        orbit.circle(camera, *random.uniform(-200, 200, 2))
        orbit.dolly(camera, random.uniform(0.5, 2))
    np.testing.assert_allclose(orbit.pivot_of(camera), node.position, atol=1e-9 * size)
    assert abs(camera.rotation.x) <= 90


def test_a_dragged_number_stays_in_range_and_can_leave_zero():
    for scale in (Scale(0, 1), Scale(0, 1e30, relative=0.1), Scale(0, 256, step=0.08, whole=True)):
        values = [scale.dragged(0, units) for units in (-1e6, 0, 20, 100, 1e6)]
        assert values[:2] == [0, 0] and 0 < values[2] < values[3] < values[4] == scale.high


def test_a_shell_passes_any_name_on_as_text(tmp_path):
    random = np.random.default_rng(0)
    names = ["".join(random.choice(list("ab '\"$`\\;&|*~#!()<>\xe9"), 8)) for _ in range(50)]
    command = join_for_shell([sys.executable, "-c", "import sys; print(*sys.argv[1:], sep=chr(10))", *names])
    assert subprocess.check_output(command, shell=True, cwd=tmp_path, text=True).splitlines() == names


def test_names_for_the_shells_of_windows():
    words = ["raywalk", "C:\\my models\\a&b.glb", "--eye=-1,2,3"]
    assert join_for_shell(words, windows=True) == 'raywalk "C:\\my models\\a&b.glb" "--eye=-1,2,3"'
    for name, windows in (("%TEMP%.glb", True), ("$(a).glb", True), ("a\x1b[201~.glb", False)):
        with pytest.raises(RaywalkError, match="safely"):
            join_for_shell([name], windows)


@pytest.mark.parametrize(
    ("words", "shading"),
    [
        ("cornell --raster", "solid"),
        ("--raster cornell", "solid"),
        ("cornell --raster Wireframe", "wireframe"),
        ("cornell --raster --view normals", "normals"),
        ("cornell --raster lit --live", "lit"),
    ],
)
def test_render_rasterizes(tmp_path, words, shading):
    assert main(["render", "-o", str(tmp_path / "a.png"), "--size", "48x36", *words.split()]) == 0
    expected = engine.render(
        build_scene(load_config().find_scene("cornell")), (48, 36), raster=shading, display=True
    )
    with PIL.Image.open(tmp_path / "a.png") as picture:
        np.testing.assert_allclose(np.asarray(picture, int), expected, atol=1)
    assert expected.std() > 5


@pytest.mark.parametrize(
    ("words", "message"), [("--raster wirefram", "wireframe"), ("--raster --light direct", "no rays")]
)
def test_render_explains_what_raster_cannot_do(tmp_path, capsys, words, message):
    assert main(["render", "cornell", "-o", str(tmp_path / "a.png"), *words.split()]) == 1
    assert message in capsys.readouterr().err
