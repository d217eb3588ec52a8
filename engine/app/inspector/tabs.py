"""The inspector's pages, in the order of their tabs."""

from collections.abc import Callable

from engine.app.background.live_config import LiveConfig
from engine.app.device.host import RendererHost
from engine.app.display.notices import Notices
from engine.app.input.camera_control import CameraControl
from engine.app.inspector.pages.page import Copier, Pages
from engine.app.inspector.pages.things import LightsPage, ObjectPage
from engine.app.inspector.pages.views import CameraPage, PicturePage, RasterPage
from engine.app.inspector.pages.workings import ScenesPage, StatsPage, TeachPage
from engine.app.loading.director import Director
from engine.app.ui.scene_pictures import ScenePictures
from engine.app.viewport.viewport import Viewport


def make_pages(
    config: LiveConfig,
    director: Director,
    host: RendererHost,
    viewport: Viewport,
    camera: CameraControl,
    notices: Notices,
    pictures: ScenePictures,
    act: Callable[[str], None],
) -> Pages:
    pages = Pages()
    copier = Copier(director, notices)
    objects = ObjectPage(director, viewport, copier, act, pages.turn_to)
    pages.add(
        CameraPage(director, viewport.panes, camera, copier, act),
        PicturePage(director, host, copier),
        RasterPage(director, host, viewport),
        LightsPage(director, copier, objects.show),
        objects,
        TeachPage(director, host, viewport, notices),
        StatsPage(director, host, viewport.panes),
        ScenesPage(director, config, pictures),
    )
    return pages
