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
        r"M=1 \(1 of 2\) · winner 1\.00 ms",
        r"▸ TILE +2\.0× .*\[1\] +2 2\.0× +4 4\.0×",
        r"UNROLL +\+10% .*\[0\] +1 \+10% +2 \+20%",
        "TILE across, UNROLL down",
        r"^ +0 +1\.00 ms +2\.00 ms +4\.00 ms .*",
        "× failed",
        r"10 run-failed when TILE \S+ \d",
    )
    assert "48;5;68m" in screen.text(colours=True) and "48;5;167m" in screen.text(colours=True)
    assert "└" in screen.text().splitlines()[-4] or size == (80, 24)
    screen.type("/TILE=2,4")
    screen.press("Enter", "]", "j", "l")
    screen.wait(r"M=10 \(2 of 2\)", r"UNROLL=1: 2 results · alone \+10% · at best \+10%")
    screen.press("Space", "l", "j")
    screen.wait(r"here: 44\.0 ms")
    screen.press("Enter")
    screen.wait(r"\[3 Results\]", "/ M=10 TILE=4 UNROLL=1 ", "1 of 40 results")
    screen.press("6")
    screen.wait("Nothing tuned varies here")
    screen.quit()


@pytest.mark.usefixtures("grid")
def test_all_problems_failures_and_a_tiny_screen(tui):
    screen = tui("last")
    screen.wait("40 results")
    screen.press("6", "Space", "y")
    screen.wait("Fits 10 of 10, and 0 that worked", r"add the rule:\n.*TILE")
    screen.wait("Copied: kbench why 1")
    screen.press("[", "d")
    screen.wait("All 2 problems", "TILE across, M down", r"^ +10 +\+0% +2\.0× +4\.0×")
    screen.resize(20, 6)
    screen.press("Space", "Space", "l", "Enter")
    screen.wait("/ TILE=2")
    screen.quit()


@pytest.mark.usefixtures("grid")
def test_a_scatter_of_an_expression_and_its_front(tui):
    screen = tui("last")
    screen.wait("40 results")
    screen.press("6", "s")
    screen.type("-TILE*8\r")
    screen.wait(r"time against -TILE\*8", r"here: 1\.00 ms at -8 · M=1 TILE=1 UNROLL=0")
    assert screen.text().count("○") == 2
    screen.press("z", "h", "y")
    screen.wait(
        r"here: 2\.00 ms at -16", "kbench plot 1 --scatter --x .* M=1", without="Change one"
    )
    screen.press("s")
    screen.type("time against nothing\r")
    screen.wait("no parameter or metric is named nothing", "time against UNROLL")
    screen.press("a")
    screen.wait("time against TILE")
    screen.press("Enter")
    screen.wait("point +M=1.*TILE=1")


def test_an_interaction_and_a_rule_that_fits_in_part(tui, corpus):
    screen = tui(corpus / "replay" / "convolution_A100.csv", size=(100, 30))
    screen.wait("results")
    screen.press("6")
    screen.wait("read_only=1 helps only with use_shmem=1", "155 run-failed, 87 of them when")
    screen.press("Space", "j", "Enter")
    screen.wait("read_only across, use_shmem down")


@pytest.mark.usefixtures("grid")
def test_the_mouse_goes_from_pane_to_pane(tui):
    screen = tui("last", size=(80, 30))
    screen.wait("40 results")
    screen.press("6")
    screen.click(r"3 \+30%")
    screen.wait("UNROLL=3: 3 results")
    screen.click("run-failed")
    screen.wait("Fits 10 of 10")
    screen.click("run-failed")
    screen.wait("point +M=1.*TILE=8", "status +run-failed")
    screen.press("q")
    screen.click(r"4\.40 ms")
    screen.wait(r"here: 4\.40 ms")
    screen.click(r"▸4\.40 ms")
    screen.wait(r"\[3 Results\]", "/ M=1 TILE=4 UNROLL=1 ")
    screen.quit()


def test_the_code_of_one_result_and_of_two(kb, tui):
    kb.write("k.c", "void f(int *out) { *out = 0x7a50 + N; }")
    kernel = "kernel: {name: f, args: [{name: out, type: i32, size: 1, role: out}]}"
    kb(
        "run",
        kb.write("k.yaml", f"file: k.c\nparams: {{V: [1, 2]}}\n{kernel}"),
        "--build",
        status=1,
    )
    screen = tui("last")
    screen.wait("2 results")
    screen.press("3", "o")
    screen.wait("V=1: it did not build")
    screen.press("q")
    screen.quit()
    kb.write("k.c", "void f(int *out) { *out = 0x7a50 + V; }")
    kb("run", "k.yaml", "--build")
    screen = tui("last")
    screen.wait("2 results")
    screen.press("3", "o")
    screen.wait("─ V=1 ─", r"instructions +\d+", "Instruction mix")
    screen.press("Escape", "Space", "Space", "o")
    screen.wait(r"V +1 +│ V +2")
    screen.type("/7a52\r")
    screen.wait("0x7a51.*│.*0x7a52", without="Not found")
    screen.press("y")
    screen.wait("Copied: kbench code 2 V=1 --beside V=2")


def test_the_scatter_opens_on_the_two_objectives(kb, tui):
    kb.write("b.sh", 't=${1#*=}; printf "name,met (ms),a,b\\nb,$t,$t,$((9 - t))\\n" >"$3"\n')
    spec = "file: b.sh\nparams: {$T: [1, 2, 4]}\ntune: [T]\nobjective: [time, {min: b}]\n"
    kb("run", kb.write("s.yaml", spec), "--repeat=1")
    screen = tui("last", size=(200, 50))
    screen.wait("3 results")
    screen.press("6")
    screen.wait("time against b")
