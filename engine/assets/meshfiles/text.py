"""Finds the lines, keywords and numbers of a text model. No library does this both exactly and quickly."""

import codecs
import re

import numpy as np

from engine.assets.source import brief
from engine.core.errors import RaywalkError
from engine.core.kernels import inlined, kernel, spread

NEWLINE, SPACE, HASH, PLUS, MINUS, POINT, SLASH, ZERO, NINE = b"\n #+-./09"
D, E = b"de"
LOWER_CASE = 32
NAN, INF = (int.from_bytes(word) for word in (b"nan", b"inf"))
POWERS_OF_TEN = 10.0 ** np.arange(301)


def plain_text(data: bytes) -> bytes:
    """With one kind of line end, and without the marks that Windows and DOS put around text."""
    data = data.rstrip(b"\0\x1a")
    if b"\0" in data:
        raise RaywalkError("it is not plain text; if it is UTF-16, save it as UTF-8")
    if not data.isascii():
        data = data.replace(codecs.BOM_UTF8, b"")  # joined files have one each
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def decoded(data: bytes) -> str:
    """Bytes that are not UTF-8 survive, so that names still match."""
    return data.decode("utf-8", "surrogateescape")


def printable(name: str) -> str:
    return name.encode(errors="replace").decode()


def join_continued(text: bytes) -> bytes:
    """Joins a line that ends in a backslash to the next. The joint, a CR, still counts in line numbers."""

    def joint(found: re.Match[bytes]) -> bytes:
        line = text[max(found.start() - 1000, 0) : found.start()].rpartition(b"\n")[2]
        return found[0] if b"#" in line else b"\r"  # a remark may end with the name of a Windows folder

    return re.sub(rb"\\[ \t]*\n", joint, text) if b"\\" in text else text


class Lines:
    """The lines of `plain_text`. `words` counts each one's words, up to any remark after a '#'."""

    def __init__(self, text: bytes, first_number: int = 1) -> None:
        self._text, self._first_number = text if text.endswith(b"\n") else text + b"\n", first_number
        self._data = np.frombuffer(self._text, np.uint8)
        self._starts = np.concatenate([[0], np.flatnonzero(self._data == NEWLINE) + 1])
        count = len(self._starts) - 1
        self._keywords, self.words = np.empty(count, np.int64), np.empty(count, np.int64)
        spread(_survey, 0, count, self._data, self._starts, self._keywords, self.words)

    def starting(self, *keywords: str) -> np.ndarray:
        """Which lines start with one of `keywords`, in any letter case. Only seven letters count."""
        codes = (int.from_bytes(keyword[:7].encode()) for keyword in keywords)
        return np.logical_or.reduce([self._keywords == code for code in codes])

    def statement(self, line: int) -> tuple[str, str]:
        """A line's keyword in lower case, and the rest of it."""
        keyword, rest, *_ = *self._line(line).split(None, 1), b"", b""
        return decoded(keyword).lower(), decoded(rest.strip())

    def numbers(self, lines: np.ndarray, skip: int = 1, slots: int = 1) -> np.ndarray:
        """A row for each word of `lines` after their first `skip`, with `slots` numbers parted by slashes."""
        firsts = np.concatenate([[0], np.cumsum(self.words[lines] - skip)])
        values = np.zeros((firsts[-1], slots))
        for bad in spread(_parse, 0, len(lines), self._data, self._starts[lines], skip, firsts, values):
            if bad >= 0:
                has_comma = b"," in self._line(lines[bad])
                problem = "has a comma; write numbers as 0.5" if has_comma else "holds more than numbers"
                raise self.error(lines[bad], problem)
        return values

    def table(self, lines: np.ndarray, least: int, most: int) -> np.ndarray:
        """The numbers after each line's keyword, in `least` to `most` columns. NaN fills a short row."""
        values, counts = self.numbers(lines)[:, 0], self.words[lines] - 1
        if (counts < least).any():
            raise self.error(lines[(counts < least).argmax()], f"is cut short: it needs {least} numbers")
        width = counts.max(initial=least)
        if width > most:
            raise self.error(lines[counts.argmax()], f"has more than {most} numbers")
        if len(values) == width * len(lines):
            return values.reshape(-1, width)
        table = np.full((len(lines), width), np.nan)
        table[np.arange(width) < counts[:, None]] = values
        return table

    def start_of(self, line: int) -> int:
        return int(self._starts[line])

    def error(self, line: int, problem: str) -> RaywalkError:
        number = self._first_number + line + self._text.count(b"\r", 0, self._starts[line])
        return RaywalkError(f"line {number:,}, {brief(decoded(self._line(line)[:200]).strip())}, {problem}")

    def _line(self, line: int) -> bytes:
        return self._text[self._starts[line] : self._starts[line + 1]]


