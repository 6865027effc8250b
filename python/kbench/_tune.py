"""Tunes a Python function, by writing a spec for it and running that."""

from __future__ import annotations

import hashlib
import json
import os
import re
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from . import _pickling
from ._command import InputError, as_expression, as_literal
from ._run import Run, run

# Keywords that belong in the spec, or in its `kernel`. Any other is an option of the run.
SPEC_KEYS = ("constants", "derived", "objective", "metrics", "baseline", "weight", "flops", "bytes")
KERNEL_KEYS = ("args", "tolerance", "precision", "cache")
HASH_DIGITS = 12

MODULE = '''\
"""kbench.tune wrote this, so that workers can call the functions that it was given."""

import os
import sys

sys.path[:] = {path!r}
from kbench._pickling import load

globals().update(load(os.path.join(os.path.dirname(__file__), {pickle!r})))
'''


def _write(path: Path, content: bytes) -> None:
    """The file is private to its owner, since it holds whatever the functions refer to."""
    if not path.exists():
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(content)
        os.replace(file.name, path)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:HASH_DIGITS]


def _write_module(folder: Path, stem: str, functions: Mapping[str, Any]) -> str:
    """Returns the module's name. Each file is named for its content, so a run can always resume.
    A point's label leaves out a file's last two suffixes."""
    content = _pickling.dumps(functions)
    pickle = f"{_digest(content)}.pickle"
    path = [os.path.abspath(entry) for entry in sys.path]
    text = MODULE.format(path=[*path, str(Path(__file__).parent.parent)], pickle=pickle).encode()
    name = f"{stem}.{_digest(text)}.py"
    _write(folder / pickle, content)
    _write(folder / name, text)
    return name


def _take(options: dict[str, Any], keys: Sequence[str]) -> dict[str, Any]:
    return {key: options.pop(key) for key in keys if key in options}


def _as_literals(values: Mapping[str, Any]) -> dict[str, str]:
    """A spec tries its text as an expression, so "4-1" would become 3."""
    return {name: as_literal(name, value) for name, value in values.items()}


def _as_json(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise InputError(f"a spec holds only numbers and text, and {value!r} is neither")
    return value.tolist()


def tune(
    kernel: Callable[..., Callable[..., Any]],
    params: Mapping[str, Any] | Sequence[Mapping[str, Any]],
    *,
    problem: Sequence[str] | None = None,
    rules: Sequence[str] | str = (),
    inputs: Callable[..., Mapping[str, Any]] | None = None,
    reference: Callable[..., Any] | None = None,
    check: Callable[..., Any] | None = None,
    name: str | None = None,
    **options: Any,
) -> Run:
    """Checks and times each config of `kernel`, and returns the run.

    `kernel(**params)` sets one config up, and returns a callable of the arrays that
    `inputs(**params)` makes. `reference` gives the right outputs for those arrays. They are all as
    under "Python kernels" in kbench-spec(5), and are called in another process.
    """
    given = {"kernel": kernel, "inputs": inputs, "reference": reference, "check": check}
    functions = {role: function for role, function in given.items() if function is not None}
    for role, function in functions.items():
        if not callable(function):
            raise InputError(f"{role} must be a function, and is {type(function).__name__}")
    groups = [params] if isinstance(params, Mapping) else params
    stem = re.sub(r"\W", "", getattr(kernel, "__name__", "kernel"))
    if isinstance(options.get("constants"), Mapping):
        options["constants"] = _as_literals(options["constants"])
    baseline = options.get("baseline")
    if isinstance(baseline, Mapping) and isinstance(baseline.get("params"), Mapping):
        options["baseline"] = {**baseline, "params": _as_literals(baseline["params"])}
    spec = {
        "name": name or stem,
        "params": [{key: as_expression(key, group[key]) for key in group} for group in groups],
        "problem": problem,
        "rules": rules,
        **_take(options, SPEC_KEYS),
        "kernel": {
            "name": "kernel",
            **{role: {"name": role} for role in functions if role != "kernel"},
            **_take(options, KERNEL_KEYS),
        },
    }
    folder = Path(options.get("output_dir") or "kbench-output").resolve() / "functions"
    folder.mkdir(parents=True, exist_ok=True)
    spec["file"] = _write_module(folder, stem, functions)
    text = json.dumps(spec, indent=1, ensure_ascii=False, default=_as_json).encode()
    path = folder / f"{stem}.{_digest(text)}.yaml"
    _write(path, text)
    return run(path, **options)
