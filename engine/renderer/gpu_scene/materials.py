"""A scene's materials as the shaders read them."""

import itertools
import math
import operator
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.content.materials import Emissive, Material, NormalColors
from engine.content.textures import Texture
from engine.content.uniforms import packed_uniforms
from engine.core.tables import Table, grown
from engine.core.types import Progress
from engine.renderer.gpu_scene.bindings import MATERIAL, NONE, TEXTURE, TEXTURE_SLOTS, MaterialFlag
from engine.renderer.gpu_scene.features import Features
from engine.renderer.gpu_scene.mipmaps import COLOR, CUTOUT
from engine.renderer.gpu_scene.textures import StoredImage, TextureTables, reading_of
from engine.scene.graph.registry import Registry

SMOOTH_ROUGHNESS = math.sqrt(1e-3)  # MIN_ALPHA in the shaders
CASTING_ROUGHNESS = 0.16
METAL_ROUGH_SLOT = TEXTURE_SLOTS.index("metal_rough_texture")
EMISSION_SLOT = TEXTURE_SLOTS.index("emission_texture")
# As plain numbers, which combine many times as fast.
_MASK, _BLEND = int(MaterialFlag.MASK), int(MaterialFlag.BLEND)
_CLEAR, _SOLID_GLASS = int(MaterialFlag.CLEAR), int(MaterialFlag.SOLID_GLASS)
_record_of = operator.itemgetter(*MATERIAL.fields)
_SLOTS = [(index, slot, reading_of(slot)) for index, slot in enumerate(TEXTURE_SLOTS)]


@dataclass
class TextureUse:
    slot: int
    texture: Texture
    image: StoredImage


def _textures_of(material: Material) -> list[tuple[int, Texture, str]]:
    named = [(index, getattr(material, slot), reading) for index, slot, reading in _SLOTS]
    if material.alpha_mode != "opaque":
        named[0] = (0, material.texture, CUTOUT)
    if isinstance(material, Emissive) and not material.emission_texture:
        # Its picture is its light, as its colour is.
        named[EMISSION_SLOT] = (EMISSION_SLOT, *named[0][1:])
    named += [
        (len(TEXTURE_SLOTS) + index, texture, COLOR) for index, texture in enumerate(material.shader_textures)
    ]
    return [(index, texture, reading) for index, texture, reading in named if texture]


def _needs(material: Material, flags: int, has_textures: bool) -> Features:
    anything, is_clear = material.shader is not None, bool(flags & _CLEAR)
    return Features(
        has_textures=has_textures or material.anisotropy > 0 or anything,  # tangents come with UVs
        has_blending=bool(flags & _BLEND),
        has_cutouts=bool(flags & (_MASK | _BLEND)),
        has_clear_glass=is_clear,
        has_textured_panes=is_clear and has_textures,
        has_culling=material.cull_back,
        has_specular=anything
        or (not material.unlit and material.specular + material.metallic + material.transmission > 0)
        or material.iridescence > 0,
        has_transmission=anything or material.transmission > 0,
        has_absorption=material.transmission > 0 and min(material.absorption_color) < 1,
        has_dispersion=bool(flags & _SOLID_GLASS) and material.dispersion > 0,
        has_layers=anything or material.anisotropy + material.clearcoat + sum(material.sheen_color) > 0,
        has_iridescence=material.iridescence > 0,
        has_translucency=material.diffuse_transmission + material.subsurface > 0,
        has_subsurface=material.subsurface > 0,
    )


def _casts_caustics(material: Material, uses: list[TextureUse]) -> bool:
    """Any perfect mirror does, as rays from the camera could never find a point light in it."""
    if material.unlit:
        return False
    roughness, strength = material.roughness, max(material.metallic, material.transmission)
    for use in uses:
        if use.slot == METAL_ROUGH_SLOT:  # the smoothest part that is more than a speck
            pixels = use.image.thumbnail.reshape(-1, 4) / 255
            roughness *= float(np.percentile(pixels[:, 1], 2))
            strength = max(material.metallic * float(pixels[:, 2].max()), material.transmission)
    has_mirror = roughness <= SMOOTH_ROUGHNESS and material.specular + strength > 0
    has_mirror_coat = material.clearcoat > 0 and material.clearcoat_roughness <= SMOOTH_ROUGHNESS
    return has_mirror or has_mirror_coat or (strength > 0.5 and roughness < CASTING_ROUGHNESS)


def _receives_photons(material: Material) -> bool:
    is_opaque = max(material.metallic, material.transmission) < 1 and not isinstance(material, Emissive)
    is_mapped = material.metal_rough_texture or material.transmission_texture or material.shader
    return bool(is_opaque or is_mapped or material.roughness >= CASTING_ROUGHNESS)


