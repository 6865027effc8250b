"""Lets code that is written for a GPU run with none. Triton is told of a target that is not there,
and PyTorch keeps on the CPU whatever is meant for "cuda"."""

from __future__ import annotations

import contextlib
import functools
import importlib.abc
import importlib.util
import math
import re
import sys
import weakref
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType, SimpleNamespace
from typing import Any, NamedTuple

# What a target does not tell is as on an A100.
_CORES, _MEMORY, _L2, _REGISTERS = 108, 40 << 30, 40 << 20, 65536
_FACTORIES = """
    arange as_tensor asarray bartlett_window blackman_window empty empty_like empty_strided eye
    fft.fftfreq fft.rfftfreq full full_like hamming_window hann_window kaiser_window linspace
    logspace normal ones ones_like rand rand_like randint randint_like randn randn_like randperm
    scalar_tensor sparse_coo_tensor sparse_csr_tensor tensor tril_indices triu_indices zeros
    zeros_like
""".split()
_METHODS = "new_empty new_empty_strided new_full new_ones new_tensor new_zeros".split()


class Target(NamedTuple):
    backend: str
    arch: Any  # 90, or "gfx942"
    warp: int
    max_shared: int  # 0 if it is not known

    @staticmethod
    def parse(arch: str, warp: int, max_shared: int) -> Target | None:
        if found := re.fullmatch(r"sm_?(\d{2,3})[af]?", arch):
            return Target("cuda", int(found[1]), 32, max_shared)
        if found := re.fullmatch(r"(gfx[0-9a-f]{3,4})(:.*)?", arch):
            return Target("hip", found[1], warp or (64 if arch[3] == "9" else 32), max_shared)
        return None

    @property
    def capability(self) -> tuple[int, int]:
        if self.backend == "cuda":
            return self.arch // 10, self.arch % 10
        return int(self.arch[3:-2]), int(self.arch[-2], 16)


INTERPRETER_TARGET = Target("cuda", 80, 32, 163 << 10)


class _ImportWatcher(importlib.abc.MetaPathFinder):
    def __init__(self, name: str, action: Callable[[], None]) -> None:
        self._name, self._action = name, action
        self._is_finding = False

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name != self._name or self._is_finding:
            return None
        self._is_finding = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._is_finding = False
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_act(module: ModuleType) -> None:
                execute(module)
                sys.meta_path.remove(self)
                self._action()

            spec.loader.exec_module = execute_and_act  # type: ignore[method-assign]
        return spec


def after_import(name: str, action: Callable[[], None]) -> None:
    """A library is left for the user's code to import, which may set its variables first."""
    if name in sys.modules:
        action()
    else:
        sys.meta_path.insert(0, _ImportWatcher(name, action))


def _call_untimed(call: Callable[[], Any], *_: Any, quantiles: Any = None, **__: Any) -> Any:
    call()
    return [math.nan] * len(quantiles) if quantiles and len(quantiles) > 1 else math.nan


class _Driver:
    def __init__(self, target: Target) -> None:
        self._target = target
        properties = {
            "max_shared_mem": target.max_shared,
            "max_num_regs": _REGISTERS,
            "multiprocessor_count": _CORES,
            "warpSize": target.warp,
            "max_threads_per_sm": 2048,
        }
        self.utils = SimpleNamespace(get_device_properties=lambda device: properties)

    def get_current_device(self) -> int:
        return 0

    def get_current_stream(self, device: Any = None) -> int:
        return 0

    def get_current_target(self) -> Any:
        from triton.backends.compiler import GPUTarget

        return GPUTarget(*self._target[:3])

    def get_active_torch_device(self) -> Any:
        return importlib.import_module("torch").device("cpu")

    def get_device_interface(self) -> Any:
        return importlib.import_module("torch").cuda

    def get_benchmarker(self) -> Any:
        return _call_untimed


def _adapt_triton(target: Target) -> None:
    import triton
    import triton.testing

    triton.runtime.driver.set_active(_Driver(target))
    triton.testing.do_bench = triton.testing.do_bench_cudagraph = _call_untimed


def _is_gpu(device: Any) -> bool:
    is_device = isinstance(device, str) or type(device).__name__ == "device"
    return type(device) is int or is_device and str(device).startswith("cuda")


def _on_cpu(device: Any) -> Any:
    return "cpu" if _is_gpu(device) else device


def _redirect(function: Any, place: int | None = None, keyword: str = "device") -> Any:
    """`place` is where the function takes a device among its positional arguments."""

    @functools.wraps(function)
    def redirected(*args: Any, **kwargs: Any) -> Any:
        if keyword in kwargs:
            kwargs[keyword] = _on_cpu(kwargs[keyword])
        kwargs.pop("pin_memory", None)
        return function(*[_on_cpu(x) if i == place else x for i, x in enumerate(args)], **kwargs)

    return redirected


# The tensors that the script has put on "cuda" by name, by their ids.
_on_gpu: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()


def _mark_on_gpu(tensor: Any) -> Any:
    _on_gpu[id(tensor)] = tensor
    return tensor


