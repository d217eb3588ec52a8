"""Makes a COLLADA file fit for assimp, in the child process."""

from xml.etree import ElementTree

import numpy as np

_LINES = ("lines", "linestrips")


class ColladaCopy:
    """Without lines, for which assimp's binding refuses a whole file. SketchUp writes them for its edges."""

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
            raise ValueError("it has no faces, and lines and point clouds are not drawn")
        for axis in root.iter("up_axis"):
            axis.text = (axis.text or "").strip()
        self._names = {node.get("id") or node.get("sid"): node.get("name") for node in root.iter("node")}
        self.data = ElementTree.tostring(root, "utf-8")

    def offset_of(self, name: str, kind: str) -> np.ndarray | None:
        return None

    def name_of(self, name: str) -> str:
        return self._names.get(name) or ("" if name.startswith("$ColladaAutoName$") else name)
