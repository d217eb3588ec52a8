"""Some of one pixel's light paths, noted from the tracer's own queues as it follows them."""

import copy
from dataclasses import dataclass

import numpy as np

from engine.content.colors import to_linear
from engine.content.params import count as whole_number
from engine.renderer.camera import Region, camera_uniforms
from engine.renderer.live import LiveRenderer
from engine.renderer.passes.pathtrace import LOG_FIELDS, PATH_LOG
from engine.renderer.plan import Into, Mode, Plan, Trace, Transport
from engine.renderer.strategy import FIRST_BOUNCES
from engine.scene.cameras.camera import Camera
from engine.scene.graph.lines import Lines
from engine.scene.scene import Scene
from engine.scene.view import view_of

MAX_PATHS = 256
RAY_START, RAY_END, THROUGHPUT, SHADOW_START, SHADOW_END, SAMPLED, FOUND = range(len(LOG_FIELDS))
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
    gpu_scene, camera, settings = live.context.scene(scene), camera or scene.camera, copy.copy(live.settings)
    settings.view, settings.seed = "path", seed
    with view_of(scene).lock:
        gpu_scene.update(scene, repeatable=live.repeatable)
        live.probe_driver.is_ready(gpu_scene, Mode())
        origin, transport = gpu_scene.view.tlas.origin, Transport.of(settings, gpu_scene.tables.scatters)
        if not transport.is_limited:
            transport = transport._replace(bounces=live.path_length or FIRST_BOUNCES)
        region = Region(
            camera_uniforms(camera, origin, live.size), (1, 1), live.size, (int(pixel[0]), int(pixel[1]))
        )
        trace = Trace(Into.LOG, transport, range(1), range(count), settings.seed)
        frame = live.probe_driver.submit(gpu_scene, Plan(region, region.size, trace=trace))
    frame.wait()
    shape = (transport.bounces + 1, count, len(LOG_FIELDS), 4)
    noted = frame.results[PATH_LOG].view(np.float32)[: np.prod(shape)].reshape(shape).astype(np.float64)
    return [_path(noted[:, number], origin, _reach(noted, camera)) for number in range(count)]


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
