"""Python kernels: plain, in real JAX, and in a stand-in for PyTorch (tests/standins/pytorch)."""

import os
import sys
import textwrap

import pytest
from harness import SOURCE_DIR

CHECKED = "reference: {name: ref}"


@pytest.fixture
def jax(kb):
    kb.env["PYTHON"] = os.environ.get("KBENCH_JAX_PYTHON") or pytest.skip(
        "KBENCH_JAX_PYTHON is not set"
    )
    kb.env["JAX_PLATFORMS"] = "cpu"


def write(kb, source, values, kernel=CHECKED, sizes="4"):
    kb.env.setdefault("PYTHON", sys.executable)
    kb.env.pop("PYTHONDONTWRITEBYTECODE", None)
    kb.write("src/k.py", textwrap.dedent(source))
    kb.write(
        "s.yaml",
        f"file: src/k.py\nparams: [{{V: {values}, $N: {sizes}}}]\nproblem: [N]\n"
        f"kernel: {{name: make, {kernel}}}",
    )


def tune(kb, source, values, *flags, **spec):
    write(kb, source, values, **spec)
    return {row["params"]["V"]: row for row in kb.rows("run", "s.yaml", *flags, status=None)}


def statuses(rows):
    return {value: row["status"] for value, row in rows.items()}


def test_one_interpreter_and_one_reference_a_problem(kb):
    kb.write("src/notes.py", "def note(text):\n    print(text, file=open('notes', 'a'))")
    source = """
        import random
        from notes import note
        note("import")
        def make(V, N):
            xs = [random.random() for _ in range(N)]
            return lambda: {"sum": sum(xs[::V]), "rest": (xs, [[1, 2], [3]], "text")}
        def ref(N):
            note(N)
            return make(1, N)
    """
    write(kb, source, "[1, -1]", sizes="[4, 50]")
    rows = kb.rows("run", "s.yaml")
    assert [(row["status"], row["verified"]) for row in rows] == [("ok", True)] * 4
    assert sorted((kb.dir / "notes").read_text().split()) == ["4", "50", "import"]
    assert not list(kb.dir.rglob("__pycache__"))


def test_only_the_guilty_are_blamed(kb):
    source = """
        import itertools, os, sys, time
        def make(V):
            calls = itertools.count()
            def call():
                first = next(calls) == 0
                if first: print('{"status": "ok"} from', V)
                if V == "build": raise ValueError("tile too\\nlarge")
                if V == "exit": sys.exit(3)
                if V == "slow" and first: time.sleep(0.6)
                if V == "raise" and not first: 1 / 0
                if V == "crash" and not first: os.kill(os.getpid(), 9)
                if V == "hang" and not first: time.sleep(100)
            return 5 if V == "number" else call
    """
    want = {
        "build": "build-failed",
        "exit": "build-failed",
        "number": "build-failed",
        "raise": "run-failed",
        "crash": "run-failed",
        "hang": "timeout",
        "slow": "ok",
    }
    rows = tune(kb, source, list(want), "--timeout-secs=0.5", kernel="")
    assert statuses(rows) == want
    assert rows["build"]["error"] == "ValueError: tile too large"
    assert "must return a callable" in rows["number"]["error"]
    assert max(rows["slow"]["samples_ms"]) < 500 and not rows["slow"]["verified"]
    logs = kb("show", "--logs").stdout
    assert 'k.py", line 8, in call' in logs and "from crash" in logs


