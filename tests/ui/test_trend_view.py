import pytest
from repository import Repository


@pytest.fixture
def commits(kb):
    """The fourth commit is the first slower one. It has no run, and nor has the fifth."""
    repo = Repository(kb)
    hashes = [repo.start()]
    for time in (101, 100, 150, 150, 151, 150):
        if len(hashes) not in (4, 5):
            kb("run", "b.yaml")
        hashes.append(repo.step(time))
    kb("run", "b.yaml")
    return [commit[:7] for commit in hashes]


def test_it_opens_on_the_last_change_and_compares_across_it(kb, tui, commits):
    screen = tui()
    screen.press("7")
    screen.wait("b · 5 runs · 1 change", rf"N=2 +300 ms +\+50% +\+50% slower at {commits[5]}")
    screen.wait("2025-03-14", "take 151", r"\+50% slower · script: times\.sh")
    screen.press("Down", "Left")
    screen.wait("200 ms · run 3", without="script:")
    screen.press("]", "y")
    screen.wait("302 ms · run 4", "kbench trend b")
    screen.press("Enter")
    screen.wait("A run 3.*B run 4")
    screen.press("7")
    kb("run", "b.yaml")
    screen.wait("6 runs")
    screen.press("/")
    screen.type("N=1")
    screen.press("Enter")
    screen.wait("N=1 +150 ms", without="N=2")
    screen.press("G", "Right", "Right", "B")
    screen.wait("both runs are of")
    screen.quit()


def test_b_finds_a_commit_that_had_no_run(kb, tui, commits):
    screen = tui(size=(200, 50))
    screen.press("7")
    screen.wait("1 change")
    screen.press("B")
    screen.wait(f"bisect +{commits[3]} is the first slower commit: take 150")
    assert len(kb.rows("runs")) == 5
    screen.quit()


def test_a_bisection_goes_on_in_other_views_and_can_be_cancelled(kb, tui, commits):
    kb.write("times.sh", "sleep 100")
    screen = tui()
    screen.press("7")
    screen.wait("1 change")
    screen.press("B", "4")
    screen.wait(r"\[4 History\]", f"Bisecting {commits[2]}..{commits[5]}")
    screen.press("Escape")
    screen.wait("Cancelled the bisection")
    screen.quit()


def test_with_no_run(tui):
    screen = tui()
    screen.press("7", "Left", "Enter", "B", "]")
    screen.wait(r"\[7 Trend\]", "No runs")
    screen.quit()
