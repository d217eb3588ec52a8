"""Shader files with their interfaces, and the variants of them that become pipelines."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from engine.core.locations import DATA
from engine.gpu import spirv
from engine.gpu.interface import Interface
from engine.renderer.gpu_scene.material_glsl import MaterialShaders, field_glsl, material_glsl
from engine.renderer.plan import BAND_ROWS

SHADERS = DATA / "shaders"
SHIPPED = SHADERS / "spirv"

GROUP_SIZE = 128  # of a kernel that works on a list
GROUP_WIDTH = 16  # by BAND_ROWS, of one that works on a picture
GROUP_SIZES = {"GROUP_SIZE": GROUP_SIZE, "GROUP_WIDTH": GROUP_WIDTH, "BAND_ROWS": BAND_ROWS}


@dataclass(frozen=True, eq=False)
class Shader:
    """One SPIR-V module. `file` is within shaders/, and each of `defines` is 0 or 1."""

    file: str
    interface: Interface
    defines: Mapping[str, int] = field(default_factory=dict)

    @property
    def shipped(self) -> Path:
        path, switches = PurePosixPath(self.file), [name.lower() for name, on in self.defines.items() if on]
        return SHIPPED / f"{'-'.join([path.parent.name, path.stem, *switches])}{path.suffix}.spv"

    def source(self, files: Mapping[str, str], materials: MaterialShaders = ()) -> str:
        header = [
            f"#define {name} {int(value)}" for name, value in (GROUP_SIZES | dict(self.defines)).items()
        ]
        files = {
            **files,
            "material_shaders.glsl": material_glsl(materials),
            "field_shaders.glsl": field_glsl(materials),
        }
        return spirv.expand(self.file, files, "\n".join([*header, self.interface.glsl()]))

    def variant(self, materials: MaterialShaders = (), **constants: int) -> Variant:
        """Constants that are left out have their defaults."""
        return _variant(self, materials, tuple(constants.items()))


@functools.lru_cache(1024)
def _variant(shader: Shader, materials: MaterialShaders, given: tuple[tuple[str, int], ...]) -> Variant:
    defaults, constants = shader.interface.constants, dict(given)
    if unknown := constants.keys() - defaults.keys():
        raise TypeError(f"{shader.file} has no constant {min(unknown)}")
    return Variant(shader, tuple({**defaults, **constants}.values()), materials)


class Rasterization(NamedTuple):
    fragment: Shader
    samples: int
    cull: int
    near_is_greater: bool


class Variant(NamedTuple):
    """All that makes one pipeline: a kernel, or with `rasterization` a vertex shader."""

    shader: Shader
    constants: tuple[int, ...]
    materials: MaterialShaders = ()
    rasterization: Rasterization | None = None
