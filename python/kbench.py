"""Times and checks Python kernels for kbench, which starts this file as a worker.

A kernel is a function that takes parameters as keywords and returns a callable. The callable does
the work and returns its outputs. Nothing here need be imported: see kbench-spec(5).

Requests and replies are lines of JSON on descriptor 3, as in src/worker/protocol.h. NumPy, JAX
and PyTorch are used only where the kernel has loaded them.
"""

from __future__ import annotations

import cmath
import copy
import functools
import gc
import importlib.machinery
import importlib.util
import inspect
import json
import math
import os
import random
import re
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from types import ModuleType
from typing import Any, NamedTuple

__all__ = ["main"]

_WORKER_FD = 3
_CACHE_SIZE = 8  # how many callables are cached, and how many of the reference's outputs
_MAX_GROWTH = 1 << 30  # the bytes allowed beyond twice the size after the first request
# These are the tolerances of src/worker/verify.c. Other types must match exactly.
_RTOL = {
    "bfloat16": 2e-2,
    "float16": 1e-2,
    "float32": 1e-4,
    "complex64": 1e-4,
    "float64": 1e-10,
    "complex128": 1e-10,
}
# After one of these, every later call to the device fails too.
_STICKY = re.compile(
    r"(cuda|hip).*(illegal.?(memory|address|instruction)|misaligned.?address"
    r"|launch.?(fail|time)|device-side assert)",
    re.IGNORECASE,
)


class _Failure(Exception):
    """Ends a request. `fields` go into its reply."""

    def __init__(self, status: str, error: str, **fields: bool) -> None:
        self.reply = {"status": status, "error": error, **fields}


class _Array(NamedTuple):
    """A copy of some numbers. `flat` is a list or a NumPy array."""

    shape: tuple[int, ...]
    dtype: str
    flat: Any


def _fields(value: Any) -> Any:
    """Returns a dataclass as a dict, and anything else as it is."""
    names = getattr(value, "__dataclass_fields__", None)
    return {name: getattr(value, name) for name in names} if names else value


def _copy_array(value: Any) -> _Array:
    shape, dtype = tuple(value.shape), str(value.dtype).removeprefix("torch.")
    narrow = dtype.startswith(("bfloat", "float16", "float8"))
    numpy = sys.modules.get("numpy")
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        value = value.float() if narrow else value
    if not numpy:
        return _Array(shape, dtype, value.flatten().tolist())
    return _Array(shape, dtype, numpy.asarray(value).astype("float32" if narrow else dtype).ravel())


def _copy(value: Any) -> Any:
    """Copies outputs into dicts and lists of _Array, which share no memory with `value`."""
    if hasattr(value, "shape") and hasattr(value, "dtype"):
        return _copy_array(value)
    if isinstance(value := _fields(value), Mapping):
        return {key: _copy(item) for key, item in value.items()}
    if isinstance(value, (int, float, complex)):
        return _Array((), "int" if isinstance(value, int) else "float64", [value])
    if value is None or isinstance(value, (str, bytes, bytearray)):
        return copy.copy(value)
    if not hasattr(value, "__getitem__"):
        raise TypeError(f"an output of type {type(value).__name__} cannot be checked")
    types = set(map(type, value))
    if types == {int} or types == {float}:
        return _Array((len(value),), "int" if int in types else "float64", list(value))
    return [_copy(item) for item in value]


def _rows(value: Any) -> Any:
    """Splits an array into a list of rows, so that it can be compared with a list."""
    if not isinstance(value, _Array) or not value.shape:
        return value
    count = value.shape[0]
    step = len(value.flat) // max(count, 1)
    flats = (value.flat[i * step : (i + 1) * step] for i in range(count))
    return [_Array(value.shape[1:], value.dtype, flat) for flat in flats]


