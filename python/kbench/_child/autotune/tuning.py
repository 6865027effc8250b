"""Tunes one kernel. All its keys are problems of one run, which grows as the script finds them."""

from __future__ import annotations

import fcntl
import hashlib
import itertools
import json
import os
import random
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from . import calls, configs, tuned
from .calls import Recorder, identify
from .engine import EXIT_WORK, Engine, Results, Stop, note
from .no_gpu import Target
from .vote import Poll

# Voters are compiled before the run starts, so on a GPU only a sample of the configs votes.
_MAX_COMPILED_VOTERS, _MAX_INTERPRETED_VOTERS, _MIN_VOTERS = 15, 99, 5

_SOURCE = '''"""Replays the calls that `kbench triton` has recorded in this folder."""

from {module} import Calls

_calls = Calls(__file__)
inputs, answer, kernel = _calls.inputs, _calls.answer, _calls.kernel

# The kernel was as follows.
#
{source}'''


@dataclass
class Session:
    """What the kernels of a script share."""

    engine: Engine
    options: Mapping[str, Any]
    output: Path
    space: configs.Space
    poll: Poll
    references: Mapping[str, tuple[str, str]]  # from a kernel's name to a file and a function
    status: int = 0  # the exit status that the runs call for


class Choice(NamedTuple):
    config: Any  # None if Triton must choose
    ms: float | None = None  # None unless it is a winner that may be exported


class Unrecordable(Exception):
    """The call holds something that no other process can be given."""


def _place_on_bus(index: int) -> int:
    """CUDA numbers GPUs from the fastest, but kbench numbers them by bus, as nvidia-smi does."""
    cuda = sys.modules["torch"].cuda
    if cuda.device_count() == 1:
        return 0
    gpus = map(cuda.get_device_properties, range(cuda.device_count()))
    addresses = [(gpu.pci_domain_id, gpu.pci_bus_id, gpu.pci_device_id) for gpu in gpus]
    return sorted(addresses).index(addresses[index])


def _name_device(recorder: Recorder, target: Target) -> str:
    device = recorder.device
    if device.type != "cuda":
        return "cpu"
    variables = ["HIP_VISIBLE_DEVICES"] * (target.backend == "hip") + ["CUDA_VISIBLE_DEVICES"]
    mask = next(filter(None, map(os.environ.get, variables)), None)
    if target.backend == "cuda" and not mask and "CUDA_DEVICE_ORDER" not in os.environ:
        return f"cuda:{_place_on_bus(device.index)}"
    return f"{target.backend}:{mask.split(',')[device.index].strip() if mask else device.index}"


def _guess_precision(source: str, mode: str) -> str | None:
    """Right configs may differ by the rounding of the coarsest type that the kernel computes in."""
    for name, precision in ("bfloat16", "bf16"), ("float16", "f16"):
        if re.search(rf"\.(to|cast)\([^()]*\b{name}\b", source):
            return precision
    has_tf32 = any("ieee" not in line for line in re.findall(r"\bdot\(.*", source))
    return "tf32" if has_tf32 and mode == "gpu" else None


def _params_of(row: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in row["params"].items() if value is not None}


class KernelTuning:
    """`mode` is "gpu", "build" or "interpret"."""

    def __init__(self, session: Session, tuner: Any, mode: str, target: Target) -> None:
        self._session, self._tuner, self.mode, self._target = session, tuner, mode, target
        self.name: str = tuner.base_fn.__name__
        self.runs: list[int] = []
        self._folder: Path | None = None
        self._points: list[dict[str, Any]] = []  # of the latest run
        self._choices: dict[str, Choice] = {}  # by problem
        self._type_name = "dtype"
        while self._type_name in tuner.arg_names:
            self._type_name += "_"
        tunable = {name for config in tuner.configs for name in config.kwargs}
        self._keys = [name for name in dict.fromkeys(tuner.keys) if name not in tunable]
        self._precision: str | None = None

    def _problem_of(self, named: Mapping[str, Any]) -> dict[str, Any]:
        """The tensors' types are given once if they are equal, unless another key has that name."""
        problem = {name: tuned.label(named.get(name)) for name in self._keys}
        types = [str(x.dtype).removeprefix("torch.") for x in named.values() if hasattr(x, "dtype")]
        short = {**problem, self._type_name: ",".join(dict.fromkeys(types)) or "None"}
        if identify(short) not in self._choices:
            return short
        return {**problem, self._type_name: ",".join(types) or "None"}

    def _claim_folder(self, recorder: Recorder, names: list[str]) -> Path:
        """The same kernel gets the same folder again, so that its builds are found."""
        facts = repr((self.mode, self._target, names)).encode()
        pickled, source = recorder.describe_kernel()
        self._precision = _guess_precision(source, self.mode)
        digest = hashlib.sha256(pickled + facts).hexdigest()[:8]
        stem = re.sub(r"[^\w-]", "_", self.name)[:100]
        for number in itertools.count():
            folder = self._session.output / f"{stem}-{digest}{f'-{number}' if number else ''}"
            folder.mkdir(parents=True, exist_ok=True)
            self._lock = open(folder / "lock", "w")
            try:
                fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                self._lock.close()
        source = "".join(f"# {line}\n" for line in source.splitlines())
        self._file = f"{stem}.triton.py"
        text = _SOURCE.format(module=calls.__name__, source=source)
        (folder / self._file).write_text(text, encoding="utf-8")
        (folder / calls.PROBLEM_NAMES).write_text(json.dumps(names))
        return folder

    def _record(self, recorder: Recorder, problem: dict[str, Any], chosen: list[Any]) -> Path:
        if recorder.device is None and self.mode != "build":
            raise Unrecordable("it has no tensor among its arguments")
        try:
            self._folder = self._folder or self._claim_folder(recorder, list(problem))
            stem = self._folder / identify(problem)
            recorder.write_build(stem, chosen, self._target, self.mode)
            if self.mode != "build":
                recorder.write_launch(stem)
        except OSError as error:
            raise Stop(EXIT_WORK, f"{self.name}: its call cannot be written: {error}") from error
        except Exception as error:
            raise Unrecordable(f"{type(error).__name__}: {error}") from error
        return stem

    def _write_spec(self, name: str, points: list[dict[str, Any]]) -> Path:
        assert self._folder
        is_interpreted = self.mode == "interpret"
        kernel = {
            "name": "kernel",
            "backend": "python" if is_interpreted else "triton",
            "inputs": {"name": "inputs"},
            "reference": {"name": "answer"},
            "cache": "warm" if is_interpreted else "cold",
            **({"precision": self._precision} if self._precision else {}),
        }
        keys = {
            "name": self.name,
            "file": str(self._folder / self._file).replace("$", "$$"),
            "problem": [*self._keys, self._type_name],
            "kernel": kernel,
            **({"env": {"TRITON_INTERPRET": "1"}} if is_interpreted else {}),
        }
        path = self._folder / name
        path.write_text(configs.format_spec(keys, points), "utf-8", "surrogateescape")
        return path

    def _choose_voters(self, problem: dict[str, Any], chosen: dict[str, Any]) -> list[str]:
        most = _MAX_INTERPRETED_VOTERS if self.mode == "interpret" else _MAX_COMPILED_VOTERS
        budget = self._session.options.get("budget")
        most = min(most, max(budget, _MIN_VOTERS)) if isinstance(budget, int) else most
        voters = list(chosen)
        if len(voters) > most:
            voters = random.Random(0).sample(voters, most)
        if self.mode == "interpret":
            return voters
        points = [{**problem, **tuned.labels_of(chosen[name])} for name in voters]
        results = self._session.engine.build_unrecorded(self._write_spec("voters.yaml", points))
        built = {identify(_params_of(row)) for row in results.rows if row["status"] == "built"}
        return [name for name, point in zip(voters, points) if identify(point) in built]

    def _run(self, new: list[dict[str, Any]], options: Mapping[str, Any]) -> Results:
        """A run refuses more problems if the script has changed its variables, for example."""
        engine = self._session.engine
        results = Results(0, [], 0)
        if self.runs:
            self._points += new
            spec = self._write_spec("spec.yaml", self._points)
            results = engine.run(spec, self.runs[-1], options)
        if not results.run:
            self._points = new
            results = engine.run(self._write_spec("spec.yaml", new), 0, options)
            if not results.run:
                raise Stop(results.status or EXIT_WORK)
            self.runs.append(results.run)
        self._session.status = self._session.status or results.status
        return results

    def _measure(self, recorder: Recorder, points: list[dict[str, Any]]) -> Results:
        given, options = self._session.options, dict[str, Any]()
        if not given.keys() & {"device", "num-gpu"}:
            options["device"] = [_name_device(recorder, self._target)]
        if self.mode == "interpret" and not given.keys() & {"repeat", "race"}:
            options["repeat"] = 1
        if "time-budget" in given:
            options["time-budget"] = given["time-budget"] * (len(self._choices) + 1)
        return self._run(points, options)

    def tune(self, args: Any, kwargs: Mapping[str, Any]) -> Choice:
        """Under --build it only records the call, and `finish` compiles all of them."""
        session, tuner = self._session, self._tuner
        named = tuned.name_arguments(tuner, args, kwargs)
        problem = self._problem_of(named)
        if identify(problem) in self._choices:
            return self._choices[identify(problem)]
        widened = session.space.widen(tuner, {*named, *kwargs, *self._keys})
        chosen = configs.without_repeats(configs.prune(tuner, widened, args, kwargs))
        title = f"{self.name}({', '.join(f'{name}={x}' for name, x in problem.items())})"
        conflicts = {*named, *kwargs} & {x for config in chosen.values() for x in config.kwargs}
        if conflicts or not chosen:
            cause = f"the call and a config both set {min(conflicts)}" if chosen else "no config"
            raise ValueError(f"{title}: {cause}")
        if len(chosen) == 1 and self.mode != "build" and self.name not in session.references:
            note(f"{title} has one config, so there is nothing to tune or to compare")
            choice = Choice(next(iter(chosen.values())), None if widened == tuner.configs else 0)
        else:
            choice = self._try_configs(title, Recorder(tuner, args, kwargs), problem, chosen)
        self._choices[identify(problem)] = choice
        return choice

    def _try_configs(
        self, title: str, recorder: Recorder, problem: dict[str, Any], chosen: dict[str, Any]
    ) -> Choice:
        stem = self._record(recorder, problem, list(chosen.values()))
        points = [{**problem, **tuned.labels_of(config)} for config in chosen.values()]
        if self.mode == "build":
            self._points += points
            return Choice(next(iter(chosen.values())))
        note(f"{title}: {len(chosen)} configs")
        gpu = recorder.device.index if recorder.device.type == "cuda" else None
        if gpu is not None:
            sys.modules["torch"].cuda.empty_cache()
        reference = self._session.references.get(self.name)
        voters = [] if reference else self._choose_voters(problem, chosen)
        vote = self._session.poll.hold(stem, voters, gpu, reference, self._precision)
        by_point = dict(zip(map(identify, points), chosen.values()))
        rows = self._measure(recorder, points).rows
        rows = [row for row in rows if identify(_params_of(row)) in by_point]
        right = [row for row in rows if row["status"] == "ok"]
        if not right:
            self._session.status = self._session.status or EXIT_WORK
            note(f"{title} has no winner: {vote.objection or 'no config is right'}")
            return Choice(chosen.get(vote.agreeing[0]) if vote.agreeing else None)
        winner = min(right, key=lambda row: row["rank"] or len(rows))
        config = by_point[identify(_params_of(winner))]
        wrong = sum(row["status"] == "wrong" for row in rows)
        if not reference and (len(right) <= wrong or len(right) == 1 == len(vote.agreeing)):
            share = f"only {len(right)} of {len(rows)} configs agree with the vote"
            note(f"{title}: {share}, so no winner is saved (give --reference)")
            return Choice(config)
        return Choice(config, winner["time_ms"])

    def finish(self) -> None:
        if self.mode == "build" and self._points:
            self._run(self._points, {})
