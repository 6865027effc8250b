"""A Python kernel that has been set up for one config and one problem.

To the worker it looks like a kernel on a device, with buffers that it writes and reads. Where it
can, an input is a view of the worker's memory. All other arrays are mirrors: what the worker has
written is copied into them before a call, and they are copied back when the worker reads. The
arrays that a call returns are the mirrors of the outputs, so the worker's poison reaches them
before the next call can return them again or allocate their memory.
"""

from __future__ import annotations

import ctypes
import functools
import sys
import threading
import time
from collections.abc import Mapping
from typing import Any

from . import arrays, channel, held, outputs, settings, timing
from .arrays import Layout
from .functions import Function, keywords_for
from .problems import Argument, GivenInputs, OwnInputs, Problem, set_up, spoil

_SCRUBBED_BLOCKS = 3
_THREAD_WAIT_SECONDS = 0.05
_THREAD_TRIES = 4


class _Operand:
    """The array that a kernel gets for one of the worker's buffers."""

    def __init__(self, arg: Argument, layout: Layout, value: Any = None) -> None:
        assert arg.memory and arg.region
        self._memory, self._layout = arg.memory, layout
        self._region, self._whole = arg.region, None
        self.is_view = value is None and arrays.is_view(layout)
        if value is None and layout.library == "torch" and not self.is_view:
            # The margins go to the device too.
            self._whole = arrays.load(arg.region, self._region_layout())
            flat = self._whole[arg.start : arg.start + layout.nbytes]
            value = arrays.arrange(flat.view(arrays.torch_type(layout.dtype)), layout)
        self.value = arrays.load(arg.memory, layout) if value is None else value

    def _region_layout(self) -> Layout:
        return Layout("torch", "u8", (self._region.nbytes,), (0,), None, self._layout.device)

    @property
    def is_mirror(self) -> bool:
        return not self.is_view and self._layout.library != "jax"

    def upload(self, is_dirty: bool) -> None:
        if self._layout.library == "jax" and (is_dirty or self.value.is_deleted()):
            self.value = arrays.load(self._memory, self._layout)
        elif is_dirty and self._whole is not None:
            arrays.overwrite(self._whole, self._region, self._region_layout())
        elif is_dirty and self.is_mirror:
            arrays.overwrite(self.value, self._memory, self._layout)

    def download(self) -> None:
        if self._whole is not None:
            arrays.store(self._whole, self._region, "u8")
        elif self.is_mirror:
            arrays.store(self.value, self._memory, self._layout.dtype, self._layout.order)


def _bytes_now(value: Any) -> bytes:
    """Copies an array on the host without letting another Python thread run meanwhile."""
    layout = arrays.layout_of(value)
    if not layout or layout.device is not None:
        return b""
    if layout.library == "torch":
        storage = value.untyped_storage()
        return ctypes.string_at(storage.data_ptr(), storage.nbytes())
    return bytes(value.tobytes() if layout.library == "numpy" else arrays.snapshot(value, layout))


def _let_threads_work() -> None:
    if threading.active_count() > 1:
        time.sleep(_THREAD_WAIT_SECONDS)


def _is_whole(value: Any, layout: Layout) -> bool:
    """Tells whether an array is all of its memory, in order."""
    root = arrays.layout_of(arrays.root_of(value))
    return bool(root and root.nbytes == layout.nbytes and layout == layout.in_c_order())


