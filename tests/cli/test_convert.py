"""kbench convert: Tensile configs and T1 files."""

import json
from itertools import zip_longest
from pathlib import Path

import pytest

SIZE_NAMES = ["M", "N", "batch", "K", "ldd", "ldc", "lda", "ldb"]
FORK = "ForkParameters: [A: [1, 2]]"


def sizes(text):
    return f"BenchmarkFinalParameters: [ProblemSizes: [{text}]]"


ONE = sizes("Exact: [1, 2, 3]")


def config(*lines):
    """Returns a Tensile config with one step, whose keys begin on line 3."""
    return "BenchmarkProblems:\n- - {OperationType: GEMM}\n  - " + "\n    ".join(lines) + "\n"


def mesh(kb, *names):
    lines = kb("mesh", "out/000.yaml").stdout.splitlines()
    points = [dict(p.lstrip("$").split("=") for p in line.split("/")[1:]) for line in lines]
    return sorted(" ".join(point.get(name, "-") for name in names) for point in points)


def convert(kb, *lines):
    return kb("convert", kb.write("t.yaml", config(*lines)), "-o", "out")


def holds(kb, spec, point):
    filters = [
        f"--filter={name}={'x'.join(map(str, value)) if isinstance(value, list) else value}"
        for name, value in point.items()
    ]
    return int(kb("mesh", spec, "--count", *filters).stdout) > 0


def test_real_configs_have_their_counts_and_samples(kb, corpus):
    folder = corpus / "tensile"
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        second = [folder / "sizeList-example.yaml"] if name.startswith("vega20") else []
        specs = kb("convert", folder / name, *second, "-o", name).stdout.splitlines()
        for spec, step in zip(specs, expected["steps"], strict=True):
            count = (step["permutations"] + step["custom_kernels"]) * step["problem_sizes"]
            assert int(kb("mesh", spec, "--count").stdout) == count, spec
            samples = list(step.get("sample_permutations", {}).values())
            sampled = step["sample_sizes_with_ld"].values()
            problems = [dict(zip(SIZE_NAMES, size, strict=True)) for size in sampled]
            for sample, problem in zip_longest(samples, problems, fillvalue={}):
                assert holds(kb, spec, sample | problem), (spec, sample, problem)


@pytest.mark.parametrize(
    ("fork", "points"),
    [
        ("Groups: [[{A: [0, 1], B: [5, 6]}]]", ["0 5", "0 6", "1 5", "1 6"]),
        ("A: [1, 2], B: [3], Groups: [[{B: 4}, {A: 9}]]", ["1 4", "2 4", "9 3"]),
        ("A: [1, 1, true]", ["1 -", "1 -", "True -"]),
        ("A: [1, 1], Groups: [[{A: 9}, {B: 2}], [{C: 1}]]", ["1 2", "1 2", "9 -"]),
        ("A: [[0, 4], [4, 4]], B: ['1+1']", ["0x4 1+1", "4x4 1+1"]),
        ("A: [1], Groups: [[]]", []),
        ("", []),
    ],
)
def test_permutations(kb, fork, points):
    convert(kb, f"ForkParameters: [{fork}]", ONE)
    assert mesh(kb, "A", "B") == points


@pytest.mark.parametrize(
    ("text", "points"),
    [
        ("Range: [[2, 4], [9, 1, 3]]", ["2 9 2 2", "4 9 4 4"]),
        ("Range: [[1, 1, 1, 4], 0, [7]]", ["1 1 7 1", "2 2 7 2", "4 4 7 4"]),
        ("Exact: [2, 3, 4], Exact: [2, 3, 4]", ["2 3 4 2"] * 2),
        ("Exact: {sizes: [2, 3, 4], stridesA: [1, 8]}", ["2 3 4 8"]),
        ("", []),
    ],
)
def test_sizes(kb, text, points):
    convert(kb, "ForkParameters: [A: [1]]", sizes(text))
    assert mesh(kb, "M", "N", "K", "lda") == points


