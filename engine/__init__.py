"""raywalk: a real-time path tracer that you walk around in and script from Python."""

import sys
import warnings
from typing import Any

import lazy_loader

# Names load on first use: the window opens before numba does, and rendering needs no pygame.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# One of pyrr's docstrings warns when it is compiled, which uv leaves to the first start.
warnings.filterwarnings("ignore", category=SyntaxWarning, module=r".*\bpyrr\b")


def _png_of(scene: Any) -> bytes:
    from engine.app.notebook import png_of

    return png_of(scene)


# A scene knows nothing of rendering, so it is IPython that learns to draw one.
if "IPython" in sys.modules and (_shell := sys.modules["IPython"].get_ipython()):
    _shell.display_formatter.formatters["image/png"].for_type_by_name("engine.scene.scene", "Scene", _png_of)
