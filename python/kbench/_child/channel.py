"""The connection to the worker: lines of JSON on descriptor 3, and shared memory on descriptor 4.

src/backends/python/child.h has the other end.
"""

from __future__ import annotations

import json
import mmap
import os
import sys
from collections.abc import Iterator
from typing import Any

_SOCKET, _MEMORY = 3, 4
_regions: dict[int, memoryview] = {}


def requests() -> Iterator[dict[str, Any]]:
    os.set_inheritable(_SOCKET, False)
    os.set_inheritable(_MEMORY, False)
    # The worker learns of our end when the socket closes, so no fork may keep it open.
    os.register_at_fork(after_in_child=lambda: os.dup2(os.open(os.devnull, os.O_RDWR), _SOCKET))
    with open(_SOCKET, encoding="utf-8", errors="surrogateescape", closefd=False) as lines:
        yield from map(json.loads, lines)


def send(**message: Any) -> None:
    sys.stdout.flush()
    sys.stderr.flush()
    with open(_SOCKET, "wb", closefd=False) as socket:
        socket.write(json.dumps(message).encode() + b"\n")


def report_stage(stage: str) -> None:
    """Says whose code is about to run, which also restarts the timeout."""
    send(stage=stage)


def region(offset: int, size: int) -> memoryview:
    """Returns a part of the shared memory. No offset is ever used for a second region."""
    if offset not in _regions:
        _regions[offset] = memoryview(mmap.mmap(_MEMORY, size, offset=offset))
    return _regions[offset]


def forget_region(offset: int) -> None:
    _regions.pop(offset, None)
