"""resume, --retry-failed, --reuse and --detach."""

import fcntl
import os
import shutil
import signal
import termios

import pytest
from execution_log import BENCH, executed, state, sweep, times

PROGRAM = """
#include <stdio.h>
#include "base.h"
int main(void) { printf("Time: %d ms\\n", BASE + T); return 0; }
"""
CALLER = BENCH.replace('echo "Time: $1 ms"', '"$2"')


@pytest.fixture
def interrupt(kb, wait_until):
    """interrupt(*args) runs kbench, and ends it during point 3."""

    def run(*args, sign=signal.SIGINT):
        hold = kb.write("hold.3", "")
        child = kb.start(*args)
        wait_until((kb.dir / "held").exists)
        child.send_signal(sign)
        child.communicate(timeout=30)
        hold.unlink()
        assert executed(kb) == [1, 2, 3]

    return run


@pytest.mark.threads
@pytest.mark.parametrize("sign", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_resume_measures_what_is_missing(kb, interrupt, sign):
    interrupt(sweep(kb, [1, 2, 3, 4]), sign=sign)
    assert state(kb) == ("died" if sign == signal.SIGKILL else "stopped")
    kb("resume")
    assert (executed(kb), times(kb), state(kb)) == ([3, 4], [1, 2, 3, 4], "done")
    kb("resume")
    assert executed(kb) == []


def test_a_failure_is_retried_only_on_request(kb, interrupt):
    fault = kb.write("fail.2", "")
    interrupt(sweep(kb, [1, 2, 3]))
    fault.unlink()
    kb("resume")
    assert (executed(kb), times(kb)) == ([3], [0, 1, 3])
    kb("resume", "--retry-failed")
    assert (executed(kb), times(kb)) == ([2], [1, 2, 3])


@pytest.mark.parametrize("fate", ["deleted", "edited"])
def test_a_run_keeps_its_spec_and_its_folder(kb, interrupt, fate):
    interrupt(sweep(kb, [1, 2, 3, 4]))
    sweep(kb, [7, 8])
    if fate == "deleted":
        (kb.dir / "s.yaml").unlink()
    kb("resume", 1, cwd=kb.db.parent)
    assert (executed(kb), times(kb)) == ([3, 4], [1, 2, 3, 4])


@pytest.mark.parametrize("name", ["k.c", "base.h", "bench.sh"])
def test_resume_refuses_an_edited_source(kb, interrupt, name):
    kb.write("k.c", PROGRAM)
    kb.write("base.h", "#define BASE 10\n")
    interrupt(sweep(kb, [1, 2, 3], CALLER, file="k.c", run="sh bench.sh {T} {bin}"))
    text = (kb.dir / name).read_text()
    kb.write(name, text + "\n")
    assert f"{name} has changed" in kb("resume", status=2).stderr
    kb.write(name, text)
    kb("resume")
    assert (executed(kb), times(kb)) == ([3], [11, 12, 13])


@pytest.mark.parametrize(
    ("main", "middle", "edited"),
    [
        ("import helper", "", "helper.py"),
        ("import pkg.sub.middle", "", "pkg/__init__.py"),
        ("import pkg.sub.middle", "import helper", "helper.py"),
        ("import pkg.sub.middle", "from ..leaf import *", "pkg/leaf.py"),
        ("from pkg import (  # parts\n    sub,\n    leaf,\n)", "", "pkg/leaf.py"),
        ("import os, \\\n    helper", "", "helper.py"),
        ("if True: import helper", "", "helper.py"),
    ],
)
def test_an_edited_import_is_neither_resumed_nor_reused(kb, main, middle, edited):
    for name in ("helper.py", "pkg/__init__.py", "pkg/leaf.py"):
        kb.write(name, "")
    kb.write("pkg/sub/middle.py", middle)
    kb.write("main.py", f"{main}\nprint('Time: 1 ms')\n")
    kb(sweep(kb, [1], file="main.py", run=None))
    kb.write(edited, "print('Time: 3 ms')\n")
    assert f"{edited} has changed" in kb("resume", status=2).stderr
    assert kb.rows("s.yaml", "--reuse")[0]["samples_ms"] == [3, 1]


def test_reuse_measures_only_what_is_new(kb):
    kb(sweep(kb, [], params=[{"T": [1, 2, 3], "U": 1}]))
    executed(kb)
    kb(sweep(kb, [], params=[{"U": 1, "T": [3, 4, 2, 1]}]), "--reuse")
    assert (executed(kb), times(kb)) == ([4], [1, 2, 3, 4])
    kb(sweep(kb, [], BENCH + "true\n", params=[{"U": 1, "T": [1, 2]}]), "--reuse")
    assert executed(kb) == [1, 2]


@pytest.mark.threads
def test_a_detached_run_goes_on_and_is_not_resumed_twice(kb, wait_until):
    hold = kb.write("hold.2", "")
    try:
        assert kb(sweep(kb, [1, 2, 3]), "--detach").stdout == "1\n"
        wait_until((kb.dir / "held").exists)
        assert "still running" in kb("resume", status=2).stderr
    finally:
        hold.unlink()
    wait_until(lambda: state(kb) == "done")
    assert executed(kb) == times(kb) == [1, 2, 3]


def test_a_run_can_be_resumed_detached(kb, interrupt, wait_until):
    interrupt(sweep(kb, [1, 2, 3]))
    assert kb("resume", "--detach").stdout == "1\n"
    wait_until(lambda: state(kb) == "done")
    assert executed(kb) == [3]


def test_a_detached_runs_late_error_is_shown_with_its_results(kb, wait_until):
    hold = kb.write("hold.2", "")
    try:
        kb(sweep(kb, [1, 2]), "--detach")
        wait_until((kb.dir / "held").exists)
        (kb.dir / "kbench-output/output.csv").mkdir()
    finally:
        hold.unlink()
    wait_until(lambda: "ended with an error" in kb("show").stderr)
    assert "output.csv" in kb("show").stderr
    (kb.dir / "kbench-output/output.csv").rmdir()
    kb("resume")
    assert "error" not in kb("show").stderr


def test_a_detached_run_that_loses_its_history_leaves_its_error_in_a_file(kb, wait_until):
    hold = kb.write("hold.2", "")
    try:
        kb(sweep(kb, [1, 2]), "--detach")
        wait_until((kb.dir / "held").exists)
        (kb.dir / "kbench-output/output.csv").mkdir()
        kb.db.unlink()
    finally:
        hold.unlink()
    wait_until((kb.dir / "kbench-output/run-1-error.txt").exists)
    assert not kb.db.exists()


RELATIVE = """
#include <stdio.h>
#include <unistd.h>
#include "base.h"
int main(void) {
    while (T == 2 && access("hold", F_OK) == 0) { fclose(fopen("held", "w")); usleep(10000); }
    printf("Time: %d ms\\n", BASE + T);
}
"""


@pytest.mark.parametrize("detach", [[], ["--detach"]])
def test_relative_paths_keep_their_meaning_in_another_folder(kb, wait_until, detach):
    kb.write("specs/s.yaml", "file: src/m.c\nmeasure: lines\nparams: {T: [1, 2]}\n")
    kb.write("src/m.c", RELATIVE)
    kb.write("inc/base.h", "#define BASE 10\n")
    kb.write("tools/wrap", '#!/bin/sh\nexec "$@"\n')
    elsewhere = kb.write("elsewhere/inc/base.h", "#define BASE 50\n").parent.parent
    hold = kb.dir / "hold"
    hold.mkdir()  # A file would be one of the run's inputs.
    paths = ["--build-opts=-Iinc", "--exec-prefix=tools/wrap", "--output-dir=o", "--cache-dir=c"]
    child = kb.start("specs/s.yaml", "--repeat", 1, *paths)
    wait_until((kb.dir / "held").exists)
    child.send_signal(signal.SIGINT)
    child.communicate(timeout=30)
    hold.rmdir()
    shutil.rmtree(kb.dir / "c")
    (kb.dir / "o/output.csv").unlink()
    kb("resume", 1, *detach, cwd=elsewhere)
    wait_until((kb.dir / "o/output.csv").exists)
    assert times(kb) == [11, 12]
    kb("diff", 1, 1, "T=2", "--rerun", "--repeat", 2, cwd=elsewhere)
    assert times(kb, 3) == [12]
    assert [path.name for path in elsewhere.iterdir()] == ["inc"]


def test_a_lost_terminal_does_not_end_the_run(kb, wait_until):
    hold = kb.write("hold.2", "")
    master, terminal = os.openpty()
    run = kb.start(
        sweep(kb, [1, 2, 3]),
        **dict.fromkeys(["stdin", "stdout", "stderr"], terminal),
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    )
    os.close(terminal)
    wait_until((kb.dir / "held").exists)
    os.close(master)
    hold.unlink()
    run.wait(30)
    assert (executed(kb), state(kb)) == ([1, 2, 3], "done")


def test_resume_completes_the_repeats_of_a_point(kb, wait_until):
    script = 'test $(wc -l <"$EXEC_LOG") = 1 && test -e once && mv once hold.1\n' + BENCH
    spec = sweep(kb, [1], script)
    kb.write(kb.env["EXEC_LOG"], "")
    kb.write("once", "")
    run = kb.start(spec, "--repeat", 3)
    wait_until((kb.dir / "held").exists)
    run.terminate()
    run.wait(30)
    (kb.dir / "hold.1").unlink()
    assert kb.rows("resume")[0]["samples_ms"] == [1, 1, 1]
    assert len(executed(kb)) == 4


def test_a_run_keeps_its_shapes_and_options(kb, interrupt):
    shapes = kb.write("shapes.csv", "M\n5\n")
    interrupt(sweep(kb, [1, 2]), "--param", "T:3,4", "--shapes", shapes.name, "--output-dir", "out")
    shapes.unlink()
    kb("resume", 1, "--db", kb.db.name, cwd=kb.db.parent)
    assert (executed(kb), times(kb)) == ([3, 4], [1, 2, 3, 4])
    assert not (kb.db.parent / "out").exists()


def test_reuse_heeds_env_and_depends_and_skips_failures(kb):
    def measured(value):
        kb(sweep(kb, [1, 2], env={"V": value}, depends=["data.txt"]), "--reuse")
        return executed(kb)

    kb.write("data.txt", "old")
    fault = kb.write("fail.2", "")
    assert measured("a") == [1, 2]
    fault.unlink()
    assert [measured("a"), measured("a"), measured("b")] == [[2], [], [1, 2]]
    kb.write("data.txt", "new")
    assert measured("b") == [1, 2]
