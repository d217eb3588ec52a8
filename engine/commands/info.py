"""`raywalk info`: the devices, or what is in a scene."""

import argparse
import contextlib
import json
import sys
from typing import Any

from engine.commands.arguments import entry_of
from engine.core.mistakes import blaming
from engine.project.config import load_config
from engine.project.plugins import build_scene


def run(args: argparse.Namespace) -> None:
    config = load_config(args.config)
    if args.scene is None:
        from engine.renderer.devices import list_devices

        devices = list_devices()
        print(
            json.dumps({"devices": devices}, indent=2) if args.json else "\n".join(map(_device_line, devices))
        )
        return
    from engine.scene.summary import summarize

    entry = entry_of(args, config)
    with contextlib.redirect_stdout(sys.stderr):  # a plugin's prints must not spoil the JSON
        scene = build_scene(entry)
    with blaming(entry.file):
        summary = {"scene": entry.name, **summarize(scene)}
    print_report(summary, args.json)


def print_report(report: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(report, indent=2))
        return
    width = max(map(len, report)) + 2
    for name, value in report.items():
        print(f"{name.replace('_', ' '):<{width}}{_shown(value)}".replace("\n", "\n" + " " * width))


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    if isinstance(value, dict):
        return ", ".join(f"{name} {_shown(part)}" for name, part in value.items()) or "none"
    if isinstance(value, list | tuple):
        if value and all(isinstance(part, int | float) for part in value):
            return f"({', '.join(map(_coordinate, value))})"
        return ("\n" if value and isinstance(value[0], str) else " to ").join(map(_shown, value)) or "none"
    return "none" if value is None else str(value)


def _coordinate(value: float) -> str:
    """Six digits, or in a survey its millimetres."""
    return f"{round(value, 3):.12g}" if 1000 <= abs(value) < 1e9 else f"{value:.6g}"


def _device_line(device: dict[str, Any]) -> str:
    memory = f"{device['memory'] / 2**30:.1f} GiB"
    return "{index}: {name} ({kind}, {0}, Vulkan {api}, {driver})".format(memory, **device)
