"""Runs the user's script, with Triton's autotuner replaced by kbench."""

from __future__ import annotations

import importlib.util
import json
import math
import os
import re
import sys
import threading
import traceback
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from . import configs, no_gpu, tuned
from .engine import EXIT_INPUT, EXIT_INTERRUPTED, EXIT_WORK, Engine, Stop, note
from .no_gpu import Target
from .tuning import Choice, KernelTuning, Session, Unrecordable
from .vote import Poll
from .winners import Winners

_OLDEST, _NEWEST = (3, 6), (3, 9)
_NO_GPU = (
    "no GPU was found. To compile the configs, give --build --target-accelerator nvidia:sm_90; "
    "to check their answers, set TRITON_INTERPRET=1"
)


def _check_version(version: str) -> None:
    found = tuple(map(int, re.findall(r"\d+", version)[:2]))
    known = "kbench triton supports Triton {}.{} to {}.{}".format(*_OLDEST, *_NEWEST)
    if not _OLDEST <= found < (_NEWEST[0] + 1,):
        raise Stop(EXIT_INPUT, f"Triton {version} is not supported: {known}")
    if found > _NEWEST:
        note(f"warning: Triton {version} has not been tested: {known}")


def _find_real_target() -> Target:
    import triton

    try:
        driver = triton.runtime.driver.active
    except RuntimeError:
        raise Stop(EXIT_WORK, _NO_GPU) from None
    target = driver.get_current_target()
    properties = driver.utils.get_device_properties(driver.get_current_device())
    return Target(target.backend, target.arch, target.warp_size, properties["max_shared_mem"])


def _read_target(request: Mapping[str, Any]) -> Target | None:
    if "target" not in request:
        return None
    target = Target.parse(**request["target"])
    name = request["options"]["target-accelerator"]
    if not target:
        examples = "nvidia:sm_90 or amdgpu:gfx942"
        raise Stop(EXIT_INPUT, f"--target-accelerator: {name} is no GPU such as {examples}")
    if not target.max_shared:
        note(f"the shared memory of {name} is not known, so no config is dropped for it")
    return target


def _list_references(path: str) -> dict[str, tuple[str, str]]:
    """The file is imported only where the kernels are launched."""
    text = Path(path).read_text(errors="replace") if path else ""
    return {name: (path, name) for name in re.findall(r"(?m)^(?:def +)?(\w+) *[(=]", text)}


def _is_interpreter_on() -> bool:
    return os.environ.get("TRITON_INTERPRET", "").lower() in ("1", "true", "on", "yes", "y")


