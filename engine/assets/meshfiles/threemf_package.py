"""The child process's part of reading 3MF: the package's XML as plain arrays.

assimp finds no meshes where slicers put them, in parts of their own, and trimesh reads no colours.
"""

import zipfile
import zlib
from array import array
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.parsers import expat

import numpy as np

from engine.core.errors import RaywalkError

METRES = {"micron": 1e-6, "millimeter": 1e-3, "centimeter": 0.01, "inch": 0.0254, "foot": 0.3048, "meter": 1}
NONE = -1
_READ_EXTENSIONS = ("/core/", "/material/", "/production/", "/slice/", "/trianglesets/")
_GROUPS = ("basematerials", "colorgroup", "texture2dgroup", "compositematerials", "multiproperties")

Attributes = dict[str, str]
Key = tuple[str, int]  # a resource's part of the package, and its id there


@dataclass
class Object:
    """`triangles` has three vertices each. `properties` has a triangle, its group, and three members."""

    name: str
    default: tuple[int, int]  # the group and member of triangles without their own
    vertices: array[float] = field(default_factory=lambda: array("d"))
    triangles: array[int] = field(default_factory=lambda: array("i"))
    properties: array[int] = field(default_factory=lambda: array("i"))
    components: list[tuple[Key, np.ndarray]] = field(default_factory=list)


@dataclass
class Group:
    """`members` are colours as sRGB and alpha from 0 to 1, or UVs."""

    kind: str
    texture: Key | None
    members: list[tuple[float, ...]] = field(default_factory=list)
    names: list[str] = field(default_factory=list)


@dataclass
class Package:
    unit: float = 1e-3
    items: list[tuple[Key, np.ndarray]] = field(default_factory=list)
    objects: dict[Key, Object] = field(default_factory=dict)
    groups: dict[Key, Group] = field(default_factory=dict)
    textures: dict[Key, tuple[Attributes, bytes | None]] = field(default_factory=dict)
    skipped: dict[str, None] = field(default_factory=dict)


def read_package(path: Path) -> Package:
    package = Package()
    try:
        with zipfile.ZipFile(path) as archive:
            entries = {_part(name): name for name in archive.namelist()}
            links = ElementTree.fromstring(archive.read(entries["_rels/.rels"]))
            parts = [
                _part(link.attrib["Target"]) for link in links if link.get("Type", "").endswith("/3dmodel")
            ]
            if not parts:
                raise ValueError("its package holds no model")
            for part in parts:  # which grows
                reader = _PartReader(package, part, is_root=part == parts[0])
                with archive.open(entries[part]) as file:
                    reader.parser.ParseFile(file)
                parts += sorted(reader.used_parts - set(parts))
            for key, (attributes, _) in package.textures.items():
                name = entries.get(_part(attributes["path"]))
                package.textures[key] = attributes, archive.read(name) if name else None
    except KeyError as error:
        raise ValueError(f"it is damaged, or not 3MF: {error} is missing") from None
    except (zipfile.BadZipFile, zlib.error, expat.ExpatError, SyntaxError, OverflowError) as error:
        raise ValueError(f"it is damaged, or not 3MF: {error}") from None
    return package


def _part(name: str) -> str:
    return unquote(name).replace("\\", "/").lstrip("/").casefold()


def _rgba(text: str) -> tuple[float, ...]:
    values = bytes.fromhex(text.strip().removeprefix("#"))
    if len(values) not in (3, 4):
        raise ValueError(f"{text[:40]!r} is not a colour")
    return tuple(value / 255 for value in values.ljust(4, b"\xff"))


class _PartReader:
    """Reads as the XML streams by, as a tree of millions of elements would take gigabytes."""

    def __init__(self, package: Package, part: str, is_root: bool) -> None:
        self._package, self._part, self._is_root = package, part, is_root
        self._object, self._group = Object("", (NONE, 0)), Group("", None)
        self.used_parts: set[str] = set()
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self._element

    def _element(self, tag: str, given: Attributes) -> None:
        try:
            if tag == "triangle":
                self._triangle(given)
            elif tag == "vertex":
                self._object.vertices.extend((float(given["x"]), float(given["y"]), float(given["z"])))
            elif ":" in tag:
                self._element(tag.rpartition(":")[2], given)
            else:
                self._structure(tag, given)
        except (KeyError, ValueError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)[:200]
            raise RaywalkError(f"<{tag[:40]}> in line {self.parser.CurrentLineNumber:,}: {cause}") from None

    def _triangle(self, given: Attributes) -> None:
        owner = self._object
        if len(given) > 3:
            if "p1" in given:
                first, group = given["p1"], given.get("pid", owner.default[0])
                members = int(first), int(given.get("p2", first)), int(given.get("p3", first))
                owner.properties.extend((len(owner.triangles) // 3, int(group), *members))
            elif "paint_color" in given or "slic3rpe:mmu_segmentation" in given:
                self._package.skipped["colours that were painted in a slicer"] = None
        owner.triangles.extend((int(given["v1"]), int(given["v2"]), int(given["v3"])))

    def _structure(self, tag: str, given: Attributes) -> None:
        package = self._package
        if tag == "model":
            self._model(given)
        elif tag == "object":
            default = int(given.get("pid", NONE)), int(given.get("pindex", 0))
            self._object = package.objects[self._part, int(given["id"])] = Object(
                given.get("name", ""), default
            )
        elif tag == "component":
            self._object.components.append(self._use(given))
        elif tag == "item" and self._is_root:
            package.items.append(self._use(given))
        elif tag == "texture2d":
            package.textures[self._part, int(given["id"])] = given, None
        elif tag in _GROUPS:
            texture = (self._part, int(given["texid"])) if tag == "texture2dgroup" else None
            self._group = package.groups[self._part, int(given["id"])] = Group(tag, texture)
        elif tag == "tex2coord":
            self._group.members.append((float(given["u"]), float(given["v"])))
        elif tag in ("base", "color"):
            self._group.members.append(_rgba(given.get("displaycolor") or given.get("color", "#CCCCCC")))
            self._group.names.append(given.get("name", ""))
        elif tag == "beamlattice":
            package.skipped["beam lattices"] = None

    def _model(self, given: Attributes) -> None:
        for prefix in given.get("requiredextensions", "").split():
            if not any(known in given[f"xmlns:{prefix}"] for known in _READ_EXTENSIONS):
                raise ValueError(f"it requires {given[f'xmlns:{prefix}']}, which raywalk does not support")
        if (unit := given.get("unit", "millimeter")) not in METRES:
            raise ValueError(f"its unit {unit!r} is not one of {', '.join(METRES)}")
        if self._is_root:
            self._package.unit = METRES[unit]

    def _use(self, given: Attributes) -> tuple[Key, np.ndarray]:
        part = next((_part(value) for name, value in given.items() if name.endswith(":path")), self._part)
        self.used_parts.add(part)
        matrix = np.eye(4)
        if numbers := given.get("transform", "").split():
            if len(numbers) != 12:
                raise ValueError("its transform is not 12 numbers")
            matrix[:3] = np.array(numbers, np.float64).reshape(4, 3).T
        return (part, int(given["objectid"])), matrix
