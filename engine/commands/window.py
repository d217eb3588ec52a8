"""`raywalk [SCENE]`: opens the window."""

import argparse
import contextlib
import os
import sys

from engine.app.launch import launch
from engine.app.options import Options
from engine.commands.arguments import check_view, entry_of, overrides_of, settle_raster, settle_serve
from engine.core import jobs
from engine.core.interrupts import exit_status
from engine.project.config import load_config


def run(args: argparse.Namespace) -> None:
    settle_raster(args)
    settle_serve(args)
    config = load_config(args.config)
    entry = entry_of(args, config, is_staged=True)
    options = options_of(args)
    options.fullscreen, options.game, options.port = args.fullscreen, args.game, args.serve
    options.layout = "split" if args.split else options.layout
    try:
        launch(config, options, entry)
    except KeyboardInterrupt as interrupt:
        _exit_if_loading(exit_status(interrupt))
        raise
    _exit_if_loading(0)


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


def _exit_if_loading(status: int) -> None:
    """A compiler that is still at work on a loading thread can crash while Python takes itself apart."""
    if jobs.is_running(jobs.Lane.LOADER):
        with contextlib.suppress(OSError):  # the terminal may have hung up
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(status)
