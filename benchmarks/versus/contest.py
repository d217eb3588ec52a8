"""The measurements on one scene."""

import itertools
import math
import warnings
from collections.abc import Callable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import drjit as dr
import mitsuba as mi
import numpy as np

from benchmarks.versus.errors import agreement, rel_mse
from benchmarks.versus.timing import BATCH, Draw, timed
from benchmarks.versus.to_mitsuba import describe_camera, describe_scene
from engine import Scene
from engine.core.types import Size
from engine.renderer.offline import OfflineRenderer

SAMPLERS = ("independent", "multijitter", "ldsampler")
ROULETTE_DEPTHS = (2, 3, 5)
NO_ROULETTE = 1000
TRIAL_SHRINK = 3
MANY_SHAPES = 80
MOST_SAMPLES, MOST_TRIES, NEAR_ENOUGH = 1024, 6, 0.95


class Setting(NamedTuple):
    sampler: str = "independent"  # the quickest
    roulette_from: int | None = None


class Contest:
    """Making one loads and compiles, and times nothing. `measure` needs the machine to itself."""

    def __init__(self, scene: Scene, size: Size, with_noise: bool, folder: Path) -> None:
        assert scene.bounces
        self._scene, self._bounces, self._size = scene, scene.bounces, size
        self._seeds = itertools.count(1)
        self._renderer = OfflineRenderer()
        self._renderer.render(scene, (16, 9), 1)
        self._loaded = load_in_mitsuba(scene, folder)
        self._freezes = len(self._loaded.shapes()) > MANY_SHAPES
        small = (math.ceil(size[0] / TRIAL_SHRINK), math.ceil(size[1] / TRIAL_SHRINK))
        self._plain = self._mitsuba(Setting(), size)
        self._first, _ = self._plain()

        depths = [None, *(depth for depth in ROULETTE_DEPTHS if depth <= self._bounces)]
        settings = itertools.starmap(Setting, itertools.product(SAMPLERS, depths)) if with_noise else []
        draws = {setting: self._mitsuba(setting, small, is_trial=True) for setting in settings}
        self._trials = {setting: (draw, draw()[0]) for setting, draw in draws.items()}
        dr.flush_malloc_cache()

    def measure(self) -> tuple[dict[str, Any], np.ndarray]:
        """The figures, and the pictures side by side with raywalk's on the left."""
        trials = self._try_settings()
        theirs = timed(self._mitsuba(Setting(), self._size) if self._freezes else self._plain)
        batch = self._raywalk(BATCH, roulette=False)
        first, _ = batch()
        ours, single = timed(batch), timed(self._raywalk(1, roulette=False))
        our_pair, their_pair = (first, ours.picture), (self._first, theirs.picture)
        result: dict[str, Any] = {
            "device": self._renderer.device_name,
            "mitsuba": f"{version('mitsuba')} {mi.variant()}",
            "bounces": self._bounces,
            "mitsuba_ms": theirs.ms / BATCH,
            "mitsuba_device_ms": theirs.device_ms / BATCH,
            "raywalk_ms": ours.ms / BATCH,
            "raywalk_device_ms": ours.device_ms / BATCH,
            "single_ms": single.ms,
            "single_device_ms": single.device_ms,
            "speedup": theirs.ms / ours.ms,
            "device_speedup": theirs.device_ms / ours.device_ms,
            "difference": agreement(our_pair, their_pair),
        }
        means = [(a + b) / 2 for a, b in (our_pair, their_pair)]
        if trials:
            best = min(trials, key=lambda trial: trial["ms"] * trial["rel_mse"])
            noise = self._equal_noise(
                Setting(best["sampler"], best["roulette_from"]), (means[0] + means[1]) / 2
            )
            result |= noise | {"trials": trials}
        self._renderer.close()
        return result, np.hstack(means)

    def _try_settings(self) -> list[dict[str, Any]]:
        trials = []
        total = np.sum([first for _, first in self._trials.values()], axis=0)
        for setting, (draw, first) in self._trials.items():
            second, others = timed(draw, enough_ms=0), (total - first) / (len(self._trials) - 1)
            error = rel_mse((first, second.picture), others, BATCH)
            # The device's time, as the fixed cost of a call would weigh too much in a small picture.
            trials.append(setting._asdict() | {"ms": second.device_ms, "rel_mse": error})
        return trials

    def _equal_noise(self, setting: Setting, reference: np.ndarray) -> dict[str, Any]:
        draw = self._mitsuba(setting, self._size)
        first, theirs = draw()[0], timed(draw)
        target = rel_mse((first, theirs.picture), reference, BATCH)
        tries: list[dict[str, Any]] = []
        samples: int | None = BATCH // 2
        while samples:
            draw = self._raywalk(samples, roulette=True)
            first, ours = draw()[0], timed(draw, enough_ms=100)
            error = rel_mse((first, ours.picture), reference, samples)
            tries.append({"samples": samples, "ms": ours.ms, "device_ms": ours.device_ms, "rel_mse": error})
            samples = next_count({each["samples"]: each["rel_mse"] for each in tries}, target)
        reaching = [each for each in tries if each["rel_mse"] <= target]
        reached = min(reaching, key=lambda each: each["samples"], default=None)
        return {
            "best": setting._asdict() | {"ms": theirs.ms, "device_ms": theirs.device_ms, "rel_mse": target},
            "tries": tries,
            "reached": reached,
            "noise_speedup": reached and theirs.ms / reached["ms"],
        }

    def _raywalk(self, samples: int, roulette: bool) -> Draw:
        def draw() -> tuple[np.ndarray, float]:
            seed = next(self._seeds)
            picture = self._renderer.render(self._scene, self._size, samples, seed=seed, roulette=roulette)
            return picture, self._renderer.trace_ms

        return draw

    def _mitsuba(self, setting: Setting, size: Size, is_trial: bool = False) -> Draw:
        sensor = mi.load_dict(describe_camera(self._scene.camera, size, setting.sampler, BATCH))
        depths = {"max_depth": self._bounces + 1, "rr_depth": setting.roulette_from or NO_ROULETTE}
        integrator = mi.load_dict({"type": "path", **depths})

        def render(scene: Any, sensor: Any, seed: Any) -> Any:
            return integrator.render(scene, sensor, seed=seed, spp=BATCH)

        call = _frozen(render, self._loaded, sensor) if self._freezes and not is_trial else render
        return drawing(lambda seed: call(self._loaded, sensor, seed), self._seeds)


