"""glTF materials and textures."""

import math
from typing import Any

import numpy as np

from engine.assets import images
from engine.assets.gltf.document import Document, embedded_bytes, file_names, is_remote
from engine.assets.gltf.entries import Entry
from engine.assets.source import brief
from engine.content.materials import THICKEST_FILM, Material
from engine.content.params import LARGEST
from engine.content.textures import EncodedImage, Texture

WRAPS = {10497: "repeat", 33071: "clamp", 33648: "mirror"}
NEAREST = 9728
# At this index Fresnel reflectance is 1, so that the specular colour alone decides it.
UNBOUNDED_IOR = 1000

Settings = dict[str, Any]


def color(entry: Entry, key: str, *default: float, high: float = 1) -> np.ndarray:
    return np.clip(entry.numbers(key, default), 0, high)


def _degrees(entry: Entry, key: str) -> float:
    return math.degrees(entry.number(key, 0) % math.tau)


def variants_in(document: Document) -> list[Entry]:
    return _extension(document.root, "variants").children("variants")


class Materials:
    """Reads each material and image once, and only if something uses it."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._materials: dict[int | None, Material] = {}
        self._variants = variants_in(document)
        self._images: dict[int, EncodedImage | None] = {}

    def of(self, primitive: Entry) -> Material:
        """Of a primitive, or of one of its mappings to variants."""
        given = "material" in primitive
        entry = primitive.pick("material", self._document["materials"]) if given else Entry({}, "")
        key = entry.index if given else None
        if key not in self._materials:
            settings = (
                self._base(entry)
                | self._layers(entry)
                | self._film(entry)
                | self._glass(entry)
                | self._translucency(entry)
            )
            settings["cull_back"] = not settings["double_sided"] and not settings["transmission"]
            self._materials[key] = self._document.subjects[entry.pointer] = Material(**settings)
        return self._materials[key]

    def variants_of(self, primitive: Entry) -> dict[int, Material]:
        """The material that it has in each variant that gives it one."""
        return {
            variant.index: self.of(mapping)
            for mapping in _extension(primitive, "variants").children("mappings")
            for variant in mapping.pick_all("variants", self._variants)
        }

    def _base(self, entry: Entry) -> Settings:
        pbr = entry.child("pbrMetallicRoughness")
        specular = _extension(entry, "specular")
        ior = _extension(entry, "ior").number("ior", 1.5)
        settings: Settings = {
            "name": entry.name,
            "double_sided": entry.flag("doubleSided"),
            "unlit": entry.extension("KHR_materials_unlit") is not None,
            "alpha_mode": entry.choice("alphaMode", ("OPAQUE", "MASK", "BLEND"), "OPAQUE"),
            "alpha_cutoff": entry.number("alphaCutoff", 0.5, 0),
            "normal_texture": self._texture(entry, "normalTexture"),
            "normal_strength": entry.child("normalTexture").number("scale", 1),
        }
        if not settings["unlit"]:
            settings["emission"] = color(entry, "emissiveFactor", 0, 0, 0, high=1e15)
            settings["strength"] = _extension(entry, "emissive_strength").number(
                "emissiveStrength", 1, 0, 1e15
            )
            settings["emission_texture"] = self._texture(entry, "emissiveTexture")
        if glossy := entry.extension("KHR_materials_pbrSpecularGlossiness"):
            return settings | self._specular_glossiness(glossy)
        rgba = color(pbr, "baseColorFactor", 1, 1, 1, 1)
        return settings | {
            "color": rgba[:3],
            "alpha": rgba[3],
            "texture": self._texture(pbr, "baseColorTexture"),
            "metallic": pbr.number("metallicFactor", 1, 0, 1),
            "roughness": pbr.number("roughnessFactor", 1, 0, 1),
            "metal_rough_texture": self._texture(pbr, "metallicRoughnessTexture"),
            "ior": min(max(ior, 1), UNBOUNDED_IOR) if ior else UNBOUNDED_IOR,
            "specular": specular.number("specularFactor", 1, 0, 1),
            "specular_texture": self._texture(specular, "specularTexture"),
            "specular_color": color(specular, "specularColorFactor", 1, 1, 1, high=1e15),
            "specular_color_texture": self._texture(specular, "specularColorTexture"),
        }

    def _specular_glossiness(self, entry: Entry) -> Settings:
        rgba, gloss = color(entry, "diffuseFactor", 1, 1, 1, 1), entry.number("glossinessFactor", 1, 0, 1)
        settings: Settings = {
            "color": rgba[:3],
            "alpha": rgba[3],
            "texture": self._texture(entry, "diffuseTexture"),
            "ior": UNBOUNDED_IOR,
            "specular_color": color(entry, "specularFactor", 1, 1, 1),
            "specular_color_texture": self._texture(entry, "specularGlossinessTexture"),
            "roughness": 1 - gloss,
        }
        if rough := self._texture(entry, "specularGlossinessTexture"):
            pixels = images.decode(rough.image)
            if pixels.shape[2] in (2, 4) and pixels.dtype == np.uint8:
                rough.image = np.rint(255 - gloss * np.arange(256)).astype(np.uint8)[pixels[..., -1]]
                settings |= {"roughness": 1, "metal_rough_texture": rough}
        return settings

    def _layers(self, entry: Entry) -> Settings:
        coat, sheen, grain = (_extension(entry, name) for name in ("clearcoat", "sheen", "anisotropy"))
        return {
            "clearcoat": coat.number("clearcoatFactor", 0, 0, 1),
            "clearcoat_texture": self._texture(coat, "clearcoatTexture"),
            "clearcoat_roughness": coat.number("clearcoatRoughnessFactor", 0, 0, 1),
            "clearcoat_roughness_texture": self._texture(coat, "clearcoatRoughnessTexture"),
            "clearcoat_normal_texture": self._texture(coat, "clearcoatNormalTexture"),
            "clearcoat_normal_strength": coat.child("clearcoatNormalTexture").number("scale", 1),
            "sheen_color": color(sheen, "sheenColorFactor", 0, 0, 0),
            "sheen_color_texture": self._texture(sheen, "sheenColorTexture"),
            "sheen_roughness": sheen.number("sheenRoughnessFactor", 0, 0, 1),
            "sheen_roughness_texture": self._texture(sheen, "sheenRoughnessTexture"),
            "anisotropy": grain.number("anisotropyStrength", 0, 0, 1),
            "anisotropy_rotation": _degrees(grain, "anisotropyRotation"),
            "anisotropy_texture": self._texture(grain, "anisotropyTexture"),
        }

    def _film(self, entry: Entry) -> Settings:
        film = _extension(entry, "iridescence")
        return {
            "iridescence": film.number("iridescenceFactor", 0, 0, 1),
            "iridescence_texture": self._texture(film, "iridescenceTexture"),
            "iridescence_ior": film.number("iridescenceIor", 1.3, 1, UNBOUNDED_IOR),
            "iridescence_thinnest": film.number("iridescenceThicknessMinimum", 100, 0, THICKEST_FILM),
            "iridescence_thickness": film.number("iridescenceThicknessMaximum", 400, 0, THICKEST_FILM),
            "iridescence_thickness_texture": self._texture(film, "iridescenceThicknessTexture"),
        }

    def _translucency(self, entry: Entry) -> Settings:
        sheet = _extension(entry, "diffuse_transmission")
        return {
            "diffuse_transmission": sheet.number("diffuseTransmissionFactor", 0, 0, 1),
            "diffuse_transmission_texture": self._texture(sheet, "diffuseTransmissionTexture"),
            "diffuse_transmission_color": color(sheet, "diffuseTransmissionColorFactor", 1, 1, 1),
            "diffuse_transmission_color_texture": self._texture(sheet, "diffuseTransmissionColorTexture"),
        }

    def _glass(self, entry: Entry) -> Settings:
        glass, volume = _extension(entry, "transmission"), _extension(entry, "volume")
        transmission = glass.number("transmissionFactor", 0, 0, 1)
        settings: Settings = {
            "transmission": transmission,
            "transmission_texture": self._texture(glass, "transmissionTexture"),
            "thin": transmission > 0 and volume.number("thicknessFactor", 0) <= 0,
            "dispersion": _extension(entry, "dispersion").number("dispersion", 0, 0, 1e15),
        }
        # Exporters write the largest float for the default, which is infinite.
        distance = volume.fields.get("attenuationDistance")
        if distance is not None and not (isinstance(distance, int | float) and distance > LARGEST):
            settings["absorption_distance"] = volume.number("attenuationDistance", low=1e-30)
            settings["absorption_color"] = color(volume, "attenuationColor", 1, 1, 1)
        return settings

    def _texture(self, owner: Entry, key: str) -> Texture | None:
        if key not in owner:
            return None
        document, use = self._document, owner.child(key)
        texture = use.pick("index", document["textures"])
        holder = texture.extension("EXT_texture_webp") or texture.extension("KHR_texture_basisu") or texture
        if "source" not in holder:
            document.source.skip(f"{texture.where} (it has no image in a supported format)")
            return None
        picture = holder.pick("source", document["images"])
        if picture.index not in self._images:
            self._images[picture.index] = self._image(picture)
        if (image := self._images[picture.index]) is None:
            return None
        sampler = texture.pick("sampler", document["samplers"]) if "sampler" in texture else Entry({}, "")
        transform = use.extension("KHR_texture_transform") or Entry({}, "")
        uv_set = transform.whole("texCoord", use.whole("texCoord", 0))
        if uv_set > 1:
            document.source.skip(f"{use.where} (it uses TEXCOORD_{uv_set}; only sets 0 and 1 are read)")
            return None
        laid = Texture(
            image,
            scale=transform.numbers("scale", (1, 1)),
            offset=transform.numbers("offset", (0, 0)),
            rotation=_degrees(transform, "rotation"),
            wrap=(WRAPS[sampler.choice("wrapS", WRAPS, 10497)], WRAPS[sampler.choice("wrapT", WRAPS, 10497)]),
            filter="nearest" if sampler.whole("magFilter", 0) == NEAREST else "linear",
            uv_set=uv_set,
        )
        document.subjects[use.pointer] = laid
        return laid

    def _image(self, entry: Entry) -> EncodedImage | None:
        source = self._document.source
        label = brief(entry.name) if entry.name else entry.where
        if "bufferView" in entry:
            view = self._document.view(entry)
            self._document.spend(len(view), entry)
            return source.image(label, bytes(view))
        if (data := embedded_bytes(entry)) is not None:
            return source.image(label, data)
        uri = entry.text("uri")
        if is_remote(uri):
            source.skip(f"texture {brief(uri)} (nothing is fetched from the network)")
            return None
        return source.image_file(*file_names(uri))


def _extension(material: Entry, name: str) -> Entry:
    """An absent extension reads as its defaults, which leave the material as it is."""
    return material.child("extensions").child(f"KHR_materials_{name}")
