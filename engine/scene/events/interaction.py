"""A scene's clock, its callbacks, and the widgets that it shows."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, overload

from engine.content.checked import refuse_arguments
from engine.content.colors import Color
from engine.content.params import to_number
from engine.scene.cameras.shutter import paced
from engine.scene.events.callbacks import with_one_argument, without_arguments
from engine.scene.events.colorbars import ColorBar
from engine.scene.events.frame import Frame, key_name
from engine.scene.events.labels import Button, Label
from engine.scene.events.levels import LevelRequest
from engine.scene.events.timers import SHORTEST_INTERVAL, Timer, Timers
from engine.scene.events.widgets import Control, Slider, Toggle

if TYPE_CHECKING:
    from engine.scene.graph.node_table import NodeTable
    from engine.scene.graph.nodes import Node
    from engine.scene.physics.hits import Hit

HIT_FIELDS = ("node", "index", "point", "normal", "distance")


class Interaction:
    """The part of `Scene` that reacts. With `player_controls` off, keys and mouse leave the camera alone.

    While it is `paused` they do so too, and time stands still.
    """

    player_controls: bool
    paused: bool
    mouse_captured: bool
    crosshair: bool
    _table: NodeTable
    _walk: Callable[[Frame], None]
    _simulate: Callable[[Frame], None]

    def __init__(self) -> None:
        self.player_controls = self.crosshair = True
        self.paused = self.mouse_captured = False
        self._time = 0.0
        self._started = False
        self._restart_wanted = self._quit_wanted = False
        self._level_wanted: LevelRequest | None = None
        self._timers = Timers()
        self._handlers: dict[str, list[Callable[[Any], Any]]] = {
            event: [] for event in ("frame", "click", "enter", "exit", "draw", "posing")
        }
        self._key_handlers: list[tuple[frozenset[str], Callable[[Any], Any]]] = []
        self._controls: dict[str, Control[Any]] = {}
        self._labels: list[Label] = []
        self._colorbars: list[ColorBar] = []

    @property
    def time(self) -> float:
        return self._time

    @property
    def started(self) -> bool:
        """Whether `advance` has been called."""
        return self._started

    def on_frame[Handler: Callable[..., Any]](self, handler: Handler) -> Handler:
        """Decorates a function to call with the `Frame` before each picture."""
        return self._listen("frame", handler)

    def on_click[Handler: Callable[..., Any]](self, handler: Handler) -> Handler:
        """Decorates a function to call with the `Hit` of any click, after the node's own. The sky is None."""
        return self._listen("click", handler)

    def on_enter[Handler: Callable[..., Any]](self, handler: Handler) -> Handler:
        """Decorates a function to call each time that the scene comes on screen."""
        return self._listen("enter", handler)

    def on_exit[Handler: Callable[..., Any]](self, handler: Handler) -> Handler:
        """Decorates a function to call when the scene is left, closed, or about to be built again."""
        return self._listen("exit", handler)

    def on_draw[Handler: Callable[..., Any]](self, handler: Handler) -> Handler:
        """Decorates a function to call with the window's pygame surface, once the picture is on it."""
        return self._listen("draw", handler)

    @overload
    def on_key[Handler: Callable[..., Any]](self, handler: Handler, /) -> Handler: ...
    @overload
    def on_key[Handler: Callable[..., Any]](self, *keys: str) -> Callable[[Handler], Handler]: ...
    def on_key(self, *keys: Any) -> Any:
        """`@scene.on_key("r")` takes a key for this scene, unless the function returns False.

        A bare `@scene.on_key` hears every key by name, and takes those for which it returns True.
        """
        if len(keys) == 1 and callable(keys[0]):
            return self.on_key()(keys[0])
        names = frozenset(map(key_name, keys))

        def register[Handler: Callable[..., Any]](handler: Handler) -> Handler:
            self._key_handlers.append((names, with_one_argument(handler)))
            return handler

        return register

    def slider(
        self,
        label: str,
        low: float = 0,
        high: float = 1,
        value: float | None = None,
        *,
        step: float | None = None,
        **unknown: Any,
    ) -> Slider:
        """Shows a slider. Read its `value` in `on_frame`, or decorate a function with its `on_change`."""
        refuse_arguments("slider", unknown, self.slider)
        return self._add_control(Slider(str(label), low, high, value, step))

    def toggle(self, label: str, value: bool = False, *, key: str | None = None, **unknown: Any) -> Toggle:
        """Shows a switch, which `key` flips too."""
        refuse_arguments("toggle", unknown, self.toggle)
        toggle = self._add_control(Toggle(str(label), value))
        if key is not None:
            self.on_key(key)(toggle.flip)
        return toggle

    def hud(
        self,
        text: object = "",
        anchor: str = "top",
        *,
        size: float = 24,
        color: Color = "white",
        **other: Any,
    ) -> Label:
        """Shows text over the picture. Assign to the label's `text` to change it; "" shows nothing."""
        return Label(text=text, anchor=anchor, size=size, color=color, **other)._join(self._labels)

    def button(
        self, text: object, on_click: Callable[[], Any] | None = None, anchor: str = "center", **other: Any
    ) -> Button:
        """Shows a button. It takes a label's keywords, and a `key` that clicks it."""
        button = Button(text=text, anchor=anchor, **other)
        if on_click is not None:
            button.on_click(on_click)
        return button._join(self._labels)

    def colorbar(
        self, source: Any = None, title: object = "", anchor: str = "right", **other: Any
    ) -> ColorBar:
        """Shows the key to a node or a shape that has `values`, or else to a `cmap` and `clim`."""
        if source is None and "clim" not in other:
            raise TypeError("colorbar() needs a node or a shape that was given `values`, or else `clim`")
        return ColorBar(source=source, title=title, anchor=anchor, **other)._join(self._colorbars)

    def after(self, seconds: float, action: Callable[[], Any]) -> Timer:
        """Calls a function once, in the first frame that is so much scene time from now."""
        return self._timers.add(without_arguments(action), self._time + to_number(seconds, 0), None)

    def every(self, seconds: float, action: Callable[[], Any]) -> Timer:
        """Calls a function each time that so much scene time has passed."""
        interval = to_number(seconds, SHORTEST_INTERVAL)
        return self._timers.add(without_arguments(action), self._time + interval, interval)

    def open(self, level: str | os.PathLike[str] | Callable[..., Any], /, **state: Any) -> None:
        """Ends this scene after the frame, and builds another afresh. The keywords reach its `build`."""
        self._level_wanted = LevelRequest.of(level, state)

    def quit(self) -> None:
        """Closes the window after the frame, with `on_exit`."""
        self._quit_wanted = True

    def restart(self) -> None:
        """Ends this scene after the frame, with `on_exit`. Then `build` runs again, and time starts at 0."""
        self._restart_wanted = True

    @paced
    def advance(self, dt: float = 0.0, **player_input: Any) -> Frame:
        """Moves time on and walks, calls `on_frame` and moves the rigid bodies.

        The keywords are `Frame`'s, such as `keys=Keys(["w"])` or `move=(0, 0, -1)`.
        """
        dt = to_number(dt, 0)
        dt = 0.0 if self.paused else dt
        frame = Frame(self._time + dt, dt, **player_input)
        if self.paused and self._started and not frame.keys._pressed:  # a key may be what ends the pause
            return frame
        if not self._started:
            self._table.update()  # so that what the first frame moves counts as moving
        self._time, self._started = frame.time, True
        self._walk(frame)
        if not self.paused:
            self._timers.run_until(frame.time)
        self._tell("frame", frame)
        self._tell("posing", frame)
        self._simulate(frame)
        return frame

    def press(self, key: str) -> bool:
        """Clicks the key's button or else calls the `on_key` functions, and says whether one took the key."""
        key, taken = key_name(key), False
        for label in self._labels:
            if isinstance(label, Button) and label.key == key and label.visible and label.text:
                label.click()
                return True
        for names, handler in tuple(self._key_handlers):
            if key in names:
                taken |= handler(key) is not False
            elif not names:
                taken |= handler(key) is True
        return taken

    def click(self, hit: Hit | None) -> bool:
        """Calls `on_click` of the node, its ancestors and the scene, and says whether any listens."""
        handlers: list[Callable[[Any], Any]] = []
        node: Node | None = hit.node if hit else None
        while node is not None:
            handlers += node._click_handlers
            node = node.parent
        handlers += self._handlers["click"]
        for handler in handlers:
            try:
                handler(hit)
            except AttributeError as error:
                # A function that is written for things ends where it would read the sky's hit.
                if hit or error.obj is not None or error.name not in HIT_FIELDS:
                    raise
        return bool(handlers)

    def _listen[Handler: Callable[..., Any]](self, event: str, handler: Handler) -> Handler:
        self._handlers[event].append(with_one_argument(handler))
        return handler

    def _stop_listening(self, event: str, handler: Callable[[Any], Any]) -> None:
        self._handlers[event].remove(handler)

    def _callbacks(self) -> list[Callable[..., Any]]:
        """All of them: the scene's, its widgets' and its nodes'."""
        lists = [*self._handlers.values(), [handler for _, handler in self._key_handlers]]
        lists += [control._handlers for control in self._controls.values()]
        lists += [[*node._click_handlers, *node._collision_handlers] for node in self._table.nodes()]
        actions = [action for label in self._labels if isinstance(label, Button) for action in label._actions]
        return [*(handler for handlers in lists for handler in handlers), *actions, *self._timers.actions()]

    def _tell(self, event: str, argument: Any) -> None:
        for handler in tuple(self._handlers[event]):
            handler(argument)

    def _add_control[AnyControl: (Slider, Toggle)](self, control: AnyControl) -> AnyControl:
        if control.label in self._controls:
            raise ValueError(f"there is already a slider or toggle labelled {control.label!r}")
        self._controls[control.label] = control
        return control
