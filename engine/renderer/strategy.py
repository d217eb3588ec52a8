"""How light is looked for in one view: how long paths are, and how many photons go where.

Nothing here is the user's to choose. It is learned from surveys of frames, and changes only the noise, except
that paths end where little light is left.
"""

import math
from typing import Literal

import numpy as np

from engine.content.params import MAX_BOUNCES
from engine.renderer.gpu_scene.glass import Lighting
from engine.renderer.plan import Photons, Trace, Transport
from engine.renderer.survey import MOST_TARGETS, Survey

# The share of the bounced light that paths may leave out, and the fewest bounces: in general, with glass, and
# with a cloud, which would turn dark if it were a small part of the picture.
STILL_TOLERANCE, MOVING_TOLERANCE = 0.004, 0.02
FEWEST_STILL, FEWEST_MOVING = (6, 16, 48), (3, 8, 16)
MOST_MOVING_BOUNCES = 96
FIRST_BOUNCES = 8

# When so few paths find any light, photons go everywhere, and not only to glass and mirrors.
DARK_SHARE, USEFUL_SHARE, RETRY_SURVEYS = 0.08, 0.15, 240
BLIND_SHARE = 0.02  # below it, that no photon was seen may only mean that there were too few
# Few of them then reach the view. So there are more, in a roomier map whose cells stay wide for longer.
DARK_PHOTON_GAIN, DARK_ROOM, DARK_PATIENCE = 2, 3, 5
FIRST_PHOTONS_A_PATH, FEWEST_PHOTONS_A_PATH, MOST_PHOTONS_A_PATH = 2.0, 1 / 32, 3.0
EXPLORING_SHARE = 0.1  # of photons go to all targets alike, so that none is ever left out
# A view of a small part of the scene is a target too: at several sizes, as glass shifts what is aimed at it.
VIEW_GROWTHS, LARGEST_VIEW_SHARE = (1.4, 5, 20), 0.3

PHOTONS_A_PIXEL, FEWEST_PHOTONS = 4, 1 << 14  # in one map
SLOTS_A_PHOTON, FEWEST_SLOTS, MOST_SLOTS = 8, 1 << 12, 1 << 23
CELL_PIXELS, MOST_CELL_GROWTH = 4.0, 4  # in width, and in area
PICTURE_CELLS = {"still": 64, "motion": 48, "pilot": 1}  # across the picture, at least
SHRINKING_MAPS = 12  # after so many maps' worth of photons, cells begin to shrink toward nothing

Purpose = Literal["still", "motion", "pilot"]


