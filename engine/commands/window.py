"""`raywalk [SCENE]`: opens the window."""

import argparse
import os
import sys
import threading

from engine.app.launch import launch
from engine.app.loading.background import tasks_are_running
from engine.app.loop import Options
from engine.commands.arguments import check_view, overrides_of, settle_raster
from engine.project.config import load_config


def run(args: argparse.Namespace) -> None:
    settle_raster(args)
    config = load_config(args.config)
    entry = config.find_scene(args.scene)
    options = options_of(args)
    options.fullscreen = args.fullscreen
    options.layout = "split" if args.split else options.layout
    launch(config, options, entry)
    if tasks_are_running():
        _exit_at_once()


def options_of(args: argparse.Namespace) -> Options:
    settings = {} if args.view == "path" else {"view": check_view(args.view)}
    settings |= {"light": args.light, "only_bounce": args.only_bounce}
    options = Options(
        args.size, False, args.device, args.validate, args.bounces, settings, overrides_of(args)
    )
    options.tracing = args.tracing
    if args.raster:
        options.layout, options.shading = "raster", args.raster
    sky = {"--sky": args.sky, "--sky-strength": args.sky_strength, "--sky-rotation": args.sky_rotation}
    options.sky_options = {option: str(value) for option, value in sky.items()}
    return options


def _exit_at_once() -> None:
    """A compiler that is still at work on a loading thread can crash while Python takes itself apart."""
    for thread in threading.enumerate():
        if thread.name == "raywalk-screenshot":
            thread.join()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)
