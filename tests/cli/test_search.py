"""Searches on a budget, through `kbench run`."""

import contextlib
import json
import signal
import sqlite3

import pytest

# The best config is X=13 Y=4. Execution N waits while there is a file hold.N.
BENCH = """\
echo "$1 $2 $3" >>log
if test -e hold; then
    while test -e hold.$(wc -l <log); do : >held; sleep 0.02; done
fi
test -e fail && test $(($2 % 3)) = 0 && exit 1
echo "Time: $((1 + ($2 - 13) * ($2 - 13) + ($3 - 4) * ($3 - 4))) ms"
echo "score: $((1 + $2 + $3))"
"""
STRATEGIES = ["grid", "random", "auto"]


def spec(kb, problems=1, xs=20, ys=10, **keys):
    kb.write("bench.sh", BENCH)
    params = {"$M": list(range(1, problems + 1)), "X": list(range(xs)), "Y": list(range(ys))}
    usual = {"name": "s", "run": "sh bench.sh {M} {X} {Y}", "measure": "lines", "params": [params]}
    return kb.write("s.yaml", json.dumps({**usual, "race": False, **keys}))


def executed(kb):
    """Returns the (M, X, Y) of each execution since the last call."""
    log = kb.dir / "log"
    lines = log.read_text().splitlines() if log.exists() else []
    log.unlink(missing_ok=True)
    return [tuple(map(int, line.split())) for line in lines]


def search(kb, *args):
    kb("run", "s.yaml", *args)
    return executed(kb)


def problems_of(points):
    return sorted(m for m, _, _ in points)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_no_budget_goes_to_a_repeat_a_broken_rule_or_a_filter(kb, strategy):
    groups = [{"$M": [1, 2], "X": xs, "Y": [0, 1, 2]} for xs in ([0, 1, 2], [1, 2, 3])]
    spec(kb, params=groups, rules=["X != Y"], search={"strategy": strategy, "budget": 5})
    valid = {(m, x, y) for m in (1, 2) for x in range(4) for y in range(3) if x != y}
    points = search(kb)
    assert problems_of(set(points) & valid) == problems_of(points) == [1] * 5 + [2] * 5
    everything = search(kb, "--budget", 99, "--filter", "M=2")
    assert sorted(everything) == sorted(p for p in valid if p[0] == 2)


def test_a_plain_benchmark_asks_for_tune(kb):
    spec(kb, params=[{"$M": 1, "$X": [1, 2, 3], "$Y": 1}])
    assert "--tune" in kb("run", "s.yaml", "--budget", 2, status=2).stderr
    assert len(search(kb, "--budget", 2, "--tune", "X")) == 2


def test_every_problem_gets_time_and_a_resume_adds_none(kb):
    spec(kb, problems=3, xs=1000)
    assert set(problems_of(search(kb, "--time-budget", "0.2s"))) == {1, 2, 3}
    kb("resume")
    assert executed(kb) == []


@pytest.mark.threads
@pytest.mark.parametrize(
    ("strategy", "sign"), [("random", signal.SIGINT), ("auto", signal.SIGKILL)]
)
def test_a_seed_gives_the_same_points_across_a_resume(kb, wait_until, strategy, sign):
    args = (spec(kb), "--search", strategy, "--budget", 16, "--cold", "--seed")
    whole = search(kb, *args[1:], 1)
    kb.write("hold", "")
    hold = kb.write("hold.13", "")
    child = kb.start("run", *args, 1)
    wait_until((kb.dir / "held").exists)
    child.send_signal(sign)
    child.communicate(timeout=30)
    hold.unlink()
    assert executed(kb) == whole[:13]
    kb("resume")
    assert executed(kb) == whole[12:]
    assert search(kb, *args[1:], 2, "--budget", 4) != whole[:4]


def test_a_retry_takes_the_failed_points_and_no_others(kb):
    spec(kb)
    fault = kb.write("fail", "")
    failed = [p for p in search(kb, "--budget", 20, "--seed", 1) if p[1] % 3 == 0]
    fault.unlink()
    kb("resume", "--retry-failed")
    assert sorted(executed(kb)) == sorted(failed) != []
    kb("resume")
    assert executed(kb) == []
    assert [row["status"] for row in kb.rows("show")] == ["ok"] * 20


def test_a_resume_keeps_to_the_budget_without_the_run_that_it_learnt_from(kb):
    spec(kb)
    search(kb, "--budget", 3, "--search", "grid")
    search(kb, "--budget", 5)
    kb("rm", 1)
    kb("resume", 2)
    assert (executed(kb), len(kb.rows("show", 2))) == ([], 5)


