"""The raster pipelines of one device, compiled on worker threads as they are first wanted."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from engine.core.errors import RaywalkError
from engine.gpu.graphics import ALL_STAGES, GraphicsPipeline, RenderPass, can_multisample, why_not_drawing
from engine.gpu.pipelines import Layout, Pipeline
from engine.renderer.interface import Features
from engine.renderer.programs import MaterialShaders
from engine.renderer.raster.culling import CUTOUT
from engine.renderer.raster.interface import ALL_SHADINGS, BINDINGS, SAMPLES
from engine.renderer.tracer import Tracer

KEPT_MATERIAL_SHADERS = 4
_COVERAGE_FEATURES = ("has_attributes", "has_textures", "has_cutouts", "has_spheres")


class RasterPipelines:
    def __init__(self, tracer: Tracer) -> None:
        if reason := why_not_drawing(tracer.device):
            raise RaywalkError(f"There is no raster view, because {reason}. It can still trace.")
        self.layout = Layout(tracer.device, BINDINGS, 0, ALL_STAGES)
        self.most_samples = SAMPLES if can_multisample(tracer.device, SAMPLES) else 1
        self.passes = {samples: RenderPass(tracer.device, samples) for samples in {1, self.most_samples}}
        self._tracer, self._programs = tracer, tracer.programs
        self._workers = ThreadPoolExecutor(2, "raywalk-raster")
        self._made: dict[tuple[Any, ...], Future[Any]] = {}
        self._recent: list[MaterialShaders] = []
        self._outdated: list[Future[Any]] = []
        tracer.on_close.append(lambda: self._workers.shutdown(cancel_futures=True))

    def drawing(
        self, kind: str, style: int, features: Features, samples: int, perspective: bool
    ) -> Future[GraphicsPipeline]:
        cuts_out = style >= CUTOUT
        needed = _COVERAGE_FEATURES if cuts_out or kind == "spheres" else ()
        features = Features(
            **{name: getattr(features, name) for name in needed}, has_instances=kind == "instances"
        )

        def make() -> GraphicsPipeline:
            code = self._programs.code
            if kind in ("spheres", "lines"):
                vertex = code(f"raster/{kind}.vert")
            else:
                vertex = code("raster/triangles.vert", {"CUTOUT": int(cuts_out)})
            fragment = code(
                f"raster/{'spheres' if kind == 'spheres' else 'cutout' if cuts_out else 'opaque'}.frag"
            )
            render_pass, constants = self.passes[samples], (*features, samples)
            return GraphicsPipeline(
                self.layout, render_pass, (vertex, fragment), constants, style % CUTOUT, perspective
            )

        return self._once((kind, style, features, samples, perspective), make)

    def resolving(
        self,
        features: Features,
        shaders: MaterialShaders,
        samples: int,
        shading: str,
        grid: bool,
        selection: bool,
    ) -> Future[Pipeline]:
        if shading in ("marks", "mask"):
            features, shaders = Features(), ()
        constants = (*features._replace(stack_size=16), samples, ALL_SHADINGS.index(shading), grid, selection)

        def make() -> Pipeline:
            code = self._programs.code("raster/resolve.comp", {"MULTISAMPLED": int(samples > 1)}, shaders)
            return Pipeline(self.layout, code, constants)

        if shaders:
            self._keep_recent(shaders)
        return self._once((constants, shaders), make)

    def _keep_recent(self, shaders: MaterialShaders) -> None:
        """Each save of a material's GLSL makes new pipelines, so old ones must go."""
        self._recent = [*(other for other in self._recent if other != shaders), shaders]
        if len(self._recent) > KEPT_MATERIAL_SHADERS:
            oldest = self._recent.pop(0)
            self._outdated += [self._made.pop(key) for key in list(self._made) if key[-1] == oldest]

    def _once(self, key: tuple[Any, ...], make: Callable[[], Any]) -> Future[Any]:
        if self._programs is not self._tracer.programs:  # the shader files were read again
            self._programs, self._outdated = self._tracer.programs, [*self._outdated, *self._made.values()]
            self._made = {}
        for job in [job for job in self._outdated if job.done()]:
            self._outdated.remove(job)
            self._tracer.retired += [] if job.exception() else [job.result()]
        if key not in self._made:
            self._made[key] = self._workers.submit(make)
        return self._made[key]
