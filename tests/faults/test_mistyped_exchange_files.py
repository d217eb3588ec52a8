"""A file with one word wrong either loads or gives a message."""

import random
import re

import pytest
from exchange_files import collada, mesh_3mf, model_3mf, package_3mf
from mesh_files import load
from step_files import Step

from engine import RaywalkError

WORDS = ["", "-1", "0", "99", "nan", "1e999", "x"]
USD = """#usda 1.0
(metersPerUnit = 1)
def Mesh "a" {
    point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 2, 0)]
    int[] faceVertexCounts = [3]
    int[] faceVertexIndices = [0, 1, 2]
    color3f[] primvars:displayColor = [(0, 0.5, 1)]
    texCoord2f[] primvars:st = [(0, 0), (1, 1)] (interpolation = "faceVarying")
    int[] primvars:st:indices = [0, 1, 1]
}
def Cone "b" { double radius = 2
}"""
COLORED = f"""<m:colorgroup id="5"><m:color color="#102030"/></m:colorgroup>
    <object id="1" pid="5" pindex="0">{mesh_3mf()}</object>"""
STEP = Step()
TEXTS = {
    "3mf": model_3mf(COLORED, '<item objectid="1" transform="1 0 0 0 1 0 0 0 1 0 0 5"/>'),
    "dae": collada('<unit meter="2"/>'),
    "usda": USD,
    "step": STEP.text(STEP.paint(STEP.wedge(), (1, 0, 0))),
}


@pytest.mark.parametrize("suffix", TEXTS)
def test_one_wrong_number(tmp_path, suffix):
    chance, text = random.Random(0), TEXTS[suffix]
    for attempt in range(5):
        number = chance.choice(list(re.finditer(r"(?<![\w#/])[\d.]+", text)))
        wrong = text[: number.start()] + chance.choice(WORDS) + text[number.end() :]
        try:
            load(tmp_path / f"{attempt}.{suffix}", package_3mf(wrong) if suffix == "3mf" else wrong)
        except RaywalkError as error:
            assert str(error).startswith(str(tmp_path)) and "\n" not in str(error)
