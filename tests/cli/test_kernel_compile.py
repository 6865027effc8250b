"""CUDA and HIP kernels, compiled by the real NVRTC and hiprtc with no GPU."""

import json
import re
import shutil
from pathlib import Path

import gpu_standins
import pytest
from harness import SOURCE_DIR

pytestmark = pytest.mark.compilers

TARGETS = {"cu": "nvidia:sm_90", "hip": "amdgpu:gfx90a"}
both = pytest.mark.parametrize("language", TARGETS)

ROTATE = """
template <typename T, int N> __global__ void rotate(T *data, int by)
{
    __shared__ T staged[N];
    staged[threadIdx.x] = data[threadIdx.x];
    __syncthreads();
    data[threadIdx.x] = staged[by];
}
"""


@pytest.fixture(autouse=True)
def _toolkits(need):
    need("nvcc")
    need("hipcc")


def write(kb, language, source, sizes=(64,), name="rotate<float, SIZE>", **more):
    kb.write(f"k.{language}", source)
    args = [
        {"name": "data", "type": "f32", "size": 64, "role": "inout"},
        {"name": "by", "type": "i32", "value": 1},
    ]
    kernel = {"name": name, "grid": [1], "block": [64], "args": args, **more}
    spec = {"name": "k", "file": f"k.{language}", "params": [{"SIZE": sizes}], "kernel": kernel}
    kb.write("k.yaml", json.dumps(spec))


def build(kb, language, status=0, target=None, **options):
    target = f"--target-accelerator={target or TARGETS[language]}"
    done = kb("k.yaml", "--build", target, status=status, **options)
    return done.stdout + done.stderr


def metric(kb, name):
    return {row["params"]["SIZE"]: row["metrics"].get(name) for row in kb.rows("show")}


@both
def test_a_template_reports_its_resources(kb, language):
    write(kb, language, ROTATE, [64, 300], "rotate<float, SIZE * 2>")
    printed = build(kb, language)
    assert metric(kb, "shared (B)") == {64: 512, 300: 2400}
    assert metric(kb, "spills (B)") == {64: 0, 300: 0}
    assert all(0 < count < 32 for count in metric(kb, "registers").values())
    assert "registers" in printed
    assert "2400" in printed


@both
def test_too_much_shared_memory_fails_that_config_alone(kb, language):
    write(kb, language, ROTATE, [64, 100000])
    build(kb, language, status=None)
    small, large = sorted(kb.rows("show"), key=lambda row: row["params"]["SIZE"])
    assert small["metrics"]["shared (B)"] == 256
    assert large["status"] == "build-failed"
    assert {"cu": "too much shared data", "hip": "local memory"}[language] in large["error"]


@both
def test_an_error_names_its_file_and_line(kb, language):
    write(kb, language, ROTATE.replace("[by]", "[nowhere]"))
    build(kb, language, status=1)
    (row,) = kb.rows("show")
    assert "nowhere" in row["error"]
    assert {"cu": "k.cu(7)", "hip": "k.hip:7:"}[language] in row["error"]


@both
def test_an_edited_header_is_compiled_again(kb, language):
    write(kb, language, '#include "extra.h"' + ROTATE.replace("[N]", "[N + EXTRA]"))
    for extra in (1, 20):
        kb.write("extra.h", f"#define EXTRA {extra}\n")
        build(kb, language)
        assert metric(kb, "shared (B)") == {64: 4 * (64 + extra)}


def test_spills_are_those_of_the_named_kernel(kb):
    source = """#include <cuda_fp16.h>
    __global__ void before(float *data) { *data = __float2half(1); }
    __global__ void hungry(float *data, int by)
    {
        float held[SIZE];
        _Pragma("unroll") for (int i = 0; i < SIZE; i++) held[i] = data[i * by];
        __syncthreads();
        _Pragma("unroll") for (int i = 0; i < SIZE; i++) data[i] = held[i] * held[SIZE - 1 - i];
    }
    __global__ void after(float *data) { *data = 2; }
    """
    write(kb, "cu", source, [2, 128], "hungry", options="--maxrregcount=32")
    build(kb, "cu")
    spills = metric(kb, "spills (B)")
    assert spills[2] == 0 < spills[128]
    assert metric(kb, "stack (B)")[128] > 0


def test_an_unknown_amd_architecture_is_named(kb):
    write(kb, "hip", ROTATE)
    kb("k.yaml", "--build", "--target-accelerator", "amdgpu:gfx9999", status=1)
    assert "gfx9999" in kb.rows("show")[0]["error"]


