"""Chooses the configs to try for a call, and writes them as a spec."""

from __future__ import annotations

import itertools
import json
import math
import random
from collections.abc import Iterable, Mapping
from typing import Any

from . import tuned
from .calls import identify
from .engine import EXIT_INPUT, Stop

_MAX_CONFIGS = 10_000

Labels = dict[str, Any]


def _distinct(rows: Iterable[Labels]) -> list[Labels]:
    found: dict[str, Labels] = {}
    for row in rows:
        found.setdefault(identify(row), row)
        if len(found) > _MAX_CONFIGS:
            raise Stop(EXIT_INPUT, f"--set and --param give more than {_MAX_CONFIGS:,} configs")
    return list(found.values())


def _combine(rows: list[Labels]) -> list[Labels]:
    """Adds the other combinations of the rows' values, or a sample of them if there are many."""
    if any(row.keys() != rows[0].keys() for row in rows):
        return rows
    axes = [list(dict.fromkeys(row[name] for row in rows)) for name in rows[0]]
    others: Iterable[Iterable[Any]] = itertools.product(*axes)
    if math.prod(map(len, axes)) > _MAX_CONFIGS:
        choose = random.Random(0).choice
        others = (map(choose, axes) for _ in range(_MAX_CONFIGS - len(rows)))
    return _distinct([*rows, *(dict(zip(rows[0], values)) for values in others)])


class Space:
    """What --set, --param and --budget make of a kernel's listed configs."""

    def __init__(self, sets: Mapping[str, list[Any]], adds: Mapping[str, list[Any]], budget: int):
        self._sets, self._adds, self._budget = sets, adds, budget
        self.unused = {*sets, *adds}  # the names that no kernel has had

    def _values_for(self, name: str, row: Labels) -> list[Labels]:
        """Returns the row with each value of one name."""
        values = [*self._sets.get(name, ()), *self._adds.get(name, ())]
        kept = [] if name in self._sets else [row]
        return kept + [{**row, name: tuned.label(value)} for value in values]

    def widen(self, tuner: Any, given: Iterable[str]) -> list[Any]:
        """`given` are the arguments that the call passes itself."""
        listed = {identify(tuned.labels_of(config)): config for config in reversed(tuner.configs)}
        rows = _distinct(map(tuned.labels_of, tuner.configs))
        computed = getattr(tuner.fn, "values", ())  # by heuristics
        free = {*tuned.OPTIONS, *tuner.arg_names, *itertools.chain(*rows)} - {*given, *computed}
        for name in [name for name in {**self._sets, **self._adds} if name in free]:
            self.unused.discard(name)
            rows = _distinct(new for row in rows for new in self._values_for(name, row))
        if self._budget > len(rows):
            rows = _combine(rows)
        return [listed.get(identify(x)) or tuned.make_config(tuner.configs, x) for x in rows]


def prune(tuner: Any, configs: list[Any], args: Any, kwargs: Mapping[str, Any]) -> list[Any]:
    """Applies the kernel's own pruning to these configs."""
    listed = tuner.configs
    tuner.configs, tuner.nargs = configs, dict(zip(tuner.arg_names, args))
    try:
        return list(tuner.prune_configs(dict(kwargs)))
    finally:
        tuner.configs, tuner.nargs = listed, None


def without_repeats(configs: list[Any]) -> dict[str, Any]:
    """Returns the configs by their names."""
    found: dict[str, Any] = {}
    for config in configs:
        found.setdefault(identify(tuned.labels_of(config)), config)
    return found


def format_spec(keys: Mapping[str, Any], points: Iterable[Labels]) -> str:
    """Text is written as a Python literal, since a spec tries its values as expressions."""
    lines = [f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in keys.items()]
    lines.append("params:")
    for point in points:
        quoted = {name: repr(x) if isinstance(x, str) else x for name, x in point.items()}
        lines.append(f"- {json.dumps(quoted, ensure_ascii=False)}")
    return "\n".join(lines) + "\n"
