"""Runs the packer's child processes."""

import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any


def run_quietly(command: Sequence[str | Path], given: bytes = b"", **options: Any) -> tuple[int, str]:
    """Its status, and the end of what it printed."""
    with tempfile.TemporaryFile() as log:  # a pipe would stay open for as long as anything that it started
        status = subprocess.run(command, input=given, stdout=log, stderr=log, **options).returncode
        log.seek(0)
        return status, log.read().decode(errors="replace").strip()[-2000:]
