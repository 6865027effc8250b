"""kbench triton, with real Triton and PyTorch. A process costs seconds, so a test checks much."""

import json
import os
import shutil
from pathlib import Path

import pytest

pytestmark = pytest.mark.compilers

HEAD = "import time\nimport torch\nimport triton\nimport triton.language as tl\n"

# The first config loses its tail, where `out` already holds the right answer.
FAULTY = """
@triton.jit
def twice(x):
    return 2 * x

def prune(configs, args, **_):
    return [c for c in configs if c.kwargs["BLOCK"] < args["n"] and (
        args["n"] == 100 or c.kwargs["FAULT"] in ("none", "tail"))]

CONFIGS = [(32, "tail"), (16, "crash"), (16, "hang"), (16, "none"), (32, "none"), (128, "none")]

@triton.autotune([triton.Config({"BLOCK": b, "FAULT": f}) for b, f in CONFIGS], key=["n"],
                 prune_configs_by={"early_config_prune": prune})
@triton.heuristics({"EVEN": lambda args: args["n"] % args["BLOCK"] == 0})
@triton.jit
def double(x, out, n, BLOCK: tl.constexpr, FAULT: tl.constexpr, EVEN: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    if FAULT == "crash":
        tl.store(out + (i.to(tl.int64) + (1 << 45)), 0.0)
    if FAULT == "hang":
        time.sleep(1000)
    if FAULT == "tail":
        n = n // BLOCK * BLOCK
    tl.store(out + i, twice(tl.load(x + i, mask=i < n)), mask=None if EVEN else i < n)

class Layer(torch.nn.Module):
    def forward(self, x):
        self.n = len(x)
        out = (2 * torch.cat([x, x]))[self.n:]
        double[lambda meta: (triton.cdiv(self.n, meta["BLOCK"]),)](x, out, self.n)
        return out

for n in (100, 144, 100):
    x = torch.randn(n).cuda()
    assert x.is_cuda and torch.equal(Layer().to("cuda")(x), 2 * x)
    assert double.best_config.kwargs["FAULT"] == "none"

host = torch.ones(4)
with torch.cuda.stream(torch.cuda.Stream()), torch.cuda.nvtx.range("copies"):
    first, second = host.cuda(), host.to("cuda", torch.float32)
    before = first.cpu()
    first.cuda().add_(1)
torch.cuda.Event().record(stream=torch.cuda.current_stream())
assert [t.sum() for t in (host, second, before, first)] == [4, 4, 4, 8]
print("done with", __import__("sys").argv[1:])
"""

IN_PLACE = """
def set_step(args):
    args["step"].fill_(3)

@triton.autotune([triton.Config({"BLOCK": b}, pre_hook=set_step) for b in (16, 32, 64)], key=["n"],
                 reset_to_zero=["total"], restore_value=["x"])
@triton.jit
def advance(x, step, total, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    new = tl.load(x + i) + tl.load(step)
    tl.store(x + i, new)
    tl.atomic_add(total, tl.sum(new))

x, step, total = torch.arange(64.0, device="cuda"), torch.zeros(1), torch.full((1,), 7.0)
advance[lambda meta: (64 // meta["BLOCK"],)](x, step, total, 64)
assert torch.equal(x, torch.arange(3.0, 67.0)) and total == x.sum(), (x, total)
"""

# Most configs are wrong, and a hook of the user's undoes every launch.
MOSTLY_WRONG = """
def save(args, reset_only=False):
    args["out"].add_(0)

def undo(args, exception):
    args["out"].zero_()

@triton.autotune([triton.Config({"BY": by}, num_warps=w) for by, w in [(3, 1), (3, 2), (2, 1)]],
                 key=[], pre_hook=save, post_hook=undo)
@triton.jit
def scale(x, out, BY: tl.constexpr):
    i = tl.arange(0, 16)
    tl.store(out + i, tl.load(x + i) * BY)

x, out = torch.arange(16, device="cuda:0"), torch.zeros(16, dtype=torch.int64)
scale[(1,)](x, out)
assert torch.equal(out, 2 * x)
"""

MATMUL = """
SIZES = [(32, 32, 2), (128, 256, 4), (24, 32, 2)]

@triton.autotune([triton.Config({"B": b, "BK": bk}, num_warps=8, num_stages=s)
                  for b, bk, s in SIZES], key=["K"])
@triton.jit
def matmul(a, b, c, K, B: tl.constexpr, BK: tl.constexpr):
    i, k = tl.arange(0, B), tl.arange(0, BK)
    total = tl.zeros((B, B), tl.float32)
    for start in range(0, K, BK):
        left = tl.load(a + i[:, None] * K + start + k[None, :])
        total = tl.dot(left, tl.load(b + (start + k[:, None]) * B + i[None, :]), total)
    tl.store(c + i[:, None] * B + i[None, :], total)

a, b = torch.randn(2, 128 * 512, dtype=torch.float16, device="cuda")
c = torch.zeros(128 * 128, device=torch.device("cuda"))
matmul[(1,)](a, b, c, 512)
assert c.any(), "nothing was computed"
"""

