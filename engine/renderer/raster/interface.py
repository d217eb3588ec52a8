"""What Python and the raster shaders must agree on, beyond the tracer's interface."""

from engine.gpu.records import Record, camel_case
from engine.renderer import interface as traced
from engine.renderer.raster.settings import SHADINGS

MAX_LAMPS = 32
SAMPLES = 4  # every device has this many, at the same places
TILE = (8, 8)

VARIANTS: dict[str, list[dict[str, int]]] = {
    "raster/triangles.vert": [{"CUTOUT": 0}, {"CUTOUT": 1}],
    "raster/spheres.vert": [{}],
    "raster/lines.vert": [{}],
    "raster/opaque.frag": [{}],
    "raster/cutout.frag": [{}],
    "raster/spheres.frag": [{}],
    "raster/resolve.comp": [{"MULTISAMPLED": 0}, {"MULTISAMPLED": 1}],
}

RASTER = Record(
    "Raster",
    to_clip="mat4",  # from the camera's space
    attenuation="vec3",
    ambient="float",
    sky_above="vec3",
    exposure="float",
    sky_below="vec3",
    lamp_count="uint",
    fog_color="vec3",
    fog="float",
    grid_place="vec3",  # the camera's: x and z within the coarsest cell, and its height
    grid_cell="float",  # 0 for no grid
    axes_place="vec2",
    grid_blend="float",
    grid_reach="float",
    mipmaps="uint",
    is_linear="uint",
    sees_through_glass="uint",
    line_scale="float",
    samples_alpha="uint",  # whether a cut-out is read at each sample, or once a pixel
    stroke="float",  # pixels for an outline or a wire, more on a larger picture
)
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

# The first three are plain words, four to a texel.
TABLES: dict[str, Record | None] = {
    "drawn_triangles": None,
    "drawn_rows": None,
    "selected_rows": None,
    "lamps": LAMP,
    "segments": SEGMENT,
}
OWN_BINDINGS = {"raster": "uniform", "ids": "sampled", "canvas": "storage", **dict.fromkeys(TABLES, "texels")}
# Numbered as the tracer's, so that its shader code serves. None leaves a binding out.
_SHARED = {"frame", *traced.TABLES} - {"nodes", "emitters", "light_nodes"}
BINDINGS: dict[str, str | None] = {
    **{name: kind if name in _SHARED else None for name, kind in traced.BINDINGS.items()},
    **OWN_BINDINGS,
}
# Specialization constants, numbered after the tracer's features.
CONSTANTS = ("SAMPLES", "SHADING", "HAS_GRID", "HAS_SELECTION")
# "marks" is lines and the outline over a picture that is there already; "mask" is where the selection shows.
ALL_SHADINGS = (*SHADINGS, "marks", "mask")


def glsl() -> str:
    def binding(name: str) -> str:
        return f"binding = {list(BINDINGS).index(name)}"

    numbers = {f"SHADING_{name.upper()}": index for index, name in enumerate(ALL_SHADINGS)}
    numbers |= {"TILE_WIDTH": TILE[0], "TILE_HEIGHT": TILE[1]}
    lines = ['#include "interface.glsl"', *(f"const uint {name} = {n}u;" for name, n in numbers.items())]
    for index, name in enumerate(CONSTANTS, len(traced.Features._fields)):
        lines.append(f"layout(constant_id = {index}) const uint {name} = 1u;")
    lines += [
        f"layout({binding('raster')}, std140) uniform Raster {{ {RASTER.members()} }} raster;",
        f"#define IDS_BINDING {binding('ids')}",
        f"#define CANVAS_BINDING {binding('canvas')}",
    ]
    for name, record in TABLES.items():
        fetch = camel_case(f"fetch_{name}")
        lines.append(f"layout({binding(name)}) uniform usamplerBuffer {name}_table;")
        if record:
            lines.append(f"uvec4 {fetch}(uint index) {{ return texelFetch({name}_table, int(index)); }}")
            lines.append(record.loader(fetch))
        else:
            word = f"texelFetch({name}_table, int(index >> 2))[index & 3u]"
            lines.append(f"uint {fetch}(uint index) {{ return {word}; }}")
    return "\n".join(lines)
