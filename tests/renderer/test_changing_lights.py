"""Lights and lines that come, go and move, in the tables that follow them from frame to frame."""

import copy

import numpy as np
import pytest
from studio import assert_mean, irradiance, look, scene_under

from engine import Box, Capsule, Emissive, Glass, Matte, Plane, PointLight, Sphere, SpotLight
from engine.accel.bvh.lights import EmitterFlag
from engine.renderer.gpu_scene import emitters, light_tree
from engine.renderer.gpu_scene.tables import SceneTables
from engine.renderer.live import LiveRenderer
from engine.renderer.raster.segments import SegmentList
from engine.renderer.settings import Settings
from engine.scene.view import view_of


def follower(scene):
    tables = SceneTables(view_of(scene), 1 << 20)

    def update():
        tables.update(scene, False, True, None)
        return tables

    return update


def add_light(scene, random):
    spot, power = random.uniform((-2, 1, -2), (2, 3, 2)), random.uniform(1, 5)
    kind = random.integers(5)
    if kind < 2:
        return scene.add((PointLight, SpotLight)[kind]("white", power / 50), position=spot)
    shape = (Sphere(0.1), Box(0.2), Capsule(0.1, 0.4, 8))[kind - 2]
    return scene.add(shape, Emissive("white", power), position=spot, rotation=random.uniform(0, 90, 3))


def churn(scene, nodes, random):
    node = nodes[random.integers(len(nodes))]
    match random.integers(6):
        case 0 | 1:
            nodes.append(add_light(scene, random))
        case 2 if len(nodes) > 1:
            nodes.remove(node)
            node.remove()
            nodes += [add_light(scene, random)][: random.integers(2)] if len(nodes) > 9 else []
        case 3:
            node.visible = not node.visible
        case 4 if node.material:
            node.material.strength = random.choice([0, 3])
        case _:
            for each in nodes[:: random.integers(1, 4)]:
                each.position.x += random.normal(0, 0.2)


def leaves_below(tables, node):
    nodes, link = tables.emitters.nodes.data, int(tables.emitters.nodes.data["link"][node])
    if link < 0:
        assert tables.emitters.emitters.data["node"][~link] == node
        return [~link] if nodes["power"][node] else []
    assert link % 2 == 0 and (nodes["parent"][link : link + 2] == node).all()
    assert nodes["power"][node] == pytest.approx(nodes["power"][link : link + 2].sum(), rel=1e-5)
    return leaves_below(tables, link) + leaves_below(tables, link + 1)


@pytest.mark.parametrize("seed", range(6))
def test_the_tree_holds_just_what_shines(monkeypatch, seed):
    monkeypatch.setattr(emitters, "MOST_MOVING", 100)
    monkeypatch.setattr(emitters, "MOST_RECENT", 200)
    random, scene = np.random.default_rng(seed), scene_under()
    nodes, update = [add_light(scene, random) for _ in range(1 + 3 * seed)], follower(scene)
    for _ in range(60):
        churn(scene, nodes, random)
        tables = update()
        lit = [node for node in scene.nodes if node.visible and (node.light or node.material.strength)]
        leaves = np.array(leaves_below(tables, 0) if lit else [], int)
        assert len(leaves) == tables.emitters.count
        found = tables.emitters.emitters.data[leaves]
        assert set(found["row"]) == {node._row for node in lit}
        assert (tables.instances.data["first_emitter"][found["row"]] <= leaves).all()
        split = found["kind"] & EmitterFlag.WHOLE == 0
        assert (tables.instances.data["first_emitter"][found["row"]] + found["face"] == leaves)[split].all()
        assert tables.emitters.has_surfaces == any(node.shape for node in lit)


@pytest.fixture
def all_whole(monkeypatch):
    monkeypatch.setattr(emitters, "MOST_COPIED", 0)
    monkeypatch.setattr(emitters, "MANY_COPIES", 1)


@pytest.mark.parametrize("scale", [(1, 1, 1), (-2, 0.25, 0.5)])
def test_a_whole_box_lights_as_its_underside_must(renderer, all_whole, scale):
    scene = scene_under()
    scene.add(Box((1, 0.4, 2)), Emissive("white", 3), position=(0, 1 + 0.2 * scale[1], 0), scale=scale)
    a, b = abs(scale[0]) / 2, scale[2]  # the form factor of a rectangle, from below its middle
    quarters = sum(x / np.hypot(1, x) * np.arctan(y / np.hypot(1, x)) for x, y in ((a, b), (b, a)))
    assert_mean(irradiance(renderer, scene, spp=1024), 3 * 2 * quarters)
    assert renderer.context.scene(scene).tables.emitters.count == 1


