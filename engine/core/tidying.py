"""When garbage is collected, and the memory of closed scenes given back to the system."""

import contextlib
import ctypes
import gc
import sys
from collections.abc import Iterator


@contextlib.contextmanager
def loading_renderer() -> Iterator[None]:
    """For importing the renderer and numba, which make a great many lasting objects and no garbage.

    A collection that walked them would stall a frame, and those at exit would take 0.3 s.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
        from engine.core.kernels import load_compiler

        load_compiler()
        gc.freeze()
    finally:
        if was_enabled:
            gc.enable()


def free_old_scenes() -> None:
    # Scenes hold cycles, and the collector counts objects, not bytes: dozens would pile up.
    gc.collect()
    # glibc keeps what each loading thread has freed, for that thread alone.
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
