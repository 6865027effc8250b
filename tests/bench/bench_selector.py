"""The exported selector on the recorded GEMM: its loss on unseen shapes, and its time in C."""

import gzip
import json
import subprocess
from pathlib import Path

from peers import KBENCH, Figure

TABLE = Path(__file__).resolve().parent.parent / "workloads" / "gemm_cpu.csv.gz"

TIMER = r"""#include <stdio.h>
#include <time.h>
#include "tuned.h"
int main(void)
{
    enum { CALLS = 200000 };
    unsigned long long state = 1, sum = 0;
    clock_t start = clock();
    for (int i = 0; i < CALLS; i++) {
        state = state * 6364136223846793005ULL + 1;
        sum += !CALL(1 + (state >> 57), 1 + (state >> 48 & 255), 1 + (state >> 40 & 255));
    }
    printf("%f %llu", 1e9 * (clock() - start) / CLOCKS_PER_SEC / CALLS, sum);
}
"""

# The run only lends the header some rules, so its times are made up.
WITH_RULES = """name: ruled
run: "sh -c 'echo Time: $((1000 + ({M} + {BM} - 1) / {BM} * ({BM} + 4) + 64 / {BN})) us'"
measure: lines
race: false
problem: [M, N, K]
params: {$M: [2, 16, 128], $N: [64, 256], $K: 64, $BM: [1, 4, 16, 64], $BN: [1, 8, 64]}
rules: [N % BN == 0, "ceil_div(M, BM) * BM <= 2 * M", BM * K <= 4096]
"""


def nanoseconds(function, *best):
    subprocess.run([KBENCH, "best", *best, "--format", "c-header", "-o", "tuned.h"], check=True)
    Path("timer.c").write_text(TIMER)
    subprocess.run(["cc", "-O2", f"-DCALL={function}", "timer.c", "-o", "timer"], check=True)
    return float(subprocess.check_output(["./timer"]).split()[0])


def measure(_folder):
    Path("gemm.csv").write_bytes(gzip.decompress(TABLE.read_bytes()))
    table = ("gemm.csv", "--problem", "M,N,K")
    best = json.loads(subprocess.check_output([KBENCH, "best", *table, "--format", "json"]))
    unseen = best["unseen_slowdown"]
    for figure in "mean", "worst":
        ours, theirs = (100 * (of[figure] - 1) for of in (unseen, unseen["nearest"]))
        yield Figure(f"{figure} loss on unseen shapes", ours, "nearest shape", theirs, 1, "%")
    yield Figure("_select", nanoseconds("gemm_csv_select", *table), "allowed", 1000, 1, "ns")
    Path("ruled.yaml").write_text(WITH_RULES)
    subprocess.run([KBENCH, "run", "ruled.yaml"], check=True, capture_output=True)
    yield Figure("_select with three rules", nanoseconds("ruled_select"), "allowed", 1000, 1, "ns")
