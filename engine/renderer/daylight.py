"""The picture and the sun of a `Sky`: sunlight scattered once in a layer of air, plus an even share for the rest."""

import math

import numpy as np

from engine.content.lights import DirectionalLight
from engine.content.skies import Sky

WIDTH, HEIGHT = 128, 128
SUNLIGHT = np.array(
    [4.2, 4.3, 4.7]
)  # irradiance above the air, such that daylight is near white at exposure 0
# Optical depths straight up, at the red, green and blue primaries.
AIR, DUST, OZONE = np.array([0.05, 0.105, 0.235]), 0.025, np.array([0.016, 0.022, 0.002])
DUST_ANISOTROPY = 0.72
SKY_GAIN = 1.7
NIGHT = np.array([0.0008, 0.0012, 0.0025])


def _air_mass(height: np.ndarray | float) -> np.ndarray:
    """Air along a ray that rises by `height` a metre, in zeniths: a uniform shell around the Earth."""
    shells = 720.0
    rise = shells * np.maximum(height, 0)
    return np.sqrt(rise**2 + 2 * shells + 1) - rise


def daylight(sky: Sky) -> tuple[np.ndarray, DirectionalLight]:
    """A latitude-longitude picture for a sun at azimuth 0, and the sun at its true azimuth."""
    elevation, azimuth = math.radians(sky.sun_elevation), math.radians(sky.sun_azimuth)
    polar = (np.arange(HEIGHT // 2)[:, None, None] + 0.5) / HEIGHT * np.pi
    turn = (np.arange(WIDTH // 2)[:, None] + 0.5) / WIDTH * 2 * np.pi  # one side; the other mirrors it
    toward_sun = np.cos(polar) * math.sin(elevation) + np.sin(polar) * np.cos(turn) * math.cos(elevation)

    dust, g = DUST * sky.haze, DUST_ANISOTROPY
    depth, view_mass, sun_mass = AIR + dust, _air_mass(np.cos(polar)), float(_air_mass(math.sin(elevation)))
    sunlight = SUNLIGHT * np.exp(-OZONE * sun_mass / 2 + min(sky.sun_elevation, 0) / 2.5)
    lag = np.where(np.abs(view_mass - sun_mass) < 1e-4, 1e-4, view_mass - sun_mass)
    once = view_mass / lag * np.exp(-depth * sun_mass) * -np.expm1(-depth * lag) / depth
    phases = AIR * 3 / (16 * np.pi) * (1 + toward_sun**2) + dust * (1 - g * g) / (
        4 * np.pi * (1 + g * g - 2 * g * toward_sun) ** 1.5
    )
    again = 0.14 * depth**0.75 * -np.expm1(-depth * view_mass) * (0.15 + max(math.sin(elevation), 0)) ** 0.6
    above = SKY_GAIN * sunlight * (0.8 * once * phases + again) + NIGHT

    sun = sunlight * np.exp(-depth * sun_mass) * np.clip(sky.sun_elevation + 1, 0, 1)
    skylight = (above.mean(axis=1) * np.sin(2 * polar[:, 0])).sum(axis=0) * np.pi / HEIGHT
    ground = np.multiply(sky.ground, skylight + sun * max(math.sin(elevation), 0) / np.pi)
    distance_haze = np.exp(-np.cos(polar[::-1]) * 14)
    half = np.concatenate([above, ground + (above[-1] - ground) * distance_haze])
    direction = (
        -math.cos(elevation) * math.sin(azimuth),
        -math.sin(elevation),
        math.cos(elevation) * math.cos(azimuth),
    )
    light = DirectionalLight(sun, sky.strength, direction, sky.sun_size)
    return np.concatenate([half[:, ::-1], half], axis=1).astype(np.float32), light
