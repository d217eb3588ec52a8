import functools
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import unicodedata
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from engine.cli import main
from engine.commands import video
from engine.core.locations import DATA
from engine.core.names import plain_stem
from engine.project.config import load_config

only_on_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses its signals or variables")

SMALL = ["--size", "24x16", "--spp", "2"]
MOVING = """
import random
from engine import Box, Emissive, Matte, Plane

def build(scene):
    scene.add(Plane(size=20), Matte(random.random()))
    box = scene.add(Box(), Matte("red"), position=(-2, 1, 0))

    @scene.on_frame
    def drift(frame):
        box.position.x += frame.dt * (4 + random.random())
"""
CLOCK = """
def build(scene):
    @scene.on_frame
    def tick(frame):
        assert frame.dt <= 1 / 60 + 1e-9
        scene.sky = frame.time
"""


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("moving.py").write_text(MOVING)
    Path("clock.py").write_text(CLOCK)
    Path("empty.py").write_text("def build(scene): pass")


def render(*words):
    assert main(["render", *SMALL, *words]) == 0


def raywalk(*words, **environment):
    command = [sys.executable, str(DATA / "main.py"), *words]
    kept = {name: value for name, value in (os.environ | environment).items() if value is not None}
    return subprocess.run(command, capture_output=True, text=True, env=kept, timeout=600)


def test_a_sky_alone_has_its_radiance_in_linear_files_and_is_encoded_in_others():
    render("empty.py", "--sky", "0.25,0.5,2", "--sky-strength", "2", "-o", "out.npy")
    picture = np.load("out.npy")
    assert picture.shape == (16, 24, 3) and picture.dtype == np.float32
    np.testing.assert_allclose(picture, np.broadcast_to([0.5, 1, 4], picture.shape), rtol=1e-3)

    Path("flat.py").write_text("def build(scene): scene.tone_map = False")
    render("flat.py", "--sky", "#336699", "-o", "Out.PNG")
    np.testing.assert_allclose(np.asarray(PIL.Image.open("Out.PNG"))[8, 12], [0x33, 0x66, 0x99], atol=1)


def test_a_sky_from_a_file():
    render("empty.py", "--sky", "0.5,1,3", "--size", "32x16", "-o", "sky.exr")
    render("empty.py", "--sky", "sky.exr", "--sky-rotation", "-90", "-o", "out.npy")
    np.testing.assert_allclose(np.load("out.npy").mean(axis=(0, 1)), [0.5, 1, 3], rtol=0.02)


def test_camera_options_take_negative_numbers():
    render(
        "spheres", "--eye", "-3,0,-1", "--look-at", "0,0,-1", "--fov", "1", "--bounces", "1", "-o", "out.npy"
    )
    # The near side of the small sphere faces -X, and its colour is 0.5 * (normal + 1).
    np.testing.assert_allclose(np.load("out.npy").mean(axis=(0, 1)), [0, 0.5, 0.5], atol=0.01)


@pytest.mark.parametrize(
    ("in_config", "in_scene", "options", "light"),
    [
        ("'auto'", None, [], 5),
        (1, None, [], 1.8),
        (1, 0, [], 1),
        (1, 0, ["--bounces", "2"], 2.44),
        (1, 0, ["--bounces", "auto"], 5),
    ],
)
def test_bounces_come_from_the_command_then_the_scene_then_the_config(in_config, in_scene, options, light):
    Path("config.toml").write_text(f"[render]\nbounces = {in_config}")
    Path("furnace.py").write_text(
        f"from engine import Matte, Sphere\ndef build(scene):\n    scene.bounces = {in_scene}\n"
        "    scene.add(Sphere(9), Matte(0.8, emission=1, double_sided=True))"
    )
    render("furnace.py", "--spp", "32", *options, "-o", "out.npy")
    assert np.load("out.npy").mean() == pytest.approx(light, rel=0.05)


def test_one_seed_gives_one_picture():
    for name, seed in (("a", "1"), ("b", "1"), ("c", "2")):
        render("moving.py", "--seed", seed, "-o", f"{name}.npy")
    assert np.array_equal(np.load("a.npy"), np.load("b.npy"))
    assert not np.array_equal(np.load("a.npy"), np.load("c.npy"))


