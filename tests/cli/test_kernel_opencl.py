"""OpenCL kernels, on PoCL. Its compiler takes a second to start, so there are few."""

import contextlib
import os
import re
import signal
from pathlib import Path

import pytest
from harness import SOURCE_DIR
from test_children import is_alive

pytestmark = pytest.mark.compilers

DECLARATIONS = """\
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_ext.h>
#include "backends/opencl/api.h"
#define SAME_VALUE(name, value) _Static_assert(OPENCL_##name == CL_##name, #name);
#define SAME_TYPE(result, name, ...) _Static_assert( \\
    __builtin_types_compatible_p(__typeof__(((OpenclApi *)0)->name), __typeof__(&cl##name)), #name);
OPENCL_CONSTANTS(SAME_VALUE)
OPENCL_ERRORS(SAME_VALUE)
SAME_VALUE(DEVICE_TYPE_ALL, 0)
OPENCL_FUNCTIONS(SAME_TYPE)
"""

REVERSE = """\
#include "step.h"
__kernel void reverse(int fault, __global const float *in, __global float *out, __local float *tile)
{
    int x = get_local_id(0), n = get_local_size(0);
    tile[x] = in[x];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[x] = tile[n - 1 - x] + STEP + (fault && x == 5);
}
"""
REFERENCE = """\
void expected(int fault, const float *in, float *out)
{
    for (int x = 0; x < 8; x++)
        out[x] = in[7 - x];
}
"""
SPEC = """\
file: reverse.cl
params:
- {$FAULT: 0, $SHARED: 32, $BLOCK: 8}
%s
kernel:
  name: reverse
  grid: [1]
  block: [BLOCK]
  shared: SHARED
  cache: cold
  include: [my headers]
  args:
  - {name: fault, type: i32, value: FAULT}
  - {name: in, type: f32, size: 8}
  - {name: out, type: f32, size: 8, role: out}
"""
CHECKED = "  reference: {file: expected.c, name: expected}\n"
MISBEHAVING = """\
#define WAIT 1
#define CRASH 2
#if MODE == WAIT
#include "pipe"
#elif MODE == CRASH
#pragma clang __debug crash
#endif
__kernel void k(__global int *out) { *out = 1; }
"""
ONE_ITEM = "kernel: {name: k, grid: [1], block: [1], args: [{name: o, type: i32, size: 1}]}\n"


@pytest.fixture
def cl(kb):
    if not Path("/etc/OpenCL/vendors/pocl.icd").exists():
        pytest.skip("PoCL is not installed")
    kb.env.setdefault("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/pocl.icd")
    kb.write("reverse.cl", REVERSE)
    kb.write("expected.c", REFERENCE)
    kb.write("my headers/step.h", "#define STEP 0\n")
    return kb


def outcomes(kb, spec, status):
    kb.write("s.yaml", spec)
    kb("run", "s.yaml", status=status)
    return kb.rows("show")


def variants(kb):
    """Returns the variants in the binaries, and those that PoCL has unpacked or compiled."""
    cache = Path(kb.env["XDG_CACHE_HOME"])
    built = b"".join(map(Path.read_bytes, cache.glob("kbench/builds/*/*/bin/*")))
    packed = re.findall(r"/(\d+-\d+-[^/]+)/\w+\.so", built.decode("latin-1"))
    return packed, [path.parent.name for path in cache.glob("pocl/**/*.so")]


def test_our_declarations_are_those_of_the_headers(kb):
    if not Path("/usr/include/CL/cl_ext.h").exists():
        pytest.skip("the OpenCL headers are not installed")
    kb.write("same.c", DECLARATIONS)
    assert kb.run("cc", "-fsyntax-only", f"-I{SOURCE_DIR}/src", "same.c").stderr == ""


def test_the_example_is_right_and_its_builds_know_the_block(cl):
    spec = SOURCE_DIR / "examples/opencl/gemm.yaml"
    cl("run", spec, "--filter=TS=16", "--filter=WPT=4")
    rows = cl.rows("show")
    assert [(row["status"], row["metrics"]["shared (B)"]) for row in rows] == [("ok", 2048)] * 2
    assert all(row["time_ms"] > 0 for row in rows)
    assert variants(cl) == (["16-4-1-goffs0-smallgrid"],) * 2


def test_a_large_grid_is_compiled_once_too(cl):
    cl.write("k.cl", MISBEHAVING)
    launch = ONE_ITEM.replace("grid: [1], block: [1]", "grid: [13107], block: [B]")
    outcomes(cl, f"file: k.cl\nparams: [{{MODE: 0, $B: 5}}]\n{launch}", 0)
    assert variants(cl) == (["5-1-1-goffs0"],) * 2


def test_only_the_guilty_fail_and_a_changed_header_is_seen(cl):
    more = (
        "- {$FAULT: 1, $SHARED: 32, $BLOCK: 8}\n"
        "- {$FAULT: 0, $SHARED: 0, $BLOCK: 8}\n"
        "- {$FAULT: 0, $SHARED: 1000000000, $BLOCK: 8}\n"
        "- {$FAULT: 0, $SHARED: 32, $BLOCK: 100000}"
    )
    rows = {tuple(row["params"].values()): row for row in outcomes(cl, SPEC % more + CHECKED, 0)}
    assert rows[0, 32, 8]["status"] == "ok"
    assert rows[1, 32, 8]["status"] == "wrong"
    assert "give its bytes as `shared`" in rows[0, 0, 8]["error"]
    assert "local memory are over the device's limit" in rows[0, 10**9, 8]["error"]
    assert "100000 threads is over the device's limit" in rows[0, 32, 100000]["error"]

    cl.write("my headers/step.h", "#define STEP nonsense\n")
    (row,) = outcomes(cl, SPEC % "", 1)
    assert row["status"] == "build-failed"
    assert "reverse.cl:7" in row["error"]
    cl.write("my headers/step.h", "#define STEP 0\n")
    assert outcomes(cl, SPEC % "", 0)[0]["status"] == "ok"


