"""Large arrays are restored and compared on the device: PoCL, or the stand-in for a GPU."""

import json
from pathlib import Path

import pytest
from test_kernel_gpu import both, gpu, standins  # noqa: F401

pytestmark = pytest.mark.compilers

BYTES = 4 << 20
# Each type's bytes, and its bits after the point.
TYPES = {"f8e4m3": (1, 3), "f8e5m2": (1, 2), "f16": (2, 10), "bf16": (2, 7), "f32": (4, 23)}
TYPES |= {"f64": (8, 52), "i32": (4, None)}
RIGHT, ONE_STEP_OFF, LAST_WRONG, ONE_UNWRITTEN, INPUT_CHANGED = range(5)

# It negates every other element. Each of 64 threads takes a run of them.
BODY = """
{
    int run = n / 64 + 1, end = (THREAD + 1) * run < n ? (THREAD + 1) * run : n;
    for (int i = THREAD * run; i < end; i++) {
        if (v == 3 && i == 70001)
            continue;
        for (int at = i * size; at < (i + 1) * size; at++)
            y[at] = x[at];
        y[(i + 1) * size - 1] ^= (i % 2 != (v == 2 && i == n - 1)) << 7;
        y[i * size] += v == 1 && i == 99999;
        if (v == 4 && i == n - 1)
            x[i * size] ^= 1;
    }
}
"""
OPENCL = """typedef uchar Byte;
#define THREAD (int)get_global_id(0)
__kernel void k(int v, int n, int size, __global Byte *x, __global Byte *y)"""
CUDA = """typedef unsigned char Byte;
#define THREAD (int)blockIdx.x
extern "C" __global__ void k(int v, int n, int size, Byte *x, Byte *y)"""


def run(kb, file, head, types, variants):
    kb.write(file, head + BODY)
    args = [{"name": name.lower(), "type": "i32", "value": name} for name in ("V", "N", "SIZE")]
    args.append({"name": "x", "type": "{T}", "size": "N", "fill": 3})
    args.append({"name": "y", "type": "{T}", "size": "N", "role": "out"})
    kernel = {"name": "k", "grid": [64], "block": [1], "args": args}
    kernel["reference"] = {"file": "ref.c", "name": "ref"}
    kb.write(
        "ref.c",
        "#include <string.h>\nvoid ref(int v, int n, int size, void *x, void *y) {"
        "memcpy(y, x, n * size);"
        "for (int i = 2 * size - 1; i < n * size; i += 2 * size) ((char *)y)[i] ^= 128; }",
    )
    sizes = {name: TYPES[name][0] for name in types}
    params = [{"$T": t, "$SIZE": s, "$N": BYTES // s + 1, "$V": variants} for t, s in sizes.items()]
    spec = {"file": file, "params": params, "problem": ["T", "SIZE", "N"], "kernel": kernel}
    kb.write("s.yaml", json.dumps(spec))
    rows = kb.rows("s.yaml", "--repeat=1", status=None)
    return {(row["params"]["T"], row["params"]["V"]): row for row in rows}


def test_every_type_is_compared_on_an_opencl_device(kb):
    if not Path("/etc/OpenCL/vendors/pocl.icd").exists():
        pytest.skip("PoCL is not installed")
    rows = run(kb, "k.cl", OPENCL, TYPES, list(range(5)))
    assert list(Path(kb.env["XDG_CACHE_HOME"]).glob("pocl/**/kbench_arrays.so"))
    for name, (size, fraction) in TYPES.items():
        last = BYTES // size
        assert rows[name, RIGHT]["metrics"]["max_error"] == 0
        if fraction:
            error = rows[name, ONE_STEP_OFF]["metrics"]["max_error"]
            assert error == pytest.approx(2.0 ** (1 - fraction), abs=0)
        else:
            assert rows[name, ONE_STEP_OFF]["error"].startswith("y[99999] is ")
        assert rows[name, LAST_WRONG]["error"].startswith(f"y[{last}] is -")
        assert "(never set)" in rows[name, ONE_UNWRITTEN]["error"]
        assert f"changed its input x[{last}]" in rows[name, INPUT_CHANGED]["error"]


@both
def test_scripted_large_arrays_cross_the_bus_once(kb, gpu):  # noqa: F811
    file = "k.cu" if gpu.backend == "cuda" else "k.hip"
    rows = run(kb, file, CUDA, ["bf16"], [ONE_STEP_OFF])
    assert rows["bf16", ONE_STEP_OFF]["metrics"]["max_error"] == 2**-6
    # These are the input and the expected output.
    assert sum(call.number >= BYTES for call in gpu.calls("copy")) == 2
    assert run(kb, file, CUDA, ["bf16"], [LAST_WRONG])["bf16", LAST_WRONG]["status"] == "wrong"
