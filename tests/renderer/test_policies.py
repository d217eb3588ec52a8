"""What frames are planned to do, and how much time they are given. None of this needs a device."""

import itertools

import numpy as np
import pytest

from engine import Scene
from engine.renderer import refinement, still
from engine.renderer.camera import camera_uniforms
from engine.renderer.history import History, SceneState
from engine.renderer.outputs import COLOR, plane_starts
from engine.renderer.passes.svgf import HISTORY_STAGE
from engine.renderer.passes.taa import denoising_stages
from engine.renderer.plan import BAND_ROWS, Into, Mode, Span, Transport
from engine.renderer.refinement import Goal, Phase, Refinement
from engine.renderer.runtime import budget
from engine.renderer.runtime.budget import TimeBudget, Workload
from engine.renderer.still import Still, TileWork
from engine.renderer.strategy import Strategy

pytestmark = pytest.mark.quick
seeds = pytest.mark.parametrize("seed", range(8))

SIZE, FULL = (960, 540), (1920, 1080)
PIXELS = SIZE[0] * SIZE[1]
QUICK, SLOW = 1e-7, 1e-3  # milliseconds a path
STATE = SceneState(1, np.ones(3), np.zeros(3))
CAMERA = camera_uniforms(Scene().camera, STATE.origin, SIZE)
MOST_PHOTONS = 1 << 20
DENOISED = Mode(denoises=True)


def refining(path_ms, history=None, size=SIZE, target_fps=60, view="path"):
    time = TimeBudget(path_ms)
    time.traced_pixel.note(PIXELS, PIXELS * path_ms)
    goal = Goal(
        size,
        CAMERA,
        DENOISED if history else Mode(),
        Transport(4, view=view),
        0,
        target_fps,
        None,
        Strategy(4),
        MOST_PHOTONS,
    )
    return Refinement(goal, STATE if history else None, history, time, time)


def new_history():
    return History(0)


def steps(policy):
    return itertools.islice(iter(policy.next_step, None), 100_000)


def assert_joined(parts, stop):
    """They go from 0 to `stop` with no gap and no overlap."""
    assert [0, *(part.stop for part in parts)] == [*(part.start for part in parts), stop]


def assert_each_sample_is_traced_once(traces, pixels):
    """Returns how many samples a pixel has."""
    passes = {samples: list(same) for samples, same in itertools.groupby(traces, lambda trace: trace.samples)}
    for same in passes.values():
        assert_joined([trace.pixels for trace in same], pixels)
    assert_joined(list(passes), count := sum(len(t.pixels) * len(t.samples) for t in traces) / pixels)
    return count


@pytest.fixture
def _soon_converged(monkeypatch):
    monkeypatch.setattr(refinement, "CONVERGED_SAMPLES", 40)


@pytest.mark.usefixtures("_soon_converged")
@pytest.mark.parametrize("path_ms", [QUICK, SLOW])
@pytest.mark.parametrize("denoises", [False, True])
def test_the_phases_come_in_order_and_end(path_ms, denoises):
    policy = refining(path_ms, new_history() if denoises else None)
    phases = [policy.phase, *(policy.phase for _ in steps(policy))]
    expected = [phase for phase in Phase if denoises or phase is not Phase.SETTLING]
    assert [phase for phase, _ in itertools.groupby(phases)] == expected
    assert policy.next_step() is None


@pytest.mark.usefixtures("_soon_converged")
@seeds
def test_on_any_device_refinement_gives_the_film_each_sample_once(seed):
    random = np.random.default_rng(seed)
    size, path_ms = tuple(random.integers(1, 900, 2).tolist()), 10 ** random.uniform(-6, -3)
    taken = list(steps(refining(path_ms, new_history() if seed % 2 else None, size)))
    film = [step for step in taken if step.plan.trace and step.plan.trace.into is Into.FILM]
    assert assert_each_sample_is_traced_once([step.plan.trace for step in film], size[0] * size[1]) >= 40
    assert all(step.plan.trace.pixels.start % (BAND_ROWS * size[0]) == 0 for step in film)
    shares = [step.source.film_share for step in film]
    assert shares == sorted(shares) and shares[-1] == 1
    assert all(step.source and step.plan.room == size for step in taken)


def test_a_slow_device_moves_at_a_low_resolution_which_rises_at_rest():
    policy = refining(SLOW, new_history())
    shown = [
        step for step in itertools.takewhile(lambda step: step.plan.temporal, steps(policy)) if step.is_news
    ]
    heights = [step.plan.region.size[1] for step in shown]
    assert heights == sorted(heights) and set(heights) == {135, 270, 540}
    assert heights.count(135) == refinement.SETTLING_FRAMES
    assert heights.count(540) == refinement.DENOISED_FRAMES
    assert [step.plan.temporal.is_moving for step in shown[:2]] == [True, False]


