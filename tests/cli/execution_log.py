"""A shell benchmark that logs each of its executions, so a test can tell what ran and when."""

import contextlib
import json
import sqlite3
from pathlib import Path

# Point T takes T ms. It waits while there is a file hold.T, and fails if there is a file fail.T.
BENCH = """\
echo $1 >>"$EXEC_LOG"
while test -e hold.$1; do : >held; sleep 0.02; done
test -e fail.$1 && exit 1
echo "Time: $1 ms"
"""


def sweep(kb, values, script=BENCH, **keys):
    """Writes s.yaml, with a point for each value of T, and returns its name.

    Each point is executed once, unless `keys` has `race`. A key that is None is left out.
    """
    kb.env["EXEC_LOG"] = str(kb.db.with_name("executions"))
    kb.write("bench.sh", script)
    spec = {"run": "sh bench.sh {T}", "measure": "lines", "params": [{"T": list(values)}]}
    spec |= {"race": False, **keys}
    kb.write("s.yaml", json.dumps({k: v for k, v in spec.items() if v is not None}))
    return "s.yaml"


def executed(kb):
    """Returns the points that were executed since the last call."""
    log = Path(kb.env["EXEC_LOG"])
    points = [int(word) for word in log.read_text().split()] if log.exists() else []
    log.unlink(missing_ok=True)
    return points


def times(kb, *args):
    """Returns a run's times in ascending order, with 0 for a failure."""
    return sorted(row["time_ms"] or 0 for row in kb.rows("show", *args))


def state(kb):
    return kb.rows("runs")[0]["state"]


def is_intact(path):
    with contextlib.closing(sqlite3.connect(path)) as db:
        return db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
