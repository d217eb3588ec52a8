"""A copy of a scene behaves as the original does and shares nothing with it, or is refused by name."""

import copy
import functools
import pickle
import subprocess
import sys
import threading

import numpy as np
import pytest
from brute_force import random_scene
from gltf_files import everything, shaped_nodes, world_vertices

from engine import Box, Matte, Mesh, Scene, Sphere, render
from engine.core.locations import PACKAGE
from engine.scene.view import view_of


def pickled(thing, protocol=pickle.DEFAULT_PROTOCOL):
    return pickle.loads(pickle.dumps(thing, protocol))


def out_of_band(thing):
    buffers = []
    head = pickle.dumps(thing, 5, buffer_callback=buffers.append)
    return pickle.loads(head, buffers=[bytes(buffer) for buffer in buffers])


@pytest.fixture(params=[copy.deepcopy, pickled, out_of_band])
def duplicate(request):
    return request.param


def height_at(scene, x=0):
    hit = scene.raycast((x, 100, 0), (0, -1, 0))
    return hit and round(hit.point.y, 4)


def test_every_kind_of_edit_reaches_the_copy_and_not_the_original(duplicate):
    scene = Scene()
    scene.add(Box(2), Matte("red")).position.y += 0
    scene.add_many(Sphere(1), positions=[(10, 0, 0), (20, 0, 0)])
    scene.add(Mesh([(29, 0, -1), (29, 0, 1), (32, 0, 0)]))
    assert [height_at(scene, x) for x in (0, 10, 20, 30)] == [1, 1, 1, 0]

    twin = duplicate(scene)
    box, balls, sheet = twin.nodes
    assert [height_at(twin, x) for x in (0, 10, 20, 30)] == [1, 1, 1, 0]
    box.position.y += 5
    box.shape.size = 4
    balls.positions[1, 1] = 3
    balls.shape.radius = 2
    sheet.shape.vertices = sheet.shape.vertices + np.array([0, 9, 0])
    assert twin.add(box.shape, box.material, position=(40, 0, 0)).id == 3
    assert [height_at(twin, x) for x in (0, 10, 20, 30, 40)] == [7, 2, 5, 9, 2]
    box.remove()
    assert height_at(twin) is None
    assert [height_at(scene, x) for x in (0, 10, 20, 30, 40)] == [1, 1, 1, 0, None]
    with pytest.raises(ValueError, match="read-only"):
        duplicate(scene).nodes[2].shape.vertices[0] = 0


@pytest.mark.parametrize("seed", range(3))
def test_a_random_scene_and_its_copy_answer_alike_through_the_same_edits(duplicate, seed):
    scene = random_scene(np.random.default_rng(seed))
    scene.nodes[-1].remove()
    answers = []
    for each in (duplicate(scene), scene):
        random = np.random.default_rng(seed)
        for node in each.nodes[::2]:
            node.rotation.y += random.uniform(0, 90)
        each.add(Box(), parent=each.nodes[0])
        hits = each.raycast(random.normal(size=(500, 3)) * 3, random.normal(size=(500, 3)))
        answers.append([hit and (hit.node.id, hit.index, round(hit.distance, 3)) for hit in hits])
    assert answers[0] == answers[1] and any(answers[0])


def test_a_scene_that_has_been_rendered_gives_its_copy_the_same_picture():
    scene = random_scene(np.random.default_rng(0))
    scene.add(Box(3), Matte(texture=np.random.default_rng(0).random((4, 4, 3))))
    picture = functools.partial(render, size=(16, 16), spp=1, view="albedo")
    first, twin = picture(scene), pickled(scene)
    assert np.array_equal(picture(twin), first)
    twin.nodes[-1].material.texture.offset = 0.5
    assert not np.array_equal(picture(twin), first)


def test_views_and_handles_that_come_along_stay_live(duplicate):
    scene = Scene()
    box, balls, gone = scene.add(Box(2)), scene.add_many(Sphere(1), positions=[(10, 0, 0)]), scene.add()
    box.data["spot"], stale = box.position, gone.position
    gone.remove()
    places, box, twin, scale, stale, gone = duplicate((balls.positions, box, scene, box.scale, stale, gone))
    new = twin.add(Box(2), position=(20, 0, 0))
    box.data["spot"].y, scale.y, stale.y, gone.position.y = 5, 2, 50, 50
    assert (height_at(twin), height_at(twin, 20), new.position.y, gone.removed) == (7, 1, 0, True)
    if places.flags.writeable:
        places[0, 1] = 3
        assert height_at(twin, 10) == 4


def test_colours_that_come_along_stay_live_and_take_bytes(duplicate):
    balls = Scene().add_many(Sphere(), positions=np.eye(3))
    its_balls, colors = duplicate((balls, balls.colors))
    colors[0] = np.array([255, 0, 0], np.uint8)
    its_balls._table.update()
    assert its_balls._table.color[its_balls._content_rows][0].tolist() == [1, 0, 0]


def test_a_view_alone_is_a_few_numbers(duplicate):
    node = Scene().add(position=(1, 2, 3))
    kept = duplicate(node.position)
    kept.x = 9
    assert (kept.tolist(), node.position.x) == ([9, 2, 3], 1) and len(pickle.dumps(node.position)) < 250


