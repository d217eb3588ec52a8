"""Whole raster pictures, without a window."""

import functools
import logging
from collections.abc import Iterator

import numpy as np

from engine.content.colors import decode_bytes, linear_to_srgb
from engine.core.errors import RaywalkError
from engine.core.types import Size
from engine.gpu.device import Device
from engine.gpu.graphics import why_not_drawing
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
    for part, shot in _tiles(picture, camera, settings, settings.shading):
        part[:] = draw_now(driver, scene, planner.job(scene, shot), "RGBA" if display else None)[..., :3]
    return picture


def can_draw_lines(device: Device, is_panorama: bool) -> bool:
    """Warns if not."""
    if reason := "a panorama would bend them" if is_panorama else why_not_drawing(device):
        _warn_once(
            f"This picture leaves out the scene's lines, because {reason}. add_tubes shows in any picture."
        )
    return not reason


def draw_lines_over(
    picture: np.ndarray, driver: FrameDriver, planner: RasterPlanner, scene: Scene, camera: Camera
) -> None:
    """In place: over sRGB bytes with a straight alpha or none, or linear light with a premultiplied one."""
    is_bytes = picture.dtype == np.uint8
    for part, shot in _tiles(picture, camera, RasterSettings(), "lines"):
        lines = draw_now(driver, scene, planner.job(scene, shot), "RGBA")
        is_covered = lines[..., 3] > 0
        over, under = decode_bytes(lines[is_covered]), decode_bytes(part[is_covered])
        if is_bytes:
            under[:, :3] *= under[:, 3:] if under.shape[1] > 3 else 1
        shares, over[:, 3] = over[:, 3:].copy(), 1
        mixed = under + shares * (over[:, : under.shape[1]] - under)
        if is_bytes:
            mixed[:, :3] = linear_to_srgb(mixed[:, :3] / (mixed[:, 3:] if mixed.shape[1] > 3 else 1))
        part[is_covered] = np.rint(255 * mixed) if is_bytes else mixed


def _tiles(
    picture: np.ndarray, camera: Camera, settings: RasterSettings, shading: str
) -> Iterator[tuple[np.ndarray, Shot]]:
    height, width = picture.shape[:2]
    for y in range(0, height, TILE):
        for x in range(0, width, TILE):
            part = picture[y : y + TILE, x : x + TILE]
            yield (
                part,
                Shot(camera, settings, shading, (width, height), (part.shape[1], part.shape[0]), (x, y)),
            )


@functools.cache
def _warn_once(message: str) -> None:
    logging.getLogger("raywalk").warning(message)
