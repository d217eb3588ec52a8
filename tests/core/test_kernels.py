import threading

import pytest

from engine.core import jobs, kernels


@pytest.fixture(autouse=True)
def _several_cores(monkeypatch):
    monkeypatch.setattr(kernels, "THREADS", 8)


@pytest.mark.parametrize(("start", "stop", "grain"), [(0, 0, 1), (5, 8, 1), (-3, 1000, 7), (0, 99, 100)])
def test_the_parts_cover_the_range_once_and_come_back_in_order(start, stop, grain):
    parts = kernels.spread(range, start, stop, grain=grain)
    assert [index for part in parts for index in part] == list(range(start, stop))


def test_an_error_in_any_part_reaches_the_caller():
    def fail_at(low, high, bad):
        if low <= bad < high:
            raise MemoryError(bad)

    for bad in range(16):
        with pytest.raises(MemoryError, match=str(bad)):
            kernels.spread(fail_at, 0, 16, bad, grain=1)


def test_the_caller_does_not_wait_for_helpers_that_are_busy():
    release = threading.Event()
    for _ in range(kernels.THREADS):
        jobs.offer(jobs.Lane.KERNELS, lambda: release.wait(60))
    try:
        assert set(kernels.spread(lambda *_: threading.get_ident(), 0, 16, grain=1)) == {
            threading.get_ident()
        }
    finally:
        release.set()
