"""A cache that is damaged, full, read-only or missing costs only time."""

import errno
import importlib
import os
import sys
from pathlib import Path

import pytest

from engine.core import locations
from engine.core.caches import read_cached, write_cached


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(locations, "CACHE", tmp_path / "cache")
    return tmp_path / "cache"


def test_any_cut_or_changed_byte_is_a_miss(folder):
    assert read_cached("a/b") is None
    write_cached("a/b", b"some code")
    assert read_cached("a/b") == b"some code"
    whole = (file := folder / "a/b").read_bytes()
    for at in range(len(whole)):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            file.write_bytes(damaged)
            assert read_cached("a/b") is None


def test_a_full_disk_keeps_the_old_file_and_leaves_no_other(folder, monkeypatch):
    def fill_up(file, data):
        with file.open("wb") as stream:
            stream.write(data[:3])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    write_cached("a", b"old")
    monkeypatch.setattr(Path, "write_bytes", fill_up)
    write_cached("a", b"new")
    assert read_cached("a") == b"old" and os.listdir(folder) == ["a"]


def test_without_a_home_nothing_lands_in_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pytest.importorskip("pwd"), "getpwuid", {}.__getitem__)
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(locations, "CACHE", locations.find_cache())
    write_cached("a", b"data")
    assert read_cached("a") is None and not os.listdir(tmp_path)


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Imports a kernel anew, as a new process would. Gives its answer, and whether it came from the cache."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    head = "from engine.core.kernels import inlined, kernel\n"
    body = "@kernel\ndef answer(x):\n    return helper.grow(x) + helper.OFFSET\n"

    def run(factor=2, offset=1, home="trial_helper"):
        (tmp_path / "trial_kernel.py").write_text(f"{head}import {home} as helper\n{body}")
        helper = f"{head}OFFSET = {offset}\n@inlined\ndef grow(x):\n    return x * {factor}\n"
        (tmp_path / f"{home}.py").write_text(helper)
        importlib.invalidate_caches()
        try:
            answer = importlib.import_module("trial_kernel").answer
            return answer(10), bool(answer.stats.cache_hits)
        finally:
            del sys.modules["trial_kernel"], sys.modules[home]
            (tmp_path / f"{home}.py").unlink()

    return run


def test_a_kernel_is_cached_and_a_cut_file_is_mended(start, folder):
    assert [start(), start()] == [(21, False), (21, True)]
    (file,) = (folder / "kernels").iterdir()
    os.truncate(file, file.stat().st_size // 2)
    assert [start(), start()] == [(21, False), (21, True)]


def test_a_kernel_follows_edits_to_helpers_and_constants_in_other_files(start, folder):
    assert [start(), start(factor=3), start(factor=3, offset=5)] == [(21, False), (31, False), (35, False)]
    assert len(os.listdir(folder / "kernels")) == 1


def test_a_kernel_follows_a_helper_that_has_moved(start):
    assert [start(), start(home="trial_elsewhere")] == [(21, False), (21, False)]


def test_a_kernel_runs_where_no_cache_folder_can_be_made(start, folder):
    folder.write_text("a file is in the way")
    assert [start(), start()] == [(21, False), (21, False)]
