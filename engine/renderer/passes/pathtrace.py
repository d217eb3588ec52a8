"""The wavefront path tracer (Laine et al. 2013).

Paths advance together, a bounce at a time, through small kernels joined by queues:
trace, shade, then the next trace beside the shadow rays, and so on.
"""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.accel.crowding import CROWDED_STEPS
from engine.content.params import MAX_BOUNCES
from engine.core.errors import RaywalkError
from engine.gpu.buffers import TexelBuffer
from engine.gpu.commands import Groups
from engine.gpu.interface import Binding, Interface, Storage, StorageImage, Texels, Uniforms
from engine.gpu.records import Record
from engine.renderer.camera import CAMERA
from engine.renderer.gpu_scene import bindings as scene
from engine.renderer.gpu_scene.bindings import NONE, SCENE_NUMBERS, SURFACE_BINDINGS, Emissives, named
from engine.renderer.gpu_scene.features import FEATURE_CONSTANTS, Features
from engine.renderer.gpu_scene.scene import STACK_STEP, Needs
from engine.renderer.outputs import PLANES
from engine.renderer.plan import Into, Mode, Trace
from engine.renderer.runtime.frame import Frame
from engine.renderer.runtime.profile import Profile
from engine.renderer.runtime.render_pass import Pass
from engine.renderer.runtime.shaders import GROUP_SIZE, Shader, Variant
from engine.renderer.settings import VIEWS

QUEUE_PLANES = 13  # vec4s of room for each path; queues.glsl lays them out
GBUFFER_PLANES = 12  # and for each camera ray of a denoised frame; see gbuffer.glsl
PATH_BYTES = 16 * QUEUE_PLANES
GBUFFER_PATH_BYTES = PATH_BYTES + 16 * GBUFFER_PLANES // 2  # at most half of the paths start at the camera
COUNTER_WORDS = 16
MOST_BATCH_SAMPLES = 256
PERSISTENT_GROUPS = 2048  # more than any GPU runs at once
MOST_CPU_STEPS = 400_000  # safely under the 8 x 65,535 that trace.comp can take on Mesa's CPU driver
EXACT_ALPHA_THRESHOLD = 0.499  # a surface that stops half of the light is there
TIMERS = ("trace", "gather")

# Outputs. denoiser_inputs.glsl has the formats of the three for the denoiser.
FILM = StorageImage("film", "rgba32f", layered=True).optional()
FILM_LAYERS = {"FILM_LAYER": 0, "PREVIEW_LAYER": 1}
ILLUMINATION = StorageImage("illumination", "rgba32ui", layered=True)
MOTION = StorageImage("motion", "rgba32ui", layered=True)
COLOR = StorageImage("color", "rgba32ui")
AOVS = Storage("aovs", "uint")
PATH_LOG = Storage("path_log", "float")
LOG_FIELDS = ("ray_start", "ray_end", "throughput", "shadow_start", "shadow_end", "sampled", "found")

TEMPORAL = Uniforms(
    "temporal",
    to_previous="mat4",
    previous_extent="vec2",
    previous_size="ivec2",
    still_frames="uint",
    may_change="uint",
    most_frames="float",
)
INTEGRATOR = Uniforms(
    "integrator",
    seed="uint",
    bounces="uint",
    first_bounce="uint",
    roulette="uint",
    view="uint",
    emissive="uint",
    capacity="uint",  # of each queue
    film_layer="int",
    alpha_threshold="float",  # negative where each ray has its own
    # For the G-buffer.
    sequence="uint",
    samples_before="uint",
    samples_in_pixel="uint",
    followed_share="float",
    has_moved="uint",
    has_deformed="uint",
)
AOV_PLANES = Uniforms("planes", **dict.fromkeys(PLANES, "uint"))
QUEUES, COUNTERS = Storage("queues", "uvec4"), Storage("counters", "uint")
QUEUED = Texels("queued")  # QUEUES again, for reading what an earlier dispatch wrote
BATCH = Record("batch", first_pixel="uint", pixels="uint", first_sample="uint", samples="uint", depth="uint")

