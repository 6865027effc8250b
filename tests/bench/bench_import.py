"""`kbench import` of a million rows, against the CSV import of the sqlite3 program."""

import itertools
import random

from peers import KBENCH, Figure, median_ms


def measure(folder):
    rng = random.Random(1)
    with open(folder / "rows.csv", "w") as out:
        out.write("M,N,BM,BN,BK,stages,time_ms,status\n")
        for point in itertools.product([2**i for i in range(10)], repeat=6):
            out.write(f"{','.join(map(str, point))},{rng.uniform(0.1, 50):.6f},ok\n")
    ours, theirs = median_ms(
        [KBENCH, "import", "rows.csv", "--db", "ours.db"],
        ["sqlite3", "theirs.db", ".import --csv rows.csv results"],
        rounds=1,
    )
    yield Figure("kbench import, a million rows", ours, "sqlite3 .import", theirs, limit=10)
