"""Reads the values of command-line options."""

import argparse
import dataclasses
import fractions
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from engine.content.colors import RGB, to_linear, to_reflectance
from engine.content.params import MAX_BOUNCES
from engine.content.skies import ImageSky, UniformSky
from engine.core.errors import RaywalkError, suggestion
from engine.core.types import Size
from engine.project.config import MAX_WINDOW_SIDE, Config, SceneEntry
from engine.project.plugins import Overrides
from engine.scene.cameras.shutter import MAX_SHUTTER

MAX_FRAME = 10**7
DEFAULT_PORT = 8765


def _between(kind: type, described: str, low: float, high: float) -> Callable[[str], Any]:
    def read(text: str) -> Any:
        try:
            if low <= (value := kind(text)) <= high:
                return value
        except ValueError:
            pass
        limits = f" from {low:,} to {high:,}" if high < 1e18 else f" of at least {low}" * (low > -1e18)
        raise argparse.ArgumentTypeError(f"expected {described}{limits}, got {text!r}")

    return read


def number(low: float = -1e18, high: float = 1e18) -> Callable[[str], float]:
    return _between(float, "a number", low, high)


def whole(low: int, high: int) -> Callable[[str], int]:
    return _between(int, "a whole number", low, high)


samples = whole(1, 2**24)


def _parts(text: str, separator: str, count: int, form: str) -> list[str]:
    parts = re.split(separator, text.strip().strip("()[]").strip())
    if len(parts) != count:
        raise argparse.ArgumentTypeError(f"expected {form}, got {text!r}")
    return parts


def size(text: str) -> Size:
    parts = _parts(text, "[xX\N{MULTIPLICATION SIGN},]", 2, "WIDTHxHEIGHT such as 1280x720")
    width, height = map(whole(1, MAX_WINDOW_SIDE), parts)
    return width, height


def point(text: str) -> tuple[float, ...]:
    return tuple(map(number(), _parts(text, r"\s*,\s*|\s+", 3, "three numbers such as 0,1.7,-5")))


def _auto_or(kind: type, described: str, low: float, high: float) -> Callable[[str], Any]:
    read = _between(kind, f"auto, or {described}", low, high)
    return lambda text: "auto" if text.strip().lower() == "auto" else read(text)


exposure = _auto_or(float, "a number", -60, 60)
bounces = _auto_or(int, "a whole number", 0, MAX_BOUNCES)


def frames(text: str) -> range:
    first, last = _parts(text, ":", 2, "A:B such as 0:120")
    if not (chosen := range(*map(whole(0, MAX_FRAME), (first or "0", last)))):
        raise argparse.ArgumentTypeError(f"{text} holds no frame: A:B runs from A to B-1")
    return chosen


def check_view(view: str) -> str:
    from engine.renderer.settings import VIEWS

    if view not in VIEWS:
        raise RaywalkError(
            f"--view: expected one of {', '.join(VIEWS)}, got {view!r}{suggestion(view, VIEWS)}"
        )
    return view


def axis(text: str) -> str:
    from engine.assets.upright import to_axis

    try:
        return to_axis(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def seconds(text: str) -> float:
    """Photographers write a shutter's time as a fraction."""
    try:
        if 0 <= (value := float(fractions.Fraction(text.replace(" ", "")))) <= MAX_SHUTTER:
            return value
    except ValueError, ArithmeticError:
        pass
    raise argparse.ArgumentTypeError(f"expected seconds up to {MAX_SHUTTER:,}, such as 1/60, got {text!r}")


def color(text: str) -> RGB:
    """A name, sRGB hex digits with or without their #, or linear numbers."""
    text = text.strip()
    try:
        if re.fullmatch(r"[0-9a-fA-F]{6}", text):
            return to_linear(f"#{text}")
        if not re.fullmatch(r"[\d.,\s()]+", text):
            return to_linear(text)
        return to_reflectance(point(text) if "," in text else number(0)(text))
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error).removesuffix(" or uint8")) from None


def entry_of(args: argparse.Namespace, config: Config, is_staged: bool = False) -> SceneEntry:
    """A picture that `is_staged` is for looking at, so a lone object gets a ground with its first light."""
    entry = config.find_scene(args.scene)
    if args.up and entry.is_plugin:
        raise RaywalkError(f'--up is for model files; in a plugin, use scene.load(file, up="{args.up}")')
    ground = getattr(args, "ground", None)
    if ground is None and not entry.is_plugin and not (is_staged and args.sky is None):
        ground = False
    return dataclasses.replace(entry, up=args.up, ground=ground)


def overrides_of(args: argparse.Namespace) -> Overrides:
    if args.eye is not None and args.eye == args.look_at:
        raise RaywalkError("--eye and --look-at are the same point")
    if args.sky is None and (args.sky_strength != 1 or args.sky_rotation):
        raise RaywalkError("--sky-strength and --sky-rotation need --sky")
    sky = None if args.sky is None else _sky(args)
    lens = (args.rotation, args.ortho, args.aperture)
    file = Path(args.sky).expanduser().absolute() if isinstance(sky, ImageSky) else None
    return Overrides(
        args.eye, args.look_at, args.fov, sky, args.exposure, args.tone_map, *lens, file, args.shutter
    )


def settle_raster(args: argparse.Namespace) -> None:
    """Leaves `args.raster` a shading or None. In `--raster cornell`, the word after it is the scene."""
    from engine.renderer.raster.settings import SHADING_OF_VIEW, SHADINGS

    if isinstance(args.raster, str) and args.raster.lower() not in SHADINGS:
        if args.scene is not None:
            hint = suggestion(args.raster, SHADINGS)
            raise RaywalkError(f"--raster: expected one of {', '.join(SHADINGS)}, got {args.raster!r}{hint}")
        args.scene, args.raster = args.raster, True
    if (
        args.raster
        and (args.light != "all" or args.only_bounce is not None or args.view == "cost")
        and not getattr(args, "split", False)
    ):
        raise RaywalkError("--raster follows no rays, so it has no --light, --only-bounce or --view cost")
    if args.raster is True:
        args.raster = SHADING_OF_VIEW.get(args.view, "solid")
    args.raster = args.raster and args.raster.lower()


def settle_serve(args: argparse.Namespace) -> None:
    """Leaves `args.serve` a port or None. In `--serve cornell`, the word after it is the scene."""
    if args.serve is None:
        return
    if args.scene is None and not args.serve.isdecimal():
        args.scene, args.serve = args.serve, str(DEFAULT_PORT)
    try:
        args.serve = whole(0, 65535)(args.serve)
    except argparse.ArgumentTypeError as error:
        raise RaywalkError(f"--serve takes a port: {error}") from None


def _sky(args: argparse.Namespace) -> ImageSky | UniformSky:
    try:
        numbers = [float(part) for part in args.sky.split(",")]
    except ValueError:
        numbers = []
    try:
        if numbers:
            return UniformSky(numbers[0] if len(numbers) == 1 else numbers, args.sky_strength)
        if re.search(r"[./\\]", args.sky):
            return ImageSky(args.sky, args.sky_strength, args.sky_rotation)
        return UniformSky(args.sky, args.sky_strength)
    except (ValueError, RaywalkError) as error:
        raise RaywalkError(f"--sky: {str(error).removeprefix('UniformSky.color: ')}") from None
