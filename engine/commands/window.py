"""`raywalk [SCENE]`: opens the window."""

import argparse
import os
import sys
import threading

from engine.app.background import tasks_are_running
from engine.app.launch import launch
from engine.app.loop import Options
from engine.commands.arguments import check_view, overrides_of
from engine.config import load_config


def run(args: argparse.Namespace) -> None:
    config = load_config(args.config)
    entry = config.find_scene(args.scene)
    options = options_of(args)
    options.fullscreen = args.fullscreen
    launch(config, options, entry)
    if tasks_are_running():
        _exit_at_once()


def options_of(args: argparse.Namespace) -> Options:
    settings = {} if args.view == "path" else {"view": check_view(args.view)}
    return Options(args.size, False, args.device, args.validate, args.bounces, settings, overrides_of(args))


def _exit_at_once() -> None:
    """A compiler that is still at work on a loading thread can crash while Python takes itself apart."""
    for thread in threading.enumerate():
        if thread.name == "raywalk-screenshot":
            thread.join()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)
