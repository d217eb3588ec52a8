"""Which scene is on screen. Loads in the background, and again when a file is saved or the scene restarts."""

import contextlib
import functools
import logging
import time
from dataclasses import replace
from typing import TYPE_CHECKING

from engine.app.background.live_config import LiveConfig
from engine.app.background.task import Cancelled, Task
from engine.app.background.watching import WatchedFiles
from engine.app.device.host import RendererHost
from engine.app.device.recovery import TWICE, Recovery, fault_in
from engine.app.display.keyboard import shown
from engine.app.display.layer import Layer
from engine.app.display.notices import Notices
from engine.app.display.window import Window
from engine.app.loading.building import BuildJob, BuiltScene, compile_queries
from engine.app.loading.open_scene import OpenScene
from engine.app.options import Options
from engine.core.errors import RaywalkError
from engine.core.mistakes import explain
from engine.project.config import Config, SceneEntry
from engine.project.levels import find_level
from engine.project.plugins import Build, Overrides
from engine.scene.events.levels import LevelRequest

if TYPE_CHECKING:
    from engine.scene.scene import Scene

MAX_KEPT_SCENES = 12

log = logging.getLogger("raywalk")


class Director(Layer):
    """`current` is on screen. `wanted` is what the player last asked for, which may be loading or broken.

    A scene that is built again first stops and gets its `on_exit`, so two builds of it never run together.
    """

    def __init__(
        self,
        options: Options,
        config: LiveConfig,
        window: Window,
        host: RendererHost,
        recovery: Recovery,
        notices: Notices,
    ) -> None:
        self._options, self._config, self._window = options, config, window
        self._host, self._recovery, self._notices = host, recovery, notices
        self.current: OpenScene | None = None
        self.wanted: OpenScene | None = None
        self._kept: list[OpenScene] = []  # the last is the most recently opened
        self._abandoned: list[Task[BuiltScene]] = []
        self._first: OpenScene | None = None  # the command line's camera and sky are meant for this one
        self._has_refused_restart = False

    @property
    def scene(self) -> Scene | None:
        return self.current.scene if self.current else None

    @property
    def loaded(self) -> int:
        return sum(opened.built is not None for opened in self._kept)

    @property
    def problems(self) -> list[str]:
        wanted, current = self.wanted, self.current
        if wanted is None:
            return []
        found = (wanted.build_problem, wanted.callback_problem, current.draw_problem if current else None)
        return [problem for problem in found if problem]

    def keeps(self, built: BuiltScene) -> bool:
        """Whether it may be shown again."""
        return any(built in (opened.built, opened.fallback) for opened in self._kept)

    def update(self, dt: float) -> None:
        for opened in self._kept:
            if opened.fallback is not None:
                self._release(opened.settle())
            if opened.task and opened.task.done:
                self._finish(opened, opened.task)
        if self.current and (playing := self.current.playing):
            if playing.take_quit():
                self._window.is_open = False
            elif level := playing.take_level():
                self._open_level(self.current, level)
            elif playing.take_restart():
                self._restart(self.current)
        if self.wanted is not self.current and self.wanted and self.wanted.built:
            self._switch(self.wanted)
        if self.current:
            self.current.enter()

    def reconfigure(self, before: Config) -> None:
        if self.wanted and self.wanted.home == before.scenes.get(name := self.wanted.home.name):
            self.open(self._config.now.scenes.get(name, self.wanted.home))

    def close(self) -> None:
        for opened in self._kept:
            self._abandon(opened)
        if self.current:
            self.current.exit()

    def open(self, entry: SceneEntry, given: Build | Scene | None = None) -> None:
        known = (
            opened
            for opened in self._kept
            if (opened.home.name, opened.home.file) == (entry.name, entry.file)
        )
        opened = self.wanted = next(known, None) or OpenScene(entry, given)
        self._first = self._first or opened
        self._kept = [*(other for other in self._kept if other is not opened), opened]
        opened.stale |= not opened.entry.is_level and opened.home.options != entry.options
        opened.stale |= (opened.home.up, opened.home.ground) != (entry.up, entry.ground)
        opened.home, opened.entry = entry, opened.entry if opened.entry.is_level else entry
        if opened.stale or (opened.built is None and opened.task is None):
            self.load(opened)
        if len(self._kept) > MAX_KEPT_SCENES:
            self._forget(next(other for other in self._kept if other is not self.current))

    def open_next(self, step: int) -> None:
        if names := list(scenes := self._config.now.scenes):
            name = self.wanted.home.name if self.wanted else ""
            index = names.index(name) + step if name in names else min(step, 0)
            self.open(scenes[names[index % len(names)]])

    def reload(self, opened: OpenScene) -> None:
        if opened.entry.function:
            opened.given = None  # the file has a newer one than `engine.run` was given
        self.load(opened)

    def turn(self, opened: OpenScene, up: str) -> None:
        """Opens a model again with another axis up. As after a restart, it gets a new first view."""
        opened.home = opened.entry = replace(opened.entry, up=up)
        opened.restarting = True
        self.load(opened)

    def reload_if_saved(self) -> None:
        for opened in {self.current, self.wanted}:
            if opened and opened.files.changed():
                self.reload(opened)

    def load(self, opened: OpenScene, function: Build | None = None) -> None:
        """Given its last `function`, the plugin is not imported again, and so keeps its globals."""
        if opened.built and opened.built.scene is opened.given:
            return  # `engine.run` was given the scene itself, so there is nothing to build it from
        self._abandon(opened)
        opened.exit()
        if function is None:  # otherwise a save that has not been noticed yet would be lost
            opened.files = WatchedFiles(opened.files.copy())
        overrides = (
            self._options.overrides if opened is self._first and not opened.entry.is_level else Overrides()
        )
        build, gives_way = function or opened.given, self.current is not None
        job = BuildJob(opened.entry, build, opened.files, overrides, opened.dropped_sky, gives_way)
        opened.stale, opened.asked_at = False, time.perf_counter()
        opened.task = Task(functools.partial(job.run, self._host))

    def recover(self, error: BaseException) -> bool:
        """Returns whether an error in drawing is a fault, which a new device may mend.

        A scene that keeps causing them gives way to the one before it.
        """
        if not (fault := self._fault_in(error)):
            return False
        if (opened := self.current) and not self._retries(fault, opened):
            opened.exit()
            self.current = opened.built = opened.fallback = None
            if before := next((other for other in reversed(self._kept) if other.built), None):
                self._switch(before)
        return True

    def warm_up(self) -> None:
        Task(lambda _: compile_queries())

    def end_abandoned_builds(self) -> None:
        for task in self._abandoned[:]:
            task.cancel()
            if task.done:
                self._abandoned.remove(task)
                with contextlib.suppress(Exception, Cancelled):
                    self._release(task.result())

    def _restart(self, opened: OpenScene) -> None:
        assert opened.built is not None
        if opened.built.scene is not opened.given:
            opened.restarting = True
            # A save that has failed to build is tried again, so that its message is not wiped away.
            self.load(opened, None if opened.build_problem else opened.built.function)
        elif not self._has_refused_restart:
            self._has_refused_restart = True
            log.warning("scene.restart() has no build function to run: give engine.run one, not a Scene")

    def _open_level(self, opened: OpenScene, level: LevelRequest) -> None:
        """Like a restart, with another `build`."""
        try:
            found = find_level(level, opened.entry, self._config.now)
        except RaywalkError as error:
            opened.build_problem = explain(error, opened.entry.file)
            return
        opened.exit()  # while its mistakes can still name its own file
        (opened.entry, opened.given), opened.restarting = found, True
        self.load(opened, found[1])
        self._window.set_title(self._title_of(opened))

    def _title_of(self, opened: OpenScene) -> str:
        return opened.home.name if self._options.game else f"{opened.entry.name} - raywalk"

    def _finish(self, opened: OpenScene, task: Task[BuiltScene]) -> None:
        opened.task = None
        try:
            built = task.result()
        except (Exception, Cancelled) as error:
            if not (fault := self._fault_in(error)):
                is_explained = isinstance(error, RaywalkError)
                opened.build_problem = str(error) if is_explained else explain(error, opened.entry.file)
            elif self._retries(fault, opened):
                self.load(opened)
                return
            opened.dropped_sky = None  # it may be what is broken
            return
        self._release(opened.take(built))

    def _fault_in(self, error: BaseException) -> str | None:
        return fault_in(error) if self._options.interactive else None  # a benchmark fails instead

    def _retries(self, fault: str, opened: OpenScene) -> bool:
        if not (retries := self._recovery.retries(fault, opened)):
            keys = [f" {shown(key)} tries again." for key in self._config.now.keys["reload"][:1]]
            opened.build_problem = f"{opened.entry.name}: {fault}\n{TWICE}{''.join(keys)}"
        return retries

    def _switch(self, opened: OpenScene) -> None:
        if self.current:
            self.current.exit()
        self.current = opened
        self._window.set_title(self._title_of(opened))
        if self._options.interactive and not self._options.game:
            hints = [f"{shown(key)} for keys and scenes" for key in self._config.now.keys["help"][:1]]
            self._notices.introduce(opened.entry.name, [*opened.description.splitlines()[:1], *hints])

    def _release(self, built: BuiltScene | None) -> None:
        if built:
            self._host.release(built.scene)

    def _abandon(self, opened: OpenScene) -> None:
        if opened.task:
            opened.task.cancel()
            self._abandoned.append(opened.task)
            opened.task = None

    def _forget(self, opened: OpenScene) -> None:
        self._abandon(opened)
        self._kept.remove(opened)
        self._release(opened.built)
