"""Keys answer while slow work goes on, and Esc gives it up."""

import random
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import pytest

pytestmark = pytest.mark.threads


@pytest.fixture
def baffling(kb):
    """Hundreds of causes of failure that no rule fits, so that the search for one takes long."""
    chance = random.Random(3)
    lines = [",".join(["M", *(f"P{i}" for i in range(30)), "time_ms", "status", "error"])]
    for row in range(6000):
        outcome = f",run-failed,cause_{row % 400}" if row % 3 and row > 9 else f"{1 + row},ok,"
        values = (str(chance.randint(1, 9)) for _ in range(30))
        lines.append(",".join(["1" if row <= 9 else "2", *values, outcome]))
    kb("import", kb.write("baffling.csv", "\n".join(lines) + "\n"), "--problem", "M")


@pytest.mark.usefixtures("baffling")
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
    with closing(sqlite3.connect(kb.db, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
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


def test_a_start_that_waits_for_the_history(kb, tui, spec, two_runs, wait_until):
    def engines():
        lines = (path / "cmdline" for path in Path("/proc").glob("[0-9]*"))
        return [path for path in lines if f"--tag\0{kb.dir.name}".encode() in read(path)]

    screen = tui(spec)
    screen.wait("6 of 8 points")
    with closing(sqlite3.connect(kb.db, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        screen.type(f"R--tag {kb.dir.name}\r")
        screen.wait("Starting the run… esc cancels")
        assert engines()
        screen.press("Escape")
        screen.wait("Cancelled")
    wait_until(lambda: not engines())
    assert [run["ok"] for run in kb.rows("runs") if run["id"] > 2] in ([], [0])

    with closing(sqlite3.connect(kb.db, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        screen.press("r", "4", "t")
        screen.wait("Tag:.*Starting the run")
    screen.wait(r"\[2 Live\]", "· done", "ok 4", without="Tag:")
    screen.quit()
