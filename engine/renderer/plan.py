"""What one frame is to do, as plain data. A policy makes the plan, and each pass reads its part."""

import enum
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from engine.content.params import MAX_BOUNCES
from engine.core.types import Size
from engine.renderer.camera import Region
from engine.renderer.gpu_scene.features import Features
from engine.renderer.raster.job import RasterJob
from engine.renderer.settings import Settings
from engine.scene.scene import Scene

BAND_ROWS = 8  # work is cut into whole bands of rows


class Into(enum.Enum):
    """Where traced samples go."""

    FILM = enum.auto()  # the unbiased running mean
    PREVIEW = enum.auto()  # the same at a lower resolution, shown until the film covers it
    GBUFFER = enum.auto()  # the denoiser's inputs
    CENTRES = enum.auto()  # only the exact AOVs
    LOG = enum.auto()  # a list of each path's vertices


class Mode(NamedTuple):
    """All of a plan that decides which variants of the shaders it needs."""

    denoises: bool = False
    is_low_quality: bool = False  # the denoiser's lighter tier, for a CPU
    counts_steps: bool = False
    has_aovs: bool = False
    has_photons: bool = False

    @property
    def for_film(self) -> Mode:
        return self._replace(denoises=False, is_low_quality=False)


class Transport(NamedTuple):
    """Which light a path carries."""

    bounces: int = 0
    is_limited: bool = True  # by the user; otherwise a `Strategy` chooses `bounces`
    first_bounce: int = 0  # light that has scattered fewer times is left out
    roulette: bool = True
    view: str = "path"

    @classmethod
    def of(cls, settings: Settings, scatters: bool) -> Transport:
        if settings.view != "path":
            return cls(view=settings.view)
        first, last = 2 * (settings.light == "indirect"), settings.bounces
        if settings.only_bounce is not None:
            first = last = settings.only_bounce
        elif settings.light == "direct":
            last = 1 if last is None else min(last, 1)
        last = last if scatters else 0
        return cls(MAX_BOUNCES if last is None else last, last is not None, first, settings.roulette)

    def is_noisy(self, features: Features) -> bool:
        return self.bounces > 0 or (features.has_blending and self.view == "path")

    @property
    def limit(self) -> int | None:
        return self.bounces if self.is_limited else None


@dataclass
class Photons:
    """A photon map. `targets` has a row (x, y, z, radius) for each ball that photons are aimed at."""

    count: int
    slots: int
    per_sample: float  # of a pixel, among those that share the map
    seed: int
    cell_pixels: float
    grid_shift: tuple[float, ...]  # in cells along each axis, and in doublings of their size
    near_share: float
    keeps_all: bool  # also those that meet something rough first
    scene_ball: np.ndarray
    target_count: int
    targets: np.ndarray
    weights: np.ndarray  # of each target: for near lights, and for distant ones


class Guides(NamedTuple):
    """Path guiding, in one pass over the film."""

    slots: int
    cell_pixels: float  # the width of a cell, as the camera sees it
    is_first: bool
    updates: bool  # from what has been trained, before the first pixel
    trains: bool


@dataclass
class Trace:
    """Some samples of some pixels, which are numbered band by band."""

    into: Into
    transport: Transport
    pixels: range
    samples: range
    seed: int = 0
    planes: dict[str, int] = field(default_factory=dict)  # the AOVs to fill, and where each starts
    clears: bool = False  # the film, so that a picture which is interrupted is black where it has no sample
    clears_aovs: bool = False
    photons: Photons | None = None  # traced for the first pixels, and kept for the rest
    guides: Guides | None = None
    surveyed_share: float = 0  # of the paths
    samples_to_come: int = 0  # in a pixel, over all frames: there is made room for them at once


@dataclass
class Temporal:
    """What ties a denoised frame to those before it."""

    to_previous: np.ndarray  # from the camera's space to what that was a frame ago
    previous_extent: tuple[float, float]
    previous_size: Size
    still_frames: int
    may_change: bool  # the light may differ from its history, somewhere
    lights_change: bool  # in power, and so everywhere
    most_frames: float
    kept_share: float  # of SVGF's history; 0 after a camera cut
    is_moving: bool
    sequence: int
    samples_before: int
    samples_in_pixel: int
    number: int
    dense_frames: float  # a pixel with a longer history skips some samples; 0 allows no shortcuts at all
    cache_kept_share: float
    taa_size: Size
    taa_previous_size: Size
    taa_layer: int
    taa_kept_share: float


class Span(NamedTuple):
    """A part of the denoiser's stages, for a device too slow for them all. Stage n is n to n + 1."""

    start: float = 0
    stop: float = 0

    def rows(self, stage: int, height: int) -> range:
        bands = -(-height // BAND_ROWS)
        start, stop = (int(min(max(end - stage, 0), 1) * bands) * BAND_ROWS for end in self)
        return range(start, min(stop, height))


@dataclass
class Source:
    """What the picture is made of: the film, over a preview or fading in over TAA's layer."""

    size: Size
    filled_rows: int = 0  # of the film
    preview_size: Size = (0, 0)
    denoised_layer: int = -1
    film_share: float = 0


class Look(NamedTuple):
    """How light becomes the display's bytes."""

    exposure: float | None  # in stops; None is metered
    is_filmic: bool
    view: str

    @classmethod
    def of(cls, scene: Scene, settings: Settings) -> Look:
        return cls(None if settings.view == "depth" else scene.exposure, scene.tone_map, settings.view)


@dataclass
class Display:
    look: Look
    byte_order: str = "RGBA"
    adaptation: float = 1  # how far metered exposure moves toward this picture's
    blooms: bool = False
    shutter_frames: float = 0  # for how many frames' time the shutter is open


@dataclass
class Plan:
    """A pass whose part is missing does nothing."""

    region: Region
    room: Size  # what targets are sized for, so that a change of resolution allocates nothing
    mode: Mode = Mode()  # noqa: RUF009
    trace: Trace | None = None
    temporal: Temporal | None = None
    denoising: Span = Span()  # noqa: RUF009
    source: Source | None = None
    display: Display | None = None  # with a `source` and no `display`, the frame gives linear light
    raster: RasterJob | None = None  # a picture of its own, or marks over the traced one
    aov_words: int = 0  # the size of the AOVs' buffer
    reads_aovs: bool = False
    shrunk: float = 1  # `room` over the size that was asked for, where memory is short
    side_view: int = 0  # from 1: another camera's, with budgets of its own, drawn before the main view
    is_whole: bool = (
        False  # it takes all of its pixels from camera to display, so its time says what they cost
    )