@inlined
def _next_word(data: np.ndarray, at: int) -> tuple[int, int]:
    """Where the line's next word starts and stops. It is empty if there is none."""
    while data[at] <= SPACE and data[at] != NEWLINE:
        at += 1
    stop = at
    while data[stop] > SPACE:
        if data[stop] == HASH and not (stop > at and _is_windows_nan(data, stop)):
            break
        stop += 1
    return at, stop


@inlined
def _is_windows_nan(data: np.ndarray, at: int) -> bool:
    """Whether this is the '#' of 1.#QNAN, 1.#IND or 1.#INF."""
    return data[at] == HASH and data[at - 1] == POINT and NINE < data[at + 1] < D


@kernel
def _survey(
    low: int, high: int, data: np.ndarray, starts: np.ndarray, keywords: np.ndarray, words: np.ndarray
) -> None:
    for line in range(low, high):
        at, stop = _next_word(data, starts[line])
        keywords[line], count = _code(data, at, min(stop, at + 7)), 0
        while stop > at:
            count += 1
            at, stop = _next_word(data, stop)
        words[line] = count


@inlined
def _code(data: np.ndarray, at: int, stop: int) -> int:
    code = 0
    for place in range(at, stop):
        code = code * 256 + (data[place] | LOWER_CASE)
    return code


@inlined
def _number(data: np.ndarray, at: int, stop: int) -> tuple[float, int]:
    """The number that starts at `at`, and where it ends: at -1 if it is none."""
    sign = -1.0 if data[at] == MINUS else 1.0
    if data[at] == MINUS or data[at] == PLUS:
        at += 1
    digits, mantissa, exponent, has_point = 0, 0, 0, False
    while ZERO <= data[at] <= NINE or (data[at] == POINT and not has_point):
        if data[at] == POINT:
            has_point = True
        elif mantissa < 10**17:
            digits, mantissa, exponent = digits + 1, mantissa * 10 + (data[at] - ZERO), exponent - has_point
        else:
            exponent += not has_point
        at += 1
    if not digits:
        word = _code(data, at, min(stop, at + 3))
        return np.nan, stop if word in (NAN, INF) else -1
    if _is_windows_nan(data, at):
        return np.nan, stop
    if D <= data[at] | LOWER_CASE <= E:  # Fortran writes a D
        direction, power = -1 if data[at + 1] == MINUS else 1, 0
        at += 2 if data[at + 1] == MINUS or data[at + 1] == PLUS else 1
        if not ZERO <= data[at] <= NINE:
            return np.nan, -1
        while ZERO <= data[at] <= NINE:
            power, at = min(power * 10 + (data[at] - ZERO), 9999), at + 1
        exponent += direction * power
    scale = POWERS_OF_TEN[min(abs(exponent), len(POWERS_OF_TEN) - 1)]
    return sign * (mantissa / scale if exponent < 0 else mantissa * scale), at


@kernel
def _parse(
    low: int, high: int, data: np.ndarray, starts: np.ndarray, skip: int, firsts: np.ndarray, out: np.ndarray
) -> int:
    """Returns the first line that holds something else than numbers, or -1."""
    for line in range(low, high):
        stop = starts[line]
        for row in range(firsts[line] - skip, firsts[line + 1]):
            at, stop = _next_word(data, stop)
            slot = 0
            while at < stop and row >= firsts[line]:
                if data[at] == SLASH and out.shape[1] > 1:
                    at, slot = at + 1, slot + 1
                    continue
                value, at = _number(data, at, stop)
                if at < 0 or slot >= out.shape[1] or (at < stop and (data[at] != SLASH or out.shape[1] == 1)):
                    return line
                out[row, slot] = value
    return -1
