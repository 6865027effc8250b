"""Compilers and benchmarks that hang, linger, flood or print what they should not."""

import os
import resource
import shutil
import signal
import time
from pathlib import Path

import pytest
from execution_log import BENCH, executed, sweep, times

# This script logs three processes: itself, a child, and a child in a session of its own.
FAMILY = """\
sleep 60 & child=$!
setsid sleep 60 &
echo $$ $child $! >>"$EXEC_LOG"
: >held
"""
ROLES = {"benchmark": {}, "compiler": {"file": "bench.sh", "build": "sh {file} {out}", "run": None}}


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] not in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.fixture
def expect_no_survivor(kb, wait_until):
    def check():
        pids = executed(kb)
        assert len(pids) == 3
        wait_until(lambda: not any(map(is_alive, pids)), timeout=2)

    return check


@pytest.mark.parametrize("role", ROLES)
def test_nothing_outlives_a_killed_kbench(kb, wait_until, expect_no_survivor, role):
    run = kb.start(sweep(kb, [1], FAMILY + "wait\n", **ROLES[role]))
    wait_until((kb.dir / "held").exists)
    run.kill()
    expect_no_survivor()


@pytest.mark.threads
@pytest.mark.parametrize("role", ROLES)
def test_a_timeout_ends_the_whole_family(kb, expect_no_survivor, role):
    spec = sweep(kb, [1], f"trap '' TERM\n{FAMILY}wait\n", **ROLES[role])
    option = "--timeout-secs" if role == "benchmark" else "--build-timeout-secs"
    assert [row["status"] for row in kb.rows(spec, option, 1, status=1)] == ["timeout"]
    expect_no_survivor()


def test_a_grandchild_with_the_pipe_holds_nothing_up(kb, expect_no_survivor):
    kb(sweep(kb, [1], FAMILY + "echo Time: 1 ms\n"), timeout=30)
    assert times(kb) == [1]
    expect_no_survivor()


def test_a_stray_is_found_even_as_it_starts_another_program(kb, wait_until):
    """A process shows no environment during an exec, and this stray one execs in a loop."""
    kb.write("stray.sh", ": >began.$1; test -e stop || exec sh stray.sh $1\n")
    script = """\
setsid sh stray.sh $1 & echo $! >>"$EXEC_LOG"
until test -e began.$1; do sleep 0.01; done; echo Time: 1 ms
"""
    try:
        for point in range(8):
            kb(sweep(kb, [point], script))
        pids = executed(kb)
        wait_until(lambda: not any(map(is_alive, pids)), timeout=2)
    finally:
        kb.write("stop", "")


@pytest.mark.parametrize("flood", ["head -c 1G /dev/zero", "head -c 20M /dev/urandom"])
def test_a_flood_costs_little_memory_and_keeps_its_ends(kb, flood):
    def peak_kb(middle):
        spec = sweep(kb, [1], f"echo first words; {middle}; echo; echo Time: 7 ms\n")
        return os.wait4(kb.start(spec).pid, 0)[2].ru_maxrss

    kb.env["ASAN_OPTIONS"] += ":quarantine_size_mb=1"  # or ASan holds freed memory
    quiet = peak_kb("true")
    assert peak_kb(flood) < quiet + 15_000
    logs = kb("show", "--logs").stdout
    assert "first words" in logs
    assert "Time: 7 ms" in logs
    assert (times(kb), kb.db.stat().st_size < 2_000_000) == ([7], True)


@pytest.mark.parametrize("end", ["sleep 60", "kill -9 $$"])
def test_a_timed_out_or_killed_build_is_not_remembered(kb, end):
    kb.write("k.c", '#include <stdio.h>\nint main(void) { puts("Time: 1 ms"); }\n')
    script = f'#!/bin/sh\ncc "$@"\ntest "$1" = --version || test ! -e "{kb.dir}/sick" && exit\n'
    kb.env["CC"] = str(kb.write("mycc", f"{script}echo k.c:1: error: cut short\n{end}\n"))
    sick = kb.write("sick", "")
    kb(sweep(kb, [1], file="k.c", run=None), "--build-timeout-secs", 1, status=1)
    sick.unlink()
    kb("s.yaml")
    assert times(kb) == [1]


@pytest.mark.threads
def test_two_processes_share_a_cache(kb):
    kb.write("k.c", '#include <stdio.h>\nint main(void) { printf("Time: %d ms", T); }\n')
    script = '#!/bin/sh\ntest "$1" = --version || echo 0 >>"$EXEC_LOG"\nexec cc "$@"\n'
    kb.env["CC"] = str(kb.write("mycc", script))
    spec = sweep(kb, [1, 2, 3], file="k.c", run=None)
    runs = [kb.start(spec), kb.start(spec)]
    assert [run.wait(60) for run in runs] == [0, 0]
    assert times(kb, 1) == times(kb, 2) == [1, 2, 3]
    assert len(executed(kb)) == 3


