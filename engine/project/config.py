"""The packaged config.toml, with the user's laid over it."""

import functools
import hashlib
import logging
import os
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import tomli

from engine.content.files import spelled_on_disk
from engine.content.params import MAX_BOUNCES, to_choice
from engine.core.errors import RaywalkError, suggestion
from engine.core.locations import DATA
from engine.core.names import folded
from engine.core.types import Size
from engine.scene.events.frame import key_name

PACKAGED = DATA / "config.toml"
MAX_CONFIG_BYTES = 1 << 20
MAX_WINDOW_SIDE = 16384
TRACINGS = ("auto", "compute", "hardware")
MOVEMENT = ("forward", "back", "left", "right", "up", "down", "fast", "jump")
ACTIONS = (
    *MOVEMENT,
    *("capture_mouse", "camera_mode", "reset_camera", "view", "projection", "pause", "step"),
    *("orbit", "frame", "copy_view", "viewport", "link_cameras", "denoise", "inspector", "turn_model"),
    *("previous_scene", "next_scene", "help", "overlay", "reload", "fullscreen", "screenshot", "quit"),
)

_BACKSLASH_HINT = "write a Windows path with / or in 'single quotes'"

log = logging.getLogger("raywalk")


@dataclass(frozen=True)
class SceneEntry:
    """Where a scene comes from: `file` is a plugin or a model, and `root` the folder of its config.

    `function` is the one that builds it, or empty if that was handed over and has no name in the file.
    """

    name: str
    file: Path
    root: Path
    key: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    enabled: bool = True
    function: str = "build"
    is_level: bool = False  # opened by another scene, whose state is in the options
    up: str | None = None  # the axis of a model file that points up, if not the file's own
    ground: bool | None = None  # None gives one to a model file that is a lone object

    @classmethod
    def of_file(cls, file: Path) -> SceneEntry:
        file = file.absolute()
        return cls(file.name, file, file.parent)

    @functools.cached_property
    def identity(self) -> str:
        """Differs between scenes, also those of other folders, and is fit for a file's name."""
        return hashlib.sha256(ascii((str(self.file), self.name)).encode()).hexdigest()[:16]

    @property
    def is_plugin(self) -> bool:
        return self.file.suffix.lower() == ".py"


@dataclass(frozen=True)
class Config:
    """`file` is the user's config, which need not exist."""

    file: Path
    start: str
    size: Size
    fullscreen: bool
    overlay: bool
    vsync: bool | None
    screenshots: str
    target_fps: float
    denoise: bool
    device: str | None
    tracing: str
    mouse_sensitivity: float
    invert_mouse: bool
    keys: dict[str, tuple[str, ...]]
    scenes: dict[str, SceneEntry]
    bounces: int | None = None

    def find_scene(self, wanted: str | None) -> SceneEntry:
        """A registered scene by name, or else a plugin or model file. None is the start scene."""
        name = self.start if wanted is None else wanted
        if entry := _by_name(self.scenes, name):
            return entry
        if path := spelled_on_disk(Path(), os.path.expanduser(name)):
            # A registered file keeps its name, key and options.
            matches = (entry for entry in self.scenes.values() if entry.file.resolve() == path.resolve())
            return next(matches, SceneEntry.of_file(path))
        if Path(name).is_dir():
            raise RaywalkError(f"{name}: this is a folder; name a plugin or a model file in it")
        if Path(name).suffix:
            raise RaywalkError(f"{name}: no such file")
        hint = suggestion(name, self.scenes) or f"; the scenes are {', '.join(self.scenes)}"
        raise RaywalkError(f"no scene or file is named {name!r}{hint}")


def first_given(*choices: Any) -> Any:
    """Settings go from the command line, to the scene, to the config: None leaves one to the next."""
    return next((choice for choice in choices if choice is not None), None)


def load_config(file: Path | None = None) -> Config:
    """With no `file`, uses ./config.toml if there is one."""
    user = Path(os.path.expanduser(file or "config.toml")).absolute()
    layers = [PACKAGED]
    if (file is not None or user.exists()) and user.resolve() != PACKAGED:
        layers.append(user)
    merged = _Merged()
    for path in layers:
        try:
            merged.lay_over(parse(read_text(path)), path)
        except ValueError as error:
            raise RaywalkError(f"{path}: {error}") from None
    scenes = {name: entry for name, entry in merged.scenes.items() if entry.enabled}
    return Config(user, keys=merged.keys, scenes=scenes, **merged.settings)


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_CONFIG_BYTES:
            raise RaywalkError(f"{path}: a config may have at most {MAX_CONFIG_BYTES:,} bytes")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise RaywalkError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise RaywalkError(f"{path}: this is not UTF-8 text, as TOML must be; save it as UTF-8") from None


