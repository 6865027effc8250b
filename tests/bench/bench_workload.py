"""Workloads: a searched cover beside the exhaustive one, and a Pareto front beside Optuna's."""

import csv
import json
import math
import os
import subprocess
import sys
from pathlib import Path
from statistics import mean

from peers import BUILD_DIR, HERE, Figure, python_with

sys.path.append(str(HERE.parent / "workloads"))
from replayed import Workload

SEEDS = int(os.environ.get("SEARCH_SEEDS", "10"))
TRIES = 100


def covers(folder):
    for weighted in False, True:
        workload = Workload(folder, BUILD_DIR, weighted)
        for size in 1, 2, 4, 8:
            exhaustive = workload.loss(size, workload.cells)
            searches = workload.search(size, len(workload.cells) // 10, SEEDS)
            losses = [workload.loss(size, cells) for cells in searches]
            name = f"cover of {size}, {'weighted total' if weighted else 'worst slowdown'}"
            print(f"{name}: over the exhaustive", *(f"{x / exhaustive:.3f}" for x in losses))
            yield Figure(name, mean(losses), "exhaustive", exhaustive, 1.03, "x")
        yield Figure("a proposal for a cover", workload.proposal_ms, "allowed", 2, limit=1)


def hypervolume(points, corner):
    """Returns the area that the points dominate, up to the corner."""
    area, ceiling = 0, corner[1]
    for x, y in sorted(points):
        if x < corner[0] and y < ceiling:
            area += (corner[0] - x) * (ceiling - y)
            ceiling = y
    return area


def share_of_front(costs, tried):
    """Returns the hypervolume of what was tried over that of the whole space. Both are in the
    logarithms of the costs, up to twice the worst that the true front has of each."""
    points = [tuple(map(math.log, pair)) for pair in costs]
    fastest, thriftiest = min(points), min(points, key=lambda point: point[::-1])
    corner = thriftiest[0] + math.log(2), fastest[1] + math.log(2)
    return hypervolume([points[i] for i in tried], corner) / hypervolume(points, corner)


def read_space(path):
    """Writes a spec of the configs that have a time and an energy, and returns them and those."""
    with path.open() as file:
        header, *rows = csv.reader(file)
    width = header.index("time_ms")
    rows = [row for row in rows if row[width + 1] == "ok" and float(row[-1] or 0) > 0]
    configs = [[int(cell) for cell in row[:width]] for row in rows]
    costs = [[float(row[width]), float(row[-1])] for row in rows]
    groups = [dict(zip(header, config)) for config in configs]
    Path("space.yaml").write_text(json.dumps({"params": groups, "tune": header[:width]}))
    Path("space.costs").write_text(" ".join(f"{time} {energy}" for time, energy in costs))
    return configs, costs


def our_searches():
    program = BUILD_DIR / "tests/bench/replay_workload"
    text = subprocess.check_output([program, "space.yaml", "space.costs", str(SEEDS), str(TRIES)])
    return [list(map(int, line.split()[1:])) for line in text.splitlines()]


def fronts(corpus):
    python = os.environ.get("OPTUNA_PYTHON") or python_with("optuna==5.1.0")
    shares = {}
    for path in sorted(corpus.glob("sampled/*titan*.csv")):
        configs, costs = read_space(path)
        request = json.dumps([configs, costs, SEEDS, TRIES])
        theirs = subprocess.check_output([python, HERE / "front_peer.py"], input=request, text=True)
        for name, searches in ({"auto": our_searches()} | json.loads(theirs)).items():
            shares.setdefault(name, []).append(mean(share_of_front(costs, s) for s in searches))
        print(f"{path.stem}:", *(f"{name} {own[-1]:.3f}" for name, own in shares.items()))
    missed = {name: 100 * (1 - mean(own)) for name, own in shares.items()}
    for peer in "NSGA-II", "TPE":
        yield Figure("hypervolume missed", missed["auto"], peer, missed[peer], 1, "%")


def measure(folder):
    subprocess.run(["make", "-s", "-C", BUILD_DIR, "tests/bench/replay_workload"], check=True)
    yield from covers(folder)
    if corpus := os.environ.get("KBENCH_CORPUS"):
        yield from fronts(Path(corpus))
    else:
        print("fronts: skipped, as KBENCH_CORPUS is not set")
