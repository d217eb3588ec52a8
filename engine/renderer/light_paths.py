"""Some of one pixel's light paths, noted from the tracer's own queues as it follows them."""

from dataclasses import dataclass

import numpy as np

from engine.content.colors import to_linear
from engine.content.params import count as whole_number
from engine.gpu.buffers import Buffer
from engine.renderer.companions import companion
from engine.renderer.frame_uniforms import camera_uniforms, look_uniforms
from engine.renderer.interface import GROUP_SIZE, Glow
from engine.renderer.live import LiveRenderer
from engine.renderer.settings import Settings
from engine.renderer.tracer import FrameSlot, Tracer
from engine.scene.cameras.camera import Camera
from engine.scene.graph.lines import Lines
from engine.scene.scene import Scene

MAX_PATHS = 256
RAY_START, RAY_END, THROUGHPUT, SHADOW_START, SHADOW_END, SAMPLED, FOUND, FIELDS = range(8)
BOUNCE_COLORS = ("#ffffff", "#2ee6ff", "#4d8dff", "#b06bff", "#ff5ce1")
OPEN_COLOR, BLOCKED_COLOR = "#ffd21f", "#b3261e"


@dataclass
class LightPath:
    """Places are in the world. A ray that leaves the scene is cut off at a length that suits it."""

    points: np.ndarray  # (n, 3): the camera, then each place where the path scattered or ended
    throughputs: np.ndarray  # (n - 1, 3): the share of light along each ray that reaches the camera
    escapes: bool
    shadow_rays: np.ndarray  # (m, 2, 3): from the path to each light that was sampled
    shadow_open: np.ndarray  # (m,): whether light came along it
    light: np.ndarray  # (3,): the path's estimate of the pixel


def trace_paths(
    live: LiveRenderer,
    scene: Scene,
    pixel: tuple[int, int],
    count: int = 8,
    seed: int = 0,
    camera: Camera | None = None,
) -> list[LightPath]:
    """`pixel` is of `live.size`, from the top left. The live picture is not disturbed."""
    count, (width, height) = whole_number(count, 1, MAX_PATHS).default, live.size
    if not (0 <= pixel[0] < width and 0 <= pixel[1] < height):
        raise ValueError(f"the pixel {tuple(pixel)} is outside the picture, which is {width}x{height}")
    tracer, staged, camera, shown = live.tracer, live.staged(scene), camera or scene.camera, live.settings
    settings = Settings(
        bounces=shown.bounces,
        roulette=shown.roulette,
        light=shown.light,
        only_bounce=shown.only_bounce,
        seed=seed,
    )
    staged.tables.update(exact=False)
    kernels, bounces = (
        staged.kernels(tracer.programs, settings, exact=False).result(),
        staged.bounces(settings),
    )
    noting = [
        tracer.programs.pipeline(
            "record_paths.comp", staged.tables.features._replace(traces_shadows=has_shaded)
        ).result()
        for has_shaded in (False, True)
    ]
    if not tracer.capacity:
        tracer.fit(live.size, MAX_PATHS)
    uniforms = camera_uniforms(camera, scene._index.origin, width / height) | look_uniforms(scene, settings)
    uniforms |= {
        "size": (1, 1),
        "corner": (int(pixel[0]), int(pixel[1])),
        "whole_size": live.size,
        "seed": seed,
        "bounces": bounces,
    }
    uniforms["glow"] = Glow.UNSAMPLED  # else a last ray would stop at any surface, not the nearest

    shape = (bounces + 1, count, FIELDS, 4)
    slot, notes = companion(tracer, _spare_slot), Buffer(tracer.device, 4 * int(np.prod(shape)))
    readback, commands = slot.readback(notes.size), slot.commands
    try:
        tracer.begin(staged, uniforms, slot, {"meter": notes})
        commands.zero(notes)

        def note(depth: int, has_shaded: bool) -> None:
            commands.dispatch(noting[has_shaded], -(-count // GROUP_SIZE))
            commands.barrier()

        tracer.trace(commands, kernels, range(1), range(count), bounces, watch=note)
        commands.copy(notes, readback, [(0, 0, notes.size)])
        noted = (
            slot.finish(readback, (FIELDS, count * (bounces + 1)), np.float32)
            .reshape(shape)
            .astype(np.float64)
        )
    finally:
        tracer.retired.append(notes)
    return [_path(noted[:, number], scene._index.origin, _reach(noted, camera)) for number in range(count)]


def _spare_slot(tracer: Tracer) -> FrameSlot:
    return FrameSlot(tracer.layout)


def _reach(noted: np.ndarray, camera: Camera) -> float:
    first = noted[0][noted[0, :, RAY_END, 3] > 0]
    lengths = np.linalg.norm(first[:, RAY_END, :3] - first[:, RAY_START, :3], axis=1)
    return float(np.median(lengths)) if len(lengths) else camera.focus_distance


def _path(noted: np.ndarray, origin: np.ndarray, reach: float) -> LightPath:
    def segments(rows: np.ndarray, start: int, end: int) -> np.ndarray:
        starts, ends, is_place = rows[:, start, :3], rows[:, end, :3], rows[:, end, 3:] > 0
        return np.stack([starts, np.where(is_place, ends, starts + reach * ends)], axis=1) + origin

    followed, sampled = (noted[noted[:, field, 3] > 0] for field in (RAY_START, SHADOW_START))
    rays = segments(followed, RAY_START, RAY_END)
    # The next ray's start, not this one's hit: fog may have turned the path before that.
    return LightPath(
        points=np.concatenate([rays[:, 0], rays[-1:, 1]]),
        throughputs=followed[:, THROUGHPUT, :3],
        escapes=bool(followed[-1, RAY_END, 3] == 0),
        shadow_rays=segments(sampled, SHADOW_START, SHADOW_END),
        shadow_open=sampled[:, SAMPLED, :3].sum(axis=1) > 0,
        light=noted[:, (SAMPLED, FOUND), :3].sum(axis=(0, 1)),
    )


def show_paths(scene: Scene, paths: list[LightPath]) -> Lines:
    """Rays take a colour for each bounce. Shadow rays are yellow if light came, and dark red if blocked."""
    segments, colors = [np.zeros((0, 2, 3))], []
    for path in paths:
        segments += [np.stack([path.points[:-1], path.points[1:]], axis=1), path.shadow_rays]
        colors += [BOUNCE_COLORS[min(depth, len(BOUNCE_COLORS) - 1)] for depth in range(len(path.points) - 1)]
        colors += [OPEN_COLOR if is_open else BLOCKED_COLOR for is_open in path.shadow_open]
    return scene.add_lines(
        np.concatenate(segments), np.reshape([to_linear(color) for color in colors], (-1, 3))
    )
