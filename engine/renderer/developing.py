"""Turns light that the host put together into display bytes, by the passes that every picture takes."""

import numpy as np

from engine.renderer.camera import Region
from engine.renderer.driver import FrameDriver
from engine.renderer.gpu_scene.scene import GpuScene
from engine.renderer.passes.picture import GivenLight
from engine.renderer.passes.readback import pixels_of
from engine.renderer.plan import Display, Look, Plan
from engine.renderer.still import Still

MOST_PIXELS_A_FRAME = 1 << 21
METERED_SIDE = 512


class Developer:
    """It works within the room of `still`, so that the driver keeps its targets."""

    def __init__(self, driver: FrameDriver, scene: GpuScene, still: Still, look: Look) -> None:
        self._driver, self._scene, self._still, self._look = driver, scene, still, look

    def meter(self, parts: list[tuple[np.ndarray, np.ndarray]]) -> None:
        """Before `develop`. Each part is some of the picture's light, and its coverage."""
        width, height = self._still.size
        few = np.s_[:: height // METERED_SIDE + 1, :: width // METERED_SIDE + 1]
        whole = np.sum([np.dstack([light[few], alpha[few]]) for light, alpha in parts], axis=0)
        self._show(whole, (0, 0), adaptation=1)

    def develop(self, light: np.ndarray) -> np.ndarray:
        pixels, (width, height) = np.empty(light.shape, np.uint8), self._still.size
        across, down = self._still.room[0], min(self._still.room[1], MOST_PIXELS_A_FRAME // width)
        for y in range(0, height, down):
            for x in range(0, width, across):
                part = np.s_[y : y + down, x : x + across]
                pixels[part] = self._show(light[part], (x, y), adaptation=0)[..., :3]
        return pixels

    def _show(self, light: np.ndarray, corner: tuple[int, int], adaptation: float) -> np.ndarray:
        still, size = self._still, (light.shape[1], light.shape[0])
        plan = Plan(Region(still.camera, size, still.size, corner), still.room)
        plan.source, plan.display = GivenLight(size, size[1], light=light), Display(self._look)
        plan.display.adaptation = adaptation
        pixels = pixels_of(self._driver.submit(self._scene, plan))
        assert pixels is not None
        return pixels
