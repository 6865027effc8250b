"""Results, History and Compare."""

import json
import math
import shlex

import pytest

pytestmark = pytest.mark.usefixtures("two_runs")


def test_problems_winners_and_sorting(tui):
    screen = tui("main")
    screen.wait('run 1 "main" · tiles · 6 results', "problem: M", "─ DTYPE=float ─", "3 samples")
    screen.press("]", "]")
    screen.wait(r"M=512 \(2 of 2\) · 3 of 6", r"▸ +1 +16 +3\.20 ms", "build-failed: .*exceeds")
    screen.press("y")
    screen.wait("Copied: kbench show 1 M=512")
    assert screen.tmux("show-buffer") == "kbench show 1 M=512"
    screen.press("b")
    screen.wait("winners · 2 of 6", without="build-failed")
    screen.press("b", ">", ">", ">", "i")
    screen.wait("time▼", r"▸ +2 +512 +32 +6\.40 ms")
    screen.press("P", "C-u", "Enter")
    screen.wait("problem: all results", r"▸ +4 +512 +32 +6\.40 ms .*4\.00×")
    screen.type("/M=1")
    screen.wait("No result matches the filter")
    screen.press("Enter")
    screen.quit()


def test_evidence_scrolls_and_shows_control_characters(tui):
    screen = tui("main")
    screen.wait("enter details")
    screen.press("Enter")
    screen.wait("ok · rank 1", r"in ms +1\.60 1\.60 1\.60", "-DBM=16", "lines 1-20 of")
    screen.press("G")
    screen.wait("log line 60", r"\\x1b\[2Jcleared", r"\[3 Results\]", without="rank 1")
    screen.press("Escape")
    screen.wait("6 results")
    screen.quit()


def test_the_filter_follows_even_where_it_does_not_apply(tui, spec):
    screen = tui(spec, "main")
    screen.wait("6 results")
    screen.type("/time<1ms")
    screen.press("Enter", "1")
    screen.wait("6 of 8 points", "not applied here")
    screen.press("4")
    screen.wait("1 of 2 runs", "▸ +2 +tiles", without="main")
    screen.quit()


def test_history_tags_and_opens(kb, tui):
    screen = tui()
    screen.wait(r"\[4 History\]", "▸ +2 +tiles +done", "command +kbench run .*tiles.yaml")
    screen.type("tlast")
    screen.press("Enter")
    screen.wait("tag.*last|last.*tag", without="Tag:")
    screen.type("t快い")
    screen.press("Enter")
    screen.wait("2 +tiles +done +快い  +4 ")
    assert [run["tags"] for run in kb.rows("runs") if run["id"] == 2] == [["快い"]]
    screen.press("Down", "c")
    screen.wait("No run comes before run 1")
    screen.press("Enter")
    screen.wait(r"\[3 Results\]", 'run 1 "main"')
    screen.quit()


def test_compare_swaps_sorts_and_shows_winners(tui):
    screen = tui("main", "last")
    screen.wait(r"B is 2\.00. faster overall", r"▸ +256 +32 +3\.20 ms +800 us +-75% .*│█")
    screen.press("<")
    screen.wait("change▼", "▸ +256 +16 .*same")
    screen.press("s")
    screen.wait('A run 2.*B run 1 "main"', r"▸ +256 +32 +800 us +3\.20 ms +\+300% .*slower +█+│")
    screen.press("Enter")
    screen.wait("verdict +slower", r"0\.800 0\.800 0\.800", r"3\.20 3\.20 3\.20")
    screen.press("q", "b")
    screen.wait(r"256 +32→16 +800 us +1\.60 ms +\+100%")
    screen.quit()


def test_each_copied_command_runs(kb, tui, spec):
    screen = tui(spec, "1", "2", "--metric=time", "--problem=M", "--filter=BM=16,32")
    screen.wait("overall")
    for view, command in enumerate(["run", "show", "show", "runs", "diff", "why"], 1):
        screen.press(view, "y")
        screen.wait(rf"\[{view} ", f"Copied: kbench {command}")
        assert kb(*shlex.split(screen.tmux("show-buffer"))[1:]).stdout
    screen.quit()


def test_history_sorts_by_keys_and_by_titles(kb, tui, spec):
    kb("run", spec, "--repeat", 1, "--filter", "M=256", "--tag", "half")
    screen = tui()
    screen.wait("run▼", r"▸ +3 .*\n +2 .*\n +1 ")
    screen.click("(?<= )ok ")
    screen.wait("ok▼", r"▸ +2 .*\n +1 .*\n +3 ")
    screen.press("<")
    screen.wait("tags▲", r"▸ +2 .*\n +3 .*half.*\n +1 .*main")
    screen.press("i", "Enter")
    screen.wait(r"\[3 Results\]", 'run 1 "main"')
    screen.quit()


def test_a_changes_margin_is_that_toward_no_change(kb, tui):
    for name, samples in ("a", "1 1.1 0.9 1.05 0.95"), ("b", "10 11 9 10.5 9.5"):
        row = {"params": {"X": 1}, "status": "ok", "time_ms": float(samples.split()[0])}
        row["samples_ms"] = list(map(float, samples.split()))
        kb.write(f"{name}.jsonl", json.dumps(row) + "\n")
    (pair,) = kb.rows("diff", "a.jsonl", "b.jsonl")
    below, above = (abs(end - pair["ratio"]) for end in pair["ci"])
    assert above > below + 0.1
    screen = tui("a.jsonl", "b.jsonl")
    screen.wait(rf"\+900% ±{math.ceil(100 * below)} +slower")
    screen.quit()


def test_history_filters_as_kbench_runs_does(kb, tui):
    screen = tui()
    screen.wait("2 runs")
    screen.type("/tag=main")
    screen.press("Enter")
    screen.wait("1 of 2 runs", "▸ +1 +tiles +done +main", without="searching")
    assert [run["id"] for run in kb.rows("runs", "tag=main")] == [1]

    kb("tag", 2, "main")
    screen.wait("1 of 2 runs", "▸ +2 +tiles +done +main", without="searching")

    screen.type("/state=done M=1")
    screen.press("Enter")
    screen.wait("0 of 2 runs")
    assert kb.rows("runs", "state=done", "M=1") == []
    screen.quit()
