"""Depth, normals, ids, alpha and albedo, against values that follow from the geometry."""

import signal

import numpy as np
import pytest
from gltf_files import SQUARE, Gltf
from studio import FACING_Z, look, pixel_centres, scene_under, square, unit

from engine import Box, Fog, Glass, Matte, Mesh, Plane, Sphere, Texture
from engine.renderer import still
from engine.renderer.offline import Interrupted
from engine.renderer.outputs import COLOR, OUTPUTS
from engine.scene.view import view_of

ALL = [COLOR, *OUTPUTS]
EXACT = ["depth", "normal", "id", "index"]
SIZE = (48, 30)
RED, BLUE = (0.8, 0.1, 0.2), (0.1, 0.3, 0.6)
BALL, RADIUS, CRATE, HALF = np.array([-0.9, 0.1, 0.2]), 0.7, np.array([0.8, -0.1, 0]), (0.5, 0.6, 0.4)


def ball_and_crate(offset=(0, 0, 0)):
    """Their ids are 0 and 1."""
    scene = look(scene_under(1), np.add(offset, (1.3, 1.1, 4)), offset)
    scene.add(Sphere(RADIUS), Matte(RED), position=BALL + offset)
    scene.add(Box(np.multiply(HALF, 2)), Matte(BLUE), position=CRATE + offset)
    return scene


def traced_by_hand(camera, size, offset=(0, 0, 0)):
    """The depth, normal and id of `ball_and_crate`. Directions are scaled to a depth of 1."""
    is_flat = camera.projection == "orthographic"
    x, y = pixel_centres(size, camera.ortho_height if is_flat else 2 * np.tan(np.radians(camera.fov / 2)))
    across = x[..., None] * camera.axes[:, 0] + y[..., None] * camera.axes[:, 1]
    start = np.asarray(camera.position) - offset + across * is_flat
    way = np.asarray(camera.forward) + across * (not is_flat)
    with np.errstate(all="ignore"):
        a, b = (way**2).sum(-1), (way * (start - BALL)).sum(-1)
        to_ball = (-b - np.sqrt(b**2 - a * (((start - BALL) ** 2).sum(-1) - RADIUS**2))) / a
        entries, exits = ((CRATE + side * np.sign(way) * HALF - start) / way for side in (-1, 1))
    to_crate = np.where(entries.max(-1) < exits.min(-1), entries.max(-1), np.inf)
    depth = np.fmin(to_ball, to_crate)
    ids = np.select([np.isinf(depth), depth == to_ball], [-1, 0], 1)
    normals = [
        (start + way * to_ball[..., None] - BALL) / RADIUS,
        -np.sign(way) * np.eye(3)[entries.argmax(-1)],
    ]
    return depth, np.select([ids[..., None] == 0, ids[..., None] == 1], normals, 0), ids


def assert_same(outputs, expected, names=None):
    for name in names or expected:
        np.testing.assert_array_equal(outputs[name], expected[name], name, strict=True)


def head_on():
    """At (8, 1) pixels, column n sees x from n - 4 to n - 3, and z = 0 at a depth of 5."""
    return look(scene_under(1), (0, 0, 5), height=1)


def card(scene, material, z=0, left=-9, right=9):
    return scene.add(
        Plane((right - left, 4)), material, position=((left + right) / 2, 0, z), rotation=FACING_Z
    )


def test_each_output_has_its_shape_and_type(renderer):
    outputs = renderer.render(ball_and_crate(), (5, 3), 1, outputs=ALL[::-1])
    assert [(name, values.shape, values.dtype) for name, values in outputs.items()][::-1] == [
        ("color", (3, 5, 3), np.float32),
        ("alpha", (3, 5), np.float32),
        ("albedo", (3, 5, 3), np.float32),
        ("depth", (3, 5), np.float32),
        ("normal", (3, 5, 3), np.float32),
        ("id", (3, 5), np.int32),
        ("index", (3, 5), np.int32),
    ]