SIGNAL_CONSTANTS = {"has_specular": False, "has_fog": False, "low_quality": False}

_EMPTY_COUNTER = np.array([0, 1, 1, *[0] * (COUNTER_WORDS - 3)], np.uint32).tobytes()  # 0 by 1 by 1 groups
_NUMBERS = {
    **SCENE_NUMBERS,
    **named("VIEW", VIEWS),
    **named("EMISSIVE", Emissives),
    **named("LOG", (*LOG_FIELDS, "fields")),
    "QUEUE_PLANES": QUEUE_PLANES,
    "COUNTER_WORDS": COUNTER_WORDS,
}


def _kernel(
    name: str, bindings: tuple[Binding, ...], defines: dict[str, int] | None = None, **constants: int
) -> Shader:
    every = {
        **FEATURE_CONSTANTS,
        **SIGNAL_CONSTANTS,
        "writes_gbuffer": False,
        "counts_steps": False,
        **constants,
    }
    interface = Interface((CAMERA, INTEGRATOR, QUEUES, QUEUED, COUNTERS, *bindings), BATCH, every, _NUMBERS)
    return Shader(f"passes/pathtrace/{name}.comp", interface, defines or {})


def _traversal(way: str | None, *bindings: Binding) -> Shader:
    defines = {name: int(name == way) for name in ("PERSISTENT_THREADS", "UNROLLED", "RAY_QUERIES")}
    every = (*SURFACE_BINDINGS, scene.NODES, *bindings)
    return _kernel("trace", every, defines, traces_shadows=False, stack_size=STACK_STEP)


TRACE = _traversal(None)
TRACE_PERSISTENT = _traversal("PERSISTENT_THREADS")
TRACE_UNROLLED = _traversal("UNROLLED")
TRACE_HARDWARE = _traversal("RAY_QUERIES", scene.TLAS, scene.LISTED_CORNERS)
SHADE = _kernel(
    "shade",
    (
        *SURFACE_BINDINGS,
        *scene.LIGHT_BINDINGS,
        scene.ALBEDOS,
        scene.PREVIOUS_INSTANCES,
        scene.PREVIOUS_TRIANGLES,
    ),
)
ACCUMULATE = _kernel("accumulate", (FILM,))
GATHER = _kernel("gather", (TEMPORAL, ILLUMINATION, MOTION, COLOR))
AOV = _kernel("aov", (*SURFACE_BINDINGS, AOV_PLANES, AOVS))
LOG_PATHS = _kernel("log_paths", (*SURFACE_BINDINGS, PATH_LOG), after_shading=False)


def signal_constants(features: Features, mode: Mode) -> dict[str, int]:
    return {**features.only("has_specular", "has_fog"), "low_quality": mode.is_low_quality}


def signal_count(features: Features, mode: Mode) -> int:
    """As in signals.glsl."""
    return 2 - mode.is_low_quality + features.has_specular + features.has_fog


def signal_room(frame: Frame) -> int:
    """The layers of an image that has one for each signal."""
    most = Features(has_specular=True, has_fog=True)
    return signal_count(
        most if frame.profile.has_spare_memory else frame.scene.needs.features, frame.plan.mode
    )


class Kernels(NamedTuple):
    trace: Variant
    shadow: Variant
    shade: Variant
    resolve: Variant  # from a batch's paths to the film or the G-buffer
    aov: Variant | None


