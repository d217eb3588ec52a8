import copy
import pickle

import numpy as np
import pytest
from gltf_files import one_triangle
from numpy.testing import assert_allclose, assert_array_equal

from benchmarks.characters import add_tentacle
from engine import Box, Scene
from engine.content.skinning import Rig
from engine.core import kernels


def vertices(model):
    return model.find("skin").shape.vertices


def crowd(count, seed=0):
    scene, random = Scene(), np.random.default_rng(seed)
    models = [add_tentacle(scene, (3 * index, 0, 0), triangles=128) for index in range(count)]
    for model in models:
        model.play(int(random.integers(2)), speed=random.normal(), loop=random.random() < 0.7)
    return scene, models


def test_each_of_a_crowd_moves_as_it_would_alone():
    scene, models = crowd(150)  # more nodes than a block holds
    for model in models[::7]:
        model.remove()
        models.append(add_tentacle(scene, triangles=128))
    scene.advance(0.4)
    scene.advance(0.9)
    alone = add_tentacle(Scene(), triangles=128)
    for model in (model for model in models if not model.removed):
        alone.play(model.animation)
        alone.seek(model.time)
        assert_array_equal(vertices(model), vertices(alone))
        assert_array_equal(model.find("joint 5").rotation, alone.find("joint 5").rotation)


@pytest.mark.parametrize("seed", range(3))
def test_queries_see_the_pose(seed):
    random, (scene, models) = np.random.default_rng(seed), crowd(4, seed)
    for _ in range(3):
        scene.advance(random.uniform(0, 1))
        plain, model = Scene(), models[random.integers(4)]
        for each in models:
            plain.add(copy.copy(each.find("skin").shape), position=each.position)
        shape = model.find("skin").shape
        assert (shape.box[0] <= shape.vertices).all() and (shape.vertices <= shape.box[1]).all()
        targets = random.choice(shape.vertices, 20) + model.position + random.normal(0, 0.03, (20, 3))
        near = [each.overlap_sphere(targets[0], 0.15)[0].distance for each in (scene, plain)]
        assert near[0] == pytest.approx(near[1], abs=1e-5)
        scene.advance(0)
        eye = random.normal(0, 9, 3)
        ours, theirs = (each.raycast(eye, targets - eye).distances for each in (scene, plain))
        assert np.isfinite(ours).sum() > 5
        assert_allclose(ours, theirs, rtol=1e-5)


def test_the_host_skins_only_what_a_query_comes_near(monkeypatch):
    scene, models = crowd(20)
    scene.add(Box(), position=(0, 9, 0))
    skinned, posed = [], Rig.posed
    monkeypatch.setattr(Rig, "posed", lambda *args: skinned.append(1) or posed(*args))
    scene.advance(0.3)
    assert scene.raycast((0, 9, 5), (0, 0, -1)) and not skinned
    for _ in range(2):
        assert scene.raycast((30, 0.1, 5), (0, 0, -1)).node is models[10].find("skin")
    assert len(skinned) == 1


@pytest.fixture
def mover(tmp_path):
    gltf = one_triangle()
    gltf.animate(0, "translation", [0, 10], [(0, 0, 0), (10, 0, 0)], name="east")
    gltf.animate(0, "translation", [0, 10], [(0, 0, 0), (0, 20, 0)], name="up")
    gltf.animate(0, "rotation", [0, 0.1], [(0, 0.5**0.5, 0, 0.5**0.5)] * 2, name="turned")
    scene, model = gltf.load(tmp_path)
    return scene, model, model.find("thing")


def test_both_clips_run_on_while_one_fades_into_the_other(mover):
    scene, model, thing = mover
    scene.advance(2)
    for elapsed in (0, 0.5, 1, 1.5, 2, 2.5):
        model.play("up", fade=2)
        share = min(elapsed / 2, 1)
        assert_allclose(thing.position, ((1 - share) * (2 + elapsed), share * 2 * elapsed, 0), atol=1e-9)
        scene.advance(0.5)


