"""The C and Python selectors: their rules, their speed on unseen shapes, and what they state."""

import csv
import gzip
import itertools
import json
import math
import random
import statistics
from pathlib import Path

import pytest
from selectors_under_test import STRICT, ask_c, ask_python

GEMM = Path(__file__).parent.parent / "workloads" / "gemm_cpu.csv.gz"
TILES = ("BM", "BN", "BK", "ROWS")
SPEC = "name: k\nfile: k.sh\nmeasure: lines\nrace: false\n"
# Larger values are faster, so only a rule holds a selector back.
SCRIPT = '#!/bin/sh\nfor a; do case $a in --A=*) t=${a#*=}; esac; done; echo "Time: $((99-t)) ms"\n'

RULES = [
    "N % A == 0",
    "(M - 9) // A >= -1 and (5 - N) % -A > -3",
    "M / A == M // A or N / 3 > A",
    "ceil_div(M - 7, A) * A - M < 2 - N % 3",
    "A <= N < 40 * A != M",
    "all(d % A < 3 for d in (M, N) if d > 4)",
    "sum([M, N, A]) % 3 or math.prod([M, A]) & 4",
    "N in (1, 2, 'x', 8, 16, 64) or N not in range(A, M, 3)",
    "('wide' if N > M else 'tall') != ['wide', 'tall'][A % 2] or A == 1",
    "min(M, N / 2, 50) // A >= max([1, N % 3]) - 1",
    "round(N / 2) % A != 1 and round(M / -4) % 2 == A % 2 or M == 16",
    "math.gcd(M, N) >= A or math.lcm(N, A) < 30 or math.isqrt(M) == A",
    "math.floor(-N / A) + math.ceil(M / 3) != int(-M / 2.5) % 3 and abs(M - N) != A",
    "(N << 2 ^ M >> 1 | ~A) % 3 or -M ** 2 % A or A ** -(N % 2) == 1",
    "math.log2(N) % 1 == 0 or math.sqrt(M) > A or (N * 0.3) // 0.7 % 2 == 0",
    "TILES * A < 3 * N and REST != 1",
    "N % A == 0 or (M > 9 and unknown > 1)",
    "[1, 2, 4][N % 3] >= A or f'{A:02}' == '03' or M is None",
    "any(N % f == 0 for f in range(A, 9)) and not M % A == 2",
]


@pytest.mark.parametrize("seed", range(len(RULES)))
def test_a_selector_never_breaks_a_rule(kb, seed):
    """The judge is `kbench mesh` over the untuned shapes."""
    rng = random.Random(seed)
    rules = [RULES[seed], *rng.sample(RULES, seed % 2)]
    kb.write("k.sh", SCRIPT)
    spec = f"{SPEC}problem: [M, N]\nrules: {json.dumps(rules)}\n"
    spec += "derived: {TILES: 'ceil_div(N, A)', REST: M % (TILES + 1)}\n"
    spec += "params: {$A: [1, 2, 3, 8], $M: @, $N: @}\n"
    ms, ns = (sorted(rng.sample(range(1, 70), 12)) for _ in range(2))
    for name, sizes in ("k", ([16, 48], [8, 64])), ("all", (ms, ns)):
        kb.write(f"{name}.yaml", spec.replace("@", str(sizes[0]), 1).replace("@", str(sizes[1])))
    kb("run", "k.yaml")
    allowed = {(p["M"], p["N"], p["A"]) for p in mesh_points(kb, "all.yaml")}
    shapes = list(itertools.product(ms, ns))
    selected, nearest = ask_c(kb, (), "k", ["A"], shapes)
    assert ask_python(kb, (), "MN", shapes) == selected
    module = {}
    exec((kb.dir / "tuned.py").read_text(), module)
    for shape, *configs in zip(shapes, selected, nearest, strict=True):
        possible = [c for c in module["CONFIGS"] if (*shape, c["A"]) in allowed]
        assert all(c in possible if possible else c is None for c in configs), (shape, configs)
    assert any(selected)
    assert 0 < len(allowed) < 4 * len(shapes)


def mesh_points(kb, spec):
    return [row.get("params", row) for row in kb.rows("mesh", spec)]


def tune(kb, more, widths="[1, 4]"):
    kb.write("k.sh", SCRIPT)
    kb(
        "run",
        kb.write("k.yaml", f"{SPEC}problem: [N]\nparams: {{$A: {widths}, $N: [4, 8]}}\n{more}"),
    )


