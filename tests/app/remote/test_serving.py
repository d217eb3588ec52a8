"""`--serve` as its users meet it. Every connection here is to a server that the test has started."""

import http.client
import io
import json
import textwrap
from urllib.parse import urlsplit

import numpy as np
import PIL.Image
import psutil
import pytest
from desktop import PATIENCE, wait_for
from selenium.webdriver import ActionChains, Keys
from served import canvas_of, chromium, resize, sees, served
from websockets import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from engine.app.remote.sender import FRAMES_IN_FLIGHT, HEADER
from engine.cli import main

CONFIG = """
    [window]
    overlay = false
    size = [160, 120]
    [render]
    denoise = false
    [[scenes]]
    name = "green"
    file = "room.py"
    key = "g"
    options = { sky = "lime" }
"""
ROOM = """
    import json, os
    from pathlib import Path
    from engine import Box, Material

    def build(scene, sky="blue"):
        scene.sky, scene.tone_map, scene.camera.position = sky, False, (0, 0, 6)
        box = scene.add(Box(), Material("red", unlit=True))
        pressed = []

        @scene.on_frame
        def report(frame):
            pressed.extend(key for key in "jm" if frame.keys.pressed(key))
            box.rotation.y += "n" in frame.keys
            camera = scene.camera
            state = {"z": camera.position.z, "yaw": camera.rotation.y, "w": "w" in frame.keys}
            state["pressed"] = pressed
            Path("state.part").write_text(json.dumps(state))
            os.replace("state.part", "state.json")
"""


class Server:
    def __init__(self, folder, address):
        self.folder, self.address, parts = folder, address, urlsplit(address)
        self.host, self.port, self.secret = parts.netloc, parts.port, parts.fragment

    def state(self):
        file = self.folder / "state.json"
        wait_for(file.exists)
        return json.loads(file.read_text())

    def connect(self, secret=None, origin=""):
        address = f"ws://{self.host}/stream?{self.secret if secret is None else secret}"
        return connect(address, origin=f"http://{self.host}" if origin == "" else origin, proxy=None)

    def get(self, path, **headers):
        connection = http.client.HTTPConnection(self.host)
        connection.request("GET", path, headers=headers)
        with connection.getresponse() as response:
            return response.status, response.read().decode()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    (folder / "config.toml").write_text(textwrap.dedent(CONFIG))
    (folder / "first.py").write_text(textwrap.dedent(ROOM))
    (folder / "room.py").write_text(textwrap.dedent(ROOM))
    with served(folder, "first.py") as address:
        yield Server(folder, address)


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


def key(socket, name, down=True):
    socket.send(json.dumps({"type": "key", "down": down, "place": name, "label": ""}))


def frames(socket, timeout=PATIENCE):
    """Pictures as the page would hold them, each with its format. It acknowledges none."""
    canvas = None
    while True:
        if isinstance(packet := socket.recv(timeout), bytes):
            left, top, *size = HEADER.unpack_from(packet)
            image = PIL.Image.open(io.BytesIO(packet[HEADER.size :]))
            canvas = canvas if canvas and list(canvas.size) == size else PIL.Image.new("RGB", size)
            canvas.paste(image, (left, top))
            yield image.format, np.asarray(canvas)


def test_at_rest_the_picture_is_the_window_s_own(server):
    def until(wanted):
        for kind, pixels in stream:
            socket.send('{"type": "ack"}')
            if wanted(kind, pixels):
                return

    with server.connect() as socket:
        stream = frames(socket)
        socket.send('{"type": "size", "size": [200, 150]}')
        until(lambda _, pixels: pixels[0, -1, 2] > 200)  # the sky
        key(socket, "b")  # the raster view is finished after one frame
        until(lambda kind, _: kind == "PNG")
        key(socket, "f12")
        shot = server.folder / "screenshots" / "first-raster-0001.png"
        wait_for(lambda: shot.exists() and shot.stat().st_size)
        expected = np.asarray(PIL.Image.open(shot))
        assert expected.shape == (150, 200, 3) and expected.std() > 10
        until(lambda _, pixels: np.array_equal(pixels, expected))  # once the notices have gone
        key(socket, "b"), key(socket, "b")


def test_a_slow_viewer_misses_frames_and_a_lost_one_lets_go_of_its_keys(server):
    with server.connect() as socket:
        key(socket, "n")  # turns the box in every frame
        stream = frames(socket)
        for _ in range(FRAMES_IN_FLIGHT):
            next(stream)
        with pytest.raises(TimeoutError):
            next(frames(socket, timeout=1))
        key(socket, "w")
        wait_for(lambda: server.state()["w"])
    wait_for(lambda: not server.state()["w"])
    with server.connect() as socket:
        key(socket, "home")
        wait_for(lambda: server.state()["z"] == 6)


def test_only_the_page_is_public_and_only_on_loopback(server):
    listening = {
        connection.laddr.ip
        for child in psutil.Process().children()
        for connection in child.net_connections()
        if connection.status == "LISTEN" and connection.laddr.port == server.port
    }
    status, page = server.get("/")
    assert listening == {"127.0.0.1"} and status == 200 and server.secret not in page
    assert server.get("/config.toml")[0] == server.get("/../first.py")[0] == 404
    assert server.get("/", Host="example.test")[0] == 403