def test_frames_are_at_frame_over_fps():
    render("clock.py", "--frames", "3:5", "--fps", "8", "-o", "{odd} {frame:03}.npy")
    render("clock.py", "--time", "0.123", "-o", "time.npy")
    times = [np.load(name).mean() for name in ("{odd} 003.npy", "{odd} 004.npy", "time.npy")]
    np.testing.assert_allclose(times, [3 / 8, 4 / 8, 0.123], rtol=1e-3)


@pytest.mark.parametrize("extra", [[], ["--turntable"]])
def test_frames_are_the_same_however_a_range_is_split(extra):
    render("moving.py", "--frames", "0:4", "--fps", "5", "-o", "whole{frame}.npy", *extra)
    for part in ("0:1", "1:3", "3:4"):
        render("moving.py", "--frames", part, "--fps", "5", "-o", "split{frame}.npy", *extra)
    render("moving.py", "--time", "0.4", "--fps", "5", "-o", "time.npy", *extra)
    for frame in range(4):
        assert np.array_equal(np.load(f"whole{frame}.npy"), np.load(f"split{frame}.npy"))
    assert np.array_equal(np.load("whole2.npy"), np.load("time.npy"))
    assert not np.array_equal(np.load("whole2.npy"), np.load("whole3.npy"))


def test_a_turntable_goes_round_what_the_camera_looks_at():
    view = ["--eye", "0,0,2", "--look-at", "0,0,-1", "--fov", "1"]
    render("spheres", *view, "--turntable", "--period", "2", "--fps", "2", "-o", "{frame}.npy")
    normals = [2 * np.load(f"{frame}.npy").mean(axis=(0, 1)) - 1 for frame in range(4)]
    np.testing.assert_allclose(normals, [(0, 0, 1), (1, 0, 0), (0, 0, -1), (-1, 0, 0)], atol=0.02)
    assert not Path("4.npy").exists()


def test_a_gif_lasts_as_long_as_its_frames():
    render("moving.py", "--frames", "0:6", "--fps", "30", "-o", "out.gif")
    with PIL.Image.open("out.gif") as gif:
        durations = [gif.seek(frame) or gif.info["duration"] for frame in range(gif.n_frames)]
    assert (gif.size, len(durations), sum(durations)) == ((24, 16), 6, 200)


def test_an_mp4_of_an_odd_size():
    imageio_ffmpeg = pytest.importorskip("imageio_ffmpeg")
    render("spheres", "--frames", "0:3", "--fps", "12", "--size", "33x17", "-o", "a b;$x.mp4")
    render("spheres", "--size", "33x17", "-o", "still.png")
    about, *frames = imageio_ffmpeg.read_frames("a b;$x.mp4")
    assert (about["size"], about["fps"], len(frames)) == ((34, 18), 12, 3)
    first = np.frombuffer(frames[0], np.uint8).reshape(18, 34, 3)[:17, :33]
    assert np.abs(first.astype(int) - np.asarray(PIL.Image.open("still.png"))).mean() < 8


def test_live_frames_show_the_scene_the_right_way_round():
    render("spheres", "--live", "--spp", "16", "--frames", "0:2", "-o", "live{frame}.png")
    render("spheres", "--spp", "16", "-o", "still.png")
    live, still = (np.asarray(PIL.Image.open(name), int) for name in ("live1.png", "still.png"))
    assert np.abs(live - still).mean() < 4


@only_on_linux
def test_ctrl_c_keeps_the_picture_so_far():
    words = ["render", "clock.py", "--time", "1", "--size", "64x64", "--spp", "10000000", "-o", "out.npy"]
    # A job that a script runs in the background inherits an ignored SIGINT, unlike one in a terminal.
    listen = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    command = [sys.executable, DATA / "main.py", *words]
    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=listen) as process:
        assert process.stderr.read(10) == b"\rRendering"
        process.send_signal(signal.SIGINT)
        assert b"picture so far" in process.stderr.read()
    assert process.returncode == 130
    np.testing.assert_allclose(np.load("out.npy"), 1, rtol=1e-2)


def test_ctrl_c_while_a_frame_is_saved_says_where_to_go_on(ctrl_c_in, capsys):
    ctrl_c_in(PIL.Image.Image, "save")
    assert main(["render", "clock.py", *SMALL, "--frames", "5:900", "-o", "{frame}.png"]) == 130
    missing = int(re.search(r"go on with --frames (\d+):900", capsys.readouterr().err)[1])
    assert 5 <= missing < 900 and not list(Path().glob(".raywalk*"))
    for frame in range(5, max(missing, 6)):
        assert np.asarray(PIL.Image.open(f"{frame}.png")).shape == (16, 24, 3)


