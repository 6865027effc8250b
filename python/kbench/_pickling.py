"""Carries functions to another process, even those of a notebook's cell.

`pickle` stores a function by its name, which another process can look up only if the function is at
the top of a module. Here any other function is stored by value: its code, its closure and the
globals that it names. So is a class. What a decorator made of a definition, such as a Triton
kernel, often cannot be pickled at all, so that is defined again from its source.

The package may need only the standard library, which is why this is not left to cloudpickle.
"""

from __future__ import annotations

import abc
import ast
import contextlib
import dis
import enum
import importlib
import inspect
import io
import linecache
import marshal
import pickle
import sys
from collections.abc import Iterator, Mapping
from types import CellType, CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

from ._child import settings
from ._command import InputError

Namespace = dict[str, Any]

FUNCTION_ATTRIBUTES = """
    __name__ __qualname__ __module__ __doc__ __defaults__ __kwdefaults__ __annotations__
""".split()
# A new class makes these for itself.
CLASS_ATTRIBUTES_LEFT_OUT = ("__dict__", "__weakref__", "_abc_impl")
MOST_DECORATORS = 16


def _is_importable(value: Any) -> bool:
    module = sys.modules.get(getattr(value, "__module__", None) or "")
    if not module or module.__name__ == "__main__" or not getattr(module, "__spec__", None):
        return False
    found: Any = module
    for name in value.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is value


def _global_names(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield instruction.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)


