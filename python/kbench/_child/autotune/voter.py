"""The process that launches configs for a vote, so that a crash or a hang costs only one of them.

Each request is a line of JSON on standard input, whose `op` is a method of Voter. It keeps nothing
that a new process would miss: each distinct answer is a file. Its comparison only sorts answers
into groups. Whether a config is right is for the worker's check to say.
"""

from __future__ import annotations

import ctypes
import functools
import json
import os
import signal
import sys
import traceback
from pathlib import Path
from typing import Any

from ..functions import import_file, keywords_for
from .calls import Arrays, Call

_MARGIN_BYTES = 8192  # a small overrun lands here, and not in the next config's memory
_POISON = 0xFF  # in every byte, it makes a NaN of any type
_SET_PARENT_DEATH_SIGNAL = 1
# The share of its size by which a value of each type may be off.
_SHARES = {"torch.float64": 1e-9, "torch.float32": 1e-4, "torch.float16": 1e-2}
_BF16_SHARE, _F8_SHARE = 2e-2, 0.25
_PRECISION_SHARES = {None: 0, "tf32": 5e-3, "f16": 1e-2, "bf16": _BF16_SHARE}


def _bytes(array: Any) -> Any:
    import torch

    return array.view(torch.uint8)


def _differs(one: Any, other: Any) -> Any:
    """Compares the bits of each element."""
    return (_bytes(one) != _bytes(other)).view(-1, one.element_size()).any(1)


def _poisoned(array: Any) -> Any:
    return _bytes(array).clone().fill_(_POISON).view(array.dtype)


def _share_of(array: Any) -> float:
    return _SHARES.get(str(array.dtype), _BF16_SHARE if array.element_size() > 1 else _F8_SHARE)


def _are_close(one: Any, other: Any, share: float) -> bool:
    if not one.is_floating_point():
        return bool(one.equal(other))
    share = max(share, _share_of(one))
    if one.element_size() < 4:
        one, other = one.float(), other.float()
    scale = float(other.nan_to_num(0, 0, 0).abs().double().mean()) if other.numel() else 0
    return bool(one.allclose(other, rtol=share, atol=share * scale, equal_nan=True))


class Voter:
    def __init__(self, stem: str, device: int | None, reference: Any, precision: Any) -> None:
        import torch

        if device is not None:
            torch.cuda.set_device(device)
        self._call = Call(Path(stem))
        self._inputs = self._call.load(".inputs")
        self._reference = reference and getattr(import_file(reference[0])[0], reference[1])
        shares = [_share_of(x) for x in self._inputs.values() if x.is_floating_point()]
        of_inputs = min(max(shares, default=0), _BF16_SHARE) / 2
        self._share = max(of_inputs, _PRECISION_SHARES[precision])

    def _place(self, array: Any) -> Any:
        import torch

        size = array.numel() * array.element_size()
        whole = torch.zeros(size + 2 * _MARGIN_BYTES, dtype=torch.uint8, device=self._call.device)
        return whole[_MARGIN_BYTES : _MARGIN_BYTES + size].view(array.dtype).copy_(array)

    def _call_reference(self, given: Arrays) -> None:
        named = self._call.name_arguments(given)
        result = self._reference(**keywords_for(self._reference, named))
        if result is not None and not isinstance(result, dict):
            if any(result is value for value in named.values()):
                return
            raise TypeError("it must write the outputs, or return a dict of them by name")
        for name, value in (result or {}).items():
            named[name].copy_(value)

    def _launch(self, config: str | None, start: Arrays) -> dict[str, Any]:
        """Returns the arrays that have changed. With no config, it calls the reference."""
        given = {name: self._place(array) for name, array in start.items()}
        if config:
            self._call.drop_post_hook()
            self._call.bind(self._call.configs[config], given)()
        else:
            self._call_reference(given)
        after = {name: array.to("cpu", copy=True) for name, array in given.items()}
        return {name: x for name, x in after.items() if not _bytes(x).equal(_bytes(start[name]))}

    def _start(self, poison: list[str]) -> dict[str, Any]:
        return {**self._inputs, **{name: _poisoned(self._inputs[name]) for name in poison}}

    def _agree(self, one: Arrays, other: Arrays, start: Arrays) -> bool:
        """What neither has written may hold anything, and must not set the scale."""
        for name in one.keys() | other.keys():
            a, b = one.get(name, start[name]), other.get(name, start[name])
            written = _differs(a, start[name]) | _differs(b, start[name])
            if not _are_close(a[written], b[written], self._share):
                return False
        return True

    def _answer_path(self, group: int) -> Path:
        return self._call.stem.with_suffix(f".group{group}")

    def prepare(self, config: str | None) -> None:
        if config:
            self._call.prepare(self._call.configs[config])

    def launch(self, config: str | None) -> None:
        self._plain = self._launch(config, self._inputs)

    def find_overwritten(self, config: str | None) -> list[str]:
        """Follows `launch`. Returns the float arrays that are written but never read.

        These get poison, since torch.empty often finds the right answer of an earlier call. An
        array of zeros needs none, and some configs may add to it. Integers may be locks or indices.
        """
        inputs, plain = self._inputs, self._plain
        floats = [x for x in inputs if inputs[x].is_floating_point() and _bytes(inputs[x]).any()]
        # An array that already held its answer has not changed. It does once it holds other values.
        moved = {x: (inputs[x].double() / 2 + 0.25).to(inputs[x].dtype) for x in floats}
        hidden = self._launch(config, {**inputs, **moved})
        found = []
        for name in [name for name in floats if name in plain or name in hidden]:
            start = self._start([name])
            after = self._launch(config, start)
            if name in after:
                after[name] = after[name].where(_differs(after[name], start[name]), inputs[name])
                if self._agree(after, plain, inputs):
                    found.append(name)
        return found

    def vote(self, config: str | None, poison: list[str], groups: int) -> int:
        """Returns the first of the groups with which the config agrees, or starts another."""
        import torch

        start = self._start(poison)
        answer = self._launch(config, start)
        for group in range(groups):
            if self._agree(answer, torch.load(self._answer_path(group), mmap=True), start):
                return group
        torch.save(answer, self._answer_path(groups))
        return groups

    def settle(self, group: int, poison: list[str]) -> None:
        """Writes the call's final inputs and answer. Where the answer leaves poison, both get
        zeros. A kernel that changes nothing gets an answer that the check knows to prove nothing.
        """
        import torch

        start, answer = self._start(poison), torch.load(self._answer_path(group))
        for name in poison:
            left = ~_differs(answer.get(name, start[name]), start[name])
            for array in start[name], answer.get(name, start[name]):
                _bytes(array).view(-1, array.element_size())[left] = 0
        torch.save(start, self._call.stem.with_suffix(".inputs"))
        torch.save(answer or dict([*start.items()][:1]), self._call.stem.with_suffix(".answer"))


def main(_: list[str]) -> int:
    ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    open_voter = functools.lru_cache(1)(lambda text: Voter(*json.loads(text)))
    for request in map(json.loads, sys.stdin):
        try:
            if request["op"] == "forget":
                open_voter.cache_clear()
                reply = {"value": sys.modules["torch"].cuda.empty_cache()}
            else:
                method = getattr(open_voter(json.dumps(request["call"])), request["op"])
                reply = {"value": method(*request["args"])}
        except Exception as error:
            traceback.print_exc()
            reply = {"error": " ".join(f"{type(error).__name__}: {error}".split())[:300]}
        print(json.dumps(reply), file=replies)
    os._exit(0)
