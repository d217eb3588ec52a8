"""What a moving frame costs on any device: the rays that it traces, and the memory that it holds.

RAYWALK_SHARED=FOLDER python benchmarks/rays.py [SCENE ...]

The camera goes along the path of `raywalk bench`, with its 4 bounces and 1 sample a frame.
"""

import argparse
import contextlib
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmarks.versus import report
from engine.app.benchmark import SCENE_STEP, CameraPath
from engine.commands.arguments import size as read_size
from engine.commands.bench import BOUNCES, SIZE
from engine.core.types import Size
from engine.gpu.buffers import MappedBuffer
from engine.project.config import PACKAGED, load_config
from engine.project.plugins import build_scene
from engine.renderer.live import LiveRenderer
from engine.renderer.passes.pathtrace import PathTrace
from engine.renderer.passes.photons import PhotonTrace
from engine.renderer.passes.wavefront import COUNTER_WORDS, COUNTERS, SURVEY_START, Queue
from engine.renderer.runtime.frame import Frame
from engine.renderer.settings import Settings

FRAMES, COUNTED_FRAMES, FRAMES_A_PATH = 40, 4, 240
KINDS = ("bounce", "shadow", "photon")


def _queue_lengths(frame: Frame) -> np.ndarray:
    """Of the batch that has just been recorded, by depth and queue."""
    with contextlib.closing(MappedBuffer(frame.context.device, 4 * SURVEY_START, "readback")) as copy:
        frame.commands.copy(frame.bound[COUNTERS], copy, [(0, 0, copy.size)])
        frame.commands.pause()
        copy.invalidate()
        assert frame.plan.trace
        counters = copy.array.view(np.uint32).reshape(-1, len(Queue), COUNTER_WORDS)
        return counters[: frame.plan.trace.transport.bounces + 1, :, 3].astype(int)


@contextlib.contextmanager
def counting_rays() -> Iterator[Counter[str]]:
    """All but the camera's own."""
    rays: Counter[str] = Counter()
    trace_paths, trace_photons = PathTrace._trace_batch, PhotonTrace._trace_batch

    def paths(self: PathTrace, frame: Frame, *args: object) -> None:
        trace_paths(self, frame, *args)  # type: ignore[arg-type]
        lengths = _queue_lengths(frame)
        rays.update(bounce=lengths[:, Queue.PATHS].sum(), shadow=lengths[:, Queue.SHADOWS :].sum())

    def photons(frame: Frame, *args: int) -> None:
        trace_photons(frame, *args)
        rays.update(photon=_queue_lengths(frame)[:, Queue.PATHS].sum())

    with (
        mock.patch.object(PathTrace, "_trace_batch", paths),
        mock.patch.object(PhotonTrace, "_trace_batch", staticmethod(photons)),
    ):
        yield rays


def measure(name: str, size: Size) -> list[float]:
    scene = build_scene(load_config(PACKAGED).find_scene(name))
    path = CameraPath(scene)
    with LiveRenderer(size, Settings(bounces=BOUNCES, samples=1, target_fps=None)) as live:

        def draw(frames: range) -> None:
            for frame in frames:
                scene.advance(SCENE_STEP)
                path.phase = frame / FRAMES_A_PATH
                path.update(SCENE_STEP)
                live.draw(scene)

        with counting_rays() as plain:  # with no history there are no shortcuts
            draw(range(1))
        draw(range(1, FRAMES))
        with counting_rays() as rays:
            draw(range(FRAMES, FRAMES + COUNTED_FRAMES))
        each = [rays[kind] / (COUNTED_FRAMES * size[0] * size[1]) for kind in KINDS]
        without = (plain["bounce"] + plain["shadow"]) / (size[0] * size[1]) + each[-1]
        return [*each, 1 + sum(each), 1 + without, live.memory_in_use / 1e9]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scenes", nargs="*", help="names or files; by default all demos")
    parser.add_argument("--size", type=read_size, default=SIZE)
    args = parser.parse_args()
    print(
        report.header(
            ["Bounce rays", "Shadow rays", "Photon rays", "All, a pixel", "Without shortcuts", "GB held"]
        )
    )
    for name in args.scenes or load_config(PACKAGED).scenes:
        print(f"| {name} |", *(f"{figure:.2f} |" for figure in measure(name, args.size)), flush=True)


if __name__ == "__main__":
    main()
