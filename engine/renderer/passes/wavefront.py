"""What the wavefront's two passes share: the queues, the traversal kernel and the integrator's uniforms.

Rays advance together, a bounce at a time, through small kernels joined by queues (Laine et al. 2013).
"""

import enum
import math

import numpy as np

from engine.accel.crowding import CROWDED_STEPS
from engine.content.params import MAX_BOUNCES
from engine.core.errors import RaywalkError
from engine.gpu.buffers import TexelBuffer
from engine.gpu.commands import Groups
from engine.gpu.interface import Binding, Interface, Storage, Texels, Uniforms
from engine.gpu.records import Record
from engine.renderer import survey
from engine.renderer.camera import CAMERA
from engine.renderer.gpu_scene import bindings as scene
from engine.renderer.gpu_scene.bindings import NONE, SCENE_NUMBERS, SURFACE_BINDINGS, Emissives, named
from engine.renderer.gpu_scene.features import FEATURE_CONSTANTS
from engine.renderer.gpu_scene.scene import STACK_STEP, Needs
from engine.renderer.outputs import PLANES
from engine.renderer.passes.guiding import GUIDE_NUMBERS, LESSONS
from engine.renderer.passes.radiance_cache import CACHE_NUMBERS, cache_slots
from engine.renderer.passes.signals import SIGNAL_CONSTANTS, forks, slot_count
from engine.renderer.plan import Into, Mode, Trace
from engine.renderer.runtime.budget import Workload
from engine.renderer.runtime.frame import Frame
from engine.renderer.runtime.profile import Profile
from engine.renderer.runtime.shaders import GROUP_SIZE, Shader, Variant
from engine.renderer.settings import VIEWS


class Queue(enum.IntEnum):
    PATHS = 0
    SHADOWS = 1  # in the photons' pass, the photons that are offered to the map
    MERGES = 2  # shadow rays toward merged photons


QUEUE_PLANES, MEDIA_PLANES, MERGE_PLANES = 13, 2, 3  # vec4s of room for each path; queues.glsl lays them out
FEWEST_QUEUED = 1 << 14
COUNTER_WORDS = 16
SURVEY_START = len(Queue) * (MAX_BOUNCES + 2) * COUNTER_WORDS  # in COUNTERS
PERSISTENT_GROUPS = 2048  # more than any GPU runs at once
MOST_CPU_STEPS = 400_000  # safely under the 8 x 65,535 that trace.comp can take on Mesa's CPU driver
EXACT_ALPHA_THRESHOLD = 0.499  # a surface that stops half of the light is there
FILM_LAYERS = {"FILM_LAYER": 0, "PREVIEW_LAYER": 1}

PHOTONS = Record(
    "Photons",
    targets="vec4[16]",
    weights="vec4[16]",
    scene_ball="vec4",
    grid_shift="vec4",
    count="uint",
    per_sample="float",
    seed="uint",
    slots="uint",
    cell_pixels="float",
    near_share="float",
    keeps_all="uint",
    target_count="uint",
)
AOV_PLANES = Record("Planes", **dict.fromkeys(PLANES, "uint"))
TEMPORAL_FIELDS = {
    "to_previous": "mat4",
    "previous_extent": "vec2",
    "previous_size": "ivec2",
    "still_frames": "uint",
    "may_change": "uint",
    "lights_change": "uint",
    "most_frames": "float",
    "kept_share": "float",
    "dense_frames": "float",
    "number": "uint",
    "sequence": "uint",
    "samples_before": "uint",
    "samples_in_pixel": "uint",
    "taa_layer": "uint",
}
TEMPORAL_RECORD = Record("Temporal", **TEMPORAL_FIELDS)
INTEGRATOR = Uniforms(
    "integrator",
    eye_media="uvec3",
    seed="uint",
    bounces="uint",
    is_limited="uint",
    first_bounce="uint",
    roulette="uint",
    view="uint",
    emissive="uint",
    capacity="uint",  # of each queue
    merge_plane="uint",
    film_layer="int",
    alpha_threshold="float",  # negative where each ray has its own
    surveyed_below="uint",  # of 65,536
    guide_slots="uint",
    guide_cell_pixels="float",
    lesson_plane="uint",  # 0 unless guides are trained
    # For the G-buffer.
    slot_start="uint",
    cache_slots="uint",
    temporal=TEMPORAL_RECORD,
    has_moved="uint",
    has_deformed="uint",
    planes=AOV_PLANES,
    photons=PHOTONS,
)
QUEUES, COUNTERS = Storage("queues", "uvec4"), Storage("counters", "uint")
QUEUED = Texels("queued")  # QUEUES again, for reading what an earlier dispatch wrote
BATCH = Record(
    "batch",
    first_pixel="uint",
    pixels="uint",
    first_sample="uint",
    samples="uint",
    depth="uint",
    queue="uint",
)

