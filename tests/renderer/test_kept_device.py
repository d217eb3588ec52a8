"""`engine.render` keeps its device and the scene's buffers, and that never shows in a picture."""

import concurrent.futures
import gc
import multiprocessing
import os
import weakref

import numpy as np
import pytest
from faulty_driver import LOST, FaultyDriver
from numpy.testing import assert_equal
from studio import geodesic, look, scene_under

import engine
from engine import Box, DeviceFault, Matte, Mesh, RaywalkError, Sphere
from engine.renderer import kept
from engine.renderer.outputs import COLOR, OUTPUTS
from engine.scene.view import view_of

OPTIONS = {"size": (32, 20), "spp": 2, "outputs": [COLOR, *OUTPUTS]}


@pytest.fixture(scope="module", autouse=True)
def _no_device_is_left():
    yield
    engine.free_device()


def yard():
    scene, crate = look(scene_under(1), (1, 3, 6)), Box()
    group = scene.add(name="group")
    scene.add(Box((9, 1, 9)), Matte("gray"), position=(0, -1, 0), name="floor")
    scene.add(crate, Matte("tan"), position=(-2, 0.1, 0), name="crate")
    scene.add(crate, Matte("teal"), position=(-1, 0.1, -2), name="child", parent=group)
    scene.add(Mesh(*geodesic(1)), Matte("green"), position=(0.3, 0.6, 0), name="bush")
    scene.add(Sphere(), Matte("red"), position=(2.2, 0, 0), name="ball")
    scene.add_many(Box(0.5), Matte("navy"), positions=[(-1, 0, 2), (1, 0, 2)], name="pair")
    return scene


def edited(scene, edits):
    """Which nodes have ever moved shapes the trees, so it must not depend on when pictures were made."""
    view_of(scene).table.update()
    for edit in edits:
        edit(scene)
        view_of(scene).table.update()
    return scene


def move_far_away(scene):
    for thing in (scene.camera, *(node for node in scene.nodes if node.parent is None)):
        thing.position.x += 1e5


def test_an_unchanged_scene_needs_no_new_device_memory_shader_or_upload(monkeypatch):
    scene = yard()
    first = engine.render(scene, **OPTIONS)
    kept_first = {name: values.copy() for name, values in first.items()}
    engine.render(scene, **OPTIONS)  # the device's other frame gets its buffers
    driver, copied = FaultyDriver(monkeypatch), []
    monkeypatch.setattr("engine.renderer.gpu_scene.uploads._pack", lambda *args: copied.append(args))
    assert_equal(engine.render(scene, **OPTIONS), first)
    scene.camera.position.x += 1
    assert not np.array_equal(engine.render(scene, **OPTIONS)["id"], first["id"])
    assert_equal(first, kept_first)
    assert driver.calls["vkQueueSubmit"] and not copied
    assert not {"vkCreateDevice", "vkAllocateMemory", "vkCreateComputePipelines"} & set(driver.calls)


def assign(name, attribute, value):
    def edit(scene):
        node = next(node for node in scene.nodes if node.name == name)
        owner, _, last = attribute.rpartition(".")
        setattr(getattr(node, owner) if owner else node, last, value)

    return edit


EDITS = [
    assign("crate", "position", (-2, 1, 0)),
    assign("crate", "rotation", (0, 30, 10)),
    assign("ball", "position", (2, 1, 1)),
    assign("bush", "visible", False),
    assign("bush", "visible", True),
    assign("bush", "shape.vertices", geodesic(1)[0] * (0.5, 1, 1)),
    assign("bush", "shape.vertices", geodesic(1)[0] * (1, 0.4, 1)),
    assign("floor", "color", "orange"),
    assign("floor", "material.color", "blue"),
    assign("floor", "material", Matte("pink")),
    assign("floor", "color", None),
    assign("floor", "shape.size", (5, 1, 7)),
    assign("floor", "shape", Box((7, 1, 6))),
    assign("child", "shape.size", 1.4),
    assign("group", "position", (2, 1, 0)),
    assign("group", "visible", False),
    assign("pair", "positions", [(-1, 0.5, 2), (0.5, 0, 2.5)]),
    assign("pair", "scales", [(0, 0, 0), (1, 1, 1)]),
    assign("child", "parent", None),
    assign("floor", "scale", (-1, 1, 1)),
    lambda scene: scene.add(Box(0.8), Matte("gold"), position=(0, 1.5, 1), name="late"),
    lambda scene: next(node for node in scene.nodes if node.name in ("late", "child")).remove(),
    lambda scene: scene.add(Box((0.3, 3, 0.3)), Matte("white"), position=(1.2, 1, 1)),
    lambda scene: setattr(scene, "sky", (0.2, 0.5, 1)),
    move_far_away,
]


