"""The rasterizer: graphics pipelines fill a visibility buffer, and one kernel shades what that shows."""

import functools
from collections.abc import Iterator

from engine.accel.bvh import layout
from engine.gpu.graphics import Drawing, Framebuffer
from engine.gpu.interface import Attachment, Interface, Storage, Uniforms
from engine.renderer.camera import CAMERA
from engine.renderer.gpu_scene.bindings import SCENE_NUMBERS, SKY_MAP, SUNS, SURFACE_BINDINGS, named
from engine.renderer.gpu_scene.features import FEATURE_CONSTANTS, Features, kind_bits
from engine.renderer.gpu_scene.material_glsl import MaterialShaders
from engine.renderer.gpu_scene.scene import Needs
from engine.renderer.gpu_scene.uploads import GpuTables
from engine.renderer.passes.linear import LINEAR
from engine.renderer.passes.tonemap import DISPLAY
from engine.renderer.plan import Mode
from engine.renderer.raster.bindings import (
    DRAWN_ROWS,
    DRAWN_TRIANGLES,
    LAMPS,
    SEGMENTS,
    SELECTED_ROWS,
    SHIFTED,
)
from engine.renderer.raster.job import ALL_SHADINGS, CUTOUT, LINES, MERGED, Draw, RasterJob
from engine.renderer.raster.settings import SHADINGS
from engine.renderer.runtime.frame import Frame
from engine.renderer.runtime.profile import Profile
from engine.renderer.runtime.render_pass import Pass
from engine.renderer.runtime.shaders import Rasterization, Shader, Variant

TILE = (8, 8)
TIMERS = ("raster", "shade")

RASTER = Uniforms(
    "raster",
    to_clip="mat4",  # from the camera's space
    attenuation="vec3",
    ambient="float",
    sky_above="vec3",
    exposure="float",
    sky_below="vec3",
    lamp_count="uint",
    fog_color="vec3",
    fog="float",
    grid_place="vec3",  # the camera's: x and z within the coarsest cell, and its height
    grid_cell="float",  # 0 for no grid
    axes_place="vec2",
    grid_blend="float",
    grid_reach="float",
    mipmaps="uint",
    is_linear="uint",
    sees_through_glass="uint",
    line_scale="float",
    samples_alpha="uint",  # whether a cut-out is read at each sample, or once a pixel
    stroke="float",  # pixels for an outline or a wire, more on a larger picture
    tone_map="uint",
    swap_red_blue="uint",
)
JOB_CAMERA = Uniforms(
    "job_camera", **CAMERA.record.fields
)  # marks are drawn at the size shown, not that traced
VISIBILITY = Attachment("visibility")
CANVAS = Storage("canvas", "uint")  # stands for DISPLAY or LINEAR

_NUMBERS = {
    **SCENE_NUMBERS,
    **named("SHADING", ALL_SHADINGS),
    "TILE_WIDTH": TILE[0],
    "TILE_HEIGHT": TILE[1],
    "SHIFTED": SHIFTED,
}
_DRAWING = Interface(
    (CAMERA, RASTER, *SURFACE_BINDINGS, DRAWN_TRIANGLES, DRAWN_ROWS, SEGMENTS),
    constants={**FEATURE_CONSTANTS, "samples": 1, "drawn_kind": 0, "shows_backs": False},
    numbers=_NUMBERS,
)
_SHADING = Interface(
    (CAMERA, RASTER, *SURFACE_BINDINGS, SKY_MAP, SUNS, LAMPS, SEGMENTS, SELECTED_ROWS, VISIBILITY, CANVAS),
    constants={**FEATURE_CONSTANTS, "samples": 1, "shading": 0, "has_grid": 0, "has_selection": 0},
    numbers=_NUMBERS,
)
TRIANGLES, CUTOUT_TRIANGLES = (
    Shader("passes/raster/triangles.vert", _DRAWING, {"CUTOUT": on}) for on in (0, 1)
)
RESOLVE, RESOLVE_MSAA = (
    Shader("passes/raster/resolve.comp", _SHADING, {"MULTISAMPLED": on}) for on in (0, 1)
)
ANALYTIC_BOUNDS, LINE_QUADS, OPAQUE, CUT_OUT, ANALYTIC = (
    Shader(f"passes/raster/{name}", _DRAWING)
    for name in ("analytic.vert", "lines.vert", "opaque.frag", "cutout.frag", "analytic.frag")
)
ROUND_BOUNDS, ROUND = (Shader(f"passes/raster/round.{stage}", _DRAWING) for stage in ("vert", "frag"))


@functools.lru_cache(256)
def _drawing(
    kind: int, style: int, features: Features, samples: int, perspective: bool, fields: MaterialShaders = ()
) -> Variant:
    cuts_out, cull = style >= CUTOUT, style % CUTOUT
    if kind == LINES:
        vertex, fragment = LINE_QUADS, OPAQUE
    elif kind in (MERGED, layout.INSTANCE):
        vertex, fragment = (CUTOUT_TRIANGLES, CUT_OUT) if cuts_out else (TRIANGLES, OPAQUE)
    elif kind in (layout.POINTS, layout.TUBES):
        vertex, fragment = ROUND_BOUNDS, ROUND
    else:
        vertex, fragment = ANALYTIC_BOUNDS, ANALYTIC
    coverage = (
        features.only("has_attributes", "has_textures", "has_cutouts") if fragment is not OPAQUE else {}
    )
    placed = [] if kind in (MERGED, LINES) else [kind]
    variant = vertex.variant(
        fields,
        **coverage,
        primitive_kinds=kind_bits(placed),
        drawn_kind=sum(placed),
        samples=samples,
        shows_backs=not cull,
    )
    return variant._replace(rasterization=Rasterization(fragment, samples, cull, perspective))


