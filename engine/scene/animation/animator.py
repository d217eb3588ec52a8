"""Moves all of a scene's animated models from one callback."""

from collections.abc import Callable
from typing import Any, Protocol

from engine.content.model import Model
from engine.scene.animation.cast import Cast
from engine.scene.animation.choreography import choreography_of
from engine.scene.events.frame import Frame
from engine.scene.graph.node_table import NodeTable


class Stage(Protocol):
    """What animation needs of a scene."""

    _table: NodeTable

    def _listen(self, event: str, handler: Any) -> Any: ...
    def _stop_listening(self, event: str, handler: Any) -> None: ...


class Animator:
    """It listens only while there is something to move."""

    def __init__(self, scene: Stage) -> None:
        self._scene, self._table, self._casts = scene, scene._table, dict[Model, Cast]()

    @classmethod
    def of(cls, scene: Stage) -> Animator:
        return vars(scene).setdefault("_animator", cls(scene))

    def cast_for(self, model: Model) -> Cast:
        if not self._casts:
            for event, handler in self._handlers():
                self._scene._listen(event, handler)
        if model not in self._casts:
            self._casts[model] = Cast(choreography_of(model), self._table)
        return self._casts[model]

    def drop_if_empty(self, model: Model) -> None:
        if not len(self._casts[model]):
            del self._casts[model]
            for event, handler in () if self._casts else self._handlers():
                self._scene._stop_listening(event, handler)

    def _handlers(self) -> list[tuple[str, Callable[[Frame], None]]]:
        return [("frame", self._step), ("posing", self._follow_nodes)]

    def _step(self, frame: Frame) -> None:
        with self._table.lock:
            for cast in self._casts.values():
                cast.step(frame.dt)

    def _follow_nodes(self, _: Frame) -> None:
        with self._table.lock:
            for cast in self._casts.values():
                cast.follow_nodes()
