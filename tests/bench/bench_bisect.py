"""Bisection: a 10% step among 32 commits of a real kernel, while other processes come and go.

Every commit has a binary of its own, and one of them does not build. $BISECT_COUNT is the number
of tries (20). Compute-bound and memory-bound work take turns, and so do kernels and programs.
"""

import contextlib
import json
import os
import random
import statistics
import subprocess
import time
from pathlib import Path

from bench_verdicts import WORK, busy_machine, kbench, write_spec
from peers import Figure

COMMITS = 32


def git(*args):
    identity = ("-c", "user.name=bench", "-c", "user.email=bench@example.invalid")
    done = subprocess.run(["git", *identity, *args], capture_output=True, text=True, check=True)
    return done.stdout.strip()


def commit(work, form, percent, variant, builds=True):
    written = Path(write_spec(work, form, str(percent), variant))
    spec = json.loads(written.read_text())
    written.unlink()
    source = Path(spec["file"]).replace("kernel.c")
    if not builds:
        source.write_text("#error unfinished\n")
    Path("kernel.yaml").write_text(json.dumps(spec | {"file": source.name}))
    git("add", ".")
    git("commit", "--no-gpg-sign", "-m", f"variant {variant}")
    return git("rev-parse", "HEAD")


def find_step(number):
    """Returns whether bisect is right, and the seconds that it took."""
    work, form = list(WORK)[number % 2], ("kernel", "program")[number // 2 % 2]
    rng = random.Random(number)
    step = rng.randint(1, COMMITS)
    broken = rng.choice([i for i in range(1, COMMITS) if i not in (step - 1, step)])
    git("init")
    hashes = [
        commit(work, form, 110 if i >= step else 100, i, builds=i != broken)
        for i in range(COMMITS + 1)
    ]
    start = time.perf_counter()
    with busy_machine():
        args = (hashes[0], hashes[-1], "kernel.yaml", "POINT=0", "--format", "json")
        done = kbench("bisect", *args, check=False)
    seconds = time.perf_counter() - start
    is_right = done.returncode == 0 and json.loads(done.stdout)["commit"] == hashes[step]
    print(f"{work}-bound {form}: {seconds:.0f} s", "right" if is_right else done.stderr, flush=True)
    return is_right, seconds


def measure(folder):
    tries = []
    for number in range(int(os.environ.get("BISECT_COUNT", "20"))):
        repository = Path(folder, f"repository-{number}")
        repository.mkdir()
        with contextlib.chdir(repository):
            tries.append(find_step(number))
    missed = 20 * sum(not is_right for is_right, _ in tries) / len(tries)
    yield Figure("a 10% step in 32 commits: missed", missed, "allowed", 1, 1.001, unit="in 20")
    # It makes about seven comparisons, and a verdict may take ten seconds.
    median = statistics.median(seconds for _, seconds in tries)
    yield Figure("a 10% step in 32 commits: median", median, "allowed", 70, limit=1, unit="s")
