"""Finds the `kbench` program that belongs to this package."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

# The deepest layout is PREFIX/lib/python3.N/site-packages/kbench.
MAX_DEPTH = 5


def find_program() -> Path:
    """Prefers the one that was installed with the package, whose `bin` need not be on PATH."""
    for prefix in list(Path(__file__).resolve().parents)[:MAX_DEPTH]:
        program = prefix / "bin/kbench"
        if program.is_file() and os.access(program, os.X_OK):
            return program
    found = shutil.which("kbench")
    if not found:
        raise FileNotFoundError("the kbench program is neither beside its package nor on PATH")
    return Path(found)