def _outline(value: Any) -> str:
    if isinstance(value, _Array):
        return f"of shape {value.shape}" if value.shape else "a number"
    if isinstance(value, dict):
        return f"a dict of {list(value)}"
    return f"a list of {len(value)}" if isinstance(value, list) else f"{value!r:.60}"


def _pairs(name: str, got: Any, want: Any) -> Iterator[tuple[str, _Array, _Array]]:
    """Yields the arrays that must agree. Outputs that are laid out differently are wrong."""
    if isinstance(got, list) or isinstance(want, list):
        got, want = _rows(got), _rows(want)
    if isinstance(got, _Array) and isinstance(want, _Array) and got.shape == want.shape:
        yield name, got, want
    elif isinstance(got, dict) and isinstance(want, dict) and got.keys() == want.keys():
        for key in want:
            yield from _pairs(f"{name}[{key!r}]", got[key], want[key])
    elif isinstance(got, list) and isinstance(want, list) and len(got) == len(want):
        for i, item in enumerate(want):
            yield from _pairs(f"{name}[{i}]", got[i], item)
    elif isinstance(got, (_Array, dict, list)) or got != want:
        error = f"{name} is {_outline(got)}, but the reference's is {_outline(want)}"
        raise _Failure("wrong", error, verified=False)


def _typical(flat: Any) -> float:
    """Returns about the geometric mean of the magnitudes, which outliers cannot inflate."""
    if isinstance(flat, list):
        powers = [math.frexp(abs(x))[1] for x in flat if x and cmath.isfinite(x)]
        return float(2 ** (sum(powers) / len(powers) - 1)) if powers else 0.0
    numpy = sys.modules["numpy"]
    sizes = abs(flat[(flat != 0) & numpy.isfinite(flat)])
    return float(2 ** (numpy.frexp(sizes)[1].mean() - 1)) if len(sizes) else 0.0


def _mismatches(got: Any, want: Any, rtol: float, atol: float) -> Any:
    """Returns the indices that differ. A value that is not finite matches only itself."""
    if isinstance(got, list) and isinstance(want, list):
        return [
            i
            for i, (g, w) in enumerate(zip(got, want))
            if g != w
            and (g == g or w == w)
            and not ((rtol or atol) and cmath.isfinite(w) and abs(g - w) <= atol + rtol * abs(w))
        ]
    numpy = sys.modules["numpy"]
    got, want = numpy.asarray(got), numpy.asarray(want)
    if not (rtol or atol):
        return numpy.flatnonzero((got != want) & ((got == got) | (want == want)))
    return numpy.flatnonzero(~numpy.isclose(got, want, rtol, atol, equal_nan=True))


def _check(outputs: Any, expected: Any, request: dict[str, Any]) -> None:
    first, wrong, total = "", 0, 0
    for name, got, want in _pairs("output", outputs, expected):
        rtol = request.get("rtol", max(_RTOL.get(side.dtype, 0) for side in (got, want)))
        atol = request["atol"] if "atol" in request else rtol and rtol * _typical(want.flat)
        bad = _mismatches(got.flat, want.flat, rtol, atol)
        if len(bad) and not first:
            at = f"{name}[{bad[0]}]" if want.shape else name
            first = f"{at} is {got.flat[bad[0]]!s}, expected {want.flat[bad[0]]!s}"
        wrong += len(bad)
        total += len(want.flat)
    if wrong:
        raise _Failure("wrong", f"{first}; {wrong} of {total} elements differ", verified=False)
    if not total and not expected:
        error = "the callables return no outputs, so there is nothing to check"
        raise _Failure("run-failed", error, fatal=True)


def _wait(value: Any) -> bool:
    """Waits for the asynchronous results in `value`, and tells whether it has any."""
    if hasattr(value, "block_until_ready"):
        value.block_until_ready()
        return True
    if isinstance(value := _fields(value), Mapping):
        value = list(value.values())
    return isinstance(value, (list, tuple)) and any([_wait(item) for item in value])


