"""Which scene is on screen. Loads in the background, and again when a file is saved."""

import contextlib
import dataclasses
import functools
import time
from typing import TYPE_CHECKING

import pygame

from engine.app.display.recovery import fault_in
from engine.app.layer import Layer
from engine.app.loading.background import Cancelled, Task, WatchedFiles
from engine.app.loading.stage import Stage
from engine.content.files import recording_files
from engine.core.console import say
from engine.core.errors import RaywalkError
from engine.core.mistakes import blaming, explain
from engine.core.tidying import free_old_scenes
from engine.project.config import PACKAGED, SceneEntry, load_config
from engine.project.plugins import Build, build_scene, read_ahead

if TYPE_CHECKING:
    from engine.app.loop import App
    from engine.scene.scene import Scene

WATCH_INTERVAL = 0.04
MAX_KEPT_SCENES = 12


class Director(Layer):
    """`current` is on screen. `wanted` is what the player last asked for, which may be loading or broken."""

    def __init__(self) -> None:
        self.current: Stage | None = None
        self.wanted: Stage | None = None
        self.config_problem: str | None = None
        self._stages: list[Stage] = []  # the last is the most recently opened
        self._abandoned: list[Task[Scene]] = []
        self._config_files = WatchedFiles()
        self._next_look = 0.0
        self._first: Stage | None = None  # the command line's camera and sky are meant for this one
        self._warming: Task[None] | None = None

    def attach(self, app: "App") -> None:
        super().attach(app)
        self._config_files.add(PACKAGED)
        self._config_files.add(app.config.file)

    def detach(self) -> None:
        for stage in self._stages:
            self._abandon(stage)
        if self.current:
            known = self.current.problem
            self.current.tell("exit")
            if self.current.problem and self.current.problem != known:
                say(self.current.problem)

    @property
    def scene(self) -> "Scene | None":
        return self.current.scene if self.current else None

    @property
    def loaded(self) -> int:
        return sum(stage.scene is not None for stage in self._stages)

    def open(self, entry: SceneEntry, build: Build | None = None) -> None:
        known = (
            stage
            for stage in self._stages
            if (stage.entry.name, stage.entry.file) == (entry.name, entry.file)
        )
        stage = self.wanted = next(known, None) or Stage(entry, build)
        self._first = self._first or stage
        self._stages = [*(other for other in self._stages if other is not stage), stage]
        stage.stale |= stage.entry.options != entry.options
        stage.entry = entry
        if stage.stale or (stage.scene is None and stage.task is None):
            self.load(stage)
        if len(self._stages) > MAX_KEPT_SCENES:
            self._forget(next(other for other in self._stages if other is not self.current))

    def open_next(self, step: int) -> None:
        if names := list(self.app.config.scenes):
            name = self.wanted.entry.name if self.wanted else ""
            index = names.index(name) + step if name in names else min(step, 0)
            self.open(self.app.config.scenes[names[index % len(names)]])

    def reload(self, stage: Stage) -> None:
        if stage.entry.function:
            stage.build = None  # the file has a newer one than `engine.run` was given
        self.load(stage)

    def load(self, stage: Stage, restart: bool = False) -> None:
        if stage.scene is not None and stage.scene is stage.build:
            return  # `engine.run` was given the scene itself, so there is nothing to build it from
        self._abandon(stage)
        known, stage.files = list(stage.files.copy()), WatchedFiles()
        for file in known:
            stage.files.add(file)
        stage.restarting, stage.stale, stage.asked_at = restart, False, time.perf_counter()
        stage.task = Task(functools.partial(self._build, stage, stage.files))

    def recover(self, fault: str) -> None:
        """After a fault in drawing. A scene that keeps causing them gives way to the one before it."""
        stage = self.current
        if stage is None or self.app.recovery.retries(fault, stage):
            return
        stage.tell("exit")
        self.current = stage.scene = stage.fallback = None
        if before := next((other for other in reversed(self._stages) if other.scene is not None), None):
            self._switch(before)

    def update(self, dt: float) -> None:
        if (now := time.perf_counter()) > self._next_look:
            self._look_for_changes()
            self._next_look = now + max(WATCH_INTERVAL, 20 * (time.perf_counter() - now))
        for stage in self._stages:
            if stage.fallback is not None:
                self._settle(stage)
            if stage.task and stage.task.done:
                self._finish(stage, stage.task)
        if self.wanted is not self.current and self.wanted and self.wanted.scene is not None:
            self._switch(self.wanted)
        if self.current and (scene := self.current.scene) and scene._restart_wanted:
            scene._restart_wanted = False
            self.load(self.current, restart=True)
        if self._warming is None and self.app.viewport.fresh and self.app.options.interactive:
            self._warming = Task(lambda _: _warm_up())
            self.app.gamepad.start()

    def _build(self, stage: Stage, files: WatchedFiles, task: Task["Scene"]) -> "Scene":
        """Runs on a worker."""
        task.report("Starting the renderer", 0.03)
        if self.app.viewport.renderer is None:
            with recording_files(files):
                read_ahead(stage.entry)
        self.app.viewport.wait_for_renderer()
        task.check()
        task.report("Building the scene", 0.15)
        free_old_scenes()
        if self.current:  # there is a picture to keep moving
            from engine.scene.scene import between_additions

            between_additions.set(task.give_way)
        with recording_files(files):
            scene = build_scene(stage.entry, stage.build)
            with blaming(stage.entry.file):
                if stage is self._first:
                    self.app.options.overrides.apply(scene)
                if stage.dropped_sky is not None:
                    scene.sky = stage.dropped_sky
                self.app.viewport.prepare(scene, task)
        if scene.camera.mode in ("walk", "follow"):
            task.report("Compiling collisions", 0.95)
            _warm_up()
        return scene

    def _finish(self, stage: Stage, task: Task["Scene"]) -> None:
        stage.task = None
        try:
            scene = task.result()
        except (Exception, Cancelled) as error:
            if (fault := fault_in(error)) and self.app.options.interactive:
                if self.app.recovery.retries(fault, stage):
                    self.load(stage, stage.restarting)
                else:
                    stage.dropped_sky = None
                return
            stage.dropped_sky = None  # it may be what is broken
            stage.problem = (
                str(error) if isinstance(error, RaywalkError) else explain(error, stage.entry.file)
            )
            return
        if stage is self.current:
            stage.tell("exit")
        stage.take(scene)
        if stage is self.current:
            stage.tell("enter")

    def _settle(self, stage: Stage) -> None:
        """A frame after a reload, keeps either the new scene or the last good one."""
        failed = stage.halted or (stage is self.current and self.app.viewport.scene_problem)
        if failed:
            stage.problem = stage.problem or self.app.viewport.scene_problem
            stage.scene, stage.fallback, stage.halted = stage.fallback, stage.scene, False
            if stage is self.current:
                stage.tell("enter")
        self.app.viewport.release(stage.fallback)
        stage.fallback = None

    def _switch(self, stage: Stage) -> None:
        if self.current:
            self.current.tell("exit")
        self.current = stage
        stage.tell("enter")
        pygame.display.set_caption(f"{stage.entry.name} - raywalk")
        if self.app.options.interactive:
            self.app.notices.introduce(stage)

    def _look_for_changes(self) -> None:
        for task in self._abandoned[:]:
            task.cancel()
            if task.done:
                self._abandoned.remove(task)
                with contextlib.suppress(Exception, Cancelled):
                    self.app.viewport.release(task.result())
        if not self.app.options.interactive:
            return
        if self._config_files.changed():
            self._reload_config()
        for stage in {self.current, self.wanted}:
            if stage and stage.files.changed():
                self.reload(stage)
        self.app.viewport.look_for_changes()

    def _reload_config(self) -> None:
        app, before = self.app, self.app.config
        try:
            config = load_config(before.file if before.file.exists() else PACKAGED)
        except RaywalkError as error:
            self.config_problem = str(error)
            return
        app.config, self.config_problem = dataclasses.replace(config, file=before.file), None
        for layer in app.layers:
            layer.reconfigure(before)
        if self.wanted and self.wanted.entry == before.scenes.get(name := self.wanted.entry.name):
            self.open(config.scenes.get(name, self.wanted.entry))

    def _abandon(self, stage: Stage) -> None:
        if stage.task:
            stage.task.cancel()
            self._abandoned.append(stage.task)
            stage.task = None

    def _forget(self, stage: Stage) -> None:
        self._abandon(stage)
        self._stages.remove(stage)
        self.app.viewport.release(stage.scene)


def _warm_up() -> None:
    """Compiles ray casts and collisions now, or the first click or step would freeze the window."""
    from engine.scene.cameras.walking import warm_up

    warm_up()
