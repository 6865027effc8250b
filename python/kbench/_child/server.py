"""Answers the worker's requests, and keeps problems and configs for as long as memory allows.

Each request has an `op`, which is a method of Server. `select` names the problem that the later
requests are about. A reply with `failure` says whose fault that was.
"""

from __future__ import annotations

import gc
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from . import channel, settings, timing
from .configs import Config
from .functions import Failure, blame, import_file, keywords_for
from .problems import Argument, GivenInputs, OwnInputs, Problem

Message = dict[str, Any]

# After one of these, every later call to the device fails too.
_STICKY = re.compile(
    r"(cuda|hip).*(illegal.?(memory|address|instruction)|misaligned.?address"
    r"|launch.?(fail|time)|device-side assert)",
    re.IGNORECASE,
)
_OUT_OF_MEMORY = re.compile(r"MemoryError|out.of.memory|allocate memory", re.IGNORECASE)


def _read_number(path: str, label: str = "") -> float:
    with suppress(OSError), open(path) as file:
        if found := re.search(rf"(?m)^{label}\s*(\d+)", file.read()):
            return int(found[1])
    return float("nan")


def _resident_bytes() -> float:
    return _read_number("/proc/self/status", "RssAnon:") * 1024


def _available_bytes(root: str = "") -> float:
    """Returns what the machine and our control groups, of version 1 or 2, can still give."""
    available = _read_number(f"{root}/proc/meminfo", "MemAvailable:") * 1024
    top = f"{root}/sys/fs/cgroup"
    with suppress(OSError), open(f"{root}/proc/self/cgroup") as file:
        for controllers, group in re.findall(r"(?m)^\d+:(|[^:\n]*memory[^:\n]*):(.*)", file.read()):
            folder = f"{top}/{controllers}{group}"
            while folder.startswith(top):
                used = _read_number(f"{folder}/memory.stat", "(?:anon|total_rss) ")
                for limit in "memory.max", "memory.high", "memory.limit_in_bytes":
                    available = min(available, _read_number(f"{folder}/{limit}") - used)
                folder = os.path.dirname(folder)
    return available


def _is_device_lost(message: str) -> bool:
    try:
        if driver := timing.find_driver():
            driver.synchronize()
    except RuntimeError:
        return True
    return bool(_STICKY.search(message))


def _argument(arg: Message) -> Argument:
    if "offset" not in arg:
        return Argument(arg["name"], arg["type"], arg["role"], arg.get("value"), None)
    region = channel.region(arg["offset"], arg["region"])
    memory = region[arg["start"] : arg["start"] + arg["bytes"]]
    place = region, arg["start"], arg["offset"], arg["dirty"]
    return Argument(arg["name"], arg["type"], arg["role"], None, memory, *place)


def _arguments(args: list[Message]) -> list[Argument]:
    return list(map(_argument, args))


def _warm_up(config: Config, args: list[Argument]) -> None:
    """Makes the first call of a config that was evicted, since the worker may time the next."""
    written = [arg.memory for arg in args if arg.memory and arg.role != "in"]
    saved = list(map(bytes, written))
    config.launch([arg._replace(is_dirty=True) for arg in args], 1, False)
    for memory, values in zip(written, saved):
        memory[:] = values


