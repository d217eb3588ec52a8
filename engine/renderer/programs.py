"""The renderer's shaders, compiled for a scene's features."""

import re
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from engine.gpu import spirv
from engine.gpu.device import Device
from engine.gpu.pipelines import Layout, Pipeline
from engine.locations import DATA
from engine.renderer import interface
from engine.renderer.interface import Features

SHADERS = DATA / "shaders"
SHIPPED = SHADERS / "spirv"
# Each kernel, with the sets of defines that it is shipped for.
VARIANTS: dict[str, list[dict[str, int]]] = {
    "trace.comp": [{"REFILLS": 0}, {"REFILLS": 1}],
    "shade.comp": [{}],
    "accumulate.comp": [{}],
    "meter.comp": [{}],
    "present.comp": [{}],
}

MaterialShaders = tuple[tuple[str, int], ...]  # each source, and its number


def material_glsl(shaders: MaterialShaders) -> str:
    """Each material's functions get names of their own, so that two may both define `shade` or `noise`."""
    lines, calls = [f"const bool HAS_MATERIAL_SHADERS = {str(bool(shaders)).lower()};"], []
    for source, number in shaders:
        names = dict.fromkeys(
            ["shade", *re.findall(r"\b(?:void|float|bool|u?int|[biu]?vec\d|mat\d)\s+(\w+)\s*\(", source)]
        )
        lines += [f"#define {name} material{number}_{name}" for name in names]
        lines += [
            '#line 1 "Material.shader"',
            source.replace("\r\n", "\n"),
            *(f"#undef {name}" for name in names),
        ]
        calls.append(f"if (shader == {number}u) material{number}_shade(point, surface);")
    lines.append('#line 1 "Material.shader must define void shade(Point p, inout Surface s)"')
    return "\n".join(
        [
            *lines,
            f"void runMaterialShader(uint shader, Point point, inout Surface surface) {{ {' '.join(calls)} }}",
        ]
    )


def read_sources() -> dict[str, str]:
    return spirv.read_sources(SHADERS) | {
        "interface.glsl": interface.glsl(),
        "material_shaders.glsl": material_glsl(()),
    }


def shipped_sources() -> dict[str, tuple[str, str]]:
    """The kernel and the whole source behind each file that belongs in shaders/spirv/."""
    sources = read_sources()
    expanded = [
        (name, spirv.expand(name, sources, defines)) for name, sets in VARIANTS.items() for defines in sets
    ]
    return {spirv.file_name(name, source): (name, source) for name, source in expanded}


def make_layout(device: Device) -> Layout:
    return Layout(device, interface.BINDINGS, 4 * len(interface.BATCH.fields))


@dataclass(frozen=True)
class Kernels:
    trace: Pipeline
    shadow: Pipeline
    shade: Pipeline
    accumulate: Pipeline
    meter: Pipeline
    present: Pipeline


class Programs:
    """Compiles on worker threads, and keeps what it has made."""

    def __init__(self, layout: Layout, refills: bool) -> None:
        self.refills = refills
        self._layout, self._sources = layout, read_sources()
        self._compilers = ThreadPoolExecutor(3, "raywalk-shaders")
        self._gatherer = ThreadPoolExecutor(2, "raywalk-kernels")
        self._pipelines: dict[tuple[object, ...], Future[Pipeline]] = {}
        self._kernels: dict[tuple[Features, MaterialShaders], Future[Kernels]] = {}

    def kernels(self, features: Features, shaders: MaterialShaders = ()) -> Future[Kernels]:
        if (features, shaders) not in self._kernels:
            # Traversal ignores most features, so fewer of its variants need compiling.
            walks = Features(**{name: getattr(features, name) for name in _TRAVERSAL_FEATURES})
            if features.has_cutouts or features.has_clear_glass:
                walks = walks._replace(
                    has_attributes=features.has_attributes, has_textures=features.has_textures
                )
            walking = {"REFILLS": int(self.refills)}
            parts = [
                self.pipeline("trace.comp", walks._replace(has_clear_glass=False), walking),
                self.pipeline(
                    "trace.comp",
                    walks._replace(traces_shadows=True, has_culling=False, counts_steps=False),
                    walking,
                ),
                self.pipeline("shade.comp", features._replace(stack_size=16), shaders=shaders),
                *(self.pipeline(name) for name in ("accumulate.comp", "meter.comp", "present.comp")),
            ]
            self._kernels[features, shaders] = self._gatherer.submit(
                lambda: Kernels(*(part.result() for part in parts))
            )
        return self._kernels[features, shaders]

    def pipeline(
        self,
        name: str,
        features: Features = Features(),  # noqa: B008
        defines: Mapping[str, int] | None = None,
        shaders: MaterialShaders = (),
    ) -> Future[Pipeline]:
        def compile_pipeline() -> Pipeline:
            sources = self._sources | {"material_shaders.glsl": material_glsl(shaders)}
            code = spirv.load(name, spirv.expand(name, sources, defines or {}), SHIPPED)
            return Pipeline(self._layout, code, features)

        key = (name, features, shaders)
        if key not in self._pipelines:
            self._pipelines[key] = self._compilers.submit(compile_pipeline)
        return self._pipelines[key]

    def retire(self) -> list[Pipeline]:
        """Stops compiling, and returns all pipelines for the caller to close when no frame uses them."""
        for workers in (self._compilers, self._gatherer):
            workers.shutdown(cancel_futures=True)
        return [
            job.result() for job in self._pipelines.values() if not job.cancelled() and not job.exception()
        ]


_TRAVERSAL_FEATURES = (
    "has_instances",
    "has_spheres",
    "has_cutouts",
    "has_clear_glass",
    "has_culling",
    "counts_steps",
    "stack_size",
)
