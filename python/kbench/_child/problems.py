"""A problem's inputs and its reference, which all its configs share.

The worker sees every problem as named flat arrays. Where a spec has `inputs`, they are what that
function returns. Where a kernel makes its own, they are the arrays that the reference holds.
"""

from __future__ import annotations

import importlib
import pickle
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from . import arrays, held, outputs, settings, timing
from .arrays import Layout
from .functions import Failure, Function, blame, keywords_for

_MAX_HELD_INPUTS = 32
_SINGLE = {"f64": "f32", "c128": "c64"}
_REFERENCE_FAILED = "the reference failed: "


class Argument(NamedTuple):
    """One argument of a request. An array is in memory that the worker shares."""

    name: str
    dtype: str
    role: str
    value: Any  # of a scalar
    memory: memoryview | None  # of an array
    region: memoryview | None = None  # `memory`, and the margins around it
    start: int = 0  # of `memory` in `region`
    key: int = 0  # of the region
    is_dirty: bool = False  # the worker has written to it since the last launch


def _is_plain(value: Any) -> bool:
    """Tells whether a value that is not an array can be compared with another."""
    if isinstance(value, (tuple, list)):
        return all(map(_is_plain, value))
    is_type = isinstance(value, type) or type(value).__name__ in ("dtype", "device")
    is_number = arrays.library_of(value) == "numpy" and not value.shape
    return is_type or is_number or value is None or isinstance(value, (int, float, str))


def _read_stored(path: str) -> Any:
    with importlib.import_module("numpy").load(path) as file:
        return dict(file)


