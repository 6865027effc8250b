"""kbench run: the path from a spec to stored results, and what it refuses."""

import json
import os
import pty
import signal
import sqlite3

import pytest

ECHO = """
run: >-
  sh -c 'echo "Time: $0 ms"' {T}
measure: lines
"""


def spec(kb, body, params="{T: [3, 1, 2]}"):
    kb.write("s.yaml", f"name: s\nparams: [{params}]\n{body}")
    return "s.yaml"


def script(kb, text, keys="", params="{T: [3, 1, 2]}"):
    kb.write("b.sh", text)
    return spec(kb, f"run: sh b.sh {{T}}\nmeasure: lines\n{keys}", params)


def test_it_prints_the_ranking_and_keeps_the_results(kb):
    printed = kb.rows(spec(kb, ECHO))
    assert [(r["point"], r["rank"], r["time_ms"]) for r in printed] == [
        ("s/T=1", 1, 1),
        ("s/T=2", 2, 2),
        ("s/T=3", 3, 3),
    ]
    assert kb.rows("show") == printed


def test_a_run_records_its_circumstances(kb):
    kb.run("git", "init", "-q")
    name = spec(kb, ECHO)
    kb.run("git", "add", name)
    kb.run("git", "-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-qm", "x")
    kb("run", name, "--tag", "first")
    (run,) = kb.rows("runs")
    commit = kb.run("git", "rev-parse", "--short", "HEAD").stdout.strip()
    assert (run["commit"], run["host"], run["tags"]) == (commit, os.uname().nodename, ["first"])
    assert (run["state"], run["points"], run["ok"]) == ("done", 3, 3)
    spec(kb, ECHO + "# edited\n")
    kb("run", name)
    assert [run["commit"] for run in kb.rows("runs")].count(commit + "+") == 1


@pytest.mark.threads
def test_failures_are_stored_and_the_run_goes_on(kb):
    name = script(
        kb,
        """case $1 in
        1) echo "bad luck" >&2; exit 7;;
        2) kill -SEGV $$;;
        3) sleep 60;;
        4) echo "took 5 ms";;
        5) echo "Time: 0 ms";;
        *) echo "Time: 6 ms";;
        esac""",
        params="{T: [1, 2, 3, 4, 5, 6]}",
    )
    rows = {r["params"]["T"]: r for r in kb.rows(name, "--timeout-secs", "1.5")}
    assert [rows[t]["status"] for t in range(1, 7)] == [
        "run-failed",
        "run-failed",
        "timeout",
        "no-result",
        "no-result",
        "ok",
    ]
    assert rows[1]["error"] == "exit status 7: bad luck"
    assert "signal 11" in rows[2]["error"]
    assert "took 5 ms" in rows[4]["error"]
    assert "measure" in rows[4]["error"]
    assert [rows[t]["time_ms"] for t in range(1, 6)] == [None] * 5
    assert "bad luck" in kb("show", "T=1", "--logs").stdout


def test_exit_statuses(kb):
    name = script(kb, 'test $1 = 1 || exit 7; echo "Time: 1 ms"')
    kb(name, status=0)
    kb(name, "--strict", status=7)
    kb(name, "--filter", "T=2", status=1)


def test_repeats_become_samples(kb):
    name = script(kb, 'echo x >>n; echo "Time: $(wc -l <n) ms"', params="{T: 1}")
    (row,) = kb.rows(name, "--repeat", "4")
    assert (row["samples_ms"], row["time_ms"]) == ([1, 2, 3, 4], 2.5)


def test_a_repeated_point_is_measured_each_time(kb):
    name = script(kb, 'echo x >>n; echo "Time: $(wc -l <n) ms"', params="{T: 1}, {T: 1}")
    assert [r["time_ms"] for r in kb.rows(name, "--repeat", 1)] == [1, 2]


def test_flops_bytes_derived_and_env(kb):
    keys = 'derived: {D: T * 2}\nenv: {MS: "{D}"}\nflops: T * 8e6\nbytes: 4e6'
    (row,) = kb.rows(script(kb, 'echo "Time: $MS ms"', keys, "{T: 2}"))
    assert (row["time_ms"], row["metrics"]) == (4, {"GFLOP/s": 4, "GB/s": 1})


def test_values_stay_text_in_commands(kb):
    values = ["a b", "$(touch hacked)", "{dir}", "x;y'z", "${HOME}"]
    kb.write("b.sh", 'printf "%s|" "$@" >>seen; echo >>seen; echo "Time: 1 ms"')
    params = json.dumps({"T": values, "W": "-x -y"})
    kb(spec(kb, "run: sh b.sh {T} {*W} {{T}}\nmeasure: lines\nrace: false", params))
    assert (kb.dir / "seen").read_text().splitlines() == [f"{v}|-x|-y|{{T}}|" for v in values]


def test_a_spec_runs_from_any_folder(kb):
    kb.write("a b/é/b.sh", 'echo "Time: 1 ms"')
    kb.write("a b/é/s.yaml", "params: [{T: 1}]\nrun: sh b.sh\nmeasure: lines")
    assert kb.rows("a b/é/s.yaml")[0]["status"] == "ok"


