"""`kbench import` of other machines' histories."""

import contextlib
import sqlite3

import pytest

SPEC = """name: s
run: "sh -c 'echo Time: {M}{T} ms'"
measure: lines
params:
- {$M: [1, 2], $T: [1, 2, 3]}
problem: [M]
"""
TIMES = [11, 12, 13, 21, 22, 23]


@pytest.fixture
def run(kb):
    kb.write("s.yaml", SPEC)
    return lambda *args: kb("run", "s.yaml", "--repeat", 1, *args)


def runs(kb):
    return [(run["state"], run["tags"]) for run in kb.rows("runs")]


def test_partitions_become_one_run(kb, run):
    for part in range(3):
        run("--partition", f"{part}:3", "--db", f"{part}.db")
    kb("import", "2.db")
    assert runs(kb) == [("stopped", [])]
    kb("import", "0.db", "1.db", "--tag", "all")
    assert kb("import", "0.db", "1.db", "2.db").stdout.count("already imported") == 3
    assert runs(kb) == [("done", ["all"])]
    assert [row["time_ms"] for row in kb.rows("show")] == TIMES
    assert "Time: 22 ms" in kb("show", "M=2", "T=2", "--logs").stdout


def test_this_machines_own_part_joins_too(kb, run):
    run("--partition", "0:2")
    run("--partition", "1:2", "--db", "b.db")
    kb("import", "b.db")
    assert [row["time_ms"] for row in kb.rows("show", "last")] == TIMES


def test_a_part_from_another_commit_is_pointed_out(kb, run, need):
    git = [need("git"), "-c", "user.name=test", "-c", "user.email=test@example.org"]
    kb.run(*git, "init")
    for part in range(2):
        kb.run(*git, "commit", "--allow-empty", "-m", part)
        run("--partition", f"{part}:2", "--db", "a.db")
    assert "the commit of part 1:2 is " in kb("import", "a.db").stderr


@pytest.fixture
def join(kb):
    """join(first, second) imports two halves that have those options, and counts the runs."""
    kb.write("m.c", 'int puts(const char *);\nint main(void) { puts("Time: 1 ms"); }\n')
    kb.write("m.yaml", "file: m.c\nmeasure: lines\nparams: {$M: [1, 2], $T: [1]}\nproblem: [M]\n")

    def count(*halves):
        for part, options in enumerate(halves):
            words = [*options.split(), "--partition", f"{part}:2", "--db", f"{part}.db"]
            kb("run", "m.yaml", "--repeat", 1, *words)
        kb("import", "0.db", "1.db")
        return len(runs(kb))

    return count


@pytest.mark.parametrize(
    "option",
    [
        "--march native",
        "-O1",
        "--debug-level full",
        "--use-experimental-kernels",
        "--build-opts=-DFAST",
        "--exec-suffix=--size=2",
        "--param $T:[2]",
        "--filter T=1",
        "--tune T",
        "--search random",
        "--build",
    ],
)
def test_parts_that_are_built_or_measured_differently_stay_apart(join, option):
    assert join("", option) == 2


def test_parts_may_differ_in_where_they_run_and_in_how_they_are_spelled(join):
    here = "-O1 --num-cpu 1 --cache-dir c --output-dir o --exec-prefix env --timeout-secs 9 --tag a"
    assert join(here, "--optimization-level=1") == 1


def test_other_sweeps_and_repeats_stay_apart(kb, run):
    run("--partition", "0:2", "--db", "a.db")
    run("--partition", "0:2", "--db", "a.db")
    run("--partition", "1:2", "--db", "a.db", "--set", "$T:[7,8]")
    kb("import", "a.db")
    assert runs(kb) == [("stopped", [])] * 3


def test_a_whole_run_is_copied_once_and_never_comes_back(kb, run):
    run("--db", "a.db", "--tag", "theirs")
    kb("import", "a.db")
    assert kb.rows("show", "theirs") == kb.rows("show", "--db", "a.db")
    assert "already imported" in kb("import", kb.db, "--db", "a.db").stdout
    assert "it was imported" in kb("resume", status=2).stderr


def test_another_programs_database_is_refused(kb, run):
    run("--db", "a.db")
    other = sqlite3.connect(kb.dir / "other.db")
    other.execute("CREATE TABLE t (x)")
    other.close()
    assert "not a kbench history" in kb("import", "a.db", "other.db", status=2).stderr
    assert runs(kb) == []


def test_parts_cut_by_shape_come_back_in_mesh_order(kb, run):
    kb.write("shapes.csv", "N\n1\n2\n3\n4\n")
    args = ("--shapes", "shapes.csv", "--tune", "T", "--filter", "T=1")
    run(*args, "--db", "whole.db")
    for part in (1, 0):
        run(*args, "--partition", f"{part}:2", "--db", "parts.db")
    kb("import", "parts.db")
    joined, whole = ([row["point"] for row in kb.rows("show", r)] for r in ("last", "whole.db"))
    assert joined == whole


def test_histories_and_other_files_go_in_together(kb, run):
    run("--db", "a.db")
    kb.write("r.csv", "T,time_ms\n1,5\n")
    kb("import", "a.db", "r.csv", "absent.csv", status=2)
    assert runs(kb) == []
    kb("import", "a.db", "r.csv")
    assert [row["ok"] for row in kb.rows("runs")] == [1, 6]


def test_a_history_stands_for_its_newest_run(kb, run):
    run("--db", "a.db")
    run("--db", "b.db", "--filter", "M=1")
    run("--db", "b.db", "--filter", "M=2")
    assert "the newest of its 2 runs" in kb("show", "b.db").stderr
    verdicts = {(row["params"]["M"], row["verdict"]) for row in kb.rows("diff", "a.db", "b.db")}
    assert verdicts == {(1, "removed"), (2, "same")}


@pytest.mark.parametrize("damage", ["point = point || 'x'", "point = '[99]'", "metrics = '{x'"])
def test_a_damaged_result_is_not_merged(kb, run, damage):
    run("--db", "a.db")
    with contextlib.closing(sqlite3.connect(kb.dir / "a.db")) as other, other:
        other.execute(f"UPDATE results SET {damage} WHERE seq = 3")
    assert "a result cannot be read" in kb("import", "a.db", status=2).stderr
    assert runs(kb) == []
