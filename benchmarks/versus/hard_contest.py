"""The time that each renderer takes to come within a relMSE of one scene's stored picture."""

import itertools
import math
from importlib.metadata import version
from pathlib import Path
from statistics import mean
from typing import Any

import mitsuba as mi
import numpy as np

from benchmarks.versus.contest import NO_ROULETTE, drawing, load_in_mitsuba, next_count
from benchmarks.versus.references import BOUNCES, Reference, noise_and_verdict
from benchmarks.versus.timing import Draw, timed
from benchmarks.versus.to_mitsuba import describe_camera
from engine import Scene
from engine.renderer.offline import OfflineRenderer

INTEGRATORS, ROULETTE_DEPTHS = ("path", "ptracer"), (NO_ROULETTE, 3, 5)
TRIAL_SAMPLES, LONGEST_CALL_MS = 512, 1500
FIRST_SAMPLES, MOST_SAMPLES, MOST_TRIES = 16, 16384, 10
NUDGE = 1e-6


class HardContest:
    """Making one loads and compiles, and times nothing. `measure` needs the machine to itself."""

    def __init__(self, scene: Scene, reference: Reference, target: float, folder: Path) -> None:
        self._scene, self._reference, self._target = scene, reference, target
        self._size = reference.picture.shape[1], reference.picture.shape[0]
        self._seeds = itertools.count(1)
        self._loaded = load_in_mitsuba(scene, folder)
        self._sensor = mi.load_dict(describe_camera(scene.camera, self._size, "independent", TRIAL_SAMPLES))
        settings = itertools.product(INTEGRATORS, ROULETTE_DEPTHS)
        draws = {setting: self._mitsuba(*setting, TRIAL_SAMPLES) for setting in settings}
        self._trials = {setting: (draw, draw()[0]) for setting, draw in draws.items()}
        self._renderer = OfflineRenderer()
        self._renderer.render(scene, self._size, 1, bounces=BOUNCES)

    def measure(self) -> tuple[dict[str, Any], np.ndarray]:
        """The figures, and raywalk's picture with the reference on its right."""
        trials = [self._trial(*setting) for setting in self._trials]
        best = min((each for each in trials if each["is_right"]), key=lambda each: each["ms"], default=None)
        if best and best["ms"] < LONGEST_CALL_MS:
            draw = self._mitsuba(best["integrator"], best["roulette_from"], best["samples"])
            run, _ = self._run(draw)
            best = best | {"ms": run["ms"] * run["rel_mse"] / self._target, "extrapolated": False}
        tries, pictures = self._search()
        reached = min((count for count in tries if tries[count]["rel_mse"] <= self._target), default=None)
        samples = reached or max(tries)
        result = {
            "device": self._renderer.device_name,
            "mitsuba": f"{version('mitsuba')} {mi.variant()}",
            "trials": trials,
            "best": best,
            "tries": tries,
            "ours": tries[samples] | {"samples": samples, "reached": bool(reached)},
            "hard_speedup": best["ms"] / tries[samples]["ms"] if best and reached else None,
        }
        self._renderer.close()
        return result, np.hstack([pictures[samples], self._reference.picture])

    def _trial(self, integrator: str, roulette_from: int) -> dict[str, Any]:
        draw, first = self._trials[integrator, roulette_from]
        second, truth = timed(draw, enough_ms=0), self._reference.picture
        noise, is_right = noise_and_verdict(first, second.picture, truth, self._target)
        return {
            "integrator": integrator,
            "roulette_from": roulette_from,
            "light": float((first + second.picture).mean() / 2 / truth.mean()),
            "is_right": is_right,
            "samples": max(math.ceil(TRIAL_SAMPLES * noise / self._target), 1),
            "ms": second.ms * noise / self._target,
            "extrapolated": True,
        }

    def _search(self) -> tuple[dict[int, dict[str, float]], dict[int, np.ndarray]]:
        """raywalk's error has a bias that shrinks more slowly than noise, so every count is really run."""
        tries: dict[int, dict[str, float]] = {}
        pictures = {}
        samples: int | None = FIRST_SAMPLES
        while samples and len(tries) < MOST_TRIES:
            tries[samples], pictures[samples] = self._run(self._raywalk(samples))
            errors = {count: each["rel_mse"] for count, each in tries.items()}
            samples = next_count(errors, self._target, MOST_SAMPLES)
        return tries, pictures

    def _run(self, draw: Draw) -> tuple[dict[str, float], np.ndarray]:
        """The error is the mean of all the calls, so that no lucky seed decides."""
        pictures = [draw()[0]]

        def keeping() -> tuple[np.ndarray, float]:
            picture, device_ms = draw()
            pictures.append(picture)
            return picture, device_ms

        run = timed(keeping)
        error = mean(map(self._reference.error, pictures))
        light = float(np.mean(pictures) / self._reference.picture.mean())
        return {"ms": run.ms, "device_ms": run.device_ms, "rel_mse": error, "light": light}, run.picture

    def _raywalk(self, samples: int) -> Draw:
        def draw() -> tuple[np.ndarray, float]:
            self._scene.camera.position.x += NUDGE  # so that nothing learned in one call serves the next
            seed = next(self._seeds)
            picture = self._renderer.render(self._scene, self._size, samples, bounces=BOUNCES, seed=seed)
            return picture, self._renderer.trace_ms

        return draw

    def _mitsuba(self, kind: str, roulette_from: int, samples: int) -> Draw:
        integrator = mi.load_dict({"type": kind, "max_depth": BOUNCES + 1, "rr_depth": roulette_from})
        return drawing(
            lambda seed: integrator.render(self._loaded, self._sensor, seed=seed, spp=samples), self._seeds
        )