def test_a_config_that_wins_nowhere_serves_where_the_winner_may_not(kb):
    tune(kb, "rules: [N % A == 0]")
    assert ask_c(kb, (), "k", ["A"], [(7,), (12,)]) == ([{"A": 1}, {"A": 4}],) * 2
    assert ask_python(kb, ("--cover", 1), "N", [(7,), (12,)]) == [None, {"A": 4}]


def test_a_rule_that_cannot_be_translated_confines_a_config_to_its_shapes(kb):
    tune(kb, "rules: [len(str(N)) == 1]")
    assert ask_c(kb, (), "k", ["A"], [(8,), (12,)]) == ([{"A": 4}, None],) * 2
    assert ask_python(kb, (), "N", [(8,), (12,)]) == [{"A": 4}, None]
    assert "cannot be tested at run time: len(str(N)) == 1" in (kb.dir / "tuned.h").read_text()


def test_an_error_in_a_derived_value_rules_a_config_out(kb):
    tune(kb, "derived: {$STEPS: 64 // (N // A), $SAME: 'min(N, 2)', $TWICE: 2 * A}")
    assert ask_python(kb, (), "N", [(3,), (9,)]) == [{"A": 1, "TWICE": 2}, {"A": 4, "TWICE": 8}]


def test_the_limits_of_the_runs_device_hold(kb):
    tune(kb, "rules: [N * A <= device.cores * 32]")
    cores = json.loads(kb("show", "--format", "json").stdout)["run"]["facts"]["device.cores"]
    sizes = [(int(cores) * n,) for n in (8, 9, 33)]
    assert ask_python(kb, (), "N", sizes) == [{"A": 4}, {"A": 1}, None]


LAUNCH = """name: k
file: k.cl
problem: [N]
params: {A: [2, 4], $N: [8, 16]}
kernel:
  name: f
  grid: [N / A - 1]
  block: [N]
  args: [{name: y, type: f32, size: N * N, role: out}]
"""


@pytest.mark.compilers
def test_a_selector_gives_only_what_can_be_launched(kb):
    kb.write("k.cl", "kernel void f(global float *y) { y[get_global_id(0)] = A; }")
    kb("run", kb.write("k.yaml", LAUNCH), "--repeat", 1)
    shapes = [(2,), (4,), (6,), (7,), (1 << 20,)]
    expected = [None, {"A": 2}, {"A": 2}, None, None]
    assert ask_c(kb, (), "k", ["A"], shapes) == (expected, expected)
    assert ask_python(kb, (), "N", shapes) == expected
    assert "unchecked" in (kb.dir / "tuned.py").read_text()


def read_gemm():
    times = {}
    with gzip.open(GEMM, "rt") as file:
        for row in csv.DictReader(file):
            shape = tuple(int(row[name]) for name in "MNK")
            times.setdefault(shape, {})[tuple(int(row[t]) for t in TILES)] = float(row["time_ms"])
    return times


def write_table(kb, times, shapes):
    rows = (",".join(map(str, (*s, *c, t))) for s in shapes for c, t in times[s].items())
    kb.write("g.csv", f"M,N,K,{','.join(TILES)},time_ms\n" + "\n".join(rows))
    return "g.csv", "--problem", "M,N,K"


def slowdowns(times, shapes, configs):
    pairs = zip(shapes, configs, strict=True)
    return [times[s][tuple(c[t] for t in TILES)] / min(times[s].values()) for s, c in pairs]


def test_the_selector_beats_the_nearest_shape_on_a_real_kernel(kb):
    times = read_gemm()
    shapes = random.Random(1).sample(sorted(times), len(times))
    args, unseen = write_table(kb, times, shapes[:20]), shapes[20:]
    selected, nearest = ask_c(kb, args, "g_csv", TILES, unseen)
    assert ask_python(kb, args, "MNK", unseen) == selected
    ours, theirs = (
        statistics.geometric_mean(slowdowns(times, unseen, c)) for c in (selected, nearest)
    )
    assert ours - 1 < (theirs - 1) / 3
    assert slowdowns(times, shapes[:20], ask_python(kb, args, "MNK", shapes[:20])) == [1] * 20
    assert len((kb.dir / "tuned.h").read_text().splitlines()) < 300


