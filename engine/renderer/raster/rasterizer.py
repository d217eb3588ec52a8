"""Records a raster picture: a render pass that finds what each sample shows, then a kernel that shades it."""

import functools
import weakref
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.gpu.buffers import Buffer, MappedBuffer
from engine.gpu.commands import Commands
from engine.gpu.graphics import Drawing, Framebuffer, GraphicsPipeline
from engine.gpu.pipelines import Bindings, Layout, Pipeline
from engine.renderer.companions import companion
from engine.renderer.frame_uniforms import camera_uniforms
from engine.renderer.interface import FRAME, Features
from engine.renderer.raster.draw_list import Draw, DrawList
from engine.renderer.raster.interface import RASTER, TILE
from engine.renderer.raster.lamps import Lighting
from engine.renderer.raster.marks import Marks, Selection
from engine.renderer.raster.pipelines import RasterPipelines
from engine.renderer.raster.projection import Size, grid_uniforms, to_clip, view_planes
from engine.renderer.raster.settings import RasterSettings
from engine.renderer.stage import StagedScene
from engine.renderer.tracer import FrameSlot, Tracer
from engine.renderer.uploads import Mirror, Staging
from engine.scene.cameras.camera import Camera

TRIANGLES_A_SUBMIT = 30_000_000  # a slow GPU draws these well within a driver's watchdog


@dataclass
class Shot:
    """What to draw: `size` pixels, from `corner`, of a picture of `whole` size."""

    camera: Camera
    settings: RasterSettings
    shading: str
    whole: Size
    size: Size
    corner: Size = (0, 0)
    selection: Selection = None
    byte_order: str | None = "RGBA"  # None for three linear floats a pixel
    allows_msaa: bool = True
    enlarged: float = 1  # by how much it will be on screen


@dataclass
class Plan:
    shot: Shot
    samples: int
    frame: dict[str, Any]
    raster: dict[str, Any]
    draws: list[Draw]
    drawing: dict[tuple[str, int], Future[GraphicsPipeline]]
    resolving: Future[Pipeline]
    sight: tuple[Any, ...]  # all that decides what each sample shows

    @property
    def jobs(self) -> list[Future[Any]]:
        return [*self.drawing.values(), self.resolving]

    @property
    def compiling(self) -> list[Future[Any]]:
        return [job for job in self.jobs if not job.done()]


class SceneLists:
    """What rasterizing a scene needs beyond the tracer's tables."""

    def __init__(self) -> None:
        self.drawn, self.lighting, self.marks = DrawList(), Lighting(), Marks()
        self.features = Features()
        self.tables = {
            "drawn_triangles": self.drawn.triangles,
            "drawn_rows": self.drawn.rows,
            "selected_rows": self.marks.selected_rows,
            "lamps": self.lighting.lamps,
            "segments": self.marks.segments,
        }


class Inputs:
    """The raster shaders' part of a frame in flight."""

    def __init__(self, layout: Layout) -> None:
        self.bindings, self.staging = Bindings(layout), Staging(layout.device)
        self.blocks = {
            name: MappedBuffer(layout.device, record.dtype.itemsize, "upload")
            for name, record in (("frame", FRAME), ("raster", RASTER))
        }

    def write(self, plan: Plan) -> None:
        for block, record, values in zip(
            self.blocks.values(), (FRAME, RASTER), (plan.frame, plan.raster), strict=True
        ):
            fields = block.array.view(record.dtype)[0]
            for name, value in values.items():
                fields[name] = value
            block.flush()


