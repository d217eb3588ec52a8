"""What a local client gets from `--serve`: frames a second, and the time from a key to its frame.

The server is a real one, in another process, with its camera always moving. The key turns a card before the
camera from white to black or back, and the clock stops when a decoded frame has the card past mid-grey.
"""

import argparse
import io
import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import numpy as np
import PIL.Image
from websockets import Origin
from websockets.sync.client import ClientConnection, connect

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from engine.app.remote.sender import HEADER  # noqa: E402
from engine.commands import arguments  # noqa: E402

PLUGIN = """
import math
from engine import Box, Material, include

def build(scene):
    include(scene, {scene!r})
    scene.camera.mode, scene.exposure, yaw = "fly", 0, scene.camera.rotation.y
    paint = Material("white", unlit=True)
    scene.add(Box((0.02, 0.02, 0.001)), paint, position=(0, 0, -0.2), parent=scene.camera)

    @scene.on_key("j")
    def flip():
        paint.color = 1 - paint.color[0]

    @scene.on_frame
    def sway(frame):
        scene.camera.rotation.y = yaw + 10 * math.sin(frame.time)
"""
WARM_UP_SECONDS, PATIENCE_SECONDS = 2, 300


class Frame(NamedTuple):
    at: float
    is_white: bool
    kilobytes: float
    decode_ms: float


def frames(socket: ClientConnection, size: tuple[int, int]) -> Iterator[Frame]:
    while True:
        if isinstance(packet := socket.recv(PATIENCE_SECONDS), bytes):
            start = time.perf_counter()
            (image := PIL.Image.open(io.BytesIO(packet[HEADER.size :]))).load()
            socket.send('{"type": "ack"}')
            if image.size == size:
                middle = np.mean(np.array(image.getpixel((size[0] // 2, size[1] // 2))))
                now = time.perf_counter()
                yield Frame(now, bool(middle > 110), len(packet) / 1000, 1000 * (now - start))


def press(socket: ClientConnection) -> float:
    for down in (True, False):
        socket.send(json.dumps({"type": "key", "down": down, "place": "j", "label": "j"}))
    return time.perf_counter()


def measure(socket: ClientConnection, size: tuple[int, int], seconds: float) -> None:
    socket.send(json.dumps({"type": "size", "size": size}))
    stream = frames(socket, size)
    while not next(stream).is_white:  # the scene has loaded
        pass
    start = time.perf_counter()
    while (frame := next(stream)).at < start + WARM_UP_SECONDS:
        pass
    seen, delays = [frame], []
    while seen[-1].at < seen[0].at + seconds:
        time.sleep(random.uniform(0, 1 / 120))  # a player does not press in step with the frames
        was_white, pressed_at = seen[-1].is_white, press(socket)
        while seen[-1].is_white == was_white:
            seen.append(next(stream))
        delays.append(1000 * (seen[-1].at - pressed_at))
        seen += [next(stream) for _ in range(8)]
    _, _, kilobytes, decode_ms = np.mean(seen, axis=0)
    print(f"{(len(seen) - 1) / (seen[-1].at - seen[0].at):.1f} fps at {size[0]}x{size[1]}")
    print(f"key to frame: median {np.median(delays):.0f} ms, worst {max(delays):.0f} ms, of {len(delays)}")
    print(f"a frame is {kilobytes:.0f} kB, and takes the client {decode_ms:.1f} ms to decode")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scene", default="atrium")
    parser.add_argument("--size", type=arguments.size, default=(1920, 1080))
    parser.add_argument("--seconds", type=float, default=5)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        (plugin := Path(folder, "timed.py")).write_text(PLUGIN.format(scene=args.scene))
        command = [sys.executable, str(ROOT / "main.py"), str(plugin), "--serve", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout is not None
                if not (address := urlsplit(server.stdout.readline().strip())).netloc:
                    sys.exit("the server did not start")
                url, origin = (
                    f"ws://{address.netloc}/stream?{address.fragment}",
                    Origin(f"http://{address.netloc}"),
                )
                with connect(url, origin=origin, max_size=None, proxy=None) as socket:
                    socket.send(json.dumps({"type": "key", "down": True, "place": "f2", "label": ""}))
                    measure(socket, args.size, args.seconds)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
