"""The views of --plot."""

import json

from scripted import record, words

TIMES = {(1, 1): 4, (1, 2): "fail", (2, 1): 2, (2, 2): 8, (3, 1): 0, (3, 2): 16}


def test_a_ratio_is_to_the_first_time_of_the_group(kb):
    lines = words(record(kb, TIMES, "--plot", "table").stdout)
    assert lines[:4] == [
        "Fixed: K=8",
        "X M time/iter vs base",
        "1 1 4.00 ms base",
        "1 2 2.00 ms 2.00x faster",
    ]
    assert lines[4].startswith("1 3 no-result")
    assert lines[5].startswith("2 1 run-failed")
    assert lines[6:8] == ["2 2 8.00 ms base", "2 3 16.0 ms 2.00x slower"]


def test_bars_are_scaled_to_the_slowest(kb):
    lines = record(kb, TIMES, "--plot", "bars").stdout.replace("█", "#").splitlines()
    assert [line.count("#") for line in lines if "#" in line] == [10, 5, 20, 40]


def test_the_summary_leaves_failures_out_of_its_means(kb):
    lines = words(record(kb, TIMES, "--plot", "summary").stdout)
    assert lines[-3:] == ["1 4.00 ms 1 of 2", "2 5.00 ms 2 of 2", "3 16.0 ms 1 of 2"]


def test_none_prints_nothing_and_a_format_for_programs_wins(kb):
    assert record(kb, {(1, 1): 4}, "--plot", "none").stdout == ""
    run = record(kb, {(1, 1): 4}, "--plot", "bars", "--format", "jsonl")
    assert json.loads(run.stdout)["time_ms"] == 4
    assert "pie" in kb("tiles.yaml", "--plot", "pie", status=2).stderr
