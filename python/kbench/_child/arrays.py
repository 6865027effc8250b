"""Moves the arrays of each library to and from plain memory.

An array here is a library's array, a number, or a flat list or tuple of numbers. Types have the
names that a spec uses, and "c64" and "c128" for complex numbers.
"""

from __future__ import annotations

import array
import importlib
import math
import sys
from typing import Any, NamedTuple

# Each type has its name in NumPy and PyTorch, its bytes, and its code in the module `array`.
_TYPES = {
    "bool": ("bool", 1, "B"),
    "i8": ("int8", 1, "b"),
    "i16": ("int16", 2, "h"),
    "i32": ("int32", 4, "i"),
    "i64": ("int64", 8, "q"),
    "u8": ("uint8", 1, "B"),
    "u16": ("uint16", 2, "H"),
    "u32": ("uint32", 4, "I"),
    "u64": ("uint64", 8, "Q"),
    "f8e4m3": ("float8_e4m3fn", 1, ""),
    "f8e5m2": ("float8_e5m2", 1, ""),
    "f16": ("float16", 2, ""),
    "bf16": ("bfloat16", 2, ""),
    "f32": ("float32", 4, "f"),
    "f64": ("float64", 8, "d"),
    "c64": ("complex64", 8, ""),
    "c128": ("complex128", 16, ""),
}
_BY_LIBRARY_NAME = {row[0]: dtype for dtype, row in _TYPES.items()}
# NumPy has no such types, so it gets them as f32. Each has this many bits of exponent.
_NOT_IN_NUMPY = {"bf16": 8, "f8e4m3": 4, "f8e5m2": 5}
_NUMBERS = {bool: "bool", int: "i64", float: "f64", complex: "c128"}
_CLASSES = (("torch", "Tensor"), ("jax", "Array"), ("cupy", "ndarray"), ("warp", "array"))


class Layout(NamedTuple):
    """Everything about an array but its values."""

    library: str  # "python" for numbers and lists
    dtype: str
    shape: tuple[int, ...]
    order: tuple[int, ...]  # the axes, from the slowest in memory to the fastest
    native: Any = None  # the library's own object for the type, if it is known
    device: Any = None  # None for the host's memory

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * itemsize(self.dtype)

    def in_c_order(self) -> Layout:
        return self._replace(order=tuple(range(len(self.shape))))


def itemsize(dtype: str) -> int:
    return _TYPES[dtype][1]


def is_float(dtype: str) -> bool:
    return dtype[0] in "fc" or dtype == "bf16"


def real_type(dtype: str) -> str:
    """The worker sees a complex number as two real ones."""
    return {"c64": "f32", "c128": "f64"}.get(dtype, dtype)


def _numpy() -> Any:
    return importlib.import_module("numpy")


def library_of(value: Any) -> str | None:
    """Returns None for anything that is not a library's array."""
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(value, (numpy.ndarray, numpy.generic)):
        return "numpy"
    for library, name in _CLASSES:
        if isinstance(value, getattr(sys.modules.get(library), name, ())):
            return library
    return "numba" if hasattr(type(value), "copy_to_host") else None


def _layout_of_numbers(value: Any) -> Layout | None:
    is_list = isinstance(value, (list, tuple))
    items = value if is_list else [value]
    kinds = set(map(type, items))
    if not kinds or not kinds <= _NUMBERS.keys():
        return None
    if kinds == {int} and not -(2**63) <= min(items) <= max(items) < 2**63:
        return None
    dtype = [dtype for kind, dtype in _NUMBERS.items() if kind in kinds][-1]
    return Layout("python", dtype, (len(items),) if is_list else (), (0,) if is_list else ())


def layout_of(value: Any) -> Layout | None:
    """Returns None for anything that is not a dense array of a type that kbench knows."""
    library = library_of(value)
    if not library:
        return _layout_of_numbers(value)
    if library == "warp":
        host = layout_of(value.numpy())
        return host and host._replace(library=library, device=value.device)
    if library == "torch" and (str(value.layout) != "torch.strided" or value.is_meta):
        return None
    dtype = _BY_LIBRARY_NAME.get(str(value.dtype).removeprefix("torch."))
    if not dtype or library == "jax" and value.is_deleted():
        return None
    shape = tuple(value.shape)
    strides = value.stride() if library == "torch" else getattr(value, "strides", None)
    order = tuple(range(len(shape)))
    if strides and all(strides):
        order = tuple(sorted(order, key=lambda axis: -abs(strides[axis])))
    device = None
    if library == "jax":
        device = value.sharding
    elif library == "torch" and value.device.type != "cpu":
        device = value.device
    elif library in ("cupy", "numba"):
        device = "cuda"
    return Layout(library, dtype, shape, order, value.dtype, device)