def _attribute_names(code: CodeType) -> set[str]:
    inner = (_attribute_names(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)


def _used_globals(code: CodeType, names: Namespace) -> Namespace:
    return {name: names[name] for name in _global_names(code) if name in names}


def _used_submodules(code: CodeType, used: Namespace) -> list[ModuleType]:
    """After `import a.b`, the code names only `a`, and that does not import `b`."""
    found = [value for value in used.values() if isinstance(value, ModuleType)]
    attributes = sorted(_attribute_names(code))
    for module in found:
        below = (sys.modules.get(f"{module.__name__}.{name}") for name in attributes)
        found += [each for each in below if each and each not in found]
    return found


def _inner_function(value: Any) -> FunctionType | None:
    """Returns the function below all the decorators that made `value`, if it has any."""
    inner = value
    for _ in range(MOST_DECORATORS):
        attributes = getattr(inner, "__dict__", {})
        below = attributes.get("__wrapped__", attributes.get("fn"))
        if below is None:
            break
        inner = below
    return inner if inner is not value and isinstance(inner, FunctionType) else None


def _parse_definition(function: FunctionType) -> ast.Module | None:
    """Returns the definition with its decorators, if it has any and is at the top of its file."""
    code = function.__code__
    lines = linecache.getlines(code.co_filename, function.__globals__)[code.co_firstlineno - 1 :]
    if not lines or not lines[0].startswith("@"):
        return None
    return ast.parse("\n" * (code.co_firstlineno - 1) + "".join(inspect.getblock(lines)))


def _define(code: CodeType, name: str, names: Namespace, used: Namespace, _: Any) -> Any:
    names.update(used)
    exec(code, names)
    return names[name]


def _new_function(code: CodeType, names: Namespace, closure: Any) -> FunctionType:
    return FunctionType(code, names, closure=closure)


def _fill_function(function: FunctionType, state: tuple[Namespace, Namespace, Any]) -> None:
    function.__globals__.update(state[0])
    _fill(function, state[1])


def _new_cell() -> CellType:
    return CellType()


def _fill(target: Any, attributes: Namespace) -> None:
    for name, value in attributes.items():
        setattr(target, name, value)


def _proxy(items: Namespace) -> Mapping[str, Any]:
    return MappingProxyType(items)


def _new_class(kind: type, name: str, bases: tuple[type, ...], slots: Any) -> Any:
    return kind(name, bases, {} if slots is None else {"__slots__": slots})


def _new_enum(base: Any, name: str, members: Namespace) -> Any:
    return base(name, members)


def _reduce_class(value: type) -> Any:
    if isinstance(value, enum.EnumMeta):
        members = {name: each.value for name, each in vars(value)["_member_map_"].items()}
        return _new_enum, (value.__bases__[-1], value.__name__, members)
    attributes = {
        name: each
        for name, each in vars(value).items()
        if name not in CLASS_ATTRIBUTES_LEFT_OUT and not inspect.ismemberdescriptor(each)
    }
    slots = attributes.pop("__slots__", None)
    arguments = (type(value), value.__name__, value.__bases__, slots)
    return _new_class, arguments, attributes, None, None, _fill


def _reduce_dataclass_marker(value: Any) -> Any:
    """`dataclasses` tells its markers by their identity."""
    module = sys.modules["dataclasses"]
    name = next((name for name, each in vars(module).items() if each is value), None)
    return (getattr, (module, name)) if name else NotImplemented


class _Pickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self.sources: dict[str, list[str]] = {}
        self._namespaces: dict[int, Namespace] = {}

    def _namespace_of(self, function: FunctionType) -> Namespace:
        """Functions that share their globals here share them there too."""
        path, names = function.__code__.co_filename, function.__globals__
        self.sources[path] = linecache.getlines(path, names)
        own: Namespace = {key: names[key] for key in ("__name__", "__package__") if key in names}
        return self._namespaces.setdefault(id(names), own)

    def _reduce_function(self, function: FunctionType) -> Any:
        code = function.__code__
        used = _used_globals(code, function.__globals__)
        attributes = {name: getattr(function, name) for name in FUNCTION_ATTRIBUTES}
        state = (used, {**attributes, **vars(function)}, _used_submodules(code, used))
        arguments = (code, self._namespace_of(function), function.__closure__)
        return _new_function, arguments, state, None, None, _fill_function

    def _reduce_decorated(self, value: Any) -> Any:
        function = _inner_function(value)
        if not function or function.__globals__.get(function.__name__) is not value:
            return None
        name, names = function.__name__, function.__globals__
        if names.get("__name__") != "__main__" and names.get("__spec__"):
            return getattr, (sys.modules[names["__name__"]], name)
        definition = _parse_definition(function)
        if not definition:
            return None
        code = compile(definition, function.__code__.co_filename, "exec", dont_inherit=True)
        used = _used_globals(code, names)
        used.pop(name, None)
        namespace = self._namespace_of(function)
        return _define, (code, name, namespace, used, _used_submodules(code, used))

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType):
            return importlib.import_module, (value.__name__,)
        if isinstance(value, CodeType):
            return marshal.loads, (marshal.dumps(value),)
        if isinstance(value, CellType):
            with contextlib.suppress(ValueError):
                return _new_cell, (), {"cell_contents": value.cell_contents}, None, None, _fill
            return _new_cell, ()
        if isinstance(value, MappingProxyType):
            return _proxy, (dict(value),)
        if isinstance(value, (staticmethod, classmethod)):
            return type(value), (value.__func__,)
        if isinstance(value, property):
            return property, (value.fget, value.fset, value.fdel)
        if type(value).__module__ == "dataclasses":
            return _reduce_dataclass_marker(value)
        if isinstance(value, type):
            is_local = value.__module__ == "__main__" or "<locals>" in value.__qualname__
            is_plain = type(value) in (type, abc.ABCMeta) or isinstance(value, enum.EnumMeta)
            return _reduce_class(value) if is_local and is_plain else NotImplemented
        if isinstance(value, FunctionType) and _is_importable(value):
            return NotImplemented
        if reduced := self._reduce_decorated(value):
            return reduced
        return self._reduce_function(value) if isinstance(value, FunctionType) else NotImplemented


def dumps(functions: Mapping[str, Any]) -> bytes:
    """Returns the functions, with the settings of the libraries that they are to run under."""
    file = io.BytesIO()
    pickler = _Pickler(file)
    try:
        pickler.dump(dict(functions))
    except (pickle.PicklingError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(
            f"the functions refer to something that cannot be sent to a worker ({error}): make it"
            " inside the function, or import it from a module"
        ) from None
    return pickle.dumps((pickler.sources, settings.capture_libraries())) + file.getvalue()


def load(path: str) -> Namespace:
    with open(path, "rb") as file:
        sources, libraries = pickle.load(file)
        # Tracebacks, and compilers such as Triton's, read a function's source from here.
        for name, lines in sources.items():
            linecache.cache[name] = (len("".join(lines)), None, lines, name)
        functions: Namespace = pickle.load(file)
    settings.apply_libraries(libraries)
    return functions