def test_arguments_that_do_not_fit_are_named(cl):
    for old, new, message in [
        ("  - {name: in, type: f32, size: 8}\n", "", "takes 3 arguments before its __local one"),
        ("in, type: f32", "in, type: f64", "2 (in) is an array of f64 in the spec, but reverse"),
        ("i32, value: FAULT", "f32, value: FAULT", "is a scalar f32 in the spec, but reverse"),
        ("i32, value: FAULT", "i32, size: 1", "an array of i32 in the spec, but reverse takes int"),
    ]:
        (row,) = outcomes(cl, (SPEC % "").replace(old, new), 1)
        assert message in row["error"]


def test_a_build_is_of_the_header_beside_it_and_of_the_drivers_flags(cl):
    cl.write("src/k.cl", '#include "h.h"\n__kernel void k(__global int *out) { *out = V + W; }\n')
    cl.write("src/h.h", "#define V 1\n")
    cl.write("h.h", "#error not this one\n")
    cl.write("src/s.yaml", f"file: k.cl\nparams: [{{N: 1}}]\n{ONE_ITEM}")
    assert "undeclared identifier 'W'" in cl.rows("src/s.yaml", status=1)[0]["error"]
    cl("src/s.yaml", status=1)
    assert len(list(Path(cl.env["XDG_CACHE_HOME"]).glob("kbench/builds/*/*/record"))) == 1
    cl.env["POCL_EXTRA_BUILD_FLAGS"] = "-DW=2"
    refused = cl.rows("src/s.yaml", "--build-opts=-bogus", status=1)
    assert "-bogus: CL_INVALID_BUILD_OPTIONS" in refused[0]["error"]
    cl("src/s.yaml", "--build", "-O0", "--debug-level", "full", "--disable-warnings")
    assert cl.rows("src/s.yaml", "--run-only")[0]["status"] == "ok"


def misbehaving(kb, behaviours):
    """Writes a sweep that one compiler builds in order. It waits while `pipe` is open."""
    os.mkfifo(kb.dir / "pipe")
    kb.write("k.cl", MISBEHAVING)
    kb.write("s.yaml", f"file: k.cl\nparams: [{{MODE: {behaviours}}}]\n{ONE_ITEM}")
    return "s.yaml", "--num-cpu", 1


def descendants(pid):
    """Returns the descendants of `pid`, each with its command line."""
    found = {}
    for task in Path(f"/proc/{pid}/task").iterdir():
        for child in map(int, (task / "children").read_text().split()):
            found |= {child: Path(f"/proc/{child}/cmdline").read_bytes(), **descendants(child)}
    return found


def compilers(run):
    """Returns the compile server's pid, and then that of the compiler that it forked."""
    return [pid for pid, command in descendants(run.pid).items() if b"--server" in command]


def hold_compiler(kb, wait_until):
    """Waits until a compiler reads the pipe, and returns its writing end."""

    def writer():
        with contextlib.suppress(OSError):
            return open(os.open(kb.dir / "pipe", os.O_WRONLY | os.O_NONBLOCK), "w")

    return wait_until(writer, timeout=120)


def test_a_compiler_that_is_killed_or_crashes_blames_only_the_guilty(cl, wait_until):
    run = cl.start(*misbehaving(cl, "[0, WAIT, CRASH, 3]"))
    with hold_compiler(cl, wait_until):
        (cl.dir / "pipe").unlink()
        cl.write("pipe", "")
        os.kill(compilers(run)[0], signal.SIGKILL)
        run.communicate(timeout=120)
    rows = {row["params"]["MODE"]: row for row in cl.rows("show")}
    assert "killed by signal" in rows.pop("CRASH")["error"]
    assert [row["status"] for row in rows.values()] == ["ok"] * 3


def test_a_compiler_that_hangs_is_ended_by_a_timeout_or_with_kbench(cl, wait_until):
    sweep = misbehaving(cl, "[WAIT]")
    assert cl.rows(*sweep, "--build-timeout-secs", 1, status=1)[0]["status"] == "timeout"
    run = cl.start(*sweep)
    with hold_compiler(cl, wait_until):
        pids = compilers(run)
        assert len(pids) == 2
        run.kill()
        wait_until(lambda: not any(map(is_alive, pids)), timeout=2)


@pytest.mark.parametrize("strategy", ["auto", "random"])
def test_a_config_that_cannot_launch_costs_no_budget_and_no_build(cl, strategy):
    cl.write("k.cl", "__kernel void k(__global int *out) { *out = 1; }\n")
    launch = ONE_ITEM.replace("grid: [1], block: [1]", "grid: [G // 9], block: [B]")
    space = "params: {G: range(10), B: [1, 2, 100000]}\ntune: [G, B]"
    cl.write("s.yaml", f"file: k.cl\n{space}\n{launch}")
    cl("run", "s.yaml", "--search", strategy, "--budget", 2, "--seed", 1, status=None)
    rows = cl.rows("show")
    assert sorted(row["params"]["B"] for row in rows if row["status"] == "ok") == [1, 2]
    assert (len(rows) == 2) == (strategy == "auto")
    assert len(list(Path(cl.env["XDG_CACHE_HOME"]).glob("kbench/builds/*/*/record"))) == 2

    cl("run", "s.yaml", "--search", strategy, "--budget", 2, "--filter", "B=100000", status=1)
    assert any("over the device's limit" in row["error"] for row in cl.rows("show"))