@pytest.mark.parametrize("offset", [(0, 0, 0), (4e6, -2e5, 7e6)], ids=["near", "far"])
@pytest.mark.parametrize(
    "lens",
    [
        {},
        {"projection": "orthographic", "ortho_height": 2.5},
        {"aperture": 0.4, "focus_distance": 1},
        {"near": 2},
    ],
    ids=["pinhole", "orthographic", "aperture", "near plane"],
)
def test_depth_normal_and_id_are_exact_at_the_centre_of_the_pixel(renderer, lens, offset):
    scene = ball_and_crate(offset)
    for name, value in lens.items():
        setattr(scene.camera, name, value)
    outputs = renderer.render(scene, SIZE, 3, outputs=ALL)
    depth, normal, ids = traced_by_hand(scene.camera, SIZE, offset)
    assert set(ids.flat) == {-1, 0, 1}
    np.testing.assert_array_equal(outputs["id"], ids)
    np.testing.assert_array_equal(outputs["index"], -1)
    np.testing.assert_allclose(outputs["depth"], depth, rtol=1e-5)
    np.testing.assert_allclose(outputs["normal"], normal, atol=1e-4)


def test_what_is_beyond_the_far_plane_is_a_miss(renderer):
    scene = ball_and_crate()
    scene.camera.far = 4
    depth = traced_by_hand(scene.camera, SIZE)[0]
    assert (depth < 4).any() and (depth[np.isfinite(depth)] > 4).any()
    made = renderer.render(scene, SIZE, outputs="depth")["depth"]
    np.testing.assert_allclose(made, np.where(depth < 4, depth, np.inf), rtol=1e-5)


def test_an_empty_scene_is_all_misses(renderer):
    outputs = renderer.render(scene_under(1), (2, 1), 2, outputs=ALL)
    expected = {"color": 1, "alpha": 0, "albedo": 0, "depth": np.inf, "normal": 0, "id": -1, "index": -1}
    assert {name: np.unique(values).item() for name, values in outputs.items()} == expected


def test_fog_is_not_a_surface(renderer):
    scene = ball_and_crate()
    clear = renderer.render(scene, SIZE, 2, outputs=list(OUTPUTS))
    scene.fog = Fog(5)
    assert_same(renderer.render(scene, SIZE, 2, outputs=list(OUTPUTS)), clear)


def test_normals_come_out_of_the_front_under_any_transform(renderer):
    scene, slope = head_on(), Mesh([(-0.3, -0.3, 0.3), (0.3, -0.3, -0.3), (0, 0.3, 0)])  # faces (1, 0, 1)
    placings = [{}, {"scale": (1, 1, 3)}, {"scale": (-1, 1, 1)}, {"rotation": (0, 180, 0)}]
    for x, placing in zip((-1.5, -0.5, 0.5, 1.5), placings, strict=True):
        scene.add(slope, Matte(RED), position=(x, 0, 0), **placing)
    expected = unit(np.array([(1, 0, 1), (3, 0, 1), (-1, 0, 1), (-1, 0, -1)]))
    np.testing.assert_allclose(
        renderer.render(scene, (4, 1), outputs="normal")["normal"][0], expected, atol=1e-5
    )


def test_smoothing_textures_glass_and_hidden_backs(renderer):
    scene, tilted = head_on(), unit(np.array([3.0, 0, 4]))
    tile = square(normals=[(0, 1, 0)] * 4)
    bumps = Matte(normal_texture=np.uint8([[(128 + 60, 128, 128 + 80)]]), texture=np.float32([[BLUE]]))
    scene.add(square(normals=[tilted[[0, 2, 1]]] * 4), Matte(RED), position=(-1.5, 0, 0), rotation=FACING_Z)
    scene.add(tile, bumps, position=(-0.5, 0, 0), rotation=FACING_Z)
    scene.add(tile, Glass(RED, thin=True), position=(0.5, 0, 0), rotation=FACING_Z)
    scene.add(tile, Matte(cull_back=True), position=(1.5, 0, 0), rotation=(-90, 0, 0))
    outputs = renderer.render(scene, (4, 1), 8, outputs="normal,albedo,alpha,id")
    np.testing.assert_allclose(outputs["normal"][0], [tilted, tilted, (0, 0, 1), (0, 0, 0)], atol=1e-3)
    np.testing.assert_allclose(outputs["albedo"][0], [RED, BLUE, RED, (0, 0, 0)], atol=0.005)
    assert outputs["alpha"].tolist() == [[1, 1, 1, 0]] and outputs["id"].tolist() == [[0, 1, 2, -1]]


