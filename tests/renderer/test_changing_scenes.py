"""A scene that is changed while it is drawn looks like the same scene built fresh."""

import time

import numpy as np
import pytest

from engine import (
    Box,
    Emissive,
    HeightField,
    Instances,
    Matte,
    Plane,
    PointLight,
    Scene,
    Sphere,
    Texture,
    Torus,
)
from engine.accel import stored_trees
from engine.accel import tlas as spatial
from engine.gpu.commands import Commands
from engine.renderer.live import LiveRenderer
from engine.renderer.settings import Settings

SIZE = (48, 32)


@pytest.fixture(scope="module")
def live():
    with LiveRenderer(SIZE, Settings(target_fps=None, denoise=False), byte_order="RGBA") as renderer:
        yield renderer


def picture(live, scene, view, samples=192):
    live.settings.view, live.settings.samples, live.settings.bounces = view, samples, 1
    live.draw(scene)
    return live.finish().pixels[..., :3] / 255


def empty_scene():
    scene = Scene()
    scene.sky, scene.tone_map = 0.1, False
    scene.camera.position = (0, 5, 7)
    scene.camera.look_at((0, 0, 0))
    return scene


def copy_of(scene):
    fresh, made = empty_scene(), {}
    for root in (node for node in scene.nodes if node.parent is None):
        for node in root.walk():
            shared = {"parent": made.get(node.parent), "visible": node.visible}
            if isinstance(node, Instances):
                arrays = {
                    name: getattr(node, name) for name in ("positions", "rotations", "scales", "colors")
                }
                new = fresh.add_many(node.shape, node.material, **arrays, **shared)
            else:
                new = fresh.add(node.shape or node.light, node.material, color=node.color, **shared)
            new.position, new.rotation, new.scale, made[node] = node.position, node.rotation, node.scale, new
    return fresh


class Editor:
    def __init__(self, seed):
        self.random, self.scene = np.random.default_rng(seed), empty_scene()
        self.texture = Texture(self.random.random((2, 2, 3)))
        self.hills = HeightField(np.zeros((9, 9)), size=3)
        self.shapes = [Box(), Sphere(0.6), Torus(segments=8), self.hills]
        self.materials = [
            Matte("red"),
            Matte("white", texture=self.texture),
            Matte("blue"),
            Emissive("white", 0.7),
        ]
        self.scene.add(Plane(30), Matte(0.5), position=(0, -1.6, 0))
        self.nodes = [self.scene.add(PointLight(intensity=25), position=(0, 6, 2))]
        for _ in range(6):
            self.add()
        self.add_many()

    def pick(self, options):
        return options[self.random.integers(len(options))]

    def place(self, *count):
        return self.random.uniform((-3, -1, -2), (3, 1, 2), (*count, 3))

    def add(self):
        self.nodes.append(
            self.scene.add(self.pick(self.shapes), self.pick(self.materials), position=self.place())
        )

    def add_many(self):
        positions = self.place(self.pick([5, 40]))
        self.nodes.append(
            self.scene.add_many(
                self.pick(self.shapes[:2]), self.pick(self.materials), positions=positions, scales=0.3
            )
        )

    def edit(self):
        random, node = self.random, self.pick(self.nodes)
        others = [other for other in self.nodes if other not in list(node.walk())]
        groups = [group for group in self.nodes if isinstance(group, Instances)]

        def shuffle_instances():
            for group in groups:
                group.positions[::2] = self.place(len(group))[::2]
                group.colors[1] = random.random(3)

        assignments = [
            (node, "position", self.place()),
            (node, "rotation", random.uniform(0, 360, 3)),
            (node, "scale", random.uniform(0.6, 1.4, 3) * random.choice([-1, 1], 3)),
            (node, "visible", not node.visible),
            (node, "color", random.random(3)),
            (node, "parent", self.pick([None, *others])),
            (self.pick(self.materials), "color", random.random(3)),
            (self.materials[2], "emission", self.pick([0, 0.4])),
            (self.texture, "image", random.random((3, 2, 3))),
            (self.shapes[0], "size", random.uniform(0.5, 1.5, 3)),
            (self.shapes[1], "radius", random.uniform(0.3, 0.9)),
            (self.hills, "heights", random.uniform(0, 0.4, (9, 9))),
        ]
        if node.shape:
            assignments += [
                (node, "material", self.pick(self.materials)),
                (node, "shape", self.pick(self.shapes)),
            ]
        actions = [self.add, self.add_many, shuffle_instances, node.remove if others else self.add]
        if random.random() < 0.3:
            self.pick(actions)()
        else:
            setattr(*self.pick(assignments))
        self.nodes = [node for node in self.nodes if not node.removed]


def assert_looks_fresh(live, scene):
    fresh = copy_of(scene)
    live.prepare(fresh)
    for view in ("normals", "albedo", "path"):
        differences = (picture(live, scene, view) - picture(live, fresh, view)).reshape(8, 4, 12, 4, 3)
        # The two have different samples, so blocks differ by noise: under 0.01 at an edge in the data views.
        assert np.abs(differences.mean(axis=(1, 3))).max() < (0.05 if view == "path" else 0.015), view
    live.release(fresh)


@pytest.mark.parametrize("seed", range(4))
def test_random_edits(live, monkeypatch, seed):
    monkeypatch.setattr(spatial, "CALM_SECONDS", 0)
    monkeypatch.setattr(spatial, "MAX_RECENT", 12)
    monkeypatch.setattr(stored_trees, "TRIANGLES_A_STEP", 300)
    editor = Editor(seed)
    for step in range(1, 76):
        editor.edit()
        if editor.random.random() < 0.7:
            picture(live, editor.scene, "albedo", samples=1)
        if step % 25 == 0:
            assert_looks_fresh(live, editor.scene)
    live.release(editor.scene)


def test_still_meshes_merge_in_the_background_and_leave_when_they_move(live):
    scene = empty_scene()
    boxes = [scene.add(Box(), Matte("red"), position=(x, 0, 0)) for x in (-2, 0, 2)]
    deadline = time.monotonic() + 60
    while not scene._index.merged and time.monotonic() < deadline:
        picture(live, scene, "albedo", samples=1)
    assert len(scene._index.merged.rows) == 3
    boxes[0].position.y = 2
    boxes[1].remove()
    assert_looks_fresh(live, scene)
    assert len(scene._index.merged.rows) == 1


def test_only_what_changed_is_uploaded(live, monkeypatch):
    scene = empty_scene()
    cubes = scene.add_many(Sphere(0.01), Matte(), positions=np.random.default_rng(0).random((50_000, 3)))
    copied, copy = [], Commands.copy

    def counting_copy(commands, source, target, regions):
        copied.append(sum(size for _, _, size in regions) if hasattr(source, "array") else 0)
        copy(commands, source, target, regions)

    def uploaded():
        copied.clear()
        picture(live, scene, "albedo", samples=1)
        return sum(copied)

    monkeypatch.setattr(Commands, "copy", counting_copy)
    everything = uploaded()
    assert uploaded() == 0
    cubes.positions[123, 0] += 0.001
    assert 0 < uploaded() < everything / 100


def test_assigning_what_is_there_does_not_restart_the_picture(live):
    editor = Editor(0)
    scene, node = editor.scene, editor.nodes[1]
    for frame in range(1, 5):
        scene.sky, scene.camera.fov, editor.materials[0].color = 0.1, 60, "red"
        node.position, node.visible, node.material = tuple(node.position), True, node.material
        editor.hills.heights = np.zeros((9, 9))
        picture(live, scene, "path", samples=1)
        assert live.picture.samples == frame
