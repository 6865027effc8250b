"""Percentiles, --format jax-metrics, artifacts and --upload."""

import json
from pathlib import Path

import pytest

TIMES = {"p50": 2.5, "p90": 7.9, "p95": 8.95, "p99": 9.79, "avg": 4}
RATES = {"p50": 25, "p90": 51, "p95": 55.5, "p99": 59.1, "avg": 29}


def bench(kb, spec="", script=""):
    report = r"name,met (ms),samples (ms)\nx,2.5,1 2 3 10\n"
    kb.write("b.sh", f"#!/bin/sh\ncd \"$1\"\n{script}\nprintf '{report}' > output.csv\n")
    head = "name: gemm\nrun: ./b.sh {dir}\nflops: 60000000\nparams: {m: 512, dtype: bf16}\n"
    kb.write("s.yaml", head + spec)


def kept(kb, run="last"):
    (row,) = kb.rows("show", run, "--logs")
    return [Path(path) for path in row["attempts"][0]["artifacts"]]


def test_rates_are_summarised_a_sample_at_a_time(kb):
    bench(kb)
    (row,) = kb.rows("run", "s.yaml")
    expected = {f"time_ms_{k}": v for k, v in TIMES.items()}
    expected |= {f"gflops_per_sec_{k}": v for k, v in RATES.items()}
    assert row["stats"] == pytest.approx(expected, rel=1e-9)
    assert kb.rows("show", "time_ms_p90>7") and not kb.rows("show", "time_ms_p90>8")


def test_jax_metrics_are_appended(kb):
    bench(kb)
    kb("run", "s.yaml", "--format", "jax-metrics")
    line = kb("show", "--format", "jax-metrics").stdout
    report = kb.dir / "kbench-output/metrics_report.jsonl"
    for place in (report.parent, report):
        kb("show", "--format", "jax-metrics", "-o", place)
    assert report.read_text() == line * 3
    assert json.loads(line)["metrics"]["time_ms_avg"] == 4
    dimensions = list(json.loads(line)["dimensions"].values())
    assert dimensions[:4] == ["512", "bf16", "microbenchmark", "gemm"]
    assert [stamp[-1] for stamp in dimensions[4:]] == ["Z", "Z"]
    kb("run", "s.yaml", "--format", "jax-metrics", "-o", "new/")
    assert (kb.dir / "new/metrics_report.jsonl").read_text().count("\n") == 1
    assert "s.yaml" in kb("show", "--format", "jax-metrics", "-o", "s.yaml", status=1).stderr


def test_artifacts_outlive_the_next_run(kb):
    kb.write("o[1]/out_0/stale.ptx", "of another point")
    for text in ("one", "two"):
        bench(kb, 'artifacts: ["{dir}/*.ptx"]\n', f"echo {text} > k.ptx")
        kb("run", "s.yaml", "--output-dir", "o[1]")
    (first,), (second,) = kept(kb, "1"), kept(kb, "2")
    assert (first.read_text(), second.read_text()) == ("one\n", "two\n")
    assert first.name == "gemm_m-512_dtype-bf16.k.ptx"
    assert str(second) in kb("show", "--logs").stdout
    bench(kb, 'artifacts: ["{dri}/*.ptx"]\n')
    assert "s.yaml:5: artifacts" in kb("run", "s.yaml", status=2).stderr


@pytest.mark.parametrize("tag", [".cl_7", ""])
def test_xla_naming(kb, tag):
    ends = ["after_codegen.txt", "before_optimizations.txt"]
    names = [f"module_0080.jit_f{tag}.{end}" for end in ends]
    names += [f"module_0080.jit_f{tag}7.x", f"module_0079.jit_g{tag}.{ends[1]}"]
    bench(kb, 'artifacts: {files: ["{dir}"], naming: xla}\n', "touch " + " ".join(names))
    kb("run", "s.yaml")
    assert [path.name for path in kept(kb)] == [f"gemm_m_512_dtype_bf16.{end}" for end in ends]


def test_upload(kb):
    bench(kb)
    (kb.dir / "cloud/b").mkdir(parents=True)
    kb.env["PATH"] = f"{kb.source_dir}/tests/standins:{kb.env['PATH']}"
    kb.env["STANDIN_BUCKETS"] = str(kb.dir / "cloud")
    assert "gs://" in kb("run", "s.yaml", "--upload", "s3://b", status=2).stderr
    missing = kb("run", "s.yaml", "--upload", "gs://b", env={"PATH": kb.dir}, status=2)
    assert "cannot find gsutil" in missing.stderr and not kb.db.exists()
    assert "BucketNotFound" in kb("run", "s.yaml", "--upload", "gs://none").stderr
    assert kb.rows("show")[0]["status"] == "ok"
    kb("run", "s.yaml", "--upload", "gs://b")
    assert (kb.dir / "cloud/b/kbench-output/output.csv").exists()
