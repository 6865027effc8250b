"""The files that `best` exports, each read by what would consume it; and T4."""

import ast
import json
import runpy
import sys
from types import SimpleNamespace

import pytest

ODD = 'a"b\\n??/*/é\'@'
SPLIT = ("--problem", "M,dtype")


@pytest.fixture
def table(kb):
    """BM=16 wins at M=8, and BM=64 at M=512 and M=64. BM=32 is always within 2%."""
    times = {512: (2, 1.02, 1), 8: (1, 1.02, 2), 64: (2, 1.02, 1)}
    odd = ODD.replace('"', '""')
    rows = [
        f'{m},f16,{bm},8,"{odd}",0.5,{time},ok\n'
        for m, row in times.items()
        for bm, time in zip((16, 32, 64), row, strict=True)
    ]
    return kb.write("moe.csv", "M,dtype,BM,num_warps,mode,int,time_ms,status\n" + "".join(rows))


def test_c_header_compiles_and_looks_up(kb, table, need):
    kb("best", table, *SPLIT, "--format", "c-header", "-o", "tuned.h")
    kb.write(
        "use.c",
        """#include <stdio.h>
#include "tuned.h"
#include "tuned.h"
int main(void) {
    const moe_csv_config *c = moe_csv_lookup(8, "f16");
    printf("%lld %g %s %d %lld %lld %d", c->BM, c->int_, c->mode, !moe_csv_lookup(9, "f16"),
           moe_csv_nearest(20, "f16")->BM, moe_csv_nearest(30, "f16")->BM,
           !moe_csv_nearest(8, "f32"));
}
""",
    )
    strict = ("-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror")
    kb.run(need("cc"), *strict, "-DM=8", "use.c", "-o", "use")
    assert kb.run(kb.dir / "use").stdout == f"16 0.5 {ODD} 1 16 64 1"


def test_vllm_has_only_token_counts_in_order(kb, table):
    done = kb("best", table, *SPLIT, "--format", "vllm")
    configs = json.loads(done.stdout)
    assert [(m, c["BM"]) for m, c in configs.items()] == [("8", 16), ("64", 64), ("512", 64)]
    assert configs["8"] == {"BM": 16, "num_warps": 8, "mode": ODD, "int": 0.5}
    assert "nearest M" in done.stderr


@pytest.mark.parametrize(("cover", "tiles"), [((), [16, 64]), (("--cover", 1), [32])])
def test_triton_lists_each_config_once(kb, table, monkeypatch, cover, tiles):
    kb("best", table, *SPLIT, *cover, "--format", "triton", "-o", "tuned.py")
    monkeypatch.setitem(sys.modules, "triton", SimpleNamespace(Config=lambda d, **k: (d, k)))
    module = runpy.run_path(str(kb.dir / "tuned.py"))
    options = {"num_warps": 8, "num_stages": 3, "num_ctas": 1}
    assert module["configs"] == [({"BM": bm, "mode": ODD, "int": 0.5}, options) for bm in tiles]
    assert module["key"] == ["M", "dtype"]


def test_tuning_yaml_runs_as_a_spec(kb):
    kb.write("k.sh", '#!/bin/sh\necho "time: $1 ms"\n')
    kb.write(
        "k.yaml",
        "name: k\nrun: ./k.sh {T}\nmeasure: {from: lines}\nproblem: [M]\n"
        "params: {$M: [1, 2], $T: [5, 3]}\n",
    )
    kb("run", "k.yaml")
    (kb.dir / "k.yaml").unlink()
    kb("best", "--format", "tuning-yaml", "-o", "tuned.yaml")
    kb("run", "tuned.yaml")
    found = [(row["params"], row["time_ms"]) for row in kb.rows("show")]
    assert found == [({"M": 1, "T": 3}, 3), ({"M": 2, "T": 3}, 3)]


KERNEL_SPEC = """file: k.c
params: {T: [1, 2], $M: [4, 8]}
derived: {TWICE: 2 * T}
problem: [M]
bytes: 4 * M
objective: {max: GB/s}
kernel:
  name: f
  args: [{name: m, type: i32, value: M}, {name: out, type: f32, size: M, role: out}]
  options: -DWORD='"a b"'
  include: [inc]
  reference: {params: {T: 3}}
"""


def test_tuning_yaml_of_a_kernel_runs_from_another_folder(kb):
    kb.write("k/inc/k.h", "#define RIGHT (TWICE == 2 * T && sizeof WORD == 4)")
    kb.write("k/k.c", "#include <k.h>\nvoid f(int m, float *y) { while (m--) y[m] = m * RIGHT; }")
    kb("run", kb.write("k/k.yaml", KERNEL_SPEC), "--repeat", 1)
    winners = [row["params"] for row in kb.rows("best")]
    kb("best", "--format", "tuning-yaml", "-o", "tuned.yaml")
    again = json.loads(kb("run", "tuned.yaml", "--repeat", 1, "--format", "json").stdout)
    assert [(r["params"], r["verified"]) for r in again["results"]] == [(w, True) for w in winners]
    assert (again["run"]["objective"], again["run"]["maximise"]) == ("GB/s", True)


def test_a_template_may_use_single_quotes(kb, table):
    kb.write("t", "'[@mode]', [@M]")
    line = kb("best", table, *SPLIT, "--template", "t").stdout.splitlines()[0]
    assert ast.literal_eval(line) == (ODD, 8)


def test_template_is_filled_for_each_problem(kb, table):
    kb.write("t", b'\xef\xbb\xbf[[@M], [@BM], "[@mode]"]\r\n')
    lines = kb("best", table, *SPLIT, "--template", "t").stdout.splitlines()
    assert [json.loads(line) for line in lines] == [[8, 16, ODD], [64, 64, ODD], [512, 64, ODD]]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (("--format", "c-header"), "guessed split: say --problem M,N"),
        (("--tune", "BM", "--format", "vllm"), "lacks N"),
        (("--tune", "BM", "--template", "short"), "short lacks N"),
        (("--tune", "BM", "--template", "typo"), "typo:2: no parameter is named bm (did you mean"),
    ],
)
def test_a_refused_export_leaves_the_old_file(kb, args, message):
    kb.write("r.csv", "M,N,BM,time_ms\n1,1,8,1\n1,2,8,1\n1,2,16,2\n")
    kb.write("short", "[@M] [@BM]")
    kb.write("typo", "[@M] [@N]\n[@bm]")
    old = kb.write("out", "old")
    assert message in kb("best", "r.csv", *args, "-o", "out", status=2).stderr
    assert old.read_text() == "old"


def test_t4_reads_back(kb):
    failures = ["build-failed", "run-failed", "timeout", "wrong", "skipped"]
    rows = "".join(f"{i},,{status},\n" for i, status in enumerate(failures))
    kb.write("r.csv", "BM,time_ms,status,samples_ms\n9,2,ok,1 2 3\n" + rows)
    kb("show", "r.csv", "--format", "t4", "-o", "t4.json")
    before, after = (
        [(r["params"], r["status"], r["time_ms"], r["samples_ms"]) for r in kb.rows("show", name)]
        for name in ("r.csv", "t4.json")
    )
    assert after == before
    assert len(after) == 6