TWO_KERNELS = """
def add_one(hook):
    @triton.autotune([triton.Config({"BLOCK": b, "ONE": one}, num_warps=w, pre_hook=hook)
                      for b, one, w in [(8, 2, 1), (8, 1, 1), (8, 1, 2)]], key=["n", "BLOCK"])
    @triton.jit
    def kernel(x, out, n, BLOCK: tl.constexpr, ONE: tl.constexpr):
        i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
        tl.store(out + i, tl.load(x + i) + ONE)
    return kernel

for n, kernel in [(64, add_one(None)), (128, add_one(lambda args: args["out"].zero_()))]:
    x, out = torch.randn(n), torch.empty(n)
    kernel[lambda meta: (n // meta["BLOCK"],)](x, out, n)
    assert torch.equal(out, x + 1)
    print("chose", kernel.best_config.kwargs["BLOCK"])
"""


@pytest.fixture
def triton(kb, torch):
    """Returns a function that puts the oldest supported Triton in place of the newest."""
    kb.env["TRITON_CACHE_DIR"] = str(kb.db.parent / "triton")

    def use_oldest():
        if not os.environ.get("KBENCH_OLD_TRITON"):
            pytest.skip("KBENCH_OLD_TRITON is not set")
        kb.env["PYTHONPATH"] = os.environ["KBENCH_OLD_TRITON"]

    return use_oldest


def statuses(rows, *names):
    return {tuple(row["params"][name] for name in names): row["status"] for row in rows}


def test_a_wrong_config_a_crash_and_a_hang_each_cost_one_config(kb, triton):
    kb.write("s.py", HEAD + FAULTY)
    kb.env["TRITON_INTERPRET"] = "1"
    done = kb("triton", "--timeout-secs=8", "s.py", "--build", timeout=400)
    assert "done with ['--build']" in done.stdout
    assert [run["name"] for run in kb.rows("runs")] == ["double"]
    rows = kb.rows("show")
    assert statuses(rows, "n", "BLOCK", "FAULT") == {
        (100, 32, "tail"): "wrong",
        (100, 16, "crash"): "run-failed",
        (100, 16, "hang"): "timeout",
        (100, 16, "none"): "ok",
        (100, 32, "none"): "ok",
        (144, 32, "tail"): "wrong",
        (144, 16, "none"): "ok",
        (144, 32, "none"): "ok",
        (144, 128, "none"): "ok",
    }
    right = [row for row in rows if row["status"] == "ok"]
    assert all(row["verified"] and "interpreted" in row["flags"] for row in right)
    assert "interpreter" in kb("best", "--format", "triton", status=2).stderr
    assert not list(kb.dir.glob("*_tuned.py"))
    assert len(kb.rows("resume")) == len(rows)


def test_hooks_resets_and_a_reference_on_the_oldest_triton(kb, triton):
    triton()
    interpret = "import os\nos.environ['TRITON_INTERPRET'] = '1'\n"
    kb.write("s.py", interpret + HEAD + IN_PLACE + MOSTLY_WRONG)
    kb.write("answers.py", "def scale(x):\n    return {'out': 2 * x}\n")
    options = "--reference=answers.py", "--budget=9", "--format=jsonl"
    rows = list(map(json.loads, kb("triton", *options, "s.py", timeout=400).stdout.splitlines()))
    assert {(row["status"], row["verified"]) for row in rows[:3]} == {("ok", True)}
    assert statuses(rows[3:], "BY", "num_warps") == {
        (3, 1): "wrong",
        (3, 2): "wrong",
        (2, 1): "ok",
        (2, 2): "ok",
    }


@pytest.mark.parametrize(("target", "is_old"), [("nvidia:sm_86", False), ("amdgpu:gfx942", True)])
def test_a_build_reports_what_fits(kb, triton, target, is_old):
    if is_old:
        triton()
    kb.write("s.py", HEAD + MATMUL)
    command = "triton", "--build", "--target-accelerator", target, "--num-cpu=1", "--format=json"
    done = kb(*command, "s.py", timeout=400)
    assert "nothing was computed" in done.stderr and "had reached are kept" in done.stderr
    rows = {row["params"]["B"]: row for row in json.loads(done.stdout)["results"]}
    assert [rows[size]["status"] for size in (32, 128, 24)] == ["built"] + 2 * ["build-failed"]
    assert rows[32]["metrics"]["registers"] > 8 and rows[32]["metrics"]["spills (B)"] == 0
    assert 0 < rows[32]["metrics"]["shared (B)"] < 65536 < rows[128]["metrics"]["shared (B)"]
    assert "does not fit" in rows[128]["error"] and "shared memory" in rows[128]["error"]
    assert "power of 2" in rows[24]["error"]
    kept = {path.suffix for path in Path(kb.env["XDG_CACHE_HOME"]).glob("**/bin/matmul.*")}
    assert kept == {".ttir", ".ttgir", ".llir", ".amdgcn" if is_old else ".ptx"}
    last = ("amdgcn", "v_mfma") if is_old else ("sass", "MMA")
    for level, operation in [("ttir", "tt.dot"), ("ttgir", "store"), ("llir", "call"), last]:
        (side,) = json.loads(kb("code", "B=32", "--level", level, "--format=json").stdout)
        assert any(operation in name for name in side["mix"]), (level, side["mix"])
    if not is_old:
        shutil.rmtree(kb.env["TRITON_CACHE_DIR"])
        kb(*command, "s.py")
        assert not list(Path(kb.env["TRITON_CACHE_DIR"]).glob("*/*.ptx"))


