"""A scene's callbacks and widgets, as the window and `render` work them. It does not import numba."""

from typing import TYPE_CHECKING, Any

from engine.core.mistakes import MISTAKES

if TYPE_CHECKING:
    from engine.scene.events.colorbars import ColorBar
    from engine.scene.events.labels import Label
    from engine.scene.events.levels import LevelRequest
    from engine.scene.events.widgets import Control
    from engine.scene.scene import Scene


class Playback:
    """Pairs the callbacks: each time that `on_enter` has begun, `on_exit` runs once."""

    def __init__(self, scene: Scene, is_new: bool = True) -> None:
        self.scene = scene
        self.is_entered = False
        if is_new:
            self.take_restart()  # one that `build` asked for is as good as done

    @property
    def controls(self) -> dict[str, Control[Any]]:
        return self.scene._controls

    @property
    def labels(self) -> list[Label]:
        return self.scene._labels

    @property
    def colorbars(self) -> list[ColorBar]:
        return self.scene._colorbars

    def hears(self, event: str) -> bool:
        """Whether there is a callback for "frame", "draw" or "click"."""
        if self.scene._handlers[event]:
            return True
        return event == "click" and any(node._click_handlers for node in self.scene.nodes)

    def affordable(self, dt: float) -> float:
        """How much of `dt` its rigid bodies can be stepped through without holding up the window."""
        return self.scene._affordable(dt)

    def enter(self) -> None:
        if not self.is_entered:
            self.is_entered = True
            self.scene._tell("enter", self.scene)

    def exit(self) -> list[BaseException]:
        """Returns the mistakes in `on_exit`. One that fails must not keep the next from tidying up."""
        handlers, self.is_entered = tuple(self.scene._handlers["exit"]) if self.is_entered else (), False
        errors: list[BaseException] = []
        for handler in handlers:
            try:
                handler(self.scene)
            except MISTAKES as error:
                errors.append(error)
        self.take_restart()  # there is nothing left to restart
        self.take_level()
        return errors

    def draw(self, surface: Any) -> None:
        self.scene._tell("draw", surface)

    def take_restart(self) -> bool:
        """Whether `scene.restart()` was called since this was last asked."""
        if wanted := self.scene._restart_wanted:
            self.scene._restart_wanted = False
        return wanted

    def take_level(self) -> LevelRequest | None:
        """What `scene.open()` was called with since this was last asked."""
        if wanted := self.scene._level_wanted:
            self.scene._level_wanted = None
        return wanted

    def take_quit(self) -> bool:
        if wanted := self.scene._quit_wanted:
            self.scene._quit_wanted = False
        return wanted

    def resume_at(self, time: float) -> None:
        self.scene._timers.put_off(time - self.scene._time)
        self.scene._time = time