_NO_PLANES, _NO_PHOTONS = AOV_PLANES.packed(dict.fromkeys(PLANES, NONE)), np.zeros((), PHOTONS.dtype)
_NO_TEMPORAL = np.zeros((), TEMPORAL_RECORD.dtype)
_EMPTY_COUNTER = np.array([0, 1, 1, *[0] * (COUNTER_WORDS - 3)], np.uint32).tobytes()  # 0 by 1 by 1 groups
_CONSTANTS = {
    **FEATURE_CONSTANTS,
    **SIGNAL_CONSTANTS,
    "writes_gbuffer": False,
    "counts_steps": False,
    "has_photons": False,
}
_NUMBERS = {
    **SCENE_NUMBERS,
    **CACHE_NUMBERS,
    **GUIDE_NUMBERS,
    **named("VIEW", VIEWS),
    **named("EMISSIVE", Emissives),
    **survey.shader_numbers(SURVEY_START),
    **named("QUEUE", Queue),
    "QUEUE_COUNT": len(Queue),
    "QUEUE_PLANES": QUEUE_PLANES,
    "COUNTER_WORDS": COUNTER_WORDS,
}


def kernel(
    name: str,
    bindings: tuple[Binding, ...],
    defines: dict[str, int] | None = None,
    numbers: dict[str, int] | None = None,
    **constants: int,
) -> Shader:
    """One that works on the queues. `name` is within shaders/passes/."""
    every = (CAMERA, INTEGRATOR, QUEUES, QUEUED, COUNTERS, *bindings)
    return Shader(
        f"passes/{name}.comp",
        Interface(every, BATCH, _CONSTANTS | constants, _NUMBERS | (numbers or {})),
        defines or {},
    )


def _traversal(way: str | None, *bindings: Binding) -> Shader:
    defines = {name: int(name == way) for name in ("PERSISTENT_THREADS", "UNROLLED", "RAY_QUERIES")}
    every = (*SURFACE_BINDINGS, scene.NODES, *bindings)
    return kernel("pathtrace/trace", every, defines, None, traces_shadows=False, stack_size=STACK_STEP)


TRACE = _traversal(None)
TRACE_PERSISTENT = _traversal("PERSISTENT_THREADS")
TRACE_UNROLLED = _traversal("UNROLLED")
TRACE_HARDWARE = _traversal("RAY_QUERIES", scene.TLAS, scene.LISTED_CORNERS)
TRAVERSALS = (TRACE, TRACE_PERSISTENT, TRACE_UNROLLED, TRACE_HARDWARE)


def traversal(
    needs: Needs, mode: Mode, profile: Profile, shadows: bool = False, veils: bool = False
) -> Variant:
    features, shader = needs.features, TRACE_UNROLLED if needs.is_crowded else TRACE
    if needs.uses_ray_queries and not mode.counts_steps:  # hardware does not say how many steps it took
        shader = TRACE_HARDWARE
    elif profile.has_persistent_threads:
        shader = TRACE_PERSISTENT
    constants = features.only("primitive_kinds", "has_cutouts", "has_volumes") | {
        "stack_size": needs.stack_size
    }
    if features.has_cutouts or features.has_clear_glass:
        constants |= features.only("has_attributes", "has_textures")
    if shadows:
        return shader.variant(
            needs.field_shaders,
            **constants,
            **features.only("has_clear_glass", "has_textured_panes"),
            has_iridescence=features.has_iridescence and features.has_clear_glass,
            traces_shadows=True,
        )
    constants |= features.only("has_culling", "has_transmission", "has_subsurface")
    return shader.variant(
        needs.field_shaders, **constants, counts_steps=mode.counts_steps, has_blending=veils
    )


