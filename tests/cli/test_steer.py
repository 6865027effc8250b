"""Tries, budgets and bounds that are given after a run has begun."""

import contextlib
import json
import signal
import sqlite3

import pytest

# The best config is X=13 Y=4. While there is a file `hold`, execution N waits for hold.N to go.
BENCH = """\
echo "$1 $2 $3" >>log
# This ends the warm-up of a race after the same few executions on any machine.
test $(wc -l <log) = 2 && sleep 0.1
if test -e hold; then
    while test -e hold.$(wc -l <log); do : >held; sleep 0.02; done
fi
test $2 = 99 && echo "no such tile" >&2 && exit 1
echo "Time: $(($1 * (1 + ($2 - 13) * ($2 - 13) + ($3 - 4) * ($3 - 4)))) ms"
"""
KERNEL = """\
void copy(const float *a, float *b)
{
    for (int i = 0; i < (STEP == 3 ? 32 : 64); i++)
        b[i] = 2 * a[i];
}
void reference(const float *a, float *b)
{
    for (int i = 0; i < 64; i++)
        b[i] = a[i] + a[i];
}
"""


def spec(kb, ms=(1, 2), xs=(4, 8, 16), ys=(2, 4), **keys):
    kb.write("bench.sh", BENCH)
    usual = {
        "name": "s",
        "run": "sh bench.sh {M} {X} {Y}",
        "measure": "lines",
        "params": [{"$M": list(ms), "X": list(xs), "Y": list(ys)}],
        "derived": {"AREA": "X * Y"},
        "rules": ["AREA < 500"],
    }
    kb.write("s.yaml", json.dumps({**usual, **keys}))


def configs(kb, *args):
    return [(row["params"]["X"], row["params"]["Y"]) for row in kb.rows("show", 1, *args)]


def executed(kb):
    return [tuple(map(int, line.split())) for line in (kb.dir / "log").read_text().splitlines()]


def state(kb):
    return {run["id"]: run["state"] for run in kb.rows("runs")}


def held(kb, wait_until, execution, *args):
    """Starts kbench, and returns once its execution of this number is waiting."""
    (kb.dir / "log").unlink(missing_ok=True)
    kb.write("hold", "")
    kb.write(f"hold.{execution}", "")
    process = kb.start(*args)
    wait_until((kb.dir / "held").exists)
    return process


def release(kb):
    for path in [*kb.dir.glob("hold*"), kb.dir / "held"]:
        path.unlink(missing_ok=True)


def kill(kb, process):
    process.send_signal(signal.SIGKILL)
    process.wait()
    release(kb)


@pytest.mark.parametrize("race", [[], ["--race"], ["--repeat", 1]])
def test_a_try_joins_the_ranking_of_a_finished_run(kb, race):
    spec(kb)
    kb("run", "s.yaml", *race)
    (kb.dir / "log").unlink()
    done = kb("try", "X=13", "--filter", "M=2")
    assert "X=13 at M=2: 2.00 ms, the new winner, 10.00× faster than the old one" in done.stderr
    assert {(2, 13, 4), (2, 16, 4)} <= set(executed(kb)), "the winner is measured beside it"
    assert {m for m, _, _ in executed(kb)} == {2}
    first = kb.rows("show", "M=2")[0]
    assert first["params"] == {"M": 2, "X": 13, "Y": 4, "AREA": 52}
    assert "tried" in first["flags"]
    assert state(kb) == {1: "done"}
    kb("resume")
    assert configs(kb, "--top", 1) == [(16, 4), (13, 4)]


def test_a_slower_try_leaves_the_winner_and_a_filter_chooses_what_is_changed(kb):
    spec(kb, ms=[1])
    kb("run", "s.yaml")
    rows = kb.rows("try", 1, "Y=5,6", "--filter", "X=8")
    assert [(r["params"]["X"], r["params"]["Y"]) for r in rows] == [(16, 4), (8, 5), (8, 6)]
    assert "no such tile" in kb("try", "X=99", status=1).stderr
    assert len(configs(kb)) == 9


