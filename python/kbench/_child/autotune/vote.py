"""Finds the answer that most configs of a call agree on, in a process of its own (voter.py)."""

from __future__ import annotations

import json
import math
import os
import select
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple


class _Failed(Exception):
    """The voter has raised, crashed or hung."""


class Outcome(NamedTuple):
    agreeing: list[Any]  # the configs of the largest group
    objection: str | None  # why there is no answer


class Poll:
    """One process serves all votes, until a config ends it."""

    def __init__(self, timeout: float, build_timeout: float) -> None:
        self._timeout, self._build_timeout = timeout, build_timeout
        self._process: subprocess.Popen[bytes] | None = None
        self._call: list[Any] = []
        self._environment: dict[str, str] = {}

    def close(self) -> None:
        if self._process:
            with suppress(OSError), self._process:
                self._process.kill()
        self._process = None

    def _start(self) -> subprocess.Popen[bytes]:
        main = Path(__file__).with_name("__main__.py")
        self._environment = dict(os.environ)
        with open(Path(self._call[0]).with_name("vote.log"), "wb") as log:
            return subprocess.Popen(
                [sys.executable, str(main), "vote"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,
            )

    def _ask(self, op: str, *args: Any, launches: int = 0) -> Any:
        process = self._process = self._process or self._start()
        assert process.stdin and process.stdout
        timeout = self._timeout * launches or self._build_timeout
        with suppress(BrokenPipeError):
            request = {"op": op, "call": self._call, "args": args}
            process.stdin.write(json.dumps(request).encode() + b"\n")
            process.stdin.flush()
        is_ready = select.select([process.stdout], [], [], None if math.isinf(timeout) else timeout)
        line = process.stdout.readline() if is_ready[0] else b""
        reply = json.loads(line) if line else {"error": "it crashed" if is_ready[0] else "it hung"}
        if "error" not in reply:
            return reply["value"]
        # After a failed launch, a GPU may refuse all others.
        if not line or launches and self._call[1] is not None:
            self.close()
        raise _Failed(reply["error"])

    def _find_poison(self, config: str | None) -> list[str]:
        self._ask("launch", config, launches=1)
        try:
            return list(self._ask("find_overwritten", config, launches=4))
        except _Failed:
            self._ask("prepare", config)
            return []

    def _count(self, configs: list[Any]) -> Outcome:
        groups: list[list[Any]] = []
        poison, failure = None, "none was built"
        for index, config in enumerate(configs):
            sizes = sorted([0, 0, *map(len, groups)], reverse=True)
            if sizes[0] > sizes[1] + len(configs) - index:
                break
            try:
                self._ask("prepare", config)
                poison = self._find_poison(config) if poison is None else poison
                group = self._ask("vote", config, poison, len(groups), launches=1)
            except _Failed as error:
                failure = str(error)
                continue
            groups += [[]] * (group == len(groups))
            groups[group].append(config)
        if not groups:
            return Outcome([], failure if configs == [None] else f"no config ran ({failure})")
        largest = max(groups, key=len)
        if sum(len(group) == len(largest) for group in groups) > 1:
            tie = f"the configs give {len(groups)} different answers, and none has the most votes"
            return Outcome(largest, f"{tie} (give --reference)")
        self._ask("settle", groups.index(largest), poison)
        return Outcome(largest, None)

    def hold(
        self, stem: Path, configs: list[Any], device: int | None, reference: Any, precision: Any
    ) -> Outcome:
        """Writes the call's `.answer`. A reference, which is a file and a name, votes alone."""
        self._call = [str(stem), device, reference, precision]
        if self._process and (self._process.poll() is not None or self._environment != os.environ):
            self.close()
        try:
            outcome = self._count([None] if reference else configs)
        except _Failed as error:
            outcome = Outcome([], str(error))
        with suppress(_Failed):
            if self._process:
                self._ask("forget")
        for path in stem.parent.glob(f"{stem.name}.group*"):
            path.unlink()
        if outcome.objection:
            sys.modules["torch"].save(outcome.objection, stem.with_suffix(".answer"))
        return outcome