class Server:
    def __init__(self) -> None:
        self._selected: Message = {}
        # In both, the least recently used is first.
        self._problems: dict[int, Problem] = {}
        self._configs: dict[tuple[int, str], Config] = {}
        self._launched: set[tuple[int, str]] = set()  # the configs that were ever there
        self._active: Config | None = None  # the one whose settings are in force
        self._first_size = 0.0
        self._has_leaked = False

    def _activate(self, config: Config | None) -> None:
        if config is not self._active:
            if self._active:
                self._active.leave()
            if config:
                config.enter()
            self._active = config

    def _evict(self) -> bool:
        """Drops the least recently used config, or else problem. Returns False if there is none."""
        others = [key for key in self._problems if key != self._selected["key"]]
        if self._configs:
            del self._configs[next(iter(self._configs))]
        elif others:
            del self._problems[others[0]]
        else:
            return False
        return True

    def _is_short_of_memory(self) -> bool:
        """Tells whether what we keep takes more than is left for everything else."""
        return _resident_bytes() - self._first_size > max(_available_bytes(), 256 << 20)

    def _make_room(self) -> None:
        while self._first_size and self._is_short_of_memory():
            self._has_leaked = not self._evict()
            gc.collect()
            if self._has_leaked:
                return

    def _retry_with_room(self, attempt: Callable[[], Any]) -> Any:
        """Only the attempt itself can tell whether a device has room for it."""
        self._activate(None)
        self._make_room()
        try:
            return attempt()
        except Failure as failure:
            if not _OUT_OF_MEMORY.search(str(failure)) or not self._evict():
                raise
        while self._evict():
            pass
        gc.collect()
        return attempt()

    def _problem(self) -> Problem:
        request = self._selected
        problem = self._problems.pop(request["key"], None)
        if not problem:
            self._activate(None)
            # What a kernel's file sets as it is imported must not be taken for another file's.
            if request["is_python"]:
                channel.report_stage("build")
                import_file(request["kernel"]["file"])
            channel.report_stage("reference")
            kind = OwnInputs if request["is_python"] and "inputs" not in request else GivenInputs
            problem = self._retry_with_room(lambda: kind(request))
        assert problem
        self._problems[request["key"]] = problem
        return problem

    def select(self, request: Message) -> Message:
        self._selected = request
        return {}

    def describe(self, request: Message) -> Message:
        """`notes` are what another worker has learnt from the reference, or what this one has."""
        self._selected["notes"] = request.get("notes")
        problem = self._problem()
        notes = problem.write_notes()
        return {"args": problem.describe(), "is_repeatable": problem.is_repeatable, "notes": notes}

    def inputs(self, request: Message) -> Message:
        self._activate(None)
        return {"exists": self._problem().make_inputs(request["set"], _arguments(request["args"]))}

    def reference(self, request: Message) -> Message:
        self._activate(None)
        self._problem().run_reference(_arguments(request["args"]))
        return {}

    def check_keywords(self, request: Message) -> Message:
        """Tells which of the arguments the user's `check` takes, so that no others are copied."""
        check = self._problem().check
        assert check
        return {"takes": keywords_for(check.function, request["names"])}

    def check(self, request: Message) -> Message:
        problem = self._problem()
        channel.report_stage("reference")
        objection = problem.run_check(*(_arguments(request[x]) for x in ("got", "want", "inputs")))
        if self._active:
            self._active.restore_settings()
        channel.report_stage("kernel")
        return {"objection": objection}

    def launch(self, request: Message) -> Message:
        problem = self._problem()
        key = self._selected["key"], repr(request["kernel"])
        args, times, cold = _arguments(request["args"]), request["times"], request["cold"]

        def start() -> tuple[Config, Message]:
            channel.report_stage("build")
            with blame("build"):
                config = Config(problem, request["kernel"])
                self._activate(config)
                if key in self._launched:
                    _warm_up(config, args)
                reply = config.launch([arg._replace(is_dirty=True) for arg in args], times, cold)
            channel.report_stage("kernel")
            return config, reply

        config = self._configs.pop(key, None)
        if config:
            with blame("run"):
                self._activate(config)
                reply = config.launch(args, times, cold)
        else:
            config, reply = self._retry_with_room(start)
            self._first_size = self._first_size or _resident_bytes()
        assert config
        self._configs[key] = config
        self._launched.add(key)
        return reply

    def fetch(self, request: Message) -> Message:
        with blame("wrong", "its outputs cannot be read: "):
            for arg in _arguments(request["args"]) if self._active else ():
                assert self._active
                self._active.fetch(arg)
        return {}

    def probe(self, request: Message) -> Message:
        with blame("run"):
            return self._active.probe() if self._active else {}

    def answer(self, request: Message) -> Message:
        for offset in request["released"]:
            channel.forget_region(offset)
            for problem in self._problems.values():
                problem.operands.pop(offset, None)
        try:
            reply: Message = getattr(self, request["op"])(request)
        except Failure as failure:
            message = str(failure)
            self._activate(None)
            is_lost = _is_device_lost(message) or bool(_OUT_OF_MEMORY.search(message))
            reply = {"failure": failure.kind, "error": message, "restart": is_lost}
        return {**reply, "restart": True} if self._has_leaked else reply


def main() -> None:
    # What a kernel prints just before it crashes must reach the log.
    sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")  # type: ignore[union-attr]
    settings.watch_imports()
    server = Server()
    for request in channel.requests():
        channel.send(**server.answer(request))
    os._exit(0)  # a kernel's threads may never end
