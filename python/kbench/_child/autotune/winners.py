"""Puts winners where a script finds them without kbench: in Triton's cache, or in a module."""

from __future__ import annotations

import ast
import json
import os
import re
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from . import tuned
from .engine import note

_TABLE = re.compile(r"(?ms)^(WINNERS: [^=]*= )(.*?)(?=\n\nOPTIONS)")


def _is_plain(value: Any) -> bool:
    return value is None or type(value) in (bool, int, float, str)


def _fits_cache(tuner: Any, key: tuple[Any, ...], pruned: list[Any], winner: Any) -> bool:
    """Triton keeps JSON, and does not look for it if it has no choice or a config has a hook."""
    has_choice = len(tuner.configs) > 1 and (len(pruned) > 1 or winner in pruned)
    has_hook = any(config.pre_hook for config in (*pruned, winner))
    is_plain = all(map(_is_plain, (*key, *winner.all_kwargs().values())))
    return bool(key) and has_choice and not has_hook and is_plain


def _write_cache(tuner: Any, key: Any, pruned: list[Any], winner: Any, ms: float) -> None:
    """Triton never replaces an entry, so it is shown a cache that has none."""
    from triton.runtime import autotuner

    get_manager = autotuner.get_cache_manager
    tuner.configs_timings = {winner: [ms] * 3}
    autotuner.get_cache_manager = lambda name: SimpleNamespace(
        get_file=lambda _: None, put=get_manager(name).put
    )
    try:
        tuner.check_disk_cache(key, pruned, lambda: None)
    finally:
        autotuner.get_cache_manager = get_manager


def _format_table(table: Any, depth: int = 0) -> str:
    if depth == 3 or not table:
        return repr(table)
    indent = "    " * depth
    lines = [f"{indent}    {key!r}: {_format_table(table[key], depth + 1)},\n" for key in table]
    return "{\n" + "".join(lines) + indent + "}"


class Winners:
    def __init__(self, script: str) -> None:
        stem = re.sub(r"\W|^(?=\d)", "_", Path(script).stem)
        self._module = Path(script).absolute().with_name(f"{stem}_tuned.py")
        self._template = Path(tuned.__file__).read_text()
        self._in_cache = self._in_module = 0
        self._needs_variable = False

    def _read_table(self) -> Any:
        if not self._module.exists():
            return {}
        text = self._module.read_text(errors="replace")
        found = _TABLE.search(text)
        if not found or "written by `kbench triton`" not in text:
            raise ValueError("kbench did not write the file that is there")
        return ast.literal_eval(found[2])

    def _update_module(self, tuner: Any, key: Any, labels: dict[str, Any] | None) -> None:
        """With no labels, it removes an earlier winner, which would hide the one in the cache."""
        import triton

        table = self._read_table()
        before = json.dumps(table)
        gpu = tuned.name_gpu(triton.runtime.driver.active.get_current_device())
        kernel = tuned.name_kernel(tuner.base_fn)
        if labels:
            table.setdefault(gpu, {}).setdefault(kernel, {})[tuned.name_key(key)] = labels
        else:
            table.get(gpu, {}).get(kernel, {}).pop(tuned.name_key(key), None)
        if json.dumps(table) != before:
            text = _TABLE.sub(lambda found: found[1] + _format_table(table), self._template, 1)
            temporary = self._module.with_suffix(f".{os.getpid()}.tmp")
            temporary.write_text(text, encoding="utf-8")
            temporary.replace(self._module)

    def save(self, tuner: Any, key: Any, pruned: list[Any], winner: Any, ms: float) -> bool:
        """`pruned` are the configs that Triton would time. Returns False if it is not saved."""
        fits = _fits_cache(tuner, key, pruned, winner)
        if fits:
            _write_cache(tuner, key, pruned, winner, ms)
            self._in_cache += 1
            self._needs_variable |= not tuner.cache_results
        try:
            self._update_module(tuner, key, None if fits else tuned.labels_of(winner))
        except (OSError, ValueError, SyntaxError) as error:
            if not fits:
                note(f"{self._module}: the winner is only in the history: {error}")
            return fits
        self._in_module += not fits
        return True

    def explain(self) -> None:
        if self._in_cache:
            how = ", which it reads under TRITON_CACHE_AUTOTUNING=1" * self._needs_variable
            note(f"winners: {self._in_cache} in Triton's cache{how}")
        if self._in_module:
            path, name = os.path.relpath(self._module), self._module.stem
            note(f"winners: {self._in_module} in {path}; add `import {name}` to the script")
