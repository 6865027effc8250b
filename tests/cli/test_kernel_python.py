"""Python kernels: plain, and in NumPy, JAX, PyTorch and Triton. A GPU's streams are a stand-in."""

import os
import sys
import textwrap

import pytest
from harness import SOURCE_DIR

CHECKED = "reference: {name: ref}"
GIVEN = "inputs: {name: inputs}, " + CHECKED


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
    assert rows["off"]["error"] == "output[1] is 2.5, expected 2; 2 of 3 elements differ"
    assert "of shape (1,)" in rows["short"]["error"]
    rows = tune(kb, source, "['off']", kernel=CHECKED + ", tolerance: {atol: 1}")
    assert statuses(rows) == {"off": "ok"}


def test_the_default_tolerance_scales_with_the_answer(kb):
    source = """
        make = lambda V: lambda: [1e-20, 2e-20, 3e-20, V * 1e-32]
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
        ("make = ref = inputs = lambda: [1]", GIVEN, "must return a dict of inputs, not a list"),
    ],
)
def test_faults_that_end_the_run(kb, source, kernel, message):
    write(kb, source, "[1, 2]", kernel)
    assert message in kb("run", "s.yaml", status=1).stderr


@pytest.mark.parametrize(("cache", "factor"), [("warm", 1), ("cold", 2)])
def test_times_on_a_gpu_hold_no_latency(kb, cache, factor):
    kb.run("cc", "-shared", "-fPIC", SOURCE_DIR / "tests/standins/gpu/streams.c", "-olibcuda.so.1")
    source = """
        import ctypes, time
        gpu = ctypes.CDLL("./libcuda.so.1")
        def make(V):
            def call():
                ready = time.perf_counter() + 50e-6
                while time.perf_counter() < ready: pass
                gpu.launch(V == 3000, V)
                return 1
            return call
        ref = lambda: lambda: 1
    """
    rows = tune(kb, source, "[2, 0, 20, 3000]", kernel=f"{CHECKED}, cache: {cache}")
    assert statuses(rows) == {2: "ok", 0: "build-failed", 20: "ok", 3000: "wrong"}
    assert "on another stream" in rows[3000]["error"]
    for us in (2, 20):
        assert min(rows[us]["samples_ms"]) == pytest.approx(factor * us / 1e3, rel=0.01)


def test_a_host_that_slows_down_stays_out_of_a_gpu_s_times(kb):
    kb.run("cc", "-shared", "-fPIC", SOURCE_DIR / "tests/standins/gpu/streams.c", "-olibcuda.so.1")
    source = """
        import ctypes, itertools, time
        gpu = ctypes.CDLL("./libcuda.so.1")
        def make(V):
            count = itertools.count()
            def call():
                ready = time.perf_counter() + (700e-6 if next(count) > 6 else 0)
                while time.perf_counter() < ready: pass
                gpu.launch(0, V)
                return 1
            return call
        ref = lambda: lambda: 1
    """
    rows = tune(kb, source, "[2]", "--repeat=30", kernel=f"{CHECKED}, cache: cold")
    assert min(rows[2]["samples_ms"][10:]) == pytest.approx(0.004, rel=0.01)


# Under a sanitizer the worker seems to grow, and is replaced.
@pytest.mark.compilers
def test_a_config_is_set_up_once_and_inputs_are_shared(kb):
    source = """
        def note(text): print(text, file=open("notes", "a"))
        def inputs(N, seed):
            note(f"inputs{seed}")
            return {"xs": [seed + i / 2 for i in range(N)], "power": 2}
        def ref(xs, power): return [x**power for x in xs]
        def make(V):
            note(V)
            return lambda xs: [x * x for x in xs]
    """
    rows = tune(kb, source, list(range(60)), "--repeat=2", kernel=GIVEN)
    assert {(row["status"], row["verified"]) for row in rows.values()} == {("ok", True)}
    notes = (kb.dir / "notes").read_text().split()
    assert len(notes) == len(set(notes)) > 61


@pytest.mark.parametrize("kernel", [CHECKED, GIVEN])
def test_a_new_worker_does_not_call_the_reference_again(kb, kernel):
    source = f"""
        import os, random
        def inputs(): return dict(xs=[random.random() for _ in range(9)])
        def work(V, xs):
            if V == "ref": print(xs, file=open("notes", "a"))
            if V == "crash": os.kill(os.getpid(), 9)
            return [x * 2 + (V == "bad") for x in xs]
        def make(V):
            if {kernel == GIVEN}: return lambda xs: work(V, xs)
            xs = inputs()["xs"]
            return lambda: work(V, xs)
        ref = (lambda xs: work("ref", xs)) if {kernel == GIVEN} else lambda: make("ref")
    """
    tune(kb, source, ["good"], kernel=kernel)
    once = (kb.dir / "notes").read_text()
    rows = tune(kb, source, ["good", "crash", "bad", "later"], kernel=kernel)
    assert statuses(rows) == {"good": "ok", "crash": "build-failed", "bad": "wrong", "later": "ok"}
    assert (kb.dir / "notes").read_text() == 2 * once


def test_inputs_that_differ_in_a_new_worker_get_their_own_answer(kb):
    source = """
        import os
        inputs = lambda: dict(xs=list(os.urandom(9)))
        ref = lambda xs: xs[::-1]
        make = lambda V: os._exit(1) if V == 2 else ref
    """
    rows = tune(kb, source, "[1, 2, 3]", kernel=GIVEN)
    assert statuses(rows) == {1: "ok", 2: "build-failed", 3: "ok"}


def test_functions_beside_the_kernel_get_the_config_parameters_that_they_name(kb):
    source = """
        def inputs(N: int = int(), *,
                   V: tuple[int, ...] = ()): return dict(xs=[0] * V + [7, 8])
        ref = lambda xs, V: xs[V:]
        make = lambda V: lambda xs: xs[V:]
    """
    rows = tune(kb, source, "[1, 2, 3]", kernel=GIVEN)
    assert {(row["status"], row["verified"]) for row in rows.values()} == {("ok", True)}


def test_build_calls_each_config_once_and_checks_nothing(kb):
    source = """
        inputs = lambda: dict(xs=[1, 2])
        ref = lambda: 1 / 0
        def make(V):
            def call(xs):
                print(V, xs, file=open("notes", "a"))
                assert V != 2, "no room"
            return call
    """
    kernel = GIVEN + ", args: [{name: output, type: f32, role: out}]"
    rows = tune(kb, source, "[1, 2, 3]", "--build", kernel=kernel)
    assert statuses(rows) == {1: "built", 2: "build-failed", 3: "built"}
    assert rows[2]["error"] == "AssertionError: no room"
    assert sorted((kb.dir / "notes").read_text().splitlines()) == [f"{v} [1, 2]" for v in (1, 2, 3)]


def test_configs_are_dropped_when_memory_runs_out(kb):
    source = """
        import weakref
        class Kernel:
            def __init__(self): self.calls = 0
            def __call__(self):
                self.calls += 1
                if self.calls == 1: sum(range(2_000_000))
        alive = weakref.WeakSet()
        def make(V):
            if len(alive) == 2: raise RuntimeError("CUDA out of memory")
            print(V, file=open("notes", "a"))
            alive.add(kernel := Kernel())
            return kernel
    """
    rows = tune(kb, source, "[1, 2, 3, 4, 5]", "--repeat=3", kernel="")
    assert set(statuses(rows).values()) == {"ok"}
    assert max(row["time_ms"] for row in rows.values()) < 1


def test_what_a_kernel_with_its_own_inputs_escapes_is_said(kb):
    source = """
        import numpy as np
        def make(V):
            x, y = np.random.default_rng().normal(size=(2, 50))
            return lambda: np.add(y, V * x, out=y)
        ref = lambda: make(1)
    """
    assert statuses(tune(kb, source, "[1, 2]")) == {1: "ok", 2: "wrong"}
    assert "new values, calls after the first, margins" in kb("show").stdout


def test_stored_answers_that_poison_cannot_reach(kb):
    source = """
        import functools, numpy as np
        def make(V):
            x = np.random.rand(500)
            doubled = 2 * x
            return {
                "right": lambda: (float(x.sum()), 2 * x, x),
                "number": lambda total=functools.cache(x.sum): (total(), 2 * x, x),
                "copy": lambda: (x.sum(), doubled.copy(), x),
                "scratch": lambda: (x.sum(), np.add(x, x, out=doubled).copy(), x),
            }[V]
        ref = lambda: make("right")
    """
    rows = tune(kb, source, ["right", "number", "copy", "scratch"])
    assert statuses(rows) == {"right": "ok", "number": "wrong", "copy": "wrong", "scratch": "ok"}
    assert "output[0] is a stored answer" in rows["number"]["error"]
    assert "output[1] is a stored answer" in rows["copy"]["error"]


@pytest.mark.parametrize(
    ("kernel", "answer", "view"),
    [
        (GIVEN, "x.T.copy()", "wrong"),
        (GIVEN, "x.T", "ok"),
        ("reference: {name: own}", "x.T.copy()", "wrong"),
    ],
    ids=["given", "the reference is a view", "own"],
)
def test_a_view_is_no_transpose(jax, kb, kernel, answer, view):
    source = f"""
        import numpy as np
        def inputs(N):
            return dict(x=np.random.rand(N, N + 1))
        def ref(x):
            return {answer}
        def own(N):
            x = inputs(N)["x"]
            return lambda: ref(x)
        def make(V, N):
            mine = inputs(N)["x"]
            return dict(
                copy=lambda x=mine: x.T.copy(),
                fortran=lambda x=mine: x.copy().T,
                view=lambda x=mine: x.T,
            )[V]
    """
    rows = tune(kb, source, "[copy, fortran, view]", "--repeat=1", kernel=kernel)
    assert statuses(rows) == {"copy": "ok", "fortran": "ok", "view": view}
    assert view == "ok" or "strided view" in rows["view"]["error"]


def test_a_config_that_spoils_shared_inputs_harms_no_other(kb):
    source = """
        import numpy as np
        X = np.random.rand(100)
        def make(V):
            packed = X[::-1].copy()
            if V == "packed": return lambda: packed[::-1] * 2
            return lambda: np.multiply(X, 2, out=X if V == "spoils" else None)
        ref = lambda: make("plain")
    """
    rows = tune(kb, source, ["plain", "spoils", "packed", "later"], "--repeat=2")
    assert statuses(rows) == {"plain": "ok", "spoils": "wrong", "packed": "ok", "later": "ok"}


def test_outputs_of_every_kind(kb):
    source = """
        import numpy as np
        def inputs(N): return {"x": np.random.rand(N, 3).T, "nothing": np.zeros(0), "mode": "text"}
        def ref(x):
            return {"z": np.fft.fft(x), "mask": x > 0.5, "rows": [x[:, i % 4] for i in range(100)]}
        def make(V):
            def call(x, nothing, mode):
                assert x.flags.f_contiguous and nothing.size == 0 and mode == "text"
                result = ref(x)
                if V == "missing": del result["mask"]
                if V == "phase": result["z"] = result["z"].conj()
                if V == "row": result["rows"][77] = result["rows"][76]
                return tuple(result.values()) if V == "tuple" else result
            return call
    """
    rows = tune(kb, source, ["dict", "tuple", "missing", "phase", "row"], kernel=GIVEN)
    assert {v for v, row in rows.items() if row["status"] != "wrong"} == {"dict", "tuple"}
    assert rows["missing"]["error"] == "it does not return mask, as the reference does"


@pytest.mark.parametrize("reference", ["{params: {V: 2}}", "{name: ref}", "{file: want.npz}"])
def test_args_describe_an_output_that_is_written_in_place(kb, reference):
    kb.run(sys.executable, "-c", "import numpy; numpy.savez('want', out=2.0 * numpy.arange(4))")
    source = """
        import numpy as np
        def inputs(N): return {"x": np.arange(N, dtype="f4"), "out": np.zeros(N, "f4")}
        def ref(x): return 2.0 * x.astype("f8")
        def make(V):
            def call(x, out): out[V == 0:] = x[V == 0:] * (V or 2)
            return call
    """
    kernel = f"inputs: {{name: inputs}}, reference: {reference}, "
    kernel += "args: [{name: out, type: f32, role: out, tolerance: {atol: 0.1}}]"
    rows = tune(kb, source, "[2, 2.01, 3, 0]", kernel=kernel)
    assert statuses(rows) == {2: "ok", 2.01: "ok", 3: "wrong", 0: "wrong"}


@pytest.mark.compilers
def test_each_config_keeps_its_own_settings(kb, torch):
    source = """
        import os
        def make(V):
            if V == "variable": os.environ["OMP_NUM_THREADS"] = "5"
            import torch
            flags = torch.backends
            if V == "threads": torch.set_num_threads(3)
            if V == "old": torch.set_float32_matmul_precision("high")
            if V == "old": flags.cudnn.allow_tf32 = False
            if V == "new": flags.cuda.matmul.fp32_precision = "tf32"
            if V == "flags": flags.cudnn.benchmark = True; torch.set_grad_enabled(False)
            def call():
                print(V, torch.get_num_threads(), os.environ["OMP_NUM_THREADS"],
                      flags.cuda.matmul.fp32_precision == "tf32", flags.cudnn.allow_tf32,
                      flags.cudnn.benchmark, torch.is_grad_enabled(), file=open("notes", "a"))
                if V == "plain": assert torch.get_float32_matmul_precision() == "highest"
            return call
    """
    kb.env["OMP_NUM_THREADS"] = "1"
    values = ["old", "threads", "new", "plain", "variable", "flags"]
    rows = tune(kb, source, values, "--repeat=2", kernel="")
    assert set(statuses(rows).values()) == {"ok"}
    assert set((kb.dir / "notes").read_text().splitlines()) == {
        "old 1 1 True False False True",
        "threads 3 1 False True False True",
        "new 1 1 True True False True",
        "plain 1 1 False True False True",
        "variable 5 5 False True False True",
        "flags 1 1 False True True False",
    }


@pytest.mark.compilers
def test_a_triton_kernel_in_the_interpreter(kb, torch):
    kb.env["TRITON_INTERPRET"] = "1"
    source = """
        import torch, triton, triton.language as tl
        @triton.jit
        def double(x, y, n, BLOCK: tl.constexpr):
            at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
            tl.store(y + at, 2 * tl.load(x + at, at < n), at < n)
        def inputs(N): return {"x": torch.randn(N, requires_grad=True)}
        def ref(x): return torch.autograd.grad(x.square().sum(), x)[0]
        def make(V, N):
            def call(x):
                y = torch.empty_like(x)
                double[(N // V,)](x, y, N, V)
                return y
            return call
    """
    rows = tune(kb, source, "[32, 64]", kernel=GIVEN, sizes="96")
    assert statuses(rows) == {32: "ok", 64: "wrong"}


@pytest.mark.compilers
def test_jax_with_given_inputs(kb, jax):
    source = """
        import jax, jax.numpy as jnp
        def inputs(N, seed):
            return {"x": jax.random.normal(jax.random.key(seed), (N, 8), "bfloat16")}
        def ref(x): return jnp.tanh(x.astype("float32")).astype("bfloat16")
        def make(V):
            kept = {}
            if V == "kept": return lambda x: kept.setdefault("y", jnp.tanh(x)) + 0
            return jax.jit(lambda x: jnp.tanh(x))
    """
    rows = tune(kb, source, ["jit", "kept"], kernel=GIVEN)
    assert statuses(rows) == {"jit": "ok", "kept": "wrong"}


@pytest.mark.compilers
def test_jax_calls_are_queued_behind_other_work(kb, jax):
    """The timer for JAX's GPUs works on any of its devices."""
    script = """
        import time, jax
        from kbench._child.timing import JaxTimer
        x, double = jax.numpy.ones(8), jax.jit(lambda x: 2 * x)
        def call():
            time.sleep(0.05)
            return double(x)
        call()
        ms, result = JaxTimer(side=768).time(call, 1, False)
        print(ms < 50, result[0])
    """
    kb.env["PYTHONPATH"] = SOURCE_DIR / "python"
    assert kb.run(kb.env["PYTHON"], "-Bc", textwrap.dedent(script)).stdout == "True 2.0\n"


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
            x = numpy.random.rand(2, N).astype("float32")
            return lambda: [x + 0]
    """
    rows = tune(kb, source, ["single", "narrow", "list", "bad"])
    assert statuses(rows) == {"single": "ok", "narrow": "wrong", "list": "ok", "bad": "wrong"}
    assert rows["narrow"]["error"].startswith("output[0] is bf16, but the reference's is f32")
    assert rows["bad"]["error"].startswith("output[0][5] is 1.")


@pytest.mark.compilers
def test_the_jax_example(kb, jax):
    spec = SOURCE_DIR / "examples/jax_kernel/attention.yaml"
    rows = kb.rows("run", spec, "--filter=N=512", "--filter=BLOCK=128")
    assert [(row["status"], row["verified"]) for row in rows] == [("ok", True)] * 2


@pytest.mark.parametrize(
    ("dtype", "args", "single"),
    [
        ("float32", "", "ok"),
        ("float64", "", "wrong"),
        ("float32", ", args: {name: output, type: f64, role: out}", "wrong"),
    ],
)
def test_a_double_reference_asks_no_more_than_its_inputs(kb, dtype, args, single):
    source = f"""
        import numpy
        def inputs(N): return {{"x": numpy.random.randn(N, N).astype("{dtype}")}}
        def ref(x): return x.astype("float64") @ x.astype("float64")
        def make(V):
            if V == "rounded": return lambda x: (x @ x).astype("float16").astype(x.dtype)
            return lambda x: (x @ x).astype(V)
    """
    values = ["float64", "float32", "float16", "rounded"]
    rows = tune(kb, source, values, "--repeat=1", kernel=GIVEN + args, sizes="32")
    assert statuses(rows) == dict(zip(values, ["ok", single, "wrong", "wrong"]))
