"""Tuned configs for Triton kernels, written by `kbench triton`. It needs no kbench.

Import this module before the kernels are called. A kernel then takes its config from WINNERS, and
does no tuning. On another GPU, for another key or after an edit to the kernel, Triton tunes as
usual.
"""

from __future__ import annotations

import functools
import hashlib
import inspect
import math
import numbers
from collections.abc import Callable, Mapping
from typing import Any

# The GPU, the kernel with a hash of its source, and the key lead to a config.
WINNERS: dict[str, dict[str, dict[str, dict[str, Any]]]] = {}

OPTIONS = ("num_warps", "num_stages", "num_ctas", "maxnreg", "ir_override")


def label(value: Any) -> Any:
    """Returns a value as a number or a text."""
    if isinstance(value, bool):
        return value
    if isinstance(value, numbers.Integral) and abs(int(value)) < 2**63:
        return int(value)
    if isinstance(value, float) and math.isfinite(value):
        return float(value)
    return "tensor" if hasattr(value, "data_ptr") else str(getattr(value, "__name__", value))


def labels_of(config: Any) -> dict[str, Any]:
    return {name: label(value) for name, value in config.all_kwargs().items()}


def make_config(listed: list[Any], labels: Mapping[str, Any]) -> Any:
    """Returns the config with these labels. It has the hook of the most similar listed one."""
    import triton

    known = {(name, label(value)): value for x in listed for name, value in x.all_kwargs().items()}
    values = {name: known.get((name, x), None if x == "None" else x) for name, x in labels.items()}
    options = {name: values.pop(name) for name in OPTIONS if name in values}
    nearest = max(listed, key=lambda config: len(labels_of(config).items() & labels.items()))
    return triton.Config(values, **options, pre_hook=nearest.pre_hook)


def name_arguments(tuner: Any, args: Any, kwargs: Mapping[str, Any]) -> dict[str, Any]:
    named = {**dict(zip(tuner.arg_names, args)), **kwargs}
    return {name: value for name, value in named.items() if name in tuner.arg_names}


def key_of(tuner: Any, named: Mapping[str, Any]) -> tuple[Any, ...]:
    """Returns the key under which Triton remembers a config."""
    types = [str(value.dtype) for value in named.values() if hasattr(value, "dtype")]
    return (*[named[name] for name in tuner.keys if name in named], *types)


def name_key(key: tuple[Any, ...]) -> str:
    return ", ".join(str(label(value)) for value in key)


@functools.cache
def name_kernel(function: Any) -> str:
    source = inspect.getsource(function).encode()
    return f"{function.__name__} {hashlib.sha256(source).hexdigest()[:16]}"


@functools.cache
def name_gpu(device: int) -> str:
    import triton

    driver = triton.runtime.driver.active
    model = driver.get_device_interface().get_device_name(device)
    return f"{model} ({driver.get_current_target().arch})"


def run_with(run: Callable[..., Any], tuner: Any, key: Any, args: Any, kwargs: Any) -> Any:
    """Launches with the config in the tuner's cache, which Triton ignores if it lists only one."""
    listed = tuner.configs
    if len(listed) > 1 or key not in tuner.cache:
        return run(tuner, *args, **kwargs)
    tuner.configs = [tuner.cache[key]]
    try:
        return run(tuner, *args, **kwargs)
    finally:
        tuner.configs = listed


def _install() -> None:
    import triton

    plain_run = triton.runtime.autotuner.Autotuner.run

    def run(tuner: Any, *args: Any, **kwargs: Any) -> Any:
        key = key_of(tuner, name_arguments(tuner, args, kwargs))
        if key not in tuner.cache:
            kernels = WINNERS.get(name_gpu(triton.runtime.driver.active.get_current_device()), {})
            labels = kernels.get(name_kernel(tuner.base_fn), {}).get(name_key(key))
            if labels:
                tuner.cache[key] = make_config(tuner.configs, labels)
        return run_with(plain_run, tuner, key, args, kwargs)

    if not triton.knobs.runtime.interpret:
        triton.runtime.autotuner.Autotuner.run = run


if WINNERS:
    _install()