def test_the_order_holds_while_builds_overlap_and_a_custom_kernel_is_a_config(kb):
    program = '#include <stdio.h>\nint main(void) { printf("Time: %%d ms\\n", %s); }\n'
    kb.write("k.c", program % "X")
    kb.write("a.c", program % "1")
    kb.write("s.yaml", "file: k.c\nparams: {X: [2, 3, 4], $M: 1}\ncustom: a.c\nmeasure: lines")
    orders = []
    for _ in range(2):  # the second finds its builds in the cache
        kb("run", "s.yaml", "--budget", 9, "--seed", 1, "--cold", "--num-cpu", 2)
        with contextlib.closing(sqlite3.connect(kb.db)) as db:
            newest = "SELECT point_key FROM proposals WHERE run = (SELECT max(id) FROM runs)"
            orders.append(db.execute(newest + " ORDER BY position").fetchall())
    assert orders[0] == orders[1]
    assert sorted(row["time_ms"] for row in kb.rows("show")) == [1, 2, 3, 4]


def test_auto_climbs_the_objective(kb):
    spec(kb, objective={"max": "score"})
    assert (1, 19, 9) in search(kb, "--budget", 20, "--seed", 1)


def test_auto_starts_from_the_nearest_winner_unless_cold(kb):
    spec(kb)
    search(kb, "--filter", "X=13")
    kb.write("bench.sh", BENCH + "# edited\n")
    assert search(kb, "--budget", 1) == [(1, 13, 4)]
    assert search(kb, "--budget", 1, "--set", "$M:2") == [(2, 13, 4)]
    assert search(kb, "--budget", 1, "--seed", 1, "--cold") != [(1, 13, 4)]


def test_a_winner_is_remembered_when_parameters_come_and_go(kb):
    spec(kb, params=[{"$M": 1, "X": [5, 13], "Y": 4, "OLD": 1}])
    search(kb)
    spec(kb, params=[{"$M": 1, "X": list(range(20)), "Y": [0, 5, 9], "NEW": [1, 2]}])
    assert search(kb, "--budget", 1) == [(1, 13, 5)]


def test_small_runs_do_not_hide_an_earlier_winner(kb):
    spec(kb)
    for only in "X=13", "X=0", "X=1":
        search(kb, "--filter", only, "--filter", "Y=4,5")
    assert search(kb, "--budget", 3) == [(1, 1, 4), (1, 0, 4), (1, 13, 4)]


def test_a_finalist_is_remembered_before_a_lucky_config(kb):
    spec(kb, name="s.jsonl")
    row = {"status": "ok", "problem": ["M"]}
    rows = [
        {**row, "params": {"M": 1, "X": x, "Y": 4}, "time_ms": ms, "stage": stage}
        for x, ms, stage in [(7, 1.0, "finalist"), (9, 0.95, "measured")]
    ]
    kb("import", kb.write("s.jsonl", "".join(json.dumps(row) + "\n" for row in rows)))
    assert search(kb, "--budget", 1) == [(1, 7, 4)]


def test_a_race_keeps_to_the_budget(kb):
    spec(kb)
    points = search(kb, "--budget", 5, "--race")
    assert len(points) > len(set(points)) == len(kb.rows("show")) == 5


def test_a_partition_deals_out_problems_or_shapes(kb):
    spec(kb, problems=3)
    assert problems_of(search(kb, "--budget", 2, "--partition", "0:2")) == [1, 1, 3, 3]
    assert problems_of(search(kb, "--budget", 2, "--partition", "1:2")) == [2, 2]
    refusal = kb("run", "s.yaml", "--budget", 2, "--partition", "0:4", status=2)
    assert "only 3 for 4 parts" in refusal.stderr
    assert len(kb.rows("runs")) == 2
    kb.write("shapes.yaml", "params: {$M: [7, 8]}")
    args = ("--budget", 2, "--shapes", "shapes.yaml", "--partition", "1:2")
    assert problems_of(search(kb, *args)) == [8, 8]


@pytest.mark.threads
def test_several_devices_share_the_problems(kb):
    kb.add_gpus(2)
    spec(kb, problems=3)
    points = search(kb, "--budget", 4, "--num-gpu", 2)
    assert problems_of(points) == problems_of(set(points)) == sorted([1, 2, 3] * 4)
    assert len({row["device"] for row in kb.rows("show")}) == 2
    kb("resume")
    assert executed(kb) == []


def test_a_vast_mesh_is_searched_and_dry_run_within_the_budget(kb):
    spec(kb, params=[{"$M": 1, **{name: list(range(100)) for name in "XYUVPQ"}}], problem=["M"])
    dry_run = kb("run", "s.yaml", "--search=random", "--budget=3", "--seed=1", "--dryrun").stdout
    points = search(kb, "--search=random", "--budget=3", "--seed=1")
    assert [tuple(map(int, line.split()[-3:])) for line in dry_run.splitlines()] == points
    assert len(search(kb, "--budget", 3)) == 3


def test_an_automatic_budget_ends_by_itself_with_the_best(kb):
    spec(kb, xs=40, ys=40)
    points = search(kb, "--budget", "auto", "--seed", 1, "--cold")
    assert (1, 13, 4) in points
    assert 50 < len(points) < 400
    kb("resume", status=None)
    assert executed(kb) == []
    spec(kb, xs=3, ys=3, search={"budget": "auto"})
    assert len(search(kb)) == 9
    assert "search auto" in kb("run", "s.yaml", "--search", "grid", status=2).stderr
    assert "or auto" in kb("run", "s.yaml", "--budget", "lots", status=2).stderr
