"""The renderer's shaders, compiled for a scene's features."""

import threading
from collections.abc import Collection, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from engine.core.errors import RaywalkError
from engine.core.locations import DATA
from engine.gpu import spirv
from engine.gpu.device import Device
from engine.gpu.pipelines import Layout, Pipeline
from engine.renderer import hardware_interface as hardware
from engine.renderer import interface
from engine.renderer.denoising.passes import Filters
from engine.renderer.interface import Features
from engine.renderer.material_glsl import MaterialShaders, material_glsl
from engine.renderer.raster import interface as raster

FILTERS = ("reproject", "survey", "blend", "smooth", "compose", "resolve")
SHADERS = DATA / "shaders"
SHIPPED = SHADERS / "spirv"
# Each kernel, with the sets of defines that it is shipped for.
VARIANTS: dict[str, list[dict[str, int]]] = {
    "trace.comp": [{"REFILLS": 0}, {"REFILLS": 1}],
    "trace_crowded.comp": [{"REFILLS": 0}],
    "shade.comp": [{}],
    "accumulate.comp": [{}],
    "meter.comp": [{}],
    "present.comp": [{}],
    "glow.comp": [{}],
    "develop.comp": [{}],
    **{f"denoise/{name}.comp": [{}] for name in ("guide", "gather", *FILTERS)},
    "record_paths.comp": [{}],
    **raster.VARIANTS,
    **hardware.VARIANTS,
}


def read_sources() -> dict[str, str]:
    return spirv.read_sources(SHADERS) | {
        "interface.glsl": interface.glsl(),
        "raster/interface.glsl": raster.glsl(),
        "hardware_interface.glsl": hardware.glsl(),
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
    bindings = hardware.BINDINGS if device.has_ray_queries else interface.BINDINGS
    return Layout(device, bindings, 4 * len(interface.BATCH.fields))


@dataclass(frozen=True)
class Kernels:
    filters: Filters | None  # with them, `shade` and `accumulate` are the denoiser's
    trace: Pipeline
    shadow: Pipeline
    shade: Pipeline
    accumulate: Pipeline
    meter: Pipeline
    present: Pipeline
    glow: Pipeline


class Programs:
    """Compiles on worker threads, and keeps what it has made."""

    def __init__(self, layout: Layout, refills: bool) -> None:
        self.refills = refills
        self._layout, self._sources = layout, read_sources()
        self._compilers = ThreadPoolExecutor(3, "raywalk-shaders")
        self._gatherer = ThreadPoolExecutor(2, "raywalk-kernels")
        self._pipelines: dict[tuple[str, Features, MaterialShaders], Future[Pipeline]] = {}
        self._lock = threading.Lock()
        self._kernels: dict[tuple[Features, MaterialShaders, str], Future[Kernels]] = {}

    def kernels(self, features: Features, shaders: MaterialShaders = ()) -> Future[Kernels]:
        with self._lock:
            return self._kernels_for(features, shaders)

    def forget(self, in_use: Collection[MaterialShaders]) -> list[Pipeline]:
        """Gives up the pipelines for other materials' GLSL, of which each save makes more."""
        with self._lock:
            kept = {(), *in_use, *(key[1] for key, job in self._kernels.items() if not job.done())}
            self._kernels = {key: job for key, job in self._kernels.items() if key[1] in kept}
            old = [key for key, job in list(self._pipelines.items()) if key[2] not in kept and job.done()]
            return [job.result() for job in map(self._pipelines.pop, old) if not job.exception()]

    def _kernels_for(self, features: Features, shaders: MaterialShaders) -> Future[Kernels]:
        # Hardware does not say how many steps it took.
        on_hardware = self._layout.device.uses_ray_queries and not features.counts_steps
        walker = "trace_crowded.comp" if features.is_crowded and not self.refills else "trace.comp"
        trace = hardware.KERNEL if on_hardware else walker
        if (features, shaders, trace) not in self._kernels:
            # Traversal ignores most features, so fewer of its variants need compiling.
            walks = Features(**{name: getattr(features, name) for name in _TRAVERSAL_FEATURES})
            if features.has_cutouts or features.has_clear_glass:
                walks = walks._replace(
                    has_attributes=features.has_attributes, has_textures=features.has_textures
                )
            signals = Features(**{name: getattr(features, name) for name in _SIGNAL_FEATURES})
            shade, accumulate = _GUIDED_KERNELS if features.is_guided else _UNBIASED_KERNELS
            walking = {"REFILLS": int(self.refills)}
            parts = [
                self.pipeline(trace, walks._replace(has_clear_glass=False), walking),
                self.pipeline(
                    trace,
                    walks._replace(traces_shadows=True, has_culling=False, counts_steps=False),
                    walking,
                ),
                self.pipeline(shade, features._replace(stack_size=16, is_crowded=False), shaders=shaders),
                self.pipeline(accumulate, signals if features.is_guided else Features()),
                *(self.pipeline(name) for name in ("meter.comp", "present.comp", "glow.comp")),
            ]
            filters = [
                self.pipeline(f"denoise/{name}.comp", signals) for name in FILTERS if features.is_guided
            ]

            def gather() -> Kernels:
                filtering = Filters(signals, *(part.result() for part in filters)) if filters else None
                return Kernels(filtering, *(part.result() for part in parts))

            self._kernels[features, shaders, trace] = self._gatherer.submit(gather)
        return self._kernels[features, shaders, trace]

    def pipeline(
        self,
        name: str,
        features: Features = Features(),  # noqa: B008
        defines: Mapping[str, int] | None = None,
        shaders: MaterialShaders = (),
    ) -> Future[Pipeline]:
        def compile_pipeline() -> Pipeline:
            code = self.code(name, defines, shaders)
            try:
                return Pipeline(self._layout, code, features)
            except RaywalkError as error:
                if name != hardware.KERNEL:
                    raise
                self._layout.device.fall_back(error)
                return Pipeline(self._layout, self.code("trace.comp", defines), features)

        key = (name, features, shaders)
        if key not in self._pipelines:
            self._pipelines[key] = self._compilers.submit(compile_pipeline)
        return self._pipelines[key]

    def code(
        self, name: str, defines: Mapping[str, int] | None = None, shaders: MaterialShaders = ()
    ) -> bytes:
        sources = self._sources | {"material_shaders.glsl": material_glsl(shaders)}
        return spirv.load(name, spirv.expand(name, sources, defines or {}), SHIPPED)

    def retire(self) -> list[Pipeline]:
        """Stops compiling, and returns all pipelines for the caller to close when no frame uses them."""
        for workers in (self._compilers, self._gatherer):
            workers.shutdown(cancel_futures=True)
        return [
            job.result() for job in self._pipelines.values() if not job.cancelled() and not job.exception()
        ]


_UNBIASED_KERNELS = ("shade.comp", "accumulate.comp")
_GUIDED_KERNELS = ("denoise/guide.comp", "denoise/gather.comp")
_SIGNAL_FEATURES = ("has_specular", "has_fog", "is_guided", "is_frugal")
_TRAVERSAL_FEATURES = (
    "has_instances",
    "has_spheres",
    "has_cutouts",
    "has_clear_glass",
    "has_culling",
    "counts_steps",
    "stack_size",
)
