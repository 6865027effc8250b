"""Decisions: `kbench why` on 20,000 results, and `kbench best --cover` on 60,000."""

import json
import random
import resource
import subprocess
from pathlib import Path

from peers import KBENCH, Figure


def timed(*args):
    """Returns what kbench prints as JSON, and the ms of CPU time that it took."""

    def spent():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return 1e3 * (usage.ru_utime + usage.ru_stime)

    before = spent()
    text = subprocess.check_output([KBENCH, *args, "--format", "json"], text=True)
    return json.loads(text), spent() - before


def failing_rows(rng):
    yield "A,B,C,D,E,F,time_ms,status"
    for _ in range(20_000):
        a, b, c, *rest = values = [rng.choice([1, 2, 4, 8, 16, 32, 64]) for _ in range(6)]
        status = "build-failed" if a * b > 512 else "run-failed" if c == 64 else "ok"
        time = a + sum(rest) if status == "ok" else ""
        yield ",".join(map(str, [*values, time, status]))


def covering_rows(rng):
    """Each config suits one size best, with 10% of noise."""
    yield "M,T,time_ms"
    for config in range(2000):
        suits = rng.uniform(0, 30)
        for size in range(30):
            yield f"{size},{config},{(1 + abs(size - suits) / 30) * rng.uniform(1, 1.1):.4f}"


def measure(_folder):
    rng = random.Random(1)
    Path("why.csv").write_text("\n".join(failing_rows(rng)) + "\n")
    why, ms = timed("why", "why.csv", "--tune", "A,B,C,D,E,F")
    assert [bool(group["rule"]) for group in why["failures"]] == [True, True]
    yield Figure("why, on 20,000 results", ms, "allowed", 1000, limit=1)
    Path("cover.csv").write_text("\n".join(covering_rows(rng)) + "\n")
    cover, ms = timed("best", "cover.csv", "--problem", "M", "--cover", "5")
    assert cover["exact"]
    yield Figure("a cover of 30 problems by 5 of 2,000 configs", ms, "allowed", 1000, limit=1)
