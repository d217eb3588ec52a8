"""`raywalk render`: a picture, numbered frames or a video, with no window."""

import argparse
import contextlib
import functools
import os
import re
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from engine.app.stills import draw_over, put_together, render_whole
from engine.assets.images import DISPLAY_SUFFIXES, LINEAR_SUFFIXES, check_writable, write_image
from engine.assets.layered import LAYERED_SUFFIXES, write_layers
from engine.commands.arguments import check_view, entry_of, overrides_of, settle_raster
from engine.commands.backlog import Backlog
from engine.commands.finish import check_finish, panorama_tags
from engine.commands.video import VIDEO_SUFFIXES, check_video, write_video
from engine.core.console import progress_bar, say
from engine.core.errors import RaywalkError
from engine.core.mistakes import blaming
from engine.core.types import Size
from engine.project.config import first_given, load_config
from engine.project.timeline import Timeline
from engine.renderer.live import LiveRenderer
from engine.renderer.offline import Interrupted, OfflineRenderer
from engine.renderer.outputs import checked_outputs
from engine.renderer.raster.settings import RasterSettings
from engine.renderer.raster.view import RasterView
from engine.renderer.settings import Settings
from engine.renderer.side_views import SideViews
from engine.scene.scene import Scene
from engine.scene.view import view_of

SAMPLES = 64
_FRAME_FIELD = re.compile(r"\{frame(?::(0?\d)?d?)?\}")

Draw = Callable[[Scene, Callable[[float], None]], Any]  # a picture, or with --outputs a dict of them


def run(args: argparse.Namespace) -> None:
    settle_raster(args)
    config = load_config(args.config)
    output = Path(os.path.expanduser(args.output))
    is_traced_light = args.view == "path" and not args.raster
    entry = entry_of(args, config, is_staged=_is_display(output) and is_traced_light)
    args.size = args.size or ((2 * config.size[0], config.size[0]) if args.panorama else config.size)
    args.device = first_given(args.device, config.device)
    args.tracing = args.tracing or config.tracing
    args.denoise = first_given(args.denoise, args.live and config.denoise)
    check_view(args.view)
    check_finish(args, output)
    is_video = output.suffix.lower() in VIDEO_SUFFIXES
    is_whole = args.frames is None and not args.time and (is_video or _FRAME_FIELD.search(args.output))
    if args.turntable and is_whole:
        args.frames = range(max(1, round(args.period * args.fps)))
    if not (args.tour and is_whole):
        _check_output(output, args)
    for name in ("eye", "look-at", "rotation", "fov", "ortho", "aperture") if args.tour else ():
        if getattr(args, name.replace("-", "_")) is not None:
            raise RaywalkError(f"--tour takes the camera from the viewpoints, so it has no --{name}")

    period = args.period if args.turntable or args.tour else None
    with Timeline(
        entry, overrides_of(args), args.size, args.fps, period, config=config, tour=args.tour
    ) as timeline:
        if args.tour and is_whole:  # only the scene knows how long it is
            args.frames = range(round((len(timeline.scene.views) - 1) * args.period * args.fps) + 1)
            _check_output(output, args)
        if args.panorama and not (entry.is_plugin or args.eye):
            timeline.stand_mid_room()
        args.bounces = first_given(args.bounces, timeline.scene.bounces, config.bounces)
        _render(args, timeline, output)


def _is_display(output: Path) -> bool:
    return output.suffix.lower() not in LINEAR_SUFFIXES + LAYERED_SUFFIXES


def _render(args: argparse.Namespace, timeline: Timeline, output: Path) -> None:
    with (
        _live(args) if args.live else _offline(args, timeline, output) as draw,
        contextlib.closing(_pictures(args, timeline, draw)) as pictures,
    ):
        if output.suffix.lower() in VIDEO_SUFFIXES:
            write_video(output, pictures, args.size, args.fps)
        else:
            frames = args.frames or range(round(args.time * args.fps), 10**9)[:1]
            xmp = panorama_tags(args.size) if args.panorama else b""
            _write_stills(output, pictures, frames, args.size, xmp)


def frame_path(pattern: Path, frame: int) -> Path:
    """Fills in `{frame}` or `{frame:04}`. Other braces are part of the name."""
    return Path(_FRAME_FIELD.sub(lambda field: str(frame).zfill(int(field[1] or 0)), str(pattern)))


def _check_output(output: Path, args: argparse.Namespace) -> None:
    suffix = output.suffix.lower()
    if args.outputs is not None:
        args.outputs = _outputs(output, args)
    elif suffix == ".npz":
        raise RaywalkError(f"{output}: a .npz holds --outputs, such as --outputs color,depth,id")
    if suffix in VIDEO_SUFFIXES:
        if args.frames is None:
            raise RaywalkError(
                f"{output}: a video needs --frames A:B, or --turntable or --tour without --time"
            )
        check_video(output, args.size, len(args.frames), args.fps)
        return
    if args.frames is not None and len(args.frames) > 1 and not _FRAME_FIELD.search(str(output)):
        example = output.with_stem(output.stem + "{frame:04}")
        raise RaywalkError(
            f"{output}: several frames need {{frame}} in the name, as in {example}, or a .gif or .mp4"
        )
    if args.live and suffix in LINEAR_SUFFIXES:
        raise RaywalkError(
            f"{output}: --live gives the window's pixels, which go in a .png, a .jpg or a video"
        )
    first = args.frames[0] if args.frames else round(args.time * args.fps)
    check_writable(frame_path(output, first), DISPLAY_SUFFIXES + LINEAR_SUFFIXES + VIDEO_SUFFIXES + (".npz",))


