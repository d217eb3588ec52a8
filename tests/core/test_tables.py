import numpy as np
import pytest

from engine.core.tables import PAGE_ROWS, Ranges, Table


@pytest.mark.parametrize("seed", range(5))
def test_ranges_never_overlap_and_all_come_back(seed):
    random, ranges, held = np.random.default_rng(seed), Ranges(), []
    for _ in range(400):
        if held and random.random() < 0.45:
            ranges.give_back(held.pop(random.integers(len(held))))
        else:
            held.append(ranges.take(int(random.integers(1, 30))))
        rows = [row for run in held for row in run]
        assert len(rows) == len(set(rows))
        assert ranges.end == max(rows, default=-1) + 1
    for run in held:
        ranges.give_back(run)
    assert ranges.end == 0


@pytest.mark.parametrize("seed", range(5))
def test_a_copy_that_takes_the_changed_runs_stays_equal(seed):
    random, table = np.random.default_rng(seed), Table(np.int64, 2)
    table.take(5000)
    copy, seen = table.data.copy(), table.version
    for _ in range(30):
        start, rows = int(random.integers(4900)), random.integers(5000, size=3)
        table.edit(range(start, start + 70))[:] = random.integers(1, 99)
        table.data[rows] = random.integers(1, 99)
        table.touch(rows)
        runs, seen = table.changed_since(seen), table.version
        assert np.diff(runs).sum() <= 6 * PAGE_ROWS
        for low, high in runs:
            copy[low:high] = table.data[low:high]
        assert np.array_equal(copy, table.data)


@pytest.mark.parametrize("seed", range(20))
def test_a_mask_marks_the_same_pages_as_its_rows(seed):
    random, by_rows, by_mask = np.random.default_rng(seed), Table(np.uint8), Table(np.uint8)
    first, mask = int(random.integers(200)), random.random(seed * 41) < 0.02
    by_rows.take(1000), by_mask.take(1000)
    by_rows.touch(first + np.flatnonzero(mask))
    by_mask.touch_where(mask, first)
    assert np.array_equal(by_mask.changed_since(0), by_rows.changed_since(0))
