"""Frame after frame of a scene's other cameras. They share the main view's device and copy of the scene."""

import itertools
import weakref
from dataclasses import dataclass

from engine.core.types import Size
from engine.renderer.camera import pose_of
from engine.renderer.live import LiveRenderer
from engine.renderer.pictures import Picture
from engine.renderer.raster.overlay import MarkOverlay
from engine.renderer.settings import Settings
from engine.scene.cameras.camera import Camera
from engine.scene.cameras.feeds import Feed, show_on
from engine.scene.cameras.screens import Cell
from engine.scene.scene import Scene
from engine.scene.view import view_of

# A new picture in a feed changes the scene. So a feed stops after a while, and lets the others converge.
FEED_FRAMES = 32
LEAST_SHARE = 0.05  # of the pixels, that a view counts as: much of a small one's cost is fixed


@dataclass
class _Side:
    live: LiveRenderer
    shown: object = None  # a feed's camera, size and look
    frames_left: int = 0


class SideViews:
    """`draw` them before the main view. `pictures` are then those of the window's other parts."""

    def __init__(self, main: LiveRenderer) -> None:
        self.pictures: list[tuple[Cell, Picture]] = []
        self.converged, self.has_news = True, False
        self._main = main
        self._sides: dict[object, _Side] = {}
        self._overlays: dict[int, MarkOverlay] = {}  # they hold resources, and so serve again
        self._feed_settings = Settings()
        self._drawn: tuple[object, int] = (None, 0)  # the scene, and its revision with the feeds in

    def draw(self, scene: Scene, size: Size | None) -> None:
        """`size` is the whole picture's. With None only feeds are drawn."""
        view = view_of(scene)
        with view.lock:
            feeds, cells = view.screens.feeds(), view.screens.cells(size) if size else []
            if not (feeds or cells or self._sides):
                self.has_news = False
                return
            view.screens.check_count(len(feeds) + len(cells))
            self.has_news = [cell for cell, _ in self.pictures] != cells
            self.pictures = []
            self._keep(
                [*feeds, *(cell.key for cell in cells)] if self._drawn[0] == weakref.ref(scene) else []
            )
            due = self._feeds_due(scene, feeds)
            sizes = {feed: feed.size for feed in due} | {cell.key: cell.size for cell in cells}
            self._share_out(sizes, view.screens.main_size(size) if size else (0, 0))
            self._draw_feeds(scene, due)
            for cell in cells:
                live = self._sides[cell.key].live
                live.settings = self._main.settings
                self.has_news |= self._draw_one(live, scene, cell.camera) is not None
                if live.picture:
                    self.pictures.append((cell, live.picture))
            self.converged = not due and all(self._sides[cell.key].live.converged for cell in cells)

    def finish(self) -> list[tuple[Cell, Picture]]:
        """Waits for the newest frames."""
        self.pictures = [(cell, self._sides[cell.key].live.finish()) for cell, _ in self.pictures]
        return self.pictures

    def release(self, scene: Scene) -> None:
        if self._drawn[0] == weakref.ref(scene):
            self._keep([])

    def _keep(self, keys: list[object]) -> None:
        for key in self._sides.keys() - keys:
            self._sides.pop(key).live.driver.retire()
        if not self._sides:
            self.pictures, self.converged, self._drawn, self._main.time_share = [], True, (None, 0), 1.0

    def _side(self, key: object) -> _Side:
        if key not in self._sides:
            main, taken = self._main, {side.live.side_view for side in self._sides.values()}
            number = next(number for number in itertools.count(1) if number not in taken)
            order = "RGBA" if isinstance(key, Feed) else main.byte_order
            live = LiveRenderer((1, 1), byte_order=order, shared=main.context, side_view=number)
            live.overlay, live.repeatable = self._overlays.setdefault(number, live.overlay), main.repeatable
            self._sides[key] = _Side(live)
        return self._sides[key]

    def _feeds_due(self, scene: Scene, feeds: list[Feed]) -> list[Feed]:
        main, settings = self._main.settings, self._feed_settings
        settings.bounces, settings.target_fps, settings.seed = main.bounces, main.target_fps, main.seed
        before, self._drawn = self._drawn, self._state_of(scene, bool(feeds))
        for feed in feeds:
            side = self._side(feed)
            shown = (pose_of(feed.camera), feed.size, scene.exposure, scene.tone_map, settings.version)
            if before != self._drawn or shown != side.shown:
                side.shown, side.frames_left = shown, FEED_FRAMES
        return [feed for feed in feeds if self._sides[feed].frames_left]

    def _state_of(self, scene: Scene, has_feeds: bool) -> tuple[object, int]:
        gpu_scene = self._main.context.scene(scene)
        if has_feeds:
            gpu_scene.update(scene, repeatable=self._main.repeatable)
        return weakref.ref(scene), gpu_scene.tables.revision

    def _share_out(self, sizes: dict[object, Size], main_size: Size) -> None:
        pixels = [width * height for width, height in (main_size, *sizes.values())]
        weights = [max(count, LEAST_SHARE * sum(pixels), 1) for count in pixels]
        lives = [self._main, *(self._side(key).live for key in sizes)]
        for live, weight in zip(lives, weights, strict=True):
            live.time_share = weight / sum(weights)
        for key, size in sizes.items():
            self._sides[key].live.resize(size)

    def _draw_feeds(self, scene: Scene, feeds: list[Feed]) -> None:
        """Their pictures go on together, so that all are drawn from the same scene."""
        fresh = {}
        for feed in feeds:
            side = self._sides[feed]
            side.live.settings = self._feed_settings
            if picture := self._draw_one(side.live, scene, feed.camera, waits=side.frames_left == 1):
                fresh[feed], side.frames_left = picture.pixels[..., :3], side.frames_left - 1
            elif side.live.converged:
                side.frames_left = 0
        for feed, pixels in fresh.items():
            show_on(feed, pixels)
        if fresh:
            self._drawn = self._state_of(scene, True)

    def _draw_one(
        self, live: LiveRenderer, scene: Scene, camera: Camera, waits: bool = False
    ) -> Picture | None:
        """The first picture is waited for, and so is each that must not depend on the clock."""
        picture = live.draw(scene, camera)
        if waits or live.repeatable or live.picture is None:
            return live.finish()
        return picture
