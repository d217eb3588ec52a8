"""Compiles the engine's shaders again when one is saved."""

from typing import TYPE_CHECKING

from engine.app.background.task import Task
from engine.app.background.watching import WatchedFiles
from engine.app.device.host import RendererHost
from engine.app.display.notices import Notices
from engine.core.errors import RaywalkError
from engine.core.locations import DATA

if TYPE_CHECKING:
    from engine.scene.scene import Scene

SOURCE_SUFFIXES = (".glsl", ".comp", ".vert", ".frag")


class ShaderReloader:
    """After a mistake the old shaders stay, and `problem` says what is wrong."""

    def __init__(self, host: RendererHost, notices: Notices) -> None:
        self._host, self._notices = host, notices
        self.problem: str | None = None
        self._files = WatchedFiles()
        self._compiling: Task[None] | None = None
        Task(lambda _: self._find_files())

    def reload_if_saved(self, shown: Scene | None) -> None:
        if self._compiling is None:
            if self._host.renderer is not None and self._files.changed():
                self._compiling = Task(lambda _: self._compile(shown))
        elif self._compiling.done:
            try:
                self._compiling.result()
                self.problem = None
                self._notices.say("Shaders reloaded")
            except RaywalkError as error:
                self.problem = str(error)
            self._compiling = None

    def _find_files(self) -> None:
        for file in (DATA / "shaders").rglob("*"):
            if file.suffix in SOURCE_SUFFIXES:
                self._files.add(file)

    def _compile(self, shown: Scene | None) -> None:
        self._find_files()
        self._host.reload_shaders(shown)
