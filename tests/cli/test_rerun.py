"""diff --rerun, which measures the kept builds of two runs again in pairs."""

import shutil
import signal
import sqlite3
from contextlib import closing

import pytest
import test_kernel_cpu as kernels

# Each execution notes its side in `clock`, and is slower than the last by $CI_DRIFT.
# Variables of a CI job are no part of a run, so they can differ when it is measured again.
SOURCE = r"""
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    FILE *clock = fopen("clock", "a");
    long ticks = ftell(clock);
    fputc('%s', clock);
    fclose(clock);
    while (getenv("CI_HOLD") && ticks >= atoi(getenv("CI_HOLD")))
        usleep(10000);
    printf("Time: %%f ms\n", %s * atoi(argv[1]) * (1 + ticks * atof(getenv("CI_DRIFT"))));
}
"""
SPEC = 'file: b.c\nrun: "{bin} {N}"\nmeasure: lines\nparams:\n- {$N: [1, 2, 3]}\n'


def two_runs(kb, factor):
    kb.env["CI_DRIFT"] = "0"
    kb.write("b.yaml", SPEC)
    for side, time, level in (("A", 1, 1), ("B", factor, 2)):
        kb.write("b.c", SOURCE % (side, time))
        kb("run", "b.yaml", "-O", level)
    (kb.dir / "clock").unlink()


def query(kb, sql):
    with closing(sqlite3.connect(kb.db)) as db:
        return db.execute(sql).fetchall()


def test_drift_cancels(kb):
    two_runs(kb, 1)
    rows = kb.rows("diff", 1, 2, "--rerun", env={"CI_DRIFT": 0.1 / 66})
    assert [row["verdict"] for row in rows] == ["same"] * 3
    assert [row["ratio"] for row in rows] == pytest.approx([1] * 3, abs=0.002)


def test_a_coin_orders_each_pair(kb):
    two_runs(kb, 1)
    rows = kb.rows("diff", 1, 2, "--rerun", "--repeat", 12)
    assert [row["pairs"] for row in rows] == [12] * 3
    clock = (kb.dir / "clock").read_text()
    assert len(clock) >= 2 * 3 * (1 + 12)
    assert {clock[i : i + 2] for i in range(0, len(clock), 2)} == {"AB", "BA"}


def test_a_difference_needs_no_source_or_compiler(kb):
    two_runs(kb, 1.5)
    kb.write("b.c", "#error edited")
    rows = kb.rows("diff", 1, 2, "N=2", "--rerun", "--repeat", 4, env={"CC": "absent"}, cwd="/")
    assert [(row["new_ms"], row["verdict"]) for row in rows] == [(3, "slower")]
    assert len(kb.rows("show", 4)[0]["samples_ms"]) == 4
    links = "SELECT a.id, b.id FROM runs a JOIN runs b ON b.rerun_of = a.uuid ORDER BY 1"
    assert query(kb, links) == [(1, 3), (2, 4)]
    flags = query(kb, "SELECT value FROM facts WHERE name = 'flags' ORDER BY run")
    assert flags[0] != flags[1] and flags[2:] == flags[:2]
    (kb.dir / "b.c").unlink()
    assert kb.rows("diff", 3, 4, "--rerun", "--repeat", 2)[0]["ratio"] == 1.5

    shutil.rmtree(kb.env["XDG_CACHE_HOME"])
    assert "no longer in the cache" in kb("diff", 1, 2, "--rerun", status=2).stderr
    assert len(kb.rows("runs", "--all")) == 6


def test_its_runs_are_not_listed_and_do_not_move_last(kb):
    two_runs(kb, 2)
    measured = kb.rows("diff", "last~1", "last", "--rerun", "--repeat", 5)
    assert {row["id"] for row in kb.rows("runs")} == {1, 2}
    assert [len(row["samples_ms"]) for row in kb.rows("show", "last")] != [5] * 3
    assert kb.rows("diff", 3, 4) == measured


def test_an_interrupt_keeps_what_there_is(kb, wait_until):
    two_runs(kb, 2)
    child = kb.start("diff", 1, 2, "--rerun", "--repeat", 2, env={"CI_HOLD": 15})
    clock = kb.dir / "clock"
    wait_until(lambda: clock.exists() and len(clock.read_text()) == 16)
    child.send_signal(signal.SIGINT)
    assert child.wait() == 130
    assert [row["samples_ms"] for row in kb.rows("show", 4)] == [[2, 2], [4], [6]]
    assert "cannot be resumed" in kb("resume", 4, status=2).stderr
    assert "unfinished" in kb("diff", 3, 4, "--rerun", "--check", status=2).stderr


def test_winners_are_checked_and_imports_refused(kb):
    two_runs(kb, 2)
    flags = ("--rerun", "--repeat", 4, "--best", "--tune", "N", "--device", "cpu", "--check")
    assert [row["ratio"] for row in kb.rows("diff", 1, 2, *flags, status=3)] == [2]
    kb.write("t.csv", "N,time_ms\n1,1\n")
    assert "file of results" in kb("diff", "t.csv", 2, "--rerun", status=2).stderr
    kb("import", "t.csv")
    assert "imported" in kb("diff", "last", 2, "--rerun", status=2).stderr


