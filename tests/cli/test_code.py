"""kbench code, with real compilers and disassemblers and no GPU."""

import json
import shutil

import pytest

SCALE = """void scale(float *data) {
    _Pragma("GCC unroll 16") for (int i = 0; i < COUNT; i++)
        ((volatile float *)data)[i] = data[i + 16] / data[40];
}
"""
SPEC = """file: k.c
params: {COUNT: [2, 5]}
kernel: {name: scale, args: [{name: data, type: f32, size: 64, role: inout}]}
"""
ROTATE = """template <int N> __global__ void rotate(float *data) {
    __shared__ float staged[N];
    staged[threadIdx.x] = data[threadIdx.x];
    __syncthreads();
    data[threadIdx.x] = staged[3];
}
"""


def code(kb, *args):
    return json.loads(kb("code", *args, "--format", "json").stdout)


def count(side, part):
    return sum(number for name, number in side["mix"].items() if part in name)


@pytest.fixture
def built(kb):
    kb.write("k.c", SCALE)
    kb("run", kb.write("k.yaml", SPEC), "--build")


@pytest.mark.usefixtures("built")
def test_the_assembly_is_that_of_the_config_as_it_was_built(kb):
    kb.write("k.c", "gone")
    (two,), (five,) = code(kb, "COUNT=2"), code(kb, "last", "COUNT=5", "--level", "asm")
    assert (two["level"], two["params"]) == ("asm", {"COUNT": 2})
    assert 2 * count(five, "div") == 5 * count(two, "div") > 0
    assert "kbench_entry" in two["code"] and "frame_dummy" not in two["code"]


@pytest.mark.usefixtures("built")
def test_two_results_face_each_other(kb):
    assert code(kb, "COUNT=2", "--beside", "COUNT=5") == code(kb, "COUNT=2") + code(kb, "COUNT=5")
    lines = kb("code", "COUNT=2", "--beside", "COUNT=5").stdout.splitlines()
    assert ["COUNT", "2", "|", "COUNT", "5"] in [line.split() for line in lines]
    divisions = [line for line in lines if "div" in line and ":" in line]
    assert {(line.count("div"), "|" in line) for line in divisions} == {(2, False), (1, True)}


@pytest.mark.usefixtures("built")
def test_what_cannot_be_shown_says_why(kb):
    assert "2 results match" in kb("code").stderr
    assert "it has asm" in kb("code", "COUNT=2", "--level", "ptx", status=2).stderr
    assert "no result matches" in kb("code", "COUNT=9", status=2).stderr
    assert "no other result" in kb("code", "COUNT=2", "--beside", "COUNT=2", status=2).stderr
    assert "built nothing" in kb("code", kb.write("r.csv", "A,time_ms\n1,1\n"), status=2).stderr
    shutil.rmtree(kb.env["XDG_CACHE_HOME"])
    assert "no longer" in kb("code", "COUNT=2", status=1).stderr
    kb.write("k.c", "#error not today\n")
    kb("run", "k.yaml", "--build", status=1)
    assert "not today" in kb("code", "COUNT=2", status=2).stderr


def build_for_gpu(kb, suffix, target, **more):
    kb.write(f"k.{suffix}", ROTATE)
    args = [{"name": "data", "type": "f32", "size": 64, "role": "inout"}]
    kernel = {"name": "rotate<SIZE>", "grid": [1], "block": [64], "args": args, **more}
    spec = {"file": f"k.{suffix}", "params": {"SIZE": 100}, "kernel": kernel}
    kb(kb.write("k.yaml", json.dumps(spec)), "--build", "--target-accelerator", target)


@pytest.mark.compilers
@pytest.mark.usefixtures("torch")
@pytest.mark.parametrize("more", [{}, {"compiler": "nvcc"}], ids=["nvrtc", "nvcc"])
def test_cuda_gives_ptx_and_sass(kb, need, more):
    need("nvcc")
    build_for_gpu(kb, "cu", "nvidia:sm_90", **more)
    (sass,), (ptx,) = code(kb), code(kb, "--level", "ptx")
    assert sass["level"] == "sass" and sass["resources"]["shared (B)"] == 400
    assert [count(sass, name) for name in ("BAR.SYNC", "STS", "LDG", "NOP")] == [1, 1, 1, 0]
    assert [count(ptx, name) for name in ("bar.sync", "st.shared", "ld.global")] == [1, 1, 1]


@pytest.mark.compilers
def test_hip_gives_amdgcn(kb, need):
    need("hipcc")
    build_for_gpu(kb, "hip", "amdgpu:gfx90a")
    (side,) = code(kb)
    assert side["level"] == "amdgcn"
    assert [count(side, name) for name in ("s_barrier", "ds_write", "s_endpgm")] == [1, 1, 1]


@pytest.mark.compilers
def test_opencl_on_the_cpu_gives_assembly(kb):
    kb.write("k.cl", "kernel void f(global float *data) { data[get_global_id(0)] *= data[70]; }")
    args = [{"name": "data", "type": "f32", "size": 80, "role": "inout"}]
    kernel = {"name": "f", "grid": [1], "block": [64], "args": args}
    spec = {"file": "k.cl", "params": {"A": 1}, "kernel": kernel}
    kb(kb.write("k.yaml", json.dumps(spec)), "--build")
    (side,) = code(kb)
    assert side["level"] == "asm" and count(side, "mul") > 0
