"""Mojo benchmarks as shared libraries in a lasting worker, with the real compiler. It is slow, so
the tests share one source and its builds."""

import json

import pytest

pytestmark = [pytest.mark.compilers, pytest.mark.xdist_group("mojo")]

SOURCE = """\
from std.ffi import external_call
from std.os import abort, getenv, setenv
from std.random import random_ui64
from std.sys import argv, exit, get_defined_int, stderr
from std.time import sleep
from neighbour import SCALE

def argument(name: String) -> String:
    for word in argv():
        if word.startswith("--" + name + "="):
            return String(word.removeprefix("--" + name + "="))
    return ""

def main() raises:
    var n = Int(argument("N"))
    var act = argument("act")
    with open("calls", "a") as calls:
        calls.write(String(external_call["getpid", Int32](), " ", n, "\\n"))
    if act == "crash":
        abort("a planted crash")
    if act == "hang":
        sleep(1000.0)
    if act == "exit":
        exit(7)
    if act == "raise":
        raise Error("a planted error")
    print("random", random_ui64(0, 1 << 30), "left", getenv("LEFT"), "given", getenv("GIVEN"))
    print("variables", getenv("KBENCH_ARG_N"), getenv("KBENCH_OUTFILE"), file=stderr)
    _ = setenv("LEFT", "behind")
    print("Time:", n * SCALE + get_defined_int["T"](), "ms")
    _ = external_call["chdir", Int32]("/".ptr())
    if act == "done":
        exit(0)
"""
# The `mojo` command itself starts the program that the variable names.
OLD_COMPILER = """\
#!/bin/sh
case "$*" in *shared-lib*) exit 1 ;; esac
unset MODULAR_MOJO_MAX_DRIVER_PATH
exec mojo "$@"
"""


@pytest.fixture(scope="module")
def shared(tmp_path_factory, need):
    need("mojo")
    folder = tmp_path_factory.mktemp("mojo")
    (folder / "my-bench.mojo").write_text(SOURCE)
    (folder / "neighbour.mojo").write_text("comptime SCALE = 10\n")
    return folder


@pytest.fixture
def sweep(kb, shared):
    """sweep(groups, flags...) runs a spec, and returns the rows and each call's process and N."""
    # The variables are part of a build's key, and Mojo looks into these folders.
    kb.env = {name: value for name, value in kb.env.items() if "SAN_OPTIONS" not in name}
    kb.env.update(XDG_CACHE_HOME=str(shared / "xdg"), XDG_DATA_HOME=str(shared / "xdg"))

    def run(groups, *flags, status=0, **keys):
        spec = {"file": str(shared / "my-bench.mojo"), "measure": "lines", "params": groups, **keys}
        kb.write("k.yaml", json.dumps(spec))
        calls = kb.write("calls", "")
        flags += ("--cache-dir", shared / "cache", "--repeat=1")
        kb("k.yaml", *flags, status=status, timeout=600)
        rows = sorted(kb.rows("show"), key=lambda row: (row["params"]["N"], row["params"]["T"]))
        return rows, [tuple(map(int, line.split())) for line in calls.read_text().splitlines()]

    return run


def printed(kb, start):
    lines = (line.strip() for line in kb("show", "--logs").stdout.splitlines())
    return sorted(line for line in lines if line.startswith(start))


def test_one_worker_serves_every_shape_and_config(kb, sweep):
    rows, calls = sweep([{"$N": [1, 2, 3], "T": [1, 2]}])
    assert [row["time_ms"] for row in rows] == [11, 12, 21, 22, 31, 32]
    assert len(calls) == 6 and len({process for process, _ in calls}) == 1
    variables = [line.split()[1:] for line in printed(kb, "variables")]
    assert [n for n, _ in variables] == list("112233")
    assert {path for _, path in variables} == {
        f"{kb.dir}/kbench-output/out_{i}/output.csv" for i in range(6)
    }


