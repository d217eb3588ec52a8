"""The GLSL that materials bring, joined into one source."""

import re

from engine.content.user_glsl import user_glsl
from engine.core.errors import RaywalkError
from engine.renderer.gpu_scene.bindings import TEXTURE

MaterialShaders = tuple[tuple[str, int], ...]  # each source and its number, which for a field is negative

# A material's uniforms follow its textures in their table.
_FIRST_UNIFORM = (
    f"{TEXTURE.texels}u * (shadedMaterial.firstTexture + uint(bitCount(shadedMaterial.textureSlots)))"
)


def material_glsl(shaders: MaterialShaders) -> str:
    shaders = tuple(entry for entry in shaders if entry[1] >= 0)
    lines, calls = [f"const bool HAS_MATERIAL_SHADERS = {str(bool(shaders)).lower()};"], []
    for source, number in shaders:
        if not re.search(r"\bshade\b", source):
            raise RaywalkError("Material.shader must define void shade(Point p, inout Surface s)")
        lines.append(user_glsl(source, "shade", f"_m{number}", "Material.shader", "fetchTextures"))
        calls.append(
            f"if (shader == {number}u) {{ loadUniforms_m{number}({_FIRST_UNIFORM}); "
            f"shade_m{number}(point, surface); }}"
        )
    lines.append('#line 1 "Material.shader must define void shade(Point p, inout Surface s)"')
    lines.append(
        f"void runMaterialShader(uint shader, Point point, inout Surface surface) {{ {' '.join(calls)} }}"
    )
    return "\n".join(lines)


def field_glsl(shaders: MaterialShaders) -> str:
    return "\n".join(source for source, number in shaders if number < 0)
