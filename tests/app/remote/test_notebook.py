"""A real kernel runs the cells, and the test stands where the notebook's page would."""

import base64
import io

import numpy as np
import PIL.Image
import pytest
from desktop import PATIENCE
from jupyter_client.manager import start_new_kernel

import engine
from engine.app.remote.sender import HEADER
from engine.core.locations import DATA

FIRST_CELL = f"""
import sys; sys.path.insert(0, {str(DATA)!r})
import engine, time
scene = engine.Scene()
scene.sky, scene.tone_map, scene.camera.position = "blue", False, (0, 0, 3)
box = scene.add(engine.Box(), engine.Material("red", unlit=True))
scene
"""


def shows(data, color):
    pixels = np.asarray(PIL.Image.open(io.BytesIO(data)), int)
    return np.abs(pixels[len(pixels) // 2, pixels.shape[1] // 2] - color).max() < 8


class Notebook:
    def __init__(self, client):
        self.client, self.view = client, None

    def messages(self, kind):
        while True:
            message = self.client.get_iopub_msg(timeout=PATIENCE)
            assert message["msg_type"] != "error", "\n".join(message["content"]["traceback"])
            if message["msg_type"] == kind:
                yield message

    def run(self, code, kind="execute_result"):
        self.client.execute(code)
        return next(self.messages(kind))["content"]["data"]

    def send(self, message):
        data = {"method": "custom", "content": {"id": "page", "message": message}}
        self.client.shell_channel.send(
            self.client.session.msg("comm_msg", {"comm_id": self.view, "data": data})
        )

    def sees(self, color):
        for message in self.messages("comm_msg"):
            if message["buffers"]:
                self.send({"type": "ack"})
                if shows(message["buffers"][0][HEADER.size :], color):
                    return


@pytest.fixture
def notebook(tmp_path):
    manager, client = start_new_kernel(kernel_name="python3", cwd=tmp_path)
    yield Notebook(client)
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def test_a_scene_is_a_picture_and_a_live_view_follows_other_cells(notebook, tmp_path):
    assert shows(base64.b64decode(notebook.run(FIRST_CELL)["image/png"]), (255, 0, 0))
    shown = notebook.run("view = engine.show(scene, size=(320, 240))", "display_data")
    notebook.view = shown["application/vnd.jupyter.widget-view+json"]["model_id"]
    notebook.send("attach")
    notebook.sees((255, 0, 0))
    notebook.client.execute("box.material.color = 'lime'")
    notebook.sees((0, 255, 0))
    notebook.client.execute(
        "import os; time.sleep(1); box.material.color = 'white'\n"
        "while not os.path.exists('seen'): time.sleep(0.05)"
    )
    notebook.sees((255, 255, 255))
    (tmp_path / "seen").touch()
    again = "engine.show(scene).close(); view.widget.ending"
    assert "closed" in notebook.run(again)["text/plain"]


def test_outside_a_notebook_it_says_what_to_use():
    with pytest.raises(engine.RaywalkError, match=r"engine\.run"):
        engine.show(engine.Scene())
