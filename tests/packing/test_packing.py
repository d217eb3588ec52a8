import ast
import os
import random
import subprocess
from pathlib import Path

import pytest
from desktop import PATIENCE, save
from packed_game import assert_played, hand_over, write_game

from engine.cli import main
from engine.core import locations
from engine.core.precompiling import listed_kernels
from engine.packing import libraries, sources


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("code", "found"),
    [
        ("load('art/a.png')", "art/a.png"),
        ("load('ART\\\\A.png')", "art/a.png"),
        ("load(HERE / 'art' / 'a.png')", "art/a.png"),
        ("load(Path(__file__).parent / 'art' / 'a.png')", "art/a.png"),
        ("load(os.path.join(here, 'art', 'a.png'))", "art/a.png"),
        ("load(f'art/{name}.png')", "art/a.png art/b.png"),
        ("load('art/' + name + '.png')", "art/a.png art/b.png"),
        ("load('level{}.txt'.format(n)), load('art/%s.wav' % n)", "art/c.wav level1.txt"),
        ("load(f'{n}.txt')", "level1.txt notes.txt"),
        ("print('Said: ' + open('notes.txt').read())", "notes.txt"),
        ("os.listdir('art')", "art/a.png art/b.png art/c.wav"),
        ("'''notes.txt'''\nprint('.', '..', '/', '*', '', f'{a}', f'level{n}', 'a\\0b')", ""),
    ],
)
def test_the_files_that_code_names(code, found, tmp_path):
    for name in ("art/a.png", "art/b.png", "art/c.wav", "art/.hidden", "level1.txt", "notes.txt"):
        save(name, "")
    texts = sources.texts_of(ast.parse(code))
    files = {file for text in texts for file in sources.files_named(text, tmp_path / "game.py", [tmp_path])}
    assert sorted(file.relative_to(tmp_path).as_posix() for file in files) == found.split()


def test_no_text_names_more_than_the_files_that_exist(tmp_path):
    save("game/a/b.txt", "")
    chance, folder = random.Random(1), tmp_path / "game"
    for _ in range(500):
        text = "".join(
            chance.choices(["a", "b.txt", "*", "/", "\\", "[", "?", "é", " "], k=chance.randrange(6))
        )
        found = sources.files_named(text, folder / "game.py", [folder])
        assert set(map(Path.resolve, found)) <= {folder / "a/b.txt"}, text


def test_a_library_goes_only_with_a_game_that_needs_it():
    plain = libraries.needed_libraries((), "")
    assert {"numba", "pygame", "vulkan"} <= plain and not plain & {"assimp_py", "rapier3d", "websockets"}
    assert libraries.needed_libraries({"assimp_py"}, "mass=1") - plain == {"assimp_py", "rapier3d"}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("absent.py -o out", "absent.py: no such file"),
        ("crate -o out", "'crates'"),
        ("crates -o mine", "mine is in use"),
        ("crates -o out --add absent", "--add absent"),
        ("crates -o out --module absent", "--module absent"),
        ("crates -o out --name ../up", "--name"),
        ("mine/typo.py -o out", "typo.py:1: SyntaxError"),
        ("mine/broken.py -o out", "broken.py:1: ZeroDivisionError"),
        ("mine/rooted.py -o out", "another will not have"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(words, cause, capsys):
    save("mine/typo.py", "def build(scene) pass")
    save("mine/broken.py", "def build(scene): 1 / 0")
    save("mine/rooted.py", f"def build(scene): open({__file__!r})")
    before = sorted(Path().rglob("*"))
    assert main(["pack", *words.split()]) == 1
    assert cause in capsys.readouterr().err and sorted(Path().rglob("*")) == before


def test_a_packed_game_plays_with_no_python_and_brings_its_kernels(capsys, tmp_path):
    write_game()
    assert main(["pack", "source/game.py", "-o", "packed"]) == 0
    folder = hand_over(capsys.readouterr().out)
    environment = {
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
        "MESA_SHADER_CACHE_DIR": str(locations.CACHE.parent),
        "RAYWALK_VALIDATE": os.environ["RAYWALK_VALIDATE"],
        "PATH": "",
        **dict.fromkeys(("SDL_VIDEODRIVER", "SDL_AUDIODRIVER"), "dummy"),
    }
    done = subprocess.run([folder / "game", "play"], env=environment, capture_output=True, timeout=PATIENCE)
    assert (done.stderr, done.returncode) == (b"", 0)
    assert_played(folder)
    compiled = {file.name.rpartition("-")[0] for file in tmp_path.glob("cache/raywalk/kernels/*")}
    common = {name.partition(":")[2] for name, _ in listed_kernels()}
    assert len(compiled & common) < len(common) / 4  # a later level may use one with other types