@pytest.mark.parametrize(
    "mistake", [{"secret": ""}, {"secret": "wrong"}, {"origin": "http://example.test"}, {"origin": None}]
)
def test_without_the_secret_or_from_another_origin_there_is_no_connection(server, mistake):
    with pytest.raises(InvalidStatus, match="403"), server.connect(**mistake):
        pass


@pytest.mark.parametrize(
    "message",
    [
        "not JSON",
        '{"type": "drop", "file": "room.py"}',
        '{"type": "size", "size": [8000, 8000]}',
        '{"type": "size", "size": [0, 10]}',
        '{"type": "wheel", "steps": 1, "by": NaN}',
        '{"type": "move", "at": [1e99, 0], "by": [0, 0], "buttons": [false, false, false]}',
        json.dumps({"type": "text", "text": "x" * 5000}),
    ],
    ids=lambda message: message[:40],
)
def test_a_bad_message_ends_its_connection_and_nothing_else(server, message):
    with server.connect() as socket, pytest.raises(ConnectionClosed, match=r"1008|1009"):
        socket.send(message)
        list(frames(socket))
    assert server.get("/")[0] == 200


def test_a_port_that_is_taken_is_explained(server, capsys):
    assert main(["cornell", "--serve", str(server.port)]) == 1
    assert "--serve 0" in capsys.readouterr().err


def banner(browser):
    return browser.find_element("css selector", "[role=status]").text


def click(browser, x, y):
    actions = ActionChains(browser, duration=0)
    actions.w3c_actions.pointer_action.move_to_location(x, y).click()
    actions.perform()


def press(browser, *keys):
    ActionChains(browser).send_keys(*keys).perform()


def test_a_browser_without_the_secret_or_on_another_origin_gets_nothing(server, browser):
    for secret, complaint in (("", "whole address"), ("wrong", "No connection")):
        browser.get(f"http://{server.host}/#{secret}")
        wait_for(lambda complaint=complaint: complaint in banner(browser))
        press(browser, "j")
        assert not canvas_of(browser).any()
    browser.get(f"http://localhost:{server.port}/nothing")  # another origin, and with no policy of its own
    trying = """
        const socket = new WebSocket(arguments[0]), done = arguments[1];
        socket.onopen = () => done("opened");
        socket.onclose = () => done("refused");
    """
    assert browser.execute_async_script(trying, f"ws://{server.host}/stream?{server.secret}") == "refused"
    with server.connect() as socket:
        key(socket, "m")
        assert wait_for(lambda: server.state()["pressed"]) == ["m"]


def test_a_browser_walks_looks_switches_scene_and_edits_a_material(server, browser):
    def is_locked():
        return browser.execute_script("return document.pointerLockElement !== null")

    resize(browser, 600, 420)
    browser.get(server.address)
    sees(browser, (0, 0, 255), at=(599, 0))
    ActionChains(browser).key_down("w").perform()
    wait_for(lambda: server.state()["z"] < 5.9)
    ActionChains(browser).key_up("w").perform()
    click(browser, 300, 100)
    press(browser, Keys.TAB)
    wait_for(is_locked)
    for _ in range(3):
        ActionChains(browser, duration=0).move_by_offset(20, 0).perform()
    wait_for(lambda: server.state()["yaw"] < -2)
    press(browser, Keys.ESCAPE)
    wait_for(lambda: not is_locked())
    press(browser, Keys.ESCAPE, "g")  # one Esc too many does not end the server
    sees(browser, (0, 255, 0), at=(599, 0))

    press(browser, Keys.F3)
    sees(browser, (255, 0, 0), at=(150, 210))
    click(browser, 150, 210)
    wait_for(lambda: canvas_of(browser)[:, 300:, 0].min() < 30 and find_swatch(browser))
    row, drag = find_swatch(browser), ActionChains(browser, duration=0)
    drag.w3c_actions.pointer_action.move_to_location(450, row + 25)  # Metallic, by half of its range
    drag.click_and_hold().move_by_offset(50, 0).move_by_offset(40, 0).release().perform()
    click(browser, 540, row)
    press(browser, "yellow", Keys.ENTER)
    sees(browser, (255, 255, 0), at=(150, 210))
    ActionChains(browser).key_down(Keys.CONTROL).send_keys("s").key_up(Keys.CONTROL).perform()
    saved = server.folder / "room-tuned.py"
    wait_for(lambda: saved.exists() and "material.color = (1, 1, 0)" in saved.read_text())
    assert "material.metallic = 0.5" in saved.read_text()

    browser.refresh()
    sees(browser, (255, 255, 0), at=(150, 210))
    with server.connect():
        wait_for(lambda: "somewhere else" in banner(browser))
    click(browser, 20, 20)
    resize(browser, 640, 400)
    wait_for(lambda: canvas_of(browser).shape == (400, 640, 3))
    assert browser.title == "green - raywalk"

    closing = "const send = WebSocket.prototype.send; WebSocket.prototype.send = function () {"
    browser.execute_script(closing + "WebSocket.prototype.send = send; this.close(); }")  # the line drops
    resize(browser, 620, 400)
    wait_for(lambda: canvas_of(browser).shape == (400, 620, 3))


def find_swatch(browser):
    """The row of the inspector that shows a red colour."""
    red = np.flatnonzero(np.abs(canvas_of(browser)[:, 425].astype(int) - (255, 0, 0)).max(axis=1) < 40)
    return int(red.mean()) if len(red) else None
