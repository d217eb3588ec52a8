"""`raywalk bench`: the real frame loop, uncapped, at full resolution."""

import argparse
import contextlib
import sys

from engine.app.benchmark import measure, open_for_timing
from engine.commands.arguments import entry_of, settle_raster
from engine.commands.info import print_report
from engine.commands.window import options_of
from engine.project.config import first_given, load_config

SIZE, BOUNCES = (1920, 1080), 4


def run(args: argparse.Namespace) -> None:
    settle_raster(args)
    config = load_config(args.config)
    entry = entry_of(args, config)
    options = options_of(args)
    options.size, options.bounces = args.size or SIZE, first_given(args.bounces, BOUNCES)
    options.settings |= {
        "samples": args.spp,
        "target_fps": None,
        "denoise": first_given(args.denoise, config.denoise),
    }
    with contextlib.redirect_stdout(sys.stderr), open_for_timing(config, options) as app:
        report = measure(app, entry, args.seconds, args.frames)
    print_report(report, args.json)
