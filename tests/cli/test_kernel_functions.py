"""`inputs`, `reference` and `check` as Python functions, for kernels that are compiled."""

import shutil
import sys
import textwrap

import pytest
from harness import SOURCE_DIR

AXPY = """
    void axpy(int n, float a, const float *x, float *y, float *total) {
        *total = 0;
        for (int i = 0; i < n - (V == 1); i++)
            *total += y[i] += a * x[i];
        *total += V == 2;
    }
"""
AXPY_ARGS = """[{name: n, type: i32, value: N}, {name: a, type: f32, value: 0.5},
    {name: x, type: f32}, {name: y, type: f32, role: inout},
    {name: total, type: f32, size: 1, role: out}]"""
INPUTS = """
    import numpy as np
    def make(N):
        return {"x": np.random.randn(N), "y": np.random.randn(N)}
"""
BOTH = "inputs: {file: p.py, name: make}, reference: {file: p.py, name: answer}"


def write(kb, functions, keys=BOTH, source=AXPY, name="axpy", args=AXPY_ARGS, values="[0, 1, 2]"):
    kb.env.setdefault("PYTHON", sys.executable)
    kb.write("k.c", source)
    kb.write("p.py", "".join(map(textwrap.dedent, functions)))
    kb.write(
        "s.yaml",
        f"file: k.c\nparams: {{V: {values}, $N: 100}}\nproblem: [N]\n"
        f"kernel: {{name: {name}, {keys}, args: {args}}}",
    )


def tune(kb, *functions, **spec):
    write(kb, functions, **spec)
    return {row["params"]["V"]: row for row in kb.rows("run", "s.yaml", status=None)}


def statuses(rows):
    return [rows[value]["status"] for value in sorted(rows)]


@pytest.mark.parametrize(
    "answer",
    [
        "def answer(a, x, y): return {'total': (y + a * x).sum(), 'y': y + a * x}",
        "def answer(a, x, y, N): return y + a * x, float((y + a * x)[:N].sum())",
        "def answer(a, x, y, total, **_):\n y += a * x\n total[0] = y.sum()\n x[:] = 0",
    ],
)
def test_a_reference_returns_its_outputs_or_writes_them(kb, answer):
    rows = tune(kb, INPUTS, answer)
    assert statuses(rows) == ["ok", "wrong", "wrong"]
    assert rows[0]["verified"] and rows[2]["error"].startswith("total[0] is")


def test_a_check_replaces_the_tolerance(kb):
    functions = """
        def answer(a, x, y): return y + a * x, 0
        def close(got, want, x, N):
            assert len(x) == N
            if got["total"][0] != got["total"][0]: return False
            np.testing.assert_allclose(got["y"], want["y"], atol=1e-5)
    """
    rows = tune(kb, INPUTS, functions, keys=BOTH + ", check: {file: p.py, name: close}")
    assert statuses(rows) == ["ok", "wrong", "ok"]
    assert "close raised AssertionError: Not equal to tolerance" in rows[1]["error"]


def test_a_kernel_gets_new_values_from_the_function(kb):
    source = """
        void sum(const double *x, double *total) {
            static double kept;
            if (V == 0 || kept == 0) kept = x[0] + x[1];
            *total = kept;
        }
    """
    functions = """
        import random
        make = lambda: {"x": [random.random(), random.random()]}
        answer = lambda x: sum(x)
    """
    args = "[{name: x, type: f64}, {name: total, type: f64, size: 1, role: out}]"
    rows = tune(kb, functions, source=source, name="sum", args=args, values="[1]")
    assert statuses(rows) == ["wrong"]
    rows = tune(kb, functions, source=source, name="sum", args=args, values="[0]")
    assert statuses(rows) == ["ok"]


def test_inputs_may_follow_a_config(kb):
    source = "void pick(const int *x, int *y) { *y = x[V]; }"
    functions = """
        def make(V): return {"x": [0] * V + [7]}
        def answer(x): return x[-1]
    """
    args = "[{name: x, type: i32}, {name: y, type: i32, size: 1, role: out}]"
    assert statuses(tune(kb, functions, source=source, name="pick", args=args)) == ["ok"] * 3


@pytest.mark.parametrize(
    ("functions", "message"),
    [
        ("def answer(y): return y", "but the outputs are y, total"),
        ("def answer(y): return {'y': y}", "neither returns total nor takes it"),
        ("def answer(y): return {'z': y}", "it returns z, which is no argument"),
        ("def answer(y): return y[1:], 0", "its y has 99 elements, and the argument 100"),
        ("def answer(q): pass", "missing 1 required positional argument: 'q'"),
        ("def answer(): import os; os.abort()", "the reference failed: killed by signal 6"),
        ("answer = make = lambda: {'n': 1, 'a': 1}", "x has no size, and make does not give it"),
        ("answer = make = lambda: {'x': 'one'}", "the input x is a str"),
        ("answer = make = lambda: {'x': 1}", "gives a number for x, but a C function needs"),
        ("answer = make = lambda: 1 / 0", "make failed: ZeroDivisionError"),
    ],
)
def test_faults_of_the_functions_are_named(kb, functions, message):
    write(kb, [INPUTS, functions], values="[0]")
    done = kb("run", "s.yaml", status=1)
    assert message in done.stdout + done.stderr


