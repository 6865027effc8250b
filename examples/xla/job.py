#!/usr/bin/env python3
"""OpenXLA's benchmark job, from its thirteen environment variables: see README.md."""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NoReturn

FIELDS = ["BENCHMARK_NAME", "CONFIG_ID", "HARDWARE_CATEGORY", "COMMIT_SHA", "WORKFLOW_RUN_ID"]
PATHS = ["OUTPUT_DIR", "RUNNER_BINARY", "STATS_BINARY", "LOCAL_ARTIFACT_PATH"]
SETTINGS = ["DEVICE_TYPE_FLAG", "XLA_FLAGS_JSON", "RUNTIME_FLAGS_JSON", "INPUT_FORMAT"]
STAT_LINE = re.compile(rb"[^:]+:\s*[-+]?\d+(\.\d+)?\s*(us|bytes)(?![A-Za-z])")
TITLE = b"compute_xspace_stats_main Raw Output"
env = os.environ


def fail(message: str) -> NoReturn:
    print(f"::error::{message}")
    sys.exit(1)


def check_program(name: str) -> None:
    if not (Path(env[name]).is_file() and os.access(env[name], os.X_OK)):
        fail(f"{name} is not executable: {env[name]}")


def check_inputs() -> None:
    for name in FIELDS + PATHS + SETTINGS:
        if name not in env:
            fail(f"{name} is not set")
        print(f"{name}: {env[name]}", flush=True)
    if not Path(env["LOCAL_ARTIFACT_PATH"]).is_file():
        fail(f"LOCAL_ARTIFACT_PATH is not a file: {env['LOCAL_ARTIFACT_PATH']}")
    check_program("RUNNER_BINARY")
    if not env["DEVICE_TYPE_FLAG"]:
        fail("DEVICE_TYPE_FLAG is empty")
    check_program("STATS_BINARY")
    if not env["OUTPUT_DIR"] or not Path(env["OUTPUT_DIR"]).is_dir():
        fail(f"OUTPUT_DIR is not a folder: {env['OUTPUT_DIR']}")


def flags(name: str) -> list[str]:
    try:
        words = json.loads(env[name])
    except ValueError:
        return []
    if not isinstance(words, list):
        return []
    return [word if isinstance(word, str) else json.dumps(word) for word in words]


def measure(scratch: Path, tag: str) -> int:
    profile = f"{env['OUTPUT_DIR']}/xspace.pb"
    words = flags("RUNTIME_FLAGS_JSON") + flags("XLA_FLAGS_JSON")
    words += [f"--xla_gpu_dump_xspace_to={profile}", env["LOCAL_ARTIFACT_PATH"]]
    job = {
        "JOB_DIR": str(Path.cwd()),
        "JOB_PROFILE": str(Path(profile).absolute()),
        "JOB_STATS_LOG": str(scratch / "stats.txt"),
        "JOB_MODE": "GPU" if env["HARDWARE_CATEGORY"].startswith("GPU") else "CPU",
    }
    command = ["kbench", "run", str(Path(__file__).with_name("xla.yaml")), "--tag", tag, "--strict"]
    command += ["--timeout-secs=0", f"--output-dir={scratch}", f"--exec-suffix={shlex.join(words)}"]
    return subprocess.run(command, env={**env, **job}, check=False).returncode


def finish_log(log: Path, stats: Path) -> None:
    text = stats.read_bytes().rstrip(b"\n") if stats.exists() else None
    if text is not None:
        with log.open("ab") as out:
            out.write(b"\n--- %s ---\n%s\n--- End %s ---\n" % (TITLE, text, TITLE))
    if log.exists():
        print(log.read_text(errors="replace"))
    for line in [] if text is None else text.split(b"\n"):
        if not STAT_LINE.match(line):
            print(f"::warning::Skipped a line with an unsupported unit: {repr(line)[1:]}")


def main() -> int:
    check_inputs()
    log, results = (Path(env["OUTPUT_DIR"], name) for name in ("runner_stdout.txt", "results.json"))
    log.unlink(missing_ok=True)
    results.unlink(missing_ok=True)
    tag = f"xla-{os.urandom(4).hex()}"  # other jobs may share the history
    with tempfile.TemporaryDirectory() as scratch:
        status = measure(Path(scratch), tag)
        finish_log(log, Path(scratch, "stats.txt"))
    show = ["kbench", "show", tag, "--format", "xla", "-o", str(results)]
    if subprocess.run(show, check=False).returncode:
        fail(f"{results} was not written")
    return status if json.loads(results.read_bytes())["run_status"] == "FAILURE" else 0


if __name__ == "__main__":
    sys.exit(main())
