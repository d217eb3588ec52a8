"""Text as a shape, against FreeType's drawing of the same font."""

import pickle
from pathlib import Path

import matplotlib
import numpy as np
import pygame
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

from engine import Scene, Text

OWN_FONT = Path(pygame.__file__).with_name("freesansbold.ttf")
DEJAVU = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSerif.ttf")


@pytest.mark.parametrize("font", [None, DEJAVU])
def test_rays_meet_the_letters_where_freetype_draws_them(font):
    words, face = "AV8ç&i", ImageFont.truetype(font or OWN_FONT, 400)
    capital = -face.getbbox("H", anchor="ls")[1]
    ImageDraw.Draw(page := Image.new("L", (2000, 700))).text(
        (1000, 350 + capital / 2), words, 255, face, "ms"
    )
    ink = np.array(page)[::5, ::5] > 127
    y, x = (np.indices(ink.shape) * 5 + 0.5 - np.array([350, 1000])[:, None, None]).reshape(2, -1) / capital
    (scene := Scene()).add(Text(words, height=1, depth=0.2, font=font))
    hits = pickle.loads(pickle.dumps(scene)).raycast(np.c_[x, -y, np.ones_like(x)], (0, 0, -1))
    assert (hits.found != ink.ravel()).sum() < 0.04 * ink.sum()
    np.testing.assert_allclose(hits.distances[hits.found], 0.9, rtol=1e-5)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.text("aBg8%@ÅçØ \n", min_size=1, max_size=6).filter(str.strip), st.sampled_from([None, DEJAVU]))
def test_letters_are_closed_solids_with_normals_that_point_out(words, font):
    geometry = Text(words, font=font).geometry
    solid = trimesh.Trimesh(geometry.vertices, geometry.faces, process=False)
    front = solid.area_faces[solid.face_normals[:, 2] > 0.9].sum()
    assert solid.volume == pytest.approx(front * 0.05, rel=1e-4)
    agreement = (geometry.normals[geometry.faces[:, 0]] * solid.face_normals).sum(axis=1)
    assert (agreement[solid.area_faces > 1e-9] > 0.8).all()
    assert trimesh.Trimesh(geometry.vertices, geometry.faces).is_watertight


def test_lines_align_and_the_text_can_change():
    node = Scene().add(text := Text("I\nMMMM", height=1, depth=0, align="left"))
    vertices = text.geometry.vertices
    assert vertices[vertices[:, 1] > 0, 0].max() < -1 and not vertices[:, 2].any()
    text.text = "H"
    np.testing.assert_allclose(node.bounds[:, 1], (-0.5, 0.5), atol=1e-4)
    for blank in ("", " \n"):
        text.text = blank
        assert not len(text.geometry.faces)


def test_fonts_are_found_by_name_and_a_misspelt_one_is_reported(caplog):
    def width(words, font):
        return np.ptp(Text(words, font=font).geometry.vertices[:, 0])

    assert width("HiiiiH", "monospace") == pytest.approx(width("HMMMMH", "monospace"))
    assert width("HiiiiH", "monospce") > 0 and "did you mean 'monospace'" in caplog.text


def test_letters_that_the_font_lacks_are_named_once(caplog):
    for words in ("Plain\ttext\n", "Hi 你", "Ho 你"):
        Scene().add(Text(words))
    assert ["'你'" in record.getMessage() for record in caplog.records] == [True]
