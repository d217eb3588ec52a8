"""The error type for a user's mistakes, and spelling help for messages."""

import difflib
from collections.abc import Iterable


class RaywalkError(Exception):
    """A problem that the user can mend. Its message names the cause and needs no traceback."""


class DeviceFault(RaywalkError):
    """The device was lost, or memory ran out. A new renderer may well succeed."""


class OutOfDeviceMemory(DeviceFault):
    """Something smaller may well fit."""


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """Text to append to a message: the closest known name, if one is close."""
    by_lower_case = {name.lower(): name for name in known}
    close = difflib.get_close_matches(wrong.lower(), by_lower_case, n=1)
    return f"; did you mean {by_lower_case[close[0]]!r}?" if close else ""
