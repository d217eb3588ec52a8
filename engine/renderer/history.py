"""What the denoiser remembers of the frames before, and how the next frame is tied to them."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from engine.core.types import Size
from engine.renderer.camera import Region
from engine.renderer.plan import Temporal

MOST_FRAMES, MOST_STILL_FRAMES = 64, 255
CHANGE_FRAMES = 12  # for so long after the scene has changed, the shaders look for light that differs
CACHE_KEPT_SHARE, CHANGING_CACHE_KEPT_SHARE = 0.9, 0.5  # of its samples, from frame to frame
NOTICED_CHANGE = 1e-3  # as a share of the power; less is rounding
TOLERATED_CHANGE = 0.1  # how far the history may lag behind a lamp that dims, as a share of its light
PLASTIC = 1.324717957244746  # its powers spread points evenly over a square (Roberts's R2 sequence)


class SceneState(NamedTuple):
    """What the history must know of a scene: see `SceneTables`."""

    revision: int
    powers: np.ndarray
    origin: np.ndarray


@dataclass
class DenoisedFrame:
    region: Region  # with this frame's jitter
    origin: np.ndarray
    seed: int
    temporal: Temporal


def _kept_share(before: Size, now: Size) -> float:
    """A history of larger pixels is worth less."""
    return min(before[0] * before[1] / (now[0] * now[1]), 1.0)


class History:
    """`last` is the newest frame whose stages have all run."""

    def __init__(self, seed: int) -> None:
        self.last: DenoisedFrame | None = None
        self.is_torn = False  # a frame was given up while it wrote SVGF's history
        self._seed = seed
        self._frames = self._samples = 0
        self._revision, self._changed_at, self._relit_at = -1, -CHANGE_FRAMES, -CHANGE_FRAMES
        self._powers = np.zeros(3)

    def next_frame(
        self,
        region: Region,
        taa_size: Size,
        scene: SceneState,
        samples: int,
        still_frames: int,
        dense_frames: float = 0,
    ) -> DenoisedFrame:
        last = self.last
        before, taa_before = (last.region, last.temporal.taa_size) if last else (region, taa_size)
        follows = (
            last is not None
            and before.camera["projection"][2, 3] == region.camera["projection"][2, 3]
            and (last.origin is scene.origin or np.array_equal(last.origin, scene.origin))
        )
        change = self._note_changes(scene) if scene.revision != self._revision else 0
        may_change = self._frames - self._changed_at < CHANGE_FRAMES
        self._relit_at = self._frames if change > NOTICED_CHANGE else self._relit_at
        most = MOST_STILL_FRAMES if still_frames and not may_change else MOST_FRAMES
        enlarged = taa_size[1] / region.size[1]
        temporal = Temporal(
            to_previous=region.camera["inverse_view"] @ before.camera["view"],
            previous_extent=before.camera["extent"],
            previous_size=before.size,
            still_frames=still_frames if follows else 0,
            may_change=may_change,
            lights_change=self._frames - self._relit_at < CHANGE_FRAMES,
            most_frames=min(most, max(TOLERATED_CHANGE / change - 0.2, 0)) if change else most,
            kept_share=_kept_share(before.size, region.size) * (follows and not self.is_torn),
            is_moving=not still_frames,
            sequence=self._seed,
            samples_before=self._samples % 2**26,
            samples_in_pixel=min(int(8 * enlarged**2) + 2 * still_frames, 64),
            number=self._frames % 2**32,
            dense_frames=dense_frames,
            cache_kept_share=(CHANGING_CACHE_KEPT_SHARE if may_change else CACHE_KEPT_SHARE)
            * (follows and change < TOLERATED_CHANGE),
            taa_size=taa_size,
            taa_previous_size=taa_before,
            taa_layer=1 - last.temporal.taa_layer if last else 1,
            taa_kept_share=_kept_share(taa_before, taa_size) * follows,
        )
        self._frames, self._samples = self._frames + 1, self._samples + samples
        jitter = ((0.5 + self._frames / PLASTIC) % 1, (0.5 + self._frames / PLASTIC**2) % 1)
        seed = (self._seed + 0x9E3779B9 * self._frames) % 2**32
        return DenoisedFrame(replace(region, jitter=jitter), scene.origin, seed, temporal)

    def add(self, frame: DenoisedFrame) -> None:
        self.last, self.is_torn = frame, False

    def _note_changes(self, scene: SceneState) -> float:
        """Returns the largest share by which the power of the lamps, the suns or the sky has changed."""
        before, self._powers, self._revision = self._powers, scene.powers, scene.revision
        if self.last is None:
            return 0
        self._changed_at = self._frames
        return float((abs(self._powers - before) / np.maximum(np.maximum(self._powers, before), 1e-30)).max())
