"""kbench retune. The benchmark prints its time, so no verdict depends on the machine."""

import json
import shutil
import signal

import pytest

SOURCE = r"""
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include "cost.h"
int main(int argc, char **argv)
{
    int m = atoi(argv[argc - 1]);
#ifdef WAITS
    fclose(fopen(getenv("CI_STARTED"), "w"));
    pause();
#endif
    printf("Time: %g ms\n", (double)(COST));
    return 0;
}
"""
SPEC = """
name: tiles
file: tiles.c
run: "{bin} {M}"
measure: lines
problem: [M]
params:
- {$M: [1, 2], BM: [1, 2, 3]}
"""


def save(kb, cost, more=""):
    """Saves the header as many editors do, by renaming a new file over it."""
    kb.write("cost.h.new", f"#define COST {cost}\n{more}\n").replace(kb.dir / "cost.h")


@pytest.fixture
def tuned(kb):
    kb.env["CI_STARTED"] = str(kb.dir / "started")
    kb.write("tiles.c", SOURCE)
    save(kb, "m * BM")
    kb("run", kb.write("tiles.yaml", SPEC), "--repeat", 2, "--tag", "main")


def retune(kb, *args, **options):
    done = kb("retune", *args, "--format", "json", **options)
    return json.loads(done.stdout), done.stderr


def verdicts(report):
    return {(r["params"]["M"], r["params"]["BM"]): r["verdict"] for r in report["results"]}


def read_until(stream, text):
    lines = []
    for line in stream:
        lines.append(line)
        if text in line:
            return "".join(lines)
    raise AssertionError(f"no {text!r} in {lines}")


@pytest.mark.usefixtures("tuned")
def test_the_best_configs_are_judged_in_pairs_and_become_last(kb):
    save(kb, "BM == 1 ? 3 * m : m * BM")
    report, notes = retune(kb, "--top", 2)
    assert report["paired"]
    assert verdicts(report) == {(1, 1): "slower", (1, 2): "same", (2, 1): "slower", (2, 2): "same"}
    assert "M=1 BM=2 now wins, in place of M=1 BM=1" in notes
    assert [row["time_ms"] for row in kb.rows("show", "last")] == [2, 3, 4, 6]
    assert len(kb.rows("show", "main")) == 6
    assert len(kb.rows("runs")) == 2


@pytest.mark.usefixtures("tuned")
def test_check_fails_only_for_what_is_worse(kb):
    kb("retune", "--top", 1, "--check")
    save(kb, "2 * m * BM")
    assert "the check failed" in kb("retune", "--check", status=3).stderr
    assert list(verdicts(retune(kb, "main", "M=2", "--top", 1)[0])) == [(2, 1)]


@pytest.mark.usefixtures("tuned")
def test_a_broken_edit_does_not_cost_the_configs(kb):
    save(kb, "m *")
    assert set(verdicts(retune(kb, "--top", 1)[0]).values()) == {"broke"}
    save(kb, "0.5 * m * BM")
    report, notes = retune(kb, "--top", 1)
    assert "so the configs are those of run 1" in notes
    assert report["overall"]["ratio"] == pytest.approx(0.5)


@pytest.mark.usefixtures("tuned")
def test_a_tried_winner_counts_and_todays_rules_hold(kb):
    kb("try", "BM=0.5", "--filter", "M=1")
    kb.write("tiles.yaml", SPEC + 'rules: ["M < 2"]\n')
    report, notes = retune(kb, "--top", 1)
    assert verdicts(report) == {(1, 0.5): "same", (2, 1): "removed"}
    assert "breaks the rule M < 2" in notes


@pytest.mark.usefixtures("tuned")
def test_the_new_run_has_the_baseline(kb):
    kb.write("tiles.yaml", SPEC + "baseline: {params: {BM: 3}}\n")
    assert len(verdicts(retune(kb, "--top", 1)[0])) == 2
    assert [row["metrics"]["speedup"] for row in kb.rows("show", "BM=1")] == [3, 3]


