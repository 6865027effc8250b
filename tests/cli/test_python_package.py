"""`import kbench`, from scripts and from a real Jupyter kernel."""

import json
import os
import sys
import textwrap

import pytest

pytestmark = pytest.mark.compilers

FUNCTIONS = """
import numpy as np

SCALE = 2

def make(N):
    return {"x": np.random.rand(N, 8).astype(np.float32)}

def answer(x):
    return x * SCALE

def double(STEP, N):
    def call(x):
        y = np.concatenate([x[i : i + STEP] * SCALE for i in range(0, N, STEP)])
        return y + 1 if STEP == 7 else y
    return call

def tune(steps=(1, 7, 4096), **options):
    params = {"STEP": steps, "N": np.array([512, 1024])}
    return kbench.tune(double, params, problem=["N"], inputs=make, reference=answer, **options)
"""


@pytest.fixture
def python(kb):
    """python(code) runs a script that has imported kbench, and returns what it gave to `say`."""
    kb.env["PYTHONPATH"] = str(kb.source_dir / "python")
    kb.env["PYTHONDONTWRITEBYTECODE"] = "1"

    def run(*parts):
        head = "import json, kbench\nsay = lambda *values: print(json.dumps(values))\n"
        kb.write("script.py", head + "".join(map(textwrap.dedent, parts)))
        done = kb.run(kb.env.get("PYTHON", sys.executable), "script.py")
        run.stderr = done.stderr
        return json.loads(done.stdout)

    return run


def write_program(kb, factor=1):
    kb.write("b.sh", f'echo "Time: $((${{1#*=}} * {factor})) ms"\n')
    params = "params: {$T: [3, 2], $M: [1, 2]}\nproblem: [M]\n"
    kb.write("s.yaml", "file: b.sh\nmeasure: lines\n" + params)


def test_a_function_is_tuned_checked_and_recorded(kb, python):
    best, statuses, columns, state = python(
        FUNCTIONS,
        """
        run = tune(tag="first")
        frame = run.to_pandas("N=512")
        statuses = frame.set_index("STEP").status.to_dict()
        say(run.best(N=512), statuses, list(frame), run.info["state"])
        """,
    )
    assert (best, state) == ({"STEP": 4096}, "done")
    assert statuses == {"1": "ok", "7": "wrong", "4096": "ok"}
    rows = kb.rows("show", "first")
    assert {"STEP", "N", "max_error", *rows[0]} <= set(columns)
    assert rows[0]["verified"] and rows[0]["point"].startswith("double/")
    assert "\n[1/6] " in python.stderr


def test_specs_are_run_listed_loaded_and_compared(kb, python):
    write_program(kb)
    kb("run", "s.yaml", "--tag=main", "--repeat=5")
    write_program(kb, 10)
    assert python("""
        new = kbench.run("s.yaml", tag="new", repeat=5, set={"T": [3, 2]}, progress=False)
        compared = kbench.diff("main", new, "M=1")
        try:
            kbench.diff("main", "new", check=True)
        except kbench.GateError as error:
            gate = error.status, error.comparison.verdict
        ids = sorted(run.id for run in kbench.runs())
        say(kbench.load().id, ids, new.best(M=2), round(compared.ratio), len(compared.rows()), gate)
    """) == [2, [1, 2], {"T": 2}, 10, 2, [3, "slower"]]
    assert "[1/" not in python.stderr


def test_errors_are_exceptions_with_the_programs_messages(kb, python):
    write_program(kb)
    kb("run", "s.yaml")
    messages = python("""
        import threading
        lock = threading.Lock()

        def message(function, *args, **options):
            try:
                function(*args, **options)
            except kbench.Error as error:
                return f"{type(error).__name__}: {error}"

        say(message(kbench.load, "nope"), message(kbench.run, "s.yaml", bugdet=3),
            message(kbench.load().best), message(kbench.load().best, M=5),
            message(kbench.tune, print, {"T": [float]}),
            message(kbench.tune, print, {"T": [(1, 2), (3, 4)]}),
            message(kbench.tune, print, {"T": [1.5, float("inf")]}),
            message(kbench.tune, lambda T: lock, {"T": 1}),
            message(kbench.tune, lambda T: 1 / 0, {"T": 1}))
    """)
    assert messages[0] == "InputError: " + kb("show", "nope", status=2).stderr[8:].strip()
    causes = ["--bugdet", "choose one by M", "no ", "is none of them", "(1, 2) is none"]
    causes += ["cannot hold inf", "lock", "ZeroDivisionError"]
    for message, cause in zip(messages[1:], causes, strict=True):
        assert cause in message


def test_values_keep_their_types(python):
    values = ["128", "a, b", "range(3)", 1e-05, True, 7]
    [seen] = python(f"""
        run = kbench.tune(lambda V: lambda: V, {{"V": {values!r}}}, repeat=1)
        say([row["params"]["V"] for row in run.rows("status=ok")])
    """)
    assert sorted(map(repr, seen)) == sorted(map(repr, values))
    python("say(len(kbench.load().rows()), len(kbench.load().rows()))")
    assert python.stderr.count("guessed") == 1


def test_text_stays_text_in_constants_baselines_and_best(python):
    values = ["a\\b", "a'\"b", "a*b", "a\nb", "1", 1, "None", None]
    winners, baselines = python(f"""
        import numpy as np
        run = kbench.tune(lambda: lambda: 1, {{"V": {values!r}, "T": ["4-1"]}}, problem=["V"],
                          constants={{"C": "2*3"}}, baseline={{"params": {{"T": "4-1"}}}},
                          flops=np.int64(4), repeat=1)
        say([run.best(V=value) for value in {values!r} + [np.str_("1")]],
            ["baseline" in row["flags"] for row in run.rows()])
    """)
    assert winners == [{"C": "2*3", "T": "4-1"}] * 9
    assert baselines == [True] * 8


