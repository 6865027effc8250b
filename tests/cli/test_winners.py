"""A kernel that ranks first or is picked gets the full check. Idle parameters are not tuned."""

import json
import sys

import pytest

# A config takes about W units of time. One with LIES=1 is right only for the inputs that it first
# saw in its buffers, which only the full check shows.
KERNEL = """
#include <string.h>
static void scale(int n, const float *x, float *y) { for (int i = 0; i < n; i++) y[i] = 3 * x[i]; }
void k(int n, const float *x, float *y, char *spare)
{
    static float kept[4096];
    static int kept_for;
    for (volatile int i = 0; i < W * 20000; i++) {}
    if (!LIES || kept_for != n)
        scale(n, x, kept);
    kept_for = n;
    memcpy(y, kept, n * sizeof *y);
}
"""
REFERENCE = "void r(int n, const float *x, float *y, char *spare) { while (n--) y[n] = 3 * x[n]; }"
ARGS = [
    {"name": "n", "type": "i32", "value": "N"},
    {"name": "x", "type": "f32", "size": "N"},
    {"name": "y", "type": "f32", "size": "N", "role": "out"},
    # A smaller problem would give every config all the input sets.
    {"name": "spare", "type": "u8", "size": 33 << 20, "fill": 0},
]


def spec(kb, configs, source=KERNEL, **keys):
    kb.write("k.c", source)
    kb.write("r.c", REFERENCE)
    kernel = {"name": "k", "args": ARGS, "reference": {"file": "r.c", "name": "r"}}
    params = [{"$N": 1000, **config} for config in configs]
    whole = {"file": "k.c", "params": params, "problem": ["N"], "kernel": kernel, **keys}
    return kb.write("s.yaml", json.dumps(whole)).name


def field(kb, **lies):
    """The keyword w10=1 gives a config with W=10 that lies."""
    return spec(kb, [{"W": int(name[1:]), "LIES": lie} for name, lie in lies.items()])


def outcomes(kb):
    return {row["params"]["W"]: (row["status"], row["fully_checked"]) for row in kb.rows("show")}


@pytest.mark.parametrize("args", [[], ["--repeat", 3], ["--budget", 4]])
def test_each_wrong_winner_gives_way_to_the_next(kb, args):
    out = kb("run", field(kb, w0=1, w1=1, w20=0, w200=0), *args).stdout
    found = outcomes(kb)
    assert [found[w] for w in (0, 1, 20)] == [("wrong", None), ("wrong", None), ("ok", True)]
    assert "full check: 1 of 1 winner" in out


def test_when_every_finalist_is_wrong_the_others_get_a_final(kb):
    kb("run", field(kb, w0=1, w1=1, w50=0, w55=0))
    assert [row["stage"] for row in kb.rows("show", "status=ok")] == ["finalist"] * 2


def test_a_reused_winner_keeps_its_check(kb):
    kb("run", field(kb, w1=0, w50=0), "--repeat", 3)
    kb("run", "s.yaml", "--repeat", 3, "--reuse")
    assert outcomes(kb) == {1: ("ok", True), 50: ("ok", False)}


def test_best_checks_what_a_filter_picks_and_records_it(kb):
    kb("run", field(kb, w0=0, w20=1, w200=0), "--repeat", 3)
    before = kb.rows("runs")[0]
    assert outcomes(kb) == {0: ("ok", True), 20: ("ok", False), 200: ("ok", False)}
    kb.write("k.c", KERNEL + "/* The builds are kept, so this does not matter. */")
    out = kb("best", "W>0", "--format", "jsonl")
    assert json.loads(out.stdout)["config"]["W"] == 200
    assert "failed the full check" in out.stderr
    assert outcomes(kb) == {0: ("ok", True), 20: ("wrong", None), 200: ("ok", True)}
    assert kb.rows("runs")[0] == {**before, "ok": 2, "failed": 1}


def test_best_says_when_it_cannot_check(kb):
    kb("run", field(kb, w0=0, w20=0), "--repeat", 3)
    kb.write("r.c", REFERENCE.replace("3", "4"))
    assert "cannot get the full check" in kb("best", "W>0").stderr
    assert outcomes(kb)[20] == ("ok", False)
    assert "full check: 0 of 1" not in kb("show").stdout
    assert "full check: 1 of 2 winners" in kb("show", "--problem", "N,W").stdout


