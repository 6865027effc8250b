"""Replays searches for a cover on the recorded GEMM, for a test and for bench_workload.py."""

import csv
import gzip
import json
import random
import subprocess
from pathlib import Path

PROBLEM, CONFIG = ["M", "N", "K"], ["BM", "BN", "BK", "ROWS"]


class Workload:
    """Writes the table as a spec with its costs in `folder`. Weights, if it has them, give each
    shape a share of the total time that is drawn from a log-normal distribution."""

    def __init__(self, folder, build_dir, weighted):
        with gzip.open(Path(__file__).with_name("gemm_cpu.csv.gz"), "rt") as file:
            self.times = {
                (tuple(int(row[n]) for n in PROBLEM), tuple(int(row[n]) for n in CONFIG)): float(
                    row["time_ms"]
                )
                for row in csv.DictReader(file)
            }
        self.folder, self.build_dir = folder, build_dir
        self.shapes = sorted({shape for shape, _ in self.times})
        self.configs = sorted({config for _, config in self.times})
        self.cells = [(shape, config) for shape in self.shapes for config in self.configs]
        self.best = {s: min(self.times[s, c] for c in self.configs) for s in self.shapes}
        draws = random.Random(1)
        weighed = self.shapes if weighted else []
        self.weights = {s: draws.lognormvariate(0, 1) / self.best[s] for s in weighed}
        self.write_spec()

    def write_spec(self):
        values = {name: sorted({c[i] for c in self.configs}) for i, name in enumerate(CONFIG)}
        groups = [dict(zip(PROBLEM, shape)) | values for shape in self.shapes]
        spec = {"params": groups, "problem": PROBLEM, "rules": ["BM % ROWS == 0"]}
        if self.weights:
            spec["weight"] = " + ".join(
                f"{weight!r} * (M == {m} and N == {n} and K == {k})"
                for (m, n, k), weight in self.weights.items()
            )
        (self.folder / "gemm.yaml").write_text(json.dumps(spec))
        (self.folder / "gemm.costs").write_text(" ".join(str(self.times[c]) for c in self.cells))

    def search(self, size, budget, seeds):
        """Returns the cells that each search measured."""
        program = self.build_dir / "tests/bench/replay_workload"
        command = [program, "gemm.yaml", "gemm.costs", str(seeds), str(budget), str(size)]
        lines = subprocess.check_output(command, cwd=self.folder, text=True).splitlines()
        self.proposal_ms = max(float(line.split()[0]) for line in lines)
        return [[self.cells[int(word)] for word in line.split()[1:]] for line in lines]

    def loss(self, size, cells):
        """Has `kbench best` choose a cover from these cells alone. Returns its worst slowdown in
        the whole table, or with weights its total time over that of the winners."""
        with (self.folder / "measured.csv").open("w") as file:
            weight = ["weight"] if self.weights else []
            writer = csv.writer(file)
            writer.writerow([*PROBLEM, *CONFIG, *weight, "time_ms"])
            for shape, config in cells:
                weight = [self.weights[shape]] if self.weights else []
                writer.writerow([*shape, *config, *weight, self.times[shape, config]])
        command = [self.build_dir / "kbench", "best", "measured.csv", "--db=none.db"]
        command += ["--problem=M,N,K", f"--cover={size}", "--format=csv"]
        text = subprocess.run(
            command, cwd=self.folder, text=True, capture_output=True, check=True
        ).stdout
        served = {
            tuple(int(row[n]) for n in PROBLEM): tuple(int(row[n]) for n in CONFIG)
            for row in csv.DictReader(text.splitlines())
        }
        times = {shape: self.times[shape, served[shape]] for shape in self.shapes}
        if not self.weights:
            return max(times[shape] / self.best[shape] for shape in self.shapes)
        total = sum(self.weights[shape] * times[shape] for shape in self.shapes)
        return total / sum(self.weights[shape] * self.best[shape] for shape in self.shapes)