def test_a_preview_shows_where_the_film_has_not_come_yet():
    preview, first, second = itertools.islice(steps(refining(SLOW)), 3)
    assert preview.plan.trace.into is Into.PREVIEW and preview.plan.region.size == (240, 135)
    assert first.source.preview_size == (240, 135)
    assert 0 == preview.source.filled_rows < first.source.filled_rows < second.source.filled_rows < SIZE[1]


def test_denoising_goes_on_until_the_films_pipelines_are_ready():
    policy = refining(QUICK, new_history())
    for _ in range(2 * refinement.DENOISED_FRAMES):
        last = policy.next_step(film_is_ready=False)
        assert last.plan.trace.into is Into.GBUFFER
    assert policy.awaits_film
    film = policy.next_step()
    assert film.plan.trace.into is Into.FILM and film.source.denoised_layer == last.source.denoised_layer


def test_without_a_target_every_frame_is_whole_and_none_is_the_last():
    policy = refining(SLOW, target_fps=None, view="albedo")
    for number in range(2 * refinement.CONVERGED_DATA_SAMPLES):
        trace = policy.next_step().plan.trace
        assert (trace.pixels, trace.samples) == (range(PIXELS), range(number, number + 1))


def slices_of_a_full_frame(history):
    """From the first on, and lazily, so that the frame can be given up."""
    return itertools.dropwhile(lambda step: step.plan.region.size != SIZE, steps(refining(SLOW, history)))


def test_the_slices_of_a_frame_trace_then_filter_all_of_it_and_only_the_last_shows_it():
    history, slices = new_history(), []
    for step in slices_of_a_full_frame(history):
        slices.append(step)
        if step.is_news:
            break
    *early, last = slices
    traces = [step.plan.trace for step in slices if step.plan.trace]
    assert_joined([trace.pixels for trace in traces], PIXELS)
    assert max(len(trace.pixels) for trace in traces) <= budget.FEWEST_PIXELS
    assert_joined([step.plan.denoising for step in slices], denoising_stages(DENOISED))
    assert not any(step.plan.denoising.stop for step in slices[: len(traces) - 1])
    assert not any(step.plan.is_whole for step in slices)
    assert {step.source.denoised_layer for step in early} == {1 - last.plan.temporal.taa_layer}
    assert last.source.denoised_layer == last.plan.temporal.taa_layer


@pytest.mark.parametrize("is_torn", [False, True])
def test_a_frame_given_up_costs_the_history_only_once_it_has_written_there(is_torn):
    stops = (step.plan.denoising.stop for step in slices_of_a_full_frame(new_history()))
    harmless = next(count for count, stop in enumerate(stops) if stop > HISTORY_STAGE)
    history = new_history()
    assert len(list(itertools.islice(slices_of_a_full_frame(history), harmless + is_torn))) > 1
    first, second = (refining(SLOW, history).next_step().plan.temporal for _ in range(2))
    assert first.kept_share == (0 if is_torn else 1) and first.taa_kept_share == 1
    assert second.kept_share == 1


@seeds
def test_spans_cut_anywhere_give_each_stage_each_row_once(seed):
    random = np.random.default_rng(seed)
    height, cuts = int(random.integers(1, 700)), [0, *sorted(random.uniform(0, 5, 4 * seed)), 5]
    for stage in range(5):
        parts = [
            rows for span in map(Span, cuts, cuts[1:], strict=False) if (rows := span.rows(stage, height))
        ]
        assert_joined(parts, height)
        assert all(rows.start % BAND_ROWS == 0 for rows in parts)
    assert not Span(0, 5).rows(5, height) and not Span().rows(0, height)


def a_still(size, samples=1, denoises=False, outputs=(COLOR,)):
    return Still(
        size,
        samples,
        CAMERA,
        Mode(denoises),
        Transport(4),
        0,
        STATE,
        list(outputs),
        Strategy(4),
        MOST_PHOTONS,
    )