def _redirect_factory(function: Any) -> Any:
    make = _redirect(function)

    @functools.wraps(function)
    def redirected(*args: Any, **kwargs: Any) -> Any:
        tensor = make(*args, **kwargs)
        return _mark_on_gpu(tensor) if _is_gpu(kwargs.get("device")) else tensor

    return redirected


def _adapt_transfers(tensor_class: Any) -> None:
    """A transfer makes a copy, as it does with a GPU. Otherwise a kernel that works in place would
    change the values that the script has kept on the host to check it against."""
    convert = _redirect(tensor_class.to, 1)

    def to(tensor: Any, *args: Any, **kwargs: Any) -> Any:
        device = kwargs.get("device", args[0] if args else None)
        is_on_gpu = id(tensor) in _on_gpu
        moved = convert(tensor, *args, **kwargs)
        is_download = isinstance(device, str) and device == "cpu"
        if moved is tensor and (is_download or _is_gpu(device) and not is_on_gpu):
            moved = tensor.clone()
        return _mark_on_gpu(moved) if _is_gpu(device) else moved

    tensor_class.to = to
    tensor_class.cuda = lambda tensor, *_, **__: to(tensor, "cuda")
    tensor_class.cpu = lambda tensor, *_, **__: to(tensor, "cpu")


def _do_nothing(*_: Any, **__: Any) -> None:
    pass


class _Scope(contextlib.nullcontext[None]):
    def __init__(self, *_: Any, **__: Any) -> None:
        super().__init__()


class _Event:
    __init__ = record = synchronize = wait = _do_nothing

    def query(self) -> bool:
        return True

    def elapsed_time(self, _: Any) -> float:
        return math.nan


class _Stream(_Scope):
    """All work is done at once, so there is never anything to wait for."""

    cuda_stream = 0
    synchronize = wait_event = wait_stream = _do_nothing

    def query(self) -> bool:
        return True

    def record_event(self, event: _Event | None = None) -> _Event:
        return event or _Event()


def _answer_for_gpu(cuda: Any, target: Target) -> None:
    name = f"sm_{target.arch}" if target.backend == "cuda" else target.arch
    properties = SimpleNamespace(
        name=name,
        gcnArchName=name,
        major=target.capability[0],
        minor=target.capability[1],
        multi_processor_count=_CORES,
        total_memory=_MEMORY,
        L2_cache_size=_L2,
        warp_size=target.warp,
        regs_per_multiprocessor=_REGISTERS,
        max_threads_per_multi_processor=2048,
        shared_memory_per_block=48 << 10,
        shared_memory_per_block_optin=target.max_shared,
        shared_memory_per_multiprocessor=target.max_shared,
    )
    answers = {
        "is_available": True,
        "is_bf16_supported": True,
        "is_current_stream_capturing": False,
        "device_count": 1,
        "current_device": 0,
        "current_stream": _Stream(),
        "default_stream": _Stream(),
        "get_device_name": name,
        "get_device_capability": target.capability,
        "get_device_properties": properties,
        "mem_get_info": (_MEMORY, _MEMORY),
        **dict.fromkeys(("synchronize", "set_device", "set_stream", "empty_cache", "init")),
        **dict.fromkeys(("reset_peak_memory_stats", "reset_max_memory_allocated")),
    }
    for function, answer in answers.items():
        setattr(cuda, function, lambda *_, _answer=answer, **__: _answer)
    cuda.device = type("device", (_Scope,), {})
    cuda.stream = _Scope
    cuda.Event, cuda.Stream = _Event, _Stream
    cuda.nvtx.range_push = cuda.nvtx.range_pop = cuda.nvtx.mark = _do_nothing


def _adapt_torch(target: Target) -> None:
    import torch

    for name in _FACTORIES:
        module, name = (torch.fft, name[4:]) if name.startswith("fft.") else (torch, name)
        setattr(module, name, _redirect_factory(getattr(module, name)))
    for name in _METHODS:
        setattr(torch.Tensor, name, _redirect_factory(getattr(torch.Tensor, name)))
    _adapt_transfers(torch.Tensor)
    torch.load = _redirect(torch.load, 1, "map_location")
    torch.accelerator.synchronize = torch.Tensor.record_stream = _do_nothing
    torch.cuda.get_rng_state = lambda *_, **__: torch.get_rng_state()
    torch.cuda.set_rng_state = lambda state, *_, **__: torch.set_rng_state(state)
    torch.set_default_device = _redirect(torch.set_default_device, 0)
    torch.Tensor.pin_memory = lambda tensor, *_, **__: tensor
    torch.Tensor.is_cuda = property(lambda tensor: True)

    class Generator(torch.Generator):  # type: ignore[misc]
        def __new__(cls, device: Any = "cpu") -> Any:
            return super().__new__(cls, _on_cpu(device))

    torch.Generator = Generator
    _answer_for_gpu(torch.cuda, target)


_is_pretending = False


def pretend(target: Target) -> None:
    """From now on this process behaves as if it had that GPU. Only the first call counts."""
    global _is_pretending
    if not _is_pretending:
        _is_pretending = True
        after_import("triton", lambda: _adapt_triton(target))
        after_import("torch", lambda: _adapt_torch(target))