class MaterialTables:
    def __init__(self, registry: Registry[Material], most_pixel_bytes: int) -> None:
        self.materials, self.textures = Table(MATERIAL.dtype), Table(TEXTURE.dtype)
        self.images = TextureTables(most_pixel_bytes)
        self.shaders: dict[str, int] = {}  # the number of each GLSL source
        self.uses: dict[int, tuple[range, list[TextureUse]]] = {}
        self._registry = registry
        self._seen = 0
        self._vertex_alpha = False
        self._textures: Registry[Texture] = Registry()
        self._needs = np.zeros((1, len(Features._fields)), bool)
        self.needs = Features()
        self.any_scatters = self.any_casts = self.any_emits_unsampled = False

    def update(self, vertex_alpha: bool, progress: Progress | None) -> list[int]:
        """Returns the numbers of the materials that changed. `vertex_alpha` is whether any mesh has some."""
        registry = self._registry
        registry.find_edits()
        changed = set(registry.changed_since(self._seen))
        if edited := {self._textures.items[number] for number in self._textures.find_edits()}:
            changed |= {n for n, (_, uses) in self.uses.items() if any(use.texture in edited for use in uses)}
        if vertex_alpha != self._vertex_alpha:
            self._vertex_alpha, changed = vertex_alpha, changed | registry.items.keys()
        if not changed:
            return []
        wanted = {
            number: _textures_of(registry.items[number]) for number in changed if number in registry.items
        }
        self.images.load(
            ((texture.image, reading) for uses in wanted.values() for _, texture, reading in uses), progress
        )
        self._needs = grown(self._needs, max(changed) + 1)
        records = {}
        for number in sorted(changed):
            self._forget(number)
            if number in wanted:
                records[number] = self._record(number, registry.items[number], wanted[number])
        self.materials.reserve(max(changed) + 1)
        self.materials.data[list(records)] = np.array(list(records.values()), MATERIAL.dtype)
        self.materials.touch(np.array(list(records), np.intp))
        self.images.sweep()
        self._seen = registry.version
        self._summarize()
        return sorted(changed)

    def _summarize(self) -> None:
        self.needs = Features._make(np.ravel(self._needs.any(axis=0)).tolist())
        in_use = np.fromiter(self._registry.items, np.intp)
        flags, shaders = self.materials.data["flags"][in_use], self.materials.data["shader"][in_use]
        unlit = flags & MaterialFlag.UNLIT > 0
        self.any_casts = bool((flags & MaterialFlag.CASTS).any())
        self.any_scatters = not unlit.all()
        self.any_emits_unsampled = bool((unlit | (shaders != NONE)).any())
        self.shaders = {source: number for source, number in self.shaders.items() if number in shaders}

    def _forget(self, number: int) -> None:
        rows, uses = self.uses.pop(number, (range(0), []))
        self.textures.give_back(rows)
        for use in uses:
            use.image.users -= 1
            self._textures.release(use.texture)
        self._needs[number] = False

    def _record(self, number: int, material: Material, textures: list[tuple[int, Texture, str]]) -> Any:
        uses = [
            TextureUse(slot, texture, self.images.acquire(texture.image, reading))
            for slot, texture, reading in textures
        ]
        uniforms = packed_uniforms(material)
        count = len(uses) - (-len(uniforms) // TEXTURE.texels)
        rows = self.textures.take(count) if count else range(0)
        if count:
            records = self.textures.edit(rows)
            records[: len(uses)] = [use.image.record(use.texture) for use in uses]
            records[len(uses) :].view(np.uint32)[: uniforms.size] = uniforms.ravel()
            self.uses[number] = (rows, uses)
        for use in uses:
            self._textures.acquire(use.texture)
        flags = self._flags(material, uses)
        emits_color = isinstance(material, Emissive)
        values: dict[str, Any] = {
            "color": 0 if emits_color else material.color,
            "emission": material.color if emits_color else material.emission,
            "flags": flags,
            "number": number,
            "subsurface_extinction": [1 / part for part in material.subsurface_distance],
            "first_texture": rows.start,
            "texture_slots": sum(1 << use.slot for use in uses),
            "absorption": [
                -math.log(max(part, 1e-9)) / material.absorption_distance
                for part in material.absorption_color
            ],
            "anisotropy_rotation": math.radians(material.anisotropy_rotation),
            "shader": self._shader_number(material.shader),
        }
        self._needs[number] = _needs(material, flags, bool(uses))
        return _record_of(vars(material) | values)

    def _shader_number(self, source: str | None) -> int:
        if source is None:
            return NONE
        return self.shaders.setdefault(source, max(self.shaders.values(), default=-1) + 1)

    def _flags(self, material: Material, uses: list[TextureUse]) -> int:
        alpha_maps = [use.image for use in uses if use.texture in (material.texture, material.alpha_texture)]
        varies = self._vertex_alpha or not all(image.is_opaque for image in alpha_maps)
        is_smooth = material.roughness <= SMOOTH_ROUGHNESS and material.anisotropy == 0
        chosen = {
            MaterialFlag.THIN: material.thin,
            MaterialFlag.DOUBLE_SIDED: material.double_sided,
            MaterialFlag.CULL_BACK: material.cull_back,
            MaterialFlag.UNLIT: material.unlit,
            MaterialFlag.NORMAL_COLORS: isinstance(material, NormalColors),
            MaterialFlag.COLOR_EMITS: isinstance(material, Emissive),
            MaterialFlag.MASK: material.alpha_mode == "mask"
            and (varies or material.alpha < material.alpha_cutoff),
            MaterialFlag.BLEND: material.alpha_mode == "blend" and (varies or material.alpha < 1),
            MaterialFlag.CLEAR: material.thin
            and material.transmission > 0
            and is_smooth
            and not (material.transmission < 1 and material.diffuse_transmission + material.subsurface > 0)
            and not material.shader,
            MaterialFlag.SOLID_GLASS: not material.thin
            and (material.transmission > 0 or bool(material.shader)),
            MaterialFlag.CASTS: _casts_caustics(material, uses),
            MaterialFlag.RECEIVES: _receives_photons(material),
            MaterialFlag.SUBSURFACE: material.subsurface > 0,
        }
        return sum(itertools.compress(chosen, chosen.values()))