def test_the_deepest_nesting_and_long_chains_of_data(duplicate):
    scene, node = Scene(), None
    for _ in range(999):
        node = scene.add(parent=node, position=(0, 1, 0))
        (node.parent or node).data["next"] = node
    assert duplicate(node).world_position.y == 999


def test_a_model_goes_on_playing(duplicate, tmp_path):
    scene, model = everything().load(tmp_path)
    scene.advance(0.2)
    twin, its_model = duplicate((scene, model))
    before = [world_vertices(node) for node in shaped_nodes(model)]
    twin.advance(0.3)
    assert model.time == 0.2 and its_model.time == pytest.approx(0.5)
    scene.advance(0.3)
    poses = [[world_vertices(node) for node in shaped_nodes(each)] for each in (model, its_model)]
    assert all(map(np.array_equal, *poses, strict=False)) and not all(
        map(np.array_equal, before, poses[0], strict=False)
    )
    its_model.remove()
    assert not twin.nodes and not twin._handlers["frame"] and scene._handlers["frame"]


class Lift:
    def __init__(self, scene):
        self.spot, self.clicks = (cage := scene.add(Box(2))).position, 0
        self.label, self.speed = scene.hud(), scene.slider("speed", 0, 9, 1)
        scene.on_frame(self.rise)
        cage.on_click(self.count)
        self.speed.on_change(functools.partial(show, self.label))

    def rise(self, frame):
        self.spot.y += self.speed.value * frame.dt

    def count(self):
        self.clicks += 1


def show(label, value):
    label.text = value


def test_callbacks_widgets_lines_and_the_camera_belong_to_the_copy(duplicate):
    scene = Scene()
    lift, switch, lines = Lift(scene), scene.toggle("lamp", key="l"), scene.add_lines(np.eye(3))
    scene.camera.follow(scene.nodes[0])
    scene.fog = 0.5
    scene.advance(1)
    twin, its_lift, its_switch, its_lines = duplicate((scene, lift, switch, lines))
    its_lift.speed.value = 3
    twin.advance(1)
    twin.press("l")
    twin.click(twin.raycast((0, 9, 0), (0, -1, 0)))
    twin.camera.position.x = 7
    its_lines.remove()
    assert twin.camera.target is twin.nodes[0] and twin.fog.density == 0.5

    def facts(scene, lift, switch):
        shown = (lift.label.text, lift.clicks, switch.value, len(view_of(scene).lines))
        return (scene.time, height_at(scene), scene.camera.position.x, *shown)

    assert facts(twin, its_lift, its_switch) == (2, 5, 7, "3.0", 1, True, 0)
    assert facts(scene, lift, switch) == (1, 2, 0, "", 0, False, 1)


WORLD = {}


def nudge():
    WORLD["spot"].y += 1


def nudge_twice():
    nudge(), nudge()


class Holder:
    def __init__(self, held):
        self.held = held

    def step(self):
        return self.held


@pytest.mark.parametrize("event", ["frame", "key", "node", "slider"])
def test_a_callback_that_cannot_come_along_is_named(duplicate, event, monkeypatch):
    def spin():
        box.rotation.y += 1

    for make, cause in [
        (lambda _: spin, r"<locals>.spin \(.*test_copies.py:\d+\)"),
        (lambda _: nudge_twice, "nudge_twice.*through 'nudge'"),
        (lambda _: Holder(threading.Lock()).step, "Holder.step.*lock"),
        (lambda many: Holder(many.positions[:, 1]).step, "Holder.step.*slice"),
    ]:
        scene = Scene()
        box = scene.add_many(Box(), positions=np.eye(3))
        monkeypatch.setitem(WORLD, "spot", box.position)
        listen = {"frame": scene.on_frame, "key": scene.on_key, "node": box.on_click}.get(event)
        (listen or scene.slider("x").on_change)(make(box))
        with pytest.raises(pickle.PicklingError, match=cause):
            duplicate(scene)


def test_cloudpickle_brings_a_closure_along():
    cloudpickle, scene = pytest.importorskip("cloudpickle"), Scene()
    box = scene.add(Box(2))
    spot = box.position

    @scene.on_frame
    def rise():
        spot.y += np.sqrt(4)

    twin = pickle.loads(cloudpickle.dumps(scene))
    twin.advance()
    assert (height_at(twin), height_at(scene)) == (3, 1)


def test_another_process_notices_edits_whatever_their_versions():
    """Each process counts edits from 0, so there one of them gets the number of this one's last."""
    scene = Scene()
    scene.add(Sphere(1))
    code = f"""if True:
        import itertools, pickle, sys
        from engine.content import checked
        scene = pickle.load(sys.stdin.buffer)
        scene.raycast((0, 9, 0), (0, -1, 0))
        checked._ticks = itertools.count({scene.nodes[0].shape.version})
        scene.nodes[0].shape.radius = 3
        print(scene.raycast((0, 9, 0), (0, -1, 0)).distance)"""
    told = subprocess.check_output(
        [sys.executable, "-c", code], input=pickle.dumps(scene), cwd=PACKAGE.parent
    )
    assert float(told) == pytest.approx(6)
