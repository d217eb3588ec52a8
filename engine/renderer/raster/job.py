"""What the raster pass is to draw, as plain data."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from engine.core.tables import Table
from engine.gpu.interface import Binding
from engine.renderer.camera import Region
from engine.renderer.gpu_scene.features import Features
from engine.renderer.gpu_scene.material_glsl import MaterialShaders
from engine.renderer.raster.settings import SHADINGS

# "marks" is lines and the outline over a picture that is there already; "mask" is where the selection shows.
# "lines" is those alone, with their share of each pixel as alpha.
ALL_SHADINGS = (*SHADINGS, "marks", "mask", "lines")

# A style is a cull mode (none, back, front), plus CUTOUT where a surface may not cover its samples.
CULL_BACK, CUTOUT, STYLES = 1, 3, 6
MERGED, LINES = 0, -1


class Draw(NamedTuple):
    kind: int  # a primitive's, for instances of it; or MERGED or LINES
    style: int
    triangles: range
    instances: range


@dataclass
class RasterJob:
    region: Region
    shading: str
    samples: int
    is_perspective: bool
    has_grid: bool
    has_selection: bool
    features: Features
    material_shaders: MaterialShaders
    field_shaders: MaterialShaders
    draws: list[Draw]
    tables: dict[Binding, Table]
    uniforms: dict[str, Any]  # those that are left out are zero
    sight: tuple[Any, ...]  # all that decides what each sample shows
