"""A scene's lines and a selection's outline, over the traced picture."""

from typing import TYPE_CHECKING, Any

from engine.gpu.buffers import Buffer
from engine.gpu.graphics import why_not_drawing
from engine.renderer.raster.marks import Selection, marks_state
from engine.renderer.raster.projection import Size
from engine.renderer.raster.rasterizer import Rasterizer, Shot
from engine.renderer.raster.settings import RasterSettings
from engine.renderer.stage import StagedScene
from engine.renderer.tracer import FrameSlot
from engine.scene.scene import Scene

if TYPE_CHECKING:
    from engine.renderer.live import LiveRenderer


class Overlay:
    """Costs nothing while there are no marks. A device that cannot rasterize shows none."""

    def __init__(self, live: "LiveRenderer") -> None:
        self.selected: Selection = None
        self._live, self._settings = live, RasterSettings()
        self._can_draw = not why_not_drawing(live.tracer.device)
        self._rasterizer: Rasterizer | None = None

    def state(self, scene: Scene) -> tuple[Any, ...]:
        return marks_state(scene, self.selected) if self._can_draw else ()

    def record(self, staged: StagedScene, slot: FrameSlot, display: Buffer, size: Size) -> None:
        self._rasterizer = self._rasterizer or Rasterizer(self._live.tracer)
        live = self._live
        shot = Shot(
            staged.scene.camera, self._settings, "marks", size, size, (0, 0), self.selected, live.byte_order
        )
        shot.enlarged = live.size[1] / size[1]
        shot.allows_msaa = live.tracer.device.adapter.kind != "cpu"  # where it costs several times as much
        self._rasterizer.record(slot, staged, self._rasterizer.plan(staged, shot), display)
