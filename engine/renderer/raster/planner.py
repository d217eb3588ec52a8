"""Works out a raster job: what is in view, how it is lit, and what is marked."""

import weakref
from dataclasses import dataclass

import numpy as np

from engine.core.errors import RaywalkError
from engine.core.tables import Table
from engine.core.types import Size
from engine.gpu.graphics import can_multisample, why_not_drawing
from engine.gpu.interface import Binding
from engine.renderer.camera import Region, camera_uniforms
from engine.renderer.gpu_scene.scene import GpuScene
from engine.renderer.raster import bindings
from engine.renderer.raster.draw_list import DrawList
from engine.renderer.raster.job import LINES, Draw, RasterJob
from engine.renderer.raster.lamps import Lighting
from engine.renderer.raster.marks import Outline, Selection
from engine.renderer.raster.projection import grid_uniforms, to_clip, view_planes
from engine.renderer.raster.segments import SegmentList
from engine.renderer.raster.settings import RasterSettings
from engine.renderer.runtime.context import RenderContext
from engine.scene.cameras.camera import Camera
from engine.scene.scene import Scene

MSAA_SAMPLES = 4  # every device has this many, at the same places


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
    allows_msaa: bool = True
    enlarged: float = 1  # by how much it will be on screen


class SceneLists:
    """What rasterizing a scene needs beyond the tracer's tables."""

    def __init__(self) -> None:
        self.drawn, self.lighting = DrawList(), Lighting()
        self.outline, self.lines = Outline(), SegmentList()
        self.tables: dict[Binding, Table] = {
            bindings.DRAWN_TRIANGLES: self.drawn.triangles,
            bindings.DRAWN_ROWS: self.drawn.rows,
            bindings.SELECTED_ROWS: self.outline.selected_rows,
            bindings.LAMPS: self.lighting.lamps,
            bindings.SEGMENTS: self.lines.segments,
        }


class RasterPlanner:
    """Submit each job before planning the next for the same scene."""

    def __init__(self, context: RenderContext) -> None:
        if reason := why_not_drawing(context.device):
            raise RaywalkError(f"There is no raster view, because {reason}. It can still trace.")
        self._context = context
        self._most_samples = MSAA_SAMPLES if can_multisample(context.device, MSAA_SAMPLES) else 1
        self._lists: weakref.WeakKeyDictionary[GpuScene, SceneLists] = weakref.WeakKeyDictionary()

    def job(self, scene: Scene, shot: Shot) -> RasterJob:
        """The scene's copy on the device must be current."""
        gpu_scene, camera, settings = self._context.scene(scene), shot.camera, shot.settings
        if gpu_scene not in self._lists:
            self._lists[gpu_scene] = SceneLists()
        lists, view, origin = self._lists[gpu_scene], gpu_scene.view, gpu_scene.view.tlas.origin
        region = Region(camera_uniforms(camera, origin, shot.whole), shot.size, shot.whole, shot.corner)
        lists.lines.follow(view)
        bounds = view.tlas.bounds
        corners = np.concatenate([bounds if bounds[0, 0] <= bounds[1, 0] else bounds[:0], lists.lines.bounds])
        clip = to_clip(camera, origin, corners.astype(np.float64), shot.whole, shot.corner, shot.size)
        sees_through_glass = shot.shading in ("solid", "lit")
        draws = lists.drawn.draws(gpu_scene, view_planes(camera, origin, clip), sees_through_glass)
        if lists.lines.count and shot.shading != "mask":
            draws.append(Draw(LINES, 0, range(2 * lists.lines.count), range(1)))

        uniforms = {
            "to_clip": clip.T,
            "tone_map": scene.tone_map,
            "mipmaps": settings.mipmaps,
            "sees_through_glass": sees_through_glass,
            "stroke": max(max(1.5, shot.whole[1] * shot.enlarged / 600) / shot.enlarged, 0.8),
            "samples_alpha": not self._context.profile.is_cpu,  # where it would double a frame
            "line_scale": 1 / shot.enlarged,
        }
        if shot.shading == "lit":
            eye = camera.position - origin
            uniforms |= lists.lighting.uniforms(
                gpu_scene, scene.exposure, settings, eye, camera.focus_distance
            )
        if settings.grid:
            uniforms |= grid_uniforms(camera)
        versions = (gpu_scene.tables.revision, view.tlas.triangles.version, lists.lines.segments.version)
        pose = (clip.tobytes(), region.camera["inverse_view"].tobytes(), shot.size, shot.enlarged)
        shown = (sees_through_glass, shot.shading == "mask", self._context.pipelines.revision)
        return RasterJob(
            region=region,
            shading=shot.shading,
            samples=self._most_samples if settings.msaa and shot.allows_msaa else 1,
            is_perspective=camera.projection == "perspective",
            has_grid=settings.grid,
            has_selection=lists.outline.follow(view, shot.selection),
            features=gpu_scene.needs.features,
            material_shaders=gpu_scene.needs.material_shaders,
            field_shaders=gpu_scene.needs.field_shaders,
            draws=draws,
            tables=lists.tables,
            uniforms=uniforms,
            sight=(weakref.ref(gpu_scene), versions, pose, shown),
        )
