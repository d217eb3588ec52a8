"""What is kept for later does not pile up."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from engine import Box, Material, Scene, Sphere
from engine.core import jobs
from engine.renderer.gpu_scene import textures as texture_tables
from engine.renderer.live import LiveRenderer
from engine.renderer.settings import Settings

SMALL = (8, 8)


def test_old_versions_of_a_materials_glsl_are_freed():
    counts, old = [], Scene()
    with LiveRenderer(SMALL, Settings(view="albedo", target_fps=None)) as live:
        for version in range(3):
            scene, source = (
                Scene(),
                f"void shade(Point p, inout Surface s) {{ s.color = vec3({version}.0); }}",
            )
            scene.add(Box(size=(99, 99, 1)), Material(shader=source))
            live.prepare(scene)
            live.release(old)
            for _ in range(3):
                live.draw(old := scene)
            assert live.finish().pixels[4, 4, 0] == 255 * (version > 0)
            counts.append(len(live.context.device.resources))
    assert counts[0] == counts[2]


def test_textures_that_do_not_fit_are_never_all_held_at_full_size(monkeypatch, caplog):
    monkeypatch.setattr(texture_tables, "_kept_pyramid", texture_tables._kept_pyramid.__wrapped__)
    one_thread = ThreadPoolExecutor(1)
    monkeypatch.setattr(jobs, "submit", lambda _, *job: one_thread.submit(*job))
    reading, one = texture_tables.reading_of("texture"), 512 * 512 * 4
    images = [np.full((512, 512, 3), shade, np.uint8) for shade in range(60)]
    texture_tables.TextureTables(one * 2).load([(images[0], reading)], None)  # compiles
    tables = texture_tables.TextureTables(one * 2)
    tracemalloc.start()
    try:
        tables.load([(image, reading) for image in images], None)
        assert tracemalloc.get_traced_memory()[1] < 30 * one
    finally:
        tracemalloc.stop()
    assert "lower resolution" in caplog.text
    assert tables.pixels.data.nbytes < 3 * one


def test_tables_reuse_the_room_of_what_is_removed():
    scene, random, sizes, groups = Scene(), np.random.default_rng(0), [], []
    for _ in range(300):
        places = random.uniform(-9, 9, (random.integers(1, 2000), 3))
        groups.append(scene.add_many(Sphere(random.uniform(0.1, 0.2)), positions=places))
        if len(groups) > 5:
            groups.pop(random.integers(5)).remove()
        scene._index.update()
        sizes.append(scene._index.nodes.data.nbytes + scene._table.world.nbytes)
    assert sizes[-1] <= 2 * sizes[30]