class Problem:
    def __init__(self, request: Mapping[str, Any]) -> None:
        self.seed: int = request["seed"]
        self.inputs: dict[str, Layout] = {}
        self.outputs: dict[str, Layout] = {}
        self.constants: dict[str, Any] = {}
        self.template = outputs.Template({})
        # The bytes of the first inputs, and of the reference's outputs for them.
        self.initial: dict[str, bytearray] = {}
        self.answer: dict[str, bytearray] = {}
        self.is_repeatable = True  # a second call gives what the first gave
        self.given_away: set[str] = set()  # outputs whose values the reference already held
        self.operands: dict[int, Any] = {}  # what kernels get, by the key of its region
        self._stored: str | None = request.get("stored", {}).get("file")
        self.check = Function(request["check"]) if "check" in request else None

    def describe(self) -> list[dict[str, Any]]:
        described = []
        for name, layout in {**self.inputs, **self.outputs}.items():
            dtype = arrays.real_type(layout.dtype)
            count = layout.nbytes // arrays.itemsize(dtype)
            roles = dict(is_input=name in self.inputs, is_output=name in self.outputs)
            described.append(dict(name=name, type=dtype, count=count, **roles))
        return described

    def write_notes(self) -> str | None:
        """Returns what only a call of the reference can tell, to spare other workers that call."""
        facts = self.template, self.outputs, self.given_away, self.is_repeatable, [*self.inputs]
        with suppress(TypeError, pickle.PicklingError):  # a library's device may refuse
            return pickle.dumps(facts).hex()
        return None

    def _read_notes(self, notes: str) -> list[str]:
        """Returns the names of the inputs."""
        facts = pickle.loads(bytes.fromhex(notes))
        self.template, self.outputs, self.given_away, self.is_repeatable, names = facts
        return list(names)

    def _adopt_result(self, named: Mapping[str, Any], declared: Mapping[str, str]) -> None:
        """Takes the outputs' layouts and first values from the reference's result."""
        self.template = outputs.Template(named)
        floats = {each.dtype for each in self.inputs.values() if arrays.is_float(each.dtype)}
        for name, parts in self.template.gather(named).items():
            layout = self.template.layouts[name]
            if name in self.inputs and self.inputs[name].size != layout.size:
                raise ValueError(f"its {name} has another size than the input of that name")
            if layout[:2] == ("python", "f64") and floats - {"f64", "c128"}:
                # Python's numbers have no type of their own, so float(x.sum()) follows x.
                layout = layout._replace(dtype="f32")
            elif layout.dtype in _SINGLE and floats and not floats & _SINGLE.keys():
                # A reference in double precision is an oracle, and asks no more than its inputs do.
                layout = layout._replace(dtype=_SINGLE[layout.dtype], native=None)
            if declared.get(name, layout.dtype) not in (
                layout.dtype,
                arrays.real_type(layout.dtype),
            ):
                layout = layout._replace(dtype=declared[name], native=None)
            self.outputs[name] = self.inputs.get(name, layout)
            self.answer[name] = outputs.snapshot_parts(parts, self.outputs[name])
        if not self.outputs:
            raise Failure("fatal", "the reference returns no outputs, so there is nothing to check")

    def _has_initial_inputs(self, args: list[Argument]) -> bool:
        given: dict[str, Any] = {arg.name: arg.memory for arg in args if arg.role != "out"}
        return all(values == given[name] for name, values in self.initial.items() if name in given)

    def run_reference(self, args: list[Argument]) -> None:
        """Writes the outputs for the inputs in `args`."""
        if self.answer and (self._stored or self._has_initial_inputs(args)):
            for arg in args:
                if arg.memory and arg.name in self.answer:
                    arg.memory[:] = self.answer[arg.name]
            return
        with blame("run"):  # the worker says that it was the reference
            self._compute(args)

    def _compute(self, args: list[Argument]) -> None:
        raise NotImplementedError

    def make_inputs(self, number: int, args: list[Argument]) -> bool:
        """Writes the input set of that number, or returns False if there is no such set."""
        for arg in args if number == 0 else ():
            if arg.memory and arg.name in self.initial:
                arg.memory[:] = self.initial[arg.name]
        return number == 0

    def layout_for(self, arg: Argument, function: Function) -> Layout:
        """An array that no Python function has made is flat, and of the library that is in use."""
        known = self.outputs.get(arg.name) or self.inputs.get(arg.name)
        if known:
            return known
        assert arg.memory
        shape = (arg.memory.nbytes // arrays.itemsize(arg.dtype),)
        for other in self.inputs.values():
            if other.library in ("numpy", "torch"):
                return Layout(other.library, arg.dtype, shape, (0,), None, other.device)
        return Layout(function.array_library(), arg.dtype, shape, (0,))

    def values_for(self, args: list[Argument], function: Function) -> dict[str, Any]:
        return {
            arg.name: arrays.load(arg.memory, self.layout_for(arg, function))
            if arg.memory
            else arg.value
            for arg in args
        }

    def run_check(
        self, got: list[Argument], want: list[Argument], inputs: list[Argument]
    ) -> str | None:
        """Returns what the user's function objects to, or None."""
        check = self.check
        assert check
        with blame("fatal", f"{check.name} cannot be called: "):
            values = [self.values_for(side, check) for side in (got, want)]
            keywords = {**self.constants, **self.values_for(inputs, check)}
        if check.names[:2] == ["want", "got"]:
            values.reverse()
        try:
            with blame("wrong", f"{check.name} raised "):
                verdict = check(*values, **keywords)
                passes = verdict is None or bool(verdict)
        except Failure as failure:
            return str(failure)
        return None if passes else f"{check.name} returned {verdict}"


class GivenInputs(Problem):
    """The problem of a compiled kernel, or of a Python kernel whose spec has `inputs`."""

    def __init__(self, request: Mapping[str, Any]) -> None:
        super().__init__(request)
        self._is_compiled = not request["is_python"]
        self._declared = {arg["name"]: arg for arg in request["declared"]}
        self._make = Function(request["inputs"]) if "inputs" in request else None
        self._reference = Function(request["reference"]) if "reference" in request else None
        self._reference_is_kernel = request["reference_is_kernel"]
        self._reference_call: tuple[Any, settings.Settings] | None = None
        self.needs_grad: set[str] = set()
        self.is_seeded = True
        if self._make:
            with blame("run", f"{self._make.name} failed: "):
                self._adopt_inputs(self._call_inputs(0))
        if self._reference and request.get("notes") and not self._is_compiled:
            self._read_notes(request["notes"])
        elif (self._reference or self._stored) and not self._is_compiled:
            with blame("run", _REFERENCE_FAILED):
                self._learn_outputs()

    def _call_inputs(self, number: int) -> dict[str, Any]:
        assert self._make
        seed = (self.seed + number) % 2**31
        settings.seed(seed)
        made = self._make(**({} if "seed" in self._make.params else {"seed": seed}))
        if not isinstance(made, Mapping):
            kind = type(made).__name__
            raise Failure("fatal", f"{self._make.name} must return a dict of inputs, not a {kind}")
        timing.wait(made)
        return dict(made)

    def _layout_of_input(self, name: str, value: Any) -> Layout | None:
        """Returns None for a value that is passed on as it is."""
        layout = arrays.layout_of(value)
        declared = self._declared.get(name, {})
        if not layout or not layout.size or self._is_compiled and not declared:
            return None
        is_number = not layout.shape and layout.library in ("python", "numpy")
        if is_number and not declared.get("count") or "value" in declared:
            return None
        if isinstance(value, tuple) and not self._is_compiled:
            return None
        dtype = declared.get("type", layout.dtype)
        if self._is_compiled and layout.library not in ("numpy", "torch"):
            layout = layout._replace(library="numpy", native=None, device=None)
        if dtype != layout.dtype and layout.dtype[0] != "c":
            layout = layout._replace(dtype=dtype, native=None)
        return layout

    def _adopt_inputs(self, made: Mapping[str, Any]) -> None:
        for name, value in made.items():
            layout = self._layout_of_input(name, value)
            if layout:
                self.inputs[name] = layout
                self.initial[name] = arrays.snapshot(value, layout)
            else:
                self.constants[name] = value
            if layout and getattr(value, "requires_grad", False):
                self.needs_grad.add(name)

    def describe(self) -> list[dict[str, Any]]:
        described = super().describe()
        for name in self._declared.keys() & self.constants.keys() if self._is_compiled else ():
            if "value" in self._declared[name]:
                continue
            value = self.constants[name]
            value = value.item() if arrays.library_of(value) and value.shape == () else value
            if not isinstance(value, (int, float)):
                kind = type(value).__name__
                raise Failure("fatal", f"the input {name} is a {kind}, which no kernel can take")
            described.append(dict(name=name, value=value))
        return described

    def make_inputs(self, number: int, args: list[Argument]) -> bool:
        """Another set must have other values, in the same layouts and with the same scalars."""
        if number == 0:
            return super().make_inputs(number, args)
        can_vary = self.is_seeded and not self._stored
        if not self._make or not can_vary or not all(map(_is_plain, self.constants.values())):
            return False
        with blame("run", f"{self._make.name} failed: "):
            made = self._call_inputs(number)
            if made.keys() != self.inputs.keys() | self.constants.keys():
                return False
            for name, value in made.items():
                layout = self._layout_of_input(name, value)
                if name in self.inputs and (not layout or layout[:4] != self.inputs[name][:4]):
                    return False
                if name in self.constants and (
                    not _is_plain(value) or value != self.constants[name]
                ):
                    return False
            for arg in args:
                if arg.memory and arg.name in self.inputs:
                    layout = self.inputs[arg.name]
                    arrays.store(made[arg.name], arg.memory, layout.dtype, layout.order)
        self.is_seeded = not self._has_initial_inputs(args)
        return self.is_seeded

    def prepare(self, name: str, value: Any) -> Any:
        return value.requires_grad_() if name in self.needs_grad else value

    def _call_reference(self, values: dict[str, Any]) -> Any:
        if self._stored:
            return _read_stored(self._stored)
        assert self._reference
        keywords = {**self.constants, **{name: self.prepare(name, values[name]) for name in values}}
        settings.seed(self.seed)
        if self._reference_is_kernel:
            self._reference_call = self._reference_call or (self._reference(), settings.capture())
            call, its_settings = self._reference_call
            settings.apply(its_settings)
            result = call(**keywords_for(call, keywords))
        else:
            result = self._reference(**keywords)
        timing.choose_timer(result, ())
        return result

    def _learn_outputs(self) -> None:
        values = {
            name: arrays.load(memoryview(bytearray(self.initial[name])), layout)
            for name, layout in self.inputs.items()
        }
        result = self._call_reference(values)
        written = [name for name, arg in self._declared.items() if arg["role"] != "in"]
        if result is None:
            changed = [
                name
                for name, layout in self.inputs.items()
                if arrays.snapshot(values[name], layout) != self.initial[name]
            ]
            named = {name: values[name] for name in written or changed if name in values}
        else:
            named = outputs.by_name(result, written or ["output"], keeps_keys=True)
        types = {name: arg["type"] for name, arg in self._declared.items()}
        self._adopt_result(named, types)
        for name in self._declared.keys() - {*self.inputs, *self.outputs, *self.constants}:
            raise Failure("fatal", f"args has {name}, which is neither an input nor an output")
        given = list(self.initial.values())
        self.given_away = {name for name, answer in self.answer.items() if answer in given}

    def _compute(self, args: list[Argument]) -> None:
        assert self._reference
        given = [arg for arg in args if self._is_compiled or arg.name in self.inputs]
        values = self.values_for(given, self._reference)
        result = self._call_reference(values)
        written = {arg.name: arg for arg in args if arg.role != "in"}
        if self._is_compiled:
            found = self._gather_flat(result, written)
        else:
            named = outputs.by_name(result, self.template.names)
            found = self.template.gather(named)
        for name, arg in written.items():
            assert arg.memory
            layout = self.layout_for(arg, self._reference)
            if name in found:
                outputs.store_parts(found[name], arg.memory, layout)
            elif not arrays.is_view(layout):
                arrays.store(values[name], arg.memory, layout.dtype, layout.order)

    def _gather_flat(self, result: Any, written: dict[str, Argument]) -> dict[str, list[Any]]:
        """A compiled kernel's arrays have no shape, so only the sizes must agree."""
        assert self._reference
        found = {}
        for name, value in outputs.by_name(result, list(written), keeps_keys=True).items():
            if name not in written:
                raise ValueError(f"it returns {name}, which is no argument with role out or inout")
            parts = found[name] = list(outputs.leaves(value))
            layouts = list(map(arrays.layout_of, parts))
            if not all(layouts):
                raise TypeError(f"its {name} is not an array of numbers")
            wanted = self.layout_for(written[name], self._reference)
            size = sum(layout.size for layout in layouts if layout)
            if layouts[0] and layouts[0].dtype[0] == "c" != wanted.dtype[0]:
                found[name] = [value.real, value.imag] if size == 1 else [_halves(value)]
                size *= 2
            if size != wanted.size:
                raise ValueError(f"its {name} has {size} elements, and the argument {wanted.size}")
        for name in written.keys() - found.keys():
            if result is not None and not keywords_for(self._reference.function, {name: None}):
                raise ValueError(f"it neither returns {name} nor takes it as an argument")
        return found


def _halves(value: Any) -> Any:
    """Returns a complex array as the real one that a kernel sees."""
    layout = arrays.layout_of(value)
    assert layout
    dtype = arrays.real_type(layout.dtype)
    memory = memoryview(arrays.snapshot(value, layout.in_c_order()))
    return arrays.load(memory, Layout("numpy", dtype, (2 * layout.size,), (0,)))


def set_up(function: Function, seed: int) -> tuple[Any, settings.Settings]:
    """Calls a function that returns a callable. Returns that, and the settings that it has made."""
    settings.seed(seed)
    call = function()
    if not callable(call):
        raise TypeError(f"the function must return a callable, not {type(call).__name__}")
    return call, settings.capture()


class OwnInputs(Problem):
    """The problem of a kernel that makes its own inputs, as its reference does from one seed."""

    def __init__(self, request: Mapping[str, Any]) -> None:
        super().__init__(request)
        self.held: dict[str, Any] = {}  # the reference's own arrays, for each of `inputs`
        if "reference" in request:
            with blame("run", _REFERENCE_FAILED):
                self._call, self._settings = set_up(Function(request["reference"]), self.seed)
                if request.get("notes"):
                    self._adopt_held(self._read_notes(request["notes"]))
                else:
                    self._study_reference()
        elif self._stored:
            with blame("run", _REFERENCE_FAILED):
                stored = _read_stored(self._stored)
                self._adopt_result(
                    {"output": stored if len(stored) > 1 else [*stored.values()][0]}, {}
                )

    def _call_reference(self) -> dict[str, Any]:
        settings.apply(self._settings)
        settings.seed(self.seed)
        result = self._call()
        timing.choose_timer(result, ())
        return {"output": result}

    def _adopt_held(self, names: list[str]) -> None:
        found = held.held_by(self._call)
        for name in names:
            if layout := arrays.layout_of(found.get(name)):
                self.held[name], self.inputs[name] = found[name], layout
                self.initial[name] = arrays.snapshot(found[name], layout)

    def _study_reference(self) -> None:
        found = [
            (name, value, arrays.layout_of(value))
            for name, value in held.held_by(self._call).items()
        ]
        candidates = {name: (value, layout) for name, value, layout in found if layout}
        before = {name: arrays.snapshot(*candidate) for name, candidate in candidates.items()}
        result = self._call_reference()
        unchanged = {name for name in before if arrays.snapshot(*candidates[name]) == before[name]}
        self.inputs = {name: candidates[name][1] for name in unchanged if candidates[name][1].shape}
        self._adopt_result(result, {})
        self.given_away = {
            name for name in self.answer if any(self.answer[name] == before[x] for x in unchanged)
        }

        # An array that is returned as it was is an input only beside outputs that are computed.
        # Where all are returned so, the reference has stored its answer.
        returned = {id(arrays.root_of(leaf)) for leaf in outputs.leaves(result)}
        roots = {name: id(arrays.root_of(value)) for name, (value, _) in candidates.items()}
        is_stored = returned <= {roots[name] for name in unchanged}
        usable = [
            name
            for name in candidates
            if name in self.inputs and name not in self.outputs and self.inputs[name].size
            if arrays.is_writable(candidates[name][0])
            and not (is_stored and roots[name] in returned)
        ]
        usable = sorted(usable, key=lambda name: -len(before[name]))[:_MAX_HELD_INPUTS]

        # A reference that works in place needs what it wrote, and so does a kernel that is like it.
        for name in candidates.keys() - unchanged:
            if roots[name] in returned:
                spoil(candidates[name][0])
        try:
            again = self.template.gather(self._call_reference())
        except Exception:  # it may have used its inputs up
            again = {}
        self.is_repeatable = all(
            name in again and outputs.snapshot_parts(again[name], layout) == self.answer[name]
            for name, layout in self.outputs.items()
        )
        usable = usable if self.is_repeatable else []
        self.inputs = {name: self.inputs[name] for name in usable}
        self.initial = {name: before[name] for name in usable}
        self.held = {name: candidates[name][0] for name in usable}

    def restore_inputs(self) -> None:
        """Kernels may share the reference's arrays, and a wrong one may have changed them."""
        for name, value in self.held.items():
            arrays.overwrite(value, memoryview(self.initial[name]), self.inputs[name])

    def _compute(self, args: list[Argument]) -> None:
        try:
            for arg in args:
                if arg.memory and arg.name in self.held:
                    arrays.overwrite(self.held[arg.name], arg.memory, self.inputs[arg.name])
            found = self.template.gather(self._call_reference())
            for arg in args:
                if arg.memory and arg.name in found:
                    outputs.store_parts(found[arg.name], arg.memory, self.outputs[arg.name])
        finally:
            self.restore_inputs()


def spoil(value: Any, byte: int = 0xFF) -> None:
    """Sets every byte of a writable array. The default makes floats NaN."""
    layout = arrays.layout_of(value)
    if layout and arrays.is_writable(value):
        arrays.overwrite(value, memoryview(bytearray([byte]) * layout.nbytes), layout)