def _torch_on_gpu() -> Any:
    """Returns PyTorch if it is using a GPU. It calls AMD's GPUs `cuda` too."""
    torch = sys.modules.get("torch")
    return torch if torch and torch.cuda.is_initialized() else None


@functools.cache
def _l2_flush_buffer(torch: Any) -> Any:
    device = torch.cuda.get_device_properties(torch.cuda.current_device())
    size = max(2 * getattr(device, "L2_cache_size", 0), 256 << 20)
    return torch.empty(size, dtype=torch.int8, device="cuda")


def _time_on_host(call: Callable[[], Any]) -> float:
    start = time.perf_counter_ns()
    _outputs = call()  # freed after the clock has stopped
    return max(time.perf_counter_ns() - start, 1) / 1e6


def _time_on_device(call: Callable[[], Any], torch: Any, cold: bool) -> float:
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    if cold:
        _l2_flush_buffer(torch).zero_()
    start.record()
    _outputs = call()
    end.record()
    torch.cuda.synchronize()
    return float(start.elapsed_time(end))


def _seed(problem: int) -> list[str]:
    """Seeds the random generators, and returns the libraries that were loaded."""
    seed = problem % 2**32
    random.seed(seed)
    loaded = [name for name in ("numpy", "torch") if sys.modules.get(name)]
    if "numpy" in loaded:
        sys.modules["numpy"].random.seed(seed)
    if "torch" in loaded:
        sys.modules["torch"].manual_seed(seed)
    return loaded


def _is_device_lost(error: BaseException) -> bool:
    try:
        if torch := _torch_on_gpu():
            torch.cuda.synchronize()
    except RuntimeError:
        return True
    return isinstance(error, MemoryError) or bool(_STICKY.search(str(error)))


@contextmanager
def _report_errors(status: str, prefix: str = "", fatal: bool = False) -> Iterator[None]:
    """Turns what the user's code raises into a _Failure, and logs its traceback."""
    try:
        yield
    except _Failure:
        raise
    except (Exception, SystemExit) as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_globals.get("__name__") in (__name__, "contextlib"):
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)
        cause = " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")
        restart = _is_device_lost(error)
        raise _Failure(status, prefix + cause[:500], fatal=fatal, restart=restart) from None


@functools.cache
def _import(path: str) -> ModuleType:
    path = os.path.abspath(path)
    name = os.path.splitext(os.path.basename(path))[0]
    if getattr(sys.modules.get(name), "__file__", None) == path:
        return sys.modules[name]
    while name in sys.modules:
        name += "_"
    sys.path.insert(0, os.path.dirname(path))
    loader = importlib.machinery.SourceFileLoader(name, path)
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module


def _bind(entry: dict[str, Any]) -> functools.partial[Any]:
    """Returns the entry's function, bound to the parameters that it accepts."""
    path, name = entry["binary"], entry["name"]
    with _report_errors("build-failed", f"{path}: cannot be imported: ", fatal=True):
        function = getattr(_import(path), name, None)
    if not callable(function):
        raise _Failure("build-failed", f"{path}: no function is named {name}", fatal=True)
    accepted = inspect.signature(function).parameters
    takes_all = any(each.kind is each.VAR_KEYWORD for each in accepted.values())
    params = {key: value for key, value in entry["params"].items() if takes_all or key in accepted}
    return functools.partial(function, **params)


def _start(make: Callable[[], Any], problem: int) -> tuple[Callable[[], Any], Any]:
    """Makes a callable and calls it once. Returns a callable that waits, and the outputs."""
    seeded = _seed(problem)
    call = make()
    if not callable(call):
        raise TypeError(f"the function must return a callable, not {type(call).__name__}")
    outputs = call()
    is_asynchronous = _wait(outputs)
    if torch := _torch_on_gpu():
        torch.cuda.synchronize()
    # If the kernel has only now imported a library, its inputs were not seeded, so start again.
    if any(sys.modules.get(name) and name not in seeded for name in ("numpy", "torch")):
        return _start(make, problem)

    def call_and_wait() -> Any:
        _wait(outputs := call())
        return outputs

    return call_and_wait if is_asynchronous else call, outputs


