"""The pages about how the scene is seen: the camera, the traced picture and the raster one."""

from collections.abc import Callable
from functools import partial

from engine.app.device.host import RendererHost
from engine.app.input.camera_control import CameraControl
from engine.app.inspector.controls.form import AMOUNT, DEGREES, FRACTION, Form, degrees
from engine.app.inspector.controls.widgets import Number, Scale
from engine.app.inspector.pages import snippets
from engine.app.inspector.pages.page import Copier, Page, RendererPage
from engine.app.inspector.pages.viewpoints import Viewpoints
from engine.app.loading.director import Director
from engine.app.viewport.panes import LAYOUTS, Panes
from engine.app.viewport.viewport import Viewport
from engine.content.params import MAX_BOUNCES
from engine.project.config import first_given
from engine.renderer.raster.settings import SHADINGS
from engine.renderer.settings import VIEWS
from engine.scene.cameras import lenses
from engine.scene.cameras.shutter import MAX_SHUTTER

STOPS = Scale(-60, 60, step=0.025, unit=" stops")
BOUNCES = Scale(0, MAX_BOUNCES, step=0.08, whole=True)


class CameraPage(Page):
    title = "Camera"

    def __init__(
        self,
        director: Director,
        panes: Panes,
        control: CameraControl,
        copier: Copier,
        act: Callable[[str], None],
    ) -> None:
        super().__init__(director)
        self._panes, self._control, self._copier, self._act = panes, control, copier, act

    def fill(self, form: Form) -> None:
        camera = self._panes.camera()
        size = camera.speed or 1  # says how large the scene is
        length = Scale(size * 1e-6, 1e30, relative=size / 10, unit=" m")
        form.heading("Place")
        if len(self._panes.shown) > 1 and not self._panes.linked:
            form.choice("Camera of", LAYOUTS[:2], self._panes.active.name, self._activate)
        form.vector("Position", camera, "position", Scale(step=size / 150))
        form.vector("Rotation", camera, "rotation", Scale(step=DEGREES.step))
        modes = self._control.modes()
        form.choice("Mode", modes, camera.mode, self._control.set_mode, across=len(modes))
        form.number("Speed", camera, "speed", Scale(1e-9, 1e12, relative=1e-9, unit=" m/s"))
        if camera.mode == "walk":
            form.number("Eye height", camera, "eye_height", length)

        form.heading("Lens")
        lens = lenses.lens_of(camera)
        form.choice("Projection", lenses.LENSES, lens, self._control.set_lens, across=2)
        if lens == "orthographic":
            form.row(
                "Height",
                Number(camera.view_height, partial(self.edits.assign, camera, "ortho_height"), length),
            )
        else:
            form.number("Field of view", camera, "fov", degrees(1, 179))
            form.number("Aperture", camera, "aperture", Scale(0, 1e30, relative=size / 100, unit=" m"))
        form.number("Focus", camera, "focus_distance", length)
        form.number("Shutter", camera, "shutter", Scale(0, MAX_SHUTTER, relative=0.005, unit=" s"))
        form.buttons({"Frame": partial(self._act, "frame"), "Reset": partial(self._act, "reset_camera")})
        copy_python = self._copier.button(lambda: snippets.of_camera(camera))
        form.buttons({"Copy as command": partial(self._act, "copy_view"), **copy_python}, gap=0)
        Viewpoints(self.built, camera).fill(form)
        form.gap(8)
        form.note("Drag a number to change it, with Shift for fine steps, or click it and type.")

    def _activate(self, name: str) -> None:
        self._panes.activate(getattr(self._panes, name))


class PicturePage(RendererPage):
    title = "Picture"

    def __init__(self, director: Director, host: RendererHost, copier: Copier) -> None:
        super().__init__(director, host)
        self._copier = copier

    def fill(self, form: Form) -> None:
        scene, settings = self.scene, self.renderer.settings
        form.heading("Path tracing")
        form.option("View", settings, "view", VIEWS)
        form.switch("Automatic bounces", self.renderer.bounces_for(scene) is None, self._set_automatic)
        form.row("Bounces", Number(self._bounces(), self._set_bounces, BOUNCES))
        form.flag("Denoiser", settings, "denoise")
        form.flag("Russian roulette", settings, "roulette")
        form.heading("Display")
        form.switch("Automatic exposure", scene.exposure is None, self._set_metering)
        if scene.exposure is not None:
            form.number("Exposure", scene, "exposure", STOPS)
        form.flag("Filmic tone map", scene, "tone_map")
        form.buttons(self._copier.button(lambda: snippets.of_picture(scene)))

    def _bounces(self) -> int:
        return first_given(self.renderer.bounces_for(self.scene), self.renderer.live.path_length)

    def _set_automatic(self, on: bool) -> None:
        self._set_bounces(None if on else self._bounces())
        if on:
            self.renderer.default_bounces = None  # the config's would take over

    def _set_bounces(self, bounces: int | None) -> None:
        self.edits.assign(self.scene, "bounces", bounces)
        self.renderer.bounces = None  # the command line's would win

    def _set_metering(self, on: bool) -> None:
        self.edits.assign(self.scene, "exposure", None if on else 0)


class RasterPage(RendererPage):
    title = "Raster"

    def __init__(self, director: Director, host: RendererHost, viewport: Viewport) -> None:
        super().__init__(director, host)
        self._viewport = viewport

    def fill(self, form: Form) -> None:
        panes, settings = self._viewport.panes, self._host.raster_settings
        form.heading("Viewport")
        form.choice("Show", LAYOUTS, panes.layout, self._viewport.show)
        if panes.layout == "split":
            form.switch("Linked cameras", panes.linked, panes.link)
        form.heading("Rasterization")
        form.option("Shading", settings, "shading", SHADINGS)
        form.flag("MSAA", settings, "msaa")
        form.flag("Mipmaps", settings, "mipmaps")
        form.flag("Grid and axes", settings, "grid")
        if settings.shading == "lit":
            form.heading("Lit shading")
            form.number("Ambient", settings, "ambient", FRACTION)
            form.vector("Attenuation", settings, "attenuation", AMOUNT, parts=("1", "d", "d2"))
            form.number("Fog", settings, "fog", Scale(0, 1e30, relative=0.01, unit=" /m"))
            form.color("Fog colour", settings, "fog_color")
            form.gap()
            form.note("Attenuation weighs 1, the distance and its square. 0, 0, 1 is what real light does.")
