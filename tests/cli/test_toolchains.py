"""Each language, with its real compiler or interpreter."""

import json

import pytest
from harness import SOURCE_DIR

PYTHON = """\
import sys
open("words", "w").write(repr(sys.argv[1:-1]))
open(sys.argv[-1], "w").write("name,met (s),iters\\r\\nk,0.002,1\\r\\n")
"""
SHELL = 'echo "$1" >words; for last; do :; done; printf "name,met (ms),iters\\nk,2,1\\n" >"$last"\n'
GPU_PROGRAM = """\
#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif
#include <kbench.h>
const int x = 1;
template <int A, int B> struct Pair { static const int sum = A + B; };
static_assert(Pair<PAIR>::sum == 3, "the pair is too large");
__global__ void fill(int *out) { out[threadIdx.x] = Pair<PAIR>::sum; }
int main(int argc, char **argv) { return kbench_finish(kbench_start(argc, argv)); }
"""


def write_spec(kb, file, source, **params):
    kb.write(file, source)
    kb.write("k.yaml", json.dumps({"name": "k", "file": file, "params": [params]}))


def test_python_gets_every_parameter_as_an_argument(kb):
    write_spec(kb, "é k.py", PYTHON, **{"$M": 8, "B": True, "S": "a b;c"})
    kb("k.yaml")
    assert (kb.dir / "words").read_text() == repr(["--B=True", "--S=a b;c", "--M=8", "-o"])
    assert kb.rows("show")[0]["time_ms"] == 2


@pytest.mark.parametrize("first_line", ["", "#!/bin/sh\n"])
def test_a_shell_script_need_not_be_executable(kb, first_line):
    write_spec(kb, "k.sh", first_line + SHELL, S="$HOME *")
    kb("k.yaml")
    assert (kb.dir / "words").read_text() == "--S=$HOME *\n"
    assert kb.rows("show")[0]["time_ms"] == 2


@pytest.mark.parametrize(
    ("file", "variable"),
    [
        ("k.py", "PYTHON"),
        ("k.cu", "NVCC"),
        ("k.hip", "HIPCC"),
        ("k.mojo", "MODULAR_MOJO_MAX_DRIVER_PATH"),
    ],
)
def test_a_missing_tool_is_named(kb, file, variable):
    write_spec(kb, file, "", T=1)
    error = kb("k.yaml", env={variable: "absent"}, status=2).stderr
    assert f"absent (install it, or set {variable})" in error


@pytest.mark.compilers
@pytest.mark.parametrize(
    ("compiler", "file", "target", "arch"),
    [("nvcc", "k.cu", "nvidia:sm_80", b"sm_80"), ("hipcc", "k.hip", "amdgpu:mi250x", b"gfx90a")],
)
def test_gpu_programs_build_without_a_gpu(kb, need, compiler, file, target, arch):
    need(compiler)
    write_spec(kb, file, GPU_PROGRAM, PAIR=["1,1+x", "2,1+x"])
    kb("k.yaml", "--build", "--target-accelerator", target, "--debug-level=line-tables")
    built, failed = kb.rows("show")
    assert (built["status"], failed["status"]) == ("built", "build-failed")
    assert "the pair is too large" in failed["error"]
    assert arch in next(kb.dir.glob("kbench-output/out_0/k_*")).read_bytes()


@pytest.mark.compilers
def test_the_mojo_example(kb, need):
    need("mojo")
    spec = (SOURCE_DIR / "examples/mojo/dot.yaml", "--filter=WIDTH=16", "--filter=UNROLL=4")
    kb(*spec, "-O3", "--disable-warnings", "--strict", timeout=600)
    assert "what this build reads is unknown" not in kb("show", "--logs").stdout
    rows = kb.rows("show")
    assert [row["params"]["N"] for row in rows] == [1000, 100000]
    for row in rows:
        flops = 2 * row["params"]["N"] / row["time_ms"] / 1e6
        assert row["metrics"]["Arithmetic (GFLOPS/s)"] == pytest.approx(flops, rel=1e-3)


@pytest.mark.compilers
def test_a_mojo_error_is_quoted(kb, need):
    need("mojo")
    write_spec(kb, "k.mojo", "def main():\n    absent()\n", T=1)
    kb("k.yaml", status=1)
    assert kb.rows("show")[0]["error"].startswith("k.mojo:2:5: error:")
