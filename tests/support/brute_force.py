"""Random scenes, and slow, plain geometry to check the queries against."""

import numpy as np

from engine import Box, Capsule, Cone, HeightField, Matte, Mesh, Scene, Sphere, Torus


def random_scene(random, nodes=14, instances=30, centre=(0, 0, 0)):
    """Shapes of each kind, turned, stretched, mirrored, nested and instanced."""
    scene = Scene()
    shapes = [Sphere(0.7), Box((1, 2, 0.5)), Cone(segments=7), Capsule(segments=6), Torus(segments=8)]
    shapes += [HeightField(random.random((4, 5)), 3), Mesh(random.normal(size=(12, 3)))]
    root = scene.add(position=centre)
    for index in range(nodes):
        parent = (
            root
            if index % 3
            else scene.add(parent=root, rotation=random.uniform(0, 360, 3), scale=(1, 0.8, 1.2))
        )
        scale = random.uniform(0.5, 2, 3) * random.choice([-1, 1], 3) if index % 4 else 1.3
        place = {"position": random.uniform(-4, 4, 3), "rotation": random.uniform(0, 360, 3), "scale": scale}
        scene.add(shapes[index % len(shapes)], Matte(), parent=parent, **place)
    for shape in shapes[:2]:
        positions, rotations, scales = random.uniform(
            (-5, 0, 0.2), (5, 360, 0.7), (instances, 3, 3)
        ).transpose(2, 0, 1)
        scene.add_many(shape, Matte(), positions=positions, rotations=rotations, scales=scales, parent=root)
    return scene


def surfaces(scene):
    """(node, index, shape, 3x4 world matrix) for everything shown."""
    scene._table.update()
    for node in scene.nodes:
        if node.shape is not None and node.visible:
            matrices = scene._table.world[node._content_rows]
            for index, matrix in enumerate(matrices) if matrices.ndim == 3 else [(None, matrices)]:
                yield node, index, node.shape, matrix


def triangles_of(shape, matrix):
    return (shape.geometry.vertices @ matrix[:, :3].T + matrix[:, 3])[shape.geometry.faces]


def cast_on(shape, matrix, origins, directions):
    """Distances and unit normals, by the quadratic formula and by Moeller and Trumbore's method."""
    with np.errstate(all="ignore"):
        if isinstance(shape, Sphere):
            inverse = np.linalg.inv(matrix[:, :3] * shape.radius)
            o, d = (origins - matrix[:, 3]) @ inverse.T, directions @ inverse.T
            a, b, c = (d * d).sum(1), (o * d).sum(1), (o * o).sum(1) - 1
            t = (-b[:, None] + np.sqrt(b * b - a * c)[:, None] * (-1, 1)) / a[:, None]
            t = np.where(t >= 0, t, np.inf).min(axis=1)
            normals = (o + d * t[:, None]) @ inverse
        else:
            a, b, c = triangles_of(shape, matrix).transpose(1, 0, 2)
            d, s = directions[:, None], origins[:, None] - a
            p, q = np.cross(d, c - a), np.cross(s, b - a)
            u, v, t = np.array([(s * p).sum(2), (d * q).sum(2), ((c - a) * q).sum(2)]) / (p * (b - a)).sum(2)
            t = np.where((u >= 0) & (v >= 0) & (u + v <= 1) & (t >= 0), t, np.inf)
            normals, t = np.cross(b - a, c - a)[t.argmin(axis=1)], t.min(axis=1)
        return t, normals / np.linalg.norm(normals, axis=1, keepdims=True)


def distance_to(shape, matrix, point):
    """From a point to a shape's surface; 0 inside a sphere."""
    if isinstance(shape, Sphere):
        turn, half_axes, _ = np.linalg.svd(matrix[:, :3] * shape.radius)
        local, low, high = turn.T @ (point - matrix[:, 3]), 0.0, 1e3
        for _ in range(80):  # bisects the Lagrange multiplier
            middle = (low + high) / 2
            outside = np.sum((half_axes * local / (half_axes**2 + middle)) ** 2) > 1
            low, high = (middle, high) if outside else (low, middle)
        return np.linalg.norm(local * low / (half_axes**2 + low))
    corners = triangles_of(shape, matrix) - point
    edges = np.roll(corners, -1, axis=1) - corners
    shares = np.clip(-(corners * edges).sum(2) / (edges * edges).sum(2).clip(1e-300), 0, 1)
    to_edges = np.linalg.norm(corners + shares[..., None] * edges, axis=2).min()
    normals = np.cross(edges[:, 0], edges[:, 1])
    above = (np.einsum("tcx,tx->tc", np.cross(corners, edges), normals) > 0).all(axis=1)
    to_planes = np.abs((corners[:, 0] * normals).sum(1))[above] / np.linalg.norm(normals[above], axis=1)
    return min(to_edges, to_planes.min(initial=np.inf))


def clearance(scene, point, without=None):
    return min(
        distance_to(shape, matrix, point) for node, _, shape, matrix in surfaces(scene) if node is not without
    )
