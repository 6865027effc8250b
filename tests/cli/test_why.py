"""kbench why."""

import csv
import itertools
import json
import random

import pytest
from scripted import record

SIZES = {"BM": [16, 32, 64, 128], "BN": [16, 32, 64, 128], "BK": [8, 12, 16, 32], "U": [1, 2, 3, 4]}
MESH = [dict(zip(SIZES, values, strict=True)) for values in itertools.product(*SIZES.values())]


def why(kb, *args):
    return json.loads(kb("why", *args, "--format", "json").stdout)


def explain(kb, fault, status="run-failed"):
    """`fault` returns a point's error, if it has one."""
    lines = ["BM,BN,BK,U,time_ms,status,error"]
    for point in MESH:
        error = fault(point)
        outcome = f",{status},{error}" if error else f"{point['BM'] * point['U'] ** 0.5},ok,"
        lines.append(",".join([*map(str, point.values()), outcome]))
    kb.write("r.csv", "\n".join(lines) + "\n")
    return why(kb, "r.csv", "--tune", "BM,BN,BK,U")


def test_two_planted_rules_are_recovered(kb):
    def fault(p):
        if p["BM"] * p["BN"] > 4096:
            return f"/tmp/b{p['U']}/k.c:{p['BK']}: error: {p['BM'] * p['BN']} threads"
        return p["BK"] % p["U"] and f"cannot unroll {p['BK']} by {p['U']}"

    assert {group["cause"]: group["rule"] for group in explain(kb, fault)["failures"]} == {
        "N threads": "BM * BN > 4096",
        "cannot unroll N by N": "BK % U != 0",
    }


@pytest.mark.parametrize(
    "rule", ["(BM + BN) * BK > 2048", "BM > 32 and U == 3", "BM == BN", "BM < 32 or U > 3"]
)
def test_each_form_is_found(kb, rule):
    (group,) = explain(kb, lambda point: eval(rule, {}, point) and "no")["failures"]
    assert sorted(group["rule"].split()) == sorted(rule.split())
    assert (group["matched_failures"], group["matched_successes"]) == (group["count"], 0)


@pytest.mark.parametrize("share", [0.01, 0.05, 0.4])
def test_chance_has_no_rule(kb, share):
    chance = random.Random(1)
    (group,) = explain(kb, lambda _: chance.random() < share and "flaky")["failures"]
    assert group["rule"] is None
    assert "no rule fits" in kb("why", "r.csv").stdout


def test_wrong_answers_are_never_pruned(kb):
    (group,) = explain(kb, lambda point: point["U"] == 3 and "differs", "wrong")["failures"]
    assert (group["rule"], group["keep"]) == ("U == 3", None)
    assert "rules:" not in kb("why", "r.csv").stdout


def test_shares_and_best_times(kb):
    answer = explain(kb, lambda _: None)
    expected = {"BM": 0.899, "U": 0.101, "BN": 0, "BK": 0}
    assert answer["importance"] == pytest.approx(expected, abs=1e-3)
    best = [(v["value"], v["best_ms"]) for v in answer["values"] if v["parameter"] == "BM"]
    assert best == [(size, size) for size in SIZES["BM"]]


def test_the_command_reproduces_and_the_line_prunes(kb):
    times = {(m, x): "fail" if x > 2 else m * x for m in (1, 100) for x in (1, 2, 4, 8)}
    record(kb, times)
    answer = why(kb)
    assert answer["importance"] == pytest.approx({"X": 1})
    (group,) = answer["failures"]
    assert "too large" in kb.run("sh", "-c", group["reproduce"], status=1).stderr
    assert json.dumps(group["keep"]) in kb("why").stdout
    record(kb, times, rules=[group["keep"]])
    assert [row["status"] for row in kb.rows("show")] == ["ok"] * 4


def test_a_filter_chooses_failures_but_a_rule_spares_every_success(kb):
    explain(kb, lambda point: point["BM"] > 32 and point["U"] == 3 and "no")
    for term in ("U=3", "status=run-failed"):
        (group,) = why(kb, "r.csv", term)["failures"]
        assert sorted(group["rule"].split(" and ")) == ["BM > 32", "U == 3"]


@pytest.mark.parametrize(
    "place", ["k.c:5:9: error: ", "/a/k.cu(12): error: ", "error: k.cl:1:2: ", "<source>:3:1: "]
)
def test_a_cause_leaves_out_its_place(kb, place):
    (group,) = explain(kb, lambda point: point["U"] == 3 and f"{place}too big")["failures"]
    assert group["cause"] == "too big"


KERNEL = """void f(float *out) {
#if T == 2
#error no build
#endif
    *out = T == 3;
}
"""
KERNEL_SPEC = """file: k.c
params: {T: [1, 2, 3], $batch-size: [1, 2], $mode: "a, b"}
kernel:
  name: f
  args: [{name: out, type: f32, size: 1, role: out}]
  reference: {params: {T: 1}}
"""


def test_the_commands_for_a_kernel_reproduce(kb):
    kb.write("my k/k.c", KERNEL)
    kb("run", kb.write("my k/k.yaml", KERNEL_SPEC), "--repeat", 1, "--tag", "all")
    groups = why(kb)["failures"]
    assert [group["status"] for group in groups] == ["build-failed", "wrong"]
    for group, value in zip(groups, (2, 3), strict=True):
        kb.run("sh", "-c", group["reproduce"], status=1, cwd="/")
        (row,) = kb.rows("show")
        assert (row["status"], row["params"]["T"]) == (group["status"], value)
    assert len(kb.rows("show", "all")) == 6


