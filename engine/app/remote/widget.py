"""The app on a thread of a notebook's kernel, shown through a widget, so that it needs no port."""

import atexit
import threading
import time
from concurrent.futures import Future
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from engine.app.launch import open_scene
from engine.app.options import Options
from engine.app.remote.opening import open_remote
from engine.app.remote.sender import Sender
from engine.app.remote.stream import Stream
from engine.core import jobs
from engine.core.mistakes import explain
from engine.project.config import Config, SceneEntry

BLIND_FRAME_SECONDS = 0.1  # a kernel that runs a cell hears no acknowledgements


class _Widget(anywidget.AnyWidget):
    _esm = "".join(Path(__file__).with_name(name).read_text("utf-8") for name in ("viewer.js", "widget.js"))
    size = traitlets.List[int]().tag(sync=True)
    ending = traitlets.Unicode().tag(sync=True)  # why the view has stopped


class LiveView:
    """It runs until `close()`, or until the next one is shown."""

    def __init__(self, shell: Any, config: Config, options: Options, entry: SceneEntry, build: Any) -> None:
        self.widget = _Widget(size=list(options.size or config.size))
        self._shell, self._closing, self._is_in_cell = shell, threading.Event(), True
        self._viewer: tuple[str, Sender] | None = None
        started: Future[Stream] = Future()
        self._thread = jobs.start(jobs.Lane.STREAM, lambda: self._run(config, options, entry, build, started))
        self._stream = started.result()
        self._hooks = {"pre_run_cell": self._enter_cell, "post_run_cell": self._leave_cell}
        for name, hook in self._hooks.items():
            shell.events.register(name, hook)
        self.widget.on_msg(self._receive)
        atexit.register(self.close)

    def close(self) -> None:
        """Stops it and frees its device. The scene stays as it is."""
        self._closing.set()
        self._thread.join()
        atexit.unregister(self.close)
        while self._hooks:
            self._shell.events.unregister(*self._hooks.popitem())

    def _ipython_display_(self) -> None:
        """`show` has displayed it."""

    def _run(
        self, config: Config, options: Options, entry: SceneEntry, build: Any, started: Future[Stream]
    ) -> None:
        ending, next_blind_frame = "This view is closed.", 0.0
        try:
            app, stream = open_remote(config, options)
            with app:
                open_scene(app, entry, build)
                started.set_result(stream)
                while app.window.is_open and not self._closing.is_set():
                    app.frame()
                    if self._is_in_cell and self._viewer and (now := time.monotonic()) > next_blind_frame:
                        next_blind_frame = now + BLIND_FRAME_SECONDS
                        self._viewer[1].acknowledge()
        except Exception as error:
            ending = explain(error)
            if not started.done():
                started.set_exception(error)
        finally:
            self.widget.ending = ending

    def _receive(self, _: object, content: dict[str, Any], buffers: object) -> None:
        name, message = content["id"], content["message"]
        if not self._thread.is_alive():
            return
        if message == "attach":
            self._viewer = (name, self._stream.attach(lambda outgoing: self._send(name, outgoing)))
        elif self._viewer and self._viewer[0] == name:
            if message == "detach":
                self._stream.detach(self._viewer[1])
            else:
                self._stream.receive(self._viewer[1], message)

    def _send(self, name: str, message: bytes | dict[str, Any]) -> None:
        if isinstance(message, dict):
            self.widget.send({"id": name, "news": message})
        else:
            self.widget.send({"id": name}, [message])

    def _enter_cell(self, _: object) -> None:
        self._is_in_cell = True

    def _leave_cell(self, _: object) -> None:
        self._is_in_cell = False
