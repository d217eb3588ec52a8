"""A scene is whole after edits from several threads, and in a forked child."""

import gc
import multiprocessing
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numba.core.compiler_lock import global_compiler_lock

from engine import Box, HeightField, Matte, Mesh, Scene, Sphere, Texture
from engine.content import checked
from engine.core import jobs, kernels
from engine.scene.graph import node_table

DOWN = (0, -1, 0)
PATIENCE = 60


@pytest.fixture
def _restless_threads():
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(before)


@pytest.mark.usefixtures("_restless_threads")
def test_edits_from_several_threads_are_all_there_in_the_end():
    scene, paint = Scene(), Matte()

    def edit(lane):
        random, kept = np.random.default_rng(lane), []
        for x in range(120):
            if x % 3:
                node = scene.add(Box(0.5), paint, position=(x, 0, lane))
            else:
                node = scene.add_many(Sphere(0.25), paint, positions=[(x, 0, lane)])
            node.position.y += 1
            node.material, node.visible = Matte(), False
            node.visible = True
            kept.append((x, lane, node))
            if random.random() < 0.3:
                kept.pop(random.integers(len(kept)))[2].remove()
        return kept

    with ThreadPoolExecutor(3) as pool:
        editors = [pool.submit(edit, lane) for lane in range(3)]
        while not all(editor.done() for editor in editors):
            scene.overlap_sphere((5, 1, 1), 3)
            assert all(node.shape for node in pickle.loads(pickle.dumps(scene)).nodes)
    kept = [entry for editor in editors for entry in editor.result()]
    hits = scene.raycast([(x, 5, lane) for x, lane, _ in kept], DOWN)
    assert hits.nodes.tolist() == [node for *_, node in kept] and len(scene.nodes) == len(kept)
    assert hits.distances == pytest.approx(3.75)


def test_a_view_that_is_written_during_the_search_for_changes_is_not_missed(monkeypatch):
    scene = Scene()
    node = scene.add()
    spot = node.position
    assert node.world_position.y == 0

    def write_just_after(*args, **options):
        found, spot.y = kernels.spread(*args, **options), 4
        return found

    monkeypatch.setattr(node_table, "spread", write_just_after)
    scene._table.update()
    assert node.world_position.y == 4


@pytest.mark.parametrize("name", ["mesh", "texture", "later texture", "fog", "camera", "lines"])
def test_an_assignment_waits_while_its_scene_is_being_read(name):
    scene, mesh, texture = Scene(), Mesh(np.eye(3)), Texture(np.ones((1, 1)))
    material = scene.add(mesh, Matte(shader_textures=[texture])).material
    material.texture = np.ones((1, 1))
    edit = {
        "mesh": (mesh, "vertices", np.ones((6, 3))),
        "texture": (texture, "rotation", 5),
        "later texture": (material.texture, "rotation", 5),
        "fog": (scene, "fog", 0.1),
        "camera": (scene.camera, "fov", 5),
        "lines": (scene.add_lines(np.eye(3)), "width", 5),
    }[name]
    version, editor = edit[0].version, threading.Thread(target=setattr, args=edit)
    with scene.lock:
        editor.start()
        editor.join(0.05)
        assert edit[0].version == version
    editor.join()
    assert edit[0].version > version


def test_an_edit_reaches_every_scene_that_shares_the_value():
    ball, scenes = Sphere(1), [Scene() for _ in range(5)]
    nodes = [scene.add(ball) for scene in scenes]
    del scenes[0], nodes[0]
    gc.collect()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(setattr, ball, "radius", 2).result()
    assert [scene.raycast((0, 9, 0), DOWN).distance for scene in scenes] == [7] * 4


def hills(scene, height):
    for x in range(3):
        scene.add(HeightField(np.full((40, 40), height + x / 8)), position=(x, 0, 0))
    return scene.raycast((0, 9, 0), DOWN).point.y


def in_a_fork(function):
    context = multiprocessing.get_context("fork")
    answers, theirs = context.Pipe()
    child = context.Process(target=lambda: theirs.send(function()))
    child.start()
    try:
        assert answers.poll(PATIENCE), "the child hangs"
        return answers.recv()
    finally:
        child.kill()
        child.join()


forks = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")


@forks
def test_a_fork_builds_trees_with_threads_of_its_own():
    scene = Scene()
    assert hills(scene, 1) == pytest.approx(1)
    meeting = threading.Barrier(2)

    def meet(*_):
        return meeting.wait(PATIENCE)

    def work():
        return hills(scene, 2), hills(Scene(), 3), sorted(kernels.spread(meet, 0, 2, grain=1))

    if kernels.THREADS > 1:
        kernels.spread(meet, 0, 2, grain=1)
    else:
        meeting = threading.Barrier(1)
    first, second, met = in_a_fork(work)
    assert (first, second) == pytest.approx((2, 3)) and met == list(range(meeting.parties))


@forks
@pytest.mark.parametrize("held", ["scene", "compiler", "values"])
def test_a_fork_finds_no_lock_held_by_a_thread_that_it_lacks(held):
    scene, has_it = Scene(), threading.Event()
    lock = {"scene": scene.lock, "compiler": global_compiler_lock, "values": checked._changing}[held]

    def hold():
        with lock:
            has_it.set()
            threading.Event().wait(0.05)

    def work():
        with lock:
            return hills(scene, 1)

    threading.Thread(target=hold).start()
    has_it.wait()
    assert in_a_fork(work) == pytest.approx(1)


@forks
def test_a_fork_gets_the_tree_that_was_being_built():
    job = jobs.submit(jobs.Lane.TREES, lambda: threading.Event().wait(0.05) or "tree")
    assert in_a_fork(job.result) == "tree"
