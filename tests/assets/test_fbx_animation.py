"""FBX skins and clips, against places worked out by hand."""

import numpy as np
import pytest
from mesh_files import load, text_fbx, world_corners
from numpy.testing import assert_allclose

SECOND = 46_186_158_000  # FBX's ticks


def table(*rows):
    return "Properties70", [], [("P", row, []) for row in rows]


def node(number, name, kind, **properties):
    rows = ([key.replace("_", " "), "Vector3D", "", "A", *values] for key, values in properties.items())
    return "Model", [number, ("Model", name), kind], [("Version", [232], []), table(*rows)]


def arrays(**named):
    return [(name, [np.array(values)], []) for name, values in named.items()]


def take(number, name, target, channel, axis, values):
    """Objects and links of a clip of two seconds."""
    stack, layer, curves, curve = range(number, number + 4)
    span = table(["LocalStart", "KTime", "Time", "", 0], ["LocalStop", "KTime", "Time", "", 2 * SECOND])
    objects = [
        ("AnimationStack", [stack, ("AnimStack", name), ""], [span]),
        ("AnimationLayer", [layer, ("AnimLayer", "base"), ""], [table()]),
        ("AnimationCurveNode", [curves, ("AnimCurveNode", channel[4]), ""], [table()]),
        (
            "AnimationCurve",
            [curve, ("AnimCurve", ""), ""],
            arrays(KeyTime=[0, 2 * SECOND], KeyValueFloat=values),
        ),
    ]
    links = [("OO", layer, stack), ("OO", curves, layer), ("OP", curves, target, channel)]
    return objects, [*links, ("OP", curve, curves, f"d|{axis}")]


def fbx(*parts):
    """In centimetres. Each part is some objects and their links."""
    return text_fbx(
        [
            ("FBXHeaderExtension", [], [("FBXVersion", [7400], [])]),
            ("GlobalSettings", [], [table(["UnitScaleFactor", "double", "Number", "", 1.0])]),
            ("Objects", [], [each for objects, _ in parts for each in objects]),
            ("Connections", [], [("C", link, []) for _, links in parts for link in links]),
        ]
    )


def triangle(**placing):
    corners = arrays(Vertices=[0, 0, 0, 200, 0, 0, 100, 100, 0], PolygonVertexIndex=[0, 1, -3])
    mesh = ("Geometry", [1, ("Geometry", ""), "Mesh"], corners)
    return [mesh, node(2, "arm", "Mesh", **placing)], [("OO", 2, 0), ("OO", 1, 2)]


def skeleton(turn):
    """An elbow a metre along X, which has all of the second corner and half of the third."""

    def cluster(number, bind, vertices, weights):
        matrices = {"Transform": np.linalg.inv(bind).T.ravel(), "TransformLink": bind.T.ravel()}
        held = arrays(Indexes=vertices, Weights=weights, **matrices)
        return "Deformer", [number, ("SubDeformer", ""), "Cluster"], held

    bind, (sine, cosine) = np.eye(4), (np.sin(np.radians(turn)), np.cos(np.radians(turn)))
    bind[:2] = [(cosine, -sine, 0, 100), (sine, cosine, 0, 0)]
    objects = [
        node(3, "shoulder", "LimbNode"),
        node(4, "elbow", "LimbNode", Lcl_Translation=(100, 0, 0), PreRotation=(0, 0, turn)),
        ("Deformer", [5, ("Deformer", ""), "Skin"], [("Version", [101], [])]),
        cluster(6, np.eye(4), [0, 2], [1, 0.45]),
        cluster(7, bind, [1, 2], [1, 0.45]),
    ]
    pairs = [(3, 0), (4, 3), (5, 1), (6, 5), (7, 5), (3, 6), (4, 7)]
    return objects, [("OO", *pair) for pair in pairs]


@pytest.mark.parametrize("turn", [0, 30])
def test_a_skin_follows_its_clips(tmp_path, turn):
    clips = (
        take(10, "bend", 4, "Lcl Rotation", "Z", [0, 90]),
        take(20, "lift", 3, "Lcl Translation", "Y", [0, 300]),
    )
    model, _ = load(tmp_path / "a.fbx", fbx(triangle(), skeleton(turn), *clips))
    assert (sorted(model.animations), model.duration, model.skipped) == (["bend", "lift"], 2, [])
    model.play("bend", loop=False)
    for time, angle in ((0, 0), (1, np.pi / 4), (2, np.pi / 2)):
        model.seek(time)
        sine, cosine = np.sin(angle), np.cos(angle)
        expected = [(0, 0, 0), (1 + cosine, sine, 0), (1 - sine / 2, (1 + cosine) / 2, 0)]
        assert_allclose(world_corners(model)[0], expected, atol=1e-5)
    model.play("lift")
    model.seek(1)
    assert_allclose(world_corners(model)[0], [(0, 1.5, 0), (2, 1.5, 0), (1, 2.5, 0)], atol=1e-5)


@pytest.mark.parametrize("x", [100, 61_234_567.8])
def test_a_node_keeps_its_place_along_the_axes_that_have_no_curve(tmp_path, x):
    rising = take(10, "rise", 2, "Lcl Translation", "Y", [0, 400])
    model, _ = load(tmp_path / "a.fbx", fbx(triangle(Lcl_Translation=(x, 0, 0)), rising))
    model.seek(0.5)
    assert_allclose(world_corners(model)[0, 0], (x / 100, 1, 0), atol=1e-4, rtol=0)


def test_a_node_that_starts_flat_can_grow(tmp_path):
    growing = take(10, "grow", 2, "Lcl Scaling", "Y", [0, 2])
    model, _ = load(
        tmp_path / "a.fbx", fbx(triangle(Lcl_Translation=(100, 0, 0), Lcl_Scaling=(1, 0, 1)), growing)
    )
    model.seek(1)
    assert_allclose(world_corners(model)[0], [(1, 0, 0), (3, 0, 0), (2, 1, 0)], atol=1e-4)