class Waves:
    """The dispatches over one batch: the first four fields of BATCH."""

    def __init__(self, frame: Frame, batch: tuple[int, int, int, int], deepest: int) -> None:
        self._frame, self._batch, self._counters = frame, batch, frame.bound[COUNTERS]
        self._groups = -(-batch[1] * batch[3] // GROUP_SIZE)
        frame.commands.write(self._counters, _EMPTY_COUNTER * len(Queue) * (deepest + 1))
        frame.commands.barrier()

    def over_queue(
        self, variant: Variant, depth: int, queue: Queue = Queue.PATHS, barrier: bool = True
    ) -> None:
        groups: Groups = (self._counters, (len(Queue) * depth + queue) * len(_EMPTY_COUNTER))
        if variant.shader is TRACE_PERSISTENT:
            groups = (min(self._groups, PERSISTENT_GROUPS), 1)
        elif not depth:
            groups = (self._groups, 1)
        self._frame.dispatch(variant, groups, (*self._batch, depth, queue), barrier=barrier)

    def over_paths(self, variant: Variant, depth: int, times: int = 1) -> None:
        """All that the batch began with, ended or not."""
        self._frame.dispatch(variant, (times * self._groups, 1), (*self._batch, depth, Queue.PATHS))

    def over_pixels(self, variant: Variant) -> None:
        self._frame.dispatch(variant, (-(-self._batch[1] // GROUP_SIZE), 1), (*self._batch, 0, 0))


def prepare(frame: Frame, trace: Trace, workload: Workload) -> int:
    """Before a pass's first wave. Returns how many paths a queue holds."""
    steps = frame.scene.view.tlas.crowding.most_steps
    if steps > MOST_CPU_STEPS and frame.profile.is_cpu:
        raise RaywalkError(
            f"Too many triangles or instances are piled in one spot: a ray would test about "
            f"{round(steps, -4):,.0f}, and a CPU driver allows {MOST_CPU_STEPS:,}. Move them apart."
        )
    # A pile can come into view at any time.
    workload.expect((frame.scene.needs, trace.transport.limit), is_erratic=steps > CROWDED_STEPS)
    is_first, (planes, capacity) = INTEGRATOR not in frame.bound, _make_queues(frame, trace)
    if is_first:
        counters = frame.buffer(COUNTERS, 4 * (SURVEY_START + survey.WORDS))
        if trace.surveyed_share:
            frame.commands.zero(counters, 4 * survey.WORDS, 4 * SURVEY_START)
        _write_uniforms(frame, trace, planes, capacity)
    return capacity


def paths_a_ray(frame: Frame, trace: Trace) -> float:
    return forks(frame.scene.needs.features) if trace.into is Into.GBUFFER else 1


def _lesson_planes(trace: Trace) -> int:
    return LESSONS if trace.guides and trace.guides.trains else 0


def _make_queues(frame: Frame, trace: Trace) -> tuple[int, int]:
    """Returns how many planes there are, and the length of each. The G-buffer's slots come after them."""
    device, (width, height), features = frame.context.device, frame.plan.room, frame.scene.needs.features
    planes = (
        QUEUE_PLANES + MEDIA_PLANES * features.has_transmission + MERGE_PLANES * frame.plan.mode.has_photons
    )
    planes += _lesson_planes(trace)
    slots = slot_count(features, frame.plan.mode) if trace.into is Into.GBUFFER else 0
    path_bytes = 16 * planes + math.ceil(16 * slots / paths_a_ray(frame, trace))
    wanted = width * height * max(trace.samples_to_come, len(trace.samples)) * paths_a_ray(frame, trace)
    most_bytes = frame.targets.memory.queue_bytes
    paths = min(max(math.ceil(wanted) + 1, FEWEST_QUEUED), frame.profile.most_paths, most_bytes // path_bytes)
    queues = frame.bound.get(QUEUES)
    if not queues or queues.size < paths * path_bytes:
        queues = TexelBuffer(device, -(-paths * path_bytes // 16) * 16)
    frame.bound[QUEUED] = frame.hold(QUEUES, queues)
    return planes, min(queues.size // path_bytes, frame.profile.most_paths)


def _write_uniforms(frame: Frame, trace: Trace, planes: int, capacity: int) -> None:
    temporal, has_moved, has_deformed = frame.plan.temporal, False, False
    if temporal and temporal.is_moving:
        has_moved, has_deformed = frame.scene.find_motion(frame.context.retire)
        frame.bound |= frame.scene.bindings()
    guides, lessons = trace.guides, _lesson_planes(trace)
    frame.write(
        INTEGRATOR,
        trace.transport._asdict(),
        view=VIEWS.index(trace.transport.view),
        seed=trace.seed,
        eye_media=frame.scene.tables.glass.media_at(frame.plan.region.camera["inverse_view"][3, :3]),
        surveyed_below=math.ceil(65536 * trace.surveyed_share),
        # A logged path's last ray must find the nearest surface, and not stop at just any.
        emissive=Emissives.UNSAMPLED if trace.into is Into.LOG else frame.scene.tables.emissives,
        capacity=capacity,
        merge_plane=planes - lessons - MERGE_PLANES,
        lesson_plane=planes - lessons if lessons else 0,
        guide_slots=guides.slots if guides else 0,
        guide_cell_pixels=guides.cell_pixels if guides else 0,
        film_layer=FILM_LAYERS["PREVIEW_LAYER" if trace.into is Into.PREVIEW else "FILM_LAYER"],
        alpha_threshold=EXACT_ALPHA_THRESHOLD if trace.into is Into.CENTRES else -1,
        slot_start=planes * capacity,
        cache_slots=cache_slots(frame),
        temporal=TEMPORAL_RECORD.packed(vars(temporal)) if temporal else _NO_TEMPORAL,
        has_moved=has_moved,
        has_deformed=has_deformed,
        planes=AOV_PLANES.packed(dict.fromkeys(PLANES, NONE) | trace.planes) if trace.planes else _NO_PLANES,
        photons=PHOTONS.packed(vars(trace.photons)) if trace.photons else _NO_PHOTONS,
    )