def root_of(value: Any) -> Any:
    """Returns the array that owns the memory of a view."""
    library = library_of(value)
    while library:
        base = getattr(value, "_base" if library == "torch" else "base", None)
        if library_of(base) != library:
            break
        value = base
    return value


def is_strided(value: Any) -> bool:
    """Tells whether an array's elements are known not to follow each other in C's order."""
    library = library_of(value)
    if library == "torch":
        return not value.is_contiguous()
    return library in ("numpy", "cupy") and not value.flags.c_contiguous


def address_of(value: Any) -> int:
    """Returns where an array starts in memory, or 0 if that is not known."""
    library = library_of(value)
    if library == "torch":
        return int(value.data_ptr())
    return int(value.__array_interface__["data"][0]) if library == "numpy" else 0


def _small_float_values(dtype: str) -> Any:
    """Returns the values of the codes 0 to 127 of an 8-bit float."""
    numpy = _numpy()
    bits = 7 - _NOT_IN_NUMPY[dtype]
    exponent, fraction = numpy.divmod(numpy.arange(128), 1 << bits)
    bias = (64 >> bits) - 1
    values = ((exponent > 0) + fraction / (1 << bits)) * 2.0 ** (numpy.maximum(exponent, 1) - bias)
    if dtype == "f8e5m2":
        values[124:] = math.inf, math.nan, math.nan, math.nan
    else:
        values[127] = math.nan
    return values.astype("float32")


def _decode(memory: memoryview, dtype: str) -> Any:
    """Returns as f32 the numbers of a type that NumPy lacks."""
    numpy = _numpy()
    if dtype == "bf16":
        return (numpy.frombuffer(memory, "uint16").astype("uint32") << 16).view("float32")
    values = _small_float_values(dtype)
    return numpy.concatenate([values, -values])[numpy.frombuffer(memory, "uint8")]


def _encode(flat: Any, dtype: str) -> Any:
    """Returns the bits of a type that NumPy lacks. It rounds to the nearest, and ties to even."""
    numpy = _numpy()
    flat = flat.astype("float32")
    if dtype == "bf16":
        bits = flat.view("uint32")
        rounded = bits + (0x7FFF + (bits >> 16 & 1))
        return (numpy.where(numpy.isnan(flat), bits | 0x400000, rounded) >> 16).astype("uint16")
    values = _small_float_values(dtype)
    values = values[~numpy.isnan(values)]
    middles = (values[:-1] + values[1:]) / 2
    below, above = (numpy.searchsorted(middles, abs(flat), side) for side in ("left", "right"))
    codes = numpy.where(below % 2, above, below)
    codes = numpy.where(numpy.isinf(flat), len(values) - 1, codes)
    return (numpy.where(numpy.isnan(flat), 127, codes) | numpy.signbit(flat) << 7).astype("uint8")


def _to_numpy(value: Any) -> Any:
    method = {"cupy": "get", "numba": "copy_to_host", "warp": "numpy"}.get(library_of(value) or "")
    return getattr(value, method)() if method else _numpy().asarray(value)


def torch_type(dtype: str) -> Any:
    return getattr(importlib.import_module("torch"), _TYPES[dtype][0])


def _torch_view(memory: memoryview, dtype: str) -> Any:
    return importlib.import_module("torch").frombuffer(memory, dtype=torch_type(dtype))


def _store_numbers(items: Any, memory: memoryview, dtype: str) -> None:
    if dtype == "c128":
        items = [part for item in items for part in (item.real, item.imag)]
    elif not is_float(dtype):
        if any(item % 1 for item in items):
            raise ValueError(f"its numbers are not whole, as those of {dtype} are")
        items = map(int, items)
    memory[:] = array.array(_TYPES[dtype][2] or "d", items).tobytes()


