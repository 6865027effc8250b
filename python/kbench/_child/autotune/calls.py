"""Records one call of an autotuned kernel in a folder, and replays it with any of its configs.

The files of a call are named after its problem:

    .build    the kernel, its configs, and its arguments without their values
    .launch   the arguments again, the grid and the hooks
    .inputs   the arrays: one for each storage, so that arguments still overlap as they did
    .answer   the arrays that a right config changes, or a text that says why that is not known

Loading `.build` needs no PyTorch, which takes longer to import than a config takes to compile.
"""

from __future__ import annotations

import functools
import hashlib
import importlib
import json
import math
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from .. import arrays, channel
from ..functions import blame
from . import no_gpu, pickling, tuned
from .no_gpu import Target
from .pickling import View

PROBLEM_NAMES = "problem.json"
_MAX_KEPT_ELEMENTS = 4096

Arrays = Mapping[str, Any]


def identify(params: Mapping[str, Any]) -> str:
    """Names a problem or a config. A builder has its values as text, with booleans as numbers."""
    texts = sorted((name, str(int(x) if isinstance(x, bool) else x)) for name, x in params.items())
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:16]


def _torch() -> Any:
    return importlib.import_module("torch")


def _torch_type(name: str) -> Any:
    return getattr(_torch(), name.removeprefix("torch."))


def _tensors_in(value: Any) -> Iterator[Any]:
    """A tensor descriptor and a reinterpreted tensor have theirs as `base`."""
    if isinstance(value, _torch().Tensor):
        yield value
    elif isinstance(value, (tuple, list)):
        for item in value:
            yield from _tensors_in(item)
    elif hasattr(value, "base") and hasattr(value, "shape"):
        yield from _tensors_in(value.base)


class Recorder:
    def __init__(self, tuner: Any, args: Any, kwargs: Mapping[str, Any]) -> None:
        self._tuner, self._args = tuner, args
        self._kwargs = {name: x for name, x in kwargs.items() if name not in ("grid", "warmup")}
        self._grid = kwargs["grid"]
        self._names: dict[int, str] = {}  # by the address of the storage
        self._tensors: dict[str, Any] = {}
        for name, value in tuned.name_arguments(tuner, args, kwargs).items():
            for tensor in _tensors_in(value):
                self._add_array(name, tensor)

    def _add_array(self, name: str, tensor: Any) -> None:
        storage = tensor.untyped_storage()
        if storage.nbytes() and storage.data_ptr() not in self._names:
            while name in self._tensors or name in self._tuner.keys:
                name += "_"
            self._names[storage.data_ptr()] = name
            self._tensors[name] = tensor

    @property
    def device(self) -> Any:
        """Is where the tensors are, or None if there are none."""
        devices = [tensor.device for tensor in self._tensors.values()]
        return min(devices, key=lambda device: device.type == "cpu", default=None)

    def _view_of(self, tensor: Any, keeps_values: bool = False) -> View:
        storage = tensor.untyped_storage()
        name = self._names.get(storage.data_ptr())
        keeps_values &= not name and tensor.numel() <= _MAX_KEPT_ELEMENTS and not tensor.is_meta
        layout = tuple(tensor.shape), tensor.stride(), tensor.storage_offset(), storage.nbytes()
        values = tensor.tolist() if keeps_values else None
        return View(name, str(tensor.dtype), tensor.element_size(), *layout, values)

    def describe_kernel(self) -> tuple[bytes, str]:
        return pickling.describe(self._tuner.fn, self._view_of)

    def write_build(self, stem: Path, configs: Iterable[Any], target: Target, mode: str) -> None:
        by_name = {identify(tuned.labels_of(config)): config for config in configs}
        parts = self._tuner.fn, self._tuner.arg_names, by_name, self._args, self._kwargs
        data = pickle.dumps((sys.path, tuple(target), mode, pickling.dumps(parts, self._view_of)))
        stem.with_suffix(".build").write_bytes(data)

    def _copy_array(self, tensor: Any) -> Any:
        """An array of a type that the checker lacks is compared as bytes."""
        torch = _torch()
        whole = torch.empty(0, dtype=torch.uint8, device=tensor.device)
        whole = whole.set_(tensor.untyped_storage()).to("cpu", copy=True)
        is_known = arrays.layout_of(torch.empty(1, dtype=tensor.dtype, device="cpu"))
        fits = whole.numel() % tensor.element_size() == 0
        return whole.view(tensor.dtype) if is_known and fits else whole

    def write_launch(self, stem: Path) -> None:
        tuner = self._tuner
        pre_hook = tuner.pre_hook if tuner.user_defined_pre_hook else None
        post_hook = tuner.post_hook if tuner.user_defined_post_hook else None
        zeroed = [] if pre_hook else tuner.reset_to_zero
        parts = self._args, self._kwargs, self._grid, zeroed, pre_hook, post_hook
        data = pickling.dumps(parts, functools.partial(self._view_of, keeps_values=True))
        stem.with_suffix(".launch").write_bytes(pickle.dumps((self.device.type, data)))
        inputs = {name: self._copy_array(tensor) for name, tensor in self._tensors.items()}
        _torch().save(inputs, stem.with_suffix(".inputs"))


