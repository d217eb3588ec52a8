"""The pixels of a scene's textures. Equal images share them, also from one reload to the next."""

import logging
import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import cachetools
import numpy as np

from engine.content.textures import WRAP_MODES, Image, PassingImage, Texture, image_digest
from engine.core import jobs
from engine.core.locks import new_lock
from engine.core.tables import Table
from engine.core.types import Progress
from engine.renderer.gpu_scene.mipmaps import ALPHA, COLOR, DATA, SRGB_READINGS, Pyramid, build_pyramid

CACHE_BYTES = 512 << 20
HIGH_RANGE = 2  # as in textures.glsl
COLOR_SLOTS = (
    "texture",
    "emission_texture",
    "specular_color_texture",
    "sheen_color_texture",
    "diffuse_transmission_color_texture",
)

Key = tuple[bytes, str]


def reading_of(slot: str) -> str:
    return COLOR if slot in COLOR_SLOTS else ALPHA if slot == "alpha_texture" else DATA


@cachetools.cached(
    cachetools.LRUCache(CACHE_BYTES, lambda pyramid: pyramid.nbytes),
    key=lambda key, image: key,
    lock=new_lock(),
)
def _kept_pyramid(key: Key, image: Image) -> Pyramid:
    return build_pyramid(image, key[1])


def _pyramid(key: Key, image: Image) -> Pyramid:
    if isinstance(image, PassingImage):
        return build_pyramid(np.asarray(image), key[1])
    return _kept_pyramid(key, image)


@dataclass(eq=False)
class StoredImage:
    key: Key
    rows: range
    size: tuple[int, int]
    levels: int
    gain: float
    is_opaque: bool
    thumbnail: np.ndarray
    is_high_range: bool
    users: int = 0

    def record(self, texture: Texture) -> tuple[Any, ...]:
        """A row of the textures table."""
        (scale_u, scale_v), (offset_u, offset_v) = texture.scale, texture.offset
        sine, cosine = math.sin(math.radians(texture.rotation)), math.cos(math.radians(texture.rotation))
        return (
            (cosine * scale_u, sine * scale_v, offset_u),
            self.rows.start,
            (-sine * scale_u, cosine * scale_v, offset_v),
            self.gain,
            self.size,
            [WRAP_MODES.index(mode) for mode in texture.wrap],
            self.levels,
            texture.filter == "nearest",
            HIGH_RANGE if self.is_high_range else self.key[1] in SRGB_READINGS,
            texture.uv_set,
        )


class TextureTables:
    """`load` the images about to be used, `acquire` each for each use, and `sweep` away the rest."""

    def __init__(self, most_bytes: int) -> None:
        self.pixels = Table(np.uint32, 4)
        self._most_bytes = most_bytes
        self._stored: dict[Key, StoredImage] = {}
        self._digests: dict[int, tuple[Image, bytes]] = {}  # by id; an animated offset must not hash again

    def load(self, uses: Iterable[tuple[Image, str]], progress: Progress | None) -> None:
        wanted = {self._key(image, reading): image for image, reading in uses}
        missing = {key: image for key, image in wanted.items() if key not in self._stored}
        if not missing:
            return
        pyramids: dict[Key, Pyramid] = {}
        in_use, needed = 16 * sum(len(image.rows) for image in self._stored.values()), 0
        room = self._most_bytes - in_use
        building = deque(jobs.submit(jobs.Lane.MESHES, _pyramid, *item) for item in missing.items())
        try:
            for key in missing:
                pyramids[key] = building.popleft().result()
                needed += pyramids[key].nbytes
                if needed > room:  # as they come, or the host would have to hold them all at full size
                    self._shrink_to_fit(pyramids, room)
                if progress:
                    progress("Reading textures", len(pyramids) / len(missing))
        finally:
            for job in building:
                job.cancel()
        if needed > room:
            message = (
                "The textures need %d MB and this device has room for %d MB: "
                "the largest are shown at lower resolution"
            )
            logging.getLogger("raywalk").warning(message, needed >> 20, max(room, 0) >> 20)
        self.pixels.reserve((in_use + sum(pyramid.nbytes + 16 for pyramid in pyramids.values())) // 16)
        for key, pyramid in pyramids.items():
            rows = self.pixels.take(-(-pyramid.nbytes // 16))
            pyramid.write(self.pixels.edit(rows).reshape(-1))
            height, width, _ = pyramid.levels[0].shape
            details = (
                len(pyramid.levels),
                pyramid.gain,
                pyramid.is_opaque,
                pyramid.thumbnail,
                pyramid.is_high_range,
            )
            self._stored[key] = StoredImage(key, rows, (width, height), *details)

    def acquire(self, image: Image, reading: str) -> StoredImage:
        stored = self._stored[self._key(image, reading)]
        stored.users += 1
        return stored

    def sweep(self) -> None:
        for image in [image for image in self._stored.values() if not image.users]:
            self.pixels.give_back(self._stored.pop(image.key).rows)
        digests = {digest for digest, _ in self._stored}
        self._digests = {number: known for number, known in self._digests.items() if known[1] in digests}

    def _key(self, image: Image, reading: str) -> Key:
        if id(image) not in self._digests:
            self._digests[id(image)] = (image, image_digest(image))
        return self._digests[id(image)][1], reading

    @staticmethod
    def _shrink_to_fit(pyramids: dict[Key, Pyramid], room: int) -> None:
        while sum(pyramid.nbytes for pyramid in pyramids.values()) > room:
            largest = max(pyramids, key=lambda key: pyramids[key].nbytes)
            if len(pyramids[largest].levels) == 1:
                return
            pyramids[largest] = pyramids[largest].halved()