@pytest.mark.parametrize(("step", "frames"), [("quantize", 900), ("save", 6)])
def test_ctrl_c_while_a_gif_is_encoded_keeps_its_frames(ctrl_c_in, capsys, step, frames):
    ctrl_c_in(PIL.Image.Image, step)
    assert main(["render", "clock.py", *SMALL, "--frames", f"0:{frames}", "--fps=10", "-o", "a.gif"]) == 130
    kept = int(re.search(r"holds the first (\d+) frames", capsys.readouterr().err)[1])
    assert PIL.Image.open("a.gif").n_frames == kept
    assert kept == frames if step == "save" else 0 < kept < frames


def test_ctrl_c_while_an_mp4_is_encoded_keeps_its_frames(ctrl_c_in, capsys):
    imageio_ffmpeg = pytest.importorskip("imageio_ffmpeg")
    ctrl_c_in(video, "_with_even_sides")
    assert main(["render", "clock.py", *SMALL, "--frames", "0:900", "-o", "a.mp4"]) == 130
    kept = int(re.search(r"holds the first (\d+) frames", capsys.readouterr().err)[1])
    _, *frames = imageio_ffmpeg.read_frames("a.mp4")
    assert 0 < kept == len(frames) < 900


def test_a_frame_that_cannot_be_saved_ends_the_range(capsys):
    Path("2.png").mkdir()
    assert main(["render", "clock.py", *SMALL, "--frames", "0:900", "-o", "{frame}.png"]) == 1
    assert "2.png: is a folder" in capsys.readouterr().err
    assert Path("0.png").is_file() and Path("1.png").is_file() and not Path("20.png").exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("render cornel -o a.png", "'cornell'"),
        ("render absent.glb -o a.png", "absent.glb: no such file"),
        ("render cornell -o no/folder/a.png", f"no{os.sep}folder"),
        ("render cornell -o a.bmp", "a.bmp"),
        ("render cornell -o a.png --frames 0:3", "{frame}"),
        ("render cornell -o a.gif", "--frames"),
        ("render cornell -o a.npy --live", "--live"),
        ("render cornell -o a.png --frames 3:3", "no frame"),
        ("render cornell -o a.png --size 10", "WIDTHxHEIGHT"),
        ("render cornell -o a.png --size 99999x1", "16,384"),
        ("render cornell -o a.png --spp 0", "--spp"),
        ("render cornell -o a.png --eye 1,2,nan", "--eye"),
        ("render cornell -o a.png --view normal", "'normals'"),
        ("render cornell -o a.png --sky absent.hdr", "absent.hdr"),
        ("render cornell -o a.png --sky -1", "--sky"),
        ("render cornell -o a.png --bounce 3", "'--bounces'"),
        ("render cornell -o a.png --bounces all", "auto, or a whole number from 0 to 256"),
        ("render cornell -o a.png --device 99", "99"),
        ("--config absent.toml info", "absent.toml"),
        ("new ../up", "name"),
        ("new maze", "already"),
        ("rendr", "rendr"),
    ],
)
def test_a_mistake_is_one_message_and_writes_nothing(words, cause, capsys):
    before = sorted(Path().iterdir())
    try:
        status = main(words.split())
    except SystemExit as stop:
        status = stop.code
    message = capsys.readouterr().err
    assert status in (1, 2) and cause in message and message.startswith("raywalk")
    assert sorted(Path().iterdir()) == before


def test_a_mistake_in_a_callback_names_its_line():
    Path("late.py").write_text("def build(scene):\n    scene.on_frame(lambda frame: 1 / (frame.time < 0.5))")
    done = raywalk("render", "late.py", "--time", "1", "-o", "out.png")
    assert done.returncode == 1 and done.stderr.startswith("raywalk: late.py:2: ZeroDivisionError")
    assert "Traceback" not in done.stderr and "engine" not in done.stderr