@seeds
@pytest.mark.parametrize("denoises", [False, True])
def test_tiles_keep_each_pixel_once_with_a_margin_for_the_filters(seed, denoises):
    size = tuple(np.random.default_rng(seed).integers(1, 6000, 2).tolist())
    outputs = [COLOR, "depth", "normal", "albedo"][: 1 + seed % 4]
    picture, kept = a_still(size, 1, denoises, outputs), np.zeros(size, np.uint8)
    margin = still.DENOISED_MARGIN * denoises
    for region, corner, extent in picture.tiles:
        stop = np.add(corner, extent)
        kept[corner[0] : stop[0], corner[1] : stop[1]] += 1
        assert (region.corner == np.maximum(np.subtract(corner, margin), 0)).all()
        assert (np.add(region.corner, region.size) == np.minimum(stop + margin, size)).all()
        assert np.less_equal(region.size, picture.room).all() and region.whole_size == size
        assert 4 * plane_starts(outputs, region.pixels)[1] <= still.MOST_AOV_BYTES
    assert (kept == 1).all()
    assert len(picture.for_metering().tiles) == 1


@seeds
@pytest.mark.parametrize("denoises", [False, True])
def test_a_tile_gets_its_samples_in_submits_that_fit(seed, denoises):
    random = np.random.default_rng(seed)
    size, samples = tuple(random.integers(1, 90, 2).tolist()), int(random.integers(1, 300))
    picture, paths = a_still(size, samples, denoises), Workload(0, int(random.integers(4000, 40_000)))
    work = TileWork(picture, picture.tiles[0].region, paths)
    assert work.result(None) is None
    plans, shares = zip(*work.plans(), strict=True)
    counts = [len(plan.trace.pixels) * len(plan.trace.samples) for plan in plans]
    assert sum(counts) == size[0] * size[1] * samples and max(counts) <= paths.most_a_submit
    assert list(shares) == sorted(shares) and shares[-1] == 1
    assert work.result(None).source.size == size
    if not denoises:
        assert assert_each_sample_is_traced_once([plan.trace for plan in plans], size[0] * size[1]) == samples


def submits(workload, each, count):
    """The milliseconds that each takes, when it is as large as it may be."""
    times = []
    for _ in range(count):
        times.append(workload.most_a_submit * each)
        workload.note(workload.most_a_submit, times[-1])
    return times


@pytest.mark.parametrize("each", [1e-7, 1e-5, 1e-3, 1e-1])
def test_submits_come_to_take_the_time_allowed_and_no_more(each):
    times = submits(TimeBudget(1e-5).path, each, 16)
    assert round(max(times[1:]), 6) <= budget.LONGEST_SUBMIT_MILLISECONDS
    assert times[-1] == pytest.approx(budget.LONGEST_SUBMIT_MILLISECONDS, rel=0.01)
    assert max(np.divide(times[1:], times[:-1])) <= budget.GROWTH


def test_submits_start_small_again_only_for_other_work():
    paths = TimeBudget(1e-5).path
    paths.expect("a room")
    submits(paths, 1e-5, 4)
    paths.expect("a room")
    assert paths.most_a_submit > 100 * budget.FIRST_PATHS
    paths.expect("a forest")
    assert paths.most_a_submit == budget.FIRST_PATHS


def test_a_slow_raster_view_steps_down_through_the_drafts_and_back():
    time = TimeBudget(1e-5)
    for milliseconds, draft in ((100, len(budget.DRAFTS) - 1), (20, len(budget.DRAFTS) - 1), (5, 0), (20, 0)):
        for _ in range(10):
            time.note_draft(milliseconds, 60)
        assert time.draft == draft


@pytest.mark.parametrize("path_ms", [1e-6, 5e-6, 2e-5, 1e-4])
def test_the_governor_holds_its_target_without_pumping(path_ms):
    random, ruler, choices, times = np.random.default_rng(0), TimeBudget(4e-6), [], []
    for _ in range(300):
        size = ruler.moving_size(FULL, 60, 1)
        samples, pixels = ruler.samples(size, 60) if size == FULL else 1, size[0] * size[1]
        tracing = pixels * samples * path_ms * random.uniform(0.92, 1.08)
        ruler.path.note(pixels * samples, tracing)
        ruler.traced_pixel.note(pixels, pixels * path_ms / 4)
        ruler.frame.note(1, 1)
        choices.append((size, samples))
        times.append(tracing + pixels * path_ms / 4 + 1)
    assert sum(a != b for a, b in itertools.pairwise(choices[20:])) <= 1
    assert 0.55 * 1000 / 60 < np.mean(times[20:]) < max(times[20:]) < 1.02 * 1000 / 60


def test_one_slow_frame_does_not_halve_the_resolution():
    ruler = TimeBudget(4e-6)
    for milliseconds in [20] * 10 + [500]:
        before = ruler.moving_size(FULL, 60, 1)
        ruler.path.note(10**6, milliseconds)
    assert ruler.moving_size(FULL, 60, 1)[0] > 0.8 * before[0]
