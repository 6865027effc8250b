"""Decisions: `why` on 20,000 and on a million results, and `best --cover` on 60,000."""

import itertools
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


def million_rows(rng):
    """A tenth fail by two rules, with errors that differ in their numbers, and a few by chance."""
    yield "M,A,B,C,D,E,F,G,H,I,time_ms,status,error"
    points = itertools.product([16, 32, 64, 128], repeat=10)
    for index, point in enumerate(itertools.islice(points, 10**6)):
        m, a, b, c, d, e, *rest = point
        if a * b > 8192:
            outcome = f",build-failed,needs {index} bytes"
        elif (c + d) * e > 20000:
            outcome = ",run-failed,too many resources"
        elif rng.random() < 0.002:
            outcome = ",timeout,no answer"
        else:
            outcome = f"{m * (a + 4096 / b + sum(rest)) * rng.uniform(1, 1.1):.4f},ok,"
        yield f"{','.join(map(str, point))},{outcome}"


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
    Path("million.csv").write_text("\n".join(million_rows(rng)) + "\n")
    subprocess.check_output([KBENCH, "import", "million.csv", "--problem", "M"])
    why, ms = timed("why")
    assert [group["matched_failures"] == group["count"] for group in why["failures"]] == [
        True,
        True,
        False,
    ]
    yield Figure("why, on a million results", ms, "allowed", 2000, limit=1)
    Path("cover.csv").write_text("\n".join(covering_rows(rng)) + "\n")
    cover, ms = timed("best", "cover.csv", "--problem", "M", "--cover", "5")
    assert cover["exact"]
    yield Figure("a cover of 30 problems by 5 of 2,000 configs", ms, "allowed", 1000, limit=1)
