"""Whole raster pictures, without a window."""

import numpy as np

from engine.core.errors import RaywalkError
from engine.core.types import Size
from engine.renderer.driver import FrameDriver
from engine.renderer.passes.readback import pixels_of
from engine.renderer.plan import Display, Look, Plan
from engine.renderer.raster.job import RasterJob
from engine.renderer.raster.planner import RasterPlanner, Shot
from engine.renderer.raster.settings import SHADING_OF_VIEW, RasterSettings
from engine.scene.cameras.camera import Camera
from engine.scene.scene import Scene

TILE = 2048


def raster_plan(job: RasterJob, room: Size, byte_order: str | None) -> Plan:
    """Without a `byte_order` it gives linear light."""
    display = Display(Look(0, False, "path"), byte_order) if byte_order else None
    return Plan(job.region, room, display=display, raster=job)


def draw_now(driver: FrameDriver, scene: Scene, job: RasterJob, byte_order: str | None) -> np.ndarray:
    pixels = pixels_of(
        driver.submit(driver.context.scene(scene), raster_plan(job, job.region.size, byte_order))
    )
    assert pixels is not None
    return pixels


def raster_settings(raster: bool | str | RasterSettings, view: str = "path") -> RasterSettings:
    """From what `render` takes: settings, a shading's name, or True for the shading that matches `view`."""
    if isinstance(raster, RasterSettings):
        return raster
    if raster is not True:
        return RasterSettings(raster)  # type: ignore[arg-type]
    if view not in SHADING_OF_VIEW:
        raise RaywalkError(f"The {view} view belongs to the tracer, and has no raster form")
    return RasterSettings(SHADING_OF_VIEW[view])


def rasterize(
    driver: FrameDriver,
    planner: RasterPlanner,
    scene: Scene,
    camera: Camera,
    size: Size,
    settings: RasterSettings,
    display: bool,
) -> np.ndarray:
    picture = np.empty((size[1], size[0], 3), np.uint8 if display else np.float32)
    for y in range(0, size[1], TILE):
        for x in range(0, size[0], TILE):
            part = picture[y : y + TILE, x : x + TILE]
            shot = Shot(camera, settings, settings.shading, size, (part.shape[1], part.shape[0]), (x, y))
            part[:] = draw_now(driver, scene, planner.job(scene, shot), "RGBA" if display else None)[..., :3]
    return picture
