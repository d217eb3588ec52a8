import pytest
from rooms import SIZE

from engine.renderer import live as live_module
from engine.renderer.live import LiveRenderer
from engine.renderer.settings import Settings


@pytest.fixture(scope="package")
def _device(_validation_everywhere):
    with LiveRenderer(SIZE, byte_order="RGBA") as renderer:
        renderer.repeatable = True
        yield renderer


@pytest.fixture
def live(_device, monkeypatch):
    """As `render --live` draws, on a device that keeps its compiled kernels from test to test."""
    _device.resize(SIZE)
    _device.settings, _device.picture = Settings(samples=1, target_fps=None), None
    monkeypatch.setattr(live_module, "COMPILE_PATIENCE_SECONDS", None)  # so that no frame is skipped
    yield _device
    for scene in list(_device._scenes):
        _device.release(scene)
