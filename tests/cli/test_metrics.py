"""A spec's own `metrics`."""

import pytest

SPEC = """
file: b.sh
params: {$T: [1, 2, 4], $M: 8}
problem: [M]
flops: 2 * M
"""
SCRIPT = 't=${1#*=}; printf "name,met (ms),watts\\nb,$t,$((64 / t / t))\\n" >"$4"\n'


@pytest.fixture(autouse=True)
def script(kb):
    kb.write("b.sh", SCRIPT)


def test_a_metric_is_derived_and_may_be_the_objective(kb):
    metrics = "metrics: {joules: watts * time / 1000, per_joule: flops / joules / M}\n"
    kb.write("s.yaml", SPEC + metrics + "objective: {max: per_joule}\n")
    rows = kb.rows("run", "s.yaml")
    assert [row["params"]["T"] for row in rows] == [4, 2, 1]
    assert rows[0]["metrics"]["joules"] == pytest.approx(0.016)
    assert rows[0]["metrics"]["per_joule"] == pytest.approx(125)
    assert [row["params"]["T"] for row in kb.rows("show", "joules>0.05")] == [1]
    kb("mesh", "s.yaml", "--format=yaml", "-o", "again.yaml")
    assert kb.rows("run", "again.yaml")[0]["metrics"] == rows[0]["metrics"]


def test_a_result_lacks_a_metric_that_has_no_value_there(kb):
    kb.write("s.yaml", SPEC + "metrics: {inverse: 1 / (T - 2)}\n")
    assert [row["metrics"].get("inverse") for row in kb.rows("run", "s.yaml")] == [-1, None, 0.5]


@pytest.mark.parametrize(
    "formula, cause", [("wats / time", "did you mean watts"), ("M / 0", "zero"), ("bytes", "bytes")]
)
def test_a_run_says_why_no_result_has_a_metric(kb, formula, cause):
    kb.write("s.yaml", SPEC + f"metrics: {{x: {formula}}}\n")
    assert cause in kb("run", "s.yaml").stderr.split("s.yaml:6: metrics: no result has x: ")[1]


@pytest.mark.parametrize(
    "metrics, cause", [("{a: b, b: time}", "above it"), ("{time: M}", "its own"), ("[x]", "a map")]
)
def test_bad_metrics_are_refused(kb, metrics, cause):
    kb.write("s.yaml", SPEC + f"metrics: {metrics}\n")
    assert cause in kb("run", "s.yaml", status=2).stderr