def test_around_tries_one_step_each_way_within_the_rules(kb):
    spec(kb, ms=[1], xs=[2, 4, 8, 12, 200], ys=[2, 3, 4, 5, 6])
    kb("run", "s.yaml", "--filter", "X=12", "--filter", "Y=4")
    kb("try", "--around")
    assert sorted(configs(kb)) == [(8, 4), (12, 3), (12, 4), (12, 5)]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["X=200"], "breaks the rule AREA < 500"),
        (["XX=1"], "no parameter is named XX"),
        (["AREA=1"], "AREA is derived"),
        (["M=2"], "give --filter M=2"),
        (["X=16"], "the winner already"),
        (["X>3"], "not NAME=VALUE"),
        (["X=3", "--filter", "M=7"], "no result matches"),
        ([], "either NAME=VALUE or --around"),
    ],
)
def test_a_bad_try_is_refused(kb, args, message):
    spec(kb, race=False)
    kb("run", "s.yaml")
    assert message in kb("try", *args, status=2).stderr
    kb("resume")
    assert len(configs(kb)) == 12


def test_a_try_is_refused_and_forgotten_once_the_source_has_changed(kb):
    spec(kb, race=False)
    kb("run", "s.yaml")
    kb.write("bench.sh", BENCH + "# edited\n")
    assert "bench.sh has changed" in kb("try", "X=13", status=2).stderr
    kb.write("bench.sh", BENCH)
    kb("resume")
    assert len(configs(kb)) == 12


def test_a_killed_try_is_finished_by_a_resume(kb, wait_until):
    spec(kb, ms=[1])
    kb("run", "s.yaml")
    kill(kb, held(kb, wait_until, 2, "try", "X=13"))
    kb("resume")
    assert kb.rows("show")[0]["stage"] == "finalist"
    assert configs(kb)[0] == (13, 4)
    assert state(kb) == {1: "done"}


def test_stop_withdraws_a_try_that_hangs_and_the_run_stays_done(kb, wait_until):
    spec(kb, ms=[1])
    kb("run", "s.yaml")
    before = configs(kb)
    hung = held(kb, wait_until, 1, "try", "X=13")
    kb("stop")
    assert "X=13: not measured: it was stopped" in hung.communicate()[1]
    assert hung.returncode == 1
    release(kb)
    assert state(kb) == {1: "done"}
    kb("try", "X=5")
    assert sorted(configs(kb)) == sorted([*before, (5, 4)])


def ask(kb, query):
    with contextlib.closing(sqlite3.connect(kb.db)) as db:
        return db.execute(query).fetchone()[0]


@pytest.mark.parametrize("args", [["--race"], ["--budget", 9, "--search", "grid"]])
def test_a_live_run_takes_a_try_and_goes_on(kb, wait_until, args):
    spec(kb, ms=[1], xs=range(9), ys=[4])
    run = held(kb, wait_until, 38 if "--race" in args else 5, "run", "s.yaml", *args)
    wait_until(lambda: configs(kb))
    attempt = kb.start("try", "X=13")
    wait_until(lambda: ask(kb, "SELECT count(*) FROM tries"))
    release(kb)
    assert (attempt.wait(), run.wait()) == (0, 0)
    assert configs(kb)[0] == (13, 4)
    assert sorted(x for x, _ in configs(kb)) == [*range(9), 13], "it costs no budget"


@pytest.mark.compilers
def test_a_tried_kernel_is_checked(kb):
    kb.write("k.c", KERNEL)
    args = [
        {"name": "a", "type": "f32", "size": 64},
        {"name": "b", "type": "f32", "size": 64, "role": "out"},
    ]
    kernel = {"name": "copy", "reference": {"name": "reference"}, "args": args}
    kb.write("k.yaml", json.dumps({"file": "k.c", "kernel": kernel, "params": [{"STEP": [1, 2]}]}))
    kb("run", "k.yaml")
    rows = {row["params"]["STEP"]: row for row in kb.rows("try", "STEP=3,4")}
    assert (rows[3]["status"], rows[4]["status"], rows[4]["verified"]) == ("wrong", "ok", True)


@pytest.mark.parametrize("race", [[], ["--race"]])
def test_a_finished_search_goes_on_and_its_finalists_meet(kb, race):
    spec(kb, xs=range(20), ys=[4])
    kb("run", "s.yaml", "--search", "grid", "--budget", 3, *race)
    kb("resume", "--budget", 14)
    assert sorted(configs(kb, "M=2")) == [(x, 4) for x in range(14)]
    assert configs(kb, "--top", 1) == [(13, 4)] * 2
    assert (2, 4) not in configs(kb, "stage=finalist")


