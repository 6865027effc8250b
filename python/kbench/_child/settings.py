"""Keeps apart the process-wide settings of configs that share a process.

A config's set-up may change the environment, the number of threads or a library's precision. The
settings are captured after it, and applied again whenever that config is called. A library's
settings are captured as soon as it is imported too, so that other configs get its defaults.
"""

from __future__ import annotations

import ctypes
import functools
import importlib.abc
import importlib.util
import operator
import os
import random
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, NamedTuple

Settings = dict[str, Any]

# A flag comes after those that change it as a side effect.
_TORCH_FLAGS = """
    cudnn.allow_tf32 cudnn.enabled cudnn.benchmark cudnn.benchmark_limit cudnn.deterministic
    mkldnn.enabled mkldnn.deterministic opt_einsum.enabled
    cuda.matmul.allow_fp16_reduced_precision_reduction cuda.matmul.allow_fp16_accumulation
    cuda.matmul.allow_bf16_reduced_precision_reduction
    fp32_precision cuda.matmul.fp32_precision cudnn.fp32_precision cudnn.conv.fp32_precision
    cudnn.rnn.fp32_precision mkldnn.fp32_precision mkldnn.matmul.fp32_precision
    mkldnn.conv.fp32_precision mkldnn.rnn.fp32_precision
""".split()
_TORCH_FUNCTIONS = {
    "get_num_threads": "set_num_threads",
    "get_float32_matmul_precision": "set_float32_matmul_precision",
    "get_default_dtype": "set_default_dtype",
    "get_default_device": "set_default_device",
    "is_grad_enabled": "set_grad_enabled",
    "are_deterministic_algorithms_enabled": "use_deterministic_algorithms",
    "backends.cuda.preferred_blas_library": "backends.cuda.preferred_blas_library",
    **{
        f"backends.cuda.{kind}_sdp_enabled": f"backends.cuda.enable_{kind}_sdp"
        for kind in ("flash", "mem_efficient", "math", "cudnn")
    },
}
_JAX_FLAGS = ("jax_default_matmul_precision", "jax_enable_x64", "jax_disable_jit")
# Each native thread pool has a pattern for its file, the variable that sizes it, and its functions.
_POOLS = (
    (r"lib[gi]?omp", "OMP_NUM_THREADS", "omp_get_max_threads", "omp_set_num_threads"),
    ("libmkl_rt", "MKL_NUM_THREADS", "MKL_Get_Max_Threads", "MKL_Set_Num_Threads"),
    *(
        (
            r"lib\w*openblas",
            "OPENBLAS_NUM_THREADS",
            f"{prefix}openblas_get_num_threads{suffix}",
            f"{prefix}openblas_set_num_threads{suffix}",
        )
        for prefix in ("", "scipy_")
        for suffix in ("", "64_")
    ),
)
_WATCHED = ("numpy", "numpy.random", "torch", "jax", "numba", "cupy", "scipy.linalg")


class _Setting(NamedTuple):
    get: Callable[[], Any]
    set: Callable[[Any], Any]
    variable: str = ""  # of the environment; the library reads it only as it loads


def _set_environment(values: dict[str, str]) -> None:
    for name in os.environ.keys() - values.keys():
        del os.environ[name]
    os.environ.update(values)


_settings = {
    "environment": _Setting(lambda: dict(os.environ), _set_environment),
    "cores": _Setting(lambda: os.sched_getaffinity(0), functools.partial(os.sched_setaffinity, 0)),
}
_defaults: Settings = {}
_seed = 0


def loaded_libraries(pattern: str) -> list[str]:
    """Returns the paths of the shared libraries in this process whose names start so."""
    with open("/proc/self/maps", errors="surrogateescape") as maps:
        paths = re.findall(rf"(?m) (/.*/(?:{pattern})[^/\n]*)$", maps.read())
    return [path for path in dict.fromkeys(paths) if os.path.exists(path)]


def _find(owner: Any, path: str) -> Any:
    return functools.reduce(lambda at, name: getattr(at, name, None), path.split("."), owner)


def _torch_settings(torch: Any) -> Iterator[tuple[str, _Setting]]:
    for getter, setter in _TORCH_FUNCTIONS.items():
        variable = "OMP_NUM_THREADS" if getter == "get_num_threads" else ""
        if _find(torch, getter):
            yield getter, _Setting(_find(torch, getter), _find(torch, setter), variable)
    for flag in _TORCH_FLAGS:
        path, _, name = f"backends.{flag}".rpartition(".")
        owner = _find(torch, path)
        if hasattr(owner, name):
            get = functools.partial(getattr, owner, name)
            yield flag, _Setting(get, functools.partial(setattr, owner, name))