@pytest.mark.parametrize("goal", [(), ("--cover", 2)])
def test_the_stated_loss_is_that_of_exports_without_each_shape(kb, goal):
    times = read_gemm()
    shapes = sorted(random.Random(2).sample(sorted(times), 8))
    configs = []
    for shape in shapes:
        args = write_table(kb, times, [other for other in shapes if other != shape])
        configs += ask_python(kb, (*args, *goal), "MNK", [shape])
    found = slowdowns(times, shapes, configs)
    best = json.loads(kb("best", *write_table(kb, times, shapes), *goal, "--format", "json").stdout)
    assert best["unseen_slowdown"]["mean"] == pytest.approx(statistics.geometric_mean(found))
    assert best["unseen_slowdown"]["worst"] == pytest.approx(max(found))
    assert tuple(best["tune_next"].values()) not in shapes


@pytest.mark.parametrize(
    ("form", "slowdowns"),
    [("vllm", [2, 3, 4]), ("tuning-yaml", [2, 5]), ("triton", [2, 3, 1.5])],
)
def test_each_export_states_the_loss_under_its_readers_rule(kb, form, slowdowns):
    times = {1: (1, 2, 9), 8: (3, 1, 5), 32: (1.5, 4, 1)}
    rows = "".join(f"{m},{t},{ms}\n" for m in times for t, ms in enumerate(times[m]))
    kb.write("r.csv", "M,T,time_ms\n" + rows)
    done = kb("best", "r.csv", "--problem", "M", "--format", form)
    mean = math.prod(slowdowns) ** (1 / len(slowdowns))
    text = done.stderr if form == "vllm" else done.stdout
    assert f"mean {mean:.3f}x, worst {max(slowdowns):.3f}x" in text
    assert "Tune next: M=16" in text or "Tune next: M=3" in text


def test_a_config_that_was_not_measured_is_not_judged(kb):
    kb.write("r.csv", "M,T,time_ms\n1,1,1\n64,2,1\n")
    best = json.loads(kb("best", "r.csv", "--problem", "M", "--format", "json").stdout)
    assert (best["unseen_slowdown"]["mean"], best["unseen_slowdown"]["unmeasured"]) == (None, 2)
    assert best["tune_next"] == {"M": 8}


def test_text_must_match_and_stays_text(kb):
    odd = 'a*/"\n#??/'
    cell = odd.replace('"', '""')
    rows = [
        f'{m},"{d}",{t},{1 + (t != w)}'
        for d, w in ((cell, 1), ("f8", 2))
        for m in (1, 9)
        for t in (1, 2)
    ]
    kb.write("r.csv", "M,dtype,T,time_ms\n" + "\n".join(rows))
    args = "r.csv", "--problem", "M,dtype"
    shapes = [(5, odd), (5, "f8"), (5, "f4")]
    assert ask_python(kb, args, ("M", "dtype"), shapes) == [{"T": 1}, {"T": 2}, None]
    kb("best", *args, "--format", "c-header", "-o", "tuned.h")
    kb.write("u.c", '#include "tuned.h"\nint main(void) { return (int)r_csv_select(5, "f8")->T; }')
    kb.run("cc", "-std=c99", *STRICT, "u.c", "-o", "u")
    kb.run(kb.dir / "u", status=2)


def test_two_headers_compile_as_cpp_beside_the_kernels_macros(kb, need):
    tune(kb, "rules: [N % A == 0]")
    kb("best", "--format", "c-header", "-o", "a.h")
    kb.write("b.h", (kb.dir / "a.h").read_text().replace("k_", "j_").replace("TUNED_k", "TUNED_j"))
    kb.write("u.cpp", '#include "a.h"\n#include "b.h"\nint main() { return A + !j_select(N); }')
    kb.run(need("c++"), *STRICT, "-DA=5", "-DN=7", "u.cpp", "-o", "u")
    kb.run(kb.dir / "u", status=5)


def test_weights_steer_the_selector(kb):
    def pick(weights):
        rows = (f"{m},{w},{t},{1 + (t != m % 3) / 1000}" for m, w in weights for t in (1, 2))
        kb.write("r.csv", "M,weight,T,time_ms\n" + "\n".join(rows))
        return ask_python(kb, ("r.csv", "--problem", "M"), "M", [(1000,)])[0]

    assert pick([(10, 99), (11, 1), (13, 1), (14, 1)]) == {"T": 1}
    assert pick([(10, 1), (11, 99), (13, 1), (14, 1)]) == {"T": 2}