@pytest.mark.parametrize("seed", range(4))
def test_edits_between_calls_give_the_picture_of_a_fresh_scene(renderer, seed):
    """One at a time in order, or shuffled, several at a time, and with queries that refit the trees."""
    random, scene, done = np.random.default_rng(seed), yard(), []
    edits = list(random.permutation(EDITS[:-4])) + EDITS[-4:] if seed else EDITS
    engine.render(scene, **OPTIONS)
    for edit in edits:
        edited(scene, [edit])
        done.append(edit)
        if seed and random.random() < 0.3:
            scene.raycast((0, 5, 0), (0, -1, 0))
        if not seed or random.random() < 0.6:
            assert_equal(engine.render(scene, **OPTIONS), renderer.render(edited(yard(), done), **OPTIONS))


def test_what_stands_still_is_not_built_again_while_the_rest_moves():
    scene, trees = yard(), []
    for height in (1, 2, 3):
        assign("crate", "position", (-2, height, 0))(scene)
        engine.render(scene, **OPTIONS)
        trees.append(view_of(scene).tlas.merged)
    assert trees[1] and trees[2] is trees[1]


def test_threads_take_turns(renderer):
    scenes = [yard(), yard()]
    EDITS[0](scenes[1])
    jobs = [(scenes[seed % 2], seed) for seed in range(12)]
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda job: engine.render(job[0], seed=job[1], **OPTIONS), jobs))
    for (scene, seed), outputs in zip(jobs, results, strict=True):
        assert_equal(outputs, renderer.render(scene, seed=seed, **OPTIONS))


def test_a_dropped_scene_is_not_kept():
    engine.render(scene := yard(), **OPTIONS)
    scene = weakref.ref(scene)
    gc.collect()
    assert scene() is None and not kept._kept.renderer.context.scenes


@pytest.mark.parametrize(
    ("progress", "error", "message"),
    [
        (lambda _: 1 / 0, ZeroDivisionError, "zero"),
        (lambda _: engine.render(yard(), (1, 1)), RaywalkError, "engine.render cannot be called from"),
        (lambda _: engine.free_device(), RaywalkError, "engine.free_device cannot be called from"),
    ],
)
def test_a_progress_function_that_fails_does_no_harm(progress, error, message):
    scene = yard()
    expected = engine.render(scene, **OPTIONS)
    with pytest.raises(error, match=message):
        engine.render(scene, progress=progress, **OPTIONS)
    assert_equal(engine.render(scene, **OPTIONS), expected)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"devise": 0}, TypeError, "no argument 'devise'.*'device'"),
        ({"confg": "a.toml"}, TypeError, "no argument 'confg'.*'config'"),
        ({"output": "id"}, TypeError, "no argument 'output'.*'outputs'"),
        ({"size": 256}, ValueError, r"size must be \(width, height\), got 256"),
        ({"size": (4, 4, 3)}, ValueError, r"size must be \(width, height\), got \(4, 4, 3\)"),
    ],
)
def test_a_mistake_is_named_and_keeps_the_device(options, error, message):
    engine.render(scene := yard(), **OPTIONS)
    before = kept._kept.renderer
    with pytest.raises(error, match=message):
        engine.render(scene, **options)
    assert kept._kept.renderer is before


def test_the_call_after_a_fault_takes_a_new_device(monkeypatch):
    expected = engine.render(scene := yard(), **OPTIONS)
    driver = FaultyDriver(monkeypatch)
    driver.fail_once("vkWaitForFences", LOST)
    with pytest.raises(DeviceFault):
        engine.render(scene, **OPTIONS)
    assert driver.calls["vkDestroyDevice"] == 1
    assert_equal(engine.render(scene, **OPTIONS), expected)
    assert driver.calls["vkCreateDevice"] == 1


def test_free_device_frees_it_once_and_leaves_the_pictures(monkeypatch):
    outputs = engine.render(scene := yard(), **OPTIONS)
    driver = FaultyDriver(monkeypatch)
    engine.free_device()
    engine.free_device()
    assert driver.calls["vkDestroyDevice"] == 1
    assert_equal(engine.render(scene, **OPTIONS), outputs)


def test_a_dropped_renderer_frees_its_device(monkeypatch):
    gc.collect()  # what other tests dropped
    dropped, driver = engine.Renderer(), FaultyDriver(monkeypatch)
    assert not driver.calls["vkDestroyDevice"]
    del dropped
    gc.collect()
    assert driver.calls["vkDestroyDevice"] == 1


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_the_device_is_freed_before_a_fork_and_the_child_takes_its_own():
    expected = engine.render(scene := yard(), **OPTIONS)
    context = kept._kept.renderer.context
    child = multiprocessing.get_context("fork").Process(
        target=lambda: assert_equal(engine.render(scene, **OPTIONS), expected), daemon=True
    )
    child.start()
    child.join(120)
    assert context.is_closed and child.exitcode == 0