def seen(renderer, scene):
    outputs = renderer.render(scene, (8, 1), outputs="id,index")
    return list(zip(outputs["id"][0].tolist(), outputs["index"][0].tolist(), strict=True))


def test_ids_and_indices_hold_however_things_are_stored_and_after_removals(renderer):
    scene, box, paint, miss = head_on(), Box(0.5), Matte(RED), (-1, -1)
    spots = np.array([(column - 3.5, 0, 0) for column in range(8)])
    group = scene.add()
    still_box, moved = (scene.add(box, paint, position=spot, parent=group) for spot in spots[:2])
    other = scene.add(Box(0.6), paint, position=spots[2])
    ball = scene.add(Sphere(0.3), paint, position=spots[3])
    boxes = scene.add_many(box, paint, positions=spots[[5, 4]])
    balls = scene.add_many(Sphere(0.3), paint, positions=spots[6:])
    expected = [(node.id, -1) for node in (still_box, moved, other, ball)]
    expected += [(boxes.id, 1), (boxes.id, 0), (balls.id, 0), (balls.id, 1)]
    assert seen(renderer, scene) == expected

    moved.position.z = 1
    assert seen(renderer, scene) == expected
    view = view_of(scene)
    assert (
        view.rows_of(still_box) in view.tlas.merged.rows and view.rows_of(moved) in view.tlas.instanced_rows
    )

    group.remove()
    boxes.remove()
    balls.scales[0] = 0
    assert seen(renderer, scene) == [miss, miss, *expected[2:4], miss, miss, miss, expected[7]]

    late, more = scene.add(box, paint, position=spots[4]), scene.add_many(box, paint, positions=spots[:2])
    assert late.id > balls.id
    expected = [(more.id, 0), (more.id, 1), *expected[2:4], (late.id, -1), miss, miss, expected[7]]
    assert seen(renderer, scene) == expected


@pytest.mark.parametrize("side", [1, -1])
def test_of_two_coincident_faces_the_one_that_faces_the_camera_is_met(renderer, side):
    scene = look(scene_under(1), (0.3, 0.2, 2 * side), fov=20)
    front, back = (scene.add(Plane(4), Matte(RED), rotation=(pitch, 0, 0)) for pitch in (90, -90))
    ids = renderer.render(scene, SIZE, outputs="id")["id"]
    np.testing.assert_array_equal(ids, (front if side > 0 else back).id)


def test_each_of_thousands_of_instances_has_its_index(renderer):
    scene, size = look(scene_under(1), (0, 0, 5), height=50), (60, 50)
    x, y = pixel_centres(size, 50)
    order = np.random.default_rng(0).permutation(x.size)
    crowd = scene.add_many(Box(0.5), Matte(RED), positions=np.c_[x.flat, y.flat, 0 * x.ravel()][order])
    for _ in ("still", "moved"):
        outputs = renderer.render(scene, size, outputs="id,index")
        np.testing.assert_array_equal(outputs["id"], crowd.id)
        np.testing.assert_array_equal(outputs["index"].ravel(), np.argsort(order))
        crowd.positions[:, 2] -= 1


def test_a_loaded_model_has_the_ids_of_its_parts(renderer, tmp_path):
    gltf, scene = Gltf(), head_on()
    mesh = gltf.mesh(SQUARE - np.float32([0, 0.4, 0]), mode=5)
    copies = {"attributes": {"TRANSLATION": gltf.accessor([(1, 0, 0), (0, 0, 0)])}}
    gltf.add("nodes", name="door", mesh=mesh, translation=[-4, 0, 0])
    gltf.add("nodes", name="posts", mesh=mesh, extensions={"EXT_mesh_gpu_instancing": copies})
    expected = [(-1, -1)] * 8
    for shift in (0, 2):
        model = scene.load(gltf.save(tmp_path / "gate.glb"), position=(shift, 0, 0))
        door, posts = (next(n for n in model.find(name).walk() if n.shape) for name in ("door", "posts"))
        expected[shift], expected[shift + 4 : shift + 6] = (door.id, -1), [(posts.id, 1), (posts.id, 0)]
    assert seen(renderer, scene) == expected


