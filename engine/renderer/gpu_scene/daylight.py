"""The picture and the sun of a `Sky`. The sun is dimmed by the air it crosses; the dome blends a palette."""

import math

import numpy as np

from engine.content.lights import DirectionalLight
from engine.content.skies import Sky

WIDTH, HEIGHT = 256, 128
# Irradiance above the air, such that daylight is near white at exposure 0.
SUNLIGHT = np.array([4.15, 4.15, 4.15])
# Optical depths straight up, at the red, green and blue primaries.
AIR, DUST = np.array([0.045, 0.095, 0.19]), 0.02

# Radiance by the sun's elevation: the zenith, the horizon away from the sun, that under it, and its halo.
PALETTE = {
    -18: ((0.0008, 0.0013, 0.003), (0.0016, 0.0026, 0.006), (0.0016, 0.0026, 0.006), (1e-5, 1e-5, 1e-5)),
    -10: ((0.0022, 0.0045, 0.016), (0.007, 0.012, 0.034), (0.05, 0.03, 0.04), (0.003, 0.002, 0.002)),
    -5: ((0.006, 0.014, 0.056), (0.04, 0.045, 0.11), (0.55, 0.16, 0.05), (0.15, 0.05, 0.015)),
    0: ((0.018, 0.036, 0.1), (0.27, 0.17, 0.23), (1.15, 0.33, 0.06), (0.9, 0.34, 0.07)),
    5: ((0.032, 0.064, 0.155), (0.52, 0.4, 0.42), (1.35, 0.62, 0.2), (1.2, 0.72, 0.3)),
    12: ((0.042, 0.092, 0.22), (0.55, 0.59, 0.68), (1.15, 0.88, 0.58), (1.1, 0.88, 0.58)),
    28: ((0.054, 0.122, 0.295), (0.53, 0.68, 0.88), (0.8, 0.88, 0.98), (0.95, 0.93, 0.85)),
    90: ((0.066, 0.148, 0.355), (0.58, 0.74, 0.95), (0.58, 0.74, 0.95), (0.9, 0.92, 0.9)),
}
# How far up the horizon's colours reach in each channel. Unequal, so that blends do not pass through gray.
HORIZON_REACH, GLOW_REACH = (0.13, 0.155, 0.2), (0.12, 0.165, 0.075)

_LOG_PALETTE = np.log(list(PALETTE.values())).reshape(len(PALETTE), -1).T
# Arrays run over channel, row and column, for the upper half and one side of the sun; the other mirrors it.
_POLAR = (np.arange(HEIGHT // 2, dtype=np.float32)[:, None] + 0.5) / HEIGHT * math.pi
_RISE, _ACROSS = np.cos(_POLAR), np.sin(_POLAR)
_SUNWARD = np.cos((np.arange(WIDTH // 2, dtype=np.float32) + 0.5) / WIDTH * 2 * math.pi)


def _channels(values: object) -> np.ndarray:
    return np.asarray(values, np.float32).reshape(3, 1, 1)


def _air_mass(rise: float) -> float:
    """Air along a ray that rises by `rise` a metre, in zeniths: a uniform shell around the Earth."""
    shells = 300.0
    return math.sqrt((shells * rise) ** 2 + 2 * shells + 1) - shells * rise


def _dome(sky: Sky) -> np.ndarray:
    colors = np.exp([np.interp(sky.sun_elevation, list(PALETTE), column) for column in _LOG_PALETTE])
    zenith, horizon, glow, halo = map(_channels, colors.reshape(4, 3))
    zenith = zenith + (horizon - zenith) * -math.expm1(-0.045 * max(sky.haze - 1, 0))
    thickness, elevation = (0.4 + 0.6 * sky.haze) ** 0.35, math.radians(sky.sun_elevation)
    dome = zenith + (horizon - zenith) * np.exp(-_RISE / (_channels(HORIZON_REACH) * thickness))

    side = 0.5 + 0.5 * _SUNWARD * _ACROSS
    dome = dome + (glow - horizon) * np.exp(-_RISE / (_channels(GLOW_REACH) * thickness)) * (
        0.5 * side**2 + 0.5 * side**12
    )
    # Half the squared angle from the sun, when that is small.
    apart = 1 - _RISE * math.sin(elevation) - _ACROSS * _SUNWARD * math.cos(elevation)
    near, wide = 1 / (1 + apart * (500 / thickness**2)), 1 / (1 + 14 * apart) ** 2
    return dome + halo * (sky.haze**0.35 * (1.3 * near + 0.09 * wide))


def daylight(sky: Sky) -> tuple[np.ndarray, DirectionalLight]:
    """A latitude-longitude picture for a sun at azimuth 0, and the sun at its true azimuth."""
    elevation, azimuth = math.radians(sky.sun_elevation), math.radians(sky.sun_azimuth)
    rise, level = math.sin(elevation), math.cos(elevation)
    risen = min(max(sky.sun_elevation + 1, 0), 1)
    sun = risen * SUNLIGHT * np.exp(-(AIR + DUST * sky.haze) * _air_mass(max(rise, 0)))

    above = _dome(sky)
    skylight = above.mean(axis=2) @ np.sin(2 * _POLAR[:, 0]) * np.pi / HEIGHT
    ground = _channels(np.multiply(sky.ground, skylight + sun * max(rise, 0) / np.pi))
    distance_haze = 1 / (1 + 9 * _RISE[::-1]) ** 2
    half = np.concatenate([above, ground + (above[:, -1:] - ground) * distance_haze], axis=1)
    direction = (-level * math.sin(azimuth), -rise, level * math.cos(azimuth))
    light = DirectionalLight(sun, sky.strength, direction, sky.sun_size)
    return np.concatenate([half[..., ::-1], half], axis=2).transpose(1, 2, 0), light
