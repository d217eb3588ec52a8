"""The demo scenes, played without a window."""

import shutil

import numpy as np
import pytest
from thumbnails import NAMES, assert_like_stored, demo, played, thumbnail

import engine
from engine import Emissive, Instances
from engine.project.config import SceneEntry
from engine.project.plugins import build_scene
from engine.renderer.gpu_scene.daylight import daylight
from engine.scene.cameras.walking import Walker
from engine.scene.events.frame import Keys
from engine.scene.graph.vector import vector
from engine.scene.summary import summarize


def named(scene, name):
    return [node for node in scene.nodes if node.name == name]


@pytest.mark.quick
@pytest.mark.parametrize("name", NAMES)
def test_a_demo_replays_alike_and_looks_like_its_thumbnail(renderer, name, tmp_path):
    first, second = played(name), played(name)
    for scene in (first, second):
        scene._table.update()
    np.testing.assert_array_equal(first._table.world, second._table.world)
    picture = thumbnail(renderer, first)
    assert 25 < picture.mean() < 225 and picture.std() > 15
    assert_like_stored(picture, name, tmp_path)


@pytest.mark.parametrize("fault", ["a fifth darker", "turned by a degree", "a wall is missing"])
def test_a_thumbnail_tells_a_wrong_picture(renderer, fault, tmp_path):
    scene = played("cornell")
    if fault == "a fifth darker":
        scene.exposure += np.log2(0.8)
    elif fault == "turned by a degree":
        scene.camera.rotation.y += 1
    else:
        scene.raycast(*scene.camera.ray((12, 13), (48, 27))).node.remove()
    with pytest.raises(AssertionError, match="cornell is off"):
        assert_like_stored(thumbnail(renderer, scene), "cornell", tmp_path)
    assert (tmp_path / "cornell-difference.png").exists()


def test_the_demos_are_as_large_as_they_say():
    assert summarize(demo("atrium"))["triangles"] >= 200_000
    assert 480 <= len(demo("weekend").nodes) <= 500
    swarm = demo("swarm")
    (cubes,) = (node for node in swarm.nodes if isinstance(node, Instances))
    before = cubes.positions.copy()
    swarm.advance(1 / 240)
    assert len(cubes) == 100_000 and (cubes.positions != before).any(axis=1).all()


@pytest.mark.parametrize("lights", [1000, 100_000])
def test_night_has_the_lights_asked_for(lights):
    nodes = demo("night", lights=lights).nodes
    assert lights == sum(
        len(n) for n in nodes if isinstance(n.material, Emissive) and isinstance(n.shape, engine.Sphere)
    )


def test_the_hero_follows_the_ground_and_keys_change_the_fog():
    scene = demo("landscape")
    (hero,), (torch,), (ground,) = (named(scene, name) for name in ("hero", "torch", "ground"))
    start, density = hero.position.copy(), scene.fog.density
    for _ in range(30):
        scene.advance(1 / 30, move=vector((1, 0, 0)), keys=Keys(["f"]))
    assert hero.position.x - start.x == pytest.approx(3.2)
    assert hero.position.y == pytest.approx(
        scene.raycast(np.add(hero.position, (0, 9, 0)), (0, -1, 0), only=ground).point.y
    )
    assert torch.forward.x > 0.95
    assert scene.fog.density == pytest.approx(3 * density)
    scene.advance(1, keys=Keys(["g"]))
    assert scene.fog.density == pytest.approx(density)

    floor = hero.position.y
    heights = [scene.advance(1 / 30, jump=not frame) and hero.position.y for frame in range(30)]
    assert max(heights) > floor + 0.7 and heights[-1] == pytest.approx(floor)


def test_the_maze_can_be_won_on_foot_and_restarted():
    scene = demo("maze")
    walker, camera, orbs = Walker(scene), scene.camera, named(scene, "orb")
    score, banner = scene._labels
    start, seen = camera.position.copy(), set()

    def go(cell):
        for _ in range(3):
            walker.step(
                0.2, np.clip((np.array([3 * cell[0], 1.7, 3 * cell[1]]) - camera.position) / 0.2, -6, 6)
            )
            scene.advance(0.2)
        np.testing.assert_allclose(camera.position[::2], np.multiply(cell, 3), atol=0.01)

    def explore(x, z):
        seen.add((x, z))
        go((x, z))
        for dx, dz in [(1, 0), (0, 1), (-1, 0), (0, -1)]:
            if (x + dx, z + dz) not in seen and not scene.raycast(
                camera.position, (dx, 0, dz), 2, solid_only=True
            ):
                explore(x + dx, z + dz)
                go((x, z))

    explore(0, 0)
    assert len(seen) == 36 and banner.text.startswith("You win") and score.text.startswith("Orbs 5 of 5")

    assert scene.press("r")
    scene.advance(0.5)
    assert not banner.text and score.text.split() == ["Orbs", "0", "of", "5", "0.5", "s"]
    assert all(orb.visible for orb in orbs) and (camera.position == start).all()


