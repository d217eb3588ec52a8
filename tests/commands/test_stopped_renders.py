"""However a render ends, what is finished is kept, on_exit runs, and no draft is left."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from engine.cli import main
from engine.core.interrupts import Terminated, signals_as_interrupts
from engine.core.locations import DATA
from engine.renderer.offline import OfflineRenderer

SMALL = ["--size", "16x16", "--spp", "1", "--fps", "10"]
PLUGIN = """
import os, signal, sys

def build(scene):
    scene.on_exit(lambda: print("exit"))

    @scene.on_frame
    def tick(frame):
        scene.sky = frame.time
        if frame.time > 0.35:
            {ending}
"""
ENDINGS = {
    "1 / 0": 1,
    "sys.exit()": 1,
    "signal.raise_signal(signal.SIGTERM)": 143,
    "signal.raise_signal(signal.SIGHUP)": 129,
}


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # the tests may be run under nohup
    yield
    assert signal.signal(signal.SIGHUP, before) == signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    assert not list(tmp_path.glob(".*"))


def frames_in(name):
    if name.endswith(".mp4"):
        return len(list(pytest.importorskip("imageio_ffmpeg").read_frames(name))) - 1
    if name.endswith(".gif"):
        with PIL.Image.open(name) as gif:
            return gif.n_frames
    return len(list(Path().glob("*.png")))


@pytest.mark.parametrize(
    ("output", "ending"),
    [
        *(("a.gif", ending) for ending in ENDINGS),
        *(
            (output, ending)
            for output in ("{frame}.png", "a.mp4", "a.gif --live")
            for ending in list(ENDINGS)[::2]
        ),
    ],
)
def test_a_late_end_keeps_the_finished_frames(output, ending, capsys):
    if "mp4" in output:
        pytest.importorskip("imageio_ffmpeg")
    Path("late.py").write_text(PLUGIN.format(ending=ending))
    assert main(["render", "late.py", *SMALL, "--frames", "0:20", "-o", *output.split()]) == ENDINGS[ending]
    printed = capsys.readouterr()
    assert frames_in(output.split()[0]) == 4 and printed.out == "exit\n"
    assert ("--frames 4:20" if "png" in output else "first 4 frames") in printed.err
    assert ("\nraywalk: late.py:11" in printed.err) == (ENDINGS[ending] == 1)


def test_a_mistake_before_the_first_frame_leaves_an_older_video_alone():
    Path("late.py").write_text(PLUGIN.format(ending="1 / 0"))
    Path("a.gif").write_text("precious")
    assert main(["render", "late.py", *SMALL, "--frames", "5:20", "-o", "a.gif"]) == 1
    assert Path("a.gif").read_text() == "precious"


def test_a_still_keeps_its_samples_though_the_signal_comes_twice(monkeypatch):
    def signalled(self, *args, progress, render=OfflineRenderer.render, **options):
        return render(
            self, *args, progress=lambda *_: [signal.raise_signal(signal.SIGTERM) for _ in "12"], **options
        )

    monkeypatch.setattr(OfflineRenderer, "render", signalled)
    Path("grey.py").write_text("def build(scene): scene.sky = 0.5")
    assert main(["render", "grey.py", "--size", "16x16", "--spp", "1000000", "-o", "a.npy"]) == 143
    np.testing.assert_allclose(np.load("a.npy"), 0.5, rtol=1e-3)


def test_a_signal_to_the_encoder_too_loses_no_frame():
    pytest.importorskip("imageio_ffmpeg")
    everyone = (
        "import psutil; [each.terminate() for each in [*psutil.Process().children(), psutil.Process()]]"
    )
    Path("late.py").write_text(PLUGIN.format(ending=everyone))
    command = [
        sys.executable,
        DATA / "main.py",
        "render",
        "late.py",
        *SMALL,
        "--frames",
        "0:20",
        "-o",
        "a.mp4",
    ]
    assert subprocess.run(command, capture_output=True).returncode == 143
    assert frames_in("a.mp4") == 4


def test_a_hang_up_that_is_ignored_stays_so():
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    with pytest.raises(Terminated) as caught, signals_as_interrupts():
        os.kill(os.getpid(), signal.SIGHUP)
        signal.raise_signal(signal.SIGTERM)
    assert caught.value.number == signal.SIGTERM
    assert signal.signal(signal.SIGHUP, signal.SIG_DFL) == signal.SIG_IGN


def test_a_mistake_in_on_exit_is_shown_and_costs_no_picture(capsys):
    Path("bad.py").write_text("def build(scene):\n    scene.on_exit(lambda: 1 / 0)")
    assert main(["render", "bad.py", *SMALL, "-o", "a.png"]) == 1
    assert "bad.py:2: ZeroDivisionError" in capsys.readouterr().err and frames_in("a.png") == 1