@both
def test_no_gpu_is_a_clear_error(kb, language):
    write(kb, language, ROTATE)
    hidden = {"CUDA_VISIBLE_DEVICES": "-1", "HIP_VISIBLE_DEVICES": "-1"}
    done = kb("run", "k.yaml", status=None, env=hidden)
    assert done.returncode in (1, 2)
    assert f"no {language.replace('cu', 'cuda')} device can be used: " in done.stderr
    assert len(done.stderr.splitlines()) <= 3


@pytest.mark.parametrize(
    ("spec", "language", "terms", "shared"),
    [
        ("cuda/gemm.yaml", "cu", ("M=100", "TS=32", "RPT=4"), 2 * 32 * 32 * 4),
        ("hip/stencil.yaml", "hip", ("N=10000", "THREADS=64", "ITEMS=4"), (256 + 8) * 4),
    ],
)
def test_the_examples_compile_and_are_right(kb, spec, language, terms, shared):
    filters = [f"--filter={term}" for term in terms]
    path = SOURCE_DIR / "examples" / spec
    kb(path, "--build", "--target-accelerator", TARGETS[language], *filters)
    assert [row["metrics"]["shared (B)"] for row in kb.rows("show")] == [shared]
    standins = gpu_standins.environment(kb.dir / "standins", path.parent.name)
    kb("run", path, *filters, env=standins)
    assert [(row["status"], row["verified"]) for row in kb.rows("show")] == [("ok", True)]


def test_our_declarations_agree_with_the_vendors(kb):
    """nvml.h is in the toolkit, or on $CPATH."""
    include = Path(shutil.which("nvcc")).parent.parent / "include"
    compiler = ("c++", "-std=c++17", "-fsyntax-only", "-w", f"-I{include}")
    if kb.run(*compiler, "-xc++", "-", input="#include <nvml.h>", status=None).returncode:
        pytest.skip("nvml.h is not installed")
    kb.run(*compiler, f"-I{SOURCE_DIR}/src", SOURCE_DIR / "tests/cli/gpu_api_check.cpp")


@both
def test_the_compiler_flags_of_the_command_line_reach_the_compiler(kb, language):
    write(kb, language, ROTATE)
    flags = "-O1", "--debug-level", "line-tables", "--disable-warnings"
    kb("k.yaml", "--build", "--target-accelerator", TARGETS[language], *flags)
    (record,) = Path(kb.env["XDG_CACHE_HOME"]).glob("kbench/builds/*/*/record")
    assert re.search("command=.*-O1 .*line-.* -w", record.read_text())
    assert "--march means nothing" in kb("k.yaml", "--dryrun", "--march", "znver3").stderr


@both
def test_a_target_of_the_other_vendor_is_refused(kb, language):
    write(kb, language, ROTATE)
    (other,) = set(TARGETS.values()) - {TARGETS[language]}
    refused = kb("k.yaml", "--build", "--target-accelerator", other, status=2)
    assert f"{other} is for" in refused.stderr


def test_an_option_that_the_assembler_refuses_is_named(kb):
    write(kb, "cu", ROTATE, options="--ptxas-options=--bogus")
    build(kb, "cu", status=1)
    assert "bogus" in kb.rows("show")[0]["error"]


HOPPER = """
#ifndef __CUDA_ARCH_FEAT_SM90_ALL
#error it is not built for Hopper
#endif
__global__ void k(float *data, int by) {
    asm volatile("wgmma.fence.sync.aligned;");
    *data = by ? -INFINITY : M_PI;
}
"""


@pytest.mark.parametrize("target", ["nvidia:sm_90", "nvidia:H100", "NVIDIA GH200 480GB"])
def test_hopper_gets_its_own_instructions(kb, target):
    write(kb, "cu", HOPPER, name="k")
    build(kb, "cu", target=target)


def test_a_program_is_built_for_its_gpu(kb):
    kb.write("p.cu", "")
    spec = kb.write("p.yaml", "file: p.cu\nparams: {X: 1}")
    nvcc = kb.write("nvcc", f'#!/bin/sh\necho "$@" >{kb.dir}/words\nexit 1\n')
    env = {**gpu_standins.environment(kb.dir / "standins", "cuda"), "NVCC": nvcc}

    def arch(*options, **more):
        kb(spec, "--build", *options, env={**env, **more}, status=1)
        return [word for word in (kb.dir / "words").read_text().split() if "arch" in word]

    assert arch() == ["-arch=sm_86"]
    assert arch(NVCCFLAGS="-arch=sm_80") == ["-arch=sm_80"]
    assert arch("--target-accelerator=nvidia:h100") == ["-gencode=arch=compute_90a,code=sm_90a"]


