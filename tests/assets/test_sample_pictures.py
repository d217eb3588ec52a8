"""The glTF samples that check themselves, read from pictures as a person would read them."""

import numpy as np
import pytest

from engine import ImageSky, Scene
from engine.scene.cameras.framing import open_model

PIXELS = 24


@pytest.fixture
def sample(shared, renderer):
    return lambda name: Sample(renderer, next((shared / "assets/gltf" / name).glob("*.gl*")))


class Sample:
    def __init__(self, renderer, path):
        self.renderer, self.scene = renderer, Scene()
        self.model = self.scene.load(path)
        self.scene.sky, self.scene.camera.projection = 0, "orthographic"

    def square(self, x, y, width, view="albedo", spp=8):
        """What is seen around (x, y) from +Z, `width` across."""
        camera = self.scene.camera
        camera.position, camera.rotation, camera.ortho_height = (x, y, 20), (0, 0, 0), width
        return self.renderer.render(self.scene, (PIXELS, PIXELS), spp, view=view)

    def spot(self, x, y, width=0.01):
        return self.square(x, y, width).mean(axis=(0, 1))

    def centre_of(self, name):
        node = self.model.find(name)
        return (node.world_matrix @ np.append(node.shape.geometry.bounds.mean(axis=0), 1))[:3]


def green(pixels):
    return pixels[..., 1] > 2 * pixels[..., [0, 2]].max(axis=-1) + 0.02


def assert_same_green_mark(tested, passing):
    """The samples' own UVs put the two marks up to a pixel apart."""
    mark = green(passing)
    shifted = [np.roll(green(tested), (down, right), (0, 1)) for down in (-1, 0, 1) for right in (-1, 0, 1)]
    assert mark.mean() > 0.05
    assert max((other & mark).sum() / (other | mark).sum() for other in shifted) > 0.75


def test_each_arrow_points_at_its_target(sample):
    cube = sample("OrientationTest")
    turns = {
        "Z1": (0, 0, 0),
        "Z2": (0, 180, 0),
        "X1": (0, -90, 0),
        "X2": (0, 90, 0),
        "Y1": (90, 0, 0),
        "Y2": (-90, 0, 0),
    }
    for side, turn in turns.items():
        cube.model.rotation = turn
        target = cube.centre_of(f"Target{side}")[:2]
        near_tip = 2.6 * target / np.linalg.norm(target)
        assert cube.spot(*near_tip) == pytest.approx(
            cube.model.find(f"Target{side}").material.color, abs=0.02
        )


def test_texture_coordinates_put_each_chequered_corner_outermost(sample):
    tiles = sample("TextureCoordinateTest")
    colors = {(-1, 1): (0.8, 0.8, 0), (1, 1): (0.8, 0.08, 0), (-1, -1): (0, 0.16, 0.8), (1, -1): (0, 0.8, 0)}
    for (right, up), color in colors.items():
        assert tiles.spot(0.4 * right, 0.4 * up) == pytest.approx(color, abs=0.03)
        outer, *others = (
            tiles.spot(x * right, y * up, 0.14).max() / 0.8
            for x, y in [(1.08, 1.08), (1.08, 0.32), (0.32, 1.08)]
        )
        assert outer < 0.7 and min(others) > 0.9


def test_texture_settings_match_their_sample_passes(sample):
    board = sample("TextureSettingsTest")
    wraps = [f"Texture{wrap}Mesh{axis}" for wrap in ("Clamp", "Repeat", "Mirror") for axis in "ST"]
    for name in ["SingleSidedMesh", "DoubleSidedMesh", *wraps]:
        y = board.centre_of(name)[1]
        assert_same_green_mark(board.square(0.455, y, 0.8), board.square(2.601, y, 0.8))