def _outputs(output: Path, args: argparse.Namespace) -> list[str]:
    if output.suffix.lower() not in LAYERED_SUFFIXES:
        raise RaywalkError(f"{output}: --outputs go in one {' or '.join(LAYERED_SUFFIXES)}")
    if (
        other := "--live"
        if args.live
        else "--raster"
        if args.raster
        else "--view cost" * (args.view == "cost")
    ):
        raise RaywalkError(f"--outputs cannot be combined with {other}")
    try:
        return checked_outputs(args.outputs)
    except ValueError as error:
        raise RaywalkError(f"--outputs: {error}") from None


def _write(path: Path, picture: Any, xmp: bytes) -> None:
    if isinstance(picture, dict):
        write_layers(path, picture)
    else:
        write_image(path, picture, xmp)


def _pictures(args: argparse.Namespace, timeline: Timeline, draw: Draw) -> Generator[np.ndarray]:
    """An error ends the progress bar too, which would otherwise be drawn again into the messages."""
    count = len(args.frames or [0])
    with progress_bar(f"Rendering {timeline.entry.name}") as progress:

        def report(done: int, fraction: float) -> None:
            progress((done + fraction) / count)

        for done in range(count):
            if args.frames and not (args.live or args.raster):
                timeline.go_to_frame(args.frames[done], args.spp or SAMPLES, args.denoise)
            else:
                timeline.go_to(args.frames[done] / args.fps if args.frames else args.time)
            with blaming(timeline.entry.file, ValueError):  # as from a mesh that a callback left inconsistent
                picture = draw(timeline.scene, functools.partial(report, done))
            if isinstance(picture, np.ndarray) and picture.dtype == np.uint8 and not args.panorama:
                with blaming(timeline.entry.file):
                    draw_over(timeline.scene, picture)
            yield picture
            report(done, 1)


def _write_stills(
    output: Path, pictures: Iterator[np.ndarray], frames: range, size: Size, xmp: bytes
) -> None:
    backlog, paths = Backlog(size), (frame_path(output, frame) for frame in frames)
    saved = backlog.do(functools.partial(_write, *pair, xmp) for pair in zip(paths, pictures, strict=True))
    if (stop := backlog.stopped_by) is None:
        return
    # Among finished frames, a noisier one would pass for finished too.
    if len(frames) == 1 and isinstance(stop, Interrupted):
        _write(path := frame_path(output, frames[0]), stop.picture, xmp)
        say(f"interrupted; {path} holds the picture so far")
    elif 0 < len(saved) < len(frames):
        say(f"{backlog.reason}; go on with --frames {frames[len(saved)]}:{frames.stop}")
    raise stop


@contextlib.contextmanager
def _offline(args: argparse.Namespace, timeline: Timeline, output: Path) -> Iterator[Draw]:
    with OfflineRenderer(args.device, args.validate, args.tracing) as renderer:
        yield lambda scene, progress: render_whole(
            renderer.render,
            scene,
            args.size,
            spp=args.spp or SAMPLES,
            bounces=args.bounces,
            seed=args.seed,
            view=args.view,
            outputs=args.outputs,
            display=_is_display(output),
            denoise=args.denoise,
            raster=args.raster or False,
            light=args.light,
            only_bounce=args.only_bounce,
            transparent=args.transparent,
            background=args.background,
            panorama=args.panorama,
            progress=progress,
            play=timeline.play,
        )


@contextlib.contextmanager
def _live(args: argparse.Namespace) -> Iterator[Draw]:
    settings = Settings(
        bounces=args.bounces,
        view=args.view,
        seed=args.seed,
        samples=args.spp or 1,
        target_fps=None,
        denoise=args.denoise,
        light=args.light,
        only_bounce=args.only_bounce,
    )
    with LiveRenderer(args.size, settings, args.device, args.validate, "RGBA", args.tracing) as live:
        live.repeatable = True
        renderer = RasterView(live, args.size, RasterSettings(args.raster)) if args.raster else live
        sides = SideViews(live)
        shown: Scene | None = None

        def draw(scene: Scene, _: object) -> np.ndarray:
            nonlocal shown
            if scene is not shown:  # the first, or one that has restarted
                if shown is not None:
                    sides.release(shown)
                    live.release(shown)
                live.prepare(shown := scene)
            sides.draw(scene, None if args.raster else args.size)
            if not args.raster:
                live.resize(view_of(scene).screens.main_size(args.size))
            renderer.draw(scene)
            parts = [(cell, picture.pixels[..., :3]) for cell, picture in sides.pictures]
            return put_together(args.size, renderer.finish().pixels[..., :3].copy(), parts)

        yield draw