def test_a_point_sees_what_its_own_process_would(kb, sweep):
    groups = [{"$N": [1, 2, 3], "T": 1}, {"$N": 4, "T": 1, "$act": "raise"}]
    seen = []
    for keys, processes in ({}, 2), ({"run": "{bin} {args}"}, 4):
        rows, _ = sweep(groups, **keys)
        seen.append(([(r["time_ms"], r["error"]) for r in rows], printed(kb, "random")))
        calls = (kb.dir / "calls").read_text().splitlines()
        assert len({line.split()[0] for line in calls}) == processes
    assert seen[0] == seen[1]
    assert len(seen[0][1]) == 3


def test_a_failure_costs_one_point(sweep):
    acts = ["ok", "crash", "ok", "hang", "ok", "exit", "ok", "raise", "ok", "done", "ok", "ok"]
    groups = [{"$N": n, "$act": act, "T": 1} for n, act in enumerate(acts)]
    rows, calls = sweep(groups, "--timeout-secs=3")
    errors = {1: "killed by signal", 3: "timed out", 5: "exit status 7", 7: "a planted error"}
    for n, row in enumerate(rows):
        if n in errors:
            assert row["status"] == ("timeout" if n == 3 else "run-failed")
            assert errors[n] in row["error"]
        else:
            assert (row["status"], row["time_ms"]) == ("ok", 10 * n + 1)
    # A failure in a used worker is confirmed in a fresh one.
    assert [n for _, n in calls] == [0, 1, 1, 2, 3, 4, 5, 5, 6, 7, 7, 8, 9, 10, 11]
    assert calls[-1][0] == calls[-2][0]


def test_other_variables_need_another_worker(kb, sweep):
    _, calls = sweep([{"$N": [1, 2], "T": 1}], env={"GIVEN": "{N}"})
    assert len({process for process, _ in calls}) == 2
    assert [line.split()[-1] for line in printed(kb, "random")] == ["1", "2"]


def test_each_device_has_one_worker(kb, sweep):
    kb.add_gpus(2)
    rows, calls = sweep([{"$N": "range(20)", "T": 1}], "--device", "cuda:0,cuda:1")
    assert [row["time_ms"] for row in rows] == [10 * n + 1 for n in range(20)]
    assert len({process for process, _ in calls}) == len({row["device"] for row in rows})


def test_a_built_library_also_runs_as_a_program(kb, sweep):
    groups = [{"$N": [1, 2], "T": 2}]
    sweep(groups, "--build")
    assert "Time: 52 ms" in kb.run("kbench-output/out_0/my-bench_T-2", "--N=5").stdout
    rows, calls = sweep(groups, "--run-only", "--exec-prefix", "nice")
    assert [row["time_ms"] for row in rows] == [12, 22]
    assert len({process for process, _ in calls}) == 2


def test_a_compiler_that_refuses_the_library_builds_a_program(kb, need):
    need("mojo")
    kb.write("k.mojo", 'def main():\n    print("Time: 3 ms")\n')
    kb.write("k.yaml", "file: k.mojo\nmeasure: lines\nparams:\n- T: 1\n")
    old = kb.write("old", OLD_COMPILER)
    kb("k.yaml", env={"MODULAR_MOJO_MAX_DRIVER_PATH": old}, timeout=600)
    assert kb.rows("show")[0]["time_ms"] == 3


@pytest.mark.parametrize(
    ("keys", "flags", "beside", "is_library"),
    [
        ({}, "", None, True),
        ({}, "--exec-prefix nice", None, False),
        ({}, "--exec-suffix x", None, False),
        ({}, "--profile ncu", None, False),
        ({}, "--mpirun-np 2", None, False),
        ({"measure": "wall"}, "", None, False),
        ({"run": "{bin} {args}"}, "", None, False),
        ({"params": [{"$S": ["a", ""]}]}, "", None, False),
        ({"file": "a.b.mojo"}, "", "a.b.mojo", False),
        ({}, "", "k/__init__.mojo", False),
        ({}, "", "k.mojoc", False),
    ],
)
def test_when_a_program_is_built_instead(kb, keys, flags, beside, is_library):
    kb.write("k.mojo", "")
    kb.write(beside or "other", "")
    kb.write("k.yaml", json.dumps({"file": "k.mojo", "params": [{"T": 1}], **keys}))
    build = kb("k.yaml", "--dryrun", *flags.split()).stdout.splitlines()[0]
    assert build.startswith("mojo build ")
    assert ("--emit shared-lib" in build) == is_library
