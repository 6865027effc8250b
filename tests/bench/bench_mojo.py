"""A sweep of 100 shapes in Mojo: one lasting worker, against a process for each point."""

import json
import os
import subprocess

from peers import KBENCH, Figure, median_ms

SOURCE = """\
from std.benchmark import Bench, BenchConfig, Bencher, BenchId, keep
from std.sys import argv

def main() raises:
    var x = List[Float32](length=Int(argv()[1].removeprefix("--N=")), fill=1)

    def once() {imm}:
        var total = Float32(0)
        for value in x:
            total += value
        keep(total)

    def measure(mut bencher: Bencher) {imm}:
        bencher.iter(once)

    var bench = Bench(BenchConfig(max_iters=100))
    bench.bench_function(measure, BenchId("sum"))
    bench.dump_report()
"""
SPEC = 'file: sum.mojo\nproblem: [N]\nparams:\n- $N: "range(64, 6401, 64)"\n'


def measure(folder):
    os.environ.update(MODULAR_TELEMETRY_ENABLED="false", MODULAR_CRASH_REPORTING_ENABLED="false")
    (folder / "sum.mojo").write_text(SOURCE)
    (folder / "worker.yaml").write_text(SPEC)
    (folder / "process.yaml").write_text(SPEC + 'run: "{bin} {args} -o {csv}"\n')
    commands = [
        [KBENCH, "run", spec, *"--cached --strict --repeat 1 --device cpu --format jsonl".split()]
        for spec in ("worker.yaml", "process.yaml")
    ]
    for command in commands:
        rows = [json.loads(line) for line in subprocess.check_output(command).splitlines()]
        assert len(rows) == 100, command
    worker, process = median_ms(*commands, rounds=5)
    yield Figure("100 shapes in one worker", worker, "a process a point", process, limit=0.5)
