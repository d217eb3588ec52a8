"""examples/data_set.py, on Dask clusters on this machine."""

import io
import os
import runpy
import subprocess
import sys

import numpy as np
import psutil
import pytest

import engine
from engine.core.locations import DATA

distributed = pytest.importorskip("distributed")

EXAMPLE = str(DATA / "examples/data_set.py")
RECIPE = {"size": [48, 32], "spp": 2, "seed": 5}
OPTIONS = ["--size", "48", "32", "--spp", "2", "--seed", "5"]


@pytest.fixture(scope="module")
def example():
    yield runpy.run_path(EXAMPLE)
    engine.free_device()


def read(file):
    with np.load(file) as saved:
        return dict(saved)


def made_here(example, number, animation=False):
    return read(io.BytesIO(example["picture"](number, animation=animation, **RECIPE)[1]))


def test_the_labels_fit_the_pictures(example):
    saved = made_here(example, 1)
    rows, columns = np.nonzero(saved["id"] >= 0)
    rays = np.c_[columns + 0.5, rows + 0.5, np.ones(len(rows))] @ np.linalg.inv(saved["intrinsics"]).T
    pose, ids = saved["camera_matrix"] @ np.diag([1, -1, -1, 1]), saved["id"][rows, columns]
    points = (rays * saved["depth"][rows, columns, None]) @ pose[:3, :3].T + pose[:3, 3]
    np.testing.assert_allclose(points[ids == 0, 1], 0, atol=1e-4)
    assert len(set(ids)) > 5 and saved["color"].dtype == np.uint8 and set(saved["labels"]) == {0, 1, 2}
    for thing, (left, top, right, bottom), (low, high) in zip(
        saved["ids"], saved["boxes"], saved["bounds"], strict=True
    ):
        assert ((points[ids == thing] > low - 1e-4) & (points[ids == thing] < high + 1e-4)).all()
        inside = saved["id"][top:bottom, left:right] == thing
        assert inside.sum() == (ids == thing).sum()
        assert not inside.size or (inside[[0, -1]].any(axis=1).all() and inside[:, [0, -1]].any(axis=0).all())


def test_a_local_cluster_listens_on_loopback_and_makes_what_one_process_makes(example, tmp_path):
    command = [sys.executable, EXAMPLE, str(tmp_path), "--count", "4", *OPTIONS]
    with psutil.Popen(
        command, stdout=subprocess.PIPE, env=os.environ | {"PYTHONUNBUFFERED": "1", "PYTHONPATH": str(DATA)}
    ) as program:
        assert program.stdout.readline()
        sockets = [
            each for process in (program, *program.children(True)) for each in process.net_connections()
        ]
        assert len(program.stdout.readlines()) == 3
    assert program.returncode == 0
    assert {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
    files = [read(tmp_path / f"{number:06}.npz") for number in range(4)]
    for number in (3, 1, 0, 2):
        np.testing.assert_equal(files[number], made_here(example, number))
    assert len({saved["bounds"].tobytes() for saved in files}) == 4


def test_a_rerun_of_an_animation_makes_only_the_missing_frames(example, tmp_path, capsys):
    def run(count, **changes):
        options = RECIPE | {"animation": True} | changes
        example["write_data_set"](tmp_path, count, cluster.scheduler_address, 0, **options)
        return sorted(int(line[-10:-4]) for line in capsys.readouterr().out.splitlines())

    quiet = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, processes=False, **quiet) as cluster:
        assert run(3) == [0, 1, 2]
        (tmp_path / "000001.npz").rename(tmp_path / "000001.part")
        assert run(4) == [1, 3]
        assert run(4) == []
        with pytest.raises(SystemExit, match=r'was made with .*"spp": 2'):
            run(5, spp=3)
    assert sorted(path.suffix for path in tmp_path.iterdir()) == [".json"] + [".npz"] * 4
    first, last = read(tmp_path / "000000.npz"), read(tmp_path / "000003.npz")
    np.testing.assert_equal(last, made_here(example, 3, animation=True))
    np.testing.assert_allclose(last["bounds"][..., ::2], first["bounds"][..., ::2])
    assert (last["bounds"][..., 1] > first["bounds"][..., 1]).all()
