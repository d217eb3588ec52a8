import contextlib
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from engine.core.errors import RaywalkError
from engine.project.config import ACTIONS, PACKAGED, load_config

DEMOS = [
    "atrium",
    "spheres",
    "weekend",
    "cornell",
    "materials",
    "landscape",
    "swarm",
    "maze",
    "night",
    "prism",
    "crates",
    "cabinet",
]


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(text):
        Path("config.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_config()

    return load


def test_packaged_config_binds_every_action_and_scene():
    config = load_config(PACKAGED)
    assert [(entry.name, entry.key) for entry in config.scenes.values()] == list(
        zip(DEMOS, "1234567890-=", strict=True)
    )
    assert all(entry.file.is_file() for entry in config.scenes.values())
    assert all(config.keys[action] for action in ACTIONS)
    assert config.find_scene(None).name == "atrium"


def test_users_config_holds_only_what_it_changes(load):
    config = load('[render]\nbounces = 7\n[controls]\nforward = ["Up", "W"]\nquit = []')
    assert (config.bounces, config.target_fps, config.size) == (7, 60, (1280, 720))
    assert (config.keys["forward"], config.keys["back"], config.keys["quit"]) == (("up", "w"), ("s",), ())


@pytest.mark.parametrize(("line", "limit"), [("", None), ("bounces = 'Auto'", None), ("bounces = 0", 0)])
def test_bounces_have_no_limit_unless_one_is_given(load, line, limit):
    assert load(f"[render]\n{line}").bounces == limit


def test_scenes_merge_by_name(load, tmp_path):
    config = load("""
        [[scenes]]
        name = "weekend"
        options = { count = 3 }
        [[scenes]]
        name = "mine"
        file = "mine.py"
        key = 2
        [[scenes]]
        name = "atrium"
        enabled = false
    """)
    weekend = config.scenes["weekend"]
    assert (weekend.file, weekend.key, weekend.options) == (
        PACKAGED.parent / "scenes/weekend.py",
        "3",
        {"count": 3},
    )
    assert (config.scenes["mine"].key, config.scenes["spheres"].key) == ("2", None)
    assert config.scenes["mine"].file == tmp_path / "mine.py"
    assert "atrium" not in config.scenes
    assert config.start == "spheres"


def test_a_module_is_found_beside_the_config_that_declares_it(tmp_path):
    (tmp_path / "scenes").mkdir()
    (tmp_path / "scenes/atrium.py").touch()
    (tmp_path / "other.toml").write_text('[[scenes]]\nname = "mine"\nmodule = "scenes.atrium"')
    scenes = load_config(tmp_path / "other.toml").scenes
    assert scenes["mine"].file == tmp_path / "scenes/atrium.py"
    assert scenes["atrium"].file == PACKAGED.parent / "scenes/atrium.py"


def test_keys_can_be_swapped_and_a_displaced_action_is_reported(load, caplog):
    assert load('[controls]\nup = "e"\ndown = "q"').keys["up"] == ("e",)
    assert not caplog.text
    assert load('[controls]\nup = "space"').keys["jump"] == ()
    assert "controls.jump" in caplog.text


def test_a_config_as_windows_saves_it(load, tmp_path):
    (tmp_path / "Models").mkdir()
    (tmp_path / "Models/House.glb").touch()
    text = (
        "start = 'Home'\r\n[[scenes]]\r\nname = 'home'\r\nfile = 'models\\house.GLB'\r\nkey = 'Page Up'\r\n"
    )
    config = load((text + "[controls]\r\nprevious_scene = ''\r\n").encode("utf-8-sig"))
    assert (config.find_scene(None).file, config.find_scene(None).key) == (
        tmp_path / "Models/House.glb",
        "pageup",
    )


SCENE = '[[scenes]]\nname = "{}"\nfile = "a.py"\nkey = "{}"\n'


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[render]\nbounce = 3", ["render.bounce", "'bounces'"]),
        ("[rendr]", ["rendr", "'render'"]),
        ("bounces = 3", ["bounces", "[render]"]),
        ("[window]\nstart = 'maze'", ["window.start", "top of the file"]),
        ("[render]\nbounces = '4'", ["render.bounces", "whole number", '"auto"']),
        ("[render]\nbounces = true", ["render.bounces"]),
        ("[render]\ntarget_fps = nan", ["render.target_fps"]),
        ("[window]\nsize = [0, 10]", ["window.size"]),
        ("[controls]\nforward = 'spcae'", ["controls.forward", "'space'"]),
        ("[controls]\nview = 'x'\npause = 'X'", ["controls.pause", "controls.view", "'x'"]),
        (SCENE.format("a", 0) + SCENE.format("b", 0), ["scenes.b.key", "scenes.a.key", "'0'"]),
        (SCENE.format("a", "w"), ["scenes.a.key", "controls.forward"]),
        (SCENE.format("a", "j") + SCENE.format("a", "u"), ["scenes.a", "two"]),
        (SCENE.format("a", "j") + "module = 'a'", ["scenes.a", "not both"]),
        ("[[scenes]]\nname = 'atrum'", ["scenes.atrum", "'atrium'"]),
        ("[[scenes]]\nfile = 'a.py'", ["scenes[1]", "name"]),
        ("[scenes]\nname = 'a'", ["[[scenes]]"]),
        ("start = 'cornel'", ["start", "'cornell'"]),
        ("[render]\nbounces = ", ["line 2"]),
        ('[[scenes]]\nname = "a"\nfile = "models\\new.glb"', ["scenes.a.file", "single quotes"]),
        ("start = 'maze'".encode("utf-16"), ["UTF-8"]),
    ],
)
def test_a_mistake_names_the_file_and_the_key(load, tmp_path, text, words):
    with pytest.raises(RaywalkError) as caught:
        load(text)
    for word in [str(tmp_path / "config.toml"), *words]:
        assert word in str(caught.value)