def test_the_materials_gallery_switches_its_lighting_and_focuses_on_a_click():
    scene = demo("materials")
    scene.press("h")
    assert isinstance(scene.sky, engine.ImageSky)
    scene.press("n")
    assert scene.fog and named(scene, "night lights")[0].visible
    hit = scene.raycast(
        scene.camera.position, named(scene, "Glass")[0].world_position - scene.camera.position
    )
    scene.click(hit)
    assert scene._labels[0].text == "Glass"
    assert scene.camera.focus_distance == pytest.approx(hit.distance, rel=0.15)


def test_the_prism_throws_its_rainbow_on_the_wall_in_view_and_keys_turn_it():
    scene = demo("prism")
    (prism,), (water,) = named(scene, "prism"), named(scene, "water")

    def landing():
        """Follows the middle of the shaft of sun by Snell's law."""
        ray = np.array(daylight(scene.sky)[1].direction)
        point = prism.world_position - 9 * ray
        for ratio in (1 / prism.material.ior, prism.material.ior):
            hit = scene.raycast(point, ray)
            assert hit.node is prism
            cosine = -ray @ hit.normal
            ray = ratio * ray + (ratio * cosine - np.sqrt(1 - ratio**2 * (1 - cosine**2))) * hit.normal
            point = hit.point + 1e-3 * ray
        return scene.raycast(point, ray).point

    first, ripples = landing(), water.shape.vertices
    sight = first - scene.camera.position
    x, y, depth = scene.camera.intrinsics((160, 90)) @ (sight @ scene.camera.axes * (1, -1, -1))
    assert depth > 0 and 20 < x / depth < 140 and 15 < y / depth < 75
    np.testing.assert_allclose(scene.raycast(scene.camera.position, sight).point, first, atol=1e-3)
    scene.advance(1, keys=Keys(["n"]))
    assert np.linalg.norm(landing() - first) > 0.05 and (water.shape.vertices != ripples).any()


def test_the_cabinets_sliders_reshape_the_fractal_and_thin_the_bubble():
    scene = demo("cabinet")
    bulb, bubble = scene.find("bulb"), scene.find("bubble")
    eyes = bulb.world_position + np.c_[np.linspace(-0.3, 0.3, 20), np.zeros(20), np.ones(20)]
    before = scene.raycast(eyes, (0, 0, -1), only=bulb)
    scene._controls["Mandelbulb's power"].value, scene._controls["Film (nm)"].value = 5, 300
    assert before.found.all() and bubble.material.iridescence_thickness == 300
    assert np.abs(scene.raycast(eyes, (0, 0, -1), only=bulb).distances - before.distances).max() > 0.03


BOUNCING_BALL = '''
"""A gold ball bounces over a sea of cubes."""

import numpy as np
from engine import Box, Frame, Glass, Hit, Matte, Metal, Plane, Scene, Sky, Sphere


def build(scene: Scene) -> None:
    scene.sky = sky = Sky(sun_elevation=35)
    scene.camera.position = (0, 1.7, 6)
    scene.camera.look_at((0, 1, 0))
    scene.add(Plane(size=60), Matte("gray"))
    scene.add(Sphere(radius=1), Glass(ior=1.5), position=(-1.2, 1, 0))
    ball = scene.add(Sphere(radius=1), Metal("gold", roughness=0.1), position=(1.2, 1, 0))
    scene.load("fox.glb", position=(4, 0, 0), scale=0.02)

    xyz = np.random.default_rng(0).uniform((-10, 0, -22), (10, 0, -2), (5000, 3))
    cubes = scene.add_many(Box(size=0.2), Matte("orange"), positions=xyz)
    sun = scene.slider("Sun elevation", 0, 90, value=35)

    @scene.on_frame
    def animate(frame: Frame) -> None:
        ball.position.y = 1 + abs(np.sin(2 * frame.time))
        cubes.positions[:, 1] = 1.2 + np.sin(xyz[:, 0] + frame.time)
        sky.sun_elevation = sun.value

    @cubes.on_click
    def paint(hit: Hit) -> None:
        cubes.colors[hit.index] = (1, 0, 0)
'''


def test_a_plugin_with_a_model_instances_a_slider_and_a_click(renderer, shared, tmp_path):
    shutil.copy(next((shared / "assets/gltf/Fox").rglob("*.glb")), tmp_path / "fox.glb")
    (tmp_path / "bounce.py").write_text(BOUNCING_BALL)
    scene = build_scene(SceneEntry.of_file(tmp_path / "bounce.py"))
    scene._controls["Sun elevation"].value = 60
    scene.advance(np.pi / 4)
    assert scene.sky.sun_elevation == 60
    assert scene.raycast((1.2, 9, 0), (0, -1, 0)).point.y == pytest.approx(3)
    assert 0.8 < scene.raycast((4, 9, 0), (0, -1, 0)).point.y < 1.6  # the fox's back

    (cubes,) = (node for node in scene.nodes if isinstance(node, Instances))
    scene.camera.position = np.add(cubes.positions[7], (0, 2, 0))
    scene.camera.look_at(cubes.positions[7])
    assert scene.click(scene.raycast(*scene.camera.ray((4.5, 4.5), (9, 9))))
    np.testing.assert_allclose(
        renderer.render(scene, size=(33, 33), spp=1, view="albedo")[16, 16], (1, 0, 0), atol=0.01
    )
