"""Reads MTL files."""

import os
import re
from pathlib import Path, PureWindowsPath

from engine.assets.meshfiles.phong import Phong
from engine.assets.meshfiles.text import decoded, join_continued, plain_text, printable
from engine.assets.source import Source, brief
from engine.content.textures import Texture
from engine.core.errors import RaywalkError

NUMBERS = {
    "kd", "ks", "ke", "tf", "ns", "ni", "d", "tr", "illum", "pr", "pm", "ps", "pc", "pcr", "aniso", "anisor",
}  # fmt: skip
MAPS = {"map_kd", "map_ks", "map_ke", "map_d", "map_pr", "map_pm", "map_bump", "bump", "map_norm", "norm"}
# Ambient light is traced, and the others tune a rasterizer.
WITHOUT_EFFECT = {"ka", "map_ka", "sharpness", "map_aat", ""}
USED_OPTIONS = {"s", "o", "bm", "clamp"}
DEFAULT_OPTIONS = {"blendu": ["on"], "blendv": ["on"], "cc": ["off"], "mm": ["0", "1"], "t": ["0", "0", "0"]}

_NUMBER = r"[-+]?(?:\d{1,20}\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?"
_OPTION = re.compile(rf"-(\w+)((?:\s+{_NUMBER}(?=\s)){{1,3}}|\s+\S+(?=\s))\s+", re.IGNORECASE)

Block = tuple[Path, list[tuple[int, str, str]]]  # a material's file, and its numbered statements


def places_of(name: str) -> list[str]:
    """Files often name a texture by where it was on their maker's computer."""
    name = name.strip('"')
    bare = PureWindowsPath(name).name
    return list(dict.fromkeys([name, bare, f"textures/{bare}", f"../textures/{bare}"]))


def read_libraries(source: Source, libraries: list[str], wanted: set[str]) -> dict[str, Phong]:
    """The `wanted` materials that are defined. Letter case counts only where it tells two apart."""
    paths, complete = list[Path](), True
    for line in dict.fromkeys(libraries):
        # One name with spaces, or several names.
        found = [source.find(*places_of(line)[:2])]
        if not found[0]:
            found = [source.find(name) for name in line.split()]
        if not any(found):
            found = [source.find(source.path.stem + ".mtl")]
        if not all(found):
            source.skip(f"material library {brief(line)} (no such file)")
            complete = False
        paths += filter(None, found)
    if wanted and not libraries:
        paths += filter(None, [source.find(source.path.stem + ".mtl")])
    defined = {name: block for path in dict.fromkeys(paths) for name, block in _blocks(source, path).items()}
    by_lower_case = {name.casefold(): block for name, block in defined.items()}
    materials = {}
    for name in sorted(wanted):
        if block := defined.get(_plain_name(name)) or by_lower_case.get(_plain_name(name).casefold()):
            materials[name] = _material(source, name, *block)
        elif complete and name.lower() not in ("", "none", "(null)", "default"):
            source.skip(f"material {brief(name)} (no MTL file defines it)")
    return materials


def _plain_name(name: str) -> str:
    """A material's name without the quotes, spacing and remark in which the two files may differ."""
    return " ".join(re.split(r"\s#\s", name)[0].split()).strip('"')


def _blocks(source: Source, path: Path) -> dict[str, Block]:
    try:
        text = decoded(join_continued(plain_text(source.read(path))))
    except RaywalkError as error:
        raise RaywalkError(f"{path.name}: {error}") from None
    blocks: dict[str, Block] = {}
    statements: list[tuple[int, str, str]] = []
    for number, line in enumerate(text.split("\n"), 1):
        keyword, _, rest = line.replace("\t", " ").replace("\r", " ").strip().partition(" ")
        if keyword.lower() == "newmtl":
            blocks[_plain_name(rest)] = (path, statements := [])
        elif not keyword.startswith("#"):
            statements.append((number, keyword.lower(), rest.strip()))
    return blocks


def _material(source: Source, name: str, path: Path, statements: list[tuple[int, str, str]]) -> Phong:
    phong = Phong(printable(name))
    for number, keyword, rest in statements:
        words = [word for word in rest.partition("#")[0].split() if word not in ("-halo", "xyz")]
        if keyword in MAPS:
            if rest and (texture := _texture(source, path, rest, phong)):
                phong.maps[keyword.removeprefix("map_")] = texture
        elif keyword in NUMBERS and words[:1] != ["spectral"]:
            try:
                phong.numbers[keyword] = [float(word) for word in words or [""]]
            except ValueError:
                raise RaywalkError(
                    f"{path.name}, line {number}: expected numbers, got {brief(rest)}"
                ) from None
        elif keyword not in WITHOUT_EFFECT:
            source.skip(f"{brief(keyword)} in {path.name}")
    return phong


def _texture(source: Source, library: Path, statement: str, phong: Phong) -> Texture | None:
    options = {}
    while option := _OPTION.match(statement):
        options[option[1].lower()], statement = option[2].strip().lower(), statement[option.end() :]

    def pair(key: str, default: float) -> list[float]:
        words = options.get(key, "").split()
        if not all(re.fullmatch(_NUMBER, word) and abs(float(word)) < 1e9 for word in words):
            raise RaywalkError(f"{library.name}: expected numbers after -{key}, got {brief(options[key])}")
        return [*map(float, words), default, default][:2]

    for key in sorted(options.keys() - USED_OPTIONS):
        if options[key].split() != DEFAULT_OPTIONS.get(key):
            source.skip(f"the texture option {brief('-' + key)} in {library.name}")
    names = places_of(statement)
    if " #" in statement:  # a remark, unless a file has that name
        names += places_of(statement.partition(" #")[0].strip())
    if library.parent != source.path.parent:
        names = [os.path.join(library.parent, name) for name in names] + names
    if (image := source.image_file(*names)) is None:
        return None
    if "bm" in options:
        phong.numbers["bm"] = pair("bm", 1)
    scale, (right, up) = pair("s", 1), pair("o", 0)
    wrap = "clamp" if options.get("clamp") == "on" else "repeat"
    return Texture(image, scale=scale, offset=(right, 1 - scale[1] - up), wrap=wrap)  # OBJ's V runs upward
