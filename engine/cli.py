"""The command line: `raywalk [SCENE]`, `render`, `bench`, `info`, `new` and `pack`."""

import argparse
import contextlib
import importlib
import io
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from engine import __doc__ as summary
from engine.commands import COMMANDS
from engine.commands import arguments as kinds
from engine.content.params import MAX_BOUNCES
from engine.core.console import print_warnings, say
from engine.core.errors import RaywalkError, suggestion
from engine.core.interrupts import exit_status, signals_as_interrupts
from engine.core.precompiling import allow_helpers
from engine.core.tidying import loading_renderer
from engine.project.config import TRACINGS


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        if unknown := re.match(r"unrecognized arguments: (-[^ =]+)", message):
            message += suggestion(unknown[1], self._option_string_actions) or ""
        self.exit(2, f"{self.prog}: {message} (see `{self.prog} --help`)\n")


def main(argv: Sequence[str] | None = None) -> int:
    print_warnings()
    if isinstance(
        sys.stdout, io.TextIOWrapper
    ):  # a pipe on Windows has a code page, which lacks most letters
        sys.stdout.reconfigure(errors="backslashreplace")
    command, words = _split_command(list(sys.argv[1:] if argv is None else argv))
    args = make_parser(command).parse_args(_attach_negative_values(words))
    if command in ("render", "bench") and argv is None:
        allow_helpers()
    try:
        # With `argv`, the process and its garbage are someone else's. The window loads on a thread.
        with loading_renderer() if command == "render" and argv is None else contextlib.nullcontext():
            module = importlib.import_module(f"engine.commands.{command}")
        with signals_as_interrupts():
            module.run(args)
        sys.stdout.flush()
    except RaywalkError as error:
        say(str(error))
        return 1
    except KeyboardInterrupt as interrupt:
        return exit_status(interrupt)
    except BrokenPipeError:  # `raywalk info | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        say(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        return 1
    except MemoryError:
        say("out of memory; try a smaller size or scene")
        return 1
    return 0


