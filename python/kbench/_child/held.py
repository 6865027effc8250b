"""Finds the arrays that a callable holds, which are the inputs of a kernel that makes its own."""

from __future__ import annotations

import gc
import sys
from collections import deque
from collections.abc import Iterator
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

from . import arrays

_MAX_OBJECTS = 20_000
_OPAQUE = (ModuleType, type, FrameType, CodeType, str, bytes, type(None))


def _global_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)


def _is_installed(function: FunctionType) -> bool:
    path = function.__code__.co_filename
    return "-packages/" in path or path.startswith(("<frozen", f"{sys.base_prefix}/lib/"))


def _members(value: Any) -> Iterator[tuple[str | None, Any]]:
    """Yields what an object refers to, with its name if it has one."""
    if isinstance(value, FunctionType):
        for name, cell in zip(value.__code__.co_freevars, value.__closure__ or ()):
            yield from ((name, item) for item in gc.get_referents(cell))
        yield None, value.__defaults__
        yield None, value.__kwdefaults__
        yield None, value.__dict__
        for name in () if _is_installed(value) else _global_names(value.__code__):
            yield name, value.__globals__.get(name)
    elif isinstance(value, dict):
        yield from ((key if isinstance(key, str) else None, item) for key, item in value.items())
    else:
        yield from ((None, item) for item in gc.get_referents(value))


def held_by(call: Any) -> dict[str, Any]:
    """Returns the arrays and numbers that `call` can reach, each under the nearest name.

    It follows closures, defaults, attributes, containers, and the globals of the user's own code.
    """
    found: dict[str, Any] = {}
    seen = {id(call): call}
    queue = deque([("array", call)])
    while queue and len(seen) < _MAX_OBJECTS:
        outer, owner = queue.popleft()
        for name, value in _members(owner):
            if id(value) in seen or isinstance(value, _OPAQUE):
                continue
            seen[id(value)] = value
            name = name or outer
            if not isinstance(value, tuple) and arrays.layout_of(value):
                found[f"{name}#{len(found)}" if name in found else name] = value
            elif not arrays.library_of(value):
                queue.append((name, value))
    return found