def _drawing_variant(job: RasterJob, draw: Draw) -> Variant:
    fields = job.field_shaders if draw.kind == layout.FIELD else ()
    return _drawing(draw.kind, draw.style, job.features, job.samples, job.is_perspective, fields)


def _shading_variant(job: RasterJob) -> Variant:
    shades = job.shading in SHADINGS
    return (RESOLVE_MSAA if job.samples > 1 else RESOLVE).variant(
        job.material_shaders if shades else (),
        **(job.features._asdict() if shades else {}),
        samples=job.samples,
        shading=ALL_SHADINGS.index(job.shading),
        has_grid=job.has_grid,
        has_selection=job.has_selection,
    )


def variants_of(job: RasterJob) -> set[Variant]:
    return {_shading_variant(job), *(_drawing_variant(job, draw) for draw in job.draws)}


def _submits(draws: list[Draw], most_triangles: int) -> Iterator[tuple[list[Draw], int]]:
    """The draws in lots of about so many triangles, each with its count."""
    lot: list[Draw] = []
    count = 0
    for draw in draws:
        step = max(most_triangles // len(draw.triangles), 1)
        for start in range(0, len(draw.instances), step):
            piece = draw._replace(instances=draw.instances[start : start + step])
            triangles = len(piece.triangles) * len(piece.instances)
            if lot and count + triangles > most_triangles:
                yield lot, count
                lot, count = [], 0
            lot.append(piece)
            count += triangles
    yield lot, count


class Raster(Pass):
    timer = "raster"
    shaders = (
        TRIANGLES,
        CUTOUT_TRIANGLES,
        ANALYTIC_BOUNDS,
        LINE_QUADS,
        OPAQUE,
        CUT_OUT,
        ANALYTIC,
        ROUND_BOUNDS,
        ROUND,
        RESOLVE,
        RESOLVE_MSAA,
    )

    def __init__(self) -> None:
        self._copies: tuple[object, GpuTables] | None = None  # only of the latest scene's lists
        self._drawn: object = None

    def variants(self, needs: Needs, mode: Mode, profile: Profile) -> list[Variant]:
        return []  # they depend on what is in view: see `variants_of`

    def record(self, frame: Frame) -> None:
        plan, job = frame.plan, frame.plan.raster
        if not job:
            return
        frame.context.pipelines.are_ready(
            variants_of(job)
        )  # no mistake in a shader may end a render pass early
        if not self._copies or self._copies[0] is not job.tables:
            frame.context.retire(self._copies[1].resources() if self._copies else [])
            self._copies = (job.tables, GpuTables(frame.context.device, job.tables))
        frame.upload(self._copies[1], "raster")
        swaps = plan.display is not None and plan.display.byte_order == "BGRA"
        frame.write(
            RASTER,
            dict.fromkeys(RASTER.record.fields, 0) | job.uniforms,
            is_linear=not plan.display,
            swap_red_blue=swaps,
        )
        frame.write(JOB_CAMERA, job.region.uniforms())
        target = self._framebuffer(frame, job)
        # While a traced picture converges, or only the shading changes, the samples show what they did.
        if (target, job.sight) != self._drawn:
            self._drawn = None
            self._draw(frame, job, target)
            self._drawn = (target, job.sight)
        frame.has_recorded = True
        frame.time_as("shade")
        canvas, pixel_bytes = (DISPLAY, 4) if plan.display else (LINEAR, 12)
        frame.buffer(canvas, pixel_bytes * plan.room[0] * plan.room[1])
        groups = (-(-job.region.size[0] // TILE[0]), -(-job.region.size[1] // TILE[1]))
        frame.dispatch(_shading_variant(job), groups, aliases=((CANVAS, canvas), (CAMERA, JOB_CAMERA)))

    @staticmethod
    def _draw(frame: Frame, job: RasterJob, target: Framebuffer) -> None:
        workload, pipelines = frame.budget.triangle, frame.context.pipelines
        descriptors = frame.descriptors(_drawing(LINES, 0, Features(), 1, True), ((CAMERA, JOB_CAMERA),))
        for number, (draws, triangles) in enumerate(_submits(job.draws, workload.most_a_submit)):
            frame.admit(workload, 1, max(triangles, 1))
            farthest = float(not job.is_perspective)
            drawing = Drawing(
                frame.commands, target, descriptors, job.region.size, farthest, resumes=number > 0
            )
            for draw in draws:
                drawing.draw(pipelines.pipeline(_drawing_variant(job, draw)), draw.triangles, draw.instances)
            drawing.end()
            frame.has_recorded = True

    @staticmethod
    def _framebuffer(frame: Frame, job: RasterJob) -> Framebuffer:
        """Kept while it is large enough and not wasteful, as a governed picture changes size often."""
        target, (width, height) = frame.bound.get(VISIBILITY), job.region.size
        render_pass = frame.context.pipelines.render_pass(job.samples)
        fits = (
            target
            and target.render_pass is render_pass
            and width <= target.size[0]
            and height <= target.size[1]
        )
        if not target or not fits or target.size[0] * target.size[1] > 64 * width * height + (1 << 22):
            target = Framebuffer(render_pass, (width, height))
        return frame.hold(VISIBILITY, target)
