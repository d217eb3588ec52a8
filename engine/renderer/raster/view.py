"""Frame after frame of a rasterized scene, beside or instead of the traced one."""

import dataclasses
import time
import weakref
from typing import Any

import numpy as np

from engine.core.types import Size
from engine.gpu.buffers import checked_size
from engine.renderer.camera import pose_of
from engine.renderer.driver import COMPILE_PATIENCE_SECONDS, FrameDriver
from engine.renderer.live import LiveRenderer
from engine.renderer.passes.raster import variants_of
from engine.renderer.pictures import Picture, PictureQueue
from engine.renderer.raster.marks import Selection, marks_state
from engine.renderer.raster.planner import RasterPlanner, Shot
from engine.renderer.raster.settings import RasterSettings
from engine.renderer.raster.still import draw_now, raster_plan
from engine.renderer.runtime.budget import DRAFTS
from engine.scene.cameras.camera import Camera
from engine.scene.graph.nodes import Node
from engine.scene.scene import Scene
from engine.scene.view import view_of

REST_SECONDS = 0.2  # before a draft gives way to the full picture


class RasterView:
    """Shares the device and the scenes of `live`, and is closed with it. `selected` gets an outline."""

    def __init__(self, live: LiveRenderer, size: Size, settings: RasterSettings | None = None) -> None:
        self.settings = settings or RasterSettings()
        self.selected: Selection = None
        self.converged = False
        self._live, self._context = live, live.context
        self._planner, self._driver = RasterPlanner(live.context), FrameDriver(live.context)
        self._pictures = PictureQueue(live.context)
        self._state: tuple[Any, ...] = ()
        self._drafted_at: float | None = None  # while the newest frame is a draft
        self.resize(size)

    @property
    def picture(self) -> Picture | None:
        return self._pictures.newest

    def resize(self, size: Size) -> None:
        self.size = checked_size(size, self._context.device)

    def prepare(self, scene: Scene) -> None:
        """Does the slow part of a first frame, after `live.prepare`. A worker may, for a scene not shown."""
        with view_of(scene).lock:
            job = self._planner.job(scene, self._shot(scene.camera))
        self._context.pipelines.are_ready(variants_of(job))

    def draw(self, scene: Scene, camera: Camera | None = None) -> Picture | None:
        """Submits a frame if anything changed, and returns the newest finished one not returned yet."""
        with view_of(scene).lock:
            return self._draw(scene, camera or scene.camera)

    def finish(self) -> Picture:
        """Waits for the newest frame."""
        return self._pictures.finish()

    def mask(
        self, scene: Scene, node: Node, index: int | None = None, camera: Camera | None = None
    ) -> np.ndarray:
        """Where a node and all below it, or one of its instances, shows: (height, width) of bool."""
        if not view_of(scene).holds(node):
            raise ValueError(f"{node!r} is not in this scene")
        shot = dataclasses.replace(
            self._shot(camera or scene.camera),
            settings=RasterSettings(msaa=False),
            shading="mask",
            selection=(node, index),
        )
        with view_of(scene).lock:
            self._context.scene(scene).update(scene, repeatable=self._live.repeatable)
            return (
                draw_now(self._live.probe_driver, scene, self._planner.job(scene, shot), "RGBA")[..., 0] > 0
            )

    def _draw(self, scene: Scene, camera: Camera) -> Picture | None:
        context, settings, pictures = self._context, self.settings, self._pictures
        gpu_scene, target_fps = context.scene(scene), self._live.settings.target_fps
        context.tidy()
        gpu_scene.update(scene, repeatable=self._live.repeatable)
        state = (
            (weakref.ref(gpu_scene), gpu_scene.tables.revision, scene.exposure, scene.tone_map),
            (marks_state(gpu_scene.view, self.selected), pose_of(camera)),
            (settings, settings.version, self.size, context.pipelines.revision),
        )
        is_still = state == self._state and bool(target_fps)
        self.converged = is_still and not pictures.in_flight and self._drafted_at is None
        if is_still and (self._drafted_at is None or time.monotonic() < self._drafted_at + REST_SECONDS):
            return (
                None if pictures.in_flight and pictures.in_flight.commands.is_running else pictures.collect()
            )
        budget = context.budget(gpu_scene, "raster")
        draft = budget.draft if target_fps and not is_still else 0
        job = self._planner.job(scene, self._shot(camera, draft))
        if not context.pipelines.are_ready(
            variants_of(job), COMPILE_PATIENCE_SECONDS if target_fps else None
        ):
            return pictures.collect()  # the window stays alive on its last picture
        frame = self._driver.submit(gpu_scene, raster_plan(job, self.size, self._live.byte_order))
        picture, self._state = pictures.add(frame, samples=1), state
        if target_fps and not is_still:
            if draft or not self.picture or pictures.milliseconds > 1000 / target_fps:
                picture = (
                    pictures.collect()
                )  # when a frame is slow, showing it at once matters more than overlap
            budget.note_draft(pictures.milliseconds, target_fps)
        self._drafted_at = time.monotonic() if draft else None
        return picture

    def _shot(self, camera: Camera, draft: int = 0) -> Shot:
        (msaa, share), settings = DRAFTS[draft], self.settings
        size = (max(round(self.size[0] * share), 1), max(round(self.size[1] * share), 1))
        return Shot(camera, settings, settings.shading, size, size, (0, 0), self.selected, msaa, 1 / share)