@pytest.mark.parametrize("limit", ["-Sn", "-n"])
def test_many_builders_do_not_run_out_of_open_files(kb, limit):
    script = "sleep 0.05; echo 'echo Time: 1 ms' >$1\n"
    keys = {"file": "bench.sh", "build": "sh {file} {out} {T}", "run": "sh {bin}"}
    spec = sweep(kb, range(40), script, **keys)
    kb.run("sh", "-c", f"ulimit {limit} 120; exec kbench {spec} --num-cpu 40")
    assert times(kb) == [1] * 40


def test_a_failure_is_seen_where_sigchld_was_left_ignored(kb):
    spec = sweep(kb, [1], "echo Time: 1 ms; exit 3")
    kb(spec, preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN), status=None)
    assert kb.rows("show")[0]["error"].startswith("exit status 3")


def test_a_wall_time_is_taken_again_if_kbench_was_stopped(kb, wait_until):
    hold = kb.write("hold.1", "")
    run = kb.start(sweep(kb, [1], measure="wall", race=False))
    wait_until((kb.dir / "held").exists)
    time.sleep(0.1)
    run.send_signal(signal.SIGSTOP)
    time.sleep(1)
    hold.unlink()
    run.send_signal(signal.SIGCONT)
    assert run.wait(60) == 0
    assert (executed(kb), len(times(kb))) == ([1, 1], 1)


@pytest.mark.parametrize("held", ["benchmark", "compiler"])
def test_a_deleted_cache_stops_the_run_and_blames_no_point(kb, wait_until, held):
    build = "sh {file} {T} {out}" if held == "compiler" else "cp {file} {out}"
    script = BENCH + 'test -z "$2" || cp "$0" "$2"\n'
    hold = kb.write("hold.1", "")
    spec = sweep(kb, [1, 2], script, file="bench.sh", build=build, run="sh {bin} {T}")
    run = kb.start(spec, "--num-cpu", 1)
    wait_until((kb.dir / "held").exists)
    shutil.rmtree(kb.env["XDG_CACHE_HOME"], ignore_errors=True)
    hold.unlink()
    assert "was deleted during the run" in run.communicate(timeout=60)[1]
    kb("resume")
    assert times(kb) == [1, 2]


@pytest.mark.parametrize("held", ["benchmark", "compiler"])
def test_a_lack_of_descriptors_stops_the_run_and_blames_no_point(kb, wait_until, held):
    build = "sh {file} {T} {out}" if held == "compiler" else "cp {file} {out}"
    script = BENCH + 'test -z "$2" || cp "$0" "$2"\n'
    hold = kb.write("hold.1", "")
    keys = {"file": "bench.sh", "build": build, "run": "sh {bin} {T}"} if held == "compiler" else {}
    run = kb.start(sweep(kb, [1, 2], script, race=False, **keys), "--num-cpu", 1)
    wait_until((kb.dir / "held").exists)
    # Once the child has ended, this leaves enough to open a file but not to start another child.
    limit = len(os.listdir(f"/proc/{run.pid}/fd")) - 3
    resource.prlimit(run.pid, resource.RLIMIT_NOFILE, (limit, limit))
    hold.unlink()
    assert "Too many open files" in run.communicate(timeout=60)[1]
    assert all(row["status"] == "ok" for row in kb.rows("show"))
    kb("resume")
    assert times(kb) == [1, 2]


def test_text_stays_text(kb):
    values = ["../../up", "/top", "a'); DROP TABLE runs;--", "$(touch made) b", "\x1b[2Jc"]
    script = 'printf "%s\\n" "$1" | tee -a "$EXEC_LOG"; echo Time: 1 ms\n'
    spec = sweep(kb, values, script, name="../\x1b[2Jname")
    before = set(kb.dir.iterdir())
    ran = kb(spec, "--output-dir", "a/b/out", "--verbose")
    assert kb.db.with_name("executions").read_text().splitlines() == values
    assert sorted(row["params"]["T"] for row in kb.rows("show")) == sorted(values)
    assert set(kb.dir.iterdir()) - before == {kb.dir / "a"}
    assert (os.listdir(kb.dir / "a"), os.listdir(kb.dir / "a/b")) == (["b"], ["out"])
    assert "\x1b" not in ran.stdout + ran.stderr + kb("show", "--logs").stdout + kb("runs").stdout