def test_a_kernel_that_cannot_have_written_its_output_is_not_crowned(kb):
    kb.write("k.c", "void k(int n, float *y) { for (int i = 0; WORKS && i < n; i++) y[i] = i; }")
    kernel = {"name": "k", "args": [ARGS[0], ARGS[2]]}
    params = {"WORKS": [0, 1], "$N": 1 << 24}
    kb.write("s.yaml", json.dumps({"file": "k.c", "params": params, "kernel": kernel}))
    kb("run", "s.yaml", "--repeat", 2)
    assert [row["params"]["WORKS"] for row in kb.rows("show", "rank=1")] == [1]


def test_a_parameter_that_changes_nothing_is_named_and_not_exported(kb):
    source = "#undef TILE\n#define TILE 8\n#define LIES 0\n" + KERNEL
    out = kb("run", spec(kb, [{"TILE": [16, 32], "W": [1, 9], "$SPARE": [1, 2]}], source))
    sentence = "TILE, SPARE change no binary and no launch"
    assert sentence in out.stderr
    assert sentence in kb("show").stdout
    header = kb("best", "--format", "c-header").stdout
    assert " W;" in header
    assert "TILE" not in header and "SPARE" not in header
    lines = kb("best", "--format", "tuning-yaml").stdout.splitlines()
    marked = [line.split(":")[0].strip("- $") for line in lines if "not tuned" in line]
    assert marked == ["TILE", "SPARE"]


@pytest.mark.compilers
def test_an_opencl_parameter_that_changes_no_code_is_idle(kb):
    kb.write("k.cl", "kernel void k(global float *y) { y[0] = USED + 0 * SPARE; }\n")
    kb.write(
        "s.yaml",
        "file: k.cl\nparams: {USED: [1, 2], SPARE: [1, 2]}\nproblem: []\nkernel: "
        "{name: k, grid: [1], block: [1], args: [{name: y, type: f32, size: 1, role: out}]}\n",
    )
    out = kb("run", "s.yaml", "--repeat", 1)
    assert "SPARE changes no binary" in out.stderr and "USED, " not in out.stderr


@pytest.mark.parametrize(
    ("head", "value", "exported"),
    [
        ("def k(USED, SPARE):", "USED", ["USED"]),
        ("def k(\n    USED: int,\n) -> object:", "USED", ["USED"]),
        ("def k(USED, SPARE):", "len(f'{USED}{SPARE}')", ["USED", "SPARE"]),
        ("def k(USED, **rest):", "USED + len(rest)", ["USED", "SPARE"]),
        ("def k(USED, SPARE):", "len(locals())", ["USED", "SPARE"]),
        ("@functools.cache\ndef k(USED, SPARE):", "USED", ["USED", "SPARE"]),
    ],
    ids=["unread", "not taken", "read", "kwargs", "locals", "decorated"],
)
def test_a_keyword_that_python_never_reads_is_idle(kb, head, value, exported):
    kb.env["PYTHON"] = sys.executable
    body = f"    n = {value}\n    return lambda: sum(range(n))\n"
    kb.write("k.py", f"import functools\n{head}\n{body}def other(SPARE):\n    return SPARE\n")
    kb.write(
        "s.yaml",
        "file: k.py\nparams: {USED: [1, 2], SPARE: [1, 2]}\nproblem: []\nkernel: {name: k}\n",
    )
    kb("run", "s.yaml", "--repeat", 1)
    header = kb("best", "--format", "c-header").stdout
    assert [name for name in ("USED", "SPARE") if f" {name};" in header] == exported


def test_a_parameter_that_matters_only_sometimes_is_tuned(kb):
    source = "#define LIES 0\n#define W (ON ? STEP : 0)\n" + KERNEL
    out = kb("run", spec(kb, [{"ON": [0, 1], "STEP": [1, 2]}], source), "--repeat", 1)
    assert "no binary" not in out.stderr


@pytest.mark.parametrize("key", ["reference", "tolerance", "grid"])
def test_a_key_of_the_kernel_at_the_top_is_refused(kb, key):
    out = kb("mesh", spec(kb, [{"W": 1}], **{key: {"name": "r"}}), status=2)
    assert f"{key}: belongs within `kernel`" in out.stderr


def test_such_a_key_may_hold_an_anchor(kb):
    kb.write("k.c", "")
    kb.write("s.yaml", "file: k.c\nargs: &all []\nkernel: {name: k, args: *all}\n")
    kb("mesh", "s.yaml")