def test_a_search_that_goes_on_shows_its_new_leader_and_its_old_progress(kb, wait_until):
    spec(kb, xs=range(20), ys=[4])
    kb("run", "s.yaml", "--search", "grid", "--budget", 3)
    assert configs(kb, "M=1", "stage=finalist")[0] == (2, 4)
    kill(kb, held(kb, wait_until, 5, "resume", "--budget", 14))
    leader = max(configs(kb, "M=1"))
    assert configs(kb, "M=1")[0] == leader != (2, 4)
    with contextlib.closing(sqlite3.connect(kb.env["KBENCH_DB"])) as db:
        assert db.execute("SELECT finished FROM runs").fetchone()[0] >= 6
    (kb.dir / "log").unlink()
    kb("try", "X=1", "--filter", "M=1")
    assert (1, *leader) in executed(kb)
    assert configs(kb, "M=1")[0] == leader
    kb("resume")
    assert configs(kb, "--top", 1) == [(13, 4)] * 2
    assert "newcomers" not in kb("show", "--format", "json").stdout


def test_beaten_finalists_give_way_though_there_is_no_time_for_a_final(kb):
    spec(kb, ms=[1], xs=[1, 2, 13], ys=[4])
    kb.write("bench.sh", "test $2 = 13 && sleep 3.2\n" + BENCH)
    kb("run", "s.yaml", "--search", "grid", "--budget", 2)
    assert configs(kb, "stage=finalist")
    kb("resume", "--budget", 3)
    assert executed(kb).count((1, 13, 4)) == 1
    assert configs(kb)[0] == (13, 4)


def test_a_search_goes_on_under_an_automatic_budget(kb):
    spec(kb, ms=[1], xs=range(12), ys=[4], race=False)
    kb("run", "s.yaml", "--budget", 2)
    assert "budget auto" in kb("steer", "--budget", "auto").stderr
    kb("resume")
    assert len(configs(kb)) == 12
    kb("run", "s.yaml", "--budget", 2, "--search", "random")
    assert "needs the search auto" in kb("resume", "--budget", "auto", status=2).stderr


def test_a_raised_budget_outlasts_a_kill(kb, wait_until):
    spec(kb, xs=range(20), race=False)
    kb("run", "s.yaml", "--budget", 3)
    kill(kb, held(kb, wait_until, 2, "resume", "--budget", 8))
    kb("resume")
    assert len(configs(kb)) == 16


@pytest.mark.parametrize("killed", [False, True])
def test_a_live_search_gets_more_budget_for_every_problem(kb, wait_until, killed):
    spec(kb, xs=range(20), race=False)
    run = held(kb, wait_until, 6, "run", "s.yaml", "--budget", 4)
    assert "budget 7 a problem" in kb("steer", "--budget", 7).stderr
    if killed:
        kill(kb, run)
        kb("resume")
    else:
        release(kb)
        assert run.wait() == 0
    assert [len(configs(kb, f"M={m}")) for m in (1, 2)] == [7, 7]


@pytest.mark.parametrize("strategy", ["auto", "random"])
def test_bounds_hold_after_a_kill_until_they_are_lifted(kb, wait_until, strategy):
    spec(kb, ms=[1], xs=range(20), ys=range(10), race=False)
    run = held(kb, wait_until, 4, "run", "s.yaml", "--budget", 12, "--search", strategy)
    kb("steer", "X=12,13", "Y < 5")
    kill(kb, run)
    before = set(configs(kb))
    kb("resume")
    added = set(configs(kb)) - before
    assert len(added) == 12 - len(before)
    assert all(x in (12, 13) and y < 5 for x, y in added)
    kb("steer", "--no-bounds", "--budget", 30)
    kb("resume")
    assert len(configs(kb)) == 30


def test_a_live_search_keeps_within_new_bounds(kb, wait_until):
    spec(kb, ms=[1], xs=range(100), ys=[4], race=False)
    run = held(kb, wait_until, 3, "run", "s.yaml", "--budget", 20, "--search", "grid")
    kb("steer", "X>=50")
    # The engine reports its progress each time that it looks for steering.
    change = ask(kb, "SELECT change FROM runs")
    wait_until(lambda: ask(kb, "SELECT change FROM runs") > change + 2)
    release(kb)
    assert run.wait() == 0
    assert sorted(x for x, _ in configs(kb)) == [0, 1, 2, *range(50, 67)]


def test_bad_steering_is_refused(kb):
    spec(kb, race=False)
    kb("run", "s.yaml")
    assert "not a search" in kb("resume", "--budget", 9, status=2).stderr
    kb("run", "s.yaml", "--budget", 2)
    assert "no point of run 2" in kb("steer", "X=5", status=2).stderr
    assert "bounds are on parameters" in kb("steer", "time<3ms", status=2).stderr
    assert "within" not in kb("steer").stderr