def test_a_fade_turns_evenly_outlasts_its_clip_and_leaves_the_rest_at_rest(mover):
    scene, model, thing = mover
    model.seek(8)
    model.pause()
    model.play("turned", fade=1, loop=False)
    for share in (0.25, 0.5, 0.75, 1):
        scene.advance(0.25)
        assert_allclose([thing.position.x, thing.rotation.y], [8 * (1 - share), 90 * share], atol=1e-5)
    thing.position.x = 3
    model.play(loop=True)
    scene.advance(0.25)
    assert thing.position.x == 3


def test_a_fade_can_be_paused_or_cut_short_without_a_jump(mover):
    scene, model, thing = mover
    scene.advance(4)
    model.play("turned", fade=1)
    scene.advance(0.5)
    model.pause()
    scene.advance(3)
    model.play("up", fade=1)
    assert_allclose([thing.position.x, thing.rotation.y], [2.25, 45], atol=1e-5)
    scene.advance(1)
    assert_allclose([*thing.position, *thing.rotation], [0, 2, 0, 0, 0, 0], atol=1e-9)
    with pytest.raises(ValueError, match="fade is in seconds"):
        model.play("east", fade=-1)
    assert model.animation == "up"


def test_a_joint_turned_in_a_callback_bends_the_mesh_in_that_frame():
    scene = Scene()
    model = add_tentacle(scene)
    model.stop()
    scene.on_frame(lambda: setattr(model.find("joint 0"), "rotation", (0, 0, -90)))
    scene.advance(0.1)
    assert_allclose(vertices(model)[0], (2, 0, 0), atol=1e-5)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda held: pickle.loads(pickle.dumps(held))])
def test_a_copy_goes_on_by_itself_from_the_middle_of_a_fade(clone):
    scene, models = crowd(3)
    models[1].play("sway")
    weights = models[1].morph_weights()
    models[0].play(1 - models[0].animations.index(models[0].animation), fade=1)
    scene.advance(0.2)
    twin, copies, its_weights = clone((scene, models, weights))
    before = vertices(models[0])
    twin.advance(0.3)
    assert_array_equal(vertices(models[0]), before)
    scene.advance(0.3)
    weights[0] = its_weights[0] = 0.5
    for each in (scene, twin):
        each.advance(0.1)
    for model, its_copy in zip(models, copies, strict=True):
        assert_array_equal(vertices(model), vertices(its_copy))


def test_a_removed_model_keeps_its_pose_and_moves_no_other():
    scene, (gone, _) = crowd(2)
    shape, joint = gone.find("skin").shape, gone.find("joint 2")
    pose = shape.vertices
    gone.remove()
    heir = add_tentacle(scene, triangles=128)
    heir.find("joint 7").remove()
    box = scene.add(Box())
    scene.advance(0.7)
    assert_array_equal(shape.vertices, pose)
    gone.play("swell")
    assert heir.animation == "sway" and joint.removed and not box.rotation.any()


def test_vertices_that_do_not_fit_the_skin_are_refused():
    scene, (model,) = crowd(1)
    shape = model.find("skin").shape
    shape.normals = shape.tangents = shape.uvs = None
    shape.vertices = np.zeros((500, 3))
    with pytest.raises(ValueError, match="give the node a new Mesh"):
        scene.raycast((0, 1, 5), (0, 0, -1))


def test_threads_place_families_that_span_blocks(monkeypatch):
    monkeypatch.setattr(kernels, "THREADS", 4)
    random, scene = np.random.default_rng(0), Scene()
    nodes = [scene.add(position=spot) for spot in random.normal(size=(9000, 3))]
    order = random.permutation(len(nodes))
    for place in range(1, len(order)):
        nodes[order[place]].parent = nodes[order[random.integers(place)]] if place % 3 else None
    for _ in range(2):
        expected = {None: np.zeros(3)}
        for node in (nodes[index] for index in order):
            node.position = random.normal(size=3)
            expected[node] = expected[node.parent] + node.position
        scene._table.update()
        assert_allclose(scene._table.world[[n._row for n in nodes], :, 3], [expected[n] for n in nodes])
