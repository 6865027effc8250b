"""Runs the `kbench` program: keywords become options, and failures become exceptions."""

from __future__ import annotations

import json
import math
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar, NamedTuple

from ._program import find_program

EXIT_INPUT = 2
NOTE = "kbench: "
RESULT = re.compile(r"\[\d+(/\d+)?\] ")
# These options take one list with commas. Any other is repeated for each item of a list.
COMMA_LISTS = ("problem", "tune", "device", "allow", "keep")
REDRAW_SECONDS = 0.1
PROGRESS_WIDTH = 79


class Error(Exception):
    """The work failed. The message is the program's, and `status` is its exit status."""

    def __init__(self, message: str, status: int = 1) -> None:
        super().__init__(message)
        self.status = status


class InputError(Error, ValueError):
    """An option, a spec or a name is wrong."""

    def __init__(self, message: str, status: int = EXIT_INPUT) -> None:
        super().__init__(message, status)


class Outcome(NamedTuple):
    status: int
    output: str
    message: str  # the last note, which says why if the status is not 0

    def check(self) -> Outcome:
        if self.status:
            kind = InputError if self.status == EXIT_INPUT else Error
            raise kind(self.message or f"kbench ended with status {self.status}", self.status)
        return self

    def json(self) -> Any:
        return json.loads(self.output)


def without_numpy(value: Any) -> Any:
    """Turns an array into a list, and an array's element into Python's own number or string."""
    return value.tolist() if hasattr(value, "tolist") else value


def as_expression(name: str, values: Any) -> str:
    """Returns a parameter's values as an expression, in which each keeps its type."""
    values = without_numpy(values)
    is_many = isinstance(values, Iterable) and not isinstance(values, (str, bytes, Mapping))
    return f"[{', '.join(as_literal(name, each) for each in (values if is_many else [values]))}]"


def as_literal(name: str, value: Any) -> str:
    """Returns one value as an expression. A spec would take a tuple for several values."""
    value = without_numpy(value)
    if value is not None and type(value) not in (bool, int, float, str):
        raise InputError(
            f"{name}: a parameter is a number, a boolean or a string, and {value!r} is none of them"
        )
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError(f'{name}: results cannot hold {value}, so give the string "{value}"')
    return repr(value)


def _words(options: Mapping[str, Any]) -> Iterator[str]:
    for keyword, value in options.items():
        option = "--" + keyword.replace("_", "-")
        if value is True:
            yield option
        elif value is None or value is False:
            continue
        elif isinstance(value, Mapping):
            yield from (f"{option}={name}:{as_expression(name, value[name])}" for name in value)
        elif not isinstance(value, (list, tuple)):
            yield f"{option}={value}"
        elif keyword in COMMA_LISTS:
            yield f"{option}={','.join(map(str, value))}"
        else:
            yield from (f"{option}={item}" for item in value)


class _Log:
    """Shows the program's standard error: results on one line that is redrawn, and notes whole."""

    _shown: ClassVar[set[str]] = set()

    def __init__(self, shows_progress: bool, repeats_notes: bool) -> None:
        self._shows_progress, self._repeats_notes = shows_progress, repeats_notes
        self._drawn_at: float | None = None
        self._note = ""

    def add(self, line: str) -> None:
        """A note is held back until more follows, since the last one may be the error."""
        if line.startswith(NOTE) or RESULT.match(line):
            self.flush()
        if not RESULT.match(line):
            self._note += line
        elif self._shows_progress:
            self._draw(line.rstrip())

    def _draw(self, line: str) -> None:
        if self._drawn_at is None or time.monotonic() - self._drawn_at > REDRAW_SECONDS:
            self._write(f"\r{line[:PROGRESS_WIDTH]:{PROGRESS_WIDTH}}")
            self._drawn_at = time.monotonic()

    def _erase(self) -> None:
        if self._drawn_at is not None:
            self._write(f"\r{'':{PROGRESS_WIDTH}}\r")
        self._drawn_at = None

    def _write(self, text: str) -> None:
        print(text, end="", file=sys.stderr, flush=True)

    def flush(self) -> None:
        if self._note and (self._repeats_notes or self._note not in self._shown):
            self._erase()
            self._write(self._note)
            self._shown.add(self._note)
        self._note = ""

    def end(self, has_failed: bool) -> str:
        """Returns the last note of a failure, and shows that of a success."""
        self._erase()
        if not has_failed:
            self.flush()
        return self._note.removeprefix(NOTE).rstrip()


def call(command: str, operands: Iterable[Any], options: Mapping[str, Any]) -> Outcome:
    """Runs a command to its end. After Ctrl-C it waits until the run has stopped, and raises
    KeyboardInterrupt with the program's word on how to resume."""
    options = dict(options)
    # A run is read anew for each question, and `show` would make the same remarks each time.
    log = _Log(options.pop("progress", True), repeats_notes=command != "show")
    argv = [str(find_program()), command, *_words(options), "--", *map(str, operands)]
    is_interrupted = False
    # In a session of its own the program gets one signal for each Ctrl-C, which is ours.
    with tempfile.TemporaryFile("w+", encoding="utf-8") as output, subprocess.Popen(
        argv,
        env={"PYTHON": sys.executable, **os.environ},
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        start_new_session=True,
    ) as child:
        assert child.stderr
        while child.returncode is None:
            try:
                for line in child.stderr:
                    log.add(line)
                child.wait()
            except KeyboardInterrupt:
                is_interrupted = True
                child.send_signal(signal.SIGINT)
        message = log.end(child.returncode != 0)
        if is_interrupted:
            raise KeyboardInterrupt(message)
        output.seek(0)
        return Outcome(child.returncode, output.read(), message)


def query(command: str, operands: Iterable[Any], options: Mapping[str, Any]) -> Any:
    return call(command, operands, {**options, "format": "json"}).check().json()
