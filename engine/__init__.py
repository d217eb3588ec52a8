"""raywalk: a real-time path tracer that you walk around in and script from Python."""

# Names load on first use: the window opens before numba does, and rendering needs no pygame.
import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
