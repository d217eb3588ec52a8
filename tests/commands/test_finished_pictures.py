"""`raywalk render` with a ground, a cutout, a panorama or a shutter."""

from pathlib import Path

import numpy as np
import OpenImageIO as oiio
import PIL.Image
import pytest

import engine
from engine.cli import main

TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 0 1\nv 0.3 -0.5 0.3\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4\n"
DRIFT = """
from engine import Box, Material

def build(scene):
    scene.sky, scene.tone_map, scene.camera.position = None, False, (0, 0, 5)
    box = scene.add(Box(), Material("white", unlit=True), position=(-2, 0, 0))

    @scene.on_frame
    def drift(frame):
        box.position.x += 20 * frame.dt + 0.002  # so that the number of steps shows

    @scene.on_draw
    def corner(surface):
        surface.fill("red", (0, 0, 2, 2))
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, renderer):
    monkeypatch.chdir(tmp_path)
    Path("part.obj").write_text(TETRAHEDRON)
    Path("drift.py").write_text(DRIFT)
    # The session's device has the shaders already.
    monkeypatch.setattr("engine.commands.render.OfflineRenderer", lambda *_: renderer)
    monkeypatch.setattr("engine.renderer.kept.render", renderer.render)
    monkeypatch.setattr(renderer, "close", lambda: None)


def render(words, file="out.png"):
    assert main(["render", "--size", "64x32", "--spp", "8", "-o", file, *words.split()]) == 0
    return np.asarray(PIL.Image.open(file)) if file.endswith(".png") and "{" not in file else None


def test_a_part_is_cut_out_with_its_shadow():
    cut, alone = render("part.obj --transparent --ground"), render("part.obj --transparent --no-ground")
    assert not cut[0].any() and ((cut[..., 3] > 60) & (alone[..., 3] == 0)).sum() > 10
    assert (engine.render("part.obj", (64, 32), 8, display=True, transparent=True) == cut).all()
    assert (render("part.obj --background 3a7bd5")[0] == (0x3A, 0x7B, 0xD5)).all()
    render("part.obj --transparent", "out.exr")
    linear = oiio.ImageBuf("out.exr")
    assert linear.spec().channelnames == ("R", "G", "B", "A")
    assert np.abs(255 * linear.get_pixels()[..., 3] - alone[..., 3]).max() < 0.51


def test_only_a_picture_to_look_at_has_a_ground_unasked():
    assert (render("part.obj") == render("part.obj --ground")).all()
    assert (render("part.obj --sky 1") == render("part.obj --sky 1 --no-ground")).all()
    for option, covers in (("", False), ("--ground", True)):
        render(f"part.obj --outputs alpha {option}", "out.npz")
        assert np.load("out.npz")["alpha"][-1, 0] == covers


def test_a_panorama_says_that_it_is_one():
    render("part.obj --panorama", "all.jpg")
    assert b'GPano:ProjectionType="equirectangular"' in PIL.Image.open("all.jpg").info["xmp"]


def test_blurred_frames_are_the_same_however_a_range_is_split():
    render("drift.py --shutter 1/30 --frames 0:4", "all{frame}.png")
    render("drift.py --shutter 1 --frames 3:4", "last{frame}.png")  # open for one frame at most
    render("drift.py --frames 3:4", "sharp{frame}.png")
    whole, last, sharp = (np.asarray(PIL.Image.open(f"{name}3.png")) for name in ("all", "last", "sharp"))
    assert (whole == last).all()
    assert ((whole[16, :, 0] % 255) > 0).sum() > 2 + ((sharp[16, :, 0] % 255) > 0).sum()


def test_on_draw_paints_a_transparent_picture():
    pixels = render("drift.py --transparent")
    assert pixels[0, 0].tolist() == [255, 0, 0, 255] and not pixels[-1, -1].any()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--transparent -o a.jpg", "holds no alpha"),
        ("--background red --live -o a.png", "--background cannot be combined with --live"),
        ("--panorama --fov 30 -o a.png", "--panorama cannot be combined with --fov"),
        ("--background 255,0,0 -o a.png", "#rrggbb"),
        ("--shutter 1/0 -o a.png", "such as 1/60"),
    ],
)
def test_mistakes(words, message, capsys):
    try:
        assert main(["render", "part.obj", *words.split()]) == 1
    except SystemExit as refusal:
        assert refusal.code == 2
    assert message in capsys.readouterr().err
