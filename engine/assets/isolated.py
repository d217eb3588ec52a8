"""Calls a function in a child process, where a native library that crashes or hangs harms nothing."""

import faulthandler
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from typing import Any

from engine.core.errors import RaywalkError

BASE_SECONDS, SECONDS_PER_MEGABYTE = 30, 2
BASE_MEMORY, MEMORY_PER_BYTE = 2 << 30, 100

_START = "import sys; sys.path[:] = sys.argv[1:]; from engine.assets.isolated import serve; serve()"
_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",  # more would only slow the start and count against the memory limit
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",  # a third of assimp's time otherwise goes to page faults
}


def call_isolated[Result](function: Callable[..., Result], *args: Any, size: int) -> Result:
    """Returns `function(*args)`. `size`, the input's bytes, sets how much time and memory it may take."""
    seconds = BASE_SECONDS + SECONDS_PER_MEGABYTE * size / 1e6
    memory = BASE_MEMORY + MEMORY_PER_BYTE * size
    request = pickle.dumps((function, args, memory, seconds), pickle.HIGHEST_PROTOCOL)
    package_folder = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    with tempfile.TemporaryFile() as answer:  # a pipe would take a large model in thousands of small reads
        try:
            child = subprocess.run(
                [sys.executable, "-c", _START, *map(str, sys.path), package_folder],
                input=request,
                stdout=answer,
                stderr=subprocess.DEVNULL,
                timeout=seconds,
                env=os.environ | _ENVIRONMENT,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except subprocess.TimeoutExpired:
            raise RaywalkError(
                f"its reader did not finish in {seconds:.0f} s; it is probably damaged"
            ) from None
        if child.returncode or not answer.seek(0, os.SEEK_END):
            raise RaywalkError(f"its reader crashed (status {child.returncode}); it is probably damaged")
        answer.seek(0)
        result, problem = pickle.load(answer)
    if problem is not None:
        raise RaywalkError(problem)
    return result


def serve() -> None:
    """The child's side: one request on standard input, one answer on standard output."""
    answer = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # native libraries print
    outcome: tuple[Any, str | None]
    try:
        function, args, memory, seconds = pickle.load(sys.stdin.buffer)
        faulthandler.dump_traceback_later(seconds + 1, exit=True, file=2)  # the parent may have quit by then
        _limit_resources(memory)
        outcome = function(*args), None
    except MemoryError:
        outcome = None, "it declares far more data than it holds, or memory ran out"
    except Exception as error:
        outcome = None, " ".join(str(error).split()) or type(error).__name__
    pickle.dump(outcome, answer, pickle.HIGHEST_PROTOCOL)
    answer.close()
    os._exit(0)  # freeing a large model piece by piece takes long


def _limit_resources(memory: int) -> None:
    if sys.platform == "linux":
        import resource

        for kind, limit in ((resource.RLIMIT_DATA, memory), (resource.RLIMIT_CORE, 0)):
            soft, hard = resource.getrlimit(kind)
            resource.setrlimit(kind, (limit if soft == resource.RLIM_INFINITY else min(limit, soft), hard))
