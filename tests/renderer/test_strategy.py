"""What is learned from surveys: the length of paths, and where photons go. None of this needs a device."""

import numpy as np
import pytest

from engine import Scene
from engine.renderer.camera import camera_uniforms
from engine.renderer.gpu_scene.glass import Lighting
from engine.renderer.plan import Into, Trace, Transport
from engine.renderer.strategy import Strategy
from engine.renderer.survey import MOST_TARGETS, Survey

pytestmark = pytest.mark.quick

PIXELS = 200 * 100
CAMERA = camera_uniforms(Scene().camera, np.zeros(3), (200, 100))


def survey(decay=0.5, lit=1.0, shares=()):
    merged = np.zeros((MOST_TARGETS, 2))
    merged[: len(shares), 0] = shares
    return Survey(1000 * decay ** np.arange(257.0), lit, merged, 0)


def looking(targets=0, has_small_lights=False):
    strategy, balls = Strategy(None), np.tile([0, 0, 0, 1.0], (targets, 1))
    strategy.look_at(
        Lighting(False, has_small_lights, (True, False), balls, np.array([0, 0, 0, 9.0]), CAMERA)
    )
    return strategy


def photons_of(strategy, first=0):
    return strategy.photons(PIXELS, range(first, first + 1), 0, 1 << 22, "still")


def teach(strategy, found):
    transport = strategy.for_pilot(Transport(is_limited=False))
    return strategy.learn(
        found, Trace(Into.FILM, transport, range(PIXELS), range(1), photons=photons_of(strategy))
    )


@pytest.mark.parametrize("seed", range(8))
def test_paths_grow_until_a_geometric_series_has_lost_under_a_percent(seed):
    albedo, strategy = np.random.default_rng(seed).uniform(0.3, 0.97), looking()
    for _ in range(5):
        if not teach(strategy, survey(albedo)):
            break
    assert albedo ** (strategy.bounces() + 1) < 0.01
    assert strategy.bounces() <= max(np.log(0.001) / np.log(albedo), 6)


def test_a_users_count_is_never_changed():
    strategy = Strategy(3)
    assert strategy.bounces() == strategy.bounces(is_moving=True) == 3


def test_photons_follow_the_light_that_they_bring_but_leave_no_target_out():
    teach(strategy := looking(3), survey(shares=(0.5, 0.05, 0)))
    weights = photons_of(strategy).weights[:3, 0]
    assert weights[0] > weights[1] > weights[2] > 0 and weights.sum() == pytest.approx(1)


@pytest.mark.parametrize("has_small_lights", [False, True])
def test_idle_photons_stop_only_if_paths_can_find_every_light(has_small_lights):
    teach(strategy := looking(1, has_small_lights), survey())
    strategy.settle()
    assert strategy.sends_photons == has_small_lights


@pytest.mark.parametrize(("share", "is_kept"), [(0.9, True), (0.01, False)])
def test_in_a_dark_view_photons_go_everywhere_for_as_long_as_they_help(share, is_kept):
    strategy = looking()
    assert not strategy.sends_photons
    assert teach(strategy, survey(lit=0.03)) and strategy.sends_photons
    teach(strategy, survey(lit=0.03, shares=(share,)))
    assert strategy.sends_photons == is_kept


def test_cells_shrink_toward_nothing_but_more_slowly_than_samples_grow():
    teach(strategy := looking(1), survey(shares=(1,)))
    early, late = (photons_of(strategy, first).cell_pixels ** 2 for first in (1000, 100_000))
    assert early / 100 < late < early / 10
