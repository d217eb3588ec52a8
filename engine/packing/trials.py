"""Runs a game for a moment with no screen, in a child process: to see what it uses, and once it is packed."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from engine.content.files import recording_files
from engine.content.textures import EncodedImage
from engine.core import locations
from engine.core.errors import RaywalkError
from engine.core.mistakes import MISTAKES, explain
from engine.packing.children import run_quietly
from engine.packing.game import Game

PATIENCE_SECONDS = 900
FRAMES, SIZE = 10, (160, 90)

_START = (
    "import sys; sys.path[:0] = sys.argv[2:]; from engine.packing.trials import serve; serve(sys.argv[1])"
)


def run_trial(
    program: Path | str, game: Game, root: Path, files: Sequence[Path]
) -> tuple[set[Path], set[str]]:
    """The files that it opened and the modules that it imported. `files` are read too, as it would later."""
    with tempfile.TemporaryDirectory() as folder:
        request, answer = Path(folder, "request"), Path(folder, "answer")
        request.write_text(json.dumps([game.dump(), str(root), list(map(str, files)), str(answer)]))
        paths = [str(locations.PACKAGE.parent)] if program == sys.executable else []
        try:
            status, log = run_quietly(
                [program, "-c", _START, request, *paths],
                timeout=PATIENCE_SECONDS,
                env=os.environ | {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"},
            )
        except subprocess.TimeoutExpired:
            raise RaywalkError(f"{game.name} showed no picture in {PATIENCE_SECONDS} s") from None
        if not answer.exists():
            raise RaywalkError(f"{game.name} crashed with status {status}\n{log}".strip())
        problem, opened, modules = json.loads(answer.read_bytes())
    if problem:
        raise RaywalkError(problem)
    return set(map(Path, opened)), set(modules)


def serve(request: str) -> None:
    """The trial's side."""
    settings, root, files, answer = json.loads(Path(request).read_bytes())
    game, problem = Game.load(settings), None
    opened: set[Path] = set()
    game.enter(Path(root))
    sys.dont_write_bytecode = True
    if locations.PACKED:
        locations.CACHE = locations.PACKED  # what is compiled now goes with the game
    else:
        _watch(opened, Path(root))
    try:
        with recording_files(opened):
            _read(map(Path, files))
            if game.kind != "program":
                opened |= _play(game)
            if locations.PACKED:
                _compile_the_rest()
    except MISTAKES as error:
        problem = explain(error)
    Path(answer).write_text(json.dumps([problem, list(map(str, opened.copy())), list(sys.modules)]))
    os._exit(0)


def _watch(opened: set[Path], root: Path) -> None:
    from engine.assets import isolated

    def note(event: str, args: tuple[Any, ...]) -> None:
        is_read = event == "open" and isinstance(args[0], str) and not args[2] & (os.O_WRONLY | os.O_RDWR)
        if is_read and (path := Path(os.path.abspath(args[0]))).is_relative_to(root):
            opened.add(path)

    sys.addaudithook(note)
    # Here, so that the libraries which a reader imports are seen.
    isolated.call_isolated = lambda function, *args, size: function(*args)


def _read(files: Iterable[Path]) -> None:
    """A model names more files, and like a picture may need a library."""
    from engine.assets import images
    from engine.assets.loading import MODEL_SUFFIXES, read_model

    for file in files:
        if file.suffix.lower() in MODEL_SUFFIXES:
            read_model(file)
        elif file.suffix.lower() not in (".py", *images.DISPLAY_SUFFIXES):
            with contextlib.suppress(RaywalkError):  # it may be no picture
                images.decode(EncodedImage(file.name, file.read_bytes()))


def _play(game: Game) -> set[Path]:
    from engine.app.launch import find_entry, open_scene
    from engine.app.loop import App
    from engine.app.options import Options
    from engine.project.config import load_config
    from engine.project.plugins import run_requests

    requests: list[Any] = []
    token = run_requests.set(requests)
    with contextlib.suppress(SystemExit):
        game.play()
    run_requests.reset(token)
    if not requests:
        raise RaywalkError(f"{game.start} ended without calling engine.run")
    config = load_config(Path(game.config) if game.config else None)
    app, frames = App(config, Options(SIZE, game=True)), 0
    open_scene(app, *find_entry(requests[0], config, "run"))
    while frames < FRAMES and app.window.is_open:
        app.frame()
        if app.director.problems:
            raise RaywalkError(app.director.problems[0])
        frames += app.viewport.picture is not None
    assert app.director.wanted
    return app.director.wanted.files.copy()


def _compile_the_rest() -> None:
    """What a later level, a click or a step is likely to need."""
    from engine.app.loading.building import compile_queries
    from engine.core.precompiling import compile_kernels, listed_kernels

    compile_queries()
    compile_kernels(listed_kernels())
