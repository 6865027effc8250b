"""The mouse, completion and recall, searching a page, and job control."""

import random
import shlex

import pytest

MODES = "#{alternate_on} #{mouse_any_flag}"


@pytest.mark.parametrize("term", ["screen-256color", "xterm-256color"])
def test_the_mouse(tui, two_runs, term):
    screen = tui(env={"TERM": term})
    screen.wait("▸ +2 ")
    assert screen.tmux("display", "-p", MODES) == "1 1\n"
    screen.type("\033[<65;5;5M")
    screen.wait("▸ +1 ")
    screen.type("\033[M`%%")  # the wheel, as older terminals report it
    screen.wait("▸ +2 ")
    screen.click(" main ")
    screen.click("▸ +1 ")
    screen.wait(r"\[3 Results\]", "run 1")
    screen.click(r"(?<=  )BM ")
    screen.click("BM▲")
    screen.wait("BM▼")
    screen.click("4 History")
    screen.wait(r"\[4 History\]")
    screen.click("q quit")
    screen.wait("^exit 0$")
    assert screen.tmux("display", "-p", MODES) == "0 0\n"


def test_completion_and_recall(tui, spec, two_runs):
    screen = tui(spec)
    screen.wait("6 of 8 points")
    screen.press("/", "b", "Tab", "=", "1", "Tab")
    screen.wait("^ 16  128$", "^ / BM=1")
    screen.press("6", ",", "3", "Tab", "Enter")
    screen.wait("/ BM=16,32 ", "· 4 points")
    screen.press("3", "/", *"stat", "Tab", *"=build", "Tab", "Enter")
    screen.wait("/ status=build-failed ")
    screen.press("/", "Up")
    screen.wait("^ / BM=16,32$")
    screen.press("C-u", "z", "Tab")
    screen.wait("Nothing completes that")
    screen.press("Down", "Enter")
    screen.wait("/ status=build-failed +esc clears")
    screen.quit()


def test_searching_a_log(tui, two_runs):
    screen = tui("1", size=(80, 12))
    screen.wait("rank")
    screen.press("Enter", "/", *"LINE", "Space", "4", "Enter")
    screen.wait("log line 4$")
    screen.press("n")
    screen.wait("log line 40$", without="log line 4$")
    screen.press("N")
    screen.wait("log line 4$")
    screen.press("/", *"absent", "Enter")
    screen.wait("Not found: absent")
    screen.press("q")
    screen.quit()


def test_ctrl_z_gives_the_terminal_back(kb, tui):
    screen = tui()
    screen.wait("q quit")
    screen.tmux("new-window", "env PS1=ready: LC_ALL=C.UTF-8 HISTFILE= bash --norc")
    screen.wait("ready:")
    screen.press(shlex.quote(str(kb.build_dir / "kbench-tui")), "Enter")
    for _ in range(2):
        screen.wait("q quit")
        assert screen.tmux("display", "-p", MODES) == "1 1\n"
        screen.press("C-z")
        screen.wait("Stopped.*\nready:$", without="q quit")
        assert screen.tmux("display", "-p", MODES) == "0 0\n"
        screen.press("fg", "Enter")
    screen.wait("q quit")
    screen.press("q")
    screen.wait("^ready:$", without="q quit")
    screen.press("echo status $?", "Enter")
    screen.wait("^status 0$")


def test_a_vt100_gets_no_mouse(tui, two_runs):
    screen = tui("1", "2", env={"TERM": "vt100", "LC_ALL": "C"})
    assert screen.wait("faster", "q quit").isascii()
    assert screen.tmux("display", "-p", "#{mouse_any_flag}") == "0\n"
    screen.quit()


def test_wide_characters_take_two_cells(kb, tui):
    kb.write("wide.yaml", "file: gone.c\nparams:\n- {A: [行列, 行動, abcd], B: [7, 8]}\n")
    screen = tui("wide.yaml")
    screen.wait("│. +0  7  行列$", "│ +4  7  abcd$")
    screen.press("/", "A", "=", "行", "Tab")
    screen.wait("^ 行列  行動$")
    screen.press("動", "BSpace", "列", "Enter")
    screen.wait("/ A=行列 ", "· 2 points")
    screen.quit()


@pytest.mark.threads
def test_ten_thousand_random_keys(tui, spec, two_runs):
    # None of these keys quits, runs, edits or writes, whether or not a prompt is open.
    keys = [*"123456//[]<>bcioanN?gGhjkl=,B", "\r", "\r", " ", "\t", "\x7f", "\x15", "\033OA"]
    keys += ["\033[<65;1;1M", *(f"\033[<0;{3 * y};{y}M" for y in range(1, 11))]
    chance = random.Random(2)
    screen = tui(spec, "1", "2", size=(40, 12))
    screen.wait("Compare")
    # The test waits after each thousand. One wait for all would time the machine, not find a hang.
    for batch in range(10):
        screen.type("".join(chance.choices(keys, k=1000)) + "\r")
        screen.press("C-u", "Enter", "C-u", "Enter", "4", "/", "C-u", *f"M=4242{batch}")
        screen.wait(f"/ M=4242{batch}")
        screen.press("C-u", "Enter")
    screen.quit()


def test_the_mouse_in_the_mesh_a_menu_and_compare(tui, spec, two_runs):
    screen = tui(spec, "1", "2")
    screen.click("(?<= )B(?= +change)")
    screen.wait("B▲", r"▸ +256 +32 .*\n +256 +16 ")
    screen.click("B▲")
    screen.wait("B▼", r"▸ +512 +16 ")
    screen.click("3 Results")
    screen.click(": more")
    screen.type("columns")
    screen.click("▸ Results +C")
    screen.click(r"\[x\] BM")
    screen.wait(r"\[ \] BM")
    screen.click("esc done")
    screen.wait("rank. +M +time")
    screen.click("1 Mesh")
    screen.click(r"\[x\]512")
    screen.wait(r"\[ \]512", "/ M=256 ")
    screen.click(r" 2 +256 +64")
    screen.wait("-DBM=64", "enter values")
    screen.click(r"\[ \]512")
    screen.wait(r"\[x\]512", "enter points")
    screen.quit()