class _TypeName(str):
    """Stands for a type of PyTorch's, until more than its name is asked for."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "name":
            raise AttributeError(name)
        return getattr(_torch_type(self), name)


class _EmptyTensor:
    """Has what Triton specialises a build on, and what heuristics and hooks usually read."""

    def __init__(self, view: View) -> None:
        self._view = view
        self.shape, self.ndim = view.shape, len(view.shape)

    @property
    def dtype(self) -> Any:
        name = self._view.dtype
        return _torch_type(name) if "torch" in sys.modules else _TypeName(name)

    def data_ptr(self) -> int:
        return self._view.offset * self._view.itemsize

    def ptr_range(self) -> int:
        return self._view.storage_bytes

    def element_size(self) -> int:
        return self._view.itemsize

    def numel(self) -> int:
        return math.prod(self.shape)

    def size(self, dim: int | None = None) -> Any:
        return self.shape if dim is None else self.shape[dim]

    def stride(self, dim: int | None = None) -> Any:
        return self._view.strides if dim is None else self._view.strides[dim]

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Any) -> Any:
        return _make_tensor(self._view, {})[index]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name in ("cache_key", "tma_desc_cpu_ptr"):
            raise AttributeError(name)
        if name.endswith("_"):  # a hook changes values, of which there are none
            return lambda *_, **__: self
        return getattr(_make_tensor(self._view, {}), name)


def _make_tensor(view: View, given: Arrays) -> Any:
    torch, dtype = _torch(), _torch_type(view.dtype)
    if view.array and view.array in given:
        whole = given[view.array].view(torch.uint8)
        flat = whole[: whole.numel() - whole.numel() % view.itemsize].view(dtype)
        return flat.as_strided(view.shape, view.strides, flat.storage_offset() + view.offset)
    if given and not view.storage_bytes:
        return torch.empty(view.shape, dtype=dtype, device=next(iter(given.values())).device)
    if view.values is not None:
        return torch.tensor(view.values, dtype=dtype, device="cpu").reshape(view.shape)
    return torch.empty_strided(view.shape, view.strides, dtype=dtype, device="meta")


class Call:
    """A recorded call. One that `only_builds` never looks for a GPU."""

    def __init__(self, stem: Path, only_builds: bool = False) -> None:
        self.stem = stem
        path, target, mode, data = pickle.loads(stem.with_suffix(".build").read_bytes())
        sys.path[:] = dict.fromkeys(path + sys.path)
        self.target, self._is_interpreted = Target(*target), mode == "interpret"
        if only_builds or self._is_interpreted:
            no_gpu.pretend(self.target)
        parts = pickling.loads(data, _EmptyTensor)
        self.kernel, self._arg_names, self.configs, self._args, self._kwargs = parts
        self._post_hook: Callable[[], Any] | None = None  # that of the latest launch

    @functools.cached_property
    def _launch_file(self) -> Any:
        return pickle.loads(self.stem.with_suffix(".launch").read_bytes())

    @property
    def device(self) -> Any:
        return self._launch_file[0]

    def load(self, suffix: str) -> Any:
        return _torch().load(self.stem.with_suffix(suffix))

    def compile(self, config: Any) -> Any:
        """A config's hook may shape a tensor descriptor, which is part of the kernel's type."""
        keywords = {**self._kwargs, **config.all_kwargs()}
        if config.pre_hook:
            config.pre_hook({**dict(zip(self._arg_names, self._args)), **keywords})
        return self.kernel.run(*self._args, grid=(1,), warmup=True, **keywords)

    def prepare(self, config: Any) -> None:
        """Does all that can fail or be slow before a launch."""
        import triton

        if not self._is_interpreted:
            allocate = functools.partial(_torch().empty, dtype=_torch().int8, device=self.device)
            triton.set_allocator(lambda size, *_: allocate(size))
            self.compile(config)._init_handles()

    def name_arguments(self, given: Arrays) -> dict[str, Any]:
        """Returns the arguments as a reference gets them."""
        args, kwargs, _, zeroed, *_ = self._load_arguments(given)
        named = {**dict(zip(self._arg_names, args)), **kwargs}
        for name in zeroed:
            if named.get(name) is not None:
                named[name].zero_()
        return named

    def _load_arguments(self, given: Arrays) -> Any:
        return pickling.loads(self._launch_file[1], lambda view: _make_tensor(view, given))

    def drop_post_hook(self) -> None:
        self._post_hook = None

    def bind(self, config: Any, given: Arrays) -> Callable[[], None]:
        """Returns a function that launches as Triton's autotuner does, but for two things. Whoever
        calls it restores the arrays, as `restore_value` would. And a `post_hook` may undo the
        kernel's work, so it waits until the next launch, when that work has been checked."""
        args, kwargs, grid, zeroed, pre_hook, post_hook = self._load_arguments(given)
        keywords = {**kwargs, **config.all_kwargs(), "grid": grid, "warmup": False}
        named = {**dict(zip(self._arg_names, args)), **keywords}
        tensors = [named[name] for name in zeroed if named.get(name) is not None]
        after = post_hook and functools.partial(post_hook, named, exception=None)

        def launch() -> None:
            waiting, self._post_hook = self._post_hook, None
            if waiting:
                waiting()
            if config.pre_hook:
                config.pre_hook(named)
            if pre_hook:
                pre_hook(named)
            for tensor in tensors:
                tensor.zero_()
            try:
                self.kernel.run(*args, **keywords)
            except Exception as error:
                if post_hook:
                    post_hook(named, exception=error)
                raise
            self._post_hook = after

        return launch


