"""kbench stop, rm and gc."""

import fcntl
import os
import sqlite3
import time
from contextlib import closing

import pytest

SOURCE = r"""
#include <unistd.h>
int main(void) { while (access("hold", F_OK) == 0) usleep(10000); return N * 0; }
"""


@pytest.fixture
def run(kb):
    """run(N, OPTIONS...) runs one build of its own, which waits while the file `hold` exists."""
    kb.write("k.c", SOURCE)
    kb.write("k.yaml", "name: k\nfile: k.c\nrun: '{bin}'\nmeasure: wall\nparams: [{N: 0}]\n")
    kb.env["XDG_CACHE_HOME"] = str(kb.dir / "cache")
    yield lambda n, *options: kb("run", "k.yaml", "--set", f"N:{n}", *options)
    (kb.dir / "hold").unlink(missing_ok=True)


def records(kb):
    return set(kb.dir.glob("cache/kbench/builds/*/*/record"))


def states(kb):
    return {row["id"]: row["state"] for row in kb.rows("runs")}


def test_a_live_run_is_protected_until_it_is_stopped(kb, run, wait_until):
    run(1)
    old = records(kb)
    kb.write("hold", "")
    run(2, "--detach")
    live = wait_until(lambda: records(kb) - old)
    assert "kbench stop 2" in kb("rm", 1, 2, status=2).stderr
    kb("gc", "--max-size", 0)
    assert records(kb) == live
    assert "kbench resume 2" in kb("stop").stderr
    assert states(kb) == {1: "done", 2: "stopped"}
    assert "not running" in kb("stop", 2).stderr
    kb("stop", 3, status=2)


def test_rm_deletes_all_of_a_run_or_nothing(kb, run):
    kb("rm", 1, status=2)
    assert not kb.db.exists()
    run(1, "--tag", "old")
    run(2)
    kb("rm", status=2)
    kb("rm", 1, 9, status=2)
    assert kb("rm", "old", 1).stderr.count("deleted run 1") == 1
    assert states(kb) == {2: "done"}
    with closing(sqlite3.connect(kb.db)) as db:
        assert db.execute("PRAGMA foreign_key_check").fetchall() == []


def test_gc_goes_by_age_then_by_use_and_spares_tags(kb, run):
    made = []
    for n, days in enumerate([90, 40, 3, 2]):
        run(n, *(["--tag", "keep"] if n == 0 else []))
        made += records(kb) - set(made)
        os.utime(made[-1], (time.time() - days * 86400,) * 2)
    assert "would free" in kb("gc", "--dryrun", "--max-size", 0).stdout
    assert records(kb) == set(made)
    assert "in 1 build;" in kb("gc").stdout
    assert records(kb) == set(made) - {made[1]}
    run(2)
    size = sum(f.stat().st_size for r in records(kb) for f in r.parent.rglob("*") if f.is_file())
    kb("gc", "--max-size", size - 1)
    assert records(kb) == {made[0], made[2]}
    cache = kb.dir / "cache/kbench"
    assert {cache / p.read_text() / "record" for p in cache.glob("signposts/*")} == records(kb)
    run(3)
    assert len(records(kb)) == 3


def test_gc_removes_an_unfinished_build_once_its_lock_is_free(kb, run):
    run(1)
    (record,) = records(kb)
    record.unlink()
    with open(record.parent.parent / "lock", "r+") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        kb("gc")
        assert record.parent.exists()
        fcntl.lockf(lock, fcntl.LOCK_UN)
        kb("gc")
        assert not record.parent.exists()
        assert os.fstat(lock.fileno()).st_nlink == 1


def test_gc_leaves_alone_what_is_not_its_own(kb, run):
    assert "in 0 builds" in kb("gc").stdout
    other = kb.write(f"other/builds/{'a' * 64}/12345678/file", "")
    assert "not a build cache" in kb("gc", "--cache-dir", "other", status=2).stderr
    run(1)
    notes = kb.write("cache/kbench/builds/mine/12345678/notes", "")
    kb("gc", "--max-age", 0)
    assert other.exists()
    assert notes.exists()
    assert not records(kb)


@pytest.mark.parametrize("word", ["--max-size=big", "--max-size=-1", "--max-age=-1d", "extra"])
def test_gc_refuses_bad_limits(kb, word):
    assert word.split("=")[-1] in kb("gc", word, status=2).stderr
