"""The JSON formats that kbench imports."""

import json
import math

import pytest
from pytest import approx


def strict(text):
    return json.loads(text, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


def show(kb, content):
    if isinstance(content, dict):
        content = json.dumps(content)
    path = kb.write("results.dat", content) if isinstance(content, str) else content
    shown = strict(kb("show", path, "--format", "json").stdout)
    return shown["run"], shown["results"]


def column(rows, key):
    return [row[key] for row in rows]


def cache(*lines):
    head = '{"device_name": "", "kernel_name": "k", "tune_params_keys": ["x"],\n"cache": {\n'
    return head + ",\n".join(
        f'"{x}": {json.dumps({"x": x} | rest)}' for x, rest in enumerate(lines)
    )


@pytest.mark.parametrize("name", ["kernel_tuner_cache", "t4_results"])
def test_real_tuning_results(kb, corpus, name):
    run, rows = show(kb, corpus / f"results/{name}.json")
    assert column(rows, "status") == ["ok", "ok", "ok", "run-failed", "build-failed"]
    assert column(rows, "rank") == [1, 2, 3, None, None]
    assert rows[0]["time_ms"] == 0.5536000076681376
    assert (len(rows[0]["samples_ms"]), len(rows[0]["params"]), run["problem"]) == (32, 10, [])
    assert run["device"] == (None if name == "t4_results" else "NVIDIA A100-PCIE-40GB")


def test_real_google_benchmark(kb, corpus):
    run, [row] = show(kb, corpus / "results/google_benchmark.json")
    assert row["params"] == {"benchmark": "BM_fib", "arg0": 10}
    assert row["samples_ms"] == approx([26.58128282e-6, 25.87009646e-6, 26.78681405e-6])
    assert (row["time_ms"], row["metrics"]["allocs_per_iter"]) == (row["samples_ms"][0], 3)
    assert (run["host"], run["started"]) == ("localhost", "2026-10-21T22:43:37Z")


def test_real_nvbench(kb, corpus):
    run, rows = show(kb, corpus / "results/nvbench.json")
    assert column(rows, "status") == ["ok"] * 4 + ["skipped", "ok"]
    assert list(rows[0]["params"].values()) == ["copy_sweep_grid_shape", 0, 64, 64]
    assert (rows[0]["time_ms"], rows[0]["samples_ms"]) == (approx(6.485689823), [])
    assert rows[0]["metrics"]["nv/batch/time/gpu/mean_ms"] == approx(6.479606723)
    assert (rows[0]["device"], run["facts"]["measure"]) == ("Quadro GV100", "device")
    assert rows[4]["error"].startswith("Not a conversion")


@pytest.mark.parametrize(
    ("version", "name", "times", "count"),
    [(1, "ms", [1.485811, 2.454788], 3), (2, "n", [1.912416, 2.716129], 1)],
)
def test_real_hyperfine(kb, corpus, version, name, times, count):
    run, rows = show(kb, corpus / f"results/hyperfine_v{version}.json")
    assert rows[1]["params"] == {"command": "sleep 0.002", name: 2}
    assert column(rows, "time_ms") == approx(times)
    assert (len(rows[0]["samples_ms"]), run["facts"]["measure"]) == (count, "wall")


@pytest.mark.parametrize("end", ["}\n}", ",", ",\n", "", ',\n"9": {"x": 9, "ti'])
def test_kernel_tuner_failures_and_unfinished_ends(kb, end):
    text = cache(
        {"time": 2, "times": [1, 1, 4]},
        {"time": "InvalidConfig"},
        {"__error__": "CompilationFailedConfig"},
        {"time": 1, "GB/s": "RuntimeFailedConfig"},
        {"time": "ErrorConfig"},
        {"time": 1e20},
    )
    run, rows = show(kb, text + end)
    assert column(rows, "status") == ["ok", "skipped", "build-failed"] + ["run-failed"] * 3
    assert column(rows, "time_ms") == [2] + [None] * 5
    assert (run["state"], run["device"]) == ("done" if end == "}\n}" else "stopped", None)


def test_t4_units_objective_and_invalidity(kb):
    def result(x, invalidity):
        return {
            "configuration": {"M": x},
            "invalidity": invalidity,
            "correctness": 1,
            "times": {"runtimes": [x * 1000]},
            "measurements": [{"name": "GFLOP/s", "value": x}],
            "objectives": ["GFLOP/s"],
        }

    results = [result(1, "correct"), result(2, "correct"), result(3, "correctness")]
    _, rows = show(kb, {"metadata": {"timeunit": "microseconds"}, "results": results})
    assert column(rows, "time_ms") == [2, 1, None]
    assert (column(rows, "rank"), rows[2]["status"]) == ([1, 2, None], "wrong")


def test_google_aggregates_failures_and_fits(kb):
    benchmarks = [
        {"name": "a/n:4_mean", "real_time": 3, "time_unit": "s"},
        {"name": "a/n:4_stddev", "real_time": 1, "time_unit": "s"},
        {"name": "a_BigO", "run_name": "a", "run_type": "aggregate"},
        {"name": "b", "error_occurred": True, "error_message": "no", "real_time": 0},
        {"name": "c", "skipped": True},
        {"name": "d", "real_time": math.nan},
    ]
    _, rows = show(kb, {"context": {}, "benchmarks": benchmarks})
    assert column(rows, "status") == ["ok", "run-failed", "skipped", "no-result"]
    assert rows[0]["params"] == {"benchmark": "a", "n": 4}
    assert (rows[0]["time_ms"], rows[0]["samples_ms"], rows[1]["error"]) == (3000, [], "no")


def test_hyperfine_failures(kb):
    results = [{"command": f"{c}", "times": [1, 1], "exit_codes": [0, c]} for c in (0, 3, None)]
    _, rows = show(kb, {"results": results})
    assert column(rows, "error") == [None, "exit status 3", "ended by a signal"]
    assert column(rows, "time_ms") == [1000, None, None]


SPEC = """\
file: b.sh
params:
  - {$M: [2, 1], T: [3, 1.0, .inf, "a\\"\\\\\\x01é"]}
  - {M: 3, T: true}
"""


@pytest.mark.parametrize("form", ["json", "jsonl"])
def test_our_own_export_reads_back(kb, form):
    kb.write("b.sh", "#!/bin/sh\ntest $1 != 1\n")
    kb("run", kb.write("s.yaml", SPEC + "run: ./b.sh {M}\nmeasure: wall\n"), status=None)
    before = strict(kb("show", "--format", "json").stdout)
    assert {"ok", "run-failed"} == set(column(before["results"], "status"))
    before["results"][0] |= {"flags": ["throttled", "noisy"], "verified": True}
    lines = "\n".join(map(json.dumps, before["results"]))
    run, rows = show(kb, before if form == "json" else lines)
    assert rows == [row | {"run": run["id"]} for row in before["results"]]
    if form == "json":
        before["run"]["facts"]["imported"] = "json"
        for key in before["run"].keys() - {"id", "uuid", "dir", "args"}:
            assert run[key] == before["run"][key], key


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (cache({"times": ["1"]}) + "}}", 'cache entry "0": times[0] must be a number'),
        ('{"tune_params_keys": [], "cache": []}', "cache must be an object, not a list"),
        ('{"results": [{"command": "a"}, 1]}', "results[1] must be an object"),
        ('{"results": [{"configuration": {}}]}', "results[0]: invalidity is missing"),
        ('{"context": {}, "benchmarks": [{"name": "a", "time_unit": "kg"}]}', "kg is not a unit"),
        ('{"devices": [], "benchmarks": [{"name": 1}]}', "benchmarks[0]: name must be text"),
        ('{"run": {"layout": 2}, "results": []}', "a newer kbench"),
        ('{"params": {}, "status": "ok"}\n{"params"', "line 2: it is not a whole JSON object"),
    ],
)
def test_a_broken_file_names_the_cause(kb, text, cause):
    assert cause in kb("show", kb.write("bad.json", text), status=2).stderr
