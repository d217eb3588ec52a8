"""One tab of the inspector."""

from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar

from engine.app.inspector.form import Form

if TYPE_CHECKING:
    from engine.app.embedding import Renderer
    from engine.app.loading.stage import Stage
    from engine.app.loop import App
    from engine.scene.scene import Scene


class Page:
    """Pages are filled only while there is a scene, and so a renderer."""

    title: ClassVar[str]

    def __init__(self, app: "App") -> None:
        self.app = app

    def fill(self, form: Form) -> None:
        raise NotImplementedError

    @property
    def stage(self) -> "Stage":
        assert self.app.director.current is not None
        return self.app.director.current

    @property
    def scene(self) -> "Scene":
        assert self.stage.scene is not None
        return self.stage.scene

    @property
    def renderer(self) -> "Renderer":
        assert self.app.viewport.renderer is not None
        return self.app.viewport.renderer

    def copying(self, lines: Callable[[], list[str]]) -> dict[str, Callable[[], None]]:
        """The "Copy as Python" button."""

        def copy() -> None:
            entry, code = self.stage.entry, lines()
            if not entry.is_plugin:
                code.insert(0, f"# In a plugin, these follow: scene.load({str(entry.file)!r})")
            # The indent is that of `build`'s body.
            self.app.notices.copy("".join(f"    {line}\n" for line in code), "lines for the end of build()")

        return {"Copy as Python": copy}
