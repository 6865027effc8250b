"""OpenCL kernels, on a real driver. A build takes over a second, so there are few."""

from pathlib import Path

import pytest
from harness import SOURCE_DIR

pytestmark = pytest.mark.compilers

DECLARATIONS = """\
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_ext.h>
#include "device/opencl_api.h"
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


@pytest.fixture
def cl(kb):
    if not any(Path("/etc/OpenCL/vendors").glob("*.icd")):
        pytest.skip("no OpenCL driver is installed")
    kb.write("reverse.cl", REVERSE)
    kb.write("expected.c", REFERENCE)
    kb.write("my headers/step.h", "#define STEP 0\n")
    return kb


def outcomes(kb, spec, status):
    kb.write("s.yaml", spec)
    kb("run", "s.yaml", status=status)
    return kb.rows("show")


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
    assert "--block 16x4x1" in cl("run", spec, "--dryrun").stdout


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
