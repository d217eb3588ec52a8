"""Points and tubes in pictures. Scenes have both kinds and a sphere, so that they share their kernels."""

import copy

import numpy as np
import pytest
from raster_scenes import agreement
from studio import assert_mean, irradiance, look, scene_under, srgb_decoded

from engine import Box, Emissive, Glass, Matte, Points, Sphere, Tubes, UniformSky
from engine.renderer.live import LiveRenderer
from engine.renderer.raster.settings import RasterSettings
from engine.renderer.settings import Settings

SIZE = (64, 48)
WHITE = Matte("white")


def stage(sky=1.0, eye=(0.3, 0.5, 5)):
    scene = look(scene_under(UniformSky(sky)), eye)
    far = {"position": (0, -9, 0), "material": WHITE}
    scene.add(Sphere(0.01), **far)
    scene.add_points([(1, 0, 0)], **far)
    scene.add_tubes([(2, 0, 0), (3, 0, 0)], **far)
    return scene


def tangle(scene, material=WHITE):
    random = np.random.default_rng(0)
    walks = np.cumsum(random.normal(size=(6, 5, 3)) * 0.4, axis=1) + random.normal(size=(6, 1, 3)) * 0.6
    placing = {"material": material, "rotation": (10, 20, 30), "scale": (1, -1.2, 0.8)}
    return (
        scene.add_tubes(walks, random.uniform(0.03, 0.2, (6, 5)), **placing),
        scene.add_points(random.normal(size=(101, 3)), random.uniform(0.05, 0.2, 101), **placing),
    )


def centre_rays(camera):
    x, y = np.meshgrid(np.arange(SIZE[0]) + 0.5 - SIZE[0] / 2, SIZE[1] / 2 - 0.5 - np.arange(SIZE[1]))
    depth = SIZE[1] / 2 / np.tan(np.radians(camera.fov) / 2)
    return camera.position, np.dstack([x, y, 0 * x - depth]) @ camera.matrix[:3, :3].T


def test_outputs_and_the_raster_view_show_what_rays_find(renderer):
    scene = stage()
    tubes, cloud = tangle(scene)
    for eye in ((0.3, 0.5, 5), (0.9, 0.8, 1.1)):  # then from among them
        look(scene, eye)
        cloud.positions[:, 0] += 0.1
        tubes.radius *= 0.9
        hits = scene.raycast(*centre_rays(scene.camera))
        out = renderer.render(scene, SIZE, 1, outputs=["depth", "normal", "id", "index"])
        ids = np.array([node.id if node else -1 for node in hits.nodes.ravel()]).reshape(out["id"].shape)
        alike = (out["id"] == ids) & (out["index"] == hits.indices)
        assert alike.mean() > 0.998 and all((ids == node.id).mean() > 0.05 for node in (tubes, cloud))
        seen = alike & hits.found
        assert out["depth"][seen] == pytest.approx((hits.points[seen] - eye) @ scene.camera.forward, abs=1e-3)
        assert out["normal"][seen] == pytest.approx(hits.normals[seen], abs=0.01)
        normals = renderer.render(scene, SIZE, raster=RasterSettings("normals", msaa=False))
        assert agreement(normals, np.where(hits.found[..., None], hits.normals / 2 + 0.5, 0), 0.01) > 0.995


def test_colours_and_values_belong_to_their_points_and_blend_along_a_tube(renderer):
    scene = look(stage(), (0, 0, 5), height=2)
    colors = np.array([(255, 0, 0), (10, 200, 90), (30, 30, 30)], np.uint8)
    cloud = scene.add_points([(-1, 0.5, 0), (0, 0.5, 0), (1, 0.5, 0)], 0.3, colors=colors)
    tube = scene.add_tubes([(-1, -0.5, 0), (1, -0.5, 0)], 0.3, colors=[(1, 0, 0), (0, 0, 1)])

    def albedo():
        return renderer.render(scene, (60, 40), 4, outputs=["albedo"])["albedo"]

    assert albedo()[10, 10::20] == pytest.approx(srgb_decoded(colors), abs=1e-3)
    assert albedo()[30, 15:45:10, 2] == pytest.approx([0.1375, 0.3875, 0.6375], abs=0.01)
    cloud.values, cloud.cmap = [0, 5, 10], ["black", "white"]
    cloud.values[0] = 10
    tube.colors = "lime"
    assert albedo()[10, 10::20, 0] == pytest.approx([1, 0, 1], abs=1e-3)
    assert albedo()[30, 30] == pytest.approx([0, 1, 0])