class Takeover:
    def __init__(self, request: Mapping[str, Any], script: str) -> None:
        options = request["options"]
        self._target, self._only_builds = _read_target(request), "build" in options
        if self._target and not self._only_builds and not _is_interpreter_on():
            raise Stop(EXIT_INPUT, "--target-accelerator needs --build, or TRITON_INTERPRET=1")
        engine = Engine(request["program"], request["history"], options)
        sets, adds = (engine.read_values(options.get(name, [])) for name in ("set", "param"))
        budget = options.get("budget", 0)
        space = configs.Space(sets, adds, sys.maxsize if budget == "auto" else budget)
        timeouts = options.get("timeout-secs", 120), options.get("build-timeout-secs", 1800)
        poll = Poll(*(seconds or math.inf for seconds in timeouts))
        references = _list_references(request["reference"])
        output = Path(request["output"], "triton")
        self._session = Session(engine, options, output, space, poll, references)
        self._winners = Winners(script)
        self._kernels: dict[Any, KernelTuning] = {}  # by their autotuners
        self._seen: set[tuple[Any, Any]] = set()  # each autotuner with each of its keys
        self._lock = threading.RLock()  # autograd calls kernels from threads of its own

    def install(self) -> None:
        if self._only_builds:
            os.environ.pop("TRITON_INTERPRET", None)
        if self._target:
            no_gpu.pretend(self._target)
        no_gpu.after_import("torch", self._follow_interpreter)
        no_gpu.after_import("triton", self._replace_autotuner)

    def _follow_interpreter(self) -> None:
        """A script may turn the interpreter on itself."""
        if _is_interpreter_on():
            no_gpu.pretend(self._target or no_gpu.INTERPRETER_TARGET)

    def _replace_autotuner(self) -> None:
        import triton

        _check_version(getattr(triton, "__version__", "of no known version"))
        if self._only_builds:
            os.environ.pop("TRITON_INTERPRET", None)
            jit_run = triton.JITFunction.run
            triton.JITFunction.run = lambda *args, **kwargs: (
                jit_run(*args, **kwargs) if kwargs["warmup"] else None
            )
        self._follow_interpreter()
        autotuner = triton.runtime.autotuner.Autotuner
        self._plain_run = autotuner.run
        autotuner.run = lambda tuner, *args, **kwargs: self._run(tuner, args, kwargs)

    def _kernel_of(self, tuner: Any) -> KernelTuning:
        if tuner not in self._kernels:
            self._follow_interpreter()
            mode = "build" if self._only_builds else "interpret" if _is_interpreter_on() else "gpu"
            usual = no_gpu.INTERPRETER_TARGET if mode == "interpret" else None
            target = self._target or usual or _find_real_target()
            self._kernels[tuner] = KernelTuning(self._session, tuner, mode, target)
        return self._kernels[tuner]

    def _tune(self, tuner: Any, key: Any, args: Any, kwargs: dict[str, Any]) -> None:
        kernel = self._kernel_of(tuner)
        try:
            choice = kernel.tune(args, kwargs)
        except Unrecordable as error:
            note(f"{kernel.name} cannot be taken over: {error}")
            self._session.status = self._session.status or EXIT_WORK
            choice = Choice(None)
        if not choice.config and kernel.mode == "gpu":
            note(f"{kernel.name} is left to Triton's own autotuner")
            return
        config = tuner.cache[key] = choice.config or tuner.configs[0]
        if choice.ms is not None and kernel.mode == "gpu":
            pruned = configs.prune(tuner, tuner.configs, args, kwargs)
            if not self._winners.save(tuner, key, pruned, config, choice.ms):
                self._session.status = self._session.status or EXIT_WORK
        # Triton, too, resets the arguments once it has chosen among several configs.
        if len(tuner.configs) > 1:
            named = {**dict(zip(tuner.arg_names, args)), **kwargs, **config.all_kwargs()}
            tuner.pre_hook(named, reset_only=True)

    def _run(self, tuner: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        key = tuned.key_of(tuner, tuned.name_arguments(tuner, args, kwargs))
        if not kwargs.get("warmup") and (tuner, key) not in self._seen:
            with self._lock:
                self._tune(tuner, key, args, kwargs)
                self._seen.add((tuner, key))
        return tuned.run_with(self._plain_run, tuner, key, args, kwargs)

    def _explain_script(self, status: int) -> int:
        """Returns the exit status that the script's own leads to."""
        if not self._kernels:
            torch = sys.modules.get("torch")
            lacks_gpu = status and torch and not torch.cuda.is_available()
            note(_NO_GPU if lacks_gpu else "the script called no kernel with @triton.autotune")
            return status or EXIT_WORK
        if status and self._only_builds:
            note(
                "the script has failed, perhaps because nothing is launched under --build; "
                "the kernels that it had reached are kept"
            )
            return 0
        return status

    def finish(self, status: int, stdout: int) -> int:
        session = self._session
        session.poll.close()
        status = self._explain_script(status)
        for kernel in self._kernels.values():
            kernel.finish()
        for run in [run for kernel in self._kernels.values() for run in kernel.runs]:
            session.engine.show(run, stdout)
        self._winners.explain()
        if any(kernel.mode == "interpret" for kernel in self._kernels.values()):
            note("the interpreter checks answers, but its times mean nothing: no winner is saved")
        names = {kernel.name for kernel in self._kernels.values()}
        if names and session.references and not names & session.references.keys():
            note(f"--reference: no function is named like a kernel ({', '.join(sorted(names))})")
            status = status or EXIT_INPUT
        if names and session.space.unused:
            note(f"no kernel's config has {', '.join(sorted(session.space.unused))}")
            status = status or EXIT_INPUT
        return status or session.status


def _run_script(argv: list[str]) -> int:
    """Runs it as `python` would, and returns its exit status."""
    path = os.path.abspath(argv[0])
    sys.argv = argv
    module = sys.modules["__main__"] = ModuleType("__main__")
    module.__file__ = path
    try:
        exec(compile(Path(path).read_bytes(), path, "exec", dont_inherit=True), vars(module))
    except SystemExit as request:
        if isinstance(request.code, int | None):
            return request.code or 0
        print(request.code, file=sys.stderr)
        return EXIT_WORK
    except Exception as error:
        frames = error.__traceback__
        traceback.print_exception(type(error), error, frames and frames.tb_next)
        return EXIT_WORK
    return 0


def main(args: list[str]) -> int:
    request, argv = json.loads(args[1]), args[2:]
    sys.path.insert(0, os.path.dirname(os.path.realpath(argv[0])))
    stdout = os.dup(1)
    if request["options"].get("format", "table") != "table":
        os.dup2(2, 1)  # another program is to read the results
    try:
        takeover = Takeover(request, argv[0])
        if not importlib.util.find_spec("triton"):
            raise Stop(EXIT_INPUT, f"{sys.executable} has no Triton (install it, or set PYTHON)")
        takeover.install()
        return takeover.finish(_run_script(argv), stdout)
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    except Stop as stop:
        if stop.message:
            note(stop.message)
        return stop.status
