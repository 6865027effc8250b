from pathlib import Path

import pytest


@pytest.fixture
def running(kb, tui, spec):
    """Returns a screen that shows a run, which is held at its first point with M=512."""
    kb.write("hold", "")
    screen = tui(spec, "--start")
    screen.wait("· running", "ok 2", "M=512")
    return screen


def state(kb):
    return kb.rows("runs")[0]["state"]


def test_pause_and_go_on(kb, running):
    running.press("p")
    running.wait("· paused", "p go on")
    assert state(kb) == "paused"
    (kb.dir / "hold").unlink()
    running.press("p")
    running.wait("· done", "6/6", without="s stop")
    running.quit()


def test_stop_keeps_the_results(running):
    running.press("s")
    running.wait("· stopped", r"1 +(256 +)?16 +1\.60 ms")
    running.quit()


def test_quitting_asks_and_may_stop_the_run(kb, running, wait_until):
    running.press("q")
    running.wait("still going", "l leave it running +s stop it +esc stay")
    running.press("Escape")
    running.wait("p pause", without="still going")
    running.press("q", "s")
    running.wait("^exit 0$")
    wait_until(lambda: state(kb) == "stopped")


def test_a_run_that_is_left_can_be_watched_again(kb, tui, running):
    running.press("q", "l")
    running.wait("^exit 0$")
    screen = tui("last")
    screen.wait(r"\[2 Live\]", "· running")
    screen.press("3", "Down")
    screen.wait(r"▸ +2 +32 +3\.20 ms", "● running")
    (kb.dir / "hold").unlink()
    screen.wait("· 6 results", r"▸ +2 +256 +32 +\* 3\.20 ms", without="● running")
    screen.quit()


def test_a_killed_engine_shows_as_died(kb, tui, spec):
    kb.write("hold", "")
    screen = tui()
    screen.wait("No runs yet")
    engine = kb.start("run", spec)
    screen.wait("1 +tiles +running +2 ")
    engine.kill()
    screen.wait("1 +tiles +died")
    screen.quit()


@pytest.fixture
def no_leak_check(kb):
    """The leak check stops the process at exit, and hangs if a hang-up's SIGCONT interrupts it."""
    kb.env["ASAN_OPTIONS"] += ":detect_leaks=0"


def test_a_lost_terminal_leaves_the_run_going(kb, no_leak_check, running, wait_until):
    process = Path(f"/proc/{running.pid}/exe")
    running.tmux("new-window", "cat", ";", "kill-window", "-a")
    wait_until(lambda: not process.exists())
    assert state(kb) == "running"
    (kb.dir / "hold").unlink()
    wait_until(lambda: state(kb) == "done")


def test_a_long_cause_of_failure_is_folded(kb, tui):
    cause = "error: " + "the tile is too wide, " * 4 + "so make it narrower"
    kb("import", kb.write("a.csv", f'A,time_ms,status,error\n1,1,ok,\n2,,run-failed,"{cause}"\n'))
    screen = tui("last")
    screen.wait("2 results")
    screen.press("2")
    screen.wait(r"1 run-failed +error: the tile.*\n.*\n.*narrower$", "^─ Best ─+$")
    screen.quit()


def test_a_race_shows_who_is_in_it_and_how_it_ended(kb, tui):
    final = "kbench show --format jsonl | grep -q racing"
    wait = f"while test -e hold && {final}; do sleep 0.05; done"
    kb.write("bench.sh", f'[ $1 = 11 ] && {wait}; echo "Time: $1 ms"')
    keys = "run: sh bench.sh {T}\nmeasure: lines\nproblem: []\nrace: {max_samples: 3}\n"
    kb.write("race.yaml", keys + "params: [{T: [10, 11, 90]}]")
    hold = kb.write("hold", "")
    screen = tui("race.yaml", "--start")
    screen.wait("› 2 in the race", r"› 10\.0 ms", r"› 11\.0 ms", r"x 90\.0 ms")
    hold.unlink()
    screen.wait("· done", without="in the race")
    screen.press("3")
    screen.wait(r"\* 10\.0 ms", r"x 90\.0 ms", r"─ \* finalist ─")
    screen.press("G")
    screen.wait("─ x eliminated ─")
    screen.press("Enter")
    screen.wait("ok · rank 3 · eliminated")
    screen.press("q")
    screen.quit()


def test_quitting_asks_about_each_run_that_is_going(kb, running, wait_until):
    running.press("1", "r")
    running.wait("run 2 · tiles · running")
    running.press("1", "r")
    running.wait("run 3 · tiles · running")
    running.press("s")
    running.wait("run 3 · tiles · stopped")
    running.press("q")
    running.wait(r"Run 2 \(tiles\) is still going")
    running.press("s")
    running.wait(r"Run 1 \(tiles\) is still going")
    running.press("s")
    running.wait("^exit 0$")
    wait_until(lambda: {run["state"] for run in kb.rows("runs")} == {"stopped"})
