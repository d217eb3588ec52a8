"""The CPU's rays and the GPU's must hit the same things."""

import numpy as np
import pytest
from brute_force import random_scene

import engine

SIZE = (64, 48)


@pytest.mark.parametrize(("seed", "centre"), [(0, (0, 0, 0)), (1, (0, 0, 0)), (2, (3e6, 0, -1e6))])
def test_depth_and_normals(renderer, seed, centre):
    random = np.random.default_rng(seed)
    scene = random_scene(random, instances=300, centre=centre)
    for node in scene.nodes:  # flat shading, as a Hit's normal has
        if hasattr(node.shape, "geometry"):
            node.shape = engine.Mesh(node.shape.geometry.vertices, node.shape.geometry.faces)
    scene.camera.position = np.add(centre, (2, 3, 9))
    scene.camera.look_at(centre)
    scene.camera.fov = 12
    depth = renderer.render(scene, size=SIZE, spp=1, view="depth")[..., 0]
    normals = renderer.render(scene, size=SIZE, spp=1, view="normals")

    # A sample lies somewhere in its pixel, so its hit lies among those of a fine grid over the pixel.
    offsets = np.array(list(np.ndindex(5, 5))) / 4
    pixels = np.moveaxis(np.mgrid[: SIZE[0], : SIZE[1]].T[..., None] + offsets.T, -1, -2)
    plane = (pixels - np.array(SIZE) / 2) / SIZE[1] * 2 * np.tan(np.radians(6)) * (1, -1)
    hits = scene.raycast(scene.camera.position, np.insert(plane, 2, -1, axis=-1) @ scene.camera.axes.T)
    one_surface = hits.found.all(axis=2) & (np.ptp(hits.normals, axis=2).max(axis=-1) < 0.05)
    one_surface &= (np.ptp(hits.indices, axis=2) == 0) & (hits.nodes == hits.nodes[..., :1]).all(axis=2)
    assert one_surface.mean() > 0.4

    distances = hits.distances[one_surface]
    assert (depth[one_surface] >= distances.min(axis=1) - 1e-3).all()
    assert (depth[one_surface] <= distances.max(axis=1) + 1e-3).all()
    agreement = np.sum((2 * normals - 1) * hits.normals[:, :, 12], axis=-1)
    assert np.abs(agreement[one_surface]).min() > 0.995
    assert not depth[~hits.found.any(axis=2)].any()