def test_a_script_starts_with_no_tuning_afterwards(kb, triton):
    kb.env["PYTHONPATH"] = str(kb.source_dir / "tests/standins/triton_gpu")
    kb.write("s.py", HEAD + TWO_KERNELS)
    done = kb("triton", "--set=BLOCK:32,64", "--num-cpu=1", "s.py", timeout=400)
    assert "1 in Triton's cache" in done.stderr and "1 in s_tuned.py" in done.stderr
    winners = []
    for run in (1, 2):
        rows = kb.rows("show", run)
        assert len(rows) == 6 and statuses(rows, "BLOCK", "ONE") == {
            (block, one): "ok" if one == 1 else "wrong" for block in (32, 64) for one in (1, 2)
        }
        assert rows[0]["metrics"]["registers"] and not rows[0]["flags"]
        winners.append(f"chose {rows[0]['params']['BLOCK']}")
    assert [line for line in done.stdout.splitlines() if line.startswith("chose")] == winners
    assert "run `kbench triton` again" in kb("retune", status=2).stderr
    kb.write("user.py", "import s_tuned\nimport s\n")
    again = kb.run(kb.env["PYTHON"], "user.py", env={"TRITON_CACHE_AUTOTUNING": 1})
    assert again.stdout.splitlines() == winners


@pytest.mark.parametrize(
    ("variables", "name"),
    [
        ({}, "cuda:1"),
        ({"CUDA_DEVICE_ORDER": "FASTEST_FIRST"}, "cuda:0"),
        ({"CUDA_VISIBLE_DEVICES": "3,2"}, "cuda:3"),
    ],
)
def test_the_worker_gets_the_gpu_that_holds_the_tensors(kb, variables, name):
    """CUDA puts the fastest GPU first, and here that is the second on the bus."""
    source = """if True:
        import sys
        from types import SimpleNamespace as Object
        from kbench._child.autotune.tuning import _name_device
        gpus = [Object(pci_domain_id=0, pci_bus_id=bus, pci_device_id=0) for bus in (65, 1)]
        cuda = Object(device_count=gpus.__len__, get_device_properties=gpus.__getitem__)
        sys.modules["torch"] = Object(cuda=cuda)
        print(_name_device(Object(device=Object(type="cuda", index=0)), Object(backend="cuda")))
    """
    kb.env = {key: value for key, value in kb.env.items() if not key.startswith("CUDA_")}
    env = {"PYTHONPATH": kb.source_dir / "python", **variables}
    assert kb.run("python3", "-c", source, env=env).stdout.strip() == name


@pytest.mark.parametrize(
    ("args", "version", "message"),
    [
        (["s.py"], "3.1.0", "is not supported: kbench triton supports Triton 3.6 to 3.9"),
        (["s.py"], "4.0.0", "Triton 4.0.0 is not supported"),
        (["s.py"], None, "has no Triton (install it, or set PYTHON)"),
        (["gone.py"], None, "gone.py: no such file"),
        ([], None, "give a script"),
        (["--slurm=2", "s.py"], None, "--slurm is not an option of this command"),
        (["--build", "--target-accelerator=m4", "s.py"], None, "m4 is no GPU such as"),
        (["--target-accelerator=sm_90", "s.py"], None, "needs --build"),
        (["--set=BLOCK", "s.py"], None, "BLOCK"),
    ],
)
def test_a_refusal_names_its_cause(kb, args, version, message):
    kb.write("s.py", "try:\n    import triton\nexcept Exception:\n    pass\nprint('it went on')\n")
    if version:
        kb.write("triton.py", f"__version__ = '{version}'\n")
    done = kb("triton", *args, status=2, env={"PYTHON": "python3 -S"})
    assert message in done.stderr and not done.stdout


def test_the_help_and_the_completion_offer_no_option_that_is_refused(kb):
    script = kb("--completion", "bash").stdout
    offers = next(line for line in script.splitlines() if line.strip().startswith("triton)"))
    for text in kb("triton", "--help").stdout, offers:
        assert "--budget" in text and "--reference" in text
        assert not any(name in text for name in ("--slurm", "--shapes", "--detach", "--reuse"))