@pytest.mark.usefixtures("tuned")
def test_without_the_old_builds_the_stored_samples_decide(kb):
    shutil.rmtree(kb.env["XDG_CACHE_HOME"])
    save(kb, "0.5 * m * BM")
    report, notes = retune(kb, "--top", 1)
    assert "the stored samples decide" in notes
    assert not report["paired"]
    assert report["overall"]["ratio"] == pytest.approx(0.5)


@pytest.mark.usefixtures("tuned")
def test_the_spec_may_gain_and_lose_parameters(kb):
    def ratios(report):
        assert report["paired"]
        return sorted(row["ratio"] for row in report["results"] if row["verdict"] == "slower")

    spec = SPEC.replace("BM:", "U: [4, 2], BM:")
    kb.write("tiles.yaml", spec + "derived: {W: U + 1}\nbaseline: {params: {BM: 1, U: 2}}")
    save(kb, "m * BM * (W - 1)")
    report, notes = retune(kb, "M=2", "--top", 2)
    assert "U is new, and has its first value, 4" in notes
    assert ratios(report) == pytest.approx([4, 4])

    kb.write("tiles.yaml", SPEC.replace("BM: [1, 2, 3]", "V: [3]"))
    save(kb, "m * V")
    report, notes = retune(kb, 1, "BM>1")
    assert "BM is gone" in notes
    assert ratios(report) == pytest.approx([1.5, 1.5])


@pytest.mark.usefixtures("tuned")
def test_what_cannot_be_retuned_is_refused(kb):
    assert "not both" in kb("retune", "--watch", "--check", status=2).stderr
    assert "no such result" in kb("retune", "M=7", status=2).stderr
    kb.write("tiles.yaml", SPEC.replace("BM:", "$N: 1, BM:").replace("[M]", "[M, N]"))
    assert "problem's parameters have changed (N)" in kb("retune", status=2).stderr
    kb("import", kb.write("few.csv", "BM,time_ms\n1,2\n2,3\n"))
    assert "was imported" in kb("retune", 2, status=2).stderr


@pytest.mark.usefixtures("tuned")
def test_watching_follows_saves_and_a_save_supersedes(kb, wait_until):
    watch = kb.start("retune", "--watch", "--top", 1, "--format", "jsonl")

    def next_ratios():
        return [json.loads(watch.stdout.readline())["ratio"] for _ in range(2)]

    assert next_ratios() == [1, 1]
    read_until(watch.stderr, "Ctrl-C")
    save(kb, "m * BM", "#error unfinished")
    assert "cost.h:2:2: error: #error unfinished" in read_until(watch.stderr, "Ctrl-C")
    assert len(kb.rows("runs")) == 2

    save(kb, "m * BM", "#define WAITS")
    wait_until((kb.dir / "started").exists)
    save(kb, "0.5 * m * BM")
    assert next_ratios() == [0.5, 0.5]
    assert "first verdict: faster, -50%" in read_until(watch.stderr, "Ctrl-C")
    watch.send_signal(signal.SIGINT)
    assert watch.wait() == 0
    assert [run["state"] for run in kb.rows("runs")] == ["done"] * 3


def test_a_kernel_is_checked_again(kb):
    source = "void fill(float *y, int n) { for (int i = 0; i < n; i++) y[i] = %s; }\n"
    kb.write("k.c", source % "i")
    kb.write("plain.c", "void plain(float *y, int n) { while (n--) y[n] = n; }\n")
    spec = {
        "name": "k",
        "file": "k.c",
        "params": [{"U": [1, 2]}],
        "kernel": {
            "name": "fill",
            "reference": {"file": "plain.c", "name": "plain"},
            "args": [
                {"name": "y", "type": "f32", "size": 64, "role": "out"},
                {"name": "n", "type": "i32", "value": 64},
            ],
        },
    }
    kb("run", kb.write("k.yaml", json.dumps(spec)), "--repeat", 2)
    kb.write("k.c", source % "i + (i == 9)")
    assert [row["verdict"] for row in retune(kb)[0]["results"]] == ["broke", "broke"]
    assert {row["status"] for row in kb.rows("show")} == {"wrong"}
