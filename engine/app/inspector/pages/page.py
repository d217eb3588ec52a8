"""One tab of the inspector, the set of them, and the button that several share."""

from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar

from engine.app.device.host import RendererHost
from engine.app.display.notices import Notices
from engine.app.inspector.controls.form import Form
from engine.app.loading.building import BuiltScene
from engine.app.loading.director import Director
from engine.app.loading.edits import Edits
from engine.scene.scene import Scene

if TYPE_CHECKING:
    from engine.app.embedding import Renderer


class Page:
    """Pages are filled only while there is a scene, and so a renderer."""

    title: ClassVar[str]

    def __init__(self, director: Director) -> None:
        self._director = director

    def fill(self, form: Form) -> None:
        raise NotImplementedError

    @property
    def built(self) -> BuiltScene:
        assert self._director.current is not None and self._director.current.built is not None
        return self._director.current.built

    @property
    def scene(self) -> Scene:
        return self.built.scene

    @property
    def edits(self) -> Edits:
        return self.built.edits


class RendererPage(Page):
    def __init__(self, director: Director, host: RendererHost) -> None:
        super().__init__(director)
        self._host = host

    @property
    def renderer(self) -> Renderer:
        assert self._host.renderer is not None
        return self._host.renderer


class Pages:
    """At first the one that was added first is `shown`."""

    shown: Page

    def __init__(self) -> None:
        self.by_title: dict[str, Page] = {}

    def add(self, *pages: Page) -> None:
        self.by_title |= {page.title: page for page in pages}
        self.shown = next(iter(self.by_title.values()))

    def of[AnyPage: Page](self, kind: type[AnyPage]) -> AnyPage:
        page = self.by_title[kind.title]
        assert isinstance(page, kind)
        return page

    def turn_to(self, title: str) -> None:
        self.shown = self.by_title[title]


class Copier:
    """Makes "Copy as Python" buttons."""

    def __init__(self, director: Director, notices: Notices) -> None:
        self._director, self._notices = director, notices

    def button(self, lines: Callable[[], list[str]]) -> dict[str, Callable[[], None]]:
        def copy() -> None:
            code, opened = lines(), self._director.current
            if opened and not opened.entry.is_plugin:
                code.insert(0, f"# In a plugin, these follow: scene.load({str(opened.entry.file)!r})")
            # The indent is that of `build`'s body.
            self._notices.copy("".join(f"    {line}\n" for line in code), "lines for the end of build()")

        return {"Copy as Python": copy}
