"""Writes a data set, one .npz a picture, on one machine or many. Needs `pip install distributed`.

python examples/data_set.py out --count 100                  # random scenes and views
python examples/data_set.py out --count 120 --animation      # one scene, frame by frame
python examples/data_set.py out --scheduler tcp://HOST:8786  # on a Dask cluster whose workers have raywalk
"""

import argparse
import io
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from distributed import Client, as_completed

import engine
from engine import Box, Cone, Frame, Material, Matte, Node, Plane, Scene, Sky, Sphere

SHAPES = [Box(0.8), Sphere(0.4), Cone(0.4, 0.8)]  # a thing's label is the place of its shape here
FPS = 30


def build(scene: Scene, random: np.random.Generator) -> list[Node]:
    """Things that hop on a floor, and a camera that circles them."""
    scene.sky = Sky(sun_elevation=random.uniform(15, 70), sun_azimuth=random.uniform(0, 360))
    scene.add(Plane(size=30), Matte(random.uniform(0.2, 0.6)))
    things = []
    for cell in random.choice(16, size=8, replace=False):
        paint = Material(random.uniform(0.05, 0.9, 3), roughness=random.uniform(0.2, 1))
        thing = scene.add(SHAPES[random.integers(len(SHAPES))], paint)
        thing.position = (1.2 * (cell % 4 - 1.5), 0.4, 1.2 * (cell // 4 - 1.5))
        thing.rotation.y = random.uniform(0, 360)
        things.append(thing)
    start, distance, height = random.uniform((0, 4, 1), (2 * np.pi, 7, 4))

    @scene.on_frame
    def move(frame: Frame) -> None:  # from the time alone, so a worker can start at any frame
        angle = start + 0.5 * frame.time
        scene.camera.position = (distance * np.sin(angle), height, distance * np.cos(angle))
        scene.camera.look_at((0, 0.4, 0))
        for number, thing in enumerate(things):
            thing.position.y = 0.4 + abs(np.sin(frame.time * (2 + number / 4)))

    return things


def box_around(mask: np.ndarray) -> list[int]:
    """Left, top, right and bottom, in pixels. All are 0 for a thing that is not seen."""
    rows, columns = np.nonzero(mask)
    return [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1] if len(rows) else [0, 0, 0, 0]


def picture(number: int, size: tuple[int, int], spp: int, seed: int, animation: bool) -> tuple[int, bytes]:
    """Runs on a worker. It depends only on its arguments, so it does not matter on which."""
    scene = Scene()
    things = build(scene, np.random.default_rng([seed, 0 if animation else number]))
    scene.advance(number / FPS if animation else 0)
    arrays = engine.render(scene, size, spp, outputs="color,depth,normal,id", display=True, seed=number)
    np.savez_compressed(
        file := io.BytesIO(),
        **arrays,
        intrinsics=scene.camera.intrinsics(size),
        camera_matrix=scene.camera.matrix,
        ids=[thing.id for thing in things],
        labels=[SHAPES.index(thing.shape) for thing in things],  # type: ignore[arg-type]
        boxes=[box_around(arrays["id"] == thing.id) for thing in things],
        bounds=np.array([thing.bounds for thing in things]),
    )
    return number, file.getvalue()


def save(path: Path, data: bytes) -> None:
    """A file that exists is whole, even if the run was stopped."""
    path.with_suffix(".part").write_bytes(data)
    path.with_suffix(".part").replace(path)


def write_data_set(folder: Path, count: int, scheduler: str | None, workers: int, **recipe: Any) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    note, text = folder / "recipe.json", json.dumps(recipe, sort_keys=True)
    if note.exists() and note.read_text() != text:
        sys.exit(f"{folder} was made with {note.read_text()}; use those options, or another folder")
    save(note, text.encode())
    paths = [folder / f"{number:06}.npz" for number in range(count)]
    if not (missing := [number for number, path in enumerate(paths) if not path.exists()]):
        return
    local = {"n_workers": workers, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with Client(scheduler) if scheduler else Client(**local) as client:
        # Files are written here, so the machines need no folder in common.
        for _, (number, data) in as_completed(client.map(picture, missing, **recipe), with_results=True):
            save(paths[number], data)
            print(paths[number])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=16)
    parser.add_argument("--size", type=int, nargs=2, default=(256, 256), metavar=("WIDTH", "HEIGHT"))
    parser.add_argument("--spp", type=int, default=16)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--animation", action="store_true")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="without it, a cluster on this machine")
    parser.add_argument("--workers", type=int, default=2, help="of that cluster")
    write_data_set(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