@pytest.mark.parametrize(
    ("mode", "is_there"),
    [
        ({"alpha_mode": "blend"}, [0, 0, 0, 1, 1, 1, 1, 1]),
        ({"alpha_mode": "mask", "alpha_cutoff": 0.7}, [0, 0, 0, 0, 0, 1, 1, 1]),
        ({"alpha_mode": "mask", "alpha_cutoff": 0.2}, [0, 1, 1, 1, 1, 1, 1, 1]),
    ],
)
def test_cut_outs_are_honoured(renderer, mode, is_there):
    scene, opacity = head_on(), np.uint8([[0, 64, 127, 128, 160, 192, 230, 255]])
    leaf = card(scene, Matte(RED, alpha_texture=Texture(opacity, filter="nearest"), **mode), 0, -4, 4)
    share = opacity[0] / 255 if mode["alpha_mode"] == "blend" else np.array(is_there)
    alone = renderer.render(scene, (8, 1), 4096, outputs="alpha,depth")
    np.testing.assert_allclose(alone["alpha"][0], share, atol=0.03)
    np.testing.assert_allclose(alone["depth"][0], np.where(is_there, 5, np.inf), rtol=1e-6)

    wall = card(scene, Matte(BLUE), z=-2)
    outputs = renderer.render(scene, (8, 1), 4096, outputs=list(OUTPUTS))
    np.testing.assert_array_equal(outputs["id"][0], np.where(is_there, leaf.id, wall.id))
    np.testing.assert_allclose(outputs["depth"][0], np.where(is_there, 5, 7), rtol=1e-6)
    np.testing.assert_array_equal(outputs["alpha"], 1)
    np.testing.assert_allclose(
        outputs["albedo"][0], np.outer(share, RED) + np.outer(1 - share, BLUE), atol=0.03
    )

    leaf.material.alpha_mode, leaf.material.alpha = "blend", 0.5  # exactly one half in the last column
    assert [node for node, _ in seen(renderer, scene)] == [wall.id] * 7 + [leaf.id]


@pytest.mark.parametrize(("spp", "denoise"), [(64, False), (300, False), (64, True), (150, True)])
def test_alpha_and_albedo_are_averaged_over_the_pixel(renderer, spp, denoise):
    scene = head_on()
    scene.add(Sphere(), Matte(RED), position=(0, 9, 0))  # the other tests' shaders then serve
    scene.add(Box((2.25, 4, 1)), Matte(RED), position=(-1.625, 0, 0))
    scene.add(Box((2.25, 4, 1)), Matte(RED), position=(0.625, 0, 0), color=BLUE)
    red, blue = np.array([[0, 0.75, 1, 0.5, 0, 0, 0, 0], [0, 0, 0, 0.5, 1, 0.75, 0, 0]])
    outputs = renderer.render(scene, (8, 1), spp, outputs="color,alpha,albedo", denoise=denoise)
    error = 2 / still.DENOISED_FRAMES if denoise else 0.02  # a denoised frame samples one point of a pixel
    np.testing.assert_allclose(outputs["alpha"][0], red + blue, atol=error)
    np.testing.assert_allclose(outputs["alpha"] * spp, (outputs["alpha"] * spp).round(), atol=1e-3)
    np.testing.assert_allclose(outputs["albedo"][0], np.outer(red, RED) + np.outer(blue, BLUE), atol=error)


