"""What the denoiser remembers of the frames before, and the uniforms that tie the next frame to them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.renderer.scene_tables import SceneTables

Size = tuple[int, int]

MOST_FRAMES, MOST_CHANGING_FRAMES, MOST_STILL_FRAMES = 64, 32, 255
CHANGE_FRAMES = 12  # for so long after the scene has changed, the shaders look for light that differs
TOLERATED_CHANGE = 0.1  # how far the history may lag behind a lamp that dims, as a share of its light
FRUGAL_FOLLOWED_SHARE = 0.2  # of paths go on from the first surface
PLASTIC = 1.324717957244746  # its powers spread points evenly over a square (Roberts's R2 sequence)


@dataclass
class Shot:
    """How one frame was taken."""

    camera: dict[str, Any]
    origin: np.ndarray
    size: Size
    resolved_size: Size


def _extent(camera: dict[str, Any]) -> tuple[float, float]:
    """The picture's width and height at a depth of 1. Rows run downward."""
    return 2 / camera["projection"][0, 0], -2 / camera["projection"][1, 1]


def _kept_share(before: Size, now: Size) -> float:
    """A history of larger pixels is worth less."""
    return min(before[0] * before[1] / (now[0] * now[1]), 1.0)


class History:
    """`layer` holds the last finished picture, which is `shot.resolved_size` large."""

    def __init__(self) -> None:
        self.shot: Shot | None = None
        self.layer = 0
        self.light_is_torn = False  # a frame was given up while it wrote the light's history
        self._frames = self._samples = 0
        self._revision, self._changed_at = -1, -CHANGE_FRAMES
        self._powers = np.zeros(3)

    def uniforms(
        self, shot: Shot, tables: SceneTables, samples: int, still_frames: int, seed: int, frugal: bool
    ) -> dict[str, Any]:
        before = self.shot or shot
        follows = (
            self.shot is not None
            and before.camera["projection"][2, 3] == shot.camera["projection"][2, 3]
            and (before.origin is shot.origin or np.array_equal(before.origin, shot.origin))
        )
        change = self._note_changes(tables) if tables.revision != self._revision else 0
        may_change = self._frames - self._changed_at < CHANGE_FRAMES
        most = MOST_CHANGING_FRAMES if may_change else MOST_STILL_FRAMES if still_frames else MOST_FRAMES
        enlarged = shot.resolved_size[1] / shot.size[1]
        self._frames, self._samples = self._frames + 1, self._samples + samples
        return {
            "to_previous": shot.camera["inverse_view"] @ before.camera["view"],
            "extent": _extent(shot.camera),
            "previous_extent": _extent(before.camera),
            "previous_size": before.size,
            "resolved_size": shot.resolved_size,
            "previous_resolved_size": before.resolved_size,
            "resolved_layer": 1 - self.layer,
            "jitter": ((0.5 + self._frames / PLASTIC) % 1, (0.5 + self._frames / PLASTIC**2) % 1),
            "seed": (seed + 0x9E3779B9 * self._frames) % 2**32,
            "sequence": seed,
            "samples_before": (self._samples - samples) % 2**26,
            "samples_in_pixel": min(int(8 * enlarged**2) + 2 * still_frames, 64),
            "followed_share": FRUGAL_FOLLOWED_SHARE if frugal else 1,
            "still_frames": still_frames if follows else 0,
            "may_change": may_change,
            "most_frames": min(most, max(TOLERATED_CHANGE / change - 0.2, 0)) if change else most,
            "kept_share": _kept_share(before.size, shot.size) * (follows and not self.light_is_torn),
            "kept_picture_share": _kept_share(before.resolved_size, shot.resolved_size) * follows,
        }

    def add(self, shot: Shot) -> None:
        """Once the frame's last pass has been recorded."""
        self.shot, self.layer, self.light_is_torn = shot, 1 - self.layer, False

    def _note_changes(self, tables: SceneTables) -> float:
        """Returns the largest share by which the power of the lamps, the suns or the sky has changed."""
        before, self._powers, self._revision = self._powers, tables.powers, tables.revision
        if self.shot is None:
            return 0
        self._changed_at = self._frames
        return float((abs(self._powers - before) / np.maximum(np.maximum(self._powers, before), 1e-30)).max())