def _library_settings(name: str, module: Any) -> Iterator[tuple[str, _Setting]]:
    if name == "torch":
        yield from _torch_settings(module)
    for flag in _JAX_FLAGS if name == "jax" else ():
        get = functools.partial(operator.attrgetter(flag), module.config)
        yield flag, _Setting(get, functools.partial(module.config.update, flag))
    if name == "numba":
        yield name, _Setting(module.get_num_threads, module.set_num_threads, "NUMBA_NUM_THREADS")
    for pattern, variable, getter, setter in _POOLS:
        for path in loaded_libraries(pattern):
            library = ctypes.CDLL(path)
            if hasattr(library, getter):
                yield path, _Setting(library[getter], library[setter], variable)


def _get(setting: _Setting) -> Any:
    try:
        return setting.get()
    except RuntimeError:  # PyTorch refuses its older flags once a newer one disagrees with them
        return None


def capture() -> Settings:
    return {name: _get(setting) for name, setting in _settings.items()}


def apply(settings: Settings) -> None:
    """Restores what `capture` returned. A library that was imported since gets its defaults."""
    for name, setting in _settings.items():
        value = settings.get(name, _defaults.get(name))
        if _get(setting) != value and (value is not None or name in _JAX_FLAGS):
            setting.set(value)


def _loaded_settings() -> dict[str, _Setting]:
    loaded = [name for name in _WATCHED if sys.modules.get(name)]
    return dict(pair for name in loaded for pair in _library_settings(name, sys.modules[name]))


def capture_libraries() -> Settings:
    """Returns the settings of the loaded libraries, in a process that does not watch imports."""
    return {name: _get(setting) for name, setting in _loaded_settings().items()}


def apply_libraries(settings: Settings) -> None:
    """Gives the loaded libraries what `capture_libraries` found in another process."""
    for name, setting in _loaded_settings().items():
        if settings.get(name) is not None and _get(setting) != settings[name]:
            setting.set(settings[name])


def follow_environment(before: Settings) -> None:
    """Sizes the thread pools as they would be if they had loaded after the variables changed."""
    for name, setting in _settings.items():
        for variable in filter(None, (setting.variable, setting.variable and "OMP_NUM_THREADS")):
            text = os.environ.get(variable, "")
            is_new = text.isdigit() and int(text) and text != before["environment"].get(variable)
            if is_new and name != "numba" and _get(setting) == before.get(name, _defaults[name]):
                setting.set(int(text))
            if text:
                break


def _seed_library(name: str, module: Any) -> None:
    if name == "numpy.random":
        module.seed(_seed)
        # This is where default_rng() gets its seed when it is given none.
        module.bit_generator.randbits = random.getrandbits
    elif name == "torch":
        module.manual_seed(_seed)
    elif name == "cupy":
        module.random.seed(_seed)


def seed(number: int) -> None:
    """Seeds the random generators, also those of libraries that are imported later."""
    global _seed
    _seed = number % 2**32
    random.seed(_seed)
    for name in _WATCHED:
        if sys.modules.get(name):
            _seed_library(name, sys.modules[name])


def _adopt(name: str, module: ModuleType) -> None:
    for key, setting in _library_settings(name, module):
        if key not in _settings:
            _settings[key] = setting
            _defaults[key] = _get(setting)
    _seed_library(name, module)


@contextmanager
def _keeping_random_state() -> Iterator[None]:
    """JAX draws random numbers as it loads, so the first config would get other inputs."""
    state = random.getstate()
    numpy: Any = sys.modules.get("numpy.random")
    numpy_state = numpy.get_state() if hasattr(numpy, "get_state") else None
    yield
    random.setstate(state)
    numpy = sys.modules.get("numpy.random")
    if numpy_state:
        numpy.set_state(numpy_state)
    elif hasattr(numpy, "seed"):
        numpy.seed(_seed)


class _ImportWatcher(importlib.abc.MetaPathFinder):
    """Adopts each library at the end of its import, before the user's code can change it."""

    def __init__(self) -> None:
        self._finding: set[str] = set()

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name not in _WATCHED or name in self._finding:
            return None
        self._finding.add(name)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._finding.remove(name)
        loader: Any = spec and spec.loader
        if loader:
            execute = loader.exec_module

            def execute_and_adopt(module: ModuleType) -> None:
                with _keeping_random_state():
                    execute(module)
                if module.__name__ == name:
                    _adopt(name, module)

            loader.exec_module = execute_and_adopt
        return spec


def watch_imports() -> None:
    _defaults.update(capture())
    sys.meta_path.insert(0, _ImportWatcher())
    for name in _WATCHED:
        if sys.modules.get(name):
            _adopt(name, sys.modules[name])
