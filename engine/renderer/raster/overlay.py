"""A scene's lines and a selection's outline, over the traced picture."""

from typing import Any

from engine.core.types import Size
from engine.gpu.graphics import why_not_drawing
from engine.renderer.raster.job import RasterJob
from engine.renderer.raster.marks import Selection, marks_state
from engine.renderer.raster.settings import RasterSettings
from engine.renderer.runtime.context import RenderContext
from engine.scene.cameras.camera import Camera
from engine.scene.scene import Scene
from engine.scene.view import SceneView


class MarkOverlay:
    """Costs nothing while there are no marks. A device that cannot rasterize shows none."""

    def __init__(self, context: RenderContext) -> None:
        self.selected: Selection = None
        self._context, self._can_draw = context, not why_not_drawing(context.device)
        self._planner: Any = None

    def state(self, view: SceneView) -> tuple[Any, ...]:
        return marks_state(view, self.selected) if self._can_draw else ()

    def job(self, scene: Scene, camera: Camera, size: Size, enlarged: float) -> RasterJob:
        from engine.renderer.raster.planner import RasterPlanner, Shot

        self._planner = self._planner or RasterPlanner(self._context)
        msaa = not self._context.profile.is_cpu  # where it costs several times as much
        shot = Shot(camera, RasterSettings(), "marks", size, size, (0, 0), self.selected, msaa, enlarged)
        return self._planner.job(scene, shot)
