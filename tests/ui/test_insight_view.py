"""Insight."""

import pytest


@pytest.fixture
def grid(kb):
    """The time is M * TILE * (1 + UNROLL / 10) ms. TILE=8 fails."""
    lines = ["M,TILE,UNROLL,time_ms,status"]
    for m in (1, 10):
        for tile in (1, 2, 4, 8):
            for unroll in range(5):
                result = ",run-failed" if tile == 8 else f"{m * tile * (1 + unroll / 10):g},ok"
                lines.append(f"{m},{tile},{unroll},{result}")
    kb("import", kb.write("grid.csv", "\n".join(lines) + "\n"), "--problem", "M")


@pytest.mark.usefixtures("grid")
@pytest.mark.parametrize("size", [(80, 24), (200, 50)])
def test_from_the_overview_to_a_cell(tui, size):
    screen = tui("last", size=size)
    screen.wait("40 results")
    screen.press("6")
    screen.wait(
        "40 results · 10 failed",
        "time +mean vs best",
        r"▸ TILE +96% +█+.* 1 +1\.00 ms +1\.00×",
        r"UNROLL +4% .* 2 +2\.00 ms +2\.00×",
        r"TILE across, UNROLL down · M=1 \(1 of 2\)",
        r"^ +0 +1\.00 ms ██ +2\.00 ms ▅▅ +4\.00 ms ▃▃ +× failed",
        r"10 +TILE \S+ \d +run-failed",
    )
    screen.type("/TILE=2,4")
    screen.press("Enter", "j", "Space", "Space", "]", "l", "j")
    screen.wait("Best at each UNROLL", r"M=10 \(2 of 2\) · here: 44\.0 ms")
    screen.press("Enter")
    screen.wait(r"\[3 Results\]", "/ M=10 TILE=4 UNROLL=1 ", "1 of 40 results")
    screen.press("6")
    screen.wait("Nothing tuned varies here")
    screen.quit()


@pytest.mark.usefixtures("grid")
def test_axes_failures_and_a_tiny_screen(tui):
    screen = tui("last")
    screen.wait("40 results")
    screen.press("6", "d")
    screen.wait("TILE across, M down", r"^ +10 +10\.0 ms ▂▂ +20\.0 ms")
    screen.press("Space", "Space", "Space", "y")
    screen.wait("Fits 10 of 10, and 0 that worked", r"add the rule:\n.*TILE")
    screen.wait("Copied: kbench why 1")
    screen.resize(20, 6)
    screen.press("Space", "l", "j", "Enter")
    screen.wait("/ TILE=2")
    screen.quit()


@pytest.mark.usefixtures("grid")
def test_the_mouse_goes_from_pane_to_pane(tui):
    screen = tui("last", size=(80, 30))
    screen.wait("40 results")
    screen.press("6")
    screen.click(r"UNROLL +4%")
    screen.wait("Best at each UNROLL")
    screen.click("run-failed")
    screen.wait("Fits 10 of 10")
    screen.click("run-failed")
    screen.wait("point +M=1.*TILE=8", "status +run-failed")
    screen.press("q")
    screen.click(r"4\.40 ms")
    screen.wait(r"here: 4\.40 ms")
    screen.click(r"4\.40 ms ▃")
    screen.wait(r"\[3 Results\]", "/ M=1 TILE=4 UNROLL=1 ")
    screen.quit()