@functools.lru_cache(64)
def _kernels(needs: Needs, mode: Mode, profile: Profile) -> Kernels:
    features = needs.features
    if needs.uses_ray_queries and not mode.counts_steps:  # hardware does not say how many steps it took
        traversal = TRACE_HARDWARE
    else:
        traversal = (
            TRACE_PERSISTENT
            if profile.has_persistent_threads
            else TRACE_UNROLLED
            if needs.is_crowded
            else TRACE
        )
    walking = features.only("primitive_kinds", "has_cutouts") | {"stack_size": needs.stack_size}
    if features.has_cutouts or features.has_clear_glass:
        walking |= features.only("has_attributes", "has_textures")
    signals = signal_constants(features, mode) | {"writes_gbuffer": True} if mode.denoises else {}
    return Kernels(
        traversal.variant((), **walking, has_culling=features.has_culling, counts_steps=mode.counts_steps),
        traversal.variant((), **walking, has_clear_glass=features.has_clear_glass, traces_shadows=True),
        SHADE.variant(needs.material_shaders, **features._asdict() | signals, counts_steps=mode.counts_steps),
        (GATHER if mode.denoises else ACCUMULATE).variant((), **signals),
        AOV.variant(needs.material_shaders, **features._asdict()) if mode.has_aovs else None,
    )


class Batch(NamedTuple):
    """As many paths as the queues hold."""

    first_pixel: int
    pixels: int
    first_sample: int
    samples: int