@pytest.mark.compilers
@pytest.mark.parametrize(("count", "status"), [("len(x)", "ok"), ("2**40", "run-failed")])
def test_a_scalar_may_come_from_the_function(kb, count, status):
    kb.env["PYTHON"] = sys.executable
    kb.write("k.cl", "kernel void last(int n, global int *x, global int *y) { *y = x[n - 1]; }")
    functions = f"x = [3, 4, 5]\nmake = lambda: dict(x=x, n={count})\nanswer = lambda x: x[-1]"
    kb.write("p.py", functions)
    kb.write(
        "s.yaml",
        f"file: k.cl\nparams: {{V: 1}}\nkernel: {{name: last, grid: [1], block: [1], {BOTH}, args: "
        "[{name: n, type: i32}, {name: x, type: i32}, {name: y, type: i32, size: 1, role: out}]}",
    )
    [row] = kb.rows("run", "s.yaml", status=None)
    assert row["status"] == status
    assert row["verified"] or "a value of n that i32 cannot hold" in row["error"]


def test_a_missing_interpreter_is_named(kb):
    kb.env["PYTHON"] = "no-such-python"
    write(kb, [INPUTS])
    assert "cannot find the interpreter no-such-python" in kb("run", "s.yaml", status=2).stderr


NEGATE = """
    #define FLIP(x) ((x) ^ 1 << (8 * sizeof(x) - 1))
    void negate(const unsigned short *a, const unsigned char *b,
                unsigned short *c, unsigned char *d) {
        for (int i = 0; i < 100; i++)
            c[i] = V == 1 ? a[i] : FLIP(a[i]), d[i] = V == 2 ? b[i] : FLIP(b[i]);
    }
"""
NEGATE_SPEC = dict(
    keys="reference: {file: p.py, name: answer}",
    source=NEGATE,
    name="negate",
    args="""[{name: a, type: bf16, size: N}, {name: b, type: f8e4m3, size: N},
        {name: c, type: bf16, size: N, role: out}, {name: d, type: f8e4m3, size: N, role: out}]""",
)


def test_numpy_gets_the_types_that_it_lacks_as_f32(kb):
    answer = "def answer(a, b):\n assert a.dtype == b.dtype == 'float32'\n return -a, -b"
    assert statuses(tune(kb, answer, **NEGATE_SPEC)) == ["ok", "wrong", "wrong"]


@pytest.mark.compilers
def test_a_reference_in_pytorch_gets_tensors(kb, torch):
    """It also holds our rounding to the types that NumPy lacks against PyTorch's."""
    functions = f"""
        import sys, torch
        sys.path.append({str(SOURCE_DIR / "python")!r})
        from kbench._child import arrays
        for dtype in ("bf16", "f8e4m3", "f8e5m2"):
            wide = torch.cat([torch.randn(9999) * 20, torch.arange(-4096, 4096) / 1024])
            layout = arrays.Layout("numpy", dtype, tuple(wide.shape), (0,))
            ours = arrays.load(memoryview(arrays.snapshot(wide.numpy(), layout)), layout)
            assert (ours == wide.to(arrays.torch_type(dtype)).float().numpy()).all()
        def answer(a, b):
            assert a.dtype == torch.bfloat16 and b.dtype == torch.float8_e4m3fn
            return -a, -b.float()
    """
    assert statuses(tune(kb, functions, **NEGATE_SPEC)) == ["ok", "wrong", "wrong"]


@pytest.mark.compilers
@pytest.mark.parametrize(
    ("spec", "kernel", "filters", "right", "wrong"),
    [
        ("spmv/spmv.yaml", "spmv.cl", "PER_ROW=4 BLOCK=64 LANES=4", "step > 0", "step > 1"),
        ("reduction/sum.yaml", "sum.cl", "GROUPS=8 BLOCK=32 RUN=16", "RUN, n)", "RUN, n - 1)"),
    ],
)
def test_the_examples_run_and_check(kb, spec, kernel, filters, right, wrong):
    kb.env["PYTHON"] = sys.executable
    spec = SOURCE_DIR / "examples" / spec
    shutil.copytree(spec.parent, kb.dir, dirs_exist_ok=True)
    command = "run", spec.name, *(f"--filter={term}" for term in filters.split())
    assert [(row["status"], row["verified"]) for row in kb.rows(*command)] == [("ok", True)]
    kb.write(kernel, (spec.parent / kernel).read_text().replace(right, wrong))
    assert [row["status"] for row in kb.rows(*command, status=None)] == ["wrong"]
