"""What a sample of a frame's paths did. shaders/passes/pathtrace/survey.glsl tallies it."""

from typing import NamedTuple

import numpy as np

from engine.content.params import MAX_BOUNCES

MOST_TARGETS = 16
COMPONENTS = 2 * MOST_TARGETS  # each target, for near and for distant lights
BINS, ONE = 64, 256

# In words.
PATHS, MERGES, DISTANCES, THROUGHPUT = range(4)
LIGHT = THROUGHPUT + MAX_BOUNCES + 1
WORDS = LIGHT + (COMPONENTS + 1) * BINS

_BIN_VALUES = 4.0 ** np.arange(-BINS // 2, BINS // 2)
USUAL_SHARE = 0.9  # of lit paths; what is brighter counts as no more, as it is the dim parts that show noise


def shader_numbers(start: int) -> dict[str, int]:
    places = {
        "PATHS": PATHS,
        "MERGES": MERGES,
        "DISTANCES": DISTANCES,
        "THROUGHPUT": THROUGHPUT,
        "LIGHT": LIGHT,
    }
    numbers = {name: start + place for name, place in places.items()}
    return {
        f"SURVEY_{name}": n
        for name, n in (numbers | {"BINS": BINS, "ONE": ONE, "ALL_LIGHT": COMPONENTS}).items()
    }


class Survey(NamedTuple):
    throughput: np.ndarray  # that reaches the end of each ray, summed over paths; 0 is the camera's
    lit_share: float  # of the paths that met a surface, those that found any light
    merged_shares: np.ndarray  # (targets, 2): of the picture's light, what each component's photons brought
    distance: float  # from the eye to where photons were merged: the geometric mean, or 0

    @classmethod
    def read(cls, tallies: np.ndarray) -> Survey:
        words = tallies.view(np.uint32)
        counts = words[LIGHT:WORDS].reshape(-1, BINS)
        lit = counts[-1].cumsum()
        values = np.minimum(
            _BIN_VALUES, _BIN_VALUES[min(np.searchsorted(lit, USUAL_SHARE * lit[-1]), BINS - 1)]
        )
        light = counts @ values
        return cls(
            words[THROUGHPUT:LIGHT] / ONE,
            float(lit[-1] / words[PATHS]) if words[PATHS] else 1.0,
            (light[:-1] / max(light[-1], light[:-1].sum(), 1e-300)).reshape(-1, 2),
            2 ** float(words[DISTANCES] / words[MERGES] / ONE - BINS) if words[MERGES] else 0.0,
        )

    def bounces_for(self, tolerance: float, traced: int) -> int:
        """The fewest that leave out at most a share of the bounced light: past `traced`, a forecast."""
        strengths = self.throughput[1:traced].tolist()  # the last bounce sends on only some of its rays
        if len(strengths) < 2 or not strengths[0]:
            return 1
        least = tolerance * strengths[0]
        for bounces, strength in enumerate(strengths):
            if strength <= least and max(strengths[bounces:]) <= least:
                return bounces
        span = max(len(strengths) // 3, 1)
        decay = min((strengths[-1] / max(strengths[-1 - span], 1e-9)) ** (1 / span), 0.99)
        return len(strengths) - 1 + int(np.ceil(np.log(least / strengths[-1]) / np.log(decay)))
