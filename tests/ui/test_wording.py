"""What a new user reads at 80 by 24."""

import pytest


def test_an_imported_row_and_the_keys_of_results(kb, tui):
    kb("import", kb.write("few.csv", "BM,time_ms\n1,2\n2,3\n"))
    screen = tui("last")
    screen.wait("no samples were recorded", "enter details", "q quit", without="W watch")
    screen.press("C")
    screen.wait(r"\[x\] BM")


def test_only_the_words_that_differ(kb, tui, spec):
    for level in ("-O0", "-O1"):
        kb("run", spec, "--repeat", 1, env={"CFLAGS": level})
    screen = tui("last")
    screen.wait("6 results")
    screen.press("c")
    screen.wait(r"differs: flags -O0 → -O1( ·|$)")


@pytest.mark.usefixtures("two_runs")
def test_a_cause_is_the_compilers_message(tui):
    screen = tui("last")
    screen.wait("6 results")
    screen.press("6")
    screen.wait("build-failed .*  #error tile exceeds the buffer", without="PATH")
    screen.press("Space")
    screen.wait("^ *#error tile exceeds the buffer$")
