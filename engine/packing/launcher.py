"""The start of a packed game."""

import multiprocessing
import os
import platform
import sys
from pathlib import Path

from engine.core import locations
from engine.core.console import say
from engine.core.interrupts import exit_status, signals_as_interrupts
from engine.core.mistakes import explain
from engine.packing.game import FILES, SETTINGS, Game
from engine.packing.squeezing import unpack_llvm

X86_64_V3 = ("avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe")


def main() -> int:
    assert locations.PACKED
    unpack_llvm(locations.PACKED)
    _choose_common_processor()
    multiprocessing.freeze_support()
    if sys.argv[1:2] == ["-c"]:  # there is no other Python for the model readers' child processes
        code, sys.argv[:] = sys.argv[2], ["-c", *sys.argv[3:]]
        exec(code, {"__name__": "__main__"})
        return 0
    game, has_terminal = (
        Game.load((locations.PACKED / SETTINGS).read_text()),
        bool(sys.stderr and sys.stderr.isatty()),
    )
    if sys.stderr is None:  # on Windows
        sys.stdout = sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: SIM115
    try:
        game.enter(Path(sys.executable).resolve().with_name(FILES))
        with signals_as_interrupts():
            game.play()
    except KeyboardInterrupt as interrupt:
        return exit_status(interrupt)
    except Exception as error:
        say(problem := explain(error))
        if not has_terminal:
            from engine.app.alert import alert

            alert(game.name, problem)
        return 1
    return 0


def _choose_common_processor() -> None:
    """Kernels for the packer's own would not fit a friend's. One older than this compiles them anew."""
    if platform.machine().lower() in ("x86_64", "amd64"):
        from llvmlite.binding import get_host_cpu_features

        if not all(map(get_host_cpu_features().get, X86_64_V3)):
            return
        name = "x86-64-v3"
    else:
        name = "generic"
    os.environ |= {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": ""}
