"""Seconds from the command to a model's first picture in the window, and the peak memory on the way.

python benchmarks/loading.py [MODEL ...]        Linux; with no display, set SDL_VIDEODRIVER=dummy
"""

import argparse
import json
import math
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parent.parent

# The real command, told to report and quit once a picture is on screen.
COMMAND = """
import re, resource, sys
from engine.app.benchmark import step
from engine.app.loop import App
from engine.cli import main

def until_first_picture(app):
    while not app.viewport.fresh:
        step(app)
    own = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
    print(own, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, flush=True)

App.run = until_first_picture
sys.exit(main(sys.argv[1:]))
"""


def knobbly_ball(triangles: int) -> tuple[np.ndarray, np.ndarray]:
    """Different each time, so that no stored tree fits it."""
    side = math.isqrt(triangles // 2) + 1
    down, around = np.meshgrid(np.linspace(0.01, 3.13, side), np.linspace(0, 2 * np.pi, side))
    radius = 1 + 0.1 * np.sin(9 * down + np.random.default_rng().uniform(0, 6)) * np.sin(8 * around)
    points = radius * np.array([np.sin(down) * np.cos(around), np.cos(down), np.sin(down) * np.sin(around)])
    corner = (np.arange(side - 1)[:, None] * side + np.arange(side - 1)).reshape(-1, 1, 1)
    faces = corner + np.array([[0, side, side + 1], [0, side + 1, 1]])
    return points.reshape(3, -1).T.astype("<f4"), faces.reshape(-1, 3).astype("<u4")


def as_glb(vertices: np.ndarray, faces: np.ndarray) -> bytes:
    data = vertices.tobytes() + faces.tobytes()
    bounds = {"min": vertices.min(axis=0).tolist(), "max": vertices.max(axis=0).tolist()}
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": len(vertices), **bounds},
            {"bufferView": 1, "componentType": 5125, "type": "SCALAR", "count": faces.size},
        ],
        "bufferViews": [
            {"buffer": 0, "byteLength": vertices.nbytes},
            {"buffer": 0, "byteOffset": vertices.nbytes, "byteLength": faces.nbytes},
        ],
        "buffers": [{"byteLength": len(data)}],
    }
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    header = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + len(data), len(text), b"JSON")
    return header + text + struct.pack("<I4s", len(data), b"BIN") + data


def as_ply(vertices: np.ndarray, faces: np.ndarray) -> bytes:
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex {len(vertices)}\n"
    header += "".join(f"property float {axis}\n" for axis in "xyz")
    header += f"element face {len(faces)}\nproperty list uchar uint vertex_indices\nend_header\n"
    records = np.pad(faces.view(np.uint8), ((0, 0), (1, 0)), constant_values=3)
    return header.encode() + vertices.tobytes() + records.tobytes()


def as_obj(vertices: np.ndarray, faces: np.ndarray) -> bytes:
    points = b"v %f %f %f\n" * len(vertices) % tuple(vertices.ravel().tolist())
    return points + b"f %d %d %d\n" * len(faces) % tuple((faces + 1).ravel().tolist())


WRITERS = {"glb": as_glb, "ply": as_ply, "obj": as_obj}


def first_picture(model: Path, options: list[str]) -> tuple[float, float, float]:
    """Seconds, then the peak megabytes of the program and of its largest child process."""
    start = time.perf_counter()
    command = [sys.executable, "-c", COMMAND, str(model.resolve()), *options]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as program:
        assert program.stdout is not None
        line = program.stdout.readline()
        seconds = time.perf_counter() - start
    if program.returncode:
        sys.exit(f"{model} did not open")
    own, child = (int(kilobytes) / 1024 for kilobytes in line.split())
    return seconds, own, child


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("models", nargs="*", type=Path, help="files to time beside the generated ones")
    parser.add_argument("--millions", type=float, nargs="*", default=[0.25, 0.5, 1, 2], help="of triangles")
    parser.add_argument("--formats", nargs="*", choices=WRITERS, default=list(WRITERS))
    parser.add_argument("--device")
    args = parser.parse_args()
    options = ["--device", args.device] if args.device else []

    def report(name: str, model: Path) -> None:
        (first, own, child), (again, _, _) = first_picture(model, options), first_picture(model, options)
        print(f"| {name} | {first:.2f} | {again:.2f} | {own:.0f} | {child:.0f} |", flush=True)

    print("| Model | First time s | Again s | Peak MB | Child's peak MB |\n|---|" + "---:|" * 4)
    with tempfile.TemporaryDirectory() as folder:

        def generated(kind: str, millions: float) -> Path:
            (model := Path(folder, f"ball.{kind}")).write_bytes(
                WRITERS[kind](*knobbly_ball(int(millions * 1e6)))
            )
            return model

        for model in args.models:
            report(model.name, model)
        for kind in args.formats:
            first_picture(generated(kind, 0.1), options)  # compiles the kernels and pipelines
            for millions in args.millions:
                report(f"{millions:g} million triangles, {kind.upper()}", generated(kind, millions))


if __name__ == "__main__":
    main()
