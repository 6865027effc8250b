"""What can be done with a run's results: columns, metric, cover, export, measuring again."""

import csv

import pytest

# BM=1 wins at M=1 and BM=3 at M=3; BM=2 is 1.5 times slower at both. The rate is BM.
SOURCE = r"""
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv)
{
    int away = abs(atoi(argv[argc - 1]) - BM);
    printf("Time: %g ms\nGFLOPS: %d\n", 2.0 + away * away, BM);
    return 0;
}
"""
SPEC = """
name: near
file: near.c
run: "{bin} {M}"
measure: lines
problem: [M]
params:
- {$M: [1, 3], BM: [1, 2, 3]}
"""


def open_run(kb, tui, *options):
    kb.write("near.c", SOURCE)
    kb("run", kb.write("near.yaml", SPEC).name, *options)
    screen = tui("1")
    screen.wait("6 results")
    return screen


def test_the_speedup_is_a_column_that_marks_the_baseline(kb, tui):
    kb.write("near.c", SOURCE)
    kb("run", kb.write("near.yaml", SPEC + "baseline: {params: {BM: 2}}").name, "--filter=M=1")
    tui("1").wait("speedup", r"2\.00 ms.* 1\.50×", r"[^!] 3\.00 ms.* baseline")


def test_columns_metric_cover_and_export(kb, tui):
    screen = open_run(kb, tui)
    screen.press("C", "Down", "Space")
    screen.wait(r"\[x\] M +problem", r"\[ \] BM +config")
    screen.press("Enter")
    screen.wait("rank. +M +time")
    screen.press("C", "Down", "Space", "Enter", "M", "Down", "Down", "Enter")
    screen.wait("by GFLOPS", r"▸ +1 +1 +3 +6\.00 ms")
    screen.press("M", "Up", "Up", "Enter", "v", "x", "Enter")
    screen.wait("'x' is neither", without="by GFLOPS")
    screen.press("v", "1", "Enter", "y")
    screen.wait(r"cover of 1 config, worst 1\.50", "kbench best 1 --cover=1")

    target = kb.write("near-results.csv", "precious")
    screen.press("x", "Enter", "Enter", "n")
    screen.wait("Kept near-results.csv")
    assert target.read_text() == "precious"
    screen.press("x", "Enter", "Enter", "y")
    screen.wait("Wrote 2 results")
    rows = csv.DictReader(target.read_text().splitlines())
    assert [(row["M"], row["BM"]) for row in rows] == [("1", "2"), ("3", "2")]
    screen.press("x", "Enter", "-", "Enter")
    screen.wait("not the name of a plain file")

    screen.press("v", "3", "%", "Enter", "x", *["Down"] * 5, "Enter", "Enter")
    screen.wait("cover of 2 configs", r"Wrote 2 results to near-results\.h")
    header = kb("best", "--within=3%", "--format", "c-header").stdout
    assert (kb.dir / "near-results.h").read_text() == header
    screen.quit()


@pytest.mark.threads
def test_each_export_is_that_of_kbench(kb, tui):
    screen = open_run(kb, tui)
    kb.write("entry.txt", "{[@M], [@BM]},\n")
    screen.press("b")
    screen.wait("winners")
    for steps, typed, command in [
        (3, "", ["show", "--top=1", "--format=markdown"]),
        (4, "", ["show", "--top=1", "--format=t4"]),
        (6, "", ["best", "--format=triton"]),
        (8, "", ["best", "--format=tuning-yaml"]),
        (9, "entry.txt\r", ["best", "--template=entry.txt"]),
        (10, "", ["best", "--format=python"]),
    ]:
        screen.type(f"x{'j' * steps}\r{typed}out{steps}\r")
        screen.wait(f"Wrote 2 results to out{steps}")
        assert (kb.dir / f"out{steps}").read_text() == kb(*command).stdout
    screen.wait("Slowdown on unseen shapes: mean")
    screen.quit()


def test_marked_results_are_measured_again_and_show_a_trend(kb, tui):
    screen = open_run(kb, tui, "--tag", "main", "--reuse", "--repeat", 2)
    screen.press("Space", "G", "Space")
    screen.wait("● 1 +1 +1 ", "● 3 +3 +1 ")
    screen.press("m")
    screen.wait("run 2 .*done")
    rows = kb.rows("show", 2)
    assert [row["params"] for row in rows] == [{"M": 1, "BM": 1}, {"M": 3, "BM": 1}]
    assert {run["id"]: run["tags"] for run in kb.rows("runs")} == {1: ["main"], 2: []}
    screen.press("3", "G", "Enter")
    screen.wait("2 samples", r"run 1 +6\.00 ms +█", r"run 2 +6\.00 ms +█")
    screen.press("Escape")
    screen.wait("2 results")
    screen.quit()


def test_a_file_offers_no_key_that_needs_the_history(kb, tui):
    screen = tui(kb.write("a.csv", "A,B,time_ms\n1,1,1\n1,2,2\n").name, size=(200, 50))
    screen.wait("2 results", "x export", without="t tag|c compare|m measure")
    screen.press("2")
    screen.wait("enter inspect", without="t tag|c compare")
    screen.quit()


def test_results_measured_again_are_compared_with_their_own_run(kb, tui):
    screen = open_run(kb, tui, "--repeat", 2)
    kb("run", "near.yaml", "--repeat", 1, "--filter", "M=1 BM=1")
    screen.press("G", "m")
    screen.wait("run 3 .*done")
    screen.press("c")
    screen.wait("A run 1 .* B run 3 ")
    screen.quit()
    screen = tui("2", "3")
    screen.wait(r"^. +3 .* added", r"^. +1 .* removed")
    screen.quit()


def test_measuring_a_few_again_keeps_them_in_view_and_the_others_times(kb, tui):
    screen = open_run(kb, tui, "--repeat", 2)
    screen.press("G", "m")
    screen.wait("run 2 .*done")
    screen.press("c")
    screen.wait("5 only in A", r"▸ +3 +1 +6\.00 ms +6\.00 ms")
    screen.quit()
    screen = tui("near.yaml")
    screen.wait(r"0 +1 +1 +2\.00 ms", r"3 +3 +1 +6\.00 ms", r"5 +3 +3 +2\.00 ms")
    screen.quit()