@pytest.mark.parametrize(
    ("body", "args", "message"),
    [
        ("file: gone.c", [], "s.yaml:3: file: "),
        ("", [], "nothing to run"),
        ("run: no-such-program", [], "s.yaml:3: run: cannot find the program no-such-program"),
        ("run: echo {t}", [], "s.yaml:3: run: {t}: no parameter or placeholder has that name (did"),
        ("run: echo ${UNSET_HERE}", [], "UNSET_HERE is not set"),
        ("run: echo {out}", [], "{out} has no meaning here"),
        ("run: echo\nflops: t * 2", [], "s.yaml:4: flops: no parameter is named t"),
        ("run: echo\nflops: 1 / (T - 2)", [], "s.yaml:4: flops: at T=2"),
        ("run: echo\nrules: [1 / (T - 2)]", [], "s.yaml:4: rules"),
        ("run: echo\ndepends: [lib/*.h]", [], "s.yaml:4: depends: no file matches lib/*.h"),
        ("build: nocc {out}", [], "s.yaml:3: build: cannot find the program nocc"),
        ("run: echo", ["--filter", "t=1"], "did you mean T?"),
        ("run: echo", ["--filter", "T=9"], "no point"),
        ("run: echo", ["--repaet", "2"], "unknown option --repaet (did you mean --repeat?)"),
        ("run: echo", ["--repeat", "0"], "--repeat: wants a whole number from 1 up"),
        ("run: echo", ["--repeat"], "--repeat needs a value"),
        ("run: echo", ["--format", "xml"], "xml"),
        ("run: echo", ["--tag", "last"], "last"),
        ("run: echo", ["--tag", "T=1"], "read as a filter"),
        ("run:\u00a0echo\nmeasure: wall", [], "s.yaml:3: not valid YAML: it has a no-break space"),
        ("run: echo", ["--metric", "x", "--tune", "T", "--problem", "T"], "not both"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(kb, body, args, message):
    done = kb(spec(kb, body), *args, status=2)
    assert message in done.stderr
    assert done.stderr.count("\n") == 1
    assert not (kb.dir / "kbench-output").exists()
    assert kb.rows("runs") == []


def test_an_unwritable_history_fails_at_once(kb):
    done = kb(script(kb, "touch ran"), "--db", "b.sh/history.db", status=1)
    assert "b.sh" in done.stderr
    assert not (kb.dir / "ran").exists()


def test_a_mistyped_command_is_named(kb):
    assert "did you mean show?" in kb("shwo", status=2).stderr


@pytest.mark.threads
@pytest.mark.parametrize("sign", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_keeps_what_was_measured(kb, wait_until, sign):
    run = kb.start(script(kb, 'test $1 = 3 || { touch waits; sleep 60; }; echo "Time: 1 ms"'))
    wait_until((kb.dir / "waits").exists)
    run.send_signal(sign)
    assert run.wait(30) == 130
    assert [r["point"] for r in kb.rows("show")] == ["s/T=3"]
    assert kb.rows("runs")[0]["state"] == "stopped"


def test_progress_is_plain_lines_off_a_terminal(kb):
    lines = kb(spec(kb, ECHO)).stderr.splitlines()
    assert lines[:3] == ["[1/3] s/T=3  3.00 ms", "[2/3] s/T=1  1.00 ms", "[3/3] s/T=2  2.00 ms"]


def test_progress_is_a_bar_on_a_terminal(kb):
    ours, theirs = pty.openpty()
    kb(spec(kb, ECHO), stderr=theirs, env={"TERM": "xterm", "LC_ALL": "C"})
    shown = os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
    assert b"\r" + b"#" * 20 + b" 3/3" in shown
    assert b"[1/3]" not in shown


def test_the_history_can_be_read_with_sql(kb):
    kb(spec(kb, ECHO))
    with sqlite3.connect(kb.db) as db:
        query = "SELECT json_extract(params, '$.T'), time_ms FROM result_rows ORDER BY 2"
        assert db.execute(query).fetchall() == [(1, 1), (2, 2), (3, 3)]


def test_a_path_in_env_finds_the_program(kb):
    kb.write("bin/mine", "#!/bin/sh\necho 'Time: 2 ms'")
    name = spec(kb, "run: mine\nenv: {PATH: 'bin:${PATH}'}\nmeasure: lines", "{T: 1}")
    assert kb.rows(name)[0]["time_ms"] == 2


def test_a_run_records_where_its_time_went(kb):
    kb.write("b.sh", "#!/bin/sh\nsleep 0.2; echo 'Time: 1 ms'")
    keys = """build: sh -c 'sleep 0.1; cp b.sh "$0"' {out}\nmeasure: lines"""
    kb(spec(kb, keys, "{T: 1}"))
    spent = json.loads(kb("show", "--format", "json").stdout)["run"]["spent_s"]
    assert spent["building"] >= 0.1
    assert spent["measuring"] >= 0.2
    assert spent["enumerating"] > 0
