"""Pickles a kernel and its arguments, so that a process which never runs the script can use them.

Plain pickle stores a function by its name, and a script's functions have none that can be imported.
So kernels, lambdas and the script's functions are stored by value: their code, their source, and
the globals and closure variables that they name. A tensor is stored as a View, without its values,
and whoever loads it says what it becomes. The same objects always give the same bytes, since builds
are cached by the content of what they read.
"""

from __future__ import annotations

import ast
import builtins
import collections
import functools
import importlib
import inspect
import io
import linecache
import marshal
import pickle
import sys
import textwrap
from collections.abc import Callable, Iterator
from types import CellType, CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

_MARSHAL_VERSION = 2  # later ones depend on reference counts
_JIT_OPTIONS = "version do_not_specialize do_not_specialize_on_alignment debug noinline".split()
_MAX_ATTRIBUTE_DEPTH = 4


class View(NamedTuple):
    """Everything about a tensor but its values."""

    array: str | None  # the name of its storage, if an argument has that
    dtype: str
    itemsize: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int
    storage_bytes: int
    values: Any = None  # as nested lists, for a small tensor that is no argument


def _find(module: str, qualname: str) -> Any:
    return functools.reduce(getattr, qualname.split("."), importlib.import_module(module))


def _is_importable(value: Any, named: Any) -> bool:
    """Tells whether another process finds `value` under the module and name of `named`."""
    if named.__module__ == "__main__" or named.__module__ not in sys.modules:
        return False
    try:
        return _find(named.__module__, named.__qualname__) is value
    except AttributeError:
        return False


def _is_jit(value: Any) -> bool:
    names = {kind.__name__ for kind in type(value).__mro__}
    is_wrapper = bool(names & {"JITCallable", "InterpretedFunction"})
    return is_wrapper and isinstance(getattr(value, "fn", None), FunctionType)


