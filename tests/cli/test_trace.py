"""Chrome traces: `kbench trace`, and `measure: trace`."""

import gzip
import json
import os
import re
from pathlib import Path

import pytest


def trace(*events):
    return json.dumps({"traceEvents": [*events, {}]})


def gemm(dur, **more):
    return {"name": "gemm", "dur": dur, **more}


def durations(kb, path, event="gemm", *args):
    return kb.rows("trace", path, "--event", event, *args)[0]["durations_ms"]


def test_every_case_of_the_corpus(kb, corpus):
    checked = 0
    for name, file in json.loads((corpus / "traces/expected.json").read_text()).items():
        for case in file["cases"]:
            args = ["trace", corpus / "traces" / name, "--event", case["pattern"]]
            checked += 1
            if case["outcome"] != "ok":
                assert not kb(*args, status=2 if case["outcome"] == "error" else 1).stdout
                continue
            rule = "device" if case["mode"] == "device" else "run"
            for per, want in ((rule, case), ("event", case.get("per_event"))):
                if want:
                    (got,) = kb.rows(*args, "--per", per)
                    assert got.pop("durations_ms") == pytest.approx(want["durations_ms"], rel=1e-9)
                    named = {f"time_ms_{key}": value for key, value in got.items()}
                    assert named == pytest.approx(want["statistics"], rel=1e-9)
    assert checked >= 17


def test_runs_are_told_apart_by_type_and_names_are_unescaped(kb):
    ids = [gemm(1000, args={"run_id": 0}), gemm(2000, args={"run_id": "0"}), gemm(3000)]
    late_name = {"args": {"name": "x", "run_id": 7}, "dur": 5, "name": 'gemm"é'}
    kb.write("t.json", "\ufeff" + trace(*ids, {"name": "my_gemm"}, late_name))
    assert durations(kb, "t.json") == [1, 3, 0.005]
    assert durations(kb, "t.json", 'gemm"é$') == [0.005]
    assert re.search(r"p50 +1\.00 ms", kb("trace", "t.json", "--event", "gemm").stdout)
    assert "1.0 3.0 0.005,1.0," in kb("trace", "t.json", "--event=gemm", "--format=csv").stdout


@pytest.mark.parametrize(
    ("task", "name"),
    [
        ("all_to_all_ici_op", "all-to-all.1"),
        ("all_gather_ici_op", "all-gather.2"),
        ("psum_ici_op", "all-reduce-7x"),
        ("ppermute_ici_op", "collective-permute.3"),
    ],
)
def test_a_collective_is_read_from_the_first_device(kb, task, name):
    first = {"name": name, "pid": 9, "args": {"device_duration_ps": "2000000000"}}
    kb.write("t.json", trace({"name": name, "pid": 10}, first, {"name": name, "pid": "Spans"}))
    assert durations(kb, "t.json", task) == [2]


def test_the_newest_profile_is_read(kb):
    for name, dur in (("a", 1000), ("b", 2000)):
        data = gzip.compress(trace(gemm(dur)).encode())
        path = kb.write(f"p/plugins/profile/{name}/h.trace.json.gz", data)
        os.utime(path.parent, (0, 9000 - dur))
    assert durations(kb, "p") == [1]
    kb.write("p/plugins/profile/a/i.trace.json.gz", data)
    assert "found 2" in kb("trace", "p", "--event", "gemm", status=2).stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "cut short"),
        (trace(gemm(1))[:-1], "cut short"),
        (gzip.compress(trace(gemm(1)).encode(), mtime=0)[:-3], "gzip data is cut short"),
        ('{"traceEvents": [\n{"a": oops}]}', ":2: this is not JSON"),
        (trace(gemm(1)) + "{}", "the end of the file"),
        ("[" * 999, "nested too deeply"),
        (json.dumps([gemm(1)]), "no traceEvents"),
        (trace(gemm(None)), "no number for dur"),
    ],
)
def test_a_broken_trace_is_refused(kb, content, cause):
    kb.write("t.json", content)
    assert cause in kb("trace", "t.json", "--event", "gemm", status=2).stderr


def test_a_run_reads_only_a_fresh_trace(kb):
    kb.write("given.json", trace(gemm(1000), gemm(3000)))
    spec = (
        "params: [{A: 1}]\nmeasure: {from: trace, path: 't{A}.json', event: %s, per: event}\nrun: "
    )
    kb.write("s.yaml", spec % "gemm" + "cp given.json t{A}.json")
    assert [(row["status"], row["time_ms"]) for row in kb.rows("s.yaml")] == [("ok", 2)]
    kb.write("s.yaml", spec % "other" + "cp given.json t{A}.json")
    assert "matches other" in kb.rows("s.yaml", status=None)[0]["error"]
    kb.write("s.yaml", spec % "gemm" + "'true'")
    assert "wall time" in kb("s.yaml").stderr
    assert '"wall-time"' in kb("show", "--format", "json").stdout
    assert "left by an earlier execution" in kb("show", "--logs").stdout


@pytest.mark.compilers
def test_the_jax_example(kb):
    python = os.environ.get("KBENCH_JAX_PYTHON") or pytest.skip("KBENCH_JAX_PYTHON is not set")
    kb.env.update(PATH=f"{Path(python).parent}:{kb.env['PATH']}", JAX_PLATFORMS="cpu")
    spec = kb.source_dir / "examples/jax/matmul.yaml"
    (row,) = kb.rows(spec, "--filter", "N=256", "--filter", "DTYPE=float32")
    assert row["status"] == "ok"
    assert len(durations(kb, next(kb.dir.rglob("plugins")).parent, "timed_", "--per=event")) == 10
    assert "wall-time" not in kb("show", "--format", "json").stdout
