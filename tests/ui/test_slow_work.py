"""Keys are handled while slow work goes on, and Esc cancels that work."""

import random
import sqlite3
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest

pytestmark = pytest.mark.threads


@contextmanager
def locked(kb):
    """Holds the history's write lock, as another program would."""
    with closing(sqlite3.connect(kb.db, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


@pytest.fixture
def random_failures(kb):
    """Imports hundreds of causes of failure that no rule fits, so the search for rules is slow."""
    chance = random.Random(3)
    lines = [",".join(["M", *(f"P{i}" for i in range(30)), "time_ms", "status", "error"])]
    for row in range(6000):
        outcome = f",run-failed,cause_{row % 400}" if row % 3 and row > 9 else f"{1 + row},ok,"
        values = (str(chance.randint(1, 9)) for _ in range(30))
        lines.append(",".join(["1" if row <= 9 else "2", *values, outcome]))
    kb("import", kb.write("random_failures.csv", "\n".join(lines) + "\n"), "--problem", "M")


@pytest.mark.usefixtures("random_failures")
def test_a_slow_view_is_left_cancelled_and_filtered(tui):
    screen = tui("last")
    screen.wait("6,000 results")
    screen.press("6")
    screen.wait("Working it out", "esc cancels")
    screen.press("Space", "j", "Enter", "y", "4")
    screen.wait("1 run", without="Working")
    screen.press("6")
    screen.wait("Working it out")
    screen.press("Escape")
    screen.wait("This view was cancelled", "enter try again", without="Working")
    screen.type("/M=1\r")
    screen.wait("10 results · 0 failed", without="Working")

    screen.type("/M=2\r")
    screen.wait("10 results · 0 failed", "/ M=2 .*Working… esc cancels")
    screen.press("j")
    screen.wait(r"^  P\d+ .*\n▸ P\d+")
    screen.press("Escape")
    screen.wait("10 results", "Cancelled", without="Working")
    screen.press("y")
    screen.wait("Copied: kbench why 1 M=1$")
    screen.press("Escape")
    screen.wait("Working")
    screen.quit()


@pytest.mark.usefixtures("two_runs")
def test_a_deletion_that_waits_for_the_history(kb, tui):
    screen = tui()
    screen.wait("2 runs")
    with locked(kb):
        screen.press("d", "y")
        screen.wait("Deleting run 2… esc cancels")
        screen.press("q")
        screen.wait("Deleting run 2 is not done yet")
        screen.press("Escape")
        screen.wait("Kept run 2")
        assert len(kb.rows("runs")) == 2

        screen.press("d", "y", "3")
        screen.wait("run 2 · tiles", "Deleting run 2")
        screen.press("x")
        screen.wait("Export as")
    screen.wait("Deleted run 2", 'run 1 "main"', without="Export as")
    assert [run["id"] for run in kb.rows("runs")] == [1]
    screen.quit()


def read(path):
    with suppress(OSError):
        return path.read_bytes()
    return b""


def engines(kb):
    lines = (path / "cmdline" for path in Path("/proc").glob("[0-9]*"))
    return [path for path in lines if f"\0{kb.db}\0".encode() in read(path)]


def test_a_start_that_waits_for_the_history(kb, tui, spec, two_runs, wait_until):
    screen = tui(spec)
    screen.wait("6 of 8 points")
    with locked(kb):
        screen.type(f"Rjjjj\r{kb.dir.name}\r\r")
        screen.wait("Starting the run… esc cancels")
        assert engines(kb)
        screen.press("Escape")
        screen.wait("Cancelled")
    wait_until(lambda: not engines(kb))
    assert [run["ok"] for run in kb.rows("runs") if run["id"] > 2] in ([], [0])

    with locked(kb):
        screen.press("r", "4", "t")
        screen.wait("Tag:.*Starting the run")
    screen.wait(r"\[2 Live\]", "· done", "ok 4", without="Tag:")
    screen.quit()


def test_a_start_that_is_cancelled_just_before_quitting_is_stopped(kb, tui, spec, wait_until):
    kb("import", kb.write("a.csv", "A,time_ms\n1,1\n"))
    screen = tui(spec)
    screen.wait("6 of 8 points")
    with locked(kb):
        screen.type(f"Rjjjj\r{kb.dir.name}\r\r")
        screen.wait("Starting the run")
        screen.type("\033q")
        screen.wait("^exit 0$")
    wait_until(lambda: not engines(kb))
    assert [run["ok"] for run in kb.rows("runs") if run["id"] > 1] in ([], [0])


def test_tags_and_requests_that_wait_for_the_history(kb, tui, spec, wait_until):
    kb.write("hold", "")
    screen = tui(spec, "--start")
    screen.wait("· running", "ok 2", "M=512")
    with locked(kb):
        screen.type("tlost\r")
        screen.wait("Tagging run 1… esc cancels")
        screen.press("Escape")
        screen.wait("Cancelled: run 1 is as it was")
        screen.type("tkept\rp")
        screen.wait("Pausing run 1")
    screen.wait('run 1 "kept" · tiles · paused', without="esc cancels")
    screen.press("q")
    screen.wait("still going")
    with locked(kb):
        screen.press("s")
        screen.wait("Stopping run 1")
    screen.wait("^exit 0$")
    wait_until(lambda: kb.rows("runs")[0]["state"] == "stopped")


@pytest.mark.usefixtures("two_runs")
def test_news_does_not_take_the_place_of_a_question(kb, tui):
    screen = tui()
    screen.wait("2 runs")
    with locked(kb):
        screen.type("dyjd")
        screen.wait("Delete run 1")
    screen.wait("run 2 has been deleted|Deleted run 2", "Delete run 1 .*for good", "y delete it")
    screen.press("n")
    screen.wait("Kept run 1", without="for good")
    screen.quit()


@pytest.fixture
def stalled(kb, two_runs):
    """While `with stalled():` lasts, a new reader of the history waits, and an old one does not."""
    link, copy = kb.dir / "link.db", kb.dir / "copy.db"
    link.symlink_to(kb.db)
    kb.env["KBENCH_DB"] = str(link)

    @contextmanager
    def stall():
        with closing(sqlite3.connect(kb.db)) as original:
            original.execute("VACUUM INTO ?", [str(copy)])
        link.unlink()
        link.symlink_to(copy)
        with closing(sqlite3.connect(copy, isolation_level=None)) as other:
            other.execute("BEGIN EXCLUSIVE")
            yield

    return stall


def test_evidence_that_comes_late_is_shown(tui, stalled):
    screen = tui("last")
    screen.wait("6 results")
    with stalled():
        screen.press("Enter")
        screen.wait("ok · rank 1", "Working…", without="run by run")
    screen.wait("run by run", "-DBM=32", without="Working")
    screen.press("q")
    screen.quit()


def test_quitting_while_the_last_times_are_being_read(tui, spec, stalled):
    screen = tui(spec, "last")
    screen.wait("6 results")
    with stalled():
        screen.press("1")
        screen.wait("6 of 8 points", without="last time")
        screen.quit()


def test_what_is_shown_of_a_part_of_a_run_says_so(kb, tui):
    rows = "".join(f"{n % 200},{n // 200},{1 + n % 7}\n" for n in range(32000))
    kb("import", kb.write("long.csv", "A,B,time_ms\n" + rows))
    screen = tui("1", "1")
    assert " 32000 same" in screen.wait("overall", without="loading")
    screen.quit()


@pytest.mark.usefixtures("random_failures")
def test_random_keys_while_work_is_pending_and_a_run_grows(kb, tui, wait_until):
    kb.write("grows.sh", 'sleep 0.02; echo "Time: $1 ms"')
    keys = "run: sh grows.sh {A}\nmeasure: lines\nproblem: [M]\n"
    kb.write("grows.yaml", keys + "params: [{A: 'range(1, 5000)', $M: [1, 2]}]")
    kb.start("run", "grows.yaml")
    wait_until(lambda: len(kb.rows("runs")) == 2)
    screen = tui("1", "2", "1")
    screen.wait("Compare")
    # None of these keys quits, runs or writes, whether or not a prompt is open.
    keys = [*"23456636[]<>biaCMj \r\033\033\033", "/M=1\r", "/M=2\r", "/P1\r", "4g\r", "4G\r"]
    keys += [f"\033[<0;{7 * y};{y}M" for y in range(1, 11)]
    screen.type("".join(random.Random(5).choices(keys, k=200)))
    screen.type("\r\033\033\0334/M=4242")
    screen.wait("/ M=4242")
    kb("stop", 2)
    screen.press("Escape")
    screen.wait(r"2 +grows +stopped")
    screen.quit()
