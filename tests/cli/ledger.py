"""A shell benchmark that notes each of its executions, for tests of what is measured when."""

import contextlib
import json
import sqlite3
from pathlib import Path

# Point T takes T ms. It waits while there is a file hold.T, and fails if there is a file fail.T.
BENCH = """\
echo $1 >>"$LEDGER"
while test -e hold.$1; do : >held; sleep 0.02; done
test -e fail.$1 && exit 1
echo "Time: $1 ms"
"""


def sweep(kb, values, script=BENCH, **keys):
    """Writes s.yaml, with a point for each value of T, and returns its name."""
    kb.env["LEDGER"] = str(kb.db.with_name("ledger"))
    kb.write("bench.sh", script)
    spec = {"run": "sh bench.sh {T}", "measure": "lines", "params": [{"T": list(values)}], **keys}
    kb.write("s.yaml", json.dumps({k: v for k, v in spec.items() if v is not None}))
    return "s.yaml"


def executed(kb):
    """The points that were executed since the last call."""
    ledger = Path(kb.env["LEDGER"])
    points = [int(word) for word in ledger.read_text().split()] if ledger.exists() else []
    ledger.unlink(missing_ok=True)
    return points


def times(kb, *args):
    """A run's times in ascending order, with 0 for a failure."""
    return sorted(row["time_ms"] or 0 for row in kb.rows("show", *args))


def state(kb):
    return kb.rows("runs")[0]["state"]


def is_intact(path):
    with contextlib.closing(sqlite3.connect(path)) as db:
        return db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