def load_in_mitsuba(scene: Scene, folder: Path) -> Any:
    mi.set_variant("cuda_ad_rgb", "llvm_ad_rgb")
    dr.set_flag(dr.JitFlag.KernelHistory, True)
    return mi.load_dict(describe_scene(scene, folder))


def drawing(render: Callable[[Any], Any], seeds: Iterator[int]) -> Draw:
    """Calls Mitsuba with each seed in turn, opaque so that its kernel is compiled once."""

    def draw() -> tuple[np.ndarray, float]:
        dr.kernel_history_clear()
        picture = render(dr.opaque(mi.UInt32, next(seeds))).numpy()
        return picture, sum(kernel["execution_time"] for kernel in dr.kernel_history())

    return draw


def _frozen(render: Callable[..., Any], scene: Any, sensor: Any) -> Callable[..., Any]:
    """Saves tracing the code of every shape in each call. Any other render makes it record itself again."""
    frozen: Any = dr.freeze(render)
    try:
        for calls in range(1, 4):
            frozen(scene, sensor, dr.opaque(mi.UInt32, 0)).numpy()
            if frozen.n_recordings < calls:
                return frozen
        cause = "it is recorded again in every call"
    except RuntimeError as error:
        cause = str(error)
    warnings.warn(f"Mitsuba's call is not frozen, so go by the device's times: {cause}", stacklevel=1)
    return render


def next_count(errors: dict[int, float], target: float, most: int = MOST_SAMPLES) -> int | None:
    """The sample count to measure next, or None once the least that reaches `target` is about known."""
    short = max((count for count, error in errors.items() if error > target), default=0)
    enough = min((count for count, error in errors.items() if error <= target), default=most + 1)
    if enough - short <= 1:
        return None
    if enough in errors and (errors[enough] >= NEAR_ENOUGH * target or len(errors) >= MOST_TRIES):
        return None
    last = next(reversed(errors))
    return min(max(math.ceil(last * errors[last] / target), short + 1), enough - 1)
