"""Search: how near `auto` comes to the optimum of recorded spaces, beside Kernel Tuner."""

import csv
import json
import math
import os
import subprocess
from pathlib import Path
from statistics import geometric_mean, mean
from typing import NamedTuple

from peers import BUILD_DIR, HERE, Figure, peak_mb, python_with

SEEDS = int(os.environ.get("SEARCH_SEEDS", "30"))
PEER_SEEDS = 5
PEER_STRATEGIES = ["random_sample", "genetic_algorithm", "simulated_annealing"]
TARGETS = {"replay": {50: 0.93, 100: 0.98, 200: 0.995}, "sampled": {50: 0.94, 100: 0.98}}
# What mean_device_time gave on the sampled spaces for a model of ranks alone, with no cutoff.
PLAIN_DEVICE_TIME = 2424
HUGE = "params:\n" + "".join(f"  {name}: range(100)\n" for name in "abcdef")


class Replayed(NamedTuple):
    mean_ms: float
    longest_ms: float
    converged: int
    costs: list


def prepare(path):
    """Writes the space as a spec and its times, and returns its names, configs and times."""
    with path.open() as file:
        header, *rows = csv.reader(file)
    width = header.index("time_ms")
    names = header[:width]
    configs = [[int(cell) if cell.isdigit() else cell for cell in row[:width]] for row in rows]
    times = [float(row[width]) if row[width + 1] == "ok" else math.inf for row in rows]
    groups = [dict(zip(names, config)) for config in configs]
    Path(f"{path.stem}.yaml").write_text(json.dumps({"params": groups, "tune": names}))
    Path(f"{path.stem}.times").write_text(" ".join(map(str, times)).replace("inf", "nan"))
    return names, configs, times


def replay(*args):
    command = [BUILD_DIR / "tests/bench/replay", *map(str, args)]
    text = subprocess.check_output(command, text=True).replace("nan", "inf")
    lines = [list(map(float, line.split())) for line in text.splitlines()]
    return [Replayed(line[0], line[1], int(line[2]), line[3:]) for line in lines]


def search(space, budget, in_flight=1, earlier=None):
    earlier_times = [f"{earlier}.times"] if earlier else []
    return replay(f"{space}.yaml", f"{space}.times", SEEDS, budget, in_flight, *earlier_times)


def fraction(runs, optimum, budget):
    return mean(optimum / min(run.costs[:budget]) for run in runs)


def shortfall(name, reached, target):
    return Figure(f"{name}, short by", 100 * (1 - reached), "allowed", 100 * (1 - target), 1, "%")


def show(name, fractions):
    print(f"{name}:", " / ".join(f"{share:.3f}" for share in fractions), flush=True)


def device_time(costs, optimum, cuts_off):
    """Returns the time of one launch of each config until 0.95 is reached, or of the first 100, in
    multiples of the optimum. The cutoff is that of src/engine/cutoff.c."""
    spent, leader = 0, math.inf
    for cost in costs[:100]:
        if cost < math.inf:
            spent += min(cost, 5 * leader + 500) if cuts_off else cost
        leader = min(leader, cost)
        if optimum / leader >= 0.95:
            break
    return spent / optimum


def mean_device_time(searches, optima, cuts_off):
    return geometric_mean(
        mean(device_time(run.costs, optima[space], cuts_off) for run in runs)
        for space, runs in searches.items()
    )


def one_at_a_time(folder, searches, optima):
    targets, rows = TARGETS[folder], []
    for space, runs in searches.items():
        rows.append([fraction(runs, optima[space], budget) for budget in targets])
        show(space, rows[-1])
    for (budget, target), column in zip(targets.items(), zip(*rows)):
        yield shortfall(f"{folder}, after {budget}", mean(column), target)
    slowest = max(mean(run.mean_ms for run in runs) for runs in searches.values())
    yield Figure(f"{folder}, a proposal on the slowest space", slowest, "allowed", 2, limit=1)
    if folder == "sampled":
        uncut, ours = (mean_device_time(searches, optima, cuts_off) for cuts_off in (False, True))
        print(f"device time to 0.95 with no cutoff: {uncut:.0f} optima")
        yield Figure("device time to 0.95", ours, "ranks alone", PLAIN_DEVICE_TIME, 0.5, "optima")


def automatic_budget(searches, optima):
    ends = [(run, optima[space]) for space, runs in searches.items() for run in runs]
    print(f"--budget auto: {mean(run.converged for run, _ in ends):.0f} tries on average")
    missed = mean(min(run.costs[: run.converged]) > 1.03 * optimum for run, optimum in ends)
    yield Figure("--budget auto, not within 3%", 100 * missed, "allowed", 10, 1, "%")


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
    budgets = list(TARGETS["replay"])
    request = json.dumps([list(spaces.values()), PEER_STRATEGIES, PEER_SEEDS, budgets])
    subprocess.run([python, HERE / "search_peer.py"], input=request, text=True, check=True)


def measure(_folder):
    subprocess.run(["make", "-s", "-C", BUILD_DIR, "tests/bench/replay"], check=True)
    yield from huge()
    if not (corpus := os.environ.get("KBENCH_CORPUS")):
        print("recorded spaces: skipped, as KBENCH_CORPUS is not set")
        return
    spaces, optima, searches = {}, {}, {}
    for folder in TARGETS:
        paths = sorted(Path(corpus).glob(f"{folder}/*.csv"))
        spaces[folder] = {path.stem: prepare(path) for path in paths}
        optima |= {space: min(times) for space, (_, _, times) in spaces[folder].items()}
        own = {space: search(space, f"{max(TARGETS[folder])}+") for space in spaces[folder]}
        yield from one_at_a_time(folder, own, optima)
        searches |= own
    yield from automatic_budget(searches, optima)
    yield from eight_at_a_time({space: optima[space] for space in spaces["replay"]})
    warm_starts(optima)
    kernel_tuner(spaces["replay"])
