"""Runs that were started elsewhere, and resuming and deleting them."""


def test_a_detached_run_is_paused_stopped_and_resumed(kb, tui, spec):
    kb.write("hold", "")
    kb("run", spec, "--detach")
    screen = tui()
    screen.wait("1 +tiles +running +2 ", without="d delete|r resume")
    screen.press("Enter", "p")
    screen.wait("· paused")
    screen.press("s")
    screen.wait("· stopped")
    screen.press("4")
    screen.wait("r resume")
    (kb.dir / "hold").unlink()
    screen.press("r")
    screen.wait(r"\[2 Live\]", "· done", "6/6")
    screen.quit()
    assert len(kb.rows("show")) == 6


def test_a_refused_resume_says_why(kb, tui, spec):
    kb.write("hold", "")
    engine = kb.start("run", spec)
    screen = tui()
    screen.wait("1 +tiles +running +2 ")
    engine.kill()
    screen.wait("1 +tiles +died")
    kb.write("tiles.c", "int main(void) { return 0; }")
    screen.press("r")
    screen.wait("changed", "1 +tiles +died")
    screen.quit()


def test_deleting_asks_first(kb, tui, two_runs):
    screen = tui(1, 2)
    screen.wait(r"\[5 Compare\]")
    screen.press("4", "Space")
    screen.wait("▸ +1 ")
    screen.press("Up", "d")
    screen.wait("Delete run 2", "1 marked")
    screen.press("n")
    screen.wait("Kept run 2")
    screen.press("d", "y")
    screen.wait("Deleted run 2", "1 run", without="marked")
    assert [row["id"] for row in kb.rows("runs")] == [1]
    screen.press("5", "3", "4", "d", "y", "2", "3", "5", "4")
    screen.wait("No runs yet")
    screen.quit()


def test_a_foreground_run_outlives_its_terminal(kb, tui, spec, wait_until):
    kb.write("hold", "")
    screen = tui()
    screen.tmux("new-window", "-d", "-n", "job", "-c", kb.dir, kb.build_dir / "kbench", "run", spec)
    screen.wait("1 +tiles +running +2 ")
    screen.tmux("kill-window", "-t", "job")
    (kb.dir / "hold").unlink()
    screen.wait("1 +tiles +done +4 +2 ")
    wait_until((kb.dir / "kbench-output/output.csv").exists)
    screen.quit()
