"""Runs the window for long under validation, and fails if memory grows or a Vulkan object is left.

python benchmarks/soak.py                  10,000 frames, 500 scene switches, 500 resizes, 200 reloads
python benchmarks/soak.py --serve          the same for a client of --serve, which reconnects 500 times
SDL_VIDEODRIVER=dummy python benchmarks/soak.py --rounds 5     a shorter run, with no display

Its scenes have rigid bodies, volumes, points and tubes, which change, come and go in every frame.
"""

import argparse
import contextlib
import gc
import json
import random
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import psutil
from websockets import Origin
from websockets.sync.client import ClientConnection, connect

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from engine.app.loop import App
from engine.app.options import Options
from engine.app.remote.opening import open_remote
from engine.app.remote.server import serving
from engine.core.tidying import free_old_scenes
from engine.core.types import Size
from engine.project.config import PACKAGED, SceneEntry, load_config
from engine.scene.scene import Scene

SIZE = (64, 48)
SCENES = 14  # more than the window keeps
FRAMES, SWITCHES, RESIZES, RELOADS = 500, 25, 25, 10  # in one round
# What allocators hold on to, and the spare room in tables, vary this much from one reading to the next.
HOST_SLACK, DEVICE_SLACK = 24 << 20, 1 << 20

PLUGIN = """
import numpy as np
from engine import Box, HeightField, Material, Metal, PointLight, Sphere, Texture, Volume

def build(scene):
    random = np.random.default_rng({seed})
    ground = HeightField(random.random((12, 12)), size=9)
    scene.add(ground, Material(texture=Texture(random.integers(0, 255, (64, 64, 3), np.uint8))))
    scene.add(Box(), Metal("gold"), position=(1, 1, 0))
    scene.add(PointLight(), position=(0, 3, 0))
    cubes = scene.add_many(Box(size=0.1), positions=random.uniform(-3, 3, (2000, 3)), solid=False)
    crates = scene.add_many(Box(size=0.4), positions=random.uniform((-3, 1.3, -3), 3, (30, 3)), mass=2)
    crates.on_collide(lambda hit: crates.push((0, 4, 0), index=hit.own_index))
    scene.hinge(scene.add(Box((2, 0.2, 0.2)), position=(0, 1.4, 0), mass=5), speed=90)
    balls = []

    @scene.on_frame
    def play(frame):
        cubes.positions[:, 1] = 1 + np.sin(cubes.positions[:, 0] + frame.time)
        ground.heights = random.random((12, 12))
        place = random.uniform((-2, 1, -2), 2)
        balls.append(scene.add(Sphere(0.2), Material("red"), position=place, mass=1))
        if len(balls) > 3:
            balls.pop(0).remove()
"""
# The rest of `build`. It takes kernels of its own, which are slow to compile.
VOLUMES_AND_POINTS = """
    smoke = Volume(random.random((24, 24, 24)), size=2, emission=random.random((8, 8, 8)))
    scene.add(smoke, position=(-1, 2, 0))
    cloud = scene.add_points(random.uniform(0, 3, (5000, 3)), values=random.random(5000))
    scene.colorbar(cloud)
    passing = []

    @scene.on_frame
    def drift(frame):
        smoke.density = random.random(random.integers(16, 32, 3))
        cloud.positions[:, 1] = 2 + np.sin(cloud.positions[:, 0] + frame.time)
        while passing:
            passing.pop().remove()
        passing.append(scene.add(Volume(random.random((16, 16, 16))), position=random.uniform(0, 2, 3)))
        passing.append(scene.add_points(random.random((random.integers(1, 2000), 3))))
        passing.append(scene.add_tubes(random.random((random.integers(2, 20), 3))))
"""


class Reading(NamedTuple):
    frames: int
    host_bytes: int
    device_bytes: int
    vulkan_resources: int
    dead_scenes: int  # that nothing shows or keeps, and that are still in memory
    threads: int
    received: int  # pictures that the client of --serve got


class Client:
    """Stands in for the page of `--serve`."""

    def __init__(self, address: str) -> None:
        self._address, self._connection, self.received = urlsplit(address), contextlib.ExitStack(), 0
        self._socket = self._connect()

    def _connect(self) -> ClientConnection:
        host, secret = self._address.netloc, self._address.fragment
        url, origin = f"ws://{host}/stream?{secret}", Origin(f"http://{host}")
        return self._connection.enter_context(connect(url, origin=origin, proxy=None))

    def reconnect(self) -> None:
        self.close()
        self._socket = self._connect()

    def close(self) -> None:
        self._connection.close()

    def resize(self, size: Size) -> None:
        self._socket.send(json.dumps({"type": "size", "size": size}))

    def take_pictures(self) -> None:
        with contextlib.suppress(TimeoutError):
            while True:
                if isinstance(self._socket.recv(timeout=0), bytes):
                    self.received += 1
                    self._socket.send('{"type": "ack"}')