def test_the_wildcard_finds_each_kernel_for_each_size(kb):
    twice = sizes("Exact: [1, 2, 3], Exact: [1, 2, 3]")
    convert(kb, "CustomKernels: ['*']", "ForkParameters: [A: [1]]", twice)
    kb.write("out/CustomKernels/a.s", "")
    kb.write("out/CustomKernels/b.s", "")
    assert mesh(kb, "custom", "A") == ["- 1", "- 1", "a -", "a -", "b -", "b -"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("JoinParameters: [MacroTile]", "retired"),
        ("ForkParameters: [A: []]", "A has no values"),
        ("ForkParameters: [A: null]", "A must be a list"),
        ("ForkParameters: [Groups: [[{A: []}]]]", "A has no values"),
        ("InternalSupportParams: {A: 1}", "needs CustomKernels"),
        ("CustomKernels: ['*', a]", "wildcard"),
        ("BenchmarkFinalParameters: [ICacheFlush: [true]]", "begins with ProblemSizes"),
        (sizes("Exact: [1, 2]"), "3 sizes"),
        (sizes("Exact: [1, 2, -1]"), "not -1"),
        (sizes("Exact: {sizes: [1, 2, 3], pad: 1}"), "no field pad"),
        (sizes("Range: [[1, 0, 5]]"), "never advances"),
        (sizes("Range: [[1], 1]"), "earlier dimension"),
        (sizes("Range: [[1, 2, 3, 4, 5]]"), "1 to 4 numbers"),
        (sizes("Range: [[1, 1000000000000]]"), "limit"),
        (sizes("MinStride: [1, 1, 1], MinStride: [1, 1, 1]"), "once"),
        (sizes("Exactly: [1, 2, 3]"), "Exactly is not"),
    ],
)
def test_a_bad_step_writes_nothing(kb, line, cause):
    kb.write("t.yaml", config(FORK) + f"  - {line}\n")
    said = kb("convert", "t.yaml", "-o", "out", status=2).stderr
    assert "t.yaml:4: " in said
    assert cause in said
    assert not (kb.dir / "out").exists()


def test_t1(kb, corpus):
    said = kb("convert", corpus / "results/t1_input.json", "-o", "out").stderr
    text = (kb.dir / "out/000.yaml").read_text()
    assert "left out: General" in said
    assert "#   left out: General" in text
    assert '"ceil_div(4096, block_size_x * tile_size_x)"' in text
    assert '{name: d_filter, type: f32, size: "15 * 15"}' in text
    assert kb("mesh", "out/000.yaml", "--count").stdout == "4362\n"


UNROLLED = """\
#ifndef kernel_tuner
#error the tuned values would be replaced
#endif
#include "one.h"
__kernel void fill(__global float *out) {
    #pragma unroll loop_unroll_factor_i
    for (int i = 0; i < 4; i++)
        out[4 * get_global_id(0) + i] = ONE * block_size_y;
}
"""


def write_t1(kb, size="ProblemSize[0] * 4"):
    parameters = {"block_size_x": "[8]", "loop_unroll_factor_i": "[0, 2]"}
    kernel = {
        "Language": "OpenCL",
        "KernelName": "fill",
        "KernelFile": "fill.cl",
        "ProblemSize": [64],
        "GridDivX": ["block_size_x"],
        "LocalSize": {"X": "block_size_x"},
        "Arguments": [
            {
                "Name": "out",
                "Type": "float",
                "MemoryType": "Vector",
                "AccessType": "WriteOnly",
                "Size": size,
            }
        ],
    }
    space = {
        "TuningParameters": [
            {"Name": name, "Values": values} for name, values in parameters.items()
        ]
    }
    kb.write(
        "theirs/t1.json", json.dumps({"ConfigurationSpace": space, "KernelSpecification": kernel})
    )
    kb.write("theirs/one.h", "#define ONE 1\n")


@pytest.mark.skipif(not Path("/etc/OpenCL/vendors/pocl.icd").exists(), reason="needs PoCL")
def test_a_kernel_for_kernel_tuner_runs_from_any_folder(kb):
    write_t1(kb)
    kb.write("theirs/fill.cl", UNROLLED)
    kb("convert", "theirs/t1.json", "-o", "out")
    assert [row["status"] for row in kb.rows("run", "out/000.yaml", "--repeat", "1")] == [
        "ok",
        "ok",
    ]


def test_t1_names_its_source_by_the_whole_path(kb):
    write_t1(kb, size="M // 4")
    source = kb.write("theirs/fill.cl", "")
    assert (
        "a size reads M, which is no parameter"
        in kb("convert", "theirs/t1.json", "-o", "out").stderr
    )
    assert str(source) in (kb.dir / "out/000.yaml").read_text()


def test_t1_may_escape_surrogates(kb):
    parameter = {"Name": "A", "Type": "string", "Values": "['\U0001f680']"}
    space = {"TuningParameters": [parameter], "Conditions": []}
    kb.write("t1.json", json.dumps({"Note": "\\ud83d\\ude80", "ConfigurationSpace": space}))
    kb("convert", "t1.json", "-o", "out")
    assert "A=\U0001f680" in kb("mesh", "out/000.yaml").stdout
