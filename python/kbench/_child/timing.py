"""Times calls. On a GPU a time holds neither Python's time to launch nor the launch's latency.

A GPU's stream is first given something to wait for. While it waits, the flush, the start event, the
calls and the stop event are all queued, so the device then runs them back to back.
"""

from __future__ import annotations

import ctypes
import functools
import gc
import glob
import math
import sys
import time
from collections.abc import Callable, Iterable
from typing import Any

from . import arrays, outputs, settings

Call = Callable[[], Any]

_GPU_FLUSH_BYTES = 512 << 20  # twice the largest last-level cache of a GPU
# A check empties the host's caches, and the next call then takes many times as long to queue.
_MIN_HOLD_SECONDS = 1e-3
# A call that takes the host longer than this is doing work there, and the rest of that work counts.
_MAX_HOLD_SECONDS_A_CALL = 1e-3
_JAX_CALLS = 16  # JAX lets 32 computations wait at once
_JAX_MAX_PRODUCTS = 64


def wait(result: Any) -> None:
    for leaf in outputs.leaves(result):
        if hasattr(leaf, "block_until_ready"):
            leaf.block_until_ready()


@functools.cache
def _host_flush_buffer() -> bytes:
    sizes = [32 << 20]
    for path in glob.glob("/sys/devices/system/cpu/cpu0/cache/index*/size"):
        with open(path) as file:
            sizes.append(int(file.read().strip().removesuffix("K")) << 10)
    return b"\1" * (2 * max(sizes))


class Driver:
    """CUDA's driver or HIP's runtime, as the kernel's library has loaded it."""

    def __init__(self, path: str) -> None:
        self._library = ctypes.CDLL(path)
        self._is_hip = "amdhip" in path
        self._flush_buffer = ctypes.c_void_p()
        self._sleep = ctypes.cast(ctypes.CDLL(None).usleep, ctypes.c_void_p)
        self._events: list[ctypes.c_void_p] = []

    def _call(self, cuda: str, hip: str, *args: Any) -> None:
        name = hip if self._is_hip else cuda
        status = getattr(self._library, name)(*args)
        if status:
            raise RuntimeError(f"{name} failed with error {status}")

    def is_in_use(self) -> bool:
        context = ctypes.c_void_p()
        get = self._library["hipCtxGetCurrent" if self._is_hip else "cuCtxGetCurrent"]
        return get(ctypes.byref(context)) == 0 and bool(context)

    def synchronize(self) -> None:
        self._call("cuCtxSynchronize", "hipDeviceSynchronize")

    def _flush(self, stream: ctypes.c_void_p) -> None:
        size = ctypes.c_size_t(_GPU_FLUSH_BYTES)
        if not self._flush_buffer:
            self._call("cuMemAlloc_v2", "hipMalloc", ctypes.byref(self._flush_buffer), size)
        self._call("cuMemsetD8Async", "hipMemsetD8Async", self._flush_buffer, 0, size, stream)

    def start(self, stream: ctypes.c_void_p, hold_seconds: float, cold: bool) -> None:
        while len(self._events) < 2:
            self._events.append(ctypes.c_void_p())
            self._call(
                "cuEventCreate", "hipEventCreateWithFlags", ctypes.byref(self._events[-1]), 0
            )
        # A sleep ends by itself, so a call that waits for the stream cannot hang.
        microseconds = ctypes.c_void_p(int(hold_seconds * 1e6))
        self._call("cuLaunchHostFunc", "hipLaunchHostFunc", stream, self._sleep, microseconds)
        if cold:
            self._flush(stream)
        self._call("cuEventRecord", "hipEventRecord", self._events[0], stream)

    def stop(self, stream: ctypes.c_void_p) -> float:
        """Waits for the stream, and returns the milliseconds since `start`."""
        ms = ctypes.c_float()
        self._call("cuEventRecord", "hipEventRecord", self._events[1], stream)
        self._call("cuEventSynchronize", "hipEventSynchronize", self._events[1])
        self._call("cuEventElapsedTime", "hipEventElapsedTime", ctypes.byref(ms), *self._events)
        return ms.value


_driver = functools.cache(Driver)


def find_driver() -> Driver | None:
    """Returns the driver of the GPU that this thread uses, if it uses one."""
    drivers = map(_driver, settings.loaded_libraries(r"libcuda\.so|libamdhip64"))
    return next((driver for driver in drivers if driver.is_in_use()), None)


def _current_stream(libraries: set[str]) -> ctypes.c_void_p:
    """Triton uses PyTorch's stream, and Numba the default one."""
    if "cupy" in libraries:
        return ctypes.c_void_p(sys.modules["cupy"].cuda.get_current_stream().ptr)
    if "warp" in libraries:
        return ctypes.c_void_p(sys.modules["warp"].get_stream().cuda_stream)
    torch = sys.modules.get("torch")
    if torch and torch.cuda.is_initialized():
        return ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
    return ctypes.c_void_p()


