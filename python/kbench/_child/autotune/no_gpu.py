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
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType, SimpleNamespace
from typing import Any, NamedTuple

# What a target does not tell is as on an A100.
_CORES, _MEMORY, _L2, _REGISTERS = 108, 40 << 30, 40 << 20, 65536
_FACTORIES = """
    arange as_tensor asarray empty empty_like empty_strided eye full full_like linspace logspace
    normal ones ones_like rand rand_like randint randint_like randn randn_like randperm
    scalar_tensor tensor tril_indices triu_indices zeros zeros_like
""".split()
_METHODS = "to new_empty new_empty_strided new_full new_ones new_tensor new_zeros".split()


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


def _on_cpu(device: Any) -> Any:
    is_device = isinstance(device, str) or type(device).__name__ == "device"
    return "cpu" if type(device) is int or is_device and str(device).startswith("cuda") else device


def _redirect(function: Any, place: int | None = None) -> Any:
    """`place` is where the function takes a device among its positional arguments."""

    @functools.wraps(function)
    def redirected(*args: Any, **kwargs: Any) -> Any:
        if "device" in kwargs:
            kwargs["device"] = _on_cpu(kwargs["device"])
        kwargs.pop("pin_memory", None)
        return function(*[_on_cpu(x) if i == place else x for i, x in enumerate(args)], **kwargs)

    return redirected


class _Event:
    def __init__(self, *_: Any, **__: Any) -> None:
        self.record = self.synchronize = self.wait = lambda *_: None

    def elapsed_time(self, _: Any) -> float:
        return math.nan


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
        "current_stream": SimpleNamespace(cuda_stream=0, synchronize=lambda: None),
        "get_device_name": name,
        "get_device_capability": target.capability,
        "get_device_properties": properties,
        "mem_get_info": (_MEMORY, _MEMORY),
        **dict.fromkeys(("synchronize", "set_device", "empty_cache", "init")),
    }
    for function, answer in answers.items():
        setattr(cuda, function, lambda *_, _answer=answer, **__: _answer)
    cuda.device = type("device", (contextlib.nullcontext,), {})
    cuda.Event = _Event


def _adapt_torch(target: Target) -> None:
    import torch

    for name in _FACTORIES:
        setattr(torch, name, _redirect(getattr(torch, name)))
    for name in _METHODS:
        method = _redirect(getattr(torch.Tensor, name), 1 if name == "to" else None)
        setattr(torch.Tensor, name, method)
    torch.set_default_device = _redirect(torch.set_default_device, 0)
    torch.Tensor.cuda = torch.Tensor.pin_memory = lambda tensor, *_, **__: tensor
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
