"""Turns an exception from a user's code into one message: file, line, cause, and only their own frames."""

import contextlib
import linecache
import os
import sysconfig
import traceback
from collections.abc import Iterator
from pathlib import Path

from engine.core.errors import RaywalkError
from engine.core.locations import DATA, PACKAGE, PACKED

MAX_FRAMES = 8
_LIBRARIES = (
    PACKAGE,
    *(Path(sysconfig.get_path(kind)).resolve() for kind in ("stdlib", "purelib", "platlib")),
)


class EndlessLoop(BaseException):
    """Raised inside a callback that does not return. An `except Exception` in its loop must not catch it."""


MISTAKES = (Exception, SystemExit, EndlessLoop)


def is_users_file(file: str) -> bool:
    path = Path(file).resolve()
    if path.is_relative_to(DATA / "scenes"):
        return True
    if PACKED and not path.exists():  # libraries are in the program itself
        return False
    return path.suffix.lower() == ".py" and not any(path.is_relative_to(folder) for folder in _LIBRARIES)


def short_path(file: str | Path) -> str:
    """Relative to the working folder, where it is inside that."""
    return str(file).removeprefix(os.getcwd() + os.sep)


def explain(error: BaseException, source: Path | None = None) -> str:
    """The first line is "file:line: cause". `source` is named when no line of the user's is to blame."""
    places = [
        (frame.f_code.co_filename, line, frame.f_code.co_name)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if is_users_file(frame.f_code.co_filename)
    ]
    cause = str(error) if isinstance(error, RaywalkError) else f"{type(error).__name__}: {error}".rstrip(": ")
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        places.append((error.filename, error.lineno, ""))
        cause = f"{type(error).__name__}: {error.msg}"
    if not places:
        if not isinstance(error, RaywalkError) and (ours := traceback.extract_tb(error.__traceback__)):
            cause += f" (raised at {Path(ours[-1].filename).name}:{ours[-1].lineno})"  # for a bug report
        return cause if source is None or source.name in cause else f"{short_path(source)}: {cause}"
    lines = [f"{short_path(places[-1][0])}:{places[-1][1]}: {cause}"]
    for file, line, function in places[-MAX_FRAMES:]:
        linecache.checkcache(file)
        lines.append(f'  File "{short_path(file)}", line {line}' + (f", in {function}" if function else ""))
        lines.append(f"    {linecache.getline(file, line).strip()}")
    return "\n".join(lines)


@contextlib.contextmanager
def blaming(source: Path, *only: type[Exception]) -> Iterator[None]:
    """Whatever goes wrong in the user's code or file comes out as a RaywalkError that explains it."""
    kinds: tuple[type[BaseException], ...] = only or MISTAKES
    try:
        yield
    except kinds as error:
        raise RaywalkError(explain(error, source)) from error