def make_parser(command: str) -> argparse.ArgumentParser:
    if command == "window":
        listing = "\n".join(f"  {name:<8}{purpose}" for name, purpose in COMMANDS.items())
        parser = _Parser(
            "raywalk",
            f"%(prog)s [SCENE] [options]\n       %(prog)s {{{','.join(COMMANDS)}}} ...",
            f"{summary}\nWith no command it opens the window; F1 lists the keys.\n\ncommands:\n{listing}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
    else:
        parser = _Parser(f"raywalk {command}", description=COMMANDS[command], allow_abbrev=False)
    add = parser.add_argument
    if command == "pack":
        _add_pack_options(parser)
        return parser
    if command == "new":
        add("name", metavar="NAME", help="the new scene's name")
    else:
        add("scene", nargs="?", metavar="SCENE", help="a name from config.toml, a .py plugin or a model file")
        add("--up", type=kinds.axis, metavar="AXIS", help="of a model file: y, z, x, -y, -z or -x")
    if command in ("window", "render", "bench"):
        _add_picture_options(parser)
    if command == "window":
        add("--fullscreen", action="store_true", help="start on the whole screen")
        add("--game", action="store_true", help="without the overlay and the engine's keys")
        add("--split", action="store_true", help="traced and raster side by side")
        add(
            "--serve",
            nargs="?",
            const=str(kinds.DEFAULT_PORT),
            metavar="PORT",
            help=f"show the window in a browser ({kinds.DEFAULT_PORT})",
        )
    if command == "render":
        _add_render_options(parser)
    if command == "bench":
        add("--spp", type=kinds.samples, default=1, metavar="N", help="samples a frame (1)")
        add("--denoise", action=argparse.BooleanOptionalAction, help="instead of the config's setting")
        length = parser.add_mutually_exclusive_group().add_argument
        length("--seconds", type=kinds.number(0.01, 86400), default=5, help="how long to run (5)")
        length("--frames", type=kinds.whole(1, 10**7), metavar="N", help="or how many frames")
    if command in ("bench", "info"):
        add("--json", action="store_true", help="print JSON")
    add("--config", type=Path, metavar="FILE", help="use this instead of ./config.toml")
    add("--device", metavar="NAME|INDEX", help="a device from `raywalk info`")
    add("--validate", action="store_true", help="turn on the Vulkan validation layers")
    return parser


def _add_picture_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--tracing", type=str.lower, choices=TRACINGS, help="whether rays use ray-tracing hardware")
    add("--size", type=kinds.size, metavar="WxH", help="in pixels")
    add("--bounces", type=kinds.bounces, metavar="N|auto", help="1 is direct light only; auto is no limit")
    add("--view", type=str.lower, default="path", help="path, normals, albedo, depth, ...")
    add(
        "--raster",
        nargs="?",
        const=True,
        metavar="SHADING",
        help="solid, flat, normals, wireframe, lit, depth",
    )
    part = parser.add_mutually_exclusive_group().add_argument
    part(
        "--light", type=str.lower, choices=("all", "direct", "indirect"), default="all", help="which to show"
    )
    part(
        "--only-bounce", type=kinds.whole(0, MAX_BOUNCES), metavar="N", help="only light that bounced N times"
    )
    add("--eye", type=kinds.point, metavar="X,Y,Z", help="where the camera is")
    add("--look-at", type=kinds.point, metavar="X,Y,Z", help="what the camera faces")
    add("--rotation", type=kinds.point, metavar="PITCH,YAW,ROLL", help="or how the camera is turned")
    lens = parser.add_mutually_exclusive_group().add_argument
    lens("--fov", type=kinds.number(0.001, 179), metavar="DEGREES", help="vertical field of view")
    lens(
        "--ortho",
        type=kinds.number(1e-30, 1e30),
        metavar="HEIGHT",
        help="orthographic, this many metres high",
    )
    add("--aperture", type=kinds.number(0, 1e30), metavar="RADIUS", help="of a lens focused on --look-at")
    add(
        "--shutter", type=kinds.seconds, metavar="SECONDS", help="blurs what moves in this time, such as 1/60"
    )
    add("--ground", action=argparse.BooleanOptionalAction, help="a floor that catches the shadow")
    add("--exposure", type=kinds.exposure, metavar="STOPS|auto", help="brightens or darkens the display")
    add("--tone-map", action=argparse.BooleanOptionalAction, help="instead of the scene's setting")
    add("--sky", metavar="V|R,G,B|FILE", help="a uniform sky's radiance or colour, or an .hdr or .exr")
    add("--sky-strength", type=kinds.number(0, 1e30), default=1, metavar="X", help="multiplies --sky")
    add("--sky-rotation", type=kinds.number(), default=0, metavar="DEGREES", help="turns --sky FILE")


def _add_render_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", required=True, metavar="FILE", help=".png .jpg; linear .exr .npy; .gif .mp4")
    add(
        "--outputs",
        metavar="A,B",
        help="several of color alpha albedo depth normal id index, in a .npz or .exr",
    )
    add("--spp", type=kinds.samples, metavar="N", help="samples a pixel (64; 1 with --live)")
    add("--seed", type=kinds.whole(0, 2**32 - 1), default=0, metavar="N", help="one seed gives one picture")
    add(
        "--denoise", action=argparse.BooleanOptionalAction, help="smooth the noise away (off; on with --live)"
    )
    behind = parser.add_mutually_exclusive_group().add_argument
    behind("--transparent", action="store_true", help="no sky or ground, and the shadow in the alpha")
    behind("--background", type=kinds.color, metavar="COLOUR", help="exactly this in their place")
    add("--panorama", action="store_true", help="all 360 degrees around the camera")
    add("--live", action="store_true", help="each frame exactly as the window makes it")
    when = parser.add_mutually_exclusive_group().add_argument
    when("--time", type=kinds.number(0, 86400), default=0, metavar="SECONDS", help="the scene at this time")
    when(
        "--frames", type=kinds.frames, metavar="A:B", help="frames A to B-1, to FILE with {frame} or a video"
    )
    add("--fps", type=kinds.number(0.01, 1000), default=30, metavar="N", help="frames a second (30)")
    path = parser.add_mutually_exclusive_group().add_argument
    path("--turntable", action="store_true", help="circle the camera around what it looks at")
    path("--tour", action="store_true", help="move the camera through the scene's saved viewpoints")
    add(
        "--period",
        type=kinds.number(0.01, 86400),
        default=4,
        metavar="SECONDS",
        help="of one turn, or one leg of a tour (4)",
    )


def _add_pack_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("scene", metavar="GAME", help="a .py plugin or script, a name from config.toml, or a model file")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="a new folder, or an earlier pack")
    add("--name", help="of the program (the game's own)")
    add("--add", type=Path, action="append", default=[], metavar="PATH", help="a further file or folder")
    add("--module", action="append", default=[], metavar="NAME", help="a further module of a library")
    add("--config", type=Path, metavar="FILE", help="use this instead of ./config.toml")


def _split_command(words: list[str]) -> tuple[str, list[str]]:
    """The command may follow the options that work everywhere."""
    place = 0
    while place < len(words) and words[place].partition("=")[0] in ("--config", "--device", "--validate"):
        place += 2 if words[place] in ("--config", "--device") else 1
    if place < len(words) and words[place] in COMMANDS:
        return words[place], words[:place] + words[place + 1 :]
    return "window", words


def _attach_negative_values(words: list[str]) -> list[str]:
    """argparse would take the `-1,2,3` of `--eye -1,2,3` for an option."""
    joined: list[str] = []
    for word in words:
        if joined and re.fullmatch(r"--[\w-]+", joined[-1]) and re.match(r"-[\d.]|-[xyzXYZ]$", word):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined
