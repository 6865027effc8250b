"""Verdicts: `diff --check` on real kernels and programs, while other processes come and go.

Each comparison makes two new runs of twelve points, from two different binaries, and checks them.
It takes most of an hour. These variables change what it does:

    VERDICTS_COUNT   the comparisons of each kind, for each kind of work (100)
    VERDICTS_RECORD  a folder that gets each comparison's samples, for verdicts/condense.py
"""

import contextlib
import json
import multiprocessing
import os
import random
import re
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from peers import HERE, KBENCH, Figure

# For each kind of work: the size at each point, and the elements of each array.
WORK = {
    "compute": (range(2200, 3520, 110), "4096"),
    "memory": (range(440_000, 572_000, 11_000), "SIZE"),
}
# The percentage of the usual work that the new binary does. Its variant picks the one point.
CHANGES = {
    "same code": "100",
    "5% more everywhere": "105",
    "10% more at one point": "(point == {variant} * 3 ? 110 : 100)",
    "50% more everywhere": "110",
}
# The arrays have room for 110%, so for this change the base does 73%.
LARGE = "50% more everywhere"
VARIANTS = 4


@dataclass
class Outcome:
    status: int
    seconds: float
    unpaired_status: int


def write_spec(work, form, percent, variant):
    """Returns a spec's path. The text BUILD and a function of its own set each binary apart."""
    stem = f"{work}-{form}-" + re.sub(r"\W", "", f"{percent}v{variant}")
    Path(f"{stem}.c").write_text(
        f"#define PERCENT(point) {percent}\n"
        f'#define BUILD "{"build " * (1 + 40 * variant)}"\n'
        f"#define WORK {work}\n"
        f'#include "{HERE}/verdicts/work.c"\n'
        + (f'#include "{HERE}/verdicts/main.c"\n' if form == "program" else "")
        + f"int unused(volatile int *x) {{ {'*x += 1; ' * 9 * variant} return *x; }}\n"
    )
    sizes, elements = WORK[work]
    spec = {
        "name": work,
        "file": f"{stem}.c",
        "params": [{"$POINT": point, "$SIZE": size} for point, size in enumerate(sizes)],
        "problem": ["POINT", "SIZE"],
    }
    if form == "program":
        count = "{SIZE}" if elements == "SIZE" else elements
        spec |= {"run": f"{{bin}} {{POINT}} {{SIZE}} {count}", "measure": "lines"}
    else:
        scalars = [{"name": n.lower(), "type": "i32", "value": n} for n in ("POINT", "SIZE")]
        arrays = [{"name": n, "type": "f32", "size": elements, "fill": 0.5} for n in "ab"]
        output = {"name": "c", "type": "f32", "size": elements, "role": "out"}
        spec["kernel"] = {"name": work, "args": [*scalars, *arrays, output]}
    Path(f"{stem}.yaml").write_text(json.dumps(spec))
    return f"{stem}.yaml"


def kbench(*args, check=True):
    return subprocess.run([KBENCH, *map(str, args)], capture_output=True, text=True, check=check)


def samples(run):
    rows = json.loads(kbench("show", run, "--format", "json").stdout)["results"]
    return [row["samples_ms"] for row in rows]


def record(name, outcome, done):
    folder = os.environ.get("VERDICTS_RECORD")
    if not folder:
        return
    paired = re.search(r"as runs (\d+) and (\d+)", done.stderr)
    runs = {"unpaired": ("last~1", "last"), "paired": paired.groups() if paired else ()}
    kept = {key: [samples(run) for run in pair] for key, pair in runs.items()}
    kept |= vars(outcome) | {"output": done.stdout + done.stderr, "load": os.getloadavg()[0]}
    Path(folder, f"{name}.json").write_text(json.dumps(kept))


def compare(work, change, number):
    """Kernels and programs take turns."""
    form = ("kernel", "program")[number % 2]
    variant = number // 2 % VARIANTS
    kbench("run", write_spec(work, form, 73 if change == LARGE else 100, 0))
    kbench("run", write_spec(work, form, CHANGES[change].format(variant=variant), 1 + variant))
    unpaired = kbench("diff", "last~1", "last", "--check", "--no-rerun", check=False)
    start = time.perf_counter()
    done = kbench("diff", "last~1", "last", "--check", check=False)
    outcome = Outcome(done.returncode, time.perf_counter() - start, unpaired.returncode)
    assert outcome.status in (0, 3, 4), done.stderr
    record(f"{work}-{form}-{list(CHANGES).index(change)}-{number}", outcome, done)
    return outcome


def disturb(seed):
    """Computes, copies memory or sleeps, each for up to a second."""
    rng = random.Random(seed)
    block = bytearray(32 << 20)
    while True:
        action = rng.choice([lambda: sum(range(10_000)), block.copy, lambda: time.sleep(0.01)])
        end = time.monotonic() + rng.random()
        while time.monotonic() < end:
            action()


@contextlib.contextmanager
def busy_machine():
    """Starts a process for each core and one more. Each is busy for two thirds of the time."""
    wanted = len(os.sched_getaffinity(0)) + 1
    others = [multiprocessing.Process(target=disturb, args=(i,)) for i in range(wanted)]
    for process in others:
        process.start()
    try:
        yield
    finally:
        for process in others:
            process.kill()
            process.join()


def figures(work, change, outcomes):
    def count(name, wrong, allowed):
        share = 100 * sum(map(wrong, outcomes)) / len(outcomes)
        title = f"{work}-bound, {change}: {name}"
        return Figure(title, share, "allowed", allowed, limit=1.001, unit="in 100")

    if change == "same code":
        yield count("exit 3", lambda outcome: outcome.status == 3, 1)
        yield count("not exit 0", lambda outcome: outcome.status != 0, 5)
        yield count("exit 3 with --no-rerun", lambda outcome: outcome.unpaired_status == 3, 5)
    else:
        yield count("missed", lambda outcome: outcome.status != 3, 5)
    seconds = statistics.median(outcome.seconds for outcome in outcomes)
    allowed = 3 if change == LARGE else 10
    yield Figure(f"{work}-bound, {change}: median", seconds, "allowed", allowed, limit=1, unit="s")


def measure(_folder):
    outcomes = {(work, change): [] for work in WORK for change in CHANGES}
    for number in range(int(os.environ.get("VERDICTS_COUNT", "100"))):
        with busy_machine():
            for (work, change), own in outcomes.items():
                if change != LARGE or number < 20:
                    own.append(compare(work, change, number))
    for (work, change), own in outcomes.items():
        yield from figures(work, change, own)
