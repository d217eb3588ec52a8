import pytest
from rooms import SIZE

from engine.renderer.live import LiveRenderer
from engine.renderer.settings import Settings


@pytest.fixture(scope="package")
def _device(_validation_everywhere):
    with LiveRenderer(SIZE, byte_order="RGBA") as renderer:
        renderer.repeatable = True
        yield renderer


@pytest.fixture
def live(_device):
    """As `render --live` draws, on a device that keeps its compiled kernels from test to test."""
    _device.resize(SIZE)
    _device.settings = Settings(samples=1, target_fps=None)
    return _device


@pytest.fixture(params=["full", "frugal"])
def tier(request, live):
    """The denoiser is frugal on a CPU that has a frame rate to hold. So small a picture is never scaled."""
    live.settings.target_fps = 60 if request.param == "frugal" else None
    return request.param
