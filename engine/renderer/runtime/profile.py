"""All that the renderer does differently from one kind of device to the next."""

from typing import NamedTuple

from engine.gpu.device import Device


class Profile(NamedTuple):
    is_cpu: bool = False
    # A GPU needs many paths to stay full at the end of a kernel; a CPU needs them to stay in its cache.
    most_paths: int = 1 << 19
    most_photons: int = 1 << 20  # in one map
    cache_slots: int = 1 << 18
    path_milliseconds: float = 200e-6  # until it has been measured
    has_persistent_threads: bool = False


BY_KIND = {
    "discrete": Profile(most_paths=1 << 22, most_photons=1 << 22, path_milliseconds=4e-6),
    "cpu": Profile(is_cpu=True, most_paths=1 << 16, cache_slots=1 << 15, path_milliseconds=4000e-6),
}


def profile_of(device: Device) -> Profile:
    profile = BY_KIND.get(device.adapter.kind, Profile())
    # Mesa's CPU driver gains nothing from them, and old ones end long loops early.
    persistent = device.has_ballots and not profile.is_cpu and not device.has_ray_queries
    return profile._replace(has_persistent_threads=persistent)
