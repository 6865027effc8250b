"""Bare kernels: the same tunings as Kernel Tuner from cold caches, and our cost per config."""

import json
import os
import shutil
import subprocess

from peers import HERE, KBENCH, Figure, median_ms, python_with

SAMPLES = 7
SIZE = 128
PARAMS = {"TS": [8, 16, 32], "WPT": [1, 2, 4, 8]}

# Kernel Tuner wants a C function to time itself, and to return the milliseconds.
C_GEMM = """\
#include <time.h>
#ifdef __cplusplus
extern "C"
#endif
float gemm(int M, int N, int K, const float *A, const float *B, float *C)
{
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int i = 0; i < M; i += WPT)
        for (int j = 0; j < N; j += TS) {
            float sum[WPT][TS] = {{0}};
            for (int k = 0; k < K; k++)
                for (int w = 0; w < WPT; w++)
                    for (int x = 0; x < TS; x++)
                        sum[w][x] += A[(i + w) * K + k] * B[k * N + j + x];
            for (int w = 0; w < WPT; w++)
                for (int x = 0; x < TS; x++)
                    C[(i + w) * N + j + x] = sum[w][x];
        }
    clock_gettime(CLOCK_MONOTONIC, &end);
    return (end.tv_sec - start.tv_sec) * 1e3 + (end.tv_nsec - start.tv_nsec) / 1e6;
}
"""

PEER = f"""\
import sys
import numpy as np
from kernel_tuner import tune_kernel

a, b = np.random.rand(2, {SIZE}, {SIZE}).astype(np.float32)
params, options = {PARAMS}, dict(lang="C", compiler="gcc", compiler_options=["-O2"])
count = len(params["TS"]) * len(params["WPT"])
if sys.argv[1].endswith(".cl"):
    params["HEIGHT"] = [1, 2, 4, 8, 16, 32]
    options = dict(lang="OpenCL", block_size_names=["TS", "HEIGHT"], grid_div_y=["TS"],
                   restrictions=["HEIGHT * WPT == TS"])
results, _ = tune_kernel(
    "gemm", open(sys.argv[1]).read(), ({SIZE}, {SIZE}),
    [np.int32({SIZE})] * 3 + [a, b, np.zeros_like(a)], params,
    answer=[None] * 5 + [a @ b], atol=1e-3, iterations={SAMPLES}, quiet=True, **options)
assert sum(isinstance(result["time"], float) for result in results) == count
"""

GEMM = {
    "name": "gemm",
    "args": [{"name": name, "type": "i32", "value": SIZE} for name in "MNK"]
    + [{"name": name, "type": "f32", "size": SIZE**2} for name in "AB"]
    + [{"name": "C", "type": "f32", "size": SIZE**2, "role": "out"}],
    "reference": {"file": "gemm_ref.c", "name": "gemm_ref"},
    "tolerance": {"atol": 0.001},
}
TUNINGS = {
    "OpenCL": ("gemm.cl", {"grid": [f"{SIZE} // TS"] * 2, "block": ["TS", "TS // WPT"]}),
    "C": ("gemm.c", {"options": "-O2"}),
}


def cold_run(folder, name, *command):
    """Returns the wall time of a command that starts with empty caches, PoCL's among them."""
    cache = folder / f"cache-{name}"
    settings = [f"XDG_CACHE_HOME={cache}", f"POCL_CACHE_DIR={cache}/pocl", "CCACHE_DISABLE=1"]
    return median_ms(["env", *settings, *command], rounds=1)[0]


def tune(folder, name, spec, *options):
    (folder / f"{name}.yaml").write_text(json.dumps(spec))
    return cold_run(folder, name, KBENCH, "run", f"{name}.yaml", "--strict", *options)


def cost_of_a_config(folder):
    """Returns the ms per config: the slope between two meshes of one build of a trivial kernel."""
    (folder / "set.c").write_text("void set(int x, int *out) { *out = x; }\n")
    args = [
        {"name": "x", "type": "i32", "value": 1},
        {"name": "out", "type": "i32", "size": 1, "role": "out"},
    ]
    spec = {"file": "set.c", "kernel": {"name": "set", "args": args}}
    few, many = (
        tune(folder, f"set{n}", spec | {"params": [{"$X": f"range({n})"}]}, "--repeat=1")
        for n in (100, 2100)
    )
    return (many - few) / 2000


def measure(folder):
    python = os.environ.get("KERNEL_TUNER_PYTHON") or python_with("kernel_tuner==1.5.0", "pyopencl")
    subprocess.run([python, "-c", "import kernel_tuner"], check=True)  # into the page cache
    shutil.copytree(HERE.parent.parent / "examples/opencl", folder, dirs_exist_ok=True)
    (folder / "gemm.c").write_text(C_GEMM)
    (folder / "peer.py").write_text(PEER)
    for name, (file, launch) in TUNINGS.items():
        spec = {"file": file, "params": [PARAMS], "kernel": GEMM | launch}
        ours = tune(folder, name, spec, f"--repeat={SAMPLES}")
        theirs = cold_run(folder, f"{name}-peer", python, "-W", "ignore", "peer.py", file)
        yield Figure(f"a GEMM in {name}", ours / 1e3, "Kernel Tuner", theirs / 1e3, 0.5, "s")
    yield Figure("our own cost a config", cost_of_a_config(folder), "the budget", 1, limit=1)
