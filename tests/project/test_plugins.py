import dataclasses
import sys
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from engine.content.files import recording_files
from engine.core.errors import RaywalkError
from engine.project.config import SceneEntry
from engine.project.plugins import build_scene, describe


def plugin(folder, source, name="plugin.py", **others):
    folder.mkdir(exist_ok=True)
    for file, text in {name: source, **{f"{key}.py": text for key, text in others.items()}}.items():
        (folder / file).write_text(textwrap.dedent(text).lstrip("\n"))
    return SceneEntry.of_file(folder / name)


USES_HELPER = "{}\ndef build(scene):\n    scene.camera.fov = helper.FOV"


@pytest.mark.parametrize("line", ["import helper", "from . import helper"])
def test_each_plugin_has_its_own_helpers_and_they_are_watched(tmp_path, line):
    first = plugin(tmp_path / "a", USES_HELPER.format(line), helper="FOV = 10")
    second = plugin(tmp_path / "b", USES_HELPER.format(line), helper="FOV = 20")
    path_before, used = list(sys.path), set()
    with recording_files(used):
        assert [build_scene(entry).camera.fov for entry in (first, second)] == [10, 20]
    assert {first.file, tmp_path / "a/helper.py"} <= used
    assert sys.path == path_before and "helper" not in sys.modules


def test_a_users_scenes_package_is_not_the_packaged_one(tmp_path):
    entry = plugin(
        tmp_path / "scenes", USES_HELPER.format("import scenes.atrium as helper"), atrium="FOV = 33"
    )
    assert build_scene(dataclasses.replace(entry, root=tmp_path)).camera.fov == 33


def test_a_second_save_of_the_same_length_is_seen(tmp_path):
    for fov in (11, 12):
        entry = plugin(tmp_path, USES_HELPER.format("import helper"), helper=f"FOV = {fov}")
        assert build_scene(entry).camera.fov == fov


def test_a_plugin_may_have_any_file_name_and_define_dataclasses(tmp_path):
    source = """
        from __future__ import annotations
        import dataclasses, random
        @dataclasses.dataclass
        class State:
            fov: int = random.randint(40, 40)
        def build(scene):
            scene.camera.fov = State().fov
    """
    for name in ("random.py", "my scène v1.2.py"):
        assert build_scene(plugin(tmp_path, source, name)).camera.fov == 40


def test_a_plugin_as_notepad_saves_it(tmp_path):
    source = '"""Café."""\r\ndef build(scene):\r\n\tscene.camera.fov = 5\r\n'
    (file := tmp_path / "Scene.PY").write_bytes(source.encode("utf-8-sig"))
    assert build_scene(SceneEntry.of_file(file)).camera.fov == 5
    assert describe(SceneEntry.of_file(file)) == "Café."


def test_options_are_keyword_arguments(tmp_path):
    entry = plugin(tmp_path, "def build(scene, columns=1):\n    scene.camera.fov = columns")
    assert build_scene(dataclasses.replace(entry, options={"columns": 12})).camera.fov == 12
    with pytest.raises(RaywalkError, match=r"plugin\.py.*'colums'.*'columns'"):
        build_scene(dataclasses.replace(entry, options={"colums": 12}))


def test_a_script_that_calls_run_is_a_plugin_too(tmp_path):
    entry = plugin(tmp_path, "import engine\ndef world(scene):\n    scene.camera.fov = 7\nengine.run(world)")
    assert build_scene(entry).camera.fov == 7


@pytest.mark.parametrize(
    ("source", "headline"),
    [
        ("def build(scene):\n    1 / 0", "plugin.py:2: ZeroDivisionError"),
        ("#\n\ndef build(scene:\n", "plugin.py:3: SyntaxError"),
        ("import not_there", "plugin.py:1: ModuleNotFoundError: No module named 'not_there'"),
        (
            "def build(scene):\n    scene.camera.fow = 3",
            "plugin.py:2: AttributeError: Camera has no attribute",
        ),
        ("def build(scene):\n    scene.load('absent.glb')", "plugin.py:2: absent.glb: no such file"),
        ("def build(scene):\n    build(scene)", "plugin.py:2: RecursionError"),
        ("import sys\nsys.exit(3)", "plugin.py:2: SystemExit"),
        (
            "def biuld(scene): pass",
            "plugin.py: a plugin needs a function `def build(scene):`; is it misspelt",
        ),
        ("def build(): pass", "plugin.py: build must take the scene"),
        ("import helper\ndef build(scene):\n    helper.fail()", "helper.py:2: KeyError"),
    ],
)
def test_a_mistake_gives_file_line_and_only_the_users_frames(tmp_path, monkeypatch, source, headline):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(RaywalkError) as caught:
        build_scene(plugin(tmp_path, source, helper="def fail():\n    {}[1]"))
    message = str(caught.value)
    assert message.startswith(headline)
    assert "engine" not in message and "importlib" not in message and len(message.splitlines()) < 20


def test_two_scenes_from_one_file_load_at_once(tmp_path):
    (tmp_path / "slow.py").write_text("import time\ntime.sleep(0.2)\nNAME = 'found'")
    (tmp_path / "twice.py").write_text("import slow\ndef build(scene): scene.add(name=slow.NAME)")

    def load(delay):
        time.sleep(delay)
        return build_scene(SceneEntry.of_file(tmp_path / "twice.py")).nodes[0].name

    with ThreadPoolExecutor(2) as loaders:
        assert list(loaders.map(load, (0, 0.1))) == ["found", "found"]
