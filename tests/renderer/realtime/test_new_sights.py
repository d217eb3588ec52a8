"""The first frame after a camera cut or a disocclusion, against the unbiased picture."""

import pytest
from rooms import SIZE, creep, error, frames, grain, room, seen
from studio import look

from engine import Box, Matte

pytestmark = pytest.mark.quick

BOUNCES = 4
CLEANER_THAN = {"full": 64, "frugal": 16}  # raw samples, from its one
MOST_BIAS = {"full": 0.07, "frugal": 0.2}  # with no history to go by, the limit on fireflies takes some light


@pytest.fixture(autouse=True)
def _as_many_bounces(live):
    live.settings.bounces = BOUNCES


def behind_a_board():
    """The board is lit from behind, so its light would be far too dark for what it hides."""
    scene, _ = room()
    return scene, scene.add(Box((0.8, 3, 0.05)), Matte(0.7), position=(0.3, 1.5, 2.9))


def assert_clean_and_as_bright(renderer, scene, picture, tier, where=...):
    reference = renderer.render(scene, SIZE, 256, bounces=BOUNCES)
    one, many = (
        renderer.render(scene, SIZE, spp, bounces=BOUNCES, seed=1) for spp in (1, CLEANER_THAN[tier])
    )
    assert grain(picture, reference, where) < grain(many, reference, where)
    assert error(picture[where], reference[where]) < error(one[where], reference[where])
    assert picture[where].mean() == pytest.approx(reference[where].mean(), rel=MOST_BIAS[tier])


def test_the_first_frame_of_a_scene(live, renderer, tier):
    scene, _ = room()
    assert_clean_and_as_bright(renderer, scene, *frames(live, scene, 1), tier)


@pytest.mark.parametrize(
    ("eye", "target", "height"),
    [
        ((2, 2.6, 1.5), (-2, 0.8, -1.2), None),
        ((0.3, 1.6, 2.5), (0.3, 1.6, 0), None),
        ((0, 2, 2), (0, 2, 0), 3),
    ],
    ids=["to another angle", "past the board", "to another projection"],
)
def test_the_first_frame_after_a_camera_cut(live, renderer, tier, eye, target, height):
    scene, _ = behind_a_board()
    frames(live, scene, 8, creep)
    look(scene, eye, target, height=height)
    assert_clean_and_as_bright(renderer, scene, *frames(live, scene, 1, creep), tier)


@pytest.mark.parametrize("mover", ["camera", "board"])
def test_the_first_frame_of_what_is_uncovered(live, renderer, tier, mover):
    scene, board = behind_a_board()
    frames(live, scene, 8, creep)
    old_eye, old_place = scene.camera.position.copy(), board.position.copy()
    if mover == "camera":
        scene.camera.position.x -= 0.6
    else:
        board.position.x += 0.45
    (picture,) = frames(live, scene, 1, creep)

    hits, shift = seen(scene), board.position - old_place
    was_hidden = scene.raycast(old_eye + shift, hits.points - old_eye, only=board).found
    uncovered = was_hidden & (hits.nodes != board)
    assert uncovered.mean() > 0.15
    assert_clean_and_as_bright(renderer, scene, picture, tier, uncovered)


def test_a_fast_pan_keeps_its_history(live, renderer, tier):
    """Two pixels a frame leave it cleaner than a first look at the same view."""
    scene, fresh = room()[0], room()[0]

    def pan(scene):
        scene.camera.rotation.y += 1.2

    scene.camera.rotation.y = -1.2 * 16
    *_, picture = frames(live, scene, 16, pan)
    (first_look,), reference = (
        frames(live, fresh, 1, creep),
        renderer.render(fresh, SIZE, 256, bounces=BOUNCES),
    )
    assert error(picture, reference) < 0.85 * error(first_look, reference)
