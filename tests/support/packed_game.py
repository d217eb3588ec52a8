"""A small game that uses what a frozen program tends to lose, and a way to see whether it has worked."""

import json
import shutil
from pathlib import Path

import PIL.Image
from desktop import save
from exchange_files import collada

GAME = """
    import sys
    import engine
    from lib.rules import LAST_LEVEL

    def build(scene):
        scene.load("art/" + "wall.obj")
        scene.camera.position = (0.2, 0.2, 1)

        @scene.on_frame
        def wait(frame):
            if sys.argv[1:] == ["play"]:
                scene.open(f"level{LAST_LEVEL}.py")

    if __name__ == "__main__":
        engine.run(build, game=True, size=(96, 64))
"""
LEVEL = """
    import json, sys
    from pathlib import Path
    from engine import Box

    def build(scene):
        scene.load("art/wall.obj")
        scene.load("art/far.obj")
        scene.load("art/wing.dae", position=(0, 0, 99))  # its reader runs in a child process
        falls = sys.platform != "win32"  # Rapier needs a DLL that Wine 8 lacks
        box = scene.add(Box(), position=(9, 0, 0), mass=1) if falls else scene.add(Box(), position=(9, -1, 0))

        @scene.on_frame
        def report(frame):
            if box.position.y < -0.1:
                hits = [scene.raycast((0.2, 0.2, z), (0, 0, -1)).distance for z in (1, -1)]
                story = Path(__file__).with_name("story.txt").read_text()
                Path("score.json").write_text(json.dumps([sys.frozen, story, hits]))
                scene.quit()
"""
USED = [
    *("art/far.obj", "art/paint.png", "art/wall.mtl", "art/wall.obj", "art/wing.dae", "game.py", "level2.py"),
    *("lib/rules.py", "story.txt"),
]


def write_game():
    """Into the folder "source"."""
    Path("source").mkdir()
    triangle = "v 0 0 {0}\nv 1 0 {0}\nv 0 1 {0}\nvt 0 0\nf 1/1 2/1 3/1\n"
    files = {
        "game.py": GAME,
        "level2.py": LEVEL,
        "lib/rules.py": "LAST_LEVEL = 2",
        "art/wall.obj": "mtllib wall.mtl\nusemtl paint\n" + triangle.format(0),
        "art/wall.mtl": "newmtl paint\nmap_Kd paint.png",
        "art/far.obj": triangle.format(-4),
        "art/wing.dae": collada(),
        "story.txt": "Once",
        "art/unused.obj": triangle.format(0),
        "diary.txt": "private",
    }
    for name, text in files.items():
        save(f"source/{name}", text)
    PIL.Image.new("RGB", (2, 2), "red").save("source/art/paint.png")


def hand_over(listing):
    """Moves the folder "packed" to "a friend's", and leaves nothing of the source."""
    assert [line.split()[1].replace("\\", "/") for line in listing.splitlines()[:-1]] == [
        f"files/source/{name}" for name in USED
    ]
    shutil.rmtree("source")
    folder = Path("packed").rename("a friend's").absolute()
    names = {file.name for file in folder.rglob("*")}
    assert "wall.obj" in names and not names & {"diary.txt", "unused.obj", "OpenImageIO", "pxr", "websockets"}
    assert sum(file.lstat().st_size for file in folder.rglob("*")) < 250e6
    return folder


def assert_played(folder):
    assert json.loads((folder / "files/score.json").read_text()) == [True, "Once", [1, 3]]
