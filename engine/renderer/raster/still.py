"""Whole raster pictures, without a window."""

import numpy as np

from engine.core.errors import RaywalkError
from engine.renderer.companions import companion
from engine.renderer.raster.canvas import Canvas
from engine.renderer.raster.projection import Size
from engine.renderer.raster.rasterizer import Shot
from engine.renderer.raster.settings import RasterSettings
from engine.renderer.stage import StagedScene
from engine.renderer.tracer import Tracer

TILE = 2048
SHADING_OF_VIEW = {"path": "solid", "normals": "normals", "albedo": "flat", "depth": "depth"}


def _still_canvas(tracer: Tracer) -> Canvas:
    return Canvas(tracer, 1)


def draw_now(tracer: Tracer, staged: StagedScene, shot: Shot) -> np.ndarray:
    canvas = companion(tracer, _still_canvas)
    return canvas.pixels(shot, *canvas.submit(staged, canvas.rasterizer.plan(staged, shot)))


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
    tracer: Tracer,
    staged: StagedScene,
    size: Size,
    raster: bool | str | RasterSettings,
    view: str,
    display: bool,
) -> np.ndarray:
    settings, (width, height) = raster_settings(raster, view), size
    picture = np.empty((height, width, 3), np.uint8 if display else np.float32)
    for y in range(0, height, TILE):
        for x in range(0, width, TILE):
            part = picture[y : y + TILE, x : x + TILE]
            shot = Shot(
                staged.scene.camera, settings, settings.shading, size, (part.shape[1], part.shape[0]), (x, y)
            )
            shot.byte_order = "RGBA" if display else None
            part[:] = draw_now(tracer, staged, shot)[..., :3]
    return picture
