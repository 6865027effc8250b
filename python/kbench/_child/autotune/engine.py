"""Starts kbench's own commands for the script's process."""

from __future__ import annotations

import json
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

EXIT_WORK, EXIT_INPUT, EXIT_INTERRUPTED = 1, 2, 130
_BUILD_OPTIONS = ("dir", "cache-dir", "cached", "num-cpu", "build-timeout-secs", "retry-failed")


class Stop(BaseException):
    """Ends the script with an exit status. The script's `except Exception` lets it pass."""

    def __init__(self, status: int, message: str = "") -> None:
        self.status, self.message = status, message


def note(text: str) -> None:
    sys.stdout.flush()
    printable = "".join(x if x.isprintable() else repr(x)[1:-1] for x in text)
    print(f"kbench: {printable}", file=sys.__stderr__, flush=True)


class Results(NamedTuple):
    run: int  # 0 if none was started
    rows: list[dict[str, Any]]
    status: int


class Engine:
    def __init__(self, program: str, history: str, options: Mapping[str, Any]) -> None:
        self._program, self._history, self._options = program, history, options

    def _execute(self, *words: str, **streams: Any) -> tuple[int, bytes, bytes]:
        """After Ctrl-C, an engine gets the time to leave a run that can be resumed."""
        sys.stdout.flush()
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, **streams}
        command = [self._program, *words]
        with subprocess.Popen(command, cwd=self._options["dir"], **streams) as child:
            try:
                out, err = child.communicate()
            except KeyboardInterrupt:
                child.send_signal(signal.SIGINT)
                child.communicate()
                raise
        if child.returncode == EXIT_INTERRUPTED:
            raise Stop(EXIT_INTERRUPTED)
        return child.returncode, out, err

    def _run(self, history: str, run: int, options: Mapping[str, Any], **streams: Any) -> Results:
        config = json.dumps({**options, "format": "json"}, ensure_ascii=False)
        status, out, err = self._execute("--serve-triton-run", history, str(run), config, **streams)
        if not out:
            sys.stderr.write((err or b"").decode(errors="replace"))
            return Results(0, [], status)
        printed = json.loads(out)
        return Results(printed["run"]["id"], printed["results"], status)

    def run(self, spec: Path, run: int, options: Mapping[str, Any]) -> Results:
        """Measures the points that `run` lacks, or all in a new run if it is 0."""
        own = ("set", "param", "top", "plot", "target-accelerator")
        kept = {name: value for name, value in self._options.items() if name not in own}
        places = {"specs": [str(spec)], "output-dir": str(spec.with_name("output"))}
        return self._run(self._history, run, {**kept, **options, **places})

    def build_unrecorded(self, spec: Path) -> Results:
        """Fills the caches, and leaves nothing in the history."""
        kept = {name: self._options[name] for name in _BUILD_OPTIONS if name in self._options}
        with tempfile.TemporaryDirectory() as folder:
            options = {**kept, "specs": [str(spec)], "output-dir": folder, "build": True}
            return self._run(f"{folder}/history.db", 0, options, stderr=subprocess.PIPE)

    def read_values(self, settings: list[str]) -> dict[str, list[Any]]:
        """Evaluates the words of --set or --param, which are NAME:VALUES."""
        values: dict[str, list[Any]] = {}
        for setting in settings:
            with tempfile.NamedTemporaryFile("w", suffix=".yaml", buffering=1) as spec:
                spec.write("params: {_: 0}\n")
                words = "mesh", spec.name, "--param", setting, "--format", "jsonl"
                status, out, _ = self._execute(*words, "--db", self._history)
            if status:
                raise Stop(status)
            for point in map(json.loads, out.splitlines()):
                for name in point.keys() - {"_"}:
                    values.setdefault(name, []).append(point[name])
        return values

    def show(self, run: int, stdout: int) -> None:
        given = [name for name in ("format", "top", "metric") if name in self._options]
        words = [f"--{name}={self._options[name]}" for name in given]
        if self._options.get("plot") != "none":
            self._execute("show", str(run), "--db", self._history, *words, stdout=stdout)
