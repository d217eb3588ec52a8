"""The path tracer: trace, shade, then the next trace beside the shadow rays, and so on."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

from engine.gpu.interface import Storage, StorageImage, Uniforms
from engine.renderer.gpu_scene import bindings as scene
from engine.renderer.gpu_scene.bindings import SURFACE_BINDINGS, named
from engine.renderer.gpu_scene.scene import Needs
from engine.renderer.passes import wavefront
from engine.renderer.passes.guiding import GUIDE, GUIDE_SUMS
from engine.renderer.passes.photons import PHOTON_BINDINGS
from engine.renderer.passes.radiance_cache import CELLS, SUMS
from engine.renderer.passes.signals import HISTORY, signal_constants, signal_count, surface_count
from engine.renderer.passes.wavefront import FILM_LAYERS, TRACE_PERSISTENT, Queue, Waves, kernel, traversal
from engine.renderer.plan import Into, Mode, Trace
from engine.renderer.runtime.frame import Frame
from engine.renderer.runtime.profile import Profile
from engine.renderer.runtime.render_pass import Pass
from engine.renderer.runtime.shaders import Variant

MOST_BATCH_SAMPLES = 256
MOST_GBUFFER_RAYS = 1 << 21  # as RAY_BITS in queues.glsl
TIMERS = ("trace", "gather")

# Outputs. denoiser_inputs.glsl has the formats of the three for the denoiser.
FILM = StorageImage("film", "rgba32f", layered=True).optional()
ILLUMINATION = StorageImage("illumination", "rgba32ui", layered=True)
MOTION = StorageImage("motion", "rgba32ui", layered=True)
COLOR = StorageImage("color", "rgba32ui")
AOVS = Storage("aovs", "uint")
PATH_LOG = Storage("path_log", "float")
LOG_FIELDS = ("ray_start", "ray_end", "throughput", "shadow_start", "shadow_end", "sampled", "found")

TEMPORAL = Uniforms("temporal", **wavefront.TEMPORAL_FIELDS)

_PREVIOUS = (scene.PREVIOUS_INSTANCES, scene.PREVIOUS_TRIANGLES)
SHADE = kernel(
    "pathtrace/shade",
    (
        *SURFACE_BINDINGS,
        *scene.LIGHT_BINDINGS,
        scene.ALBEDOS,
        *_PREVIOUS,
        *PHOTON_BINDINGS,
        HISTORY,
        CELLS,
        GUIDE,
    ),
)
ACCUMULATE = kernel("pathtrace/accumulate", (FILM,))
TRAIN_GUIDES = kernel("guiding/train", (GUIDE, GUIDE_SUMS))
GATHER = kernel("pathtrace/gather", (ILLUMINATION, MOTION, COLOR, CELLS, SUMS))
AOV = kernel("pathtrace/aov", (*SURFACE_BINDINGS, AOVS))
LOG_PATHS = kernel(
    "pathtrace/log_paths",
    (*SURFACE_BINDINGS, PATH_LOG),
    None,
    named("LOG", (*LOG_FIELDS, "fields")),
    after_shading=False,
)


class Kernels(NamedTuple):
    camera: Variant
    trace: Variant
    shadow: Variant
    shade: Variant
    resolve: Variant  # from a batch's paths to the film or the G-buffer
    aov: Variant | None


@functools.lru_cache(64)
def _kernels(needs: Needs, mode: Mode, profile: Profile) -> Kernels:
    features, signals = needs.features._asdict(), {}
    if mode.denoises:
        signals = signal_constants(needs.features, mode)
        signals["writes_gbuffer"] = True
    shading = features | signals | {"counts_steps": mode.counts_steps, "has_photons": mode.has_photons}
    veils = mode.denoises and needs.features.has_blending
    return Kernels(
        traversal(needs, mode, profile, veils=veils),
        traversal(needs, mode, profile),
        traversal(needs, mode, profile, shadows=True),
        SHADE.variant(needs.material_shaders, **shading),
        (GATHER if mode.denoises else ACCUMULATE).variant((), **signals),
        AOV.variant(needs.material_shaders, **features | {"has_blending": veils}) if mode.has_aovs else None,
    )


class Batch(NamedTuple):
    """As many paths as the queues hold."""

    first_pixel: int
    pixels: int
    first_sample: int
    samples: int


class PathTrace(Pass):
    timer = "trace"
    shaders = (*wavefront.TRAVERSALS, SHADE, ACCUMULATE, TRAIN_GUIDES, GATHER, AOV, LOG_PATHS)

    def variants(self, needs: Needs, mode: Mode, profile: Profile) -> list[Variant]:
        return list(dict.fromkeys(filter(None, _kernels(needs, mode, profile))))

    def record(self, frame: Frame) -> None:
        plan, trace = frame.plan, frame.plan.trace
        if plan.temporal:
            frame.write(TEMPORAL, vars(plan.temporal))
        if not trace:
            return
        kernels = _kernels(frame.scene.needs, plan.mode, frame.profile)
        capacity = wavefront.prepare(frame, trace, frame.budget.path)
        self._make_outputs(frame, trace)
        for batch in self._batches(frame, trace, capacity):
            self._trace_batch(frame, trace, kernels, batch)
        if plan.temporal and plan.temporal.is_moving and not plan.side_view:
            frame.scene.remember_places(frame.commands)

    def _trace_batch(self, frame: Frame, trace: Trace, kernels: Kernels, batch: Batch) -> None:
        bounces = trace.transport.bounces
        waves = Waves(frame, batch, bounces)
        # The variants without persistent threads read the queues as texels, and so must run alone.
        runs_alone = kernels.trace.shader is not TRACE_PERSISTENT

        def log(depth: int, after_shading: bool) -> None:
            if trace.into is Into.LOG:
                features = frame.scene.needs.features._asdict()
                waves.over_paths(
                    LOG_PATHS.variant(
                        frame.scene.needs.field_shaders, **features, after_shading=after_shading
                    ),
                    depth,
                )

        for depth in range(bounces + 1):
            waves.over_queue(
                kernels.trace if depth else kernels.camera, depth, barrier=runs_alone or not depth
            )
            if depth:
                waves.over_queue(kernels.shadow, depth, Queue.SHADOWS)
                if trace.photons:
                    waves.over_queue(kernels.shadow, depth, Queue.MERGES)
            elif kernels.aov and trace.planes:
                waves.over_pixels(kernels.aov)
            if trace.into is Into.CENTRES:
                return
            log(depth, after_shading=False)
            if depth or kernels.camera == kernels.trace:
                waves.over_queue(kernels.shade, depth)
            else:  # the camera's rays, and then their veils
                waves.over_paths(kernels.shade, depth, times=2)
            log(depth, after_shading=True)
        if trace.into is Into.GBUFFER and frame.commands.has_spare_timestamps:
            frame.time_as("gather", frame.budget.path)
        if trace.guides and trace.guides.trains:
            waves.over_paths(TRAIN_GUIDES.variant(), 0)
        if trace.into is not Into.LOG:
            waves.over_pixels(kernels.resolve)
        frame.time_as(self.timer)

    @staticmethod
    def _batches(frame: Frame, trace: Trace, capacity: int) -> Iterator[Batch]:
        room, pixels, samples = (
            int(capacity / wavefront.paths_a_ray(frame, trace)),
            trace.pixels,
            trace.samples,
        )
        if trace.into is Into.GBUFFER:
            room = min(room - room % 2, MOST_GBUFFER_RAYS)
        together = min(len(samples), room, MOST_BATCH_SAMPLES)
        for first_sample in samples[::together]:
            count = min(together, samples.stop - first_sample)
            batches = -(-len(pixels) // (room // count))
            step, first_pixel = -(-len(pixels) // batches), pixels.start
            while length := min(step, pixels.stop - first_pixel):
                length = frame.admit(frame.budget.path, length, count)
                yield Batch(first_pixel, length, first_sample, count)
                first_pixel += length

    @staticmethod
    def _make_outputs(frame: Frame, trace: Trace) -> None:
        """Not cleared, as a CPU then touches only the part that it traces."""
        plan = frame.plan
        if trace.into is Into.GBUFFER:
            features = frame.scene.needs.features
            frame.image(ILLUMINATION, plan.room, signal_count(features, plan.mode), clears=False)
            frame.image(MOTION, plan.room, surface_count(features), clears=False)
            frame.image(COLOR, plan.room, clears=False)
        elif trace.into is Into.LOG:
            vertices = len(trace.samples) * (trace.transport.bounces + 1)
            frame.commands.zero(frame.buffer(PATH_LOG, 16 * len(LOG_FIELDS) * vertices))
        elif trace.into is not Into.CENTRES:
            film = frame.image(
                FILM, plan.room, len(FILM_LAYERS) if trace.into is Into.PREVIEW else 1, clears=False
            )
            if trace.clears:
                frame.commands.fill(film)
        if plan.aov_words:
            aovs = frame.buffer(AOVS, 4 * plan.aov_words)
            if trace.clears_aovs:
                frame.commands.zero(aovs)
