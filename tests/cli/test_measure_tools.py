"""Runs that read the reports of Google Benchmark, nvbench and hyperfine."""

import json
import shutil
from pathlib import Path

import pytest

BENCHMARK = """\
#include <benchmark/benchmark.h>
static void wait(benchmark::State &state) {
    for (auto _ : state)
        state.SetIterationTime(1e-3 * SCALE * state.range(0));
    state.counters["scale"] = SCALE;
}
BENCHMARK(wait)->Arg(1)->Arg(4)->UseManualTime()->Iterations(2)->Repetitions(2);
static void fail(benchmark::State &state) { state.SkipWithError("no room"); }
BENCHMARK(fail);
BENCHMARK_MAIN();
"""


@pytest.mark.skipif(
    not Path("/usr/include/benchmark/benchmark.h").exists(), reason="needs libbenchmark-dev"
)
def test_google_benchmark(kb):
    kb.write("b.cc", BENCHMARK)
    spec = (
        "file: b.cc\nbuild: c++ {defines} {file} -lbenchmark -pthread -o {out}\n"
        "measure: google-benchmark\nparams: {SCALE: [3, 2]}\n"
    )
    for run in ("", "run: '{bin} --benchmark_format=json'", "run: '{bin} --benchmark_format=csv'"):
        kb.write("s.yaml", spec + run)
        kb("run", "s.yaml", "-c", "--repeat", "1", status=None)
        winners = {row["params"]["input_id"]: row for row in kb.rows("show", "rank=1")}
        assert {
            name: (row["samples_ms"], row["metrics"]["scale"]) for name, row in winners.items()
        } == {
            "wait/1/iterations:2/repeats:2/manual_time": (pytest.approx([2, 2]), 2),
            "wait/4/iterations:2/repeats:2/manual_time": (pytest.approx([8, 8]), 2),
        }
        assert {row["status"] for row in kb.rows("show", "input_id=fail")} == {"no-result"}


@pytest.mark.skipif(not shutil.which("hyperfine"), reason="needs hyperfine")
@pytest.mark.parametrize(
    "export", ["--export-json {csv}", "--export-csv {csv}", "--export-json /dev/stdout"]
)
def test_hyperfine(kb, export):
    kb.write(
        "s.yaml",
        f"params: {{S: [0.01, 0.02]}}\nmeasure: hyperfine\n"
        f"run: hyperfine -N -r 2 {export} 'sleep {{S}}' true",
    )
    rows = kb.rows("s.yaml", "--repeat", "1")
    assert sorted((row["params"]["input_id"], row["params"]["S"]) for row in rows) == [
        ("command", 0.01),
        ("command", 0.02),
        ("true", 0.01),
        ("true", 0.02),
    ]
    assert all(
        row["time_ms"] >= row["params"]["S"] * 1000
        for row in rows
        if row["params"]["input_id"] == "command"
    )


def test_nvbench_on_a_long_output(kb):
    """nvbench needs a GPU, so the report is written here."""

    def state(n):
        mean = {"tag": "nv/cold/time/gpu/mean", "data": [{"name": "value", "value": str(n)}]}
        return {
            "axis_values": [{"name": "N", "type": "int64", "value": str(n)}],
            "summaries": [mean],
            "is_skipped": n == 0,
        }

    report = {
        "devices": [],
        "note": "x" * 200_000,
        "benchmarks": [{"name": "copy", "states": [state(n) for n in range(3)]}],
    }
    kb.write("given", f"starting\n{json.dumps(report)}\ndone\n")
    kb.write("s.yaml", "run: cat given\nmeasure: nvbench")
    assert {row["params"]["input_id"]: row["time_ms"] for row in kb.rows("s.yaml")} == {
        "copy/N:1": 1000,
        "copy/N:2": 2000,
    }
    kb.write("s.yaml", "run: cat given\nmeasure: hyperfine")
    assert "its format is nvbench, not hyperfine" in kb.rows("s.yaml", status=1)[0]["error"]