class HostTimer:
    """Times by the host's clock, and waits for asynchronous results if it is told to."""

    def __init__(self, waits: bool = False) -> None:
        self._waits = waits

    def _time(self, call: Call, times: int, cold: bool) -> tuple[float, Any]:
        if cold:
            _host_flush_buffer().find(0)
        waits, result, rounds = self._waits, None, range(times)
        start = time.perf_counter_ns()
        for _ in rounds:
            result = call()
            if waits:
                wait(result)
        return (time.perf_counter_ns() - start) / 1e6 / times, result

    def time(self, call: Call, times: int, cold: bool) -> tuple[float, Any]:
        """Returns the milliseconds of one of `times` calls, and the result of the last."""
        collects = gc.isenabled()
        gc.disable()
        try:
            ms, result = self._time(call, times, cold)
        finally:
            if collects:
                gc.enable()
        return max(ms, 1e-6), result

    def time_left_over(self, call: Call) -> tuple[float, float]:
        """Returns the milliseconds that a call's work goes on after it was timed, and that time."""
        return 0, 0


class StreamTimer(HostTimer):
    """Times by events on the current stream, for PyTorch, Triton, CuPy, Numba and Warp."""

    def __init__(self, driver: Driver, libraries: set[str]) -> None:
        self._driver, self._libraries = driver, libraries
        self._queue_seconds = math.inf  # the least that the host has needed to queue a call

    def _time(self, call: Call, times: int, cold: bool) -> tuple[float, Any]:
        stream, result = _current_stream(self._libraries), None
        hold = times * min(3 * self._queue_seconds, _MAX_HOLD_SECONDS_A_CALL)
        self._driver.start(stream, _MIN_HOLD_SECONDS + hold, cold)
        start = time.perf_counter()
        for _ in range(times):
            result = call()
        self._queue_seconds = min(self._queue_seconds, (time.perf_counter() - start) / times)
        ms = self._driver.stop(stream)
        self._driver.synchronize()
        return ms / times, result

    def time_left_over(self, call: Call) -> tuple[float, float]:
        stream = _current_stream(self._libraries)
        self._driver.start(stream, 0, False)
        _result = call()
        ms = self._driver.stop(stream)
        start = time.perf_counter()
        self._driver.synchronize()
        return (time.perf_counter() - start) * 1e3, ms


@functools.cache
def _jax_hold(products: int, side: int) -> Call:
    """Returns a function that keeps JAX's device busy. Its operands also empty the cache."""
    jax = sys.modules["jax"]
    matrix = jax.numpy.zeros((side, side), "float32")
    chain = jax.jit(lambda x: functools.reduce(jax.numpy.matmul, [x] * (products + 1)))
    chain(matrix).block_until_ready()
    return functools.partial(chain, matrix)


class JaxTimer(HostTimer):
    """JAX does not show its stream. So calls queue behind other work, and the time runs from the
    end of that work to the end of theirs. The two waits have the same latency, which cancels."""

    def __init__(self, side: int = 4096) -> None:
        self._side, self._products, self._ms = side, 1, math.inf

    def _time(self, call: Call, times: int, cold: bool) -> tuple[float, Any]:
        # JAX's functions change nothing, so more calls than were asked for do no harm.
        times = _JAX_CALLS if self._ms < 1 and not cold else 1
        while True:
            held = _jax_hold(self._products, self._side)()
            for _ in range(times):
                result = call()
            if not held.is_ready() or self._products == _JAX_MAX_PRODUCTS:
                break
            self._products *= 2
        if held.is_ready():  # the call waits for the device itself
            return HostTimer(waits=True)._time(call, 1, False)
        held.block_until_ready()
        start = time.perf_counter_ns()
        wait(result)
        self._ms = (time.perf_counter_ns() - start) / 1e6 / times
        return self._ms, result


def choose_timer(result: Any, used: Iterable[Any]) -> HostTimer:
    """Waits for a first call's result, and returns the timer that suits it and the arrays used."""
    wait(result)
    returned = list(outputs.leaves(result))
    futures = [leaf for leaf in returned if hasattr(leaf, "block_until_ready")]
    for leaf in futures:
        if arrays.library_of(leaf) == "jax" and next(iter(leaf.devices())).platform != "cpu":
            return JaxTimer()
    driver = find_driver()
    if futures or not driver:
        return HostTimer(waits=bool(futures))
    driver.synchronize()
    layouts = [arrays.layout_of(value) for value in (*returned, *used) if arrays.library_of(value)]
    libraries = {layout.library for layout in layouts if layout and layout.device is not None}
    # Another config may have started the GPU, and events would not see this one's work on the host.
    return StreamTimer(driver, libraries) if libraries or not layouts else HostTimer()
