"""What Python and the ray-query shader must agree on, beyond the tracer's interface."""

from engine.renderer import interface

KERNEL = "trace_hardware.comp"
VARIANTS = {KERNEL: [{"REFILLS": 0}]}
BINDINGS = {**interface.BINDINGS, "scene_structure": "structure", "listed_corners": "texels"}
MERGED = 0xFFFFFF  # in place of a row, on the instance of the merged meshes


def glsl() -> str:
    structure, corners = (list(BINDINGS).index(name) for name in ("scene_structure", "listed_corners"))
    return (
        f"layout(binding = {structure}) uniform accelerationStructureEXT sceneStructure;\n"
        f"layout(binding = {corners}) uniform usamplerBuffer listedCorners;\n"
        f"const uint MERGED = {MERGED}u;"
    )
