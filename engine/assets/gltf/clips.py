"""glTF animations."""

import re

import numpy as np

from engine.assets.gltf import pointers
from engine.assets.gltf.document import Document
from engine.assets.gltf.entries import Entry
from engine.assets.source import brief
from engine.content.lights import SpotLight
from engine.content.materials import Material
from engine.content.model import INNER_ANGLE, Clip, Lens, Piece, Setting, Subject, Track

WIDTHS = {"translation": 3, "rotation": 4, "scale": 3, "weights": 1}
_NODE_POINTER = re.compile(
    r"/nodes/(\d{1,9})/(?:(translation|rotation|scale|weights)|weights/(\d{1,9})|extensions/KHR_node_visibility/(visible))"
)

Keys = tuple[str, np.ndarray, np.ndarray]  # interpolation, times and values


class ClipReader:
    """`places` gives the index in `pieces` of each glTF node that is in the scene."""

    def __init__(self, document: Document, pieces: list[Piece], places: dict[int, int]) -> None:
        self._document, self._pieces, self._places = document, pieces, places

    def read(self, animation: Entry) -> Clip:
        samplers, nodes = animation.children("samplers"), self._document["nodes"]
        tracks: list[Track] = []
        settings: list[Setting] = []
        for channel in animation.children("channels"):
            target = channel.child("target")
            path, extension = target.text("path"), target.extension("KHR_animation_pointer")
            if path in WIDTHS and "node" in target:
                tracks += self._of_node(
                    channel.pick("sampler", samplers), target.pick("node", nodes).index, path
                )
            elif path != "pointer" or extension is None:
                self._document.source.skip(f"animation channels of the kind {brief(path)}")
            elif found := _NODE_POINTER.fullmatch(pointer := extension.text("pointer")):
                if int(found[1]) >= len(nodes):
                    raise extension.error(f"it points to node {found[1]} of only {len(nodes)}")
                path, morph = found[2] or found[4] or "weights", None if found[3] is None else int(found[3])
                tracks += self._of_node(channel.pick("sampler", samplers), int(found[1]), path, morph)
            else:
                settings += self._of_subject(channel.pick("sampler", samplers), pointer)
        name = animation.name or f"animation {animation.index}"
        distinct = {(track.node, track.target, track.morph): track for track in tracks}
        return Clip(name, tuple(distinct.values()), (*settings, *_still_inner_angles(settings)))

    def _of_node(self, sampler: Entry, index: int, path: str, morph: int | None = None) -> list[Track]:
        if (node := self._places.get(index)) is None:
            return []
        weights = self._pieces[node].morph_weights
        count = 0 if weights is None else len(weights)
        if path == "weights" and (morph or 0) >= count:
            return []
        width = WIDTHS.get(path, 1)
        keys = self._keys(sampler, width, count if path == "weights" and morph is None else width)
        return [Track(*keys, node, path, morph)]

    def _of_subject(self, sampler: Entry, pointer: str) -> list[Setting]:
        for kind, pattern in pointers.PATTERNS.items():
            if (found := re.fullmatch(pattern, pointer)) and (fields := pointers.FIELDS[kind].get(found[2])):
                break
        else:
            self._document.source.skip(f"the animation of {brief(pointer)}")
            return []
        subject = self._document.subjects.get(found[1])
        if subject is None or not _prepare(self._document, subject, found[1], fields[0].name):
            return []  # nothing in the scene shows it
        width = sum(field.width for field in fields)
        interpolation, times, values = self._keys(sampler, width, width)
        shares = np.split(values, np.cumsum([field.width for field in fields[:-1]], dtype=int), axis=-1)
        return [
            Setting(interpolation, times, share * field.factor, subject, field.name, field.low, field.high)
            for field, share in zip(fields, shares, strict=True)
        ]

    def _keys(self, sampler: Entry, stored_width: int, width: int) -> Keys:
        interpolation = sampler.choice("interpolation", ("LINEAR", "STEP", "CUBICSPLINE"), "LINEAR")
        times = self._document.finite_array(sampler, "input", 1)[:, 0]
        if not len(times) or (np.diff(times) < 0).any():
            raise sampler.error("its times must rise, and there must be at least one")
        values = self._document.finite_array(sampler, "output", stored_width)
        shape = (len(times), 3, width) if interpolation == "CUBICSPLINE" else (len(times), width)
        if values.size != np.prod(shape):
            raise sampler.error(
                f"its {len(times):,} times need {np.prod(shape):,} numbers, not {values.size:,}"
            )
        return interpolation, times, values.reshape(shape)


def _prepare(document: Document, subject: Subject, pointer: str, attribute: str) -> bool:
    """Readies `subject` for a change of `attribute`, and says whether that would show."""
    if isinstance(subject, Material):
        entry = document["materials"][int(pointer.rpartition("/")[2])]
        volume = entry.child("extensions").child("KHR_materials_volume")
        if attribute == "transmission":  # it may be none at rest
            subject.thin, subject.cull_back = volume.number("thicknessFactor", 0) <= 0, False
        if attribute == "absorption_color":
            return "attenuationDistance" in volume
        return not (subject.unlit and attribute == "emission")
    if isinstance(subject, Lens):
        return getattr(subject, attribute) is not None
    return hasattr(subject, attribute) or (attribute == INNER_ANGLE and isinstance(subject, SpotLight))


def _still_inner_angles(settings: list[Setting]) -> list[Setting]:
    """A spot's softness is a share of its angle, so it must change for the inner cone to stay."""
    moving = {setting.subject for setting in settings if setting.target == INNER_ANGLE}
    return [
        Setting("STEP", np.zeros(1), np.array([[spot.angle * (1 - spot.softness)]]), spot, INNER_ANGLE, 0, 90)
        for setting in settings
        if setting.target == "angle" and isinstance(spot := setting.subject, SpotLight) and spot not in moving
    ]