class Strategy:
    def __init__(self, limit: int | None) -> None:
        """`limit` is the user's bounce count."""
        self.keeps_all = self.is_settled = False
        self.limit = limit
        self._still = self._moving = FIRST_BOUNCES
        self._shares = np.zeros((0, 2))
        self._has_learned = False
        self._lit_share = 1.0
        self._retry_in = 0
        self._distance = 0.0  # to what is seen
        self._lighting: Lighting
        self._targets = np.zeros((0, 4))

    def look_at(self, lighting: Lighting) -> None:
        """Before the first frame, and whenever the scene or the camera has changed."""
        self._lighting, targets = lighting, lighting.targets
        if self.keeps_all:
            targets = np.vstack([targets, lighting.scene_ball])
        if len(targets) and self._distance:
            targets = np.vstack([targets, *self._balls_in_view()])
        if len(targets) != len(self._targets):
            self._shares, self._has_learned = np.zeros((len(targets), 2)), False
        self._targets = targets

    def settle(self) -> None:
        """After a still's pilots. Photons that brought nothing stop, if paths can find every light."""
        self.is_settled = True
        is_idle = self._has_learned and not self._shares.any() and self._lit_share >= BLIND_SHARE
        if is_idle and not self._lighting.has_small_lights:
            self._targets = self._targets[:0]

    @property
    def sends_photons(self) -> bool:
        """Light that photons bring has bounced at least twice."""
        return (
            bool(len(self._targets))
            and any(self._lighting.sources)
            and (self.limit is None or self.limit > 1)
        )

    def bounces(self, is_moving: bool = False) -> int:
        if self.limit is not None:
            return self.limit
        learned, fewest = (self._moving, FEWEST_MOVING) if is_moving else (self._still, FEWEST_STILL)
        return max(learned, fewest[2 if self._lighting.has_clouds else self._lighting.has_glass])

    def for_pilot(self, wanted: Transport) -> Transport:
        """A survey forecasts what deeper bounces would bring, so it needs no margin."""
        return wanted._replace(bounces=max(self._still, FIRST_BOUNCES) if self.limit is None else self.limit)

    def transport(self, wanted: Transport, is_moving: bool = False) -> Transport:
        return wanted._replace(bounces=self.bounces(is_moving))

    @property
    def photons_a_path(self) -> float:
        if not self._has_learned or (self._lit_share < BLIND_SHARE and not self._shares.any()):
            return FIRST_PHOTONS_A_PATH
        most = MOST_PHOTONS_A_PATH * (DARK_PHOTON_GAIN if self.keeps_all else 1)
        share = max(min(float(self._shares.sum()), 1) ** 0.75, FEWEST_PHOTONS_A_PATH / most)
        return most * 2 ** (
            round(2 * math.log2(share)) / 2
        )  # in steps, so that like frames share their commands

    def samples_a_map(self, pixels: int, samples_before: int, most_photons: int) -> int:
        """For a still: how many samples a pixel share one map. Where photons matter little, maps are few."""
        each = self.photons_a_path
        photons = max(
            PHOTONS_A_PIXEL * pixels / self._shrinking(samples_before) / min(each, 1), FEWEST_PHOTONS
        )
        return max(round(min(photons, most_photons) / (each * pixels)), 1)

    def photons(
        self, pixels: int, samples: range, seed: int, most: float, purpose: Purpose
    ) -> Photons | None:
        """A new map for some samples, of at `most` so many photons."""
        if not self.sends_photons:
            return None
        count = math.ceil(min(self.photons_a_path * pixels * len(samples), most))
        sparseness = PHOTONS_A_PIXEL * pixels / count
        widest = min(max(math.sqrt(pixels) / PICTURE_CELLS[purpose], 1), CELL_PIXELS)
        if purpose == "motion":  # where there is no time for enough photons, cells grow
            cell = widest * math.sqrt(
                min(max(min(self.photons_a_path, 1) * sparseness / 2, 1), MOST_CELL_GROWTH)
            )
        else:
            cell = min(
                widest * math.sqrt(self._shrinking(samples.start)), CELL_PIXELS * math.sqrt(sparseness)
            )
        weights, near_share = self._weights()
        targets = np.zeros((MOST_TARGETS, 4))
        targets[: len(self._targets)] = self._targets
        seed = (seed + 0x9E3779B9 * (samples.start + 1)) % 2**32
        return Photons(
            count=count,
            slots=min(
                max(SLOTS_A_PHOTON * count * (DARK_ROOM if self.keeps_all else 1), FEWEST_SLOTS), MOST_SLOTS
            ),
            per_sample=count / len(samples),
            seed=seed,
            cell_pixels=cell,
            grid_shift=tuple(
                (seed * step % 2**32) / 2**32 for step in (0xDB4F0B91, 0xBBE05633, 0xA0F2EC75, 0x89E18285)
            ),
            near_share=near_share,
            keeps_all=self.keeps_all,
            scene_ball=self._lighting.scene_ball,
            target_count=len(self._targets),
            targets=targets,
            weights=weights,
        )

    def learn(self, survey: Survey, trace: Trace, rate: float = 1, judges_darkness: bool = True) -> bool:
        """Says whether another survey would teach much more."""
        is_unsure, traced = False, trace.transport.bounces
        had_photons = trace.photons is not None and trace.photons.target_count == len(self._targets)
        if self.limit is None:
            still, moving = (
                survey.bounces_for(share, traced) for share in (STILL_TOLERANCE, MOVING_TOLERANCE)
            )
            is_unsure = still > 1.5 * traced and traced < MAX_BOUNCES
            self._still = _toward(self._still, min(still, 4 * traced, MAX_BOUNCES), rate)
            self._moving = _toward(self._moving, min(moving, 2 * traced, MOST_MOVING_BOUNCES), rate)
        if had_photons:
            found = survey.merged_shares[: len(self._shares)]
            self._shares += (found - self._shares) * (rate if self._has_learned else 1)
            self._has_learned = True
        # Pilots keep the first distance, or the targets might change for as long as they ran.
        if survey.distance and (rate < 1 or not self._distance):
            self._distance += (survey.distance - self._distance) * (rate if self._distance else 1)
            self.look_at(self._lighting)
        self._lit_share = survey.lit_share if judges_darkness else 1
        if self._has_learned or not self.sends_photons:
            self._choose_what_is_kept()
        return is_unsure or (self.sends_photons and not self._has_learned)

    def _choose_what_is_kept(self) -> None:
        self._retry_in -= 1
        if self.keeps_all and self._shares.sum() < USEFUL_SHARE:
            self.keeps_all, self._retry_in = False, RETRY_SURVEYS
        elif (
            self._lit_share < DARK_SHARE
            and not self.keeps_all
            and self._retry_in <= 0
            and any(self._lighting.sources)
        ):
            self.keeps_all = True
        else:
            return
        self.look_at(self._lighting)

    def _balls_in_view(self) -> list[np.ndarray]:
        camera, largest = self._lighting.camera, LARGEST_VIEW_SHARE * self._lighting.scene_ball[3]
        pose, reach = camera["inverse_view"], math.hypot(*camera["extent"]) / 2
        reach *= 1 if camera["projection"][3, 3] else self._distance
        centre = pose[3, :3] - self._distance * pose[2, :3]
        return [np.append(centre, growth * reach) for growth in VIEW_GROWTHS if growth * reach < largest]

    def _shrinking(self, samples_before: int) -> float:
        """Of a cell's area. It falls so slowly that noise and blur both vanish (Knaus and Zwicker 2011)."""
        maps = samples_before * max(self.photons_a_path, 0.25) / PHOTONS_A_PIXEL
        return (1 + (maps / SHRINKING_MAPS / (DARK_PATIENCE if self.keeps_all else 1)) ** 2) ** (-1 / 3)

    def _weights(self) -> tuple[np.ndarray, float]:
        """Each target's share of near lights' photons and of distant ones', and the near lights' share."""
        even = np.ones_like(self._shares) * self._lighting.sources
        useful = even * self._shares**0.75
        shares = even / even.sum()
        if useful.any():
            shares = EXPLORING_SHARE * shares + (1 - EXPLORING_SHARE) * useful / useful.sum()
        totals, weights = shares.sum(axis=0), np.zeros((MOST_TARGETS, 4))
        weights[: len(shares), :2] = shares / np.maximum(totals, 1e-30)
        return weights, float(totals[0] / totals.sum())


def _toward(now: int, wanted: int, rate: float) -> int:
    """A path's length follows a rise at once. In motion it falls slowly, so that it does not flutter."""
    return (
        wanted
        if wanted > now or rate == 1
        else now - (wanted < now - 1 - now // 8) * max((now - wanted) // 4, 1)
    )
