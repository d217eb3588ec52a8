"""Frame after frame of a rasterized scene, beside or instead of the traced one."""

import concurrent.futures
import dataclasses
import time
import weakref
from typing import Any

import numpy as np

from engine.gpu.buffers import MappedBuffer, checked_size
from engine.renderer.live import COMPILE_PATIENCE_SECONDS, LiveRenderer, Picture
from engine.renderer.raster.canvas import Canvas
from engine.renderer.raster.marks import Selection, marks_state
from engine.renderer.raster.projection import Size
from engine.renderer.raster.rasterizer import Shot
from engine.renderer.raster.settings import RasterSettings
from engine.renderer.raster.still import draw_now
from engine.renderer.tracer import FRAMES_IN_FLIGHT, FrameSlot
from engine.scene.cameras.camera import Camera
from engine.scene.graph.nodes import Node
from engine.scene.scene import Scene

# While things move, a slow device steps down through these: MSAA or not, and the share of each side.
DRAFTS = ((True, 1.0), (False, 1.0), (False, 0.7), (False, 0.5), (False, 0.35))
SLOW_FRAME, QUICK_FRAME = 2.0, 0.8  # of the target's time
REST_SECONDS = 0.2  # before a draft gives way to the full picture


class RasterView:
    """Shares the device and the scenes of `live`, and is closed with it. `selected` gets an outline."""

    def __init__(self, live: LiveRenderer, size: Size, settings: RasterSettings | None = None) -> None:
        self.settings = settings or RasterSettings()
        self.selected: Selection = None
        self.picture: Picture | None = None
        self.converged = False
        self._live, self._canvas = live, Canvas(live.tracer, FRAMES_IN_FLIGHT)
        self._flight: tuple[Shot, FrameSlot, MappedBuffer] | None = None
        self._state: tuple[Any, ...] = ()
        self._draft, self._milliseconds = 0, 0.0
        self._drafted_at: float | None = None  # while the newest frame is a draft
        self.resize(size)
        live.tracer.on_close.append(self._close)

    def resize(self, size: Size) -> None:
        self.size = checked_size(size, self._live.tracer.device)

    def prepare(self, scene: Scene) -> None:
        """Does the slow part of a first frame, after `live.prepare`. A worker may, for a scene not shown."""
        plan = self._canvas.rasterizer.plan(self._live.staged(scene), self._shot(scene.camera))
        concurrent.futures.wait(plan.compiling)

    def draw(self, scene: Scene, camera: Camera | None = None) -> Picture | None:
        """Submits a frame if anything changed, and returns the newest finished one not returned yet."""
        staged, settings, camera = self._live.staged(scene), self.settings, camera or scene.camera
        target_fps = self._live.settings.target_fps
        staged.tables.update(exact=False)
        state = (
            (
                weakref.ref(staged),
                staged.tables.revision,
                scene.exposure,
                scene.tone_map,
                marks_state(scene, self.selected),
            ),
            (camera.version, camera.position.tobytes(), camera.rotation.tobytes()),
            (settings, settings.version, self.size, self._live.tracer.programs),
        )
        is_still = state == self._state and bool(target_fps)
        self.converged = is_still and not self._flight and self._drafted_at is None
        if is_still and (self._drafted_at is None or time.monotonic() < self._drafted_at + REST_SECONDS):
            return None if self._flight and self._flight[1].commands.is_running else self._land()
        draft = self._draft if target_fps and not is_still else 0
        plan = self._canvas.rasterizer.plan(staged, self._shot(camera, draft))
        if (
            target_fps
            and plan.compiling
            and concurrent.futures.wait(plan.compiling, COMPILE_PATIENCE_SECONDS).not_done
        ):
            return self._land()  # the window stays alive on its last picture
        flight = (plan.shot, *self._canvas.submit(staged, plan))
        picture = self._land()
        self._flight, self._state = flight, state
        if target_fps and not is_still:
            if self._draft or not self.picture or self._milliseconds > 1000 / target_fps:
                picture = self._land()  # when a frame is slow, showing it at once matters more than overlap
            share = self._milliseconds * target_fps / 1000
            self._draft = min(max(draft + (share > SLOW_FRAME) - (share < QUICK_FRAME), 0), len(DRAFTS) - 1)
        self._drafted_at = time.monotonic() if draft else None
        return picture

    def finish(self) -> Picture:
        """Waits for the newest frame."""
        self._land()
        assert self.picture, "nothing has been drawn"
        return self.picture

    def mask(
        self, scene: Scene, node: Node, index: int | None = None, camera: Camera | None = None
    ) -> np.ndarray:
        """Where a node and all below it, or one of its instances, shows: (height, width) of bool."""
        staged = self._live.staged(scene)
        staged.tables.update(exact=False)
        if node.removed or node._table is not scene._table:
            raise ValueError(f"{node!r} is not in this scene")
        shot = dataclasses.replace(
            self._shot(camera or scene.camera),
            settings=RasterSettings(msaa=False),
            shading="mask",
            selection=(node, index),
        )
        return draw_now(self._live.tracer, staged, shot)[..., 0] > 0

    def _close(self) -> None:
        self.picture = self._flight = None  # their memory is about to go

    def _shot(self, camera: Camera, draft: int = 0) -> Shot:
        (msaa, share), settings = DRAFTS[draft], self.settings
        size = (max(round(self.size[0] * share), 1), max(round(self.size[1] * share), 1))
        shot = Shot(
            camera, settings, settings.shading, size, size, (0, 0), self.selected, self._live.byte_order
        )
        shot.allows_msaa, shot.enlarged = msaa, 1 / share
        return shot

    def _land(self) -> Picture | None:
        flight, self._flight = self._flight, None
        if flight is None:
            return None
        pixels, commands = Canvas.pixels(*flight), flight[1].commands
        self.picture = Picture(pixels, 1, commands.milliseconds, flight[0].size[1] / self.size[1])
        self._milliseconds = sum(commands.milliseconds.values()) or commands.wall_milliseconds
        return self.picture