def _names_in_code(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in_code(constant)


def _names_in_kernel(function: FunctionType) -> set[str]:
    """Triton reads the source, whose annotations name more than the code does."""
    tree: Any = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    tree.decorator_list = []
    names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    # The interpreter looks for the language among the globals.
    language = sys.modules["triton.language"]
    languages = {name for name, value in function.__globals__.items() if value is language}
    return (names - set(function.__code__.co_varnames)) | languages


def _trim(value: Any, names: set[str], depth: int = 0) -> Any:
    """Reduces a model, a context of autograd or an object of the script's to the attributes that a
    function names. A grid often reads one number from such an object."""
    if isinstance(value, MethodType) and isinstance(value.__func__, FunctionType):
        names = names | set(_names_in_code(value.__func__.__code__))
        return functools.partial(value.__func__, _trim(value.__self__, names, depth + 1))
    kind = type(value)
    if isinstance(value, (type, tuple, int, str)) or kind.__module__ in ("builtins", "functools"):
        return value
    is_model = isinstance(value, sys.modules["torch"].nn.Module)
    if depth > _MAX_ATTRIBUTE_DEPTH or _is_importable(kind, kind) and not is_model:
        return value
    found = {name: getattr(value, name) for name in sorted(names) if hasattr(value, name)}
    return SimpleNamespace(**{name: _trim(x, names, depth + 1) for name, x in found.items()})


def _make_function(code: bytes, lines: list[str], attributes: dict[str, Any]) -> FunctionType:
    loaded = marshal.loads(code)
    if lines:
        linecache.cache[loaded.co_filename] = (0, None, lines, loaded.co_filename)
    names = {"__name__": attributes["__module__"], "__builtins__": builtins}
    function = FunctionType(loaded, names, closure=tuple(CellType() for _ in loaded.co_freevars))
    for name, value in attributes.items():
        setattr(function, name, value)
    return function


def _fill_function(function: FunctionType, state: tuple[dict[str, Any], dict[int, Any]]) -> None:
    function.__globals__.update(state[0])
    for index, value in state[1].items():
        assert function.__closure__
        function.__closure__[index].cell_contents = value


def _reduce_function(function: FunctionType, is_kernel: bool) -> Any:
    """The globals come after the function itself, since they may lead back to it."""
    code = function.__code__
    names = set(_names_in_code(code))
    read = _names_in_kernel(function) if is_kernel else names
    used = {x: function.__globals__[x] for x in sorted(read) if x in function.__globals__}
    cells = {}
    for index, cell in enumerate(function.__closure__ or ()):
        if cell != CellType():
            cells[index] = _trim(cell.cell_contents, names)
    copied = ["__module__", "__name__", "__qualname__", "__defaults__", "__kwdefaults__"]
    attributes = {x: getattr(function, x) for x in copied + ["__annotations__"] * is_kernel}
    lines = linecache.getlines(code.co_filename) if is_kernel else []
    made_from = marshal.dumps(code, _MARSHAL_VERSION), lines, attributes
    state = {name: _trim(value, names) for name, value in used.items()}, cells
    return _make_function, made_from, state, None, None, _fill_function


def _make_jit(kind: Any, function: FunctionType, options: dict[str, Any]) -> Any:
    return (kind or importlib.import_module("triton").jit)(function, **options)


def _same(value: Any) -> Any:
    return value


def _make_namedtuple(name: str, fields: tuple[str, ...]) -> Any:
    return collections.namedtuple(name, fields)


class _Pickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO, view_of: Callable[[Any], View]) -> None:
        super().__init__(file, protocol=4)
        self._view_of = view_of
        self.kernels: list[FunctionType] = []  # those that it has stored by value

    def persistent_id(self, value: Any) -> Any:
        is_tensor = isinstance(value, sys.modules["torch"].Tensor)
        return tuple(self._view_of(value)) if is_tensor else None

    def _reduce_jit(self, jit: Any) -> Any:
        function, kind = jit.fn, type(jit)
        if function.__module__.startswith("triton.") and _is_importable(jit, function):
            return _find, (function.__module__, function.__qualname__)
        self.kernels.append(function)
        if kind.__name__ == "InterpretedFunction":
            return _make_jit, (None, function, jit.kwargs)
        options = {name: getattr(jit, name) for name in _JIT_OPTIONS if hasattr(jit, name)}
        if getattr(jit, "_repr", None):
            options["repr"] = jit._repr
        return _make_jit, (kind, function, options)

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType):
            return importlib.import_module, (value.__name__,)
        if isinstance(value, FunctionType):
            is_kernel = value in self.kernels
            by_name = not is_kernel and _is_importable(value, value)
            return NotImplemented if by_name else _reduce_function(value, is_kernel)
        if _is_jit(value):
            return self._reduce_jit(value)
        if type(value).__name__ == "_lru_cache_wrapper" and not _is_importable(value, value):
            return _same, (value.__wrapped__,)
        if isinstance(value, type) and value.__module__ == "__main__":
            if issubclass(value, tuple) and hasattr(value, "_fields"):
                return _make_namedtuple, (value.__name__, value._fields)
            raise pickle.PicklingError(f"move the class {value.__name__} into a module")
        return NotImplemented


def dumps(value: Any, view_of: Callable[[Any], View]) -> bytes:
    file = io.BytesIO()
    _Pickler(file, view_of).dump(value)
    return file.getvalue()


def describe(value: Any, view_of: Callable[[Any], View]) -> tuple[bytes, str]:
    """Returns the pickle of a kernel, and its source with that of the functions that it calls."""
    file = io.BytesIO()
    pickler = _Pickler(file, view_of)
    pickler.dump(value)
    return file.getvalue(), "\n".join(map(inspect.getsource, dict.fromkeys(pickler.kernels)))


def loads(data: bytes, make_tensor: Callable[[View], Any]) -> Any:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, view: Any) -> Any:
            return make_tensor(View(*view))

    return Unpickler(io.BytesIO(data)).load()
