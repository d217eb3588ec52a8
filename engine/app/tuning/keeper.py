"""The layer that saves, undoes and restores, and that sets unsaved edits aside before they would be lost."""

import logging
import time
from pathlib import Path
from typing import TYPE_CHECKING

import pygame

from engine.app.background.live_config import LiveConfig
from engine.app.display import style as ui
from engine.app.display.keyboard import latin_name
from engine.app.display.layer import Layer
from engine.app.display.notices import WARNING_SECONDS, Notice, Notices
from engine.app.loading.director import Director
from engine.core.console import say
from engine.core.errors import RaywalkError

if TYPE_CHECKING:
    from engine.app.loading.open_scene import OpenScene
    from engine.app.tuning.tuned_scene import TunedScene

DRAFT_SECONDS = 2.0  # the most work that a crash can cost

log = logging.getLogger("raywalk")


class Keeper(Layer):
    def __init__(self, config: LiveConfig, director: Director, notices: Notices) -> None:
        self._config, self._director, self._notices = config, director, notices
        self._shown: TunedScene | None = None
        self._hidden: list[TunedScene] = []
        self._offered: set[Path] = set()
        self._next_draft = 0.0

    def event(self, event: pygame.event.Event) -> bool:
        if event.type != pygame.KEYDOWN or not getattr(event, "mod", 0) & (
            pygame.KMOD_CTRL | pygame.KMOD_GUI
        ):
            return False
        if event.mod & pygame.KMOD_ALT:
            return False  # on Windows, AltGr is Ctrl and Alt
        if event.mod & pygame.KMOD_CTRL and any("ctrl" in keys for keys in self._config.now.keys.values()):
            return False  # a player who sinks with Ctrl must be able to step back too
        undo = self.redo if event.mod & pygame.KMOD_SHIFT else self.undo
        if act := {"s": self.save, "z": undo, "y": self.redo, "b": self.restore}.get(latin_name(event)):
            act()
        return act is not None

    def update(self, dt: float) -> None:
        opened, shown = self._director.current, self._shown
        if (opened and opened.built) is not (shown and shown.built):
            self._turn_to(opened)
        elif shown and (now := time.perf_counter()) > self._next_draft:
            self._next_draft = now + DRAFT_SECONDS
            shown.keep_draft()

    def close(self) -> None:
        self._turn_to(None)
        for tuned in self._hidden:
            if tuned.draft:
                say(f"unsaved edits of {tuned.entry.name}: open it and press Ctrl+B, or open {tuned.draft}")

    def save(self) -> None:
        if self._shown:
            try:
                file = self._shown.save()
            except RaywalkError as error:
                log.warning("%s", error)
                return
            say(f"saved {file}")
            self._tell(f"Saved {file.name}", f"Open it to get this picture again. It is in {file.parent}")

    def undo(self) -> None:
        if self._shown:
            self._notices.say("Undone" if self._shown.built.edits.undo() else "Nothing to undo", "edits")

    def redo(self) -> None:
        if self._shown:
            self._notices.say("Redone" if self._shown.built.edits.redo() else "Nothing to redo", "edits")

    def restore(self) -> None:
        if self._shown and self._shown.restore():
            self._tell("The unsaved edits are back", "Ctrl+S saves them, and Ctrl+Z discards them.")
        else:
            self._notices.say("There are no unsaved edits to bring back", "edits")

    def _tell(self, title: str, detail: str) -> None:
        self._notices.post(Notice(title, detail, ui.TEXT, WARNING_SECONDS), "edits")

    def _turn_to(self, opened: OpenScene | None) -> None:
        if self._shown:
            self._shown.keep_draft()
            self._hidden.append(self._shown)
        self._hidden = [tuned for tuned in self._hidden if self._director.keeps(tuned.built)]
        self._shown = None
        if opened is None or opened.built is None:
            return
        from engine.app.tuning.tuned_scene import TunedScene  # imports numba, which a scene has loaded

        self._shown = next((tuned for tuned in self._hidden if tuned.built is opened.built), None)
        if self._shown:
            self._hidden.remove(self._shown)
        else:
            self._shown = TunedScene(opened)
        if (draft := self._shown.earlier_draft()) and draft not in self._offered:
            self._offered.add(draft)
            self._tell("This scene has unsaved edits from before", "Ctrl+B brings them back.")