def test_alpha_is_the_matte_of_the_colour_even_out_of_focus(renderer):
    scene = ball_and_crate()
    scene.camera.aperture, scene.camera.focus_distance = 0.2, 2
    outputs = renderer.render(scene, SIZE, 70, outputs="color,alpha", bounces=0)
    assert (abs(outputs["alpha"] - 0.5) < 0.4).mean() > 0.1
    np.testing.assert_allclose(outputs["alpha"], 1 - outputs["color"][..., 0], atol=1e-5)


@pytest.mark.parametrize("options", [{}, {"display": True}, {"denoise": True}, {"view": "normals"}], ids=str)
def test_outputs_and_the_colour_do_not_change_each_other(renderer, options):
    scene = ball_and_crate()
    outputs = renderer.render(scene, SIZE, 5, outputs=ALL, seed=7, **options)
    assert_same(outputs, {COLOR: renderer.render(scene, SIZE, 5, seed=7, **options)})
    assert_same(outputs, renderer.render(scene, SIZE, 1, outputs=EXACT))


@pytest.mark.parametrize("options", [{}, {"display": True, "denoise": True}], ids=str)
@pytest.mark.parametrize("name", OUTPUTS)
def test_an_output_is_the_same_alone(renderer, name, options):
    scene = ball_and_crate()
    alone = renderer.render(scene, SIZE, 5, outputs=[name], **options)
    assert list(alone) == [name]
    assert_same(renderer.render(scene, SIZE, 5, outputs=ALL), alone)


@pytest.mark.parametrize("denoise", [False, True])
@pytest.mark.parametrize("limit", ["side", "buffer"])
def test_tiles_give_the_outputs_of_the_whole(renderer, monkeypatch, limit, denoise):
    scene, size, shares = ball_and_crate(), (70, 130), []
    whole = renderer.render(scene, size, 2, outputs=ALL, denoise=denoise)
    if limit == "side":
        monkeypatch.setattr(still, "DENOISED_TILE" if denoise else "TILE", (40, 67))
    else:
        monkeypatch.setattr(still, "MOST_AOV_BYTES", 4 * 11 * 70 * (50 + 2 * still.DENOISED_MARGIN * denoise))
    tiled = renderer.render(scene, size, 2, outputs=ALL, denoise=denoise, progress=shares.append)
    assert_same(tiled, whole, OUTPUTS if denoise else ALL)
    assert (1 / 4 if limit == "side" else 1 / 3) in shares


def test_tiles_that_share_a_metered_exposure_keep_their_outputs(renderer, monkeypatch):
    scene = ball_and_crate()
    whole = renderer.render(scene, SIZE, 2, outputs=ALL)
    scene.exposure = None
    monkeypatch.setattr(still, "TILE", (32, 16))
    tiled = renderer.render(scene, SIZE, 2, outputs=ALL, display=True)
    assert_same(tiled, whole, OUTPUTS)
    assert_same(tiled, {COLOR: renderer.render(scene, SIZE, 2, display=True)})


def interrupted(renderer, after, **options):
    def press_ctrl_c(share):
        if share > after:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(Interrupted) as stop:
        renderer.render(ball_and_crate(), SIZE, outputs=ALL, progress=press_ctrl_c, **options)
    return stop.value.picture


@pytest.mark.usefixtures("ctrl_c_in")
@pytest.mark.parametrize("denoise", [False, True])
def test_ctrl_c_keeps_all_outputs_so_far(renderer, denoise):
    outputs = interrupted(renderer, 0, spp=1024, denoise=denoise)
    whole = renderer.render(ball_and_crate(), SIZE, 64, outputs=ALL)
    assert_same(outputs, whole, EXACT)
    for name in ("color", "alpha", "albedo"):
        assert outputs[name].mean() == pytest.approx(whole[name].mean(), rel=0.05)


@pytest.mark.usefixtures("ctrl_c_in")
def test_tiles_that_ctrl_c_came_before_are_misses(renderer, monkeypatch):
    whole = renderer.render(ball_and_crate(), SIZE, 1, outputs=EXACT)
    monkeypatch.setattr(still, "TILE", (48, 15))
    outputs = interrupted(renderer, 0, spp=1024)
    for name, missing in {"depth": np.inf, "normal": 0, "id": -1, "index": -1}.items():
        np.testing.assert_array_equal(outputs[name][:15], whole[name][:15])
        np.testing.assert_array_equal(outputs[name][15:], missing)