class PathTrace(Pass):
    timer = "trace"
    shaders = (
        TRACE,
        TRACE_PERSISTENT,
        TRACE_UNROLLED,
        TRACE_HARDWARE,
        SHADE,
        ACCUMULATE,
        GATHER,
        AOV,
        LOG_PATHS,
    )

    def __init__(self) -> None:
        self._capacity = 0

    def variants(self, needs: Needs, mode: Mode, profile: Profile) -> list[Variant]:
        return list(filter(None, _kernels(needs, mode, profile)))

    def record(self, frame: Frame) -> None:
        plan, trace = frame.plan, frame.plan.trace
        if plan.temporal:
            frame.write(TEMPORAL, vars(plan.temporal))
        if not trace:
            return
        kernels = _kernels(frame.scene.needs, plan.mode, frame.profile)
        self._check_cost(frame, trace, kernels)
        self._make_queues(frame, trace)
        self._make_outputs(frame, trace)
        self._write_uniforms(frame, trace)
        for batch in self._batches(frame, trace):
            self._trace_batch(frame, trace, kernels, batch)
        if plan.temporal and plan.temporal.is_moving:
            frame.scene.remember_places(frame.commands)

    def _trace_batch(self, frame: Frame, trace: Trace, kernels: Kernels, batch: Batch) -> None:
        counters, bounces = frame.bound[COUNTERS], trace.transport.bounces
        over_paths, over_pixels = (
            (-(-batch.pixels * batch.samples // GROUP_SIZE), 1),
            (-(-batch.pixels // GROUP_SIZE), 1),
        )
        is_persistent = kernels.trace.shader is TRACE_PERSISTENT

        def over_queue(depth: int, shadows: bool = False) -> Groups:
            return (counters, (2 * depth + shadows) * len(_EMPTY_COUNTER)) if depth else over_paths

        def over_rays(depth: int, shadows: bool = False) -> Groups:
            return (min(over_paths[0], PERSISTENT_GROUPS), 1) if is_persistent else over_queue(depth, shadows)

        def log(push: tuple[int, ...], after_shading: bool) -> None:
            if trace.into is Into.LOG:
                features = frame.scene.needs.features._asdict()
                frame.dispatch(LOG_PATHS.variant(**features, after_shading=after_shading), over_paths, push)

        frame.commands.write(counters, _EMPTY_COUNTER * 2 * (bounces + 1))
        frame.commands.barrier()
        for depth in range(bounces + 1):
            push = (*batch, depth)
            # The variants without persistent threads read the queues as texels, and so must run alone.
            frame.dispatch(kernels.trace, over_rays(depth), push, barrier=not (depth and is_persistent))
            if depth:
                frame.dispatch(kernels.shadow, over_rays(depth, shadows=True), push)
            elif kernels.aov and trace.planes:
                frame.dispatch(kernels.aov, over_pixels, push)
            if trace.into is Into.CENTRES:
                return
            log(push, after_shading=False)
            frame.dispatch(kernels.shade, over_queue(depth), push)
            log(push, after_shading=True)
        if trace.into is Into.GBUFFER and frame.commands.has_spare_timestamps:
            frame.time_as("gather", frame.budget.path)
        if trace.into is not Into.LOG:
            frame.dispatch(kernels.resolve, over_pixels, (*batch, 0))
        frame.time_as(self.timer)

    def _batches(self, frame: Frame, trace: Trace) -> Iterator[Batch]:
        forks = (3 if frame.scene.needs.features.has_fog else 2) if trace.into is Into.GBUFFER else 1
        room, pixels, samples = self._capacity // forks, trace.pixels, trace.samples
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
    def _check_cost(frame: Frame, trace: Trace, kernels: Kernels) -> None:
        steps = frame.scene.view.tlas.crowding.most_steps
        if steps > MOST_CPU_STEPS and frame.profile.is_cpu:
            raise RaywalkError(
                f"Too many triangles or instances are piled in one spot: a ray would test about "
                f"{round(steps, -4):,.0f}, and a CPU driver allows {MOST_CPU_STEPS:,}. Move them apart."
            )
        # A pile can come into view at any time.
        frame.budget.path.expect((kernels.shade, trace.transport.bounces), is_erratic=steps > CROWDED_STEPS)

    def _make_queues(self, frame: Frame, trace: Trace) -> None:
        device, (width, height) = frame.context.device, frame.plan.room
        writes_gbuffer, queues = trace.into is Into.GBUFFER, frame.bound.get(QUEUES)
        most_bytes = min(
            device.limits.maxStorageBufferRange, TexelBuffer.largest(device), device.adapter.memory // 8
        )
        wanted = (
            width * height * max(trace.samples_to_come, len(trace.samples)) * (3 if writes_gbuffer else 1)
        )
        capacity = min(wanted, frame.profile.most_paths, most_bytes // GBUFFER_PATH_BYTES)
        capacity = max(capacity, self._capacity if queues else 0)
        size = capacity * (GBUFFER_PATH_BYTES if writes_gbuffer else PATH_BYTES)
        if not queues or queues.size < size:
            queues = TexelBuffer(device, size)
        frame.bound[QUEUED], self._capacity = frame.hold(QUEUES, queues), capacity
        frame.buffer(COUNTERS, 2 * (MAX_BOUNCES + 1) * len(_EMPTY_COUNTER))

    @staticmethod
    def _make_outputs(frame: Frame, trace: Trace) -> None:
        """Not cleared, as a CPU then touches only the part that it traces."""
        plan = frame.plan
        if trace.into is Into.GBUFFER:
            frame.image(ILLUMINATION, plan.room, signal_room(frame), clears=False)
            frame.image(MOTION, plan.room, signal_room(frame), clears=False)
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
            frame.write(AOV_PLANES, dict.fromkeys(PLANES, NONE) | trace.planes)
            if trace.clears_aovs:
                frame.commands.zero(aovs)

    def _write_uniforms(self, frame: Frame, trace: Trace) -> None:
        temporal, has_moved, has_deformed = frame.plan.temporal, False, False
        if temporal and temporal.is_moving:
            has_moved, has_deformed = frame.scene.find_motion(frame.context.retire)
            frame.bound |= frame.scene.bindings()
        frame.write(
            INTEGRATOR,
            trace.transport._asdict(),
            view=VIEWS.index(trace.transport.view),
            seed=trace.seed,
            # A logged path's last ray must find the nearest surface, and not stop at just any.
            emissive=Emissives.UNSAMPLED if trace.into is Into.LOG else frame.scene.tables.emissives,
            capacity=self._capacity,
            film_layer=FILM_LAYERS["PREVIEW_LAYER" if trace.into is Into.PREVIEW else "FILM_LAYER"],
            alpha_threshold=EXACT_ALPHA_THRESHOLD if trace.into is Into.CENTRES else -1,
            sequence=temporal.sequence if temporal else 0,
            samples_before=temporal.samples_before if temporal else 0,
            samples_in_pixel=temporal.samples_in_pixel if temporal else 0,
            followed_share=temporal.followed_share if temporal else 1,
            has_moved=has_moved,
            has_deformed=has_deformed,
        )
