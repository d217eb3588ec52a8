import itertools
import os
import signal
import sys
import threading
from pathlib import Path

import pytest


def pytest_addoption(parser):
    parser.addoption(
        "--quick", action="store_true", help="the first test of each file, and those marked quick"
    )
    parser.addoption("--platforms", action="store_true", help="the tests marked platforms, and no others")


def pytest_collection_modifyitems(config, items):
    """A new file is in the quick run at once, and a new test in an old one does not lengthen it."""
    chosen = {item for item in items if bool(item.get_closest_marker("platforms")) == config.option.platforms}
    if config.option.quick:
        firsts = {item.path: item for item in reversed(items)}
        chosen = {item for item in chosen if item is firsts[item.path] or item.get_closest_marker("quick")}
    config.hook.pytest_deselected(items=[item for item in items if item not in chosen])
    items[:] = [item for item in items if item in chosen]


@pytest.fixture(scope="session")
def shared():
    """The folder of reference scenes and real models."""
    folder = os.environ.get("RAYWALK_SHARED")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set RAYWALK_SHARED to the folder that holds yardstick/ and assets/")
    return Path(folder).resolve()


@pytest.fixture(scope="session", autouse=True)
def _validation_everywhere():
    """Also in the programs that tests start. Only a system that lacks the layer turns it off."""
    os.environ.setdefault("RAYWALK_VALIDATE", "1")


@pytest.fixture(scope="session", autouse=True)
def _new_images_hold_nan():
    """On a GPU they hold anything, where lavapipe would give zeros."""
    from engine.gpu.commands import Commands

    def initialize_and_spoil(self, image, initialize=Commands.initialize):
        initialize(self, image)
        self.fill(image, 0x7FFFFFFF)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Commands, "initialize", initialize_and_spoil)
        yield


@pytest.fixture(scope="session", autouse=True)
def _own_drafts(tmp_path_factory):
    """Unsaved edits stay out of the user's own folder."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(autouse=True)
def _silent_validation():
    yield
    messages = getattr(sys.modules.get("engine.gpu.instance"), "validation_messages", [])
    reported, messages[:] = list(messages), []
    assert not reported


@pytest.fixture(scope="session")
def renderer(_validation_everywhere):
    """One device for many pictures, so that each set of features is compiled once."""
    from engine.renderer.offline import OfflineRenderer

    with OfflineRenderer() as offline:
        yield offline


@pytest.fixture
def ctrl_c_in(monkeypatch):
    """Presses Ctrl-C during one call of a function, on whichever thread that runs."""

    def arrange(owner, name, call=0, presses=1):
        function, calls = getattr(owner, name), itertools.count()

        def interrupted(*args, **options):
            for _ in range(presses if next(calls) == call else 0):
                if hasattr(signal, "pthread_kill"):
                    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
                else:
                    signal.raise_signal(signal.SIGINT)
            return function(*args, **options)

        monkeypatch.setattr(owner, name, interrupted)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield arrange
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