def pose_of(camera):
    return camera.matrix @ np.diag([1, -1, -1, 1])


def unproject(camera, size, depth):
    """As docs/api.md does it: the points of the pixels that hit something."""
    rows, columns = np.nonzero(np.isfinite(depth))
    local = np.c_[columns + 0.5, rows + 0.5, np.ones(len(rows))] @ np.linalg.inv(camera.intrinsics(size)).T
    local[:, 2 if camera.projection == "orthographic" else 0 :] *= depth[rows, columns, None]
    return local @ pose_of(camera)[:3, :3].T + pose_of(camera)[:3, 3]


@pytest.mark.parametrize("seed", range(12))
def test_camera_matrices_reproject_depth_onto_the_surfaces_and_into_another_view(renderer, seed):
    random, scene = np.random.default_rng(seed), ball_and_crate()
    camera, eye = scene.camera, 5 * unit(random.normal(size=3))

    def view(is_flat):
        look(scene, eye + random.normal(size=3) * 0.3, random.normal(size=3) * 0.2, random.uniform(30, 50))
        camera.rotation.z, camera.ortho_height = random.uniform(-180, 180), random.uniform(3, 4)
        camera.projection = "orthographic" if is_flat else "perspective"
        size = tuple(random.integers(90, 140, 2).tolist())
        return size, renderer.render(scene, size, outputs=EXACT)

    size, first = view(is_flat=seed % 3 == 0)
    points, ids = unproject(camera, size, first["depth"]), first["id"][first["id"] >= 0]
    off_ball, off_crate = np.linalg.norm(points - BALL, axis=1) - RADIUS, (abs(points - CRATE) - HALF).max(1)
    assert len(points) > 500 and abs(np.where(ids, off_crate, off_ball)).max() < 2e-5

    size, second = view(is_flat=False)
    local = (points - pose_of(camera)[:3, 3]) @ pose_of(camera)[:3, :3]
    x, y = np.floor((local @ camera.intrinsics(size).T)[:, :2] / local[:, 2:]).astype(int).T
    towards = unit(np.asarray(camera.position) - points)
    is_plain = (first["normal"][first["id"] >= 0] * towards).sum(1) > 0.5
    is_plain &= (x >= 0) & (x < size[0]) & (y >= 0) & (y < size[1])
    is_plain &= abs(scene.raycast(camera.position, -towards).points - points).max(1) < 1e-3
    x, y, pixel = x[is_plain], y[is_plain], 6 / camera.intrinsics(size)[0, 0]
    agrees = (second["id"][y, x] == ids[is_plain]) & (
        abs(second["depth"][y, x] - local[is_plain, 2]) < 1.5 * pixel
    )
    assert len(x) > 300 and agrees.mean() > 0.95  # the others fall in a pixel whose centre is past an outline


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"outputs": ["normals"]}, ValueError, "no output 'normals'.*'normal'.*color, alpha"),
        ({"outputs": "depth id"}, ValueError, "no output 'depth id'"),
        ({"outputs": [3]}, ValueError, "no output '3'"),
        ({"outputs": []}, ValueError, "outputs names none of color"),
        ({"outputs": True}, TypeError, "outputs must be a list of names, got True"),
        ({"output": "depth"}, TypeError, "no argument 'output'.*'outputs'"),
        ({"outputs": "depth", "raster": True}, ValueError, "cannot be combined with raster"),
        ({"outputs": "depth", "view": "cost"}, ValueError, "cannot be combined with the cost view"),
    ],
)
def test_mistakes_are_named(renderer, options, error, message):
    with pytest.raises(error, match=message):
        renderer.render(ball_and_crate(), SIZE, 1, **options)


def test_names_may_come_in_one_text_and_twice(renderer):
    assert list(renderer.render(ball_and_crate(), (2, 2), 1, outputs="id, Depth,id,")) == ["id", "depth"]
