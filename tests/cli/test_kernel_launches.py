"""Several launches as one, and the arguments that are not plain numbers or arrays."""

import json
import sys

import pytest
from harness import SOURCE_DIR

# Sums X in SPLIT parts, and then adds the parts, a bias and a number from a struct.
IN_C = """\
struct Inner { char a; double b; };
struct Shape { short tag; struct Inner inner; int n, pair[2]; const float *x; };

void split(struct Shape s, float *partial)
{
    for (int p = 0; p < SPLIT; p++) {
        if (BUG != 1)
            partial[p] = 0;
        for (int i = p; i < s.n; i += SPLIT)
            partial[p] += s.x[i];
    }
    if (BUG == 2)
        partial[SPLIT] = 0;
}

void join(const float *partial, const float *bias, struct Shape s, int *count, float *y)
{
    *y = (bias ? *bias : 0) + s.tag + s.inner.a + s.inner.b + s.pair[1] + (*count)++;
    for (int p = 0; p < SPLIT; p++)
        *y += partial[p];
}
"""
ANSWER = """\
#include <stdio.h>
void answer(%s) /* , */
{
    FILE *log = fopen("answers", "a");
    fputc('.', log);
    fclose(log);
    *y = bias ? 1e9 : 3 + 5 + 0.5 + 9;
    for (int i = 0; i < 100; i++)
        *y += x[i];
}
"""
SHAPE = [
    {"type": "i16", "value": 3},
    {"struct": [{"type": "i8", "value": 5}, {"type": "f64", "value": 0.5}]},
    {"type": "i32", "value": "N"},
    {"type": "i32", "value": [8, 9]},
    {"pointer": "x"},
]


def summing(kb, params=(), file="k.c", takes="const float *x, float *bias, float *y", **keys):
    kb.write(file, IN_C)
    kb.write("answer.c", ANSWER % takes)
    kernel = {
        "args": [
            {"name": "x", "type": "f32", "size": "N"},
            {"name": "partial", "type": "f32", "size": "SPLIT", "role": "scratch"},
            {"name": "count", "type": "i32", "size": 1, "role": "scratch", "fill": 0},
            {"name": "bias", "type": "f32", "value": None},
            {"name": "shape", "struct": SHAPE},
            {"name": "y", "type": "f32", "size": 1, "role": "out"},
        ],
        "launches": [
            {"name": "split", "args": ["shape", "partial"]},
            {"name": "join", "args": ["partial", "bias", "shape", "count", "y"]},
        ],
        "reference": {"file": "answer.c", "name": "answer"},
        **keys,
    }
    mesh = {"SPLIT": 3, "BUG": 0, "$N": 100, **dict(params)}
    return kb.write("s.yaml", json.dumps({"file": file, "params": mesh, "kernel": kernel}))


def outcomes(rows):
    return [(row["status"], row["verified"], row["error"]) for row in rows]


RIGHT = ("ok", True, None)


@pytest.mark.parametrize("file", ["k.c", "k.cpp"])
def test_launches_share_scratch_a_struct_and_a_null_pointer(kb, file):
    assert outcomes(kb.rows(summing(kb, file=file))) == [RIGHT]


def test_scratch_is_no_part_of_the_problem(kb):
    kb.rows(summing(kb))
    for_one = (kb.dir / "answers").read_text()
    (kb.dir / "answers").unlink()
    assert outcomes(kb.rows(summing(kb, {"SPLIT": [2, 3, 7]}))) == [RIGHT] * 3
    assert (kb.dir / "answers").read_text() == for_one


def test_scratch_is_poisoned_and_has_margins(kb):
    rows = {row["params"]["BUG"]: row for row in kb.rows(summing(kb, {"BUG": [0, 1, 2]}))}
    assert rows[1]["status"] == "wrong"
    assert "it wrote to partial[3], past the end" in rows[2]["error"]


def test_a_reference_may_take_the_scratch_too(kb):
    takes = "const float *x, float *partial, int *count, float *bias, float *y"
    assert outcomes(kb.rows(summing(kb, takes=takes))) == [RIGHT]


def test_a_reference_that_fits_no_choice_of_arguments_is_refused(kb):
    done = kb(summing(kb, takes="const float *x, float *y"), status=2)
    assert "answer takes 2 arguments, but would get 6" in done.stderr


def test_a_reference_may_name_its_arguments(kb):
    reference = {"file": "answer.c", "name": "answer", "args": ["y", "bias", "x"]}
    spec = summing(kb, takes="float *y, float *bias, const float *x", reference=reference)
    assert outcomes(kb.rows(spec)) == [RIGHT]


def test_a_reference_config_has_scratch_of_its_own_size(kb):
    spec = summing(kb, {"SPLIT": [2]}, reference={"params": {"SPLIT": 50}})
    assert outcomes(kb.rows(spec)) == [RIGHT]


def test_python_gets_a_null_pointer_as_none(kb):
    kb.write("a.py", "def answer(x, bias):\n    assert bias is None\n    return x.sum() + 17.5\n")
    spec = summing(kb, reference={"file": "a.py", "name": "answer"})
    assert outcomes(kb.rows(spec, env={"PYTHON": sys.executable})) == [RIGHT]


def test_an_exported_spec_launches_the_same(kb):
    kb.rows(summing(kb))
    again = kb.write("again.yaml", kb("best", "--problem=N", "--format", "tuning-yaml").stdout)
    assert outcomes(kb.rows(again)) == [RIGHT]