def parse(text: str) -> dict[str, Any]:
    try:
        return tomli.loads(text)
    except RecursionError:
        raise ValueError("values are nested too deeply") from None
    except tomli.TOMLDecodeError as error:
        line = "".join(text.split("\n")[error.lineno - 1 : error.lineno]).strip()[:120]
        hint = f"; {_BACKSLASH_HINT}" if "\\" in line else ""
        raise ValueError(f"line {error.lineno}: {error.msg}{f' in `{line}`' if line else ''}{hint}") from None


# Their default keys were free when some configs were written, so they give way to a scene's.
_LATER_ACTIONS = {"turn_model"}

Check = Callable[[Any], Any]


def _of_type(kind: type, described: str) -> Check:
    def check(value: Any) -> Any:
        if type(value) is not kind:
            raise ValueError(f"expected {described}, got {value!r}")
        return value

    return check


_flag = _of_type(bool, "true or false")
_table = _of_type(dict, "a table")
_string = _of_type(str, "text in quotes")


def _text(value: Any) -> str:
    if not _string(value).strip():
        raise ValueError("expected a name, got an empty one")
    if min(value) < " ":
        raise ValueError(f"expected a name, got {value!r}; {_BACKSLASH_HINT}")
    return value.strip()


def _number(low: float, high: float, whole: bool = False) -> Check:
    def check(value: Any) -> Any:
        if type(value) not in (int, float) or not low <= value <= high or (whole and value % 1):
            raise ValueError(f"expected a {'whole ' * whole}number from {low} to {high}, got {value!r}")
        return int(value) if whole else value

    return check


def _bounces(value: Any) -> int | None:
    if type(value) is str and value.strip().lower() == "auto":
        return None
    try:
        return _number(0, MAX_BOUNCES, whole=True)(value)
    except ValueError as error:
        raise ValueError(str(error).replace("expected", 'expected "auto" or', 1)) from None


def _flag_or_auto(value: Any) -> bool | None:
    if type(value) is str and value.strip().lower() == "auto":
        return None
    return _of_type(bool, '"auto", true or false')(value)


def _size(value: Any) -> Size:
    if type(value) is not list or len(value) != 2:
        raise ValueError(f"expected [width, height], got {value!r}")
    width, height = map(_number(1, MAX_WINDOW_SIDE, whole=True), value)
    return width, height


def _name_or_number(value: Any) -> str:
    return str(value) if type(value) is int else _string(value)


def _key(value: Any) -> str | None:
    return key_name(name) if (name := _name_or_number(value)) else None


def _keys(value: Any) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(_key, value if type(value) is list else [value]))))


_TOP: dict[str, Check] = {
    "start": _text,
    "window": _table,
    "render": _table,
    "controls": _table,
    "scenes": _of_type(list, "[[scenes]] tables, with two brackets"),
}
_SECTIONS: dict[str, dict[str, Check]] = {
    "window": {
        "size": _size,
        "fullscreen": _flag,
        "overlay": _flag,
        "vsync": _flag_or_auto,
        "screenshots": _text,
    },
    "render": {
        "bounces": _bounces,
        "target_fps": _number(0, 1000),
        "denoise": _flag,
        "device": lambda value: _name_or_number(value).strip() or None,
        "tracing": lambda value: to_choice(_string(value).strip(), TRACINGS),
    },
    "controls": {
        **dict.fromkeys(ACTIONS, _keys),
        "mouse_sensitivity": _number(0.001, 10),
        "invert_mouse": _flag,
    },
}
_SCENE: dict[str, Check] = {
    "name": _text,
    "module": _text,
    "file": _text,
    "key": _key,
    "options": _table,
    "enabled": _flag,
}


def _checked(table: dict[str, Any], checks: dict[str, Check], prefix: str) -> dict[str, Any]:
    values = {}
    for key, value in table.items():
        if key not in checks:
            raise ValueError(f"{prefix}{key}: unknown key{_key_hint(key, checks)}")
        try:
            values[key] = checks[key](value)
        except ValueError as error:
            raise ValueError(f"{prefix}{key}: {error}") from None
    return values


def _key_hint(key: str, known: Collection[str]) -> str:
    if key == "start":
        return "; it belongs at the top of the file, above every [section]"
    for section, checks in _SECTIONS.items():
        if key in checks:
            return f"; it belongs under [{section}]"
    return suggestion(key, known) or f"; the keys here are {', '.join(known)}"