def test_a_derived_text_or_list_with_an_error_rules_a_config_out(kb):
    derived = {"WORD": "['a', 'b', 'c'][N // 4]", "FIRST": "'x' if N > 4 else ['y'][A // (N + 1)]"}
    tune(kb, f"derived: {json.dumps(derived)}")
    expected = [{"A": 1}, {"A": 4}, None]
    assert ask_c(kb, (), "k", ["A"], [(3,), (11,), (12,)]) == (expected, expected)
    assert ask_python(kb, (), "N", [(3,), (11,), (12,)]) == expected


def test_a_constraint_that_needs_no_measurement_holds_on_every_shape(kb):
    objective = "objective: {min: time, subject_to: [shared <= 64, time < 1000]}"
    tune(kb, f"bytes: N * A\nmetrics: {{shared: 2 * bytes, unread: 1 / (N - 7)}}\n{objective}")
    expected = [{"A": 4}, {"A": 1}, None]
    assert ask_c(kb, (), "k", ["A"], [(7,), (9,), (33,)]) == (expected, expected)
    assert ask_python(kb, (), "N", [(7,), (9,), (33,)]) == expected


def test_an_infeasible_config_counts_as_failing(kb):
    kb.write("k.sh", SCRIPT + 'case "$*" in *A=4*N=8*) echo "mem: 9";; *) echo "mem: 1"; esac\n')
    more = "objective: {min: time, subject_to: [mem < 5]}"
    kb("run", kb.write("k.yaml", f"{SPEC}problem: [N]\nparams: {{$A: [1, 4], $N: [4, 8]}}\n{more}"))
    unseen = json.loads(kb("best", "--format", "json").stdout)["unseen_slowdown"]
    assert (unseen["failed"], unseen["unmeasured"]) == (1, 0)


def test_a_shape_for_which_no_config_worked_gets_none(kb):
    kb.write("r.csv", "M,T,time_ms,status\n4,1,1,ok\n8,1,,wrong\n16,1,1,ok\n")
    args = "r.csv", "--problem", "M"
    expected = [{"T": 1}, None, {"T": 1}]
    assert ask_c(kb, args, "r_csv", ["T"], [(7,), (8,), (16,)]) == (expected, expected)
    assert ask_python(kb, args, "M", [(7,), (8,), (16,)]) == expected


PRUNED = """import triton, tuned
@triton.autotune(tuned.configs, tuned.key, tuned.prune_configs_by)
@triton.jit
def kernel(N, A): pass
for kernel.nargs in {"N": 3}, {"N": 4}, {"N": 8}, {"N": 12}, {}:
    print([config.kwargs["A"] for config in kernel.prune_configs({})])
"""


@pytest.mark.compilers
def test_triton_times_no_config_that_breaks_a_rule_or_has_failed(kb, torch):
    kb.write("k.sh", SCRIPT + 'case "$*" in *A=4*N=8*) exit 1; esac\n')
    more = "params: {$A: [1, 4], $N: [4, 8]}\nrules: [N % A == 0]"
    kb("run", kb.write("k.yaml", f"{SPEC}problem: [N]\n{more}"))
    kb("best", "--format", "triton", "-o", "tuned.py")
    out = kb.run("env", "TRITON_INTERPRET=1", kb.env["PYTHON"], kb.write("ask.py", PRUNED)).stdout
    assert out.splitlines() == ["[1]", "[4, 1]", "[1]", "[4, 1]", "[4, 1]"]


def test_a_filter_does_not_hide_that_a_config_fails_on_a_shape(kb):
    kb.write("r.csv", "M,T,time_ms,status\n4,1,1,ok\n8,1,,wrong\n8,2,1,ok\n16,1,1,ok\n")
    args = "r.csv", "M<5", "--problem", "M"
    assert ask_python(kb, args, "M", [(8,), (16,)]) == [None, {"T": 1}]


def test_an_export_is_the_same_once_the_runs_folder_is_gone(kb):
    kb.write("old/k.sh", SCRIPT)
    kb.write("old/own.sh", "#!/bin/sh\n# ---\n# rules: [N % 4 == 0]\n# ...\necho 'Time: 1 ms'\n")
    more = "params: {$A: [1, 3], $N: [4, 12]}\nrules: [N % A == 0]\ncustom: [own.sh]"
    kb.write("old/k.yaml", f"{SPEC}problem: [N]\n{more}")
    kb("run", "k.yaml", cwd=kb.dir / "old")
    expected = [{"A": 1}, {"custom": "own"}]
    assert ask_python(kb, (1,), "N", [(7,), (8,)]) == expected
    (kb.dir / "old").rename(kb.dir / "new")
    kb("best", 1, "--format", "python", "-o", "tuned.py", "--check")