def test_a_sanitizer_that_finds_an_error_fails_the_point(kb):
    script = """#!/bin/sh
[ "$1" = --error-exitcode=1 ] && shift && "$@" || exit 9
case "$*" in *SPLIT-2*) echo "ERROR SUMMARY: 1 error"; exit 1; esac
"""
    kb.write("bin/compute-sanitizer", script)
    env = {"PATH": f"{kb.dir}/bin:{kb.env['PATH']}"}
    rows = kb.rows(summing(kb, {"SPLIT": [2, 3]}), "--profile=compute-sanitizer", env=env)
    failed, right = sorted(rows, key=lambda row: row["params"]["SPLIT"])
    assert outcomes([right]) == [RIGHT]
    assert (failed["status"], failed["rank"]) == ("run-failed", None)
    assert "ERROR SUMMARY" in failed["error"]
    assert "1 error" in next(kb.dir.glob("kbench-output/out_0/*_profile.log")).read_text()


@pytest.mark.compilers
def test_the_split_k_example_is_right(kb):
    filters = [f"--filter={term}" for term in ("M=20", "TS=8", "SPLIT=16")]
    rows = kb.rows(SOURCE_DIR / "examples/splitk/splitk.yaml", *filters)
    assert outcomes(rows) == [RIGHT, RIGHT]
    by_split = {row["params"]["SPLIT"]: row for row in rows}
    speedup = by_split[1]["time_ms"] / by_split[16]["time_ms"]
    assert by_split[16]["metrics"]["speedup"] == pytest.approx(speedup)


IN_OPENCL = """\
typedef struct { char tag; int n; float scale; } Shape;

__kernel void flip(__local float *a, __global const float *x, __local float *b, __global float *t)
{
    int i = get_local_id(0);
    a[i] = x[get_global_id(0)];
    b[i] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    t[get_global_id(0)] = a[i ^ 7] + b[i ^ 3];
}

__kernel void scale(Shape s, __global const float *t, __global const float *bias, __global float *y)
{
    int i = get_global_id(0);
    if (i < s.n)
        y[i] = t[i] * s.scale + (bias ? bias[i] : 0);
}
"""


def test_opencl_takes_local_arguments_anywhere(kb):
    kb.write("k.cl", IN_OPENCL)
    kb.write(
        "r.c",
        "void r(float *x, float *bias, float *y)\n"
        "{ for (int i = 0; i < 64; i++) y[i] = (x[i ^ 7] + 1) / 2; }\n",
    )
    spec = """\
file: k.cl
params: {ROOM: [16, 1000000000]}
kernel:
  args:
  - {name: a, type: f32, size: ROOM, role: local}
  - {name: b, type: f32, size: 16, role: local}
  - {name: x, type: f32, size: 64}
  - {name: t, type: f32, size: 64, role: scratch}
  - {name: bias, value: null}
  - {name: s, struct: [{type: i8, value: 1}, {type: i32, value: 64}, {type: f32, value: 0.5}]}
  - {name: y, type: f32, size: 64, role: out}
  launches:
  - {name: flip, grid: [4], block: [16], args: [a, x, b, t]}
  - {name: scale, grid: [2], block: [32], args: [s, t, bias, y]}
  reference: {file: r.c, name: r}
"""
    rows = {row["params"]["ROOM"]: row for row in kb.rows(kb.write("s.yaml", spec))}
    assert outcomes([rows.pop(16)]) == [RIGHT]
    assert "bytes of local memory are over the device's limit" in rows.popitem()[1]["error"]


X = "{name: x, type: f32, size: 64}"
SHAPED = "name: k, grid: [1], block: [1]"


@pytest.mark.parametrize(
    ("file", "kernel", "message"),
    [
        ("k.c", "name: k, launches: [{name: k}]", "`name` belongs in each launch"),
        ("k.c", "launches: []", "`launches` is empty"),
        ("k.c", f"args: [{X}], launches: [{{name: k, args: [z]}}]", "no argument is named z"),
        ("k.c", f"args: [{X}, {X}], launches: [{{name: k, args: [x]}}]", "2 arguments are named x"),
        ("k.c", "name: k, args: [{name: s, struct: [{pointer: s}]}]", "s is no array"),
        ("k.c", "name: k, args: [{name: s, struct: [{type: i32}]}]", "a field has a `value`"),
        ("k.c", "name: k, args: [{name: s, struct: [{type: i32, value: Q}]}]", "Q"),
        ("k.c", "name: k, args: [{name: t, type: f32, size: 1, role: local}]", "has no local"),
        ("k.c", "name: k, compiler: nvcc", "takes no `compiler`"),
        ("k.py", "launches: [{name: a}, {name: b}]", "makes its own launches"),
        ("k.cl", f"{SHAPED}, cooperative: true", "OpenCL has no cooperative launch"),
        ("k.cl", f"{SHAPED}, args: [{X}, {{name: s, struct: [{{pointer: x}}]}}]", "address"),
        ("k.hip", f"{SHAPED}, cluster: [2]", "HIP has no clusters"),
        (
            "k.cu",
            f"{SHAPED}, args: [{X}, {{name: m, tensor_map: {{of: x, dims: [8, 8], box: [8]}}}}]",
            "a size for each of the `dims`",
        ),
    ],
)
def test_what_cannot_be_launched_is_refused(kb, file, kernel, message):
    kb.write(file, "")
    done = kb("run", kb.write("s.yaml", f"file: {file}\nkernel: {{{kernel}}}\n"), status=2)
    assert message in done.stderr