class Soak:
    def __init__(self, app: App, client: Client | None, plugin: str, folder: Path, scenes: int) -> None:
        self._app, self._client, self._plugin = app, client, plugin
        self._random, self._frames = random.Random(0), 0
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
        entry.file.write_text(self._plugin.format(seed=self._random.randrange(8)))

    def _draw(self) -> None:
        """Runs until the scene that was asked for has a new picture."""
        app, director = self._app, self._app.director
        while True:
            app.frame()
            if self._client:
                self._client.take_pictures()
            if app.problems.shown:
                raise RuntimeError(app.problems.shown[0])
            self._frames += app.viewport.fresh is not None
            if director.wanted and director.wanted.task:
                time.sleep(0.005)
            elif app.viewport.fresh and director.current is director.wanted:
                return

    def _switch(self) -> None:
        self._turn += 1
        if self._client:
            self._client.reconnect()
        self._app.director.open(self._entries[self._turn % len(self._entries)])
        self._draw()

    def _resize(self) -> None:
        self._resize_to((self._random.randint(1, 96), self._random.randint(1, 72)))

    def _resize_to(self, size: Size) -> None:
        (self._client or self._app.window).resize(size)
        self._draw()
        while self._client and self._app.window.size != size:  # the message is still on its way
            self._draw()

    def _reload(self) -> None:
        opened = self._app.director.current
        assert opened is not None
        before = opened.scene
        self._save(opened.entry)
        while opened.scene is before:
            self._draw()

    def _read(self) -> Reading:
        self._resize_to(SIZE)
        for _ in range(3):
            self._draw()
        assert self._app.host.renderer is not None
        device = self._app.host.renderer.live.context.device
        scenes = sum(type(thing) is Scene for thing in gc.get_objects())
        free_old_scenes()  # as the next load would, so that it does not matter how long ago the last was
        host, dead = psutil.Process().memory_info().rss, scenes - self._app.director.loaded
        threads, received = threading.active_count(), self._client.received if self._client else 0
        return Reading(
            self._frames, host, device.memory_in_use, len(device.resources), dead, threads, received
        )


def soak(
    rounds: int,
    each: tuple[int, int, int, int] = (FRAMES, SWITCHES, RESIZES, RELOADS),
    scenes: int = SCENES,
    plugin: str = PLUGIN + VOLUMES_AND_POINTS,
    serve: bool = False,
) -> list[Reading]:
    """Closing the device raises if validation has reported anything, a leaked object included."""
    options = Options(SIZE, validate=True, bounces=1, settings={"target_fps": None})
    with contextlib.ExitStack() as stack:
        folder, client = Path(stack.enter_context(tempfile.TemporaryDirectory())), None
        if serve:
            app, stream = open_remote(load_config(PACKAGED), options)
            stack.enter_context(app)
            _, address = stack.enter_context(serving(stream, 0))
            client = stack.enter_context(contextlib.closing(Client(address)))
        else:
            app = stack.enter_context(App(load_config(PACKAGED), options))
        run, readings = Soak(app, client, plugin, folder, scenes), []
        for _ in range(rounds):
            readings.append(run.round(*each))
            print(readings[-1], flush=True)
    return readings


def leaks(readings: list[Reading]) -> list[str]:
    """Compares the best of the last third with the worst of the first: a leak lifts all later readings."""
    third = max(len(readings) // 3, 1)
    slack = {
        "host_bytes": HOST_SLACK,
        "device_bytes": DEVICE_SLACK,
        "vulkan_resources": 4,
        "dead_scenes": 1,
        "threads": 2,
    }
    found = []
    for name, allowed in slack.items():
        values = [getattr(reading, name) for reading in readings]
        if (growth := min(values[-third:]) - max(values[:third])) > allowed:
            found.append(f"{name} grew by {growth:,}")
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=20, help=f"of {FRAMES} frames each")
    parser.add_argument("--serve", action="store_true", help="show the window to a local client")
    args = parser.parse_args()
    if problems := leaks(soak(args.rounds, serve=args.serve)):
        sys.exit("; ".join(problems))
    print("memory is flat, and every Vulkan object was freed")
