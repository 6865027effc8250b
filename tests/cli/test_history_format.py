"""A history that a release stored opens whole in this version.

histories/N.sql is a dump of format N, and N.json what that release showed of it. Never edit them:
a new format adds a pair.
"""

import contextlib
import json
import re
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