def test_kernels_keep_their_checks(kb):
    kernels.variants(kb, kernels.DOUBLE, kernels.DOUBLE)
    kernels.variants(kb, kernels.DOUBLE + "usleep(500);", "y[0] = 1;")
    for name in ("k.c", "ref.c"):
        kb.write(name, "#error edited")
    slowed, broken = kb.rows("diff", 1, 2, "--rerun", "--repeat", 2)
    assert slowed["ratio"] > 2 and broken["verdict"] == "broke"
    assert kb.rows("show", 4)[0]["verified"] is True


def test_a_point_may_be_in_two_pairs(kb):
    """Config 1 wins both inputs of the base, and in the other run each input has its own winner."""
    script = """case $1$2 in --T=1--V=*) s=1 b=3;; *--V=1) s=2 b=4;; *) s=2 b=2;; esac
printf 'name,met (ms),iters\\nk/input_id:small,%s,1\\nk/input_id:big,%s,1\\n' $s $b >$4
"""
    kb.write("b.sh", script)
    for version in (1, 2):
        kb.write(
            "s.yaml",
            f"file: b.sh\nparams: {{T: [1, 2], V: {version}}}\ntune: [T, V]\nrace: false\n",
        )
        kb("run", "s.yaml", "--repeat", 1)
    kb("diff", 1, 2, "--rerun", "--best", "--repeat", 2)

    def samples(run):
        rows = kb.rows("show", run)
        return {(row["params"]["T"], row["params"]["input_id"]): row["samples_ms"] for row in rows}

    assert samples(3) == {(1, "small"): [1] * 2, (1, "big"): [3] * 2}
    assert samples(4) == {(1, "small"): [1] * 2, (2, "big"): [2] * 2}


def test_a_pair_keeps_the_device_until_it_is_done(kb, wait_until):
    """Another run waits for the device during a pair's first turn, and gets it after the last."""
    script = """printf $1 >>clock; while test -e hold; do sleep 0.02; done; echo Time: 1 ms\n"""
    kb.write("b.sh", script)
    for name in "ABC":
        kb.write(f"{name}.yaml", f"run: sh b.sh {name}\nmeasure: lines\nparams: {{N: 1}}\n")
    kb("run", "A.yaml")
    kb("run", "B.yaml")
    clock, hold = kb.write("clock", ""), kb.write("hold", "")
    rerun = kb.start("diff", 1, 2, "--rerun", "--repeat", 1)
    wait_until(clock.read_text)
    other = kb.start("run", "C.yaml", "--repeat", 1)
    wait_until(lambda: query(kb, "SELECT id FROM runs WHERE note LIKE 'waiting for%'"))
    hold.unlink()
    assert (rerun.wait(60), other.wait(60)) == (0, 0)
    assert clock.read_text() in ("ABABC", "BABAC")


def test_a_pause_of_either_run_waits_for_the_end_of_the_pair(kb, wait_until):
    kb.write("b.sh", "printf $1 >>clock; while test -e hold; do sleep 0.02; done; echo Time: 1 ms")
    kb.write("s.yaml", "run: sh b.sh {N}\nmeasure: lines\nparams: {N: [1, 2]}\n")
    kb("run", "s.yaml")
    clock, hold = kb.write("clock", ""), kb.write("hold", "")
    rerun = kb.start("diff", 1, 1, "--rerun", "--repeat", 1)
    wait_until(clock.read_text)

    def request(word):
        with closing(sqlite3.connect(kb.db)) as db, db:
            db.execute("UPDATE runs SET request = ? WHERE id = 3", (word,))

    request("pause")
    wait_until(lambda: len(query(kb, "SELECT id FROM runs WHERE state = 'paused'")) == 2)
    hold.unlink()
    paired = "SELECT run FROM results WHERE flags LIKE '%paired%' ORDER BY run"
    wait_until(lambda: query(kb, paired) == [(2,), (3,)])
    assert clock.read_text() == "1111"
    request("run")
    assert rerun.wait(60) == 0
    assert clock.read_text() == "11112222"


def test_a_change_of_fill_is_named(kb):
    kb.write("k.c", "void k(const float *x, float *y) { y[0] = x[0]; }")
    output = "{name: y, type: f32, size: 1, role: out}"
    for fill in (", fill: 0", ""):
        args = f"[{{name: x, type: f32, size: 1{fill}}}, {output}]"
        kb.write("s.yaml", f"file: k.c\nparams: {{N: 1}}\nkernel: {{name: k, args: {args}}}\n")
        kb("run", "s.yaml", "--repeat", 1)
    assert "fill differs: x = 0 -> random" in kb("diff", 1, 2).stdout


def test_runs_may_differ_in_the_variables_of_their_compiler(kb):
    kb.env["CI_DRIFT"] = "0"
    kb.write("b.yaml", SPEC)
    kb.write("b.c", SOURCE % ("A", "TIME"))
    for time in (1, 2):
        kb("run", "b.yaml", "--repeat", 1, env={"CFLAGS": f"-DTIME={time}"})
    assert [row["ratio"] for row in kb.rows("diff", 1, 2, "--rerun", "--repeat", 2)] == [2] * 3
