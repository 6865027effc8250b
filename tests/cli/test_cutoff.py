"""A launch that is far behind the leader of its race is ended, and is no failure."""

import json
import sys

import pytest

# Whatever the order of the race, the first launch is quick, and makes its config the leader. The
# other configs then hang.
KERNEL = """\
#include <stdio.h>
#include <unistd.h>
void k(float *y)
{
    int leader = V;
    FILE *file = fopen(LEADER, "a+");
    if (fscanf(file, "%d", &leader) != 1)
        fprintf(file, "%d", V);
    fclose(file);
    while (leader != V)
        pause();
    *y = 1;
}
"""
PYTHON = """\
import os, time
def make(V):
    if not os.path.exists("leader"):
        open("leader", "w").write(str(V))
    leads = open("leader").read() == str(V)
    calls = []
    def call():
        # The first call stands for compiling, which is never cut off.
        calls.append(V)
        time.sleep(0 if leads else 1000 if len(calls) > 1 else 2)
        return [1.0]
    return call
"""
PROGRAM = """\
test -e leader || echo $1 >leader
test "$(cat leader)" = $1 || { echo $1 >>hung; sleep 1000; }
echo "Time: 1 ms"
"""


def kernel(kb, **keys):
    kb.write("k.c", KERNEL.replace("LEADER", json.dumps(str(kb.dir / "leader"))))
    args = [{"name": "y", "type": "f32", "size": 1, "role": "out"}]
    write(kb, file="k.c", kernel={"name": "k", "args": args}, **keys)


def python(kb):
    kb.env["PYTHON"] = sys.executable
    kb.write("k.py", PYTHON)
    write(kb, file="k.py", kernel={"name": "make"})


def program(kb, measure="wall", **keys):
    kb.write("p.sh", PROGRAM)
    write(kb, run="sh p.sh {V}", measure=measure, **keys)


def write(kb, **keys):
    kb.write("s.yaml", json.dumps({"name": "s", "params": {"V": [1, 2]}, "tune": ["V"], **keys}))


def outcomes(kb, *flags, status=0):
    kb("run", "s.yaml", *flags, status=status)
    leader = int((kb.dir / "leader").read_text())
    return sorted(kb.rows("show"), key=lambda row: row["params"]["V"] != leader)


@pytest.mark.parametrize("prepare", [kernel, program])
def test_a_hopeless_launch_is_eliminated_with_a_lower_bound(kb, prepare):
    prepare(kb)
    leader, slow = outcomes(kb, "--timeout-secs", 1000)
    assert (leader["rank"], leader["stage"]) == (1, "finalist")
    assert (slow["status"], slow["stage"], slow["rank"]) == ("ok", "eliminated", 2)
    assert slow["flags"] == ["lower-bound"]
    assert slow["samples_ms"] == [slow["time_ms"]]
    assert slow["time_ms"] >= 500
    assert not slow["verified"]
    assert "eliminated lower-bound" in kb("show").stdout
    why = json.loads(kb("why", "--format", "json").stdout)
    bounds = {row["value"]: row["lower_bounds"] for row in why["values"]}
    assert bounds[slow["params"]["V"]] == "best_ms slowdown alone sensitivity"
    assert (bounds[leader["params"]["V"]], why["importance"]) == ("sensitivity", {})
    assert "> marks a lower bound" in kb("why").stdout


def test_a_python_kernel_is_cut_off_only_once_it_has_compiled(kb):
    python(kb)
    _, slow = outcomes(kb, "--timeout-secs", 1000)
    assert (slow["stage"], slow["flags"]) == ("eliminated", ["lower-bound"])


def test_a_lower_bound_is_not_reused(kb):
    program(kb)
    outcomes(kb, "--timeout-secs", 1000)
    _, slow = outcomes(kb, "--timeout-secs", 1000, "--reuse")
    assert slow["flags"] == ["lower-bound"]
    assert len((kb.dir / "hung").read_text().split()) == 2


@pytest.mark.parametrize(
    "keys", [{"race": {"cutoff": False}}, {"measure": "lines", "race": True}], ids=str
)
def test_a_program_is_left_to_its_timeout_where_waiting_could_tell_more(kb, keys):
    program(kb, **keys)
    _, slow = outcomes(kb, "--timeout-secs", 6, status=None)
    assert slow["status"] == "timeout"


def test_a_config_does_not_serve_where_it_was_cut_off(kb):
    cut = ["lower-bound"]
    rows = [(1, 1, 1, []), (1, 2, 900, cut), (2, 2, 1, []), (2, 1, 800, cut)]
    results = [
        {"params": {"M": m, "V": v}, "status": "ok", "time_ms": ms, "flags": flags}
        for m, v, ms, flags in rows
    ]
    best = ("best", kb.write("r.jsonl", "\n".join(map(json.dumps, results))), "--problem", "M")
    assert "where it was cut off" in kb(*best, "--cover=1", "--format=python", status=1).stderr
    assert json.loads(kb(*best, "V=1", "--format=vllm").stdout) == {"1": {"V": 1}}
    assert "worst at least 900.000x" in kb(*best, "--format=python").stdout
    assert json.loads(kb(*best, "--format=json").stdout)["unseen_slowdown"]["cut_off"] == 2