def test_texture_transforms_show_ticks_and_point_at_them(sample):
    board = sample("TextureTransformTest")
    for x, lit in [(-1.1, [False, True, False]), (0, [False, False, True]), (1.1, [False, True, True])]:
        assert (board.spot(x - 0.35, 0.9) > 0.2).tolist() == lit
    for name, left in [("Rotation", -1.6), ("Scale", -0.5), ("All", 0.6)]:
        corner, tick = np.array([left, -0.05]), board.centre_of(f"{name} - Correct")[:2]
        toward = (corner - tick) / np.linalg.norm(corner - tick)
        assert board.spot(*(tick + 0.19 * toward)).max() < 0.1


def test_negative_scale_keeps_sides_and_normals(sample):
    board = sample("NegativeScaleTest")
    for y in (2.68, 1.52):
        for x in (0.01, 1.9):
            assert_same_green_mark(board.square(x, y, 0.8), board.square(3.83, y, 0.8))
    x, y = np.meshgrid(*[(np.arange(PIXELS) + 0.5) / PIXELS - 0.5] * 2)
    of_a_ball = np.dstack([x, -y, np.sqrt(1 - x * x - y * y)]) / 2 + 0.5
    for place in [(x, y) for x in (1, 3) for y in (-1, -2.25, -3.5)]:
        assert np.abs(board.square(*place, 0.5, "normals") - of_a_ball).mean() < 0.01


def test_alpha_modes_cut_and_fade_at_their_marks(sample):
    panels = sample("AlphaBlendModeTest")
    panels.model.find("Bed").visible = False

    def coverage(x, y):
        return (panels.square(x, y, 0.02, "normals", spp=4)[..., 2]).mean()

    assert coverage(-3, 0.3) > 0.99 and coverage(-3, 1.8) > 0.99
    # The green arrows stand where alpha is 0.25, 0.5 and 0.75.
    for x, alpha, height in [(0, 0.25, 1.49), (1.5, 0.5, 1.07), (3, 0.75, 0.65)]:
        assert coverage(x, height - 0.06) > 0.99 and coverage(x, height + 0.06) < 0.01
        assert coverage(-1.5, height) == pytest.approx(alpha, abs=0.06)


def test_normal_maps_match_the_geometry_beside_them(sample):
    board = sample("NormalTangentTest")
    vertices = board.model.find("NormalTangentTest_low").shape.vertices
    tops = vertices[vertices[:, 2] > vertices[:, 2].max() - 1e-4]
    bumps = [
        top for index, top in enumerate(tops) if not (np.abs(tops[:index] - top).max(axis=1) < 0.1).any()
    ]
    assert len(bumps) == 15
    for x, y, _ in bumps:
        modelled, mapped = board.square(x, y, 0.1, "normals"), board.square(x + 0.32, y, 0.1, "normals")
        assert np.ptp(modelled[..., 0]) > 0.3
        assert np.abs(modelled - mapped).mean() < 0.02


def test_vertex_colors_leave_one_tick_in_each_square(sample):
    board = sample("VertexColorTest")
    for channel, x in enumerate((-0.548, 0, 0.592)):
        tested, passing = board.square(x, 0.34, 0.4), board.square(x, -0.528, 0.4)
        assert passing[..., channel].max() > 0.5
        assert np.abs(tested - passing).mean() < 0.03


def test_every_model_opens_to_a_visible_picture(shared, renderer):
    models = [p for p in (shared / "assets").rglob("*") if p.suffix in (".gltf", ".glb", ".obj", ".ply")]
    assert models
    for path in sorted(models):
        open_model(scene := Scene(), path)
        seen = renderer.render(scene, (32, 24), 1, view="depth")[..., 0] > 0
        picture = renderer.render(scene, (32, 24), 8, display=True)
        assert seen.mean() > 0.02, path
        assert 25 < picture[seen].mean() < 230, path


def test_every_sky_lights_a_picture(shared, renderer):
    for path in sorted((shared / "assets/env").iterdir()):
        scene = Scene()
        scene.sky = ImageSky(path)
        picture = renderer.render(scene, (32, 24), 1)
        assert np.isfinite(picture).all() and picture.std() > 0.01 * picture.mean() > 0, path
