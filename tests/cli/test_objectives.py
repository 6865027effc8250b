"""Constraints, and several objectives."""

import json
import sqlite3
from contextlib import closing

import pytest

# A config takes T ms and uses 64 / T / T + 10 * W joules. T=8 does not report its energy.
SCRIPT = """t=${1#*=} w=${2#*=}; eval "out=\\${$#}"
[ $t = 8 ] || joules=$((64 / t / t + 10 * w))
printf "name,met (ms),energy_j\\nb,$((t + w)),$joules\\n" >"$out"
"""
SMALL = "file: b.sh\nparams: {$T: [1, 2, 4, 8], $W: [0, 1]}\ntune: [T, W]\n"
# Time falls with X and energy rises with it. Both are least at Y=13.
BOWL = """x=${1#*=} y=${2#*=}; off=$(((y - 13) * (y - 13)))
printf "name,met (ms),energy_j\\nb,$((100 - 2 * x + off)),$((10 + x * x + 4 * off))\\n" >"$4"
"""
LARGE = "file: bowl.sh\nparams: {$X: range(40), $Y: range(40)}\ntune: [X, Y]\nrace: false\n"
BOTH = "objective: [time, {min: energy_j}]\n"


@pytest.fixture(autouse=True)
def scripts(kb):
    kb.write("b.sh", SCRIPT)
    kb.write("bowl.sh", BOWL)


def configs(rows):
    return [tuple(row["params"].values()) for row in rows]


@pytest.mark.parametrize("how", [[], ["--race"], ["--budget=8"]])
def test_a_config_that_breaks_a_constraint_never_wins(kb, how):
    kb.write("s.yaml", SMALL + "objective: {min: time, subject_to: ['energy_j <= 15']}\n")
    rows = kb.rows("run", "s.yaml", *how)
    assert configs(row for row in rows if row["rank"]) == [(4, 0), (4, 1)]
    assert all(("infeasible" in row["flags"]) == (not row["rank"]) for row in rows)
    assert rows[0]["stage"] == "finalist"
    assert "subject to energy_j <= 15: 6 infeasible" in kb("show").stdout
    assert kb("best", "--template", kb.write("t", "T is [@T]\n")).stdout.strip() == "T is 4"
    kb("show", "--format=json", "-o", "run.json")
    assert configs(kb.rows("show", "run.json", "--top=1")) == [(4, 0)]


def test_a_constraint_that_cannot_be_tested_is_not_met(kb):
    kb.write("s.yaml", SMALL + "objective: {min: time, subject_to: enrgy_j < 15}\n")
    assert "did you mean energy_j" in kb("run", "s.yaml").stderr
    assert "met the constraints" in kb("best", status=1).stderr


def test_a_search_finds_its_way_to_the_few_feasible_configs(kb):
    kb.write("s.yaml", LARGE + "objective: {min: time, subject_to: ['energy_j <= 40']}\n")
    assert configs(kb.rows("run", "s.yaml", "--budget=60", "--seed=1", "--top=1")) == [(5, 13)]


@pytest.mark.parametrize("how", [[], ["--race"]])
def test_best_prints_the_front(kb, how):
    kb.write("s.yaml", SMALL + BOTH)
    assert all(row["stage"] != "eliminated" for row in kb.rows("run", "s.yaml", *how))
    assert configs(kb.rows("best", "--pareto")) == [(1, 0), (2, 0), (4, 0)]
    assert configs(kb.rows("best", "--pareto", "W=1")) == [(1, 1), (2, 1), (4, 1)]
    assert "energy_j" in kb("best", "--pareto").stdout
    assert kb("plot").stdout == kb("plot", "--scatter", "--x=energy_j").stdout


def test_a_front_keeps_to_directions_and_constraints_through_an_emitted_spec(kb):
    kb.write("s.yaml", SMALL + "objective: [{max: energy_j, subject_to: [T > 1]}, time]\n")
    kb("mesh", "s.yaml", "--format=yaml", "-o", "again.yaml")
    kb("run", "again.yaml")
    assert configs(kb.rows("best", "--pareto")) == [(2, 1), (2, 0)]


def test_a_metric_gives_any_run_a_front(kb):
    kb("run", kb.write("s.yaml", SMALL))
    assert "second objective" in kb("best", "--pareto", status=2).stderr
    assert configs(kb.rows("best", "--pareto", "--metric=energy_j")) == [(4, 0), (2, 0), (1, 0)]


def test_a_search_spreads_along_the_front_and_resumes_on_its_path(kb):
    kb.write("s.yaml", LARGE + BOTH)
    options = ["s.yaml", "--seed=1", "--cold"]
    kb("run", *options, "--budget=50")
    front = configs(kb.rows("best", "--pareto"))
    assert (0, 13) in front and (39, 13) in front and sum(y == 13 for _, y in front) >= 8
    kb("run", *options, "--budget=25")
    kb("resume", "--budget=50")
    with closing(sqlite3.connect(kb.db)) as db:
        query = "SELECT point_key, cost, further FROM proposals WHERE run = ? ORDER BY position"
        whole, resumed = (db.execute(query, [run]).fetchall() for run in (1, 2))
    assert whole == resumed and all(len(json.loads(row[2])) == 1 for row in whole)


@pytest.mark.parametrize(
    "objective, cause",
    [
        ("[]", "1 to 4"),
        ("{min: time, subject_to: speedup > 1}\nbaseline: {params: {T: 1}}", "no constraint"),
        ("[time, {min: time_ms}]", "time comes twice"),
        ("[time, energy_j]", "which way"),
        ("{subject_to: [T > 1]}", "{min: METRIC}"),
        ("{min: time, subject_to: ['T <']}", "s.yaml:4"),
    ],
)
def test_a_bad_objective_is_refused(kb, objective, cause):
    kb.write("s.yaml", SMALL + f"objective: {objective}\n")
    assert cause in kb("run", "s.yaml", status=2).stderr
