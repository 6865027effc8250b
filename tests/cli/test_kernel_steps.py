"""Outputs in 16 bits that are a few steps from the reference's, and the turns of large problems."""

import contextlib
import json
import sqlite3

import pytest

# The outputs cycle through 1 to 4, and a third each are a step up and a step down. Then element AT
# is given the bits GOT, where the reference gives it WANT.
KERNEL = """\
#include <stdint.h>
void fill(int n, int want, int got, int at, uint16_t *y)
{
    for (int i = 0; i < n; i++)
        y[i] = ONE + i % (2 << FRACTION) + (OFF ? i % 3 - 1 : 0);
    y[at] = OFF ? got : want;
}
"""


def spec(kb, dtype, one, fraction, count, pairs):
    kb.write("fill.c", f"#define ONE {one}\n#define FRACTION {fraction}\n{KERNEL}")
    scalars = "N", "WANT", "GOT", "AT"
    args = [{"name": name.lower(), "type": "i32", "value": name} for name in scalars]
    args.append({"name": "y", "type": dtype, "size": "N", "role": "out"})
    kernel = {
        "name": "fill",
        "args": args,
        "options": "-O3",
        "reference": {"params": {"OFF": 0}},
        "tolerance": {"rtol": 2.0**-fraction, "atol": 0},
    }
    params = [
        {"OFF": 1, "$N": count, "$WANT": want, "$GOT": got, "$AT": 1000 + i}
        for i, (want, got) in enumerate(pairs)
    ]
    keys = {"file": "fill.c", "params": params, "tune": ["OFF"], "kernel": kernel}
    return kb.write("s.yaml", json.dumps(keys)).name


@pytest.mark.parametrize(
    "dtype, one, fraction, infinity", [("bf16", 0x3F80, 7, 0x7F80), ("f16", 0x3C00, 10, 0x7C00)]
)
def test_one_step_passes_and_nothing_further(kb, dtype, one, fraction, infinity):
    step, sixteen = 2.0**-fraction, one + (4 << fraction)
    right = {
        (one, one): 2 * step,
        (sixteen, sixteen + 1): 16 * step,
        (sixteen, sixteen - 1): 8 * step,
        (0x8000 | sixteen, 0x8001 | sixteen): 16 * step,
    }
    wrong = [
        (one, one + 2),
        (one + 3, one + 1),
        (one, one | 0x8000),
        (1, 2),
        (1, 0),
        (infinity - 1, infinity),
        (0, 0xFFFF),
        (0x8000, 0x7FFF),
    ]
    rows = kb.rows("run", spec(kb, dtype, one, fraction, 1 << 16, [*right, *wrong]), "--repeat=1")
    assert [row["status"] for row in rows] == ["ok"] * len(right) + ["wrong"] * len(wrong)
    assert [row["metrics"]["max_error"] for row in rows[: len(right)]] == list(right.values())


@pytest.mark.parametrize("count, turns", [(1 << 16, 7), (17 << 20, 2)])
def test_a_large_problem_takes_fewer_turns(kb, count, turns):
    (row,) = kb.rows("run", spec(kb, "bf16", 0x3F80, 7, count, [(0x3F80, 0x3F80)]), "--repeat=7")
    assert len(row["samples_ms"]) == 7
    with contextlib.closing(sqlite3.connect(kb.db)) as db:
        attempts = db.execute("SELECT count(*) FROM attempts WHERE phase = 'sample'").fetchone()
    assert attempts == (turns,)
