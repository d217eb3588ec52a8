"""Runs the window for long under validation, and fails if memory grows or a Vulkan object is left.

python benchmarks/soak.py                  10,000 frames, 500 scene switches, 500 resizes, 200 reloads
SDL_VIDEODRIVER=dummy python benchmarks/soak.py --rounds 5     a shorter run, with no display
"""

import argparse
import gc
import random
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from engine.app.loop import App
from engine.app.options import Options
from engine.core.tidying import free_old_scenes
from engine.project.config import PACKAGED, SceneEntry, load_config
from engine.scene.scene import Scene

SIZE = (64, 48)
SCENES = 14  # more than the window keeps
FRAMES, SWITCHES, RESIZES, RELOADS = 500, 25, 25, 10  # in one round
# What allocators hold on to, and the spare room in tables, vary this much from one reading to the next.
HOST_SLACK, DEVICE_SLACK = 24 << 20, 1 << 20

PLUGIN = """
import numpy as np
from engine import Box, HeightField, Material, Metal, PointLight, Sphere, Texture

def build(scene):
    random = np.random.default_rng({seed})
    ground = HeightField(random.random((12, 12)), size=9)
    scene.add(ground, Material(texture=Texture(random.integers(0, 255, (64, 64, 3), np.uint8))))
    scene.add(Box(), Metal("gold"), position=(1, 1, 0))
    scene.add(PointLight(), position=(0, 3, 0))
    cubes = scene.add_many(Box(size=0.1), positions=random.uniform(-3, 3, (2000, 3)))
    balls = []

    @scene.on_frame
    def play(frame):
        cubes.positions[:, 1] = 1 + np.sin(cubes.positions[:, 0] + frame.time)
        ground.heights = random.random((12, 12))
        balls.append(scene.add(Sphere(0.2), Material("red"), position=random.uniform(-2, 2, 3)))
        if len(balls) > 3:
            balls.pop(0).remove()
"""


class Reading(NamedTuple):
    frames: int
    host_bytes: int
    device_bytes: int
    vulkan_resources: int
    dead_scenes: int  # that nothing shows or keeps, and that are still in memory


class Soak:
    def __init__(self, app: App, folder: Path, scenes: int) -> None:
        self._app, self._random, self._frames = app, random.Random(0), 0
        self._entries = [SceneEntry.of_file(folder / f"scene{number}.py") for number in range(scenes)]
        self._turn = 0
        for entry in self._entries:
            self._save(entry)
        for _ in self._entries:
            self._switch()

    def round(self, frames: int, switches: int, resizes: int, reloads: int) -> Reading:
        actions = [self._switch] * switches + [self._resize] * resizes + [self._reload] * reloads
        actions += [self._draw] * (frames - len(actions))
        self._random.shuffle(actions)
        for action in actions:
            action()
        return self._read()

    def _save(self, entry: SceneEntry) -> None:
        entry.file.write_text(PLUGIN.format(seed=self._random.randrange(8)))

    def _draw(self) -> None:
        """Runs until the scene that was asked for has a new picture."""
        app, director = self._app, self._app.director
        while True:
            app.frame()
            if app.problems.shown:
                raise RuntimeError(app.problems.shown[0])
            self._frames += app.viewport.fresh is not None
            if director.wanted and director.wanted.task:
                time.sleep(0.005)
            elif app.viewport.fresh and director.current is director.wanted:
                return

    def _switch(self) -> None:
        self._turn += 1
        self._app.director.open(self._entries[self._turn % len(self._entries)])
        self._draw()

    def _resize(self) -> None:
        self._app.window.resize((self._random.randint(1, 96), self._random.randint(1, 72)))
        self._draw()

    def _reload(self) -> None:
        opened = self._app.director.current
        assert opened is not None
        before = opened.scene
        self._save(opened.entry)
        while opened.scene is before:
            self._draw()

    def _read(self) -> Reading:
        self._app.window.resize(SIZE)
        for _ in range(4):
            self._draw()
        assert self._app.host.renderer is not None
        device = self._app.host.renderer.live.context.device
        scenes = sum(type(thing) is Scene for thing in gc.get_objects())
        free_old_scenes()  # as the next load would, so that it does not matter how long ago the last was
        host, dead = psutil.Process().memory_info().rss, scenes - self._app.director.loaded
        return Reading(self._frames, host, device.memory_in_use, len(device.resources), dead)


def soak(
    rounds: int, each: tuple[int, int, int, int] = (FRAMES, SWITCHES, RESIZES, RELOADS), scenes: int = SCENES
) -> list[Reading]:
    """Closing the device raises if validation has reported anything, a leaked object included."""
    options = Options(SIZE, validate=True, bounces=1, settings={"target_fps": None})
    with tempfile.TemporaryDirectory() as folder, App(load_config(PACKAGED), options) as app:
        run, readings = Soak(app, Path(folder), scenes), []
        for _ in range(rounds):
            readings.append(run.round(*each))
            print(readings[-1], flush=True)
    return readings


def leaks(readings: list[Reading]) -> list[str]:
    """Compares the best of the last third with the worst of the first: a leak lifts all later readings."""
    third = max(len(readings) // 3, 1)
    slack = {"host_bytes": HOST_SLACK, "device_bytes": DEVICE_SLACK, "vulkan_resources": 4, "dead_scenes": 1}
    found = []
    for name, allowed in slack.items():
        values = [getattr(reading, name) for reading in readings]
        if (growth := min(values[-third:]) - max(values[:third])) > allowed:
            found.append(f"{name} grew by {growth:,}")
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=20, help=f"of {FRAMES} frames each")
    if problems := leaks(soak(parser.parse_args().rounds)):
        sys.exit("; ".join(problems))
    print("memory is flat, and every Vulkan object was freed")