class Config:
    def __init__(self, problem: Problem, entry: Mapping[str, Any]) -> None:
        self.problem = problem
        if isinstance(problem, OwnInputs):
            problem.restore_inputs()
        self._function, self._settings = set_up(Function(entry), problem.seed)
        self._own_inputs = self._match_inputs() if isinstance(problem, OwnInputs) else {}
        self._operands: dict[str, _Operand] = {}
        self._timer: timing.HostTimer | None = None
        self._returned: dict[str, list[Any]] = {}  # by the latest call
        self._first: dict[str, bytearray] = {}  # the first call's outputs, if no other can be right
        self._kept: set[str] = set()  # the outputs whose memory the kernel itself holds
        self._poisoned: set[str] = set()  # the outputs whose earlier values must not matter
        self._must_scrub = True  # freed memory may hold a right answer
        self._threads: set[threading.Thread] = set()  # that were there before its calls
        self._starts_threads = False

    def _match_inputs(self) -> dict[str, Any]:
        """Finds the kernel's own copy of each of the reference's inputs, where it has just one."""
        problem = self.problem
        assert isinstance(problem, OwnInputs)
        own = list(held.held_by(self._function).values()) if problem.inputs else []
        matched = {}
        for name, layout in problem.inputs.items():
            initial = problem.initial[name]
            same = [value for value in own if value is problem.held[name]]
            if not same and any(initial):
                alike = [x for x in own if arrays.layout_of(x) == layout and arrays.is_writable(x)]
                same = [value for value in alike if arrays.snapshot(value, layout) == initial]
            if len(same) == 1:
                matched[name] = same[0]
        return matched

    def restore_settings(self) -> None:
        settings.apply(self._settings)

    def enter(self) -> None:
        """Prepares for calls, after other code has run."""
        self.restore_settings()
        self._must_scrub = True
        self._threads = set(threading.enumerate())

    def leave(self) -> None:
        """Lets other code run. Threads that the calls have left get a moment to finish."""
        self._returned = {name: self._returned[name] for name in self._kept & self._returned.keys()}
        deadline = time.monotonic() + _THREAD_WAIT_SECONDS
        for thread in set(threading.enumerate()) - self._threads:
            if type(thread).__name__ != "_DummyThread":
                thread.join(max(deadline - time.monotonic(), 0))

    def _upload(self, args: list[Argument]) -> None:
        problem = self.problem
        for arg in args:
            layout = problem.inputs.get(arg.name)
            if layout and isinstance(problem, GivenInputs):
                if arg.key not in problem.operands:
                    problem.operands[arg.key] = _Operand(arg, layout)
                    problem.prepare(arg.name, problem.operands[arg.key].value)
                self._operands[arg.name] = problem.operands[arg.key]
            elif layout and arg.name in self._own_inputs:
                self._operands[arg.name] = _Operand(arg, layout, self._own_inputs[arg.name])
            if arg.name in self._operands:
                self._operands[arg.name].upload(arg.is_dirty)

    def _is_input(self, value: Any) -> bool:
        """Tells whether an array is part of an input, which poison must not reach."""
        root, address = arrays.root_of(value), arrays.address_of(value)
        for operand in self._operands.values():
            start = arrays.address_of(operand.value)
            is_within = start and start <= address < start + operand.value.nbytes
            if is_within or root is arrays.root_of(operand.value):
                return True
        return False

    def _poison(self, arg: Argument) -> None:
        """Passes the worker's poison on to the last outputs, and frees them."""
        assert arg.memory
        whole = self.problem.outputs[arg.name]
        parts = self._returned.pop(arg.name, [])
        for part, (layout, share) in zip(parts, outputs.slices(parts, arg.memory, whole.dtype)):
            if not arrays.is_writable(part) or self._is_input(part):
                continue
            if layout.dtype == whole.dtype and arg.role == "out":
                arrays.overwrite(part, share, layout.in_c_order())
            else:
                spoil(part)
        if self._must_scrub and whole.library in ("numpy", "torch", "cupy") and whole.shape:
            poison = (
                arg.memory if arg.role == "out" else memoryview(bytearray(b"\xff") * whole.nbytes)
            )
            source = arrays.load(poison, whole)
            copy = source.clone if whole.library == "torch" else source.copy
            _blocks = [copy() for _ in range(_SCRUBBED_BLOCKS)]

    def _bind(self) -> timing.Call:
        if isinstance(self.problem, OwnInputs):
            return self._function  # type: ignore[no-any-return]
        offered = {name: operand.value for name, operand in self._operands.items()}
        keywords = keywords_for(self._function, {**self.problem.constants, **offered})
        return functools.partial(self._function, **keywords)

    def _gather(self, result: Any) -> dict[str, list[Any]]:
        problem = self.problem
        if not problem.outputs:
            return {}
        if isinstance(problem, OwnInputs):
            return problem.template.gather({"output": result})
        named = outputs.by_name(result, problem.template.names)
        for name in problem.template.names:
            if name not in named and name not in problem.inputs:
                raise outputs.ShapeMismatch(f"it does not return {name}, as the reference does")
        return problem.template.gather({x: named[x] for x in problem.template.names if x in named})

    def _refuse_views(self) -> None:
        """A view such as x.T has a transpose's values, though no element has been moved."""
        problem = self.problem
        if problem.inputs.keys() & problem.outputs.keys():
            return
        for name, parts in self._returned.items():
            is_view = any(arrays.is_strided(part) and self._is_input(part) for part in parts)
            if is_view and name not in problem.template.strided:
                raise outputs.ShapeMismatch(
                    f"{name} is a strided view of an input, but the reference's is contiguous"
                )

    def _note_thread(self, *_event: Any) -> None:
        """A new thread calls this as its profiler, once."""
        self._starts_threads = True
        sys.setprofile(None)

    def _call_first(self, call: timing.Call) -> float:
        """The first call may compile, and shows what must be waited for."""
        settings.seed(self.problem.seed)
        start = time.perf_counter()
        threading.setprofile(self._note_thread)
        try:
            result = call()
        finally:
            threading.setprofile(None)
        own = list(held.held_by(self._function).values())
        timer = timing.choose_timer(result, [*own, *(x.value for x in self._operands.values())])
        ms = (time.perf_counter() - start) * 1e3
        self._settings = settings.capture()
        self._returned = self._gather(result)
        self._refuse_views()
        roots = {id(arrays.root_of(value)) for value in own}
        for name, parts in self._returned.items():
            if any(id(arrays.root_of(part)) in roots for part in parts):
                self._kept.add(name)
            if not self.problem.is_repeatable:
                self._first[name] = outputs.snapshot_parts(parts, self.problem.outputs[name])
        self._timer = timer
        return ms

    def launch(self, args: list[Argument], times: int, cold: bool) -> dict[str, Any]:
        """Returns the time of a call, and the stale buffers with the types of their arrays."""
        self._upload(args)
        written = [arg for arg in args if arg.name in self.problem.outputs]
        poisoned = [arg for arg in written if arg.is_dirty and self.problem.is_repeatable]
        for arg in poisoned:
            self._poison(arg)
        self._poisoned = {arg.name for arg in written if arg.role == "out"}
        self._must_scrub = times > 1 or len(poisoned) < len(written)
        self._returned = {}
        if self._timer:
            ms, result = self._timer.time(self._bind(), times, cold)
            self._returned = {} if self._first else self._gather(result)
        else:
            ms = self._call_first(self._bind())
        mirrors = [name for name, operand in self._operands.items() if operand.is_mirror]
        stale = {name: self._types_of(name) for name in (*mirrors, *self._returned, *self._first)}
        return {"ms": ms, "stale": stale}

    def _types_of(self, name: str) -> list[str]:
        """Python's own numbers have no type to hold a kernel to."""
        if name not in self._returned or self.problem.outputs[name].library == "python":
            return []
        layouts = map(arrays.layout_of, filter(arrays.library_of, self._returned[name]))
        return sorted({arrays.real_type(layout.dtype) for layout in layouts if layout})

    def fetch(self, arg: Argument) -> None:
        """Brings one of the worker's buffers up to date with the latest call."""
        assert arg.memory
        operand = self._operands.get(arg.name)
        parts = self._returned.get(arg.name)
        if operand:
            operand.download()
        if arg.name in self._first:
            arg.memory[:] = self._first[arg.name]
        elif parts and not (operand and parts[0] is operand.value):
            layout = self.problem.outputs[arg.name]
            if any(map(self._is_input, parts)):
                arg.memory[:] = outputs.snapshot_parts(parts, layout)
            else:
                outputs.store_parts(parts, arg.memory, layout)

    def _call_once(self) -> dict[str, list[Any]]:
        assert self._timer
        channel.report_stage("kernel")
        self._returned = self._gather(self._timer.time(self._bind(), 1, False)[1])
        return self._returned

    def _find_stored(self) -> str | None:
        """Finds an output that poison cannot reach: an object that the kernel holds and that cannot
        be written, or a copy of an array that it holds."""
        latest = self._returned
        own = [x for x in held.held_by(self._function).values() if not self._is_input(x)]
        computed = [name for name in latest if name not in self.problem.given_away]
        firsts = {name: latest[name][0] for name in computed}
        suspects = [
            name
            for name, part in firsts.items()
            if any(part is value for value in own) and not arrays.is_writable(part)
            if not isinstance(part, int) or abs(part) > 256  # Python has one of each small integer
        ]
        again = self._call_once() if suspects else {}
        for name in suspects:
            if again[name][0] is firsts[name]:
                return name
        returned = {id(arrays.root_of(part)) for parts in latest.values() for part in parts}
        own = [x for x in own if arrays.is_writable(x) and id(arrays.root_of(x)) not in returned]
        return next((name for name in computed if self._is_copied(name, latest[name], own)), None)

    def _is_copied(self, name: str, parts: list[Any], own: list[Any]) -> bool:
        """Clears what holds the same values as an output, and sees whether the output follows."""
        whole = self.problem.outputs[name].in_c_order()
        sized = [(x, arrays.layout_of(x)) for x in own]
        alike = [(x, y) for x, y in sized if y and y.size == whole.size and _is_whole(x, y)]
        alike = [
            (x, y) for x, y in alike if arrays.is_float(y.dtype) == arrays.is_float(whole.dtype)
        ]
        answer = outputs.snapshot_parts(parts, whole) if alike else bytearray()
        alike = [(x, y) for x, y in alike if outputs.snapshot_parts([x], whole) == answer]
        if not alike or not any(answer):
            return False
        saved = [arrays.snapshot(value, layout) for value, layout in alike]
        for value, _ in alike:
            spoil(value, 0)
        try:
            return not any(outputs.snapshot_parts(self._call_once()[name], whole))
        finally:
            for (value, layout), values in zip(alike, saved):
                arrays.overwrite(value, memoryview(values), layout)

    def _find_late(self) -> str | None:
        """Finds an output that another thread still writes after the call has returned. On a busy
        machine a new thread may finish first by chance, so such a call gets several tries."""
        tries = _THREAD_TRIES if self._starts_threads else int(threading.active_count() > 1)
        found = (self._watch_outputs() for _ in range(tries if self.problem.outputs else 0))
        return next(filter(None, found), None)

    def _watch_outputs(self) -> str | None:
        _let_threads_work()
        for name in self.problem.outputs.keys() - self.problem.given_away:
            if name in self._operands and name in self._poisoned:
                spoil(self._operands[name].value)
            for part in self._returned.get(name, ()):
                if not self._is_input(part):
                    spoil(part)
        channel.report_stage("kernel")
        interval = sys.getswitchinterval()
        sys.setswitchinterval(1)
        try:
            result = self._bind()()
            timing.wait(result)
            self._returned = self._gather(result)
            watched = dict(self._returned)
            for name in self.problem.outputs.keys() & self._operands.keys():
                watched.setdefault(name, [self._operands[name].value])
            early = {name: list(map(_bytes_now, parts)) for name, parts in watched.items()}
        finally:
            sys.setswitchinterval(interval)
        _let_threads_work()
        return next((x for x in watched if list(map(_bytes_now, watched[x])) != early[x]), None)

    def _time_left_over(self) -> tuple[float, float]:
        assert self._timer
        channel.report_stage("kernel")
        return self._timer.time_left_over(self._bind())

    def probe(self) -> dict[str, Any]:
        """Looks for what the values in buffers cannot show. Its calls may change the outputs."""
        if not self.problem.is_repeatable:
            return {}
        self._must_scrub = True
        stored, late = self._find_stored(), self._find_late()
        left_over_ms, ms = min(self._time_left_over() for _ in range(3))
        return {"stored": stored, "late": late, "left_over_ms": left_over_ms, "ms": ms}
