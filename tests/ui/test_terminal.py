"""Starting, ending, and terminals of every kind and size."""

import os
import random
import re
import signal

import pytest


def test_no_terminal_is_an_error(kb, spec):
    assert "needs a terminal" in kb.run("kbench-tui", spec, status=2).stderr


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["broken.yaml"], "broken.yaml:"),
        (["missing.yaml"], "missing.yaml"),
        (["tiles.yaml", "--filter", "m=1"], "did you mean M?"),
        (["--strat"], "did you mean --start?"),
        (["--start"], "needs a spec"),
        (["7"], "7"),
    ],
)
def test_bad_input_is_refused_before_the_screen_opens(kb, spec, args, message):
    kb.write("broken.yaml", "params: [\n")
    done = kb.run("kbench-tui", *args, status=2)
    assert message in done.stderr
    assert done.stdout == ""


def test_an_empty_history_says_what_to_do_and_is_not_made(kb, tui):
    screen = tui()
    for key, reason in [("4", "No runs yet"), ("1", "No spec is open"), ("5", "mark two runs")]:
        screen.wait("kbench")
        screen.press(key)
        screen.wait(reason)
    screen.press("?")
    screen.wait("s +swap A and B", "Everywhere")
    screen.press("q")
    screen.quit()
    assert not kb.db.exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGABRT])
def test_the_terminal_is_restored_after_a_signal(tui, number):
    screen = tui()
    screen.wait("No runs yet")
    os.kill(screen.pid, number)
    screen.wait("modes restored", f"^exit {128 + number}$", without="No runs yet")
    modes = screen.tmux("display", "-p", "#{alternate_on} #{cursor_flag} #{mouse_any_flag}")
    assert modes == "0 1 0\n"


def test_colour_and_plain_terminals(tui, two_runs):
    colour = re.compile(r"\x1b\[(\d+;)*[34][0-8][;m]")
    screen = tui("1", "2")
    screen.wait("faster")
    assert colour.search(screen.text(colours=True))

    screen = tui("1", "2", env={"NO_COLOR": 1, "LC_ALL": "C"})
    assert screen.wait(r"> +256 +32 .*faster +\|#", "q quit").isascii()
    assert not colour.search(screen.text(colours=True))


def test_any_keys_at_any_size(tui, spec, two_runs):
    keys = [*"12345/[]<>bcisoay?PMBgGhjkl=,", "Enter", "Enter", "Space", "Tab", "NPage", "BSpace"]
    chance = random.Random(1)
    screen = tui(spec, "1", "2")
    screen.wait("faster")
    for size in [(1, 1), (5, 3), (20, 5), (39, 9), (69, 14), (200, 50), (80, 24)]:
        screen.resize(*size)
        screen.press(*chance.choices(keys, k=150))
    screen.press("C-u", "Enter", "/", "C-u", "Enter", "4")
    screen.wait(r"\[4 History\]", "2 runs", "q quit")
    screen.quit()