def _pieces(draws: list[Draw]) -> Iterator[Draw]:
    for draw in draws:
        if len(draw.triangles) * len(draw.instances) <= TRIANGLES_A_SUBMIT:
            yield draw
            continue
        step = max(TRIANGLES_A_SUBMIT // len(draw.triangles), 1)
        for start in range(0, len(draw.instances), step):
            yield draw._replace(instances=draw.instances[start : start + step])


def _draw(commands: Commands, target: Framebuffer, bindings: Bindings, plan: Plan) -> None:
    farthest = float(plan.shot.camera.projection != "perspective")
    begin = functools.partial(Drawing, commands, target, bindings, plan.shot.size, farthest)
    render_pass, drawn = begin(), 0
    for draw in _pieces(plan.draws):
        count = len(draw.triangles) * len(draw.instances)
        if drawn and drawn + count > TRIANGLES_A_SUBMIT:
            render_pass.end()
            commands.mark("raster")
            commands.pause()
            render_pass, drawn = begin(resumes=True), 0
        render_pass.draw(plan.drawing[draw.kind, draw.style].result(), draw.triangles, draw.instances)
        drawn += count
    render_pass.end()


class Rasterizer:
    """`plan` a shot, and `record` it before planning the next."""

    def __init__(self, tracer: Tracer) -> None:
        self._tracer, self._pipelines = tracer, companion(tracer, RasterPipelines)
        self._lists: weakref.WeakKeyDictionary[StagedScene, SceneLists] = weakref.WeakKeyDictionary()
        self._inputs: dict[FrameSlot, Inputs] = {}
        self._mirror: tuple[dict[str, Any], Mirror] | None = None
        self._target: Framebuffer | None = None
        self._drawn: tuple[Any, ...] = ()

    def plan(self, staged: StagedScene, shot: Shot) -> Plan:
        """The scene's tables must be current."""
        scene, camera, settings, origin = staged.scene, shot.camera, shot.settings, staged.scene._index.origin
        if staged not in self._lists:
            self._lists[staged] = SceneLists()
        lists = self._lists[staged]
        frame = staged.tables.uniforms | camera_uniforms(camera, origin, shot.whole[0] / shot.whole[1])
        frame |= {
            "size": shot.size,
            "corner": shot.corner,
            "whole_size": shot.whole,
            "tone_map": scene.tone_map,
        }
        frame["swap_red_blue"] = shot.byte_order == "BGRA"
        lists.marks.follow_lines(scene)
        bounds = scene._index.bounds
        corners = np.concatenate([bounds if bounds[0, 0] <= bounds[1, 0] else bounds[:0], lists.marks.bounds])
        clip = to_clip(camera, origin, corners.astype(np.float64), shot.whole, shot.corner, shot.size)
        sees_through_glass = shot.shading in ("solid", "lit")
        draws = lists.drawn.draws(staged, view_planes(camera, origin, clip), sees_through_glass)
        if lists.marks.segment_count and shot.shading != "mask":
            draws.append(Draw("lines", 0, range(2 * lists.marks.segment_count), range(1)))

        raster = {
            "to_clip": clip.T,
            "mipmaps": settings.mipmaps,
            "is_linear": shot.byte_order is None,
            "sees_through_glass": sees_through_glass,
            "stroke": max(max(1.5, shot.whole[1] * shot.enlarged / 600) / shot.enlarged, 0.8),
            "samples_alpha": self._tracer.device.adapter.kind != "cpu",  # where it would double a frame
            "line_scale": 1 / shot.enlarged,
        }
        if shot.shading == "lit":
            raster |= lists.lighting.uniforms(
                staged, settings, camera.position - origin, camera.focus_distance
            )
        if settings.grid:
            raster |= grid_uniforms(camera)
        # A feature once used stays compiled in, as in the tracer.
        features = lists.features = Features._make(map(max, staged.tables.features, lists.features))
        samples = self._pipelines.most_samples if settings.msaa and shot.allows_msaa else 1
        is_perspective = camera.projection == "perspective"
        drawing = {
            way: self._pipelines.drawing(*way, features, samples, is_perspective)
            for way in {draw[:2] for draw in draws}
        }
        shaders = tuple(staged.tables.materials.shaders.items())
        selects = lists.marks.follow_selection(scene, shot.selection)
        resolving = self._pipelines.resolving(
            features, shaders, samples, shot.shading, settings.grid, selects
        )
        versions = (staged.tables.revision, scene._index.triangles.version, lists.marks.segments.version)
        pose = (clip.tobytes(), frame["inverse_view"].tobytes(), shot.size, shot.enlarged)
        sight = (weakref.ref(staged), versions, pose, sees_through_glass, drawing)
        return Plan(shot, samples, frame, raster, draws, drawing, resolving, sight)

    def record(self, slot: FrameSlot, staged: StagedScene, plan: Plan, canvas: Buffer) -> None:
        """Into a slot that has begun, with the scene uploaded. Waits for pipelines that are compiling."""
        for job in plan.jobs:
            job.result()
        commands, (width, height) = slot.commands, plan.shot.size
        if slot not in self._inputs:
            self._inputs[slot] = Inputs(self._pipelines.layout)
        inputs, target = self._inputs[slot], self._target_for(slot, plan)
        mirror = self._mirror_of(slot, staged)
        upload = mirror.stage(inputs.staging)
        slot.retired += upload.spent
        inputs.write(plan)
        inputs.bindings.bind(
            {**staged.mirror.buffers, **mirror.buffers, **inputs.blocks, "ids": target, "canvas": canvas}
        )
        upload.record(commands)
        # While a traced picture converges, or only the shading changes, the samples show what they did.
        if (drawn := (target, plan.sight)) != self._drawn:
            _draw(commands, target, inputs.bindings, plan)
            self._drawn = drawn
        commands.mark("raster")
        commands.bind(inputs.bindings)
        commands.dispatch(plan.resolving.result(), -(-width // TILE[0]), -(-height // TILE[1]))
        commands.barrier()
        commands.mark("shade")

    def _target_for(self, slot: FrameSlot, plan: Plan) -> Framebuffer:
        """Kept while it is large enough and not wasteful, as a governed picture changes size often."""
        target, (width, height), render_pass = (
            self._target,
            plan.shot.size,
            self._pipelines.passes[plan.samples],
        )
        if target and target.render_pass is render_pass:
            room = target.size
            if (
                width <= room[0]
                and height <= room[1]
                and room[0] * room[1] <= 64 * width * height + (1 << 22)
            ):
                return target
        self._target = Framebuffer(render_pass, (width, height))
        slot.retired += [target] if target else []
        return self._target

    def _mirror_of(self, slot: FrameSlot, staged: StagedScene) -> Mirror:
        """Only the latest scene's lists are on the device."""
        tables = self._lists[staged].tables
        if not self._mirror or self._mirror[0] is not tables:
            slot.retired += self._mirror[1].give_up() if self._mirror else []
            self._mirror = (tables, Mirror(self._tracer.device, tables))
        return self._mirror[1]
