"""Gives the memory of closed scenes back to the system."""

import ctypes
import gc
import sys


def free_old_scenes() -> None:
    # Scenes hold cycles, and the collector counts objects, not bytes: dozens would pile up.
    gc.collect()
    # glibc keeps what each loading thread has freed, for that thread alone.
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
