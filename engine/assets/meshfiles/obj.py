"""Takes out of an OBJ file what assimp would misread or keep to itself, and leaves it the geometry."""

import re

_OTHER_THAN_GEOMETRY = re.compile(r"\n(?!v[ tn]|f )([^\n]+)")
_LEFT_OUT = {"l": "lines", "p": "points", "curv": "free-form curves", "surf": "free-form surfaces"}
_WITHOUT_EFFECT = {
    "vp", "cstype", "deg", "bmat", "step", "curv2", "parm", "trim", "hole", "scrv", "sp", "end", "con", "mg",
    "bevel", "c_interp", "d_interp", "lod", "shadow_obj", "trace_obj", "ctech", "stech", "usemap", "maplib",
}  # fmt: skip


def text_of(data: bytes) -> str:
    """OBJ or MTL text with plain line ends. Bytes that are not UTF-8 survive, so that names still match."""
    text = data.decode("utf-8-sig", "surrogateescape").rstrip("\0\x1a")
    if "\0" in text:
        raise ValueError("it is not plain text; if it is UTF-16, save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def printable(name: str) -> str:
    return name.encode(errors="replace").decode()


class Outline:
    """`plain` is the file for assimp. Its materials are numbered, and `material_names` has their names."""

    def __init__(self, data: bytes) -> None:
        self.libraries: list[str] = []
        self.skipped: dict[str, None] = {}
        self._numbered: dict[str, str] = {}
        self._smoothing: set[str] = set()
        text = "\n" + text_of(data).replace("\\\n", " ").replace("\t", " ") + "\n"
        text = _OTHER_THAN_GEOMETRY.sub(self._statement, text)
        if "#" in text:
            text = re.sub(r"(\n[vf][^\n#]*)#[^\n]*", r"\1", text)
        if "\nf " not in text:
            raise ValueError("it has no faces, and points and lines are not drawn")
        if "," in text and (found := re.search(r"\nv[^\n,]*,[^\n]*", text)):
            raise ValueError(f"the line {found[0].strip()[:80]!r} has a comma; write numbers as 0.5")
        self.plain = text.encode(errors="replace")
        self.material_names = {number: name for name, number in self._numbered.items()}
        self.smooth = len(self._smoothing) == 1 and not self._smoothing & {"0", "off"}

    def _statement(self, line: re.Match[str]) -> str:
        keyword, _, rest = line[1].strip().partition(" ")
        keyword, rest = keyword.lower(), rest.strip()
        if keyword in ("v", "vt", "vn", "f", "o", "g"):
            return f"\n{keyword} {rest}"
        if keyword == "usemtl":
            return "\nusemtl " + self._numbered.setdefault(rest, f"material{len(self._numbered)}")
        if keyword == "mtllib":
            self.libraries.append(rest)
        elif keyword == "s":
            self._smoothing.add(rest.lower())
        elif keyword in _LEFT_OUT:
            self.skipped[_LEFT_OUT[keyword]] = None
        elif keyword and keyword[0] != "#" and keyword not in _WITHOUT_EFFECT and len(self.skipped) < 10:
            self.skipped[f"lines that start with {printable(keyword[:40])!r}"] = None
        return ""