@pytest.mark.parametrize(
    ("group", "folder", "limit", "stat"),
    [
        ("0::/job/step", "job", "memory.max", "anon 1000"),
        ("0::/job/step", "job/step", "memory.high", "anon 1000"),
        ("5:cpu:/\n4:memory:/docker/1f\n0::/", "memory", "memory.limit_in_bytes", "total_rss 1000"),
    ],
)
def test_the_child_keeps_within_its_control_group(kb, python, group, folder, limit, stat):
    files = {
        "proc/meminfo": "MemAvailable: 64 kB",
        "proc/self/cgroup": group,
        f"sys/fs/cgroup/{folder}/{limit}": "4000",
        f"sys/fs/cgroup/{folder}/memory.stat": stat,
    }
    for name, text in files.items():
        (kb.dir / name).parent.mkdir(parents=True, exist_ok=True)
        kb.write(name, text + "\n")
    assert python("from kbench._child import server; say(server._available_bytes('.'))") == [3000]


def test_closures_classes_and_decorated_functions_reach_the_worker(kb, python):
    kb.write("helpers.py", "def three():\n    return 3\n")
    assert python("""
        import collections, dataclasses, enum, functools, xml.dom.minidom
        from helpers import three

        class Kind(enum.Enum):
            PLAIN = 1

        Pair = collections.namedtuple("Pair", "a b")

        @dataclasses.dataclass
        class Tile:
            size: int
            kind: Kind = Kind.PLAIN

            @property
            def area(self):
                return dataclasses.replace(self, size=self.size**2).size

        @functools.lru_cache(maxsize=three())
        def fib(n):
            return n if n < 2 else fib(n - 1) + fib(n - 2)

        def outer(offset):
            def kernel(T, tile=Tile(2), pair=Pair(1, 2)):
                assert xml.dom.minidom.parseString("<a/>") and tile.kind is Kind.PLAIN
                assert (Tile(3).area, fib(10), three(), offset, pair.b) == (9, 55, 3, 5, 2)
                return lambda: T
            return kernel

        say([row["error"] for row in kbench.tune(functools.partial(outer(5)), {"T": 1}).rows()])
    """) == [[None]]


def test_triton_kernels_and_pytorchs_settings_reach_the_worker(kb, torch, python):
    kb.env["TRITON_INTERPRET"] = "1"
    assert python("""
        import torch, triton, triton.language as tl
        torch.set_float32_matmul_precision("medium")

        @triton.jit
        def twice(x):
            return 2 * x

        @triton.jit
        def scale(x, y, BLOCK: tl.constexpr):
            at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
            tl.store(y + at, twice(tl.load(x + at)))

        def kernel(BLOCK):
            assert torch.get_float32_matmul_precision() == "medium"
            def call(x):
                y = torch.zeros_like(x)
                scale[(96 // BLOCK,)](x, y, BLOCK)
                return y
            return call

        run = kbench.tune(kernel, {"BLOCK": [32, 64]}, inputs=lambda: {"x": torch.rand(96)},
                          reference=lambda x: 2 * x, repeat=1)
        say({row["params"]["BLOCK"]: row["status"] for row in run.rows()})
    """) == [{"32": "ok", "64": "wrong"}]


@pytest.fixture
def notebook(kb):
    manager = pytest.importorskip("jupyter_client.manager")
    env = {**kb.env, "PYTHONPATH": str(kb.source_dir / "python"), "PYTHONDONTWRITEBYTECODE": "1"}
    env["IPYTHONDIR"] = str(kb.db.parent / "ipython")
    kernel, client = manager.start_new_kernel(startup_timeout=120, env=env, cwd=os.fspath(kb.dir))
    yield kernel, client
    client.stop_channels()
    kernel.shutdown_kernel(now=True)


def execute(client, code, on_message=lambda message: None):
    """Runs a cell, and returns the content of its last message of each type."""
    seen = {}

    def take(message):
        seen[message["msg_type"]] = message["content"]
        on_message(message)

    client.execute_interactive(textwrap.dedent(code), output_hook=take, timeout=120)
    return seen


def test_a_notebooks_run_is_interrupted_resumed_and_displayed(kb, notebook, wait_until):
    kernel, client = notebook
    execute(client, "import kbench, os, time\n" + FUNCTIONS)
    execute(
        client,
        """
        quick = double
        def double(STEP, N):
            while STEP == 4096 and not os.path.exists("go"):
                os.makedirs("waits", exist_ok=True)
                time.sleep(0.02)
            return quick(STEP, N)
        """,
    )

    def interrupt_the_wait(message):
        if message["msg_type"] == "execute_input":
            wait_until((kb.dir / "waits").exists, 120)
            kernel.interrupt_kernel()

    error = execute(client, "tune(name='<b>', repeat=2)", interrupt_the_wait)["error"]
    assert error["ename"] == "KeyboardInterrupt" and "resume" in error["evalue"]
    assert [run["state"] for run in kb.rows("runs")] == ["stopped"]
    (kb.dir / "go").mkdir()
    table = execute(client, "kbench.load().resume()")["execute_result"]["data"]["text/html"]
    assert "run 1: &lt;b&gt;, done" in table and "<th>STEP</th>" in table
    assert sorted(row["status"] for row in kb.rows("show")) == ["ok"] * 4 + ["wrong"] * 2
