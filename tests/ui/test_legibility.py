"""Figures stay in view, say what they are, and use the room that there is."""

import re
import shlex

import pytest


def import_table(kb, names, rows, *options):
    lines = [",".join(map(str, row)) for row in [names, *rows]]
    kb("import", kb.write("table.csv", "\n".join(lines) + "\n"), *options)


@pytest.mark.compilers
def test_a_cuda_build_shows_its_resources(kb, tui, need):
    need("nvcc")
    kb.write("k.cu", 'extern "C" __global__ void k(float *a) { a[threadIdx.x] = V; }\n')
    kernel = "kernel: {name: k, grid: [1], block: [32], args: [{name: a, type: f32, size: 32}]}"
    kb("run", kb.write("k.yaml", f"file: k.cu\nparams: {{V: [1, 2]}}\n{kernel}\n"), "--build",
       "--target-accelerator=nvidia:sm_80")
    screen = tui("last")
    screen.wait(r"registers +shared \(B\) +spills", r"built +\d+ +0 +0", without="vs best")
    screen.quit()


def test_a_bar_that_is_cut_short_ends_in_an_arrow(kb, tui):
    import_table(kb, ["BM", "time_ms"], [(1, 1), (2, 5), (3, 50)], "--tune", "BM")
    import_table(kb, ["BM", "time_ms"], [(1, 20), (2, 10), (3, 1)], "--tune", "BM")
    screen = tui("1")
    screen.wait("5.00× +█+[^►]?$", "50.0× +█+►$")
    screen.type("4  c")
    screen.wait(r"1\.00 ms +20\.0 ms .*◄█+│$", r"10\.0 ms [^◄]*█│$", "│█+►$")
    screen.quit()


def test_a_wide_run_keeps_its_ratio(kb, tui):
    names = [f"P{n}" for n in range(16)]
    import_table(kb, [*names, "time_ms"], [[n * 1000] * 16 + [n] for n in (1, 2)], "--problem=")
    screen = tui("last")
    screen.wait("time +vs best.*›", r"2\.00 ms +2\.00×", without="P15")
    screen.quit()


def test_every_metric_can_be_scrolled_to(kb, tui):
    kb.write("b.sh", "echo Time: $1 ms; echo speedup: 1.5; echo first_long_metric_name: 7\n"
             "echo second_long_metric_name: 8\n")
    params = "[{$ALPHA: 1, $BETA: 1, $GAMMA: 1}, {$ALPHA: 2, $BETA: 2, $GAMMA: 2}]"
    kb.write("b.yaml", f"run: sh b.sh {{ALPHA}}\nmeasure: lines\nproblem: []\nparams: {params}")
    kb("run", "b.yaml", "--repeat", 1)
    screen = tui("last", size=(100, 24))
    screen.wait(r"speedup.*›", r"1\.50×", without="second_long")
    screen.press("Right", "Right")
    screen.wait("‹.*speedup.*second_long_metric_name")
    screen.quit()


@pytest.mark.usefixtures("two_runs")
def test_a_wide_screen_shows_the_details_beside_the_table(tui):
    screen = tui("last", size=(200, 50))
    screen.wait("│ point +M=256 BM=32", "│ status +ok · rank 1")
    screen.press("G")
    screen.wait("│ error .*tile exceeds")
    screen.quit()


def test_the_curve_of_the_best_has_labels(kb, tui):
    import_table(kb, ["BM", "time_ms"], enumerate([8, 9, 4, 6, 2, 3]), "--tune", "BM")
    screen = tui("last")
    screen.wait("6 results")
    screen.press("2")
    screen.wait(r"^─ Best ─+ 8\.00 ms ██▃▃▁▁ 2\.00 ms ─")
    screen.resize(160, 45)
    screen.wait("^─ Best ─+ ─ Progress ─", r"2\.00 ms │ +╰─+$", "best so far +6 configs")
    screen.quit()


def test_a_worker_takes_one_line(kb, tui, spec):
    kb.write("hold", "")
    screen = tui(spec, "--start", size=(160, 45))
    screen.wait(r"^─ Workers ─+$(\n.*){1,4}\n─ Best so far ", "M=512")
    screen.press("q", "s")
    screen.wait("^exit 0$")


def test_values_are_sorted_and_wrap_into_the_free_lines(kb, tui):
    values = list(range(120, 100, -1))
    kb.write("many.yaml", f"run: echo\nparams: {{A: {values}, B: [2, 1]}}\nproblem: [A]\n")
    screen = tui("many.yaml")
    text = screen.wait("40 points", r"B +\[x\]1 \[x\]2")
    assert [int(value) for value in re.findall(r"\[x\](1\d\d)", text)] == sorted(values)
    screen.press("Right", "o")
    screen.wait("/ A=102 ")
    screen.resize(80, 9)
    screen.press(*["Right"] * 18)
    screen.wait(r"‹.*\[ \]120")
    screen.quit()


def test_four_runs_take_a_line_each(kb, tui, spec):
    for level in range(4):
        kb("run", spec, "--repeat", 1, "--filter", "M=256 BM=16", env={"CFLAGS": f"-DL={level}"})
    screen = tui("1", "2", "3", "4")
    lines = ["A run 1", "B run 2.*overall", "C run 3", "D run 4", "differs: flags", ".* A +B "]
    screen.wait(".*\n ".join(lines))
    screen.quit()


def test_the_tabs_name_the_spec_only_over_its_own_runs(kb, tui, spec):
    import_table(kb, ["BM", "time_ms"], [(1, 1), (2, 5)])
    screen = tui(spec, size=(120, 24))
    screen.wait(r"\[1 Mesh\].*tiles\.yaml")
    screen.press("3")
    screen.wait("2 results", without="tiles")
    screen.quit()


def test_a_copied_command_keeps_a_value_with_a_space(kb, tui):
    rows = [(shape, tile, tile) for shape in ("tall thin", "wide") for tile in (1, 2)]
    import_table(kb, ["shape", "BM", "time_ms"], rows, "--problem", "shape")
    screen = tui("last")
    screen.wait("4 results")
    screen.press("]", "y")
    command = re.search("Copied: kbench (.*)", screen.wait("Copied: "))[1]
    assert [row["params"]["shape"] for row in kb.rows(*shlex.split(command))] == ["tall thin"] * 2
    screen.quit()


def test_a_time_that_is_only_a_lower_bound(kb, tui):
    kb.write("b.sh", 'test -e leader || echo $1 >leader; [ $1 = "$(cat leader)" ] || sleep 999')
    keys = "run: sh b.sh {V}\nmeasure: wall\nproblem: []\nrace: {max_samples: 3}\n"
    kb("run", kb.write("b.yaml", keys + "params: {V: [1, 2]}"), "--timeout-secs", 1000)
    screen = tui("last")
    screen.wait(r"x > [\d.]+ m?s .*> [\d.,]+×")
    screen.press("G")
    screen.wait("> lower-bound: it was cut off")
    screen.press("Enter")
    screen.wait("time +at least ")
    screen.press("q")
    screen.quit()
