"""A user's names, in any script, as parts of file names and of commands."""

import os
import re
import shlex
import unicodedata
from pathlib import Path

from engine.core.errors import RaywalkError

JOINERS = "\u200c\u200d"  # invisible, and part of ordinary Persian and Indic spelling


def is_part_of_a_word(character: str) -> bool:
    """Many scripts need more than `\\w`: combining vowels, joiners, and punctuation between syllables."""
    if character.isascii():
        return character.isalnum() or character in "_-"
    return character in JOINERS or unicodedata.category(character)[0] in "LMNP"


def folded(name: str) -> str:
    """Equal for names that differ only in case, or in how their accents are encoded."""
    return unicodedata.normalize("NFKC", name).casefold()


def plain_stem(name: str) -> str:
    """Short enough for a file's name, at four bytes a character."""
    return "-".join("".join(c if is_part_of_a_word(c) else " " for c in Path(name).stem).split())[:56]


def join_for_shell(words: list[str], windows: bool = os.name == "nt") -> str:
    """Refuses a word that no quoting keeps as text."""
    for word in words:
        # cmd and PowerShell each act on some of these inside double quotes, the only kind that they share.
        if not re.sub(f"[{JOINERS}]", "", word).isprintable() or (
            windows and re.search('["%!$`\u201c-\u201e]|\\\\$', word)
        ):
            raise RaywalkError(f"{word!r} has a character that cannot be put in a command safely; rename it")
    if not windows:
        return shlex.join(words)
    return " ".join(word if re.fullmatch(r"[\w:\\/-][\w.:\\/-]*", word) else f'"{word}"' for word in words)