class Calls:
    """The calls in a folder. Three methods are the functions that its spec names."""

    def __init__(self, source: str, only_builds: bool = False) -> None:
        self._folder = Path(source).parent
        self._names: list[str] = json.loads((self._folder / PROBLEM_NAMES).read_text())
        self._load = functools.cache(functools.partial(Call, only_builds=only_builds))

    def _call(self, params: Mapping[str, Any]) -> Call:
        return self._load(self._folder / identify({name: params[name] for name in self._names}))

    def find(self, params: Mapping[str, Any]) -> tuple[Call, Any]:
        """Returns the call and the config of a point."""
        call = self._call(params)
        name = identify({x: value for x, value in params.items() if x not in self._names})
        if name in call.configs:
            return call, call.configs[name]
        labels = {x: _parse(value) for x, value in params.items() if x not in self._names}
        return call, tuned.make_config(list(call.configs.values()), labels)

    def inputs(self, **params: Any) -> dict[str, Any]:
        call = self._call(params)
        return {name: array.to(call.device) for name, array in call.load(".inputs").items()}

    def answer(self, **params: Any) -> Any:
        answer = self._call(params).load(".answer")
        if isinstance(answer, str):
            raise RuntimeError(answer)
        return answer

    def kernel(self, **params: Any) -> Callable[..., None]:
        call, config = self.find(params)
        call.prepare(config)
        # The worker takes a first call for a build, but from here on a fault is the launch's.
        channel.report_stage("kernel")
        bound: list[Any] = [None, None]

        def launch(**given: Any) -> None:
            try:
                addresses = [array.data_ptr() for array in given.values()]
                if addresses != bound[0]:
                    bound[:] = addresses, call.bind(config, given)
                bound[1]()
            except Exception:
                with blame("run"):
                    raise

        return launch


def _parse(value: Any) -> Any:
    """Reads a value of a config that was not recorded, such as one that is tried later."""
    for kind in (int, float) if isinstance(value, str) else ():
        try:
            return kind(value)
        except ValueError:
            continue
    return value
