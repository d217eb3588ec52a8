"""`raywalk new NAME`: a starter plugin, registered at the end of the user's config."""

import argparse
import re
from pathlib import Path

from engine.commands import COMMANDS
from engine.core.errors import RaywalkError
from engine.core.mistakes import short_path
from engine.core.names import folded, is_part_of_a_word, join_for_shell
from engine.project.config import PACKAGED, load_config, parse, read_text

MAX_NAME = 60
HOTKEYS = [*"1234567890", *(f"f{number}" for number in range(6, 11)), *(f"keypad{n}" for n in "1234567890")]
SPACES = " \N{IDEOGRAPHIC SPACE}"
STARTER = '''"""A ball bounces beside a block of glass.

Click the ball to paint it.
"""

import math
import random

from engine import Box, Frame, Glass, Hit, Matte, Metal, Plane, Scene, Sky, Sphere


# Save this file while raywalk runs, and the window shows the change.
def build(scene: Scene) -> None:
    scene.sky = sky = Sky(sun_elevation=35)
    scene.camera.position = (0, 1.7, 6)
    scene.camera.look_at((0, 1, 0))

    scene.add(Plane(size=200), Matte("gray"))
    scene.add(Box(size=1.4), Glass("aquamarine"), position=(-1.3, 0.701, 0), rotation=(0, 30, 0))
    ball = scene.add(Sphere(radius=0.7), Metal("gold", roughness=0.15), position=(1.3, 0.7, 0))
    sun = scene.slider("Sun elevation", 0, 90, value=35)

    @scene.on_frame
    def animate(frame: Frame) -> None:
        ball.position.y = 0.7 + abs(math.sin(2 * frame.time))
        sky.sun_elevation = sun.value

    @ball.on_click
    def paint(hit: Hit) -> None:
        ball.color = (random.random(), random.random(), random.random())
'''


def run(args: argparse.Namespace) -> None:
    name = args.name.strip().removesuffix(".py")
    is_plain = all(character in SPACES or is_part_of_a_word(character) for character in name)
    if not is_plain or not 0 < len(name) <= MAX_NAME or name != name.strip(f"-{SPACES}"):
        raise RaywalkError(
            f"{args.name!r} cannot be a scene's name: use up to {MAX_NAME} letters, digits, - and _"
        )
    file = args.config or Path("config.toml")
    config = load_config(file if file.exists() else PACKAGED)
    if name in COMMANDS or folded(name) in map(folded, config.scenes):
        raise RaywalkError(f"there is already a {'command' if name in COMMANDS else 'scene'} named {name!r}")
    relative = f"scenes/{re.sub(f'[-{SPACES}]', '_', name)}.py"
    plugin = file.parent / relative
    if plugin.exists():
        raise RaywalkError(f"{plugin}: this file exists already; choose another name")

    taken = {entry.key for entry in config.scenes.values()}.union(*config.keys.values())
    key = next((key for key in HOTKEYS if key not in taken), None)
    entry = f'[[scenes]]\nname = "{name}"\nfile = "{relative}"\n' + (f'key = "{key}"\n' if key else "")
    before = read_text(file) if file.exists() else ""
    entry = ("" if not before else "\n" if before.endswith("\n") else "\n\n") + entry
    try:
        names = [folded(table["name"]) for table in parse(before + entry)["scenes"]]
    except ValueError:
        raise RaywalkError(f"{file}: write `scenes` as [[scenes]] tables, so that one can be added") from None
    if names.count(folded(name)) > 1:
        raise RaywalkError(f"{file}: there is already a disabled scene named {name!r}")
    command = join_for_shell(["raywalk", name, *(["--config", str(file)] if args.config else [])])

    plugin.parent.mkdir(parents=True, exist_ok=True)
    line_end = "\r\n" if before and b"\r\n" in file.read_bytes() else "\n"
    # Appending leaves every byte of the user's file, comments too, as it was.
    with file.open("a", encoding="utf-8", newline=line_end) as stream:
        plugin.write_text(STARTER, encoding="utf-8")
        stream.write(entry)
    hotkey = f" on key {key}" if key else ", for the menu under F1: no key is free"
    print(f"Wrote {short_path(plugin)} and registered it in {short_path(file)}{hotkey}.")
    print(f"Open it with `{command}`, and edit it while it runs.")
