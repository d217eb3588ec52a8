import numpy as np
import pytest

from engine import Box, Emissive, Matte, PointLight, Scene, Sphere, Vector
from engine.scene.graph.placement import VISIBLE


def local_matrix(node):
    """Scale, roll about Z, pitch about X, yaw about Y, then shift."""
    matrix = np.diag([*node.scale, 1])
    for axis in (2, 0, 1):
        turn, (a, b), angle = np.eye(4), ((axis + 1) % 3, (axis + 2) % 3), np.radians(node.rotation[axis])
        turn[[a, a, b, b], [a, b, a, b]] = np.cos(angle), -np.sin(angle), np.sin(angle), np.cos(angle)
        matrix = turn @ matrix
    matrix[:3, 3] = node.position
    return matrix


def ancestry(node):
    return [*ancestry(node.parent), node] if node else []


def changes(scene, edit):
    scene._table.update()
    tick = scene._table.tick
    edit()
    scene._table.update()
    return scene._table.tick != tick


@pytest.mark.parametrize("seed", range(5))
def test_random_edits_keep_world_matrices_and_visibility_right(seed):
    random, scene = np.random.default_rng(seed), Scene()
    for _ in range(150):
        nodes = scene.nodes or [scene.add()]
        node, other = (nodes[index] for index in random.integers(len(nodes), size=2))
        match random.integers(9):
            case 0 | 1 | 2:
                scene.add(Box(), parent=node, position=random.normal(size=3), scale=random.uniform(0.5, 2, 3))
            case 3:
                node.rotation = random.uniform(-360, 360, 3)
            case 4:
                node.position.y += 1
            case 5:
                node.visible = not node.visible
            case 6 | 7:
                node.parent = None if node in ancestry(other) else other
            case 8:
                node.remove()
        for node in scene.nodes if random.random() < 0.3 else ():
            expected = np.linalg.multi_dot([np.eye(4), *map(local_matrix, ancestry(node))])
            np.testing.assert_allclose(node.world_matrix, expected, atol=1e-9)
            scene._table.update()
            assert np.array_equal(scene._table.world[node._row], node.world_matrix[:3])
            assert bool(scene._table.state[node._row] & VISIBLE) == all(n.visible for n in ancestry(node))


def test_only_a_real_change_counts_as_one():
    scene = Scene()
    node, many = scene.add(Box(), position=(1, 2, 3)), scene.add_many(Box(), positions=np.zeros((5, 3)))
    for name, same, different in [
        ("position", (1, 2, 3), (1, 2, 4)),
        ("visible", 1, 0),
        ("color", None, "red"),
    ]:
        assert not changes(scene, lambda name=name, same=same: setattr(node, name, same))
        assert changes(scene, lambda name=name, different=different: setattr(node, name, different))
    assert not changes(scene, lambda: many.positions.fill(0))
    assert changes(scene, lambda: many.rotations[3].fill(9))


def test_vectors_are_live_and_stay_so_as_the_scene_grows():
    scene = Scene()
    node = scene.add()
    position = node.position
    for _ in range(1100):
        scene.add()
    position.x = 4
    node.position += (0, 3, 0)
    assert node.world_position.tolist() == [4, 3, 0] and position.length == 5
    assert isinstance(position * 2, Vector)


def test_a_removed_node_takes_its_children_and_cannot_touch_its_successor():
    scene = Scene()
    parent = scene.add()
    child = scene.add(Box(), parent=parent)
    scene.remove(parent)
    assert child.removed and scene.nodes == []
    successors = [scene.add(Box()), scene.add(Box())]
    child.position.x, child.visible = 9, False
    assert all(node.visible and not node.world_position.any() for node in successors)


def test_look_at_works_under_a_turned_parent_and_straight_down():
    scene = Scene()
    node = scene.add(position=(0, 1, 0), parent=scene.add(rotation=(20, 70, 10), scale=2))
    for way in [(0.6, 0, 0.8), (0, -1, 0)]:
        node.look_at(node.world_position + way)
        np.testing.assert_allclose(node.forward, way, atol=1e-9)


def test_instances_follow_their_materials_colour_until_given_one():
    scene, paint = Scene(), Matte("red")
    many = scene.add_many(Sphere(), paint, positions=np.zeros((2, 3)), scales=[2, 3])
    many.colors[1] = (0, 1, 0)
    paint.color = "blue"
    scene._table.update()
    assert many.colors.tolist() == [[0, 0, 1], [0, 1, 0]]
    assert many.scales.tolist() == [[2] * 3, [3] * 3]


def test_a_node_holds_a_shape_or_a_light():
    scene = Scene()
    lamp = scene.add(light := PointLight(), name="lamp", parent=(group := scene.add()))
    assert group.find("lamp") is lamp and (lamp.light, lamp.shape) == (light, None)
    with pytest.raises(KeyError, match="did you mean 'lamp'"):
        group.find("lmap")
    with pytest.raises(ValueError, match="below itself"):
        group.parent = lamp


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda scene: scene.add(Box(), postion=(0, 0, 0)), "did you mean 'position'"),
        (lambda scene: scene.add(Box(), position=(0, 0)), "three numbers"),
        (lambda scene: scene.add(Box(), "red"), "expected a material"),
        (lambda scene: scene.add(Box, Matte()), "expected a shape"),
        (lambda scene: scene.add(Box(), parent=Scene().add()), "same scene"),
        (lambda scene: scene.add_many(Box(), positions=np.zeros((4, 2))), r"\(n, 3\)"),
        (lambda scene: scene.add_many(Box(), positions=np.zeros((4, 3)), colors=np.zeros((5, 3))), "colors"),
        (lambda scene: setattr(scene, "exposur", 1), "did you mean 'exposure'"),
    ],
)
def test_a_mistake_is_named_and_leaves_the_scene_as_it_was(mistake, message):
    scene = Scene()
    with pytest.raises((TypeError, ValueError, AttributeError), match=message):
        mistake(scene)
    assert scene.nodes == [] and not scene._table.contents.items and not scene._table.materials.items


def test_a_position_first_read_long_after_the_node_came_to_rest_can_still_be_written():
    scene = Scene()
    node = scene.add(Box(), position=(1, 2, 3))
    for _ in range(3):
        assert tuple(node.world_position) == (1, 2, 3)
    held = node.position
    for height in (5, 5, 6):
        held.y = height
        assert tuple(node.world_position) == (1, height, 3)


def test_byte_colours_are_refused_on_surfaces_but_lights_may_pass_one():
    scene = Scene()
    with pytest.raises(ValueError, match="0-255"):
        scene.add(Box(), color=(255, 128, 0))
    with pytest.raises(ValueError, match="0-255"):
        scene.add_many(Box(), positions=[(0, 0, 0)], colors=[(0, 200, 100)])
    assert not scene.nodes
    assert scene.add(Box(), Emissive(), color=(9, 4, 0)).color == (9, 4, 0)


def test_rotations_are_exact_to_the_last_digits_after_many_turns():
    scene, degrees = Scene(), np.random.default_rng(0).uniform(-1, 1, 2000) * np.geomspace(1e-9, 1e5, 2000)
    degrees[:17] = np.arange(-8, 9) * 45
    spokes = scene.add_many(Box(), positions=np.zeros((2000, 3)), rotations=degrees[:, None] * (0, 0, 1))
    scene._table.update()
    x, y = scene._table.world[spokes._content_rows, :2, 0].T
    assert (np.abs(x + 1j * y - np.exp(1j * np.radians(degrees))) < 1e-15 * (4 + abs(degrees) / 20)).all()