def store(value: Any, memory: memoryview, dtype: str, order: tuple[int, ...] = ()) -> None:
    """Writes an array into `memory` as that type, with its axes in `order` or else as in C."""
    library = library_of(value)
    if not memory.nbytes:
        return
    if library == "torch":
        value = value.detach().permute(order) if order else value.detach()
        if value.is_floating_point() and not is_float(dtype):
            value = value.round()
        _torch_view(memory, dtype).view(value.shape).copy_(value)
    elif not library and (_TYPES[dtype][2] or dtype == "c128"):
        _store_numbers(value if isinstance(value, (list, tuple)) else [value], memory, dtype)
    else:
        numpy = _numpy()
        value = _to_numpy(value).transpose(order or None) if order else _to_numpy(value)
        if value.dtype.kind == "f" and not is_float(dtype):
            value = numpy.rint(value)
        if dtype in _NOT_IN_NUMPY and str(value.dtype) == _TYPES[dtype][0]:
            memory[:] = value.tobytes()
        elif dtype in _NOT_IN_NUMPY:
            memory[:] = _encode(value.ravel(), dtype).tobytes()
        else:
            with numpy.errstate(all="ignore"):
                numpy.frombuffer(memory, _TYPES[dtype][0]).reshape(value.shape)[...] = value


def snapshot(value: Any, layout: Layout) -> bytearray:
    """Returns a copy of an array's bytes."""
    copy = bytearray(layout.nbytes)
    store(value, memoryview(copy), layout.dtype, layout.order)
    return copy


def is_view(layout: Layout) -> bool:
    """Tells whether `load` gives an array that shares the memory, and not a copy."""
    if layout.library == "numpy":
        return layout.native is not None or layout.dtype not in _NOT_IN_NUMPY
    return layout.library == "torch" and layout.device is None


def arrange(flat: Any, layout: Layout) -> Any:
    """Gives the elements of a flat array the layout's shape and order."""
    arranged = flat.reshape([layout.shape[axis] for axis in layout.order])
    axes = [layout.order.index(axis) for axis in range(len(layout.shape))]
    return arranged.permute(axes) if layout.library == "torch" else arranged.transpose(axes)


def load(memory: memoryview, layout: Layout) -> Any:
    """Makes an array with that layout from the bytes that `store` wrote."""
    library, dtype = layout.library, layout.dtype
    if library == "torch":
        view = _torch_view(memory, dtype)
        return arrange(view.to(layout.device) if layout.device else view, layout)
    if library == "python":
        items: list[Any] = array.array(_TYPES[dtype][2] or "d", bytes(memory)).tolist()
        if dtype == "c128":
            items = list(map(complex, items[::2], items[1::2]))
        if dtype == "bool":
            items = list(map(bool, items))
        return items if layout.shape else items[0]
    if layout.native is None and dtype in _NOT_IN_NUMPY:
        return arrange(_decode(memory, dtype), layout)
    native = _TYPES[dtype][0] if layout.native is None else layout.native
    host = arrange(_numpy().frombuffer(memory, native), layout)
    if library == "jax":
        return sys.modules["jax"].device_put(host.copy(), layout.device).block_until_ready()
    if library == "cupy":
        return sys.modules["cupy"].array(host)
    if library == "numba":
        return sys.modules["numba.cuda"].to_device(host)
    return sys.modules["warp"].array(host, device=layout.device) if library == "warp" else host


def is_writable(value: Any) -> bool:
    library = library_of(value)
    if library == "numpy":
        return bool(value.flags.writeable) and isinstance(value, _numpy().ndarray)
    if library == "torch":
        return all(stride or size == 1 for stride, size in zip(value.stride(), value.shape))
    return library != "jax" if library else isinstance(value, list)


def overwrite(value: Any, memory: memoryview, layout: Layout) -> None:
    """Gives a writable array, which has that layout, the values in `memory`."""
    if not layout.size:
        return
    host = layout._replace(device=None)
    if layout.library == "torch":
        with sys.modules["torch"].inference_mode(value.is_inference()):
            value.detach().copy_(load(memory, host))
    elif layout.library in ("numpy", "python"):
        value[... if layout.library == "numpy" else slice(None)] = load(memory, host)
    elif layout.library == "cupy":
        value[...] = load(memory, layout)
    else:
        assign = value.assign if layout.library == "warp" else value.copy_to_device
        assign(load(memory, host._replace(library="numpy")))
