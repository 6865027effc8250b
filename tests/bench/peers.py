"""What the benchmarks share. Each measures kbench and a peer in one run, and holds their ratio.

    make bench               runs every bench_*.py
    make bench BENCH=mesh    runs bench_mesh.py

A benchmark is a module whose measure(folder) yields a Figure for each target. The folder is
empty and is the working directory; the history, the cache and the locks are kept within it.
"""

import importlib
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD_DIR = Path(os.environ.get("KBENCH_BUILD", HERE.parent.parent / "build")).resolve()
KBENCH = BUILD_DIR / "kbench"
KIB = 1024 / 1e6  # in MB


@dataclass
class Figure:
    """A figure is a cost, so less is better. It meets its target if ours / theirs < `limit`."""

    name: str
    ours: float
    peer: str
    theirs: float
    limit: float
    unit: str = "ms"

    @property
    def met(self):
        return self.ours < self.limit * self.theirs

    def __str__(self):
        return (
            f"{self.name}: {self.ours:.2f} {self.unit}; {self.peer}: {self.theirs:.2f} {self.unit};"
            f" ratio {self.ours / self.theirs:.3g}, target under {self.limit:g}:"
            f" {'met' if self.met else 'MISSED'}"
        )


def median_ms(*commands, rounds):
    """Returns each command's median wall time. They alternate, so noise affects all alike."""
    times = [[] for _ in commands]
    for _ in range(rounds):
        for command, own in zip(commands, times):
            start = time.perf_counter()
            subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
            own.append(1000 * (time.perf_counter() - start))
    return [statistics.median(own) for own in times]


def peak_mb_so_far(pid):
    """Returns the peak memory of a process that is still running."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * KIB


def peak_mb(command, status=0):
    """A child's peak memory counts its parent's at the fork, so a fresh Python is the parent."""
    watcher = (
        "import resource as r, subprocess as s, sys;"
        "code = s.run(sys.argv[1:], stdout=s.DEVNULL, stderr=s.DEVNULL).returncode;"
        "print(code, r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    )
    report = subprocess.check_output([sys.executable, "-c", watcher, *command])
    code, peak = map(int, report.split())
    if code != status:
        raise subprocess.CalledProcessError(code, command)
    return peak * KIB


def python_with(*requirements):
    """Returns the interpreter of a venv in the build folder that has these PyPI packages."""
    python = BUILD_DIR / "bench-venv" / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", python.parent.parent], check=True)
    subprocess.run([python, "-m", "pip", "install", "-q", *requirements], check=True)
    return python


def run_benchmark(name):
    """Prints a benchmark's figures, and returns whether all of them meet their targets."""
    met = True
    benchmark = importlib.import_module(f"bench_{name}")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ.update(
            KBENCH_DB=f"{folder}/history.db",
            KBENCH_LOCK_DIR=folder,
            XDG_CACHE_HOME=f"{folder}/cache",
        )
        for figure in benchmark.measure(Path(folder)):
            print(figure, flush=True)
            met &= figure.met
        os.chdir(HERE)
    return met


def main(names):
    known = sorted(path.stem.removeprefix("bench_") for path in HERE.glob("bench_*.py"))
    if unknown := set(names) - set(known):
        return f"no benchmark is named {min(unknown)} (choose from {', '.join(known)})"
    missed = [name for name in names or known if not run_benchmark(name)]
    return f"missed: {', '.join(missed)}" if missed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
