"""kbench trend, and runs that are named by their commits."""

import csv
import json
from xml.etree import ElementTree

import pytest
from repository import Repository


def test_a_trend_follows_the_commits_and_says_what_changed(kb):
    repo = Repository(kb)
    commits = [repo.start()] + [repo.step(time) for time in (101, 100, 150, 151, 150)]
    for index in (5, 0, 1, 4, 3, 2):
        repo.git("checkout", commits[index])
        kb("run", "b.yaml", env={"THREADS": "<2>" if index >= 3 else None})
    kb("diff", 1, 2, "--rerun", "--repeat", 1, status=None)

    rows = kb.rows("trend", "b", "N=2")
    assert [row["commit"] for row in rows] == [commit[:7] for commit in commits]
    assert [row["time_ms"] for row in rows] == [200, 202, 200, 300, 302, 300]
    assert [row["change"] for row in rows] == [False] * 3 + [True] + [False] * 2
    assert rows[3]["ratio"] == pytest.approx(1.5)
    assert rows[3]["changed"] == ["script: times.sh", "variable: THREADS"]
    assert (rows[3]["subject"], rows[3]["date"]) == ("take 150", "2025-03-14T12:00:00Z")
    assert json.loads(kb("trend", "N=2", "--format", "json").stdout) == rows
    table = list(csv.DictReader(kb("trend", "--format", "csv").stdout.splitlines()))
    assert [row["N"] for row in table if row["change"] == "true"] == ["1", "2"]
    assert "+50% slower (script: times.sh" in kb("trend").stdout
    assert not any(row["change"] for row in kb.rows("trend", "--threshold", "60%"))

    kb("trend", "-o", "trend.svg")
    texts = list(ElementTree.parse(kb.dir / "trend.svg").getroot().itertext())
    assert sum(text.startswith(f"1: +50% slower at {commits[3][:7]}") for text in texts) == 2


def test_without_git_it_follows_each_problems_winner_by_the_objective(kb):
    kb.write("b.sh", '#!/bin/sh\necho "Time: $(($1 * ($2 == FAST ? 1 : 9) * FAST)) ms"\n')
    spec = "name: a b\nfile: b.sh\nrun: '{file} {M} {T}'\nmeasure: lines\nproblem: [M]\n"
    spec += "flops: M*1e6\n"
    kb.write("b.yaml", spec + "objective: {max: GFLOP/s}\nparams: {$M: [1, 2], $T: [1, 2]}")
    kb.env["GIT_CEILING_DIRECTORIES"] = kb.dir.parent
    for fast in (2, 2, 1, 1):
        kb("run", "b.yaml", "--repeat", 1, env={"FAST": fast})
    rows = kb.rows("trend", "a b", "M=2")
    assert [(row["params"]["T"], row["value"]) for row in rows] == [(2, 0.5)] * 2 + [(1, 1)] * 2
    assert rows[2]["ratio"] == 0.5 and "winner: T=2 -> T=1" in rows[2]["changed"]
    assert "no run is named other" in kb("trend", "other", status=2).stderr
    assert "Q" in kb("trend", "Q=1", status=2).stderr


def test_measuring_a_slow_config_again_is_no_regression(kb):
    kb.write("b.sh", '#!/bin/sh\necho "Time: $(($1 * SCALE)) ms"\n')
    spec = "name: b\nfile: b.sh\nrun: '{file} {T}'\nmeasure: lines\n"
    kb.write("b.yaml", spec + "params: {T: [1, 2, 3]}")
    for terms, scale in [("T>0", 1), ("T>0", 1), ("T=3", 1), ("T>1", 1), ("T<3", 4)]:
        kb("run", "b.yaml", "--tune=T", "--repeat", 1, "--filter", terms, env={"SCALE": scale})
    assert [(row["run"], row["time_ms"]) for row in kb.rows("trend")] == [(1, 1), (2, 1), (5, 4)]


def test_a_hash_names_the_newest_run_of_its_commit(kb):
    repo = Repository(kb)
    first = repo.start()
    kb("run", "b.yaml")
    kb("run", "b.yaml")
    repo.write({"times.sh": "TIME=7"})
    kb("run", "b.yaml")
    second = repo.step(200)
    kb("run", "b.yaml")
    kb("diff", "--against", first, "b.yaml", "--repeat", 1)

    def compared(*names):
        found = json.loads(kb("diff", *names, "--format", "json").stdout)
        return found["base_run"], found["new_run"]

    assert compared(first, second[:7]) == (2, 4)
    assert compared(first[:9] + "+", "last") == (3, 4)
    assert "such a commit" in kb("show", "abcdef012", status=2).stderr
