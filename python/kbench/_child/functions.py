"""Loads the user's functions, and gives each the keywords that it names."""

from __future__ import annotations

import functools
import importlib.machinery
import importlib.util
import inspect
import os
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from . import settings
from .outputs import ShapeMismatch


class Failure(Exception):
    """Ends a request. `kind` is "build", "run", "wrong", or "fatal" if no config is to blame."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


@contextmanager
def blame(kind: str, prefix: str = "") -> Iterator[None]:
    """Turns what the user's code raises into a Failure, and logs its traceback."""
    try:
        yield
    except Failure:
        raise
    except ShapeMismatch as error:
        raise Failure(kind if prefix else "wrong", f"{prefix}{error}") from None
    except (Exception, SystemExit) as error:
        frames = error.__traceback__
        while frames and frames.tb_next and _is_ours(frames.tb_frame.f_globals):
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)
        cause = " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")
        raise Failure(kind, prefix + cause[:500]) from None


def _is_ours(names: dict[str, Any]) -> bool:
    return names.get("__package__") == __package__ or names.get("__name__") == "contextlib"


@functools.cache
def import_file(path: str) -> tuple[ModuleType, settings.Settings]:
    """Returns the module, and the settings that its import leaves."""
    path = os.path.abspath(path)
    name = os.path.splitext(os.path.basename(path))[0]
    if getattr(sys.modules.get(name), "__file__", None) == path:
        return sys.modules[name], settings.capture()
    while name in sys.modules:
        name += "_"
    sys.path.insert(0, os.path.dirname(path))
    loader = importlib.machinery.SourceFileLoader(name, path)
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    settings.apply({})
    settings.seed(0)
    with blame("fatal", f"{path}: cannot be imported: "):
        loader.exec_module(module)
    return module, settings.capture()


def keywords_for(function: Any, offered: Mapping[str, Any]) -> dict[str, Any]:
    """Returns those of the offered keywords that a function names, or all if it has **kwargs."""
    accepted = inspect.signature(function).parameters
    takes_all = any(each.kind is each.VAR_KEYWORD for each in accepted.values())
    return {key: value for key, value in offered.items() if takes_all or key in accepted}


class Function:
    """A function that a spec names, with the parameters of a point."""

    def __init__(self, entry: Mapping[str, Any]) -> None:
        path, self.name = entry["file"], entry["name"]
        self.params: dict[str, Any] = entry["params"]
        self._module, self._settings = import_file(path)
        self.function: Any = getattr(self._module, self.name, None)
        if not callable(self.function):
            raise Failure("fatal", f"{path}: no function is named {self.name}")
        self.names = list(inspect.signature(self.function).parameters)

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        """Calls it under the settings of its file, and leaves the settings that it makes."""
        settings.apply(self._settings)
        offered = keywords_for(self.function, {**self.params, **keywords})
        for name in self.names[: len(args)]:
            offered.pop(name, None)
        result = self.function(*args, **offered)
        settings.follow_environment(self._settings)
        return result

    def array_library(self) -> str:
        """Tells whether it expects the arrays of "numpy" or of "torch"."""
        hints = str(list(getattr(self.function, "__annotations__", {}).values()))
        if "Tensor" in hints or "ndarray" in hints.lower():
            return "torch" if "Tensor" in hints else "numpy"
        names = getattr(getattr(self.function, "__code__", None), "co_names", ())
        everything = vars(self._module)
        if "from_numpy" in names:
            return "numpy"
        for values in [everything.get(name, name) for name in names], everything.values():
            modules = [each for each in values if isinstance(each, (ModuleType, str))]
            used = {getattr(each, "__name__", each).partition(".")[0] for each in modules}
            if used & {"numpy", "torch"}:
                return "numpy" if "numpy" in used else "torch"
        return "numpy"
