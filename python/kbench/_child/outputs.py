"""Takes apart what a function returns: arrays, in any nesting of dicts, lists and dataclasses."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from . import arrays
from .arrays import Layout

_MAX_OUTPUTS = 64  # more arrays than this are joined into one of each type


class ShapeMismatch(Exception):
    """A result is not laid out as the reference's is."""


class _Leaf(NamedTuple):
    name: str
    layout: Layout


def _plain(value: Any) -> Any:
    """Returns a dataclass as a dict, a sparse tensor as a dense one, and all else as it is."""
    if arrays.library_of(value) == "torch":
        return value if str(value.layout) == "torch.strided" else value.to_dense()
    names = getattr(value, "__dataclass_fields__", None)
    return {name: getattr(value, name) for name in names} if names else value


def leaves(value: Any) -> Iterator[Any]:
    """Yields everything in a result that is not a container. A list of numbers is one leaf."""
    value = _plain(value)
    if isinstance(value, Mapping):
        value = list(value.values())
    elif not isinstance(value, (list, tuple)) or arrays.layout_of(value):
        yield value
        return
    for item in value:
        yield from leaves(item)


def _outline(value: Any) -> str:
    layout = value.layout if isinstance(value, _Leaf) else arrays.layout_of(value)
    if layout:
        return f"of shape {layout.shape}" if layout.shape else "a number"
    if isinstance(value, Mapping):
        return f"a dict of {list(value)}"
    return f"a list of {len(value)}" if isinstance(value, (list, tuple)) else f"{value!r:.60}"


def _parts(value: Any, shape: tuple[int, ...]) -> list[Any] | None:
    """Returns arrays that in turn hold the elements of `value`, or None if its shape differs."""
    layout = arrays.layout_of(value)
    if layout:
        return [value] if layout.shape == shape else None
    if not isinstance(value, (list, tuple)) or not shape or len(value) != shape[0]:
        return None
    rows = [_parts(row, shape[1:]) for row in value]
    return (
        None if any(row is None for row in rows) else [part for row in rows for part in row or ()]
    )


def slices(parts: list[Any], memory: memoryview, dtype: str) -> Iterator[tuple[Layout, memoryview]]:
    """Yields the layout of each part of an output, and its share of the output's memory."""
    start = 0
    for part in parts:
        layout = arrays.layout_of(part)
        assert layout
        end = start + layout.size * arrays.itemsize(dtype)
        yield layout, memory[start:end]
        start = end


def store_parts(parts: list[Any], memory: memoryview, whole: Layout) -> None:
    for part, (layout, share) in zip(parts, slices(parts, memory, whole.dtype)):
        arrays.store(part, share, whole.dtype, whole.order if layout.shape == whole.shape else ())


def snapshot_parts(parts: list[Any], whole: Layout) -> bytearray:
    copy = bytearray(whole.nbytes)
    store_parts(parts, memoryview(copy), whole)
    return copy


class Template:
    """The structure of the reference's result, which every other result must have too."""

    def __init__(self, named: Mapping[str, Any]) -> None:
        self._leaves: list[_Leaf] = []
        self.strided: set[str] = set()  # the outputs that the reference does not give in C's order
        self._trees = {name: self._split(name, value) for name, value in named.items()}
        self.layouts: dict[str, Layout] = {}
        for leaf in self._leaves:
            name = self._output_name(leaf)
            layout = leaf.layout.in_c_order()
            if name != leaf.name:
                before = self.layouts[name].size if name in self.layouts else 0
                layout = layout._replace(shape=(before + layout.size,), order=(0,))
            if layout.size:
                self.layouts[name] = layout

    @property
    def names(self) -> list[str]:
        return list(self._trees)

    def _output_name(self, leaf: _Leaf) -> str:
        return f"output({leaf.layout.dtype})" if len(self._leaves) > _MAX_OUTPUTS else leaf.name

    def _split(self, name: str, value: Any) -> Any:
        value = _plain(value)
        layout = arrays.layout_of(value)
        is_mixed = isinstance(value, (list, tuple)) and len(set(map(type, value))) > 1
        if layout and not is_mixed:
            self._leaves.append(_Leaf(name, layout))
            if arrays.is_strided(value):
                self.strided |= {name, f"output({layout.dtype})"}
            return self._leaves[-1]
        if isinstance(value, Mapping):
            return {key: self._split(f"{name}[{key!r}]", item) for key, item in value.items()}
        if value is None or isinstance(value, (str, bytes, bytearray, int)):
            return copy.copy(value)
        if arrays.library_of(value):
            raise TypeError(f"{name} has the type {value.dtype}, which cannot be checked")
        if not hasattr(value, "__getitem__"):
            raise TypeError(f"{name} is a {type(value).__name__}, which cannot be checked")
        return [self._split(f"{name}[{i}]", item) for i, item in enumerate(value)]

    def gather(self, named: Mapping[str, Any]) -> dict[str, list[Any]]:
        """Returns, for each output in `named`, the arrays that hold its elements."""
        found: dict[str, list[Any]] = {}
        for name, value in named.items():
            self._gather(name, self._trees[name], value, found)
        return {name: parts for name, parts in found.items() if name in self.layouts}

    def _gather(self, name: str, tree: Any, value: Any, found: dict[str, list[Any]]) -> None:
        value = _plain(value)
        if isinstance(tree, _Leaf):
            parts = _parts(value, tree.layout.shape)
            matches = parts is not None
            found.setdefault(self._output_name(tree), []).extend(parts or ())
        elif isinstance(tree, dict):
            matches = isinstance(value, Mapping) and value.keys() == tree.keys()
            for key in tree if matches else ():
                self._gather(f"{name}[{key!r}]", tree[key], value[key], found)
        elif isinstance(tree, list):
            is_sequence = hasattr(value, "__getitem__") and not isinstance(value, (Mapping, str))
            matches = is_sequence and getattr(value, "ndim", 1) > 0 and len(value) == len(tree)
            for i, item in enumerate(tree if matches else ()):
                self._gather(f"{name}[{i}]", item, value[i], found)
        else:
            matches = not arrays.library_of(value) and value == tree
        if not matches:
            raise ShapeMismatch(
                f"{name} is {_outline(value)}, but the reference's is {_outline(tree)}"
            )


def by_name(result: Any, names: list[str], keeps_keys: bool = False) -> dict[str, Any]:
    """Names the outputs in a result: a dict, a tuple in order, the one output, or None."""
    result = _plain(result)
    if result is None:
        return {}
    if isinstance(result, Mapping):
        if names == ["output"] and len(result) == 1 and not keeps_keys:
            return {"output": next(iter(result.values()))}
        return dict(result)
    if len(names) == 1:
        return {names[0]: result}
    if isinstance(result, (list, tuple)) and len(result) == len(names):
        return dict(zip(names, result))
    raise ShapeMismatch(f"it returns {_outline(result)}, but the outputs are {', '.join(names)}")
