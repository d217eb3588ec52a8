"""What a scene uses. Each is a specialization constant, so that the rest is compiled out of its shaders."""

import operator
from collections.abc import Iterable
from typing import NamedTuple


class Features(NamedTuple):
    primitive_kinds: int = 0  # a bit for each kind that is a leaf of the TLAS
    has_attributes: bool = False
    has_textures: bool = False
    has_cutouts: bool = False
    has_clear_glass: bool = False
    has_culling: bool = False
    has_specular: bool = False
    has_transmission: bool = False
    has_absorption: bool = False
    has_layers: bool = False  # anisotropy, clear coat or sheen
    has_emitters: bool = False
    has_suns: bool = False
    has_sky_map: bool = False
    has_fog: bool = False
    has_dispersion: bool = False
    has_blending: bool = False
    has_textured_panes: bool = False
    has_whole_emitters: bool = False
    has_volumes: bool = False  # with has_fog, whose signal they share
    has_iridescence: bool = False
    has_translucency: bool = False  # diffuse transmission, by which a subsurface walk leaves too
    has_subsurface: bool = False

    def union(self, other: Features) -> Features:
        return Features._make(map(operator.or_, self, other, strict=True))

    def only(self, *names: str) -> dict[str, int]:
        """A shader that ignores most features has fewer variants to compile."""
        return {name: getattr(self, name) for name in names}


FEATURE_CONSTANTS = Features()._asdict()


def kind_bits(kinds: Iterable[int]) -> int:
    return sum(1 << kind for kind in set(kinds) if kind)
