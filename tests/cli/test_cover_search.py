"""`run --cover`, which searches for a few configs that serve all problems."""

import csv
import sys

import pytest
from harness import SOURCE_DIR

sys.path.append(str(SOURCE_DIR / "tests/workloads"))
from replayed import Workload

# The small problems want X=3, and the large ones X=12. All want Y=5, and Y=0 fails.
SCRIPT = """m=${1#*=} x=${2#*=} y=${3#*=}; eval "out=\\${$#}"
[ $y != 0 ] || exit 1
x=$((x - (m < 4 ? 3 : 12))) y=$((y - 5))
printf "name,met (ms)\\nb,$((m * (50 + x * x + y * y)))\\n" >"$out"
"""
SPEC = """
file: b.sh
params: {$M: [1, 2, 3, 4, 5, 6], $X: range(16), $Y: range(8)}
problem: [M]
race: false
"""


@pytest.fixture(autouse=True)
def spec(kb):
    kb.write("b.sh", SCRIPT)
    kb.write("s.yaml", SPEC)


def cover(kb, size):
    rows = csv.DictReader(kb("best", f"--cover={size}", "--format=csv").stdout.splitlines())
    return [(int(row["X"]), int(row["Y"])) for row in rows]


def test_the_budget_is_for_all_problems_and_the_run_prints_its_cover(kb):
    out = kb("run", "s.yaml", "--cover=2", "--budget=150", "--seed=1").stdout
    assert len(kb.rows("show")) == 150
    assert cover(kb, 2) == [(3, 5)] * 3 + [(12, 5)] * 3
    assert out == kb("best", "--cover=2").stdout


def test_weights_decide_the_cover(kb):
    kb.write("s.yaml", SPEC + "weight: 1000 if M == 1 else 1\n")
    kb("run", "s.yaml", "--cover=1", "--seed=1")
    assert cover(kb, 1) == [(3, 5)] * 6


def test_it_resumes_with_a_larger_budget_and_measures_nothing_twice(kb):
    before = kb.rows("run", "s.yaml", "--cover=2", "--budget=30", "--seed=1")
    kb("resume", "--budget=90")
    after = [tuple(row["params"].values()) for row in kb.rows("show")]
    assert len(set(after)) == len(after) == 90
    assert {tuple(row["params"].values()) for row in before} < set(after)
    assert len(cover(kb, 2)) == 6


def test_a_vast_mesh_is_searched_within_its_rules_and_constraints(kb):
    spec = SPEC.replace("range(8)", "range(8), $Z: range(1000), $W: range(1000)")
    kb.write("s.yaml", spec + "rules: [X >= M]\nobjective: {min: time, subject_to: [Y < 5]}\n")
    rows = kb.rows("run", "s.yaml", "--cover=1", "--budget=120", "--seed=1")
    assert len(rows) == 120 and all(row["params"]["X"] >= row["params"]["M"] for row in rows)
    [(x, y)] = set(cover(kb, 1))
    assert 6 <= x <= 9 and y in (3, 4)


def test_it_ends_when_the_mesh_is_used_up(kb):
    assert len(kb.rows("run", "s.yaml", "--cover=9", "--filter=X<2", "--filter=Y=1")) == 12


def test_a_dry_run_prints_as_many_commands_as_the_budget(kb):
    out = kb("run", "s.yaml", "--cover=2", "--budget=20", "--dryrun").stdout
    assert len(out.splitlines()) == 20


@pytest.mark.parametrize(
    "option, cause",
    [("--budget=5", "all 6 problems"), ("--search=grid", "auto"), ("--partition=0:2", "every")],
)
def test_what_cannot_give_a_cover_is_refused(kb, option, cause):
    assert cause in kb("run", "s.yaml", "--cover=2", option, status=2).stderr


def test_a_tenth_of_a_recorded_table_gives_nearly_the_exhaustive_cover(kb):
    workload = Workload(kb.dir, kb.build_dir, weighted=True)
    [cells] = workload.search(4, len(workload.cells) // 10, seeds=1)
    assert len(set(cells)) == len(workload.cells) // 10
    assert workload.loss(4, cells) < 1.03 * workload.loss(4, workload.cells)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_least_budget_leaves_a_cover_within_the_rules(kb, seed):
    kb.write("s.yaml", SPEC + "rules: [Y > 0, X == 9 or (X + M) % 3 == 0]\n")
    kb("run", "s.yaml", "--cover=1", "--budget=6", f"--seed={seed}")
    assert [x for x, _ in cover(kb, 1)] == [9] * 6


def test_a_round_ends_with_the_time_budget(kb):
    """The first round is quick, so the second is planned at a pace that it does not keep."""
    kb.write("b.sh", 'echo >>log; [ $(wc -l <log) -le 30 ] || sleep 0.5; echo "Time: 1 ms"\n')
    kb.write("s.yaml", SPEC.replace("[1, 2, 3, 4, 5, 6]", "range(30)") + "measure: lines\n")
    rows = kb.rows("run", "s.yaml", "--cover=2", "--time-budget=2s", "--num-cpu=1")
    assert 30 <= len(rows) < 45
