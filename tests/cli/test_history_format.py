"""A history that a release stored opens whole in this version.

histories/N.sql is a dump of format N, and N.json what that release showed of it. Never edit them:
a new format adds a pair.

histories/stopped/1.sql holds three runs that the release was stopped in, beside their sources. The
machine's names and paths are @placeholders@, and the digests of its system headers are left out.
"""

import contextlib
import json
import os
import re
import shutil
import sqlite3
from pathlib import Path

import pytest

DUMPS = sorted((Path(__file__).parent / "histories").glob("*.sql"))


def connect(path):
    return contextlib.closing(sqlite3.connect(path))


def restore(kb, dump):
    with connect(kb.db) as db:
        db.executescript(dump.read_text())


def fields(rows, like):
    """Later versions may add fields."""
    return [{name: row[name] for name in old} for row, old in zip(rows, like, strict=True)]


def layout(path):
    with connect(path) as db:
        names = db.execute("SELECT name FROM sqlite_master ORDER BY name").fetchall()
        columns = {n: db.execute("SELECT * FROM pragma_table_info(?)", n).fetchall() for n in names}
        return db.execute("PRAGMA user_version").fetchone(), columns


@pytest.mark.parametrize("dump", DUMPS, ids=lambda path: path.stem)
def test_it_opens_whole_and_takes_new_runs(kb, dump):
    restore(kb, dump)
    shown = json.loads(dump.with_suffix(".json").read_text())
    kb.write("s.yaml", "run: 'echo Time: 1 ms'\nmeasure: lines\nparams: [{$A: 1}]\n")
    for _ in ("before a write", "after it"):
        for run, rows in shown.items():
            assert fields(kb.rows("show", run), rows) == rows
        assert "no such tile" in kb("show", "first", "--logs").stdout
        kb("s.yaml")


def test_a_migrated_history_has_the_layout_of_a_new_one(kb):
    restore(kb, DUMPS[-1])
    kb("runs")
    kb.write("r.csv", "A,time_ms\n1,2\n")
    kb("import", "r.csv", "--db", "new.db")
    assert layout(kb.dir / "new.db") == layout(kb.db)


def test_the_manuals_tables_and_queries(kb):
    restore(kb, DUMPS[-1])
    kb("runs")
    page = (kb.source_dir / "man/kbench-history.5").read_text()
    queries = re.findall(r"(?ms)^SELECT .*?;$", page)
    with connect(kb.db) as db:
        assert [bool(db.execute(query).fetchall()) for query in queries] == [True] * 4
        stored = db.execute("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')")
        names = {name for (name,) in stored} - {"sqlite_sequence"}
    assert set(re.findall(r"(?m)^\.It Li (\w+)$", page)) == names


def version(path):
    return layout(path)[0][0]


@pytest.fixture
def stopped(kb):
    """Restores the stopped runs, as if the release had made them here."""
    folder = Path(__file__).parent / "histories/stopped"
    shutil.copytree(folder, kb.dir, dirs_exist_ok=True, copy_function=shutil.copyfile)
    kb.write("probe.c", "int main(void) { return 0; }\n")
    kb.write("probe.yaml", "file: probe.c\nmeasure: wall\nparams: {A: 1}\n")
    kb("probe.yaml", "--repeat", 1, "--db", "probe.db", "--output-dir", "probe")
    with connect(kb.dir / "probe.db") as db:
        here = dict(db.execute("SELECT name, value FROM facts"))
    here.update(dir=str(kb.dir), cache=kb.env["XDG_CACHE_HOME"])
    dump = (folder / "1.sql").read_text()
    with connect(kb.db) as db:
        db.executescript(re.sub(r"@(\w+)@", lambda name: here[name[1]].replace("'", "''"), dump))
    return kb.write("elsewhere/empty", "").parent


def test_a_stopped_program_resumes_with_its_options(kb, stopped):
    log = kb("resume", "program", "-v", cwd=stopped).stderr
    assert sorted(row["time_ms"] for row in kb.rows("show", "program")) == [11, 12, 13, 14]
    assert {len(row["samples_ms"]) for row in kb.rows("show", "program")} == {2}
    assert re.findall(r"-O1 -DT=(\d) .* -Iinc '-DWHO=a b'", log) in (["3", "4"], ["4", "3"])
    assert (kb.dir / "out/merged.csv").exists()


def test_a_stopped_race_of_kernels_resumes(kb, stopped):
    kb("resume", "kernel", cwd=stopped)
    rows = kb.rows("show", "kernel")
    assert sorted((row["params"]["T"], row["status"]) for row in rows) == sorted(
        [(1, "ok"), (2, "ok"), (3, "wrong")] * 2
    )


def test_a_stopped_search_goes_on_where_it_was(kb, stopped):
    kb("resume", "search", cwd=stopped)
    new = [int(word) for word in (kb.dir / "executions").read_text().split()]
    assert (len(new), new[0]) == (3, 20)
    assert {row["params"]["T"] for row in kb.rows("show", "search")} == {6, 7, 14, *new}


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("--param A:1 --param=B:2 --db x", {"param": ["A:1", "B:2"]}),
        ("-O3 -c -oname", {"optimization-level": "3", "cached": True, "output": "name"}),
        ("-O 2 --force", {"optimization-level": "2", "skip-clock-check": True}),
        ("--problem A,B --problem [C]", {"problem": ["A", "B", "C"]}),
        ("--tune= --march native --march=", {"tune": []}),
        ("--cache-dir ../c --output-dir o", {"cache-dir": "/c", "output-dir": "/tuning/o"}),
        ("--build-opts=-DA --build-opts -DB", {"build-opts": ["-DA", "-DB"]}),
        ("--exec-suffix -- --num-cpu -1", {"exec-suffix": ["--"], "num-cpu": -1}),
        ("--time-budget 10m --timeout-secs 0", {"time-budget": 600, "timeout-secs": 0}),
    ],
)
def test_an_old_command_line_becomes_a_config(kb, typed, expected):
    restore(kb, DUMPS[0])
    with connect(kb.db) as db, db:
        args = json.dumps([*typed.split(), "--", "t.yaml"])
        db.execute("UPDATE runs SET args = ? WHERE id = 1", [args])
    kb("runs")
    with connect(kb.db) as db:
        (config,) = db.execute("SELECT config FROM runs WHERE id = 1").fetchone()
    assert json.loads(config) == {"dir": "/tuning", "specs": ["t.yaml"], **expected}


def test_another_machines_history_is_imported_without_being_changed(kb):
    restore(kb, DUMPS[0])
    theirs = kb.db.rename(kb.dir / "theirs.db")
    before = theirs.read_bytes()
    kb("import", theirs)
    assert theirs.read_bytes() == before
    assert "no such tile" in kb("show", "first", "--logs").stdout


@pytest.mark.parametrize("journal", ["wal", "delete"])
def test_a_history_that_cannot_be_written_opens_whole(kb, need, journal):
    restore(kb, DUMPS[0])
    with connect(kb.db) as db:
        db.execute(f"PRAGMA journal_mode = {journal}")
    kb.db.chmod(0o444)
    as_user = [need("setpriv"), "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    out = kb.run(*as_user, "kbench", "show", "first", "--logs").stdout
    assert "no such tile" in out
    assert version(kb.db) == 1