ORDINARY = """
#include <algorithm>
#include <assert.h>
#include <cfloat>
#include <cmath>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cuda.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <iostream>
#include <limits.h>
#include <limits>
#include <stdint.h>
#include <string.h>
#include <type_traits>
#include <utility>
#include "own.h"

inline int ceil_div(int a, int b) { return (a + b - 1) / b; }
struct Pair { char a; std::int64_t b; };
constexpr float lowest = -INFINITY;
static_assert(std::is_same_v<T, float> && offsetof(Pair, b) == 8 && sizeof(CUtensorMap) == 128);

__global__ void k(float *data, int by)
{
    __shared__ T tile[TILE];
    tile[threadIdx.x] = std::max(std::sqrt(*data), +lowest) + std::exp(*data) + M_PI + FLT_MIN;
    __syncthreads();
    assert(by < INT_MAX && by < UINT16_MAX);
    *data = std::isnan(tile[by]) ? std::numeric_limits<T>::max() : std::abs(tile[by]) + NAN;
}
"""


@pytest.mark.parametrize("compiler", ["nvrtc", "nvcc"])
def test_cuda_as_it_is_written_for_nvcc(kb, compiler):
    kb.write("own.h", "#include <cstdint>\n#define TILE (SIZE + size + width)\n")
    options = "-O3 -std c++17 --expt-relaxed-constexpr -Xcompiler -fPIC,-Wall -Xptxas -O2,-v"
    options += " -gencode arch=compute_80,code=sm_80 --use_fast_math -lineinfo -maxrregcount 64"
    options += " -DT=float -D size=2 -Dwidth=3 -Dvalue=1 -Dtype=1"
    write(kb, "cu", ORDINARY, name="k", options=options, compiler=compiler)
    build(kb, "cu")
    assert metric(kb, "shared (B)") == {64: 4 * 69}


def test_a_library_does_not_see_the_parameters(kb):
    kb.write("lib/cute/a.hpp", "template <int SIZE> struct Int {};\nconstexpr int x = CUTE_X;\n")
    kb.write("own.h", '#include "cute/a.hpp"\nInt<SIZE> *pointer();\n')
    write(kb, "cu", '#include "own.h"' + ROTATE, options="-DCUTE_X=1", include="lib")
    build(kb, "cu")
    kb.write("lib/cute/a.hpp", "#error it was edited\n")
    assert "it was edited" in build(kb, "cu", status=1)


@pytest.mark.parametrize(("language", "compiler"), [("cu", "nvcc"), ("hip", "hipcc")])
def test_host_code_builds_with_the_offline_compilers(kb, language, compiler):
    source = ROTATE + "__global__ void other() {}\nint main() { other<<<1, 1>>>(); }\n"
    if language == "cu":
        write(kb, language, source)
        assert "compiler: nvcc" in build(kb, language, status=1) + kb("show", "--logs").stdout
    write(kb, language, source, name="rotate<float, SIZE * 2>", compiler=compiler)
    build(kb, language)
    assert metric(kb, "shared (B)") == {64: 512}


def test_the_hopper_example_builds_without_spills(kb):
    spec = SOURCE_DIR / "examples/hopper/gemm.yaml"
    filters = [f"--filter={term}" for term in ("M=1000", "BM=128", "BN=256", "STAGES=4")]
    kb(spec, "--build", "--target-accelerator=nvidia:H100", *filters)
    (row,) = kb.rows("show")
    assert row["metrics"]["registers"] > 128
    assert row["metrics"]["spills (B)"] == row["metrics"]["stack (B)"] == 0


@pytest.mark.parametrize(
    ("variable", "place"),
    [
        ("CUDA_HOME", ""),
        ("CONDA_PREFIX", "targets/x86_64-linux"),
        ("VIRTUAL_ENV", "lib/python3.12/site-packages/nvidia/cuda_nvrtc"),
    ],
)
def test_the_nvrtc_that_suits_an_older_driver_is_found(kb, variable, place):
    """Only this toolkit has an NVRTC of the driver's release, and that header."""
    env = gpu_standins.environment(kb.dir / "standins", "cuda")
    toolkit = kb.dir / "toolkit" / place
    kb.write(toolkit / "include/cuda_fp16.h", "#define FROM_THERE 1\n")
    (toolkit / "lib").mkdir()
    shutil.copy(next(kb.dir.glob("standins/libnvrtc.so.*")), toolkit / "lib/libnvrtc.so.11.2")
    write(kb, "cu", "#include <cuda_fp16.h>\nstatic_assert(FROM_THERE);" + ROTATE)
    build(kb, "cu", env={**env, variable: kb.dir / "toolkit", "STANDIN_DRIVER": 11080})
