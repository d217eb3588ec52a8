"""Seconds from the start of a process to its first traced picture, on Linux: nothing cached, then warm."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

FIRST_PICTURE = """
import os, sys, time
sys.path[:0] = sys.argv[4:]
from engine.app.launch import App, Options, allow_helpers, load_config

def note(stage):
    print(f"{stage} {time.time() - float(sys.argv[3]):.1f}", end=", ")

allow_helpers()
config = load_config()
app = App(config, Options(tuple(map(int, sys.argv[2].split("x")))))
app.director.open(config.find_scene(sys.argv[1]))
note("window")
while not app.viewport.picture:
    app.frame()
    assert not app.director.problems, app.director.problems
note("picture")
print(f"CPU {time.process_time():.1f}", flush=True)
os._exit(0)
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", nargs="?", default="atrium")
    parser.add_argument("--size", default="1280x720")
    parser.add_argument("--packed", metavar="PROGRAM", help="start this packed game's Python instead")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as cache:  # the drivers' caches are in it too
        environment = os.environ | {"XDG_CACHE_HOME": cache, "SDL_VIDEODRIVER": "dummy"}
        for start in ("nothing cached", "second", "third"):
            print(f"{start:<16}", end="", flush=True)
            command = [args.packed or sys.executable, "-c", FIRST_PICTURE, args.scene, args.size]
            paths = [] if args.packed else [str(ROOT)]
            subprocess.run([*command, str(time.time()), *paths], env=environment, check=True)


if __name__ == "__main__":
    main()