def test_a_program_is_reproduced_where_it_ran(kb):
    kb.write("b.sh", "#!/bin/sh\ncat message >&2; exit 4\n")
    kb.write("message", "found it")
    kb("run", kb.write("b.yaml", "file: b.sh\nparams: {$T: 1}"), status=1)
    (group,) = why(kb)["failures"]
    assert kb.run("sh", "-c", group["reproduce"], status=4, cwd="/").stderr == "found it"


@pytest.mark.parametrize("name", ["convolution_A100", "pnpoly_RTX3090"])
def test_rules_are_true_of_real_failures(kb, corpus, name):
    path = corpus / "replay" / f"{name}.csv"
    group = why(kb, path)["failures"][0]
    rule = compile(group["rule"], "rule", "eval")
    matched = [
        row["status"]
        for row in csv.DictReader(path.read_text().splitlines())
        if eval(rule, {key: int(cell) for key, cell in row.items() if cell.isdigit()})
    ]
    assert matched.count("runtime_failed") == group["matched_failures"] >= group["count"] / 4
    assert matched.count("ok") == group["matched_successes"]


def test_paths_are_folded_and_divisions_are_not(kb):
    errors = [
        "grid: M//MWG and BM/BN fail in /tmp/a/b and src/k.cu",
        "grid: M//MWG and BM/BN fail in ./c and lib/x/j.h",
    ]
    kb.write(
        "r.csv",
        "A,time_ms,status,error\n0,1,ok,\n"
        + "".join(f"{i + 1},,run-failed,{e}\n" for i, e in enumerate(errors)),
    )
    assert kb("why", "r.csv").stdout.count("M//MWG and BM/BN fail in PATH and PATH") == 1


def table(kb, names, values, time):
    rows = [[*point, time(*point)] for point in itertools.product(*values)]
    lines = [f"{names},time_ms", *(",".join(map(str, row)) for row in rows)]
    return kb.write("t.csv", "\n".join(lines) + "\n")


def test_sensitivity_finds_what_a_share_hides(kb, corpus):
    path = corpus / "replay" / "gemm_RTX3090.csv"
    rows = list(csv.DictReader(path.read_text().splitlines()))
    rows.sort(key=lambda row: float(row["time_ms"]))
    answer = why(kb, path)
    assert answer["importance"]["SB"] < 0.01 and next(iter(answer["sensitivity"])) == "SB"
    for name, ratio in answer["sensitivity"].items():
        other = next(row for row in rows if row[name] != rows[0][name])
        assert ratio == pytest.approx(float(other["time_ms"]) / float(rows[0]["time_ms"]))


def test_ratios_stay_within_problems(kb):
    path = table(
        kb, "M,A,B", [(1, 100), (1, 2), (1, 3)], lambda m, a, b: m * b * a ** (1 + m // 100)
    )
    answer = why(kb, path, "--problem", "M")
    assert answer["sensitivity"] == pytest.approx({"A": 8**0.5, "B": 3})
    assert answer["interactions"] == []
    assert why(kb, path, "--problem", "M", "M=100")["sensitivity"] == pytest.approx(
        {"A": 4, "B": 3}
    )


def test_a_planted_interaction_is_the_only_one(kb):
    times = {(1, 1): 1, (0, 1): 1.3, (1, 0): 2.2, (0, 0): 2}
    path = table(kb, "ro,shmem,U", [(0, 1), (0, 1), (1, 2, 3)], lambda r, s, u: times[r, s] * u)
    answer = why(kb, path, "--tune", "ro,shmem,U")
    (pair,) = answer["interactions"]
    assert pair["text"] == "ro=1 helps only with shmem=1"
    assert (pair["with"], pair["without"]) == pytest.approx((1.3, 2 / 2.2))
    level = next(v for v in answer["values"] if (v["parameter"], v["value"]) == ("shmem", 0))
    assert (level["slowdown"], level["alone"], level["results"]) == pytest.approx((2, 2.2, 6))


@pytest.mark.parametrize("strategy", ["auto", "random"])
def test_a_handful_of_searched_points_gives_no_shares(kb, strategy):
    spec = {
        "run": "echo Time: {A}{B}.{C} ms",
        "measure": "lines",
        "problem": [],
        "search": {"strategy": strategy},
        "params": {f"${name}": [1, 2, 3, 4, 5] for name in "ABC"},
    }
    options = "--budget", 10, "--repeat", 1
    kb("run", kb.write("s.yaml", json.dumps(spec)), *options)
    answer = why(kb)
    assert answer["importance"] == {} and answer["interactions"] == []
    assert min(answer["sensitivity"].values()) >= 1
    assert "%" not in kb("why").stdout and "no shares" in kb("why").stdout


def test_a_rule_from_a_sample_is_exact_on_all_rows(kb):
    lines = ["A,B,time_ms,status,error"]
    for a, b in itertools.product(range(1, 301), range(1, 201)):
        lines.append(f"{a},{b}," + (f",run-failed,needs {a * b} B" if a * b > 20011 else "1,ok,"))
    (group,) = why(kb, kb.write("r.csv", "\n".join(lines) + "\n"), "--tune", "A,B")["failures"]
    assert (group["cause"], group["rule"]) == ("needs N B", "A * B > 20010")
    assert (group["matched_failures"], group["matched_successes"]) == (group["count"], 0)
