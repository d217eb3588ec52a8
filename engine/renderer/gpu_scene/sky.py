"""Light from far away: the sky and the directional lights, and how often each is sampled."""

import math
from typing import Any

import numpy as np

from engine.assets.images import decode
from engine.content.colors import srgb_to_linear
from engine.content.lights import DirectionalLight
from engine.content.skies import AnySky, GradientSky, ImageSky, Sky, UniformSky
from engine.content.textures import Image
from engine.core.errors import RaywalkError
from engine.core.tables import Table
from engine.renderer.gpu_scene.bindings import SUN
from engine.renderer.gpu_scene.daylight import daylight
from engine.renderer.gpu_scene.emitter_records import own_colors, world_directions
from engine.scene.graph.node_table import NodeTable

MAX_SUNS = 1024
MAX_MAP_PIXELS = 8192 * 4096  # a larger picture is halved
# Bounced rays find the even part of a sky well, so light samples go to what stands out of it (Karlik et
# al. 2019, "MIS Compensation"). That part is this share of the mean; a pixel keeps the least share of itself.
EVEN_SHARE, LEAST_SHARE = 0.7, 1 / 64
EMITTER_SHARE = 0.5  # of light samples, when there is distant light too


def _linear_rgb(image: Image) -> np.ndarray:
    pixels = decode(image)
    pixels = pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., [0, 0, 0]]
    if pixels.dtype == np.uint8:
        pixels = srgb_to_linear(np.arange(256) / 255).astype(np.float32)[pixels]
    pixels = np.nan_to_num(pixels, posinf=65504).clip(0, 1e30)
    while pixels.shape[0] * pixels.shape[1] > MAX_MAP_PIXELS:
        height, width = pixels.shape[0] // 2, pixels.shape[1] // 2
        pixels = pixels[: 2 * height, : 2 * width].reshape(height, 2, width, 2, 3).mean(axis=(1, 3))
    return pixels


class SkyTables:
    """`uniforms` holds the fields of the scene's uniforms that describe the distant light."""

    def __init__(self, table: NodeTable) -> None:
        self.sky_map, self.suns = Table(np.float32, 4), Table(SUN.dtype)
        self.uniforms: dict[str, Any] = {}
        self._table = table
        self._shown: tuple[AnySky | None, int] = (None, 0)
        self._mapped: Image | None = None
        self._map_mean = self._sky_irradiance = 0.0
        self._sky_sun: DirectionalLight | None = None

    def follow_sky(self, sky: AnySky) -> bool:
        if self._shown == (sky, sky.version):
            return False
        self._sky_sun, self._sky_irradiance = None, 0.0
        bottom, top, turn = (1.0, 1.0, 1.0), (1.0, 1.0, 1.0), 0.0
        if isinstance(sky, UniformSky | GradientSky):
            bottom, top = (sky.color, sky.color) if isinstance(sky, UniformSky) else (sky.bottom, sky.top)
            self.uniforms["sky_size"], self._mapped = (0, 0), None
        elif isinstance(sky, Sky):
            pixels, self._sky_sun = daylight(sky)
            self._store(pixels)
            self._mapped, turn = None, -sky.sun_azimuth
        elif isinstance(sky, ImageSky):
            if sky.image is not self._mapped:
                self._map_mean, self._mapped = self._store_with_shares(_linear_rgb(sky.image)), sky.image
            self._sky_irradiance, turn = math.pi * self._map_mean * sky.strength, sky.rotation
        self.uniforms |= {
            "sky_bottom": np.multiply(bottom, sky.strength),
            "sky_top": np.multiply(top, sky.strength),
        }
        self.uniforms["sky_turn"], self._shown = turn / 360 % 1, (sky, sky.version)
        return True

    def share_out(self, sun_rows: np.ndarray, has_emitters: bool) -> None:
        """Writes the suns and every light's probability. A smooth sky is best left to bounced rays."""
        table, suns = self._table, []
        if len(sun_rows) > MAX_SUNS:
            raise RaywalkError(
                f"The scene has {len(sun_rows):,} directional lights; the limit is {MAX_SUNS:,}"
            )
        placed: list[Any] = [
            (table.contents.items[table.content[row]], table.world[row], table.color[row])
            for row in sun_rows.tolist()
        ]
        if self._sky_sun:
            placed.append((self._sky_sun, np.eye(3, 4), np.full(3, np.nan)))
        for light, world, color in placed:
            irradiance = own_colors(color, light.color) * light.intensity
            cap_height = 2 * math.sin(math.radians(light.angle) / 4) ** 2 if light.angle > 0.01 else 0
            if irradiance.any():
                suns.append((-world_directions(world[None], light.direction)[0], cap_height, irradiance))
        weights = np.sqrt([self._sky_irradiance, *(irradiance.mean() for *_, irradiance in suns)])
        emitter_probability = (EMITTER_SHARE if weights.any() else 1) if has_emitters else 0
        probabilities = weights / (weights.sum() or 1) * (1 - emitter_probability)
        if suns:
            self.suns.edit(range(len(suns)))[:] = [
                (*sun, share) for sun, share in zip(suns, probabilities[1:], strict=True)
            ]
        self.uniforms |= {
            "sun_count": len(suns),
            "sky_probability": probabilities[0],
            "emitter_probability": emitter_probability,
        }

    def _store(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns the places for the running shares within rows, and the texel of each row."""
        height, width, _ = pixels.shape
        texels = self.sky_map.edit(range(height * width + height))
        texels[: height * width, :3] = pixels.reshape(-1, 3)
        self.uniforms["sky_size"] = (width, height)
        return texels[: height * width].reshape(height, width, 4)[..., 3], texels[height * width :]

    def _store_with_shares(self, pixels: np.ndarray) -> float:
        """Returns the mean radiance."""
        within_rows, of_rows = self._store(pixels)
        sines = np.sin((np.arange(len(pixels)) + 0.5) / len(pixels) * np.pi)
        brightness = pixels[..., 0] + pixels[..., 1] + pixels[..., 2]
        mean = float(brightness.mean(axis=1, dtype=np.float64) @ sines / sines.sum())
        of_rows[:, 1], of_rows[:, 2] = (even := np.float32(EVEN_SHARE * mean)), LEAST_SHARE
        weights = np.maximum(brightness - even, LEAST_SHARE * brightness)
        running = np.cumsum(weights, axis=1, dtype=np.float64)
        row_totals = np.cumsum(running[:, -1] * sines)
        integral = float(row_totals[-1] / running.size * 2 * np.pi**2)
        within_rows[:] = running / np.maximum(running[:, -1:], 1e-300)
        of_rows[:, 0] = sines / max(integral, 1e-30)
        of_rows[:, 3] = row_totals / max(row_totals[-1], 1e-300)
        return mean / 3