def test_wrong_answers(kb):
    source = """
        shared = [0.0] * 3
        ANSWERS = dict(right=[1.0, 2.0, 3.0], close=[1, 2, 3 + 1e-14], off=[1.0, 2.5, 4.0],
                       nan=[1.0, 2.0, float("nan")], short=[1.0], none=None)
        def make(V):
            def call():
                shared[:] = ANSWERS[V] or []
                return ANSWERS[V] and shared
            return call
        def ref():
            return make("right")
    """
    rows = tune(kb, source, ["off", "right", "close", "nan", "short", "none"])
    assert {v for v, row in rows.items() if row["status"] != "wrong"} == {"right", "close"}
    assert rows["off"]["error"] == "output[1] is 2.5, expected 2.0; 2 of 3 elements differ"
    assert "of shape (1,)" in rows["short"]["error"]
    rows = tune(kb, source, "['off']", kernel=CHECKED + ", tolerance: {atol: 1}")
    assert statuses(rows) == {"off": "ok"}


def test_the_default_tolerance_scales_with_the_answer(kb):
    source = """
        make = lambda V: lambda: [1e-20, 1e-20, V * 1e-32]
        ref = lambda: make(0)
    """
    assert statuses(tune(kb, source, "[1, 1000]")) == {1: "ok", 1000: "wrong"}


@pytest.mark.parametrize(
    ("source", "kernel", "message"),
    [
        ("import absent_module", "", "k.py: cannot be imported: ModuleNotFoundError"),
        ("def make(:", "", "line 1"),
        ("", "", "k.py: no function is named make"),
        ("make = lambda: int", CHECKED, "no function is named ref"),
        ("make = ref = lambda: lambda: None", CHECKED, "nothing to check"),
        ("make = lambda: int", "cache: cold", "PyTorch on a GPU"),
    ],
)
def test_faults_that_end_the_run(kb, source, kernel, message):
    write(kb, source, "[1, 2]", kernel)
    assert message in kb("run", "s.yaml", status=1).stderr


@pytest.mark.parametrize(("cache", "factor"), [("warm", 1), ("cold", 2)])
def test_pytorch_standin(kb, cache, factor):
    kb.env["PYTHONPATH"] = SOURCE_DIR / "tests/standins/pytorch"
    source = """
        import torch
        def make(V):
            x = torch.generator.random()
            def call():
                torch.launch(V)
                torch.gpu.lost |= V == 2
                return torch.Tensor([x + (V == 4)])
            return call
        def ref():
            return make(1)
    """
    rows = tune(kb, source, "[1, 2, 3, 4]", kernel=f"{CHECKED}, cache: {cache}")
    assert statuses(rows) == {1: "ok", 2: "build-failed", 3: "ok", 4: "wrong"}
    assert [set(rows[v]["samples_ms"]) for v in (1, 3)] == [{factor}, {3 * factor}]


def test_nested_results_are_awaited(kb):
    source = """
        import time
        class Future:
            def block_until_ready(self): time.sleep(0.002)
        def make(): return lambda: {"a": [Future(), (Future(),)]}
    """
    assert min(tune(kb, source, "[1]", kernel="")[1]["samples_ms"]) >= 4


@pytest.mark.compilers
def test_jax_and_numpy_arrays(kb, jax):
    source = """
        def make(V, N):
            import jax.numpy as jnp, numpy
            x = numpy.random.rand(2, N)
            x[1, 1] += V == "bad"
            if V == "list": return lambda: [x.tolist()]
            y = jnp.asarray(x, "bfloat16" if V == "narrow" else "float32")
            return lambda: (y + 0,)
        def ref(N):
            import numpy
            return lambda: [numpy.random.rand(2, N)]
    """
    rows = tune(kb, source, ["single", "narrow", "list", "bad"])
    assert statuses(rows) == {"single": "ok", "narrow": "ok", "list": "ok", "bad": "wrong"}
    assert rows["bad"]["error"].startswith("output[0][5] is 1.")


@pytest.mark.compilers
def test_the_jax_example(kb, jax):
    spec = SOURCE_DIR / "examples/jax_kernel/attention.yaml"
    rows = kb.rows("run", spec, "--filter=N=512", "--filter=BLOCK=128")
    assert [(row["status"], row["verified"]) for row in rows] == [("ok", True)] * 2
