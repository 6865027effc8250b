"""The footer's few keys, and finding any action by name."""

import pytest

pytestmark = pytest.mark.usefixtures("two_runs")


def test_the_footer_is_one_line_with_the_keys_that_matter_now(tui):
    screen = tui("last")
    lines = screen.wait("6 results", "q quit").splitlines()
    assert lines[-1].split()[:2] == ["enter", "details"]
    assert not lines[-2].strip()
    screen.wait(r": more +\? help +q quit$", without="measure again")
    screen.press("Space")
    screen.wait("^ m measure again +o code ")
    screen.resize(200, 50)
    footer = screen.wait("W watch").splitlines()[-1]
    assert footer.count("measure again") == footer.count("o code") == 1
    assert "invert" not in footer
    screen.quit()


def test_an_action_of_this_view(tui):
    screen = tui("last")
    screen.click(": more")
    screen.wait("─ Actions ─", r"▸ Results +enter +details +show the result's")
    screen.type("colu")
    screen.wait(r"▸ Results +C +columns", without="details +show")
    screen.press("Enter")
    screen.wait(r"\[x\] BM", without="Actions")
    screen.type("\r:nonsense")
    screen.wait("No action matches$")
    screen.press("Enter")
    screen.wait("No action matches 'nonsense'")
    screen.type(":invert\r")
    screen.wait("rank▼")
    screen.quit()


def test_an_action_of_another_view_goes_there_first(tui):
    screen = tui("last")
    screen.wait("6 results")
    screen.type(":delete\r")
    screen.wait(r"\[4 History\]", r"Delete run 2 \(tiles\)")
    screen.type("n:pause\r")
    screen.wait(r"\[2 Live\]", "Not possible here just now: pause the run")
    screen.type(":trend\r")
    screen.wait(r"\[7 Trend\]")
    screen.type(":quit\r")
    screen.wait("^exit 0$")
