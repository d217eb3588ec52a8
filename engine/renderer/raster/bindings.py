"""The tables that only the raster shaders read."""

from engine.gpu.interface import Texels
from engine.gpu.records import Record

LAMP = Record(
    "Lamp",
    position="vec3",
    radius="float",
    intensity="vec3",
    cone_scale="float",
    axis="vec3",
    cone_shift="float",
    facing="vec3",  # a surface also sends `intensity` times the cosine to this
    all_round="float",
)
SEGMENT = Record("Segment", start="vec3", width="float", end="vec3", on_top="uint", color="vec3")

DRAWN_TRIANGLES = Texels("drawn_triangles", words=True)
DRAWN_ROWS = Texels("drawn_rows", words=True)
SHIFTED = 1 << 31  # on a drawn row: see draw_list.py
SELECTED_ROWS = Texels("selected_rows", words=True)
LAMPS = Texels("lamps", LAMP)
SEGMENTS = Texels("segments", SEGMENT)
