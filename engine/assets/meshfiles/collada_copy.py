"""Makes a COLLADA file fit for assimp, in the child process."""

from xml.etree import ElementTree

import numpy as np

from engine.assets.meshfiles.fbx_far import is_far

_LINES = ("lines", "linestrips")
_TRANSFORMS = ("matrix", "translate", "rotate", "scale", "lookat", "skew")


class ColladaCopy:
    """Without lines, for which assimp's binding refuses a whole file. SketchUp writes them for its edges.

    assimp holds float32, so far coordinates are taken out too, to be put back by their owner's id.
    """

    format = "COLLADA"
    unit = 1.0  # assimp scales the root node

    def __init__(self, data: bytes) -> None:
        try:
            root = ElementTree.fromstring(data)
        except ElementTree.ParseError as error:
            raise ValueError(f"it is damaged, or not COLLADA: {error}") from None
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]  # assimp knows no namespaces
        for mesh in root.iter("mesh"):
            mesh[:] = [child for child in mesh if child.tag not in _LINES]
        if root.find(".//mesh//p") is None:  # assimp would make up a skeleton to show
            raise ValueError("it has no faces, and lines and point clouds are read only from PLY and glTF")
        for axis in root.iter("up_axis"):
            axis.text = (axis.text or "").strip()
        self._names = {node.get("id") or node.get("sid"): node.get("name") for node in root.iter("node")}
        self._offsets: dict[tuple[str, str], np.ndarray] = {}
        if root.find(".//controller") is None and root.find(".//channel") is None:  # they would no longer fit
            for geometry in root.iter("geometry"):
                self._bring_near(geometry, "vertices", _positions(geometry))
            for node in root.iter("node"):
                first = next((child for child in node if child.tag in _TRANSFORMS), None)
                if first is not None and first.tag in ("matrix", "translate"):
                    self._bring_near(node, "node", first)
        self.data = ElementTree.tostring(root, "utf-8")

    def offset_of(self, name: str, kind: str) -> np.ndarray | None:
        return self._offsets.get((name, kind))

    def name_of(self, name: str) -> str:
        return self._names.get(name) or ("" if name.startswith("$ColladaAutoName$") else name)

    def _bring_near(self, owner: ElementTree.Element, kind: str, numbers: ElementTree.Element | None) -> None:
        if numbers is None or not numbers.text:
            return
        text = numbers.text.replace(",", ".")  # 3ds Max writes decimal commas in some countries
        place = slice(3, 12, 4) if numbers.tag == "matrix" else slice(3)
        offset = np.array(text.split(None, 12)[place], np.float64)
        if not is_far(offset):
            return
        values = np.array(text.split(), np.float64)
        if kind == "node":
            values[place] = 0
        else:
            values -= np.resize(offset, len(values))
        numbers.text = " ".join(map(repr, values.tolist()))
        name = owner.attrib.setdefault("id", f"$ColladaAutoName$far{len(self._offsets)}")
        self._names.setdefault(name, owner.get("name"))
        self._offsets[name, kind] = offset


def _positions(geometry: ElementTree.Element) -> ElementTree.Element | None:
    used = geometry.find("mesh/vertices/input[@semantic='POSITION']")
    for source in geometry.iter("source"):
        if used is not None and used.get("source") == f"#{source.get('id')}":
            return source.find("float_array") if source.find(".//accessor[@stride='3']") is not None else None
    return None
