"""Stat lines from a profile, OpenXLA's results.json, and its baselines."""

import json
import sys
from pathlib import Path

import pytest

JOB = Path(__file__).parents[2] / "examples/xla/job.py"
BASELINE = """{ # limits
  "cfg": {"GPU_DEVICE_TIME": {"baseline_ms": 15, "threshold": 0.30,}, # 30%
  },
}"""
RUNNER = """#!/bin/sh
printf '%s\\n' "$@"; echo complaint >&2
test "$WRITES" = False || echo profile > out/xspace.pb
exit $CODE
"""


def test_the_job_matches_openxla(kb, corpus):
    kb.write("runner", RUNNER)
    kb.write("stats", '#!/bin/sh\ncat "$LINES_FILE"; exit $STATS_CODE\n')
    kb.write("out/xspace.pb", "stale")
    env = {"OUTPUT_DIR": "out", "RUNNER_BINARY": "./runner", "STATS_BINARY": "./stats"}
    env |= {"DEVICE_TYPE_FLAG": "gpu", "LOCAL_ARTIFACT_PATH": "stats", "INPUT_FORMAT": ""}
    env |= {"XLA_FLAGS_JSON": '["--x={a} $b"]', "RUNTIME_FLAGS_JSON": '["--r"]'}
    for case in json.loads((corpus / "xla/expected.json").read_text()):
        expected = case["expected_results"]
        env |= {key.upper(): value for key, value in expected.items()}
        env |= {"CODE": case["runner_exit"], "STATS_CODE": case["stats_exit"]}
        env |= {"WRITES": case["profile_written"]}
        env |= {"LINES_FILE": corpus / "xla" / case["stats_output"]}
        out = kb.run(sys.executable, JOB, env=env, status=case["expected_exit"]).stdout
        if "quote_in_key" in case["stats_output"]:  # OpenXLA does not escape it, and so fails
            times = {"GPU_DEVICE_TIME": 1, 'BAD_"KEY"': 0.005}
            metrics = {key: {"value": ms, "unit": "ms"} for key, ms in times.items()}
            expected |= {"run_status": "SUCCESS", "error_message": "", "metrics": metrics}
        found = json.loads((kb.dir / "out/results.json").read_text())
        assert list(found.items()) == list(expected.items())
        assert list(found["metrics"]) == list(expected["metrics"])
        assert out.count("::warning::") == case["skipped_line_warnings"]
        log = (kb.dir / "out/runner_stdout.txt").read_text()
        assert log.startswith(
            "--device_type=gpu\n--r\n--x={a} $b\n--xla_gpu_dump_xspace_to=out/xspace.pb\nstats\n"
            "complaint\n"
        )
        assert ("Raw Output ---" in log) == (case["profile_written"] and not case["runner_exit"])


def test_stats_are_read_in_any_unit_and_count_in_reuse(kb):
    spec = "run: touch {dir}/p\nmeasure: {from: lines, profile: '{dir}/p', stats: [printf, '%s']}"
    for seconds in (1, 2):
        kb.write("s.yaml", spec % f"Time: {seconds}e-3 s\\nPeak: 2 KiB\\n")
        kb("run", "s.yaml", "--reuse")
        (row,) = kb.rows("show")
        assert (row["time_ms"], row["metrics"]["Peak (bytes)"]) == (seconds, 2048)
    kb.write("s.yaml", spec % "{typo}")
    assert "s.yaml:2" in kb("run", "s.yaml", status=2).stderr


@pytest.mark.parametrize(
    ("command", "status", "said"),
    [
        ("echo Device Time: 19500 us", 0, "bound 19.500"),
        ("echo Device Time: 19600 us", 3, "title=REGRESSION: GPU_DEVICE_TIME::"),
        ("echo Other: 5 us", 0, "title=NOTHING COMPARED"),
        ("false", 3, "title=FAILED"),
    ],
)
def test_check_holds_a_run_or_its_file_to_a_baseline(kb, command, status, said):
    kb.write("b.yml", BASELINE)
    kb.write("s.yaml", f"name: cfg\nrun: '{command}'\nmeasure: {{from: lines, dialect: xla}}")
    kb("run", "s.yaml", status=None)
    kb("show", "--format", "xla", "-o", "a,b.json")
    assert said in kb("check", "--baseline", "b.yml", status=status).stdout
    out = kb("check", "a,b.json", "--baseline", "b.yml", status=status).stdout
    assert said in out
    assert ("::error file=a%2Cb.json," in out) == (status == 3)
    kb.write("b.yml", BASELINE.replace("_ms", "_gb"))
    if command != "false":
        assert "b.yml:2: " in kb("check", "--baseline", "b.yml", status=2).stderr