def test_whole_meshes_send_the_same_light_through_glass(renderer, monkeypatch):
    def means(seed):
        scene = look(scene_under(), (0, 0.5, 2), fov=30)
        scene.add(Plane(4), Matte("white"))
        scene.add(Sphere(0.4), Glass(), position=(0, 0.9, 0))
        checks = np.kron(np.eye(2), np.full((4, 4), 255)).astype(np.uint8)[..., None].repeat(3, 2)
        scene.add(Capsule(0.1, 0.5, 8), Emissive("white", 50, texture=checks), position=(0, 2.5, 0))
        return renderer.render(scene, (16, 16), 256, bounces=4, seed=seed).mean()

    split = np.mean([means(seed) for seed in range(2)])
    monkeypatch.setattr(emitters, "MOST_COPIED", 0)
    monkeypatch.setattr(emitters, "MANY_COPIES", 1)
    assert np.mean([means(seed) for seed in range(2)]) == pytest.approx(split, rel=0.03)


def test_after_many_changes_the_light_is_that_of_a_fresh_scene(renderer, monkeypatch):
    monkeypatch.setattr(emitters, "MOST_MOVING", 100)
    random, scene = np.random.default_rng(1), look(scene_under(), (0, 0.8, 0.5), fov=60)
    nodes = [add_light(scene, random) for _ in range(12)]
    scene.add(Plane(9), Matte("white"))
    with LiveRenderer((16, 16), Settings(target_fps=None, samples=256, bounces=1, denoise=False)) as live:
        for _ in range(15):
            churn(scene, nodes, random)
            live.context.scene(scene).update(scene)
        live.draw(scene)
        live.finish()
        ours = live.radiance().mean()
        assert (live.context.scene(scene).tables.emitters.records["kind"] & EmitterFlag.WHOLE).any()
    assert ours == pytest.approx(
        renderer.render(copy.deepcopy(scene), (16, 16), 256, bounces=1).mean(), 0.015
    )


def test_a_spark_among_many_lamps_rewrites_little(monkeypatch):
    scene, random = scene_under(), np.random.default_rng(0)
    scene.add_many(Sphere(0.01), Emissive("white"), positions=random.uniform(-9, 9, (5000, 3)))
    update, built, build = follower(scene), [], light_tree.build_links
    tables = update().emitters
    monkeypatch.setattr(light_tree, "build_links", lambda boxes: built.append(len(boxes)) or build(boxes))
    version = tables.nodes.version
    for _ in range(3):
        add_light(scene, random)
        update()
    assert built and max(built) < 300
    assert np.diff(tables.nodes.changed_since(version)).sum() < 1000


@pytest.mark.parametrize("seed", range(4))
def test_lines_keep_their_order_through_any_change(seed):
    random, scene, listed, every = np.random.default_rng(seed), scene_under(), SegmentList(), []

    def points():
        return random.normal(size=(random.integers(9), *[(3,), (2, 3)][random.integers(2)]))

    for _ in range(80):
        for _ in range(random.integers(1, 4)):
            lines = every[random.integers(len(every))] if every else None
            match random.integers(5) if lines else 0:
                case 0 | 1:
                    every.append(scene.add_lines(points(), random.random(3).tolist()))
                case 2:
                    every.remove(lines)
                    lines.remove()
                case 3:
                    lines.visible = not lines.visible
                case _:
                    lines.points = points()
        listed.follow(view_of(scene))
        drawn = listed.segments.data[: listed.count]
        drawn = drawn[drawn["width"] > 0]
        shown = [lines for lines in every if lines.visible]
        ends = np.concatenate([np.zeros((0, 2, 3)), *(lines.segments for lines in shown)]).astype("f4")
        assert np.array_equal(np.stack([drawn["start"], drawn["end"]], axis=1), ends)
        assert np.array_equal(drawn["color"].ravel(), [x for s in shown for x in s.segment_colors.ravel()])
        assert np.array_equal(
            listed.bounds.ravel(), np.ravel([ends.min((0, 1)), ends.max((0, 1))] if ends.size else [])
        )


def test_one_changed_line_of_many_rewrites_one_page():
    scene, listed = scene_under(), SegmentList()
    every = [scene.add_lines([(x, 0, 0), (x, 1, 0)]) for x in range(1000)]
    listed.follow(view_of(scene))
    version, every[500].points = listed.segments.version, [(0, 0, 0), (1, 1, 1)]
    listed.follow(view_of(scene))
    assert np.diff(listed.segments.changed_since(version)).sum() == 64
