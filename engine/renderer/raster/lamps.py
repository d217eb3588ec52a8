"""The lights of lit shading: a lamp for each emissive node, and the sky's light from above and below."""

import math
from typing import Any

import numpy as np

from engine.accel.bvh import layout
from engine.accel.bvh.lights import PRIMITIVE_SHIFT, EmitterFlag
from engine.content.colors import LUMINANCE
from engine.core.tables import Table
from engine.renderer.gpu_scene.scene import GpuScene
from engine.renderer.raster.bindings import LAMP
from engine.renderer.raster.settings import RasterSettings

MAX_LAMPS = 32
OPEN_SKY = 0.5  # the share of the sky that a surface is taken to see
METERED_WHITE = 1.0  # what a white surface in typical light is exposed to


def lamps_of(emitters: np.ndarray) -> np.ndarray:
    """One for the emitters of each row. From afar, a flat or a round one sends what its surface does."""
    starts = np.flatnonzero(np.diff(emitters["row"].astype(np.int64), prepend=-1))
    first, lamps = emitters[starts], np.zeros(len(starts), LAMP.dtype)
    a, b, c = (emitters[corner].astype(np.float64) for corner in "abc")
    spans = np.nan_to_num(np.cross(b - a, c - a) / 2, posinf=0, neginf=0)
    areas = np.linalg.norm(spans, axis=1)
    area = np.add.reduceat(areas, starts) + 1e-30
    facing = np.add.reduceat(spans, starts) / area[:, None]
    facing[first["kind"] & EmitterFlag.MIRRORED > 0] *= -1
    two_sided = first["kind"] & EmitterFlag.TWO_SIDED > 0
    lamps["all_round"] = np.where(two_sided, 0.5, (1 - np.linalg.norm(facing, axis=1)) / 4)
    lamps["facing"] = facing * ~two_sided[:, None]
    lamps["position"] = np.add.reduceat(np.nan_to_num(a + b + c) / 3 * areas[:, None], starts) / area[:, None]
    lamps["radius"], lamps["intensity"] = np.sqrt(area / np.pi), first["light"] * area[:, None]
    lamps["cone_shift"] = 1

    is_round, is_point = (
        first["kind"] >> PRIMITIVE_SHIFT != layout.INSTANCE,
        first["kind"] & EmitterFlag.POINT > 0,
    )
    lamps["position"][is_round], lamps["facing"][is_round] = first["a"][is_round], 0
    lamps["all_round"][is_round], lamps["radius"][is_round] = 1, 0
    lamps["intensity"][is_round] = (
        first["light"] * np.where(is_point, 1, np.pi * first["c"][:, 0] ** 2)[:, None]
    )[is_round]
    lamps["axis"][is_point] = first["b"][is_point]
    lamps["cone_scale"][is_point], lamps["cone_shift"][is_point] = first["c"][is_point, 1:].T
    return lamps


class Lighting:
    def __init__(self) -> None:
        self.lamps = Table(LAMP.dtype)
        self._all = np.zeros(0, LAMP.dtype)
        self._emitters_seen = self._sky_seen = (-1, -1)
        self._map_halves = np.ones((2, 3))

    def uniforms(
        self, scene: GpuScene, stops: float | None, settings: RasterSettings, eye: np.ndarray, focus: float
    ) -> dict[str, Any]:
        """Also fills `lamps`, with those that matter most around `eye`."""
        tables, frame = scene.tables, scene.tables.uniforms
        if (seen := (tables.emitters.emitters.version, tables.emitters.count)) != self._emitters_seen:
            self._all, self._emitters_seen = (
                lamps_of(tables.emitters.records) if seen[1] else self._all[:0],
                seen,
            )
        lamps = self._all
        if len(lamps) > MAX_LAMPS:
            lamps = lamps[
                np.argpartition(-self._reaching(lamps, eye, focus, (0, 0, 1)), MAX_LAMPS)[:MAX_LAMPS]
            ]
        self.lamps.edit(range(len(lamps)))[:] = lamps

        above, below = OPEN_SKY * self._sky_halves(tables.sky.sky_map, frame)
        if stops is None:
            low, high = scene.view.tlas.bounds.astype(np.float64)
            reach = min(float(np.linalg.norm(high - low)) / 4, focus)
            irradiance = (tables.sky.suns.data["irradiance"][: frame["sun_count"]] @ LUMINANCE).sum()
            irradiance += self._reaching(lamps, (low + high) / 2, reach, settings.attenuation).sum()
            level = (above + below) @ LUMINANCE / 2 + 0.5 * irradiance / math.pi
            exposure = METERED_WHITE / level if level > 1e-30 else 1
        else:
            exposure = 2.0**stops
        return {
            "lamp_count": len(lamps),
            "sky_above": above,
            "sky_below": below,
            "exposure": exposure,
            "ambient": settings.ambient / exposure,
            "attenuation": settings.attenuation if any(settings.attenuation) else (1, 0, 0),
            "fog": settings.fog,
            "fog_color": settings.fog_color,
        }

    @staticmethod
    def _reaching(lamps: np.ndarray, point: np.ndarray, reach: float, attenuation: Any) -> np.ndarray:
        """About how much light each lamp brings to within `reach` of a point."""
        distances = np.sqrt(((lamps["position"] - point) ** 2).sum(axis=1) + reach**2)
        shares = lamps["all_round"] + 0.5 * np.linalg.norm(lamps["facing"], axis=1)
        falloff = np.polyval(attenuation[::-1], distances) if any(attenuation) else 1
        return lamps["intensity"] @ LUMINANCE * shares / falloff

    def _sky_halves(self, sky_map: Table, frame: dict[str, Any]) -> np.ndarray:
        """The mean radiance that a surface facing up sees, and one facing down."""
        width, height = frame["sky_size"]
        if not width:
            return np.array([[5, 1], [1, 5]]) / 6 @ [frame["sky_top"], frame["sky_bottom"]]
        if (seen := (sky_map.version, width)) != self._sky_seen:
            rows = sky_map.data[: width * height].reshape(height, width, 4).mean(axis=1)[:, :3]
            weights = np.sin((np.arange(height) + 0.5) / height * 2 * np.pi)
            weights = np.maximum([weights, -weights], 1e-9)
            self._map_halves, self._sky_seen = weights @ rows / weights.sum(axis=1, keepdims=True), seen
        return self._map_halves * frame["sky_top"]