@pytest.mark.parametrize(("size", "distance"), [(1, 5), (1e-3, 5), (1, 3000)])
def test_a_white_tangle_vanishes_in_a_furnace(renderer, size, distance):
    """A ray that met the surface which it left, or got inside, would bring no light."""
    scene = look(stage(), (0, 0, distance * size), fov=np.degrees(2 / distance))
    for node in tangle(scene):
        node.scale *= size
    assert_mean(renderer.render(scene, (24, 24), 16, bounces="auto"), 1)


def test_a_glowing_point_lights_the_floor_in_its_colour(renderer):
    """A ball of radiance L that fills a cone of half-angle a overhead gives pi L sin(a)^2."""
    scene = stage(sky=0)
    scene.add_points([(0, 2, 0)], 1, colors=(1, 0.5, 0), material=Emissive("white", 4))
    assert_mean(irradiance(renderer, scene), np.pi * np.array([1, 0.5, 0]))


def test_a_glass_tube_has_no_walls_at_its_joints(renderer):
    pictures = []
    for count in (2, 41):
        scene = look(stage(), (1.5, 0.5, 3))
        scene.add_tubes(
            np.linspace((-1, 0, 0), (1, 0, 0), count), np.linspace(0.3, 0.5, count), material=Glass()
        )
        scene.add(Sphere(1), Matte("black"), position=(-1, 0, -2))
        pictures.append(renderer.render(scene, (32, 24), 8, bounces=6))
    assert agreement(*pictures, 0.02) > 0.99 and pictures[0].std() > 0.2


def test_motion_vectors_of_arrays_written_in_place_are_those_of_a_moving_node():
    pictures, step = [], np.array([0.12, 0.03, 0])
    with LiveRenderer(SIZE, Settings(target_fps=None, samples=1, bounces=1)) as live:
        live.repeatable = True
        for in_place in (True, False):
            scene = stage()
            nodes = tangle(scene, Matte(0.5))
            for node in nodes:
                node.rotation, node.scale = (0, 0, 0), 1
            for frame in range(8):
                for node in nodes:
                    if in_place or frame < 2:  # the last frame's rows are kept once some have moved
                        node.positions += step
                    else:
                        node.position += step
                live.draw(scene)
                live.finish()
            pictures.append(live.radiance())
    assert agreement(*pictures, 5e-3) > 0.99


def test_after_any_edits_a_live_picture_is_that_of_a_fresh_copy(renderer):
    random, scene = np.random.default_rng(3), stage()
    nodes = list(tangle(scene))

    def shape():
        places = random.normal(size=(random.integers(2, 300), 3))
        return random.choice([Points(places, 0.1), Tubes(places[:9], 0.05), Box(0.7), Sphere(0.5)])

    def scatter(node):
        node.shape.positions[..., :] = random.normal(size=node.shape.positions.shape)

    def lose(node):
        node.shape.positions[:: random.integers(1, 3)] = np.nan

    edits = [
        lambda node: setattr(node, "shape", shape()),
        lambda node: setattr(node, "visible", not node.visible),
        lambda node: (node.remove(), nodes.remove(node), nodes.append(scene.add(shape(), WHITE))),
        *[
            lambda node, edit=edit: hasattr(node.shape, "balls") and edit(node)
            for edit in (scatter, scatter, lose)
        ],
    ]
    settings = Settings(target_fps=None, samples=1, view="normals", denoise=False)
    with LiveRenderer(SIZE, settings) as live:
        for _ in range(12):
            for _ in range(3):
                random.choice(edits)(nodes[random.integers(len(nodes))])
                scene.camera.position.x += 1e-3
                live.draw(scene)
                live.finish()
            fresh = renderer.render(copy.deepcopy(scene), SIZE, 1, view="normals")
            assert agreement(live.radiance(), fresh, 0.02) > 0.995