def _lru_get(cache: dict[str, Any], key: object, make: Callable[[], Any]) -> Any:
    """Gets or makes an entry of a cache that drops the least recently used."""
    text = repr(key)
    if text not in cache and len(cache) >= _CACHE_SIZE:
        del cache[next(iter(cache))]
    cache[text] = cache.pop(text) if text in cache else make()
    return cache[text]


def _resident_bytes() -> int:
    with open("/proc/self/statm", "rb") as file:
        return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")


class _Worker:
    def __init__(self) -> None:
        self.callables: dict[str, Any] = {}
        self.expected: dict[str, Any] = {}
        self.size_limit = 0

    def send(self, **message: Any) -> None:
        sys.stdout.flush()
        sys.stderr.flush()
        with open(_WORKER_FD, "wb", closefd=False) as channel:
            channel.write(json.dumps(message).encode() + b"\n")

    def reference(self, entry: dict[str, Any], problem: int) -> Any:
        self.send(stage="reference")
        with _report_errors("run-failed", "the reference failed: "):
            make = _bind(entry)
            key = problem, make.keywords
            return _lru_get(self.expected, key, lambda: _copy(_start(make, problem)[1]))

    def build(self, request: dict[str, Any]) -> Callable[[], Any]:
        self.send(stage="build")
        with _report_errors("build-failed"):
            call, outputs = _start(_bind(request["kernel"]), request["problem"])
            if "reference" in request:
                outputs = _copy(outputs)
                _check(outputs, self.reference(request["reference"], request["problem"]), request)
        return call

    def sample(self, call: Callable[[], Any], count: int, cold: bool) -> list[float]:
        torch = _torch_on_gpu()
        if cold and not torch:
            error = "`cache: cold` needs a Python kernel that uses PyTorch on a GPU"
            raise _Failure("run-failed", error, fatal=True)
        samples: list[float] = []
        collects = gc.isenabled()
        gc.disable()
        try:
            for _ in range(count):
                # This restarts the timeout. It also wakes the engine, so quick calls skip it.
                if not samples or samples[-1] > 10:
                    self.send(stage="kernel")
                samples.append(_time_on_device(call, torch, cold) if torch else _time_on_host(call))
        finally:
            if collects:
                gc.enable()
        return samples

    def launch(self, request: dict[str, Any]) -> dict[str, Any]:
        key = request["problem"], request["kernel"]
        call = _lru_get(self.callables, key, lambda: self.build(request))
        with _report_errors("run-failed"):
            samples = self.sample(call, request["samples"], request["cold"])
        verified = {"verified": True} if "reference" in request else {}
        return {"status": "ok", "samples": samples, **verified}

    def serve(self, request: dict[str, Any]) -> None:
        try:
            reply = self.launch(request)
        except _Failure as failure:
            reply = failure.reply
        size = _resident_bytes()
        self.size_limit = self.size_limit or 2 * size + _MAX_GROWTH
        if size > self.size_limit:
            reply["restart"] = True
        self.send(**reply)


def main() -> int:
    """Answers requests until kbench closes the descriptor. Returns the exit status."""
    try:
        os.set_inheritable(_WORKER_FD, False)
    except OSError:
        print("kbench.py: this is a worker, which `kbench run` starts", file=sys.stderr)
        return 2
    sys.dont_write_bytecode = True
    # What a kernel prints just before it crashes must reach the log.
    sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")  # type: ignore[union-attr]
    worker = _Worker()
    with open(_WORKER_FD, encoding="utf-8", errors="surrogateescape", closefd=False) as requests:
        for line in requests:
            worker.serve(json.loads(line))
    return 0


if __name__ == "__main__":
    sys.exit(main())