def test_info(capsys):
    assert main(["info", "--json"]) == 0
    name = json.loads(capsys.readouterr().out)["devices"][0]["name"]
    assert main(["info"]) == 0 and name in capsys.readouterr().out

    Path("boxes.py").write_text(
        "from engine import Box\ndef build(scene):\n    print('noise')\n"
        "    scene.add_many(Box(size=2), positions=[(0, 0, 0), (5, 0, 0)])"
    )
    assert main(["info", "boxes.py", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["triangles"], report["area"], report["bounds"]) == (24, 48, [[-1, -1, -1], [6, 1, 1]])
    assert main(["info", "boxes.py"]) == 0 and "(-1, -1, -1) to (6, 1, 1)" in capsys.readouterr().out


@only_on_linux
def test_with_no_driver_the_message_says_what_to_install():
    done = raywalk(
        "render", "spheres", "-o", "out.png", VK_ICD_FILENAMES="none.json", VK_DRIVER_FILES="none.json"
    )
    assert done.returncode == 1 and "install" in done.stderr.lower() and "Traceback" not in done.stderr


@only_on_linux
def test_with_no_display_the_demo_renders_a_picture():
    Path("config.toml").write_text('start = "spheres"')
    nothing = dict.fromkeys(["DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER", "XDG_RUNTIME_DIR"])
    for _ in range(2):
        done = raywalk("--size", "32x18", **nothing)
        assert done.returncode == 0 and "no display" in done.stderr
    assert "spheres-0002.png" in done.stderr
    assert PIL.Image.open("screenshots/spheres-0001.png").size == (32, 18)


def test_bench_reports_its_settings_and_the_flip_apart():
    done = raywalk("bench", "spheres", "--json", "--size", "64x36", "--frames", "5", SDL_VIDEODRIVER="dummy")
    report = json.loads(done.stdout)
    assert [report[key] for key in ("size", "spp", "bounces", "frames", "overlay")] == [
        [64, 36],
        1,
        4,
        5,
        True,
    ]
    assert report["fps_without_flip"] >= report["fps"] > 0 and isinstance(report["denoiser"], bool)


def test_new_keeps_the_users_config_as_it_is_and_its_starter_renders():
    before = b"\xef\xbb\xbf# mine\r\n[render]\r\nbounces = 2  # few"
    Path("config.toml").write_bytes(before)
    assert main(["new", "my-game"]) == 0
    after = Path("config.toml").read_bytes()
    assert after.startswith(before) and after.count(b"\n") == after.count(b"\r\n")
    assert (load_config().bounces, load_config().scenes["my-game"].key) == (2, "f6")
    render("my-game", "--time", "0.5", "-o", "out.npy")
    assert np.load("out.npy").std() > 0.01


def test_new_never_overwrites():
    Path("scenes").mkdir()
    Path("scenes/game.py").write_text("precious")
    assert main(["new", "game"]) == 1
    assert Path("scenes/game.py").read_text() == "precious" and not Path("config.toml").exists()


@pytest.mark.parametrize(
    "name", ["खेल", "เกมใหม่", "می\u200cروم", "மாளிகை", "རྩེད་མོ", "私の・ゲーム", "cafe\u0301 2", "Игра"]
)
def test_new_takes_a_name_in_any_script(name, capsys):
    assert main(["new", name, "--config", "my; config.toml"]) == 0
    _, *words = shlex.split(re.search("`(.*)`", capsys.readouterr().out)[1])
    assert words == [name, "--config", "my; config.toml"]
    assert main(["info", *words]) == 0 and plain_stem(name) == name.replace(" ", "-")
    assert main(["new", unicodedata.normalize("NFC", name).upper(), *words[1:]]) == 1


@pytest.mark.parametrize("name", ['a"b', "a\\b", "a\nb", "a\u202eb", "a-", " ", "x" * 61])
def test_new_refuses_a_name_that_is_no_plain_file_name(name, capsys):
    assert main(["new", name]) == 1 and "cannot be a scene's name" in capsys.readouterr().err
    assert not Path("config.toml").exists()


def test_new_finds_free_keys_beside_a_config_that_uses_the_demos_later_ones(capsys):
    Path("config.toml").write_text(
        '[controls]\npause = "="\n[[scenes]]\nname = "old"\nfile = "old.py"\nkey = "-"\n'
    )
    assert all(main(["new", f"game{number}"]) == 0 for number in range(16))
    config = load_config()
    keys = [config.scenes[f"game{number}"].key for number in range(16)]
    assert len(set(keys[:15]) - {None}) == 15 and keys[15] is None and "F1" in capsys.readouterr().out
    assert (config.keys["pause"], config.scenes["old"].key) == (("=",), "-")