def _by_name(scenes: dict[str, SceneEntry], name: str) -> SceneEntry | None:
    return next((entry for entry in scenes.values() if folded(entry.name) == folded(name)), None)


class _Merged:
    """The layers read so far. Mistakes are ValueErrors that name the key."""

    def __init__(self) -> None:
        self.settings: dict[str, Any] = {}
        self.keys: dict[str, tuple[str, ...]] = {}
        self.scenes: dict[str, SceneEntry] = {}
        self._claimed: dict[str, str] = {}

    def lay_over(self, document: dict[str, Any], path: Path) -> None:
        top = _checked(document, _TOP, "")
        self._claimed = {}
        bindings = {}
        for section, checks in _SECTIONS.items():
            for key, value in _checked(top.get(section, {}), checks, f"{section}.").items():
                if section == "controls" and key in ACTIONS:
                    bindings[key] = value
                else:
                    self.settings[key] = value
        self._bind(bindings, path)
        declared: set[str] = set()
        for number, table in enumerate(top.get("scenes", []), 1):
            name = self._add_scene(table, number, path.parent)
            if name in declared:
                raise ValueError(f"scenes.{name}: two [[scenes]] have this name")
            declared.add(name)
        self._choose_start(top.get("start"), path.parent)

    def _bind(self, bindings: dict[str, tuple[str, ...]], path: Path) -> None:
        for action, keys in bindings.items():
            for key in keys:
                self._claim(key, f"controls.{action}")
        for action, keys in self.keys.items():
            self.keys[action] = tuple(key for key in keys if key not in self._claimed)
            if keys and not self.keys[action] and action not in bindings:
                taker = self._claimed[keys[0]]
                log.warning(
                    "%s: %s takes %r, which leaves controls.%s with no key", path, taker, keys[0], action
                )
        self.keys |= bindings

    def _claim(self, key: str, owner: str) -> None:
        if key in self._claimed:
            raise ValueError(f"{owner}: the key {key!r} is already used by {self._claimed[key]}")
        self._claimed[key] = owner
        for name, entry in self.scenes.items():
            if entry.key == key:
                self.scenes[name] = replace(entry, key=None)

    def _add_scene(self, table: Any, number: int, root: Path) -> str:
        if type(table) is not dict:
            raise ValueError(f"scenes: expected [[scenes]] tables, got {table!r}")
        where = f"scenes.{table['name']}" if table.get("name") else f"scenes[{number}]"
        values = _checked(table, _SCENE, f"{where}.")
        if "name" not in values:
            raise ValueError(f"{where}: a scene needs a name")
        if "module" in values and "file" in values:
            raise ValueError(f"{where}: give either module or file, not both")
        entry = _by_name(self.scenes, name := values.pop("name"))
        if "module" in values or "file" in values:
            file = _scene_file(root, values.pop("file", None), values.pop("module", ""))
            # The options were meant for the code that this replaces.
            entry = SceneEntry(entry.name if entry else name, file, root, entry.key if entry else None)
        elif entry is None:
            raise ValueError(f"{where}: a new scene needs a module or a file{suggestion(name, self.scenes)}")
        if (key := values.get("key")) and values.get("enabled", True):
            for action, keys in self.keys.items():
                if key in keys and action in _LATER_ACTIONS:
                    self.keys[action] = tuple(other for other in keys if other != key)
                elif key in keys:
                    raise ValueError(f"{where}.key: the key {key!r} is already used by controls.{action}")
            self._claim(key, f"{where}.key")
        values["options"] = entry.options | values.get("options", {})
        self.scenes[entry.name] = replace(entry, **values)
        return entry.name

    def _choose_start(self, start: str | None, root: Path) -> None:
        enabled = {name: entry for name, entry in self.scenes.items() if entry.enabled}
        if start is None:
            if not _by_name(enabled, self.settings.setdefault("start", "")):
                self.settings["start"] = next(iter(enabled), self.settings["start"])
        elif _by_name(enabled, start):
            self.settings["start"] = start
        elif file := spelled_on_disk(root, start):
            self.settings["start"] = str(file)
        else:
            raise ValueError(f"start: no enabled scene is named {start!r}{suggestion(start, enabled)}")


def _scene_file(root: Path, file: str | None, module: str) -> Path:
    """A missing file is no error yet: it must not keep the other scenes from opening."""
    stem = module.removesuffix(".py").replace(".", "/")
    names = [os.path.expanduser(file)] if file else [f"{stem}.py", f"{stem}/__init__.py"]
    found = (spelled_on_disk(root, name) for name in names)
    return next(filter(None, found), root / names[0].replace("\\", "/"))
