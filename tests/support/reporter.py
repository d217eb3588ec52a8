"""A plugin that tells a test outside its process what it sees."""

import json
from pathlib import Path

from desktop import wait_for

REPORTER = """
    import json, os
    from engine import Matte, Plane

    def build(scene):
        scene.add(Plane(size=100), Matte("gray"))

        @scene.on_frame
        def report(frame):
            state = [*scene.camera.position, scene.camera.rotation.y, *frame.size, "first"]
            with open("draft", "w") as file:
                json.dump(state, file)
            os.replace("draft", "state.json")
"""


def state():
    return wait_for(lambda: Path("state.json").exists()) and json.loads(Path("state.json").read_text())
