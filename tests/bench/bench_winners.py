"""Winners: how often the default tuning of examples/gemm misses the best config by over 3%.

Other processes come and go on every core meanwhile. The best config is found afterwards, by a long
interleaved measurement of every config that any run picked or saw come close.
"""

import contextlib
import json
import os
import shutil
import statistics
import subprocess
import sys
from collections import defaultdict

from peers import HERE, KBENCH, Figure

RUNS, ROUNDS, WITHIN, CLOSE = 10, 25, 1.03, 1.08
NEIGHBOUR = """
import os, random, time
parent, data = os.getppid(), bytes(1 << 23)
while os.getppid() == parent:
    end = time.monotonic() + random.uniform(0.05, 1)
    while time.monotonic() < end:
        bytearray(data)
    time.sleep(random.uniform(0.05, 1))
"""


@contextlib.contextmanager
def neighbours():
    """Adds a process for each core."""
    count = len(os.sched_getaffinity(0))
    children = [subprocess.Popen([sys.executable, "-c", NEIGHBOUR]) for _ in range(count)]
    try:
        yield
    finally:
        for child in children:
            child.kill()
            child.wait()


def tune(*options):
    """Returns the rows that succeeded, each with its problem and its config."""
    command = [KBENCH, "run", "gemm.yaml", "--device", "cpu", "--format", "jsonl", *options]
    text = subprocess.check_output(command, stderr=subprocess.DEVNULL, text=True)
    rows = [json.loads(line) for line in text.splitlines()]
    return [
        (row["params"]["M"], " and ".join(f"{k} == {v}" for k, v in row["params"].items()), row)
        for row in rows
        if row["status"] == "ok"
    ]


def undisturbed(samples):
    """Up to half of the samples are slowed by a neighbour, which would decide their median."""
    return statistics.quantiles(samples, n=4)[0]


def measure(folder):
    shutil.copytree(HERE.parent.parent / "examples/gemm", folder, dirs_exist_ok=True)
    picks, fastest = defaultdict(list), defaultdict(dict)
    with neighbours():
        for _ in range(RUNS):
            for size, config, row in tune():
                fastest[size][config] = min(fastest[size].get(config, 1e9), *row["samples_ms"])
                if row["rank"] == 1:
                    picks[size].append(config)
        rivals = {
            config
            for size, times in fastest.items()
            for config, ms in times.items()
            if config in picks[size] or ms < CLOSE * min(times.values())
        }
        rows = tune("--repeat", str(ROUNDS), "--filter", " or ".join(f"({c})" for c in rivals))
    for size, picked in picks.items():
        times = {config: undisturbed(row["samples_ms"]) for m, config, row in rows if m == size}
        losses = sorted(times[config] / min(times.values()) for config in picked)
        name = f"picks at M={size} that lose over 3% (the worst loses {losses[-1] - 1:.1%})"
        misses = sum(loss > WITHIN for loss in losses)
        yield Figure(name, misses, "all", RUNS, limit=0.15, unit="runs")
