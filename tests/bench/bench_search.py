"""Search: how near `auto` comes to the optimum of recorded spaces, beside Kernel Tuner."""

import csv
import json
import math
import os
import subprocess
from pathlib import Path
from statistics import mean

from peers import BUILD_DIR, HERE, Figure, peak_mb, python_with

SEEDS = int(os.environ.get("SEARCH_SEEDS", "30"))
PEER_SEEDS = 5
PEER_STRATEGIES = ["random_sample", "genetic_algorithm", "simulated_annealing"]
TARGETS = {50: 0.93, 100: 0.98, 200: 0.995}
HUGE = "params:\n" + "".join(f"  {name}: range(100)\n" for name in "abcdef")


def prepare(path):
    """Writes the space as a spec and its times, and returns its names, configs and times."""
    with path.open() as file:
        header, *rows = csv.reader(file)
    width = header.index("time_ms")
    names = header[:width]
    configs = [list(map(int, row[:width])) for row in rows]
    times = [float(row[width]) if row[width + 1] == "ok" else math.inf for row in rows]
    groups = [dict(zip(names, config)) for config in configs]
    Path(f"{path.stem}.yaml").write_text(json.dumps({"params": groups, "tune": names}))
    Path(f"{path.stem}.times").write_text(" ".join(map(str, times)).replace("inf", "nan"))
    return names, configs, times


def replay(*args):
    """Returns, for each seed, the mean and the longest ms of a proposal, and then the costs."""
    command = [BUILD_DIR / "tests/bench/replay", *map(str, args)]
    text = subprocess.check_output(command, text=True).replace("nan", "inf")
    return [list(map(float, line.split())) for line in text.splitlines()]


def search(space, budget, in_flight=1, earlier=None):
    earlier_times = [f"{earlier}.times"] if earlier else []
    return replay(f"{space}.yaml", f"{space}.times", SEEDS, budget, in_flight, *earlier_times)


def fraction(runs, optimum, budget):
    return mean(optimum / min(run[2 : 2 + budget]) for run in runs)


def shortfall(name, reached, target):
    return Figure(f"{name}, short by", 100 * (1 - reached), "allowed", 100 * (1 - target), 1, "%")


def show(name, fractions):
    print(f"{name}:", " / ".join(f"{share:.3f}" for share in fractions), flush=True)


def one_at_a_time(optima):
    rows, costs = [], []
    for space, optimum in optima.items():
        runs = search(space, max(TARGETS))
        rows.append([fraction(runs, optimum, budget) for budget in TARGETS])
        costs.append(mean(run[0] for run in runs))
        show(space, rows[-1])
    for (budget, target), column in zip(TARGETS.items(), zip(*rows)):
        yield shortfall(f"after {budget}", mean(column), target)
    yield Figure("a proposal, on the slowest space", max(costs), "allowed", 2, limit=1)


def eight_at_a_time(optima):
    reached = mean(fraction(search(space, 100, 8), best, 100) for space, best in optima.items())
    yield shortfall("after 100 with eight in flight", reached, 0.97)


def warm_starts(optima):
    for earlier, space in (
        ("gemm_RTX3090", "gemm_RTXTitan"),
        ("convolution_A100", "convolution_MI250X"),
    ):
        for source in None, earlier:
            runs = search(space, 100, earlier=source)
            fractions = [fraction(runs, optima[space], budget) for budget in (10, 50, 100)]
            show(f"{space} from {source or 'cold'}, after 10 / 50 / 100", fractions)


def huge():
    Path("huge.yaml").write_text(HUGE + "tune: [a, b, c, d, e, f]\n")
    usual, longest, *_ = replay("huge.yaml", "-", 1, 5000, 1)[0]
    megabytes = peak_mb([BUILD_DIR / "tests/bench/replay", "huge.yaml", "-", "1", "5000", "1"])
    yield Figure("a proposal, of 5,000 in 10^12 points", usual, "allowed", 50, limit=1)
    yield Figure("the longest of them", longest, "allowed", 50, limit=1)
    yield Figure("memory for them, at most", megabytes, "allowed", 200, limit=1, unit="MB")


def kernel_tuner(spaces):
    python = os.environ.get("KERNEL_TUNER_PYTHON") or python_with("kernel_tuner==1.5.0")
    request = json.dumps([list(spaces.values()), PEER_STRATEGIES, PEER_SEEDS, list(TARGETS)])
    subprocess.run([python, HERE / "search_peer.py"], input=request, text=True, check=True)


def measure(_folder):
    subprocess.run(["make", "-s", "-C", BUILD_DIR, "tests/bench/replay"], check=True)
    yield from huge()
    if not (corpus := os.environ.get("KBENCH_CORPUS")):
        print("recorded spaces: skipped, as KBENCH_CORPUS is not set")
        return
    spaces = {path.stem: prepare(path) for path in sorted(Path(corpus).glob("replay/*.csv"))}
    optima = {space: min(times) for space, (_, _, times) in spaces.items()}
    yield from one_at_a_time(optima)
    yield from eight_at_a_time(optima)
    warm_starts(optima)
    kernel_tuner(spaces)
