"""kbench diff."""

import json

from scripted import record, words

BASE = {(1, 1): 10, (1, 2): 20, (1, 3): 30, (2, 1): 5, (2, 2): "fail", (2, 3): 7}
NEW = {(2, 4): 2.5, (2, 2): 6, (2, 1): "fail", (1, 3): 60, (1, 2): 8, (1, 1): 10.1}


def record_both(kb, *args):
    record(kb, BASE, "--tag", "main", *args)
    record(kb, NEW, *args)


def test_every_verdict_whatever_the_order(kb):
    record_both(kb, "--repeat", 3)
    rows = kb.rows("diff", "main", "last")
    assert [row["verdict"] for row in rows] == [
        *("same", "faster", "slower", "broke", "fixed", "removed", "added")
    ]
    low, high = rows[2].pop("ci")
    assert 1.8 < low < 2 < high < 2.2
    assert rows[2] == {
        "params": {"M": 1, "X": 3, "K": 8},
        "base_ms": 30,
        "new_ms": 60,
        "ratio": 2,
        "verdict": "slower",
    }
    assert [rows[3][key] for key in ("base_ms", "new_ms", "ratio", "ci")] == [5, None, None, None]


def test_one_sample_goes_by_the_threshold_and_says_so(kb):
    record_both(kb)
    (row,) = kb.rows("diff", 1, 2, "M=1", "X=1")
    assert (row["verdict"], row["ci"]) == ("same", None)
    assert kb.rows("diff", 1, 2, "--threshold", "0.5%")[0]["verdict"] == "slower"
    assert "1 3 30.0 ms 60.0 ms +100% slower (untested)" in words(kb("diff", 1, 2).stdout)


def test_the_table_leads_with_the_worst_news(kb):
    record_both(kb)
    lines = words(kb("diff", 1, 2).stdout)
    assert lines[0].startswith("Mixed: B seems 1.07x faster overall (")
    assert "), 1 faster, 1 slower" in lines[0]
    assert lines[2].startswith("A is run 1 (main): tiles")
    first = lines[lines.index("M X A B change verdict") + 1]
    assert first.startswith("2 1 5.00 ms run-failed broke: ")
    markdown = words(kb("diff", 1, 2, "--format", "markdown").stdout)
    assert "| M | X | A | B | change | verdict |" in markdown


def test_of_two_commands_only_the_words_that_differ_are_shown(kb):
    record(kb, {(1, 1): 1})
    run = json.loads(kb("show", "--format", "json").stdout)
    for name, flags in {"a": "cc -O3 k.c", "b": "cc -O0 -g k.c", "c": "cc -O3 k.c -lm"}.items():
        run["run"]["facts"]["flags"] = flags
        kb.write(f"{name}.json", json.dumps(run))
    assert "flags differ: -O3 -> -O0 -g\n" in kb("diff", "a.json", "b.json").stdout
    assert "flags differ: (none) -> -lm\n" in kb("diff", "a.json", "c.json").stdout


def test_it_says_what_differs(kb):
    record(kb, {(1, 1): 1})
    record(kb, {(1, 1): 1}, "--repeat", 1, measure="wall")
    done = kb("diff", "last~1", "last")
    assert "measure differs: lines -> wall" in done.stdout
    assert "warning: one run has wall time" in done.stderr
    assert "Warning: one run has wall time" in kb("diff", 1, 2, "--format", "markdown").stdout


def test_check_fails_closed(kb):
    record_both(kb, "--repeat", 3)

    def check(*args, status=0):
        return kb("diff", 1, 2, "--check", "--no-rerun", *args, status=status)

    done = check(status=3)
    assert "the check failed: 1 slower, 1 broke, 1 removed" in done.stderr
    assert "+100%" in done.stdout
    check("M=1", "X<3")
    check("X>1", "time<25ms", status=3)
    check("X>1", "time<25ms", "--allow", "removed,device")
    check("--allow", "removed", status=3)
    assert "nothing matched" in check("M=9", status=2).stderr
    assert "nothing matched" in check("M=2", "X=3", "--allow", "removed", status=2).stderr
    assert "no point has a time in both" in check("M=2", "X=2", status=2).stderr
    assert "not 'slower'" in check("--allow", "slower", status=2).stderr


def test_markdown_folds_a_long_table(kb):
    times = {(1, x): 10 for x in range(22)}
    record(kb, times, "--repeat", 1)
    record(kb, {**times, (1, 21): 20}, "--repeat", 1)
    seen, folded = kb("diff", 1, 2, "--format", "markdown").stdout.split("<details>")
    assert seen.startswith("**Undecided: B seems 1.03x slower overall (-3.5% to +10%), 1 slower")
    assert "+100%" in seen and "+0.0%" not in seen
    assert folded.count("+0.0%") == 21 and "\n</details>\n" in folded


def test_winners(kb):
    record_both(kb)
    rows = kb.rows("diff", 1, 2, "--best")
    assert [(r["params"]["M"], r["ratio"], r["base_config"], r["new_config"]) for r in rows] == [
        (1, 0.8, {"X": 1}, {"X": 2}),
        (2, 0.5, {"X": 1}, {"X": 4}),
    ]


def test_mistakes(kb):
    record(kb, {(1, 1): 1})
    record(kb, {(1, 2): 1})
    assert "no point in common" in kb("diff", 1, 2).stderr
    assert "two runs" in kb("diff", 1, "M=1", status=2).stderr
    assert "did you mean X?" in kb("diff", 1, 2, "x=1", status=2).stderr
    assert "--tune" in kb("diff", 1, 2, "--best", "--problem", "M,X,K", status=2).stderr