def test_a_config_that_was_asked_for_must_exist(tmp_path):
    with pytest.raises(RaywalkError, match=r"absent\.toml"):
        load_config(tmp_path / "absent.toml")


VALUES = [
    "1",
    "-1",
    "1e99",
    "inf",
    "true",
    "''",
    "'a'",
    "'.'",
    "'~x'",
    '"\\u0000"',
    "[]",
    "[1, 2]",
    "[[]]",
    "{}",
]
VALUES += ["{ a = 1 }", "[{ name = 1 }]", "2020-01-01", f"'{'x' * 5000}'"]
KEYS = ["start", "scenes", "window", "size", "device", "forward", "name", "file", "module", "key", "options"]
SECTIONS = ["[window]", "[render]", "[controls]", "[[scenes]]", "[[scenes]]\nname = 'a'"]
LINES = st.sampled_from(SECTIONS) | st.builds(
    "{} = {}".format, st.sampled_from(KEYS), st.sampled_from(VALUES)
)


@settings(max_examples=400, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(LINES, max_size=4))
def test_any_config_loads_or_is_refused_with_a_message(load, lines):
    with contextlib.suppress(RaywalkError):
        config = load("\n".join(lines))
        keys = [key for keys in config.keys.values() for key in keys]
        keys += [entry.key for entry in config.scenes.values() if entry.key]
        assert len(keys) == len(set(keys))


def test_a_scene_keeps_a_key_that_a_newer_control_has_by_default(tmp_path):
    (tmp_path / "a.py").write_text("def build(scene): pass")
    (file := tmp_path / "config.toml").write_text('[[scenes]]\nname = "a"\nfile = "a.py"\nkey = "u"\n')
    config = load_config(file)
    assert config.scenes["a"].key == "u" and not config.keys["turn_model"]
    file.write_text('[controls]\nturn_model = "u"\n' + file.read_text())
    with pytest.raises(RaywalkError, match="already used"):
        load_config(file)
